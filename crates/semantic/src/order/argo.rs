//! How Argo CD orders a sync, and what it waits for.

use std::fmt;

use iamgate_catalog::{Controller, Version};
use iamgate_model::placeholder::Forms;
use iamgate_syntax::{Data, Entry, Span};

use crate::object::Object;
use crate::schema::is_placeholder;

pub const WAVE: &str = "argocd.argoproj.io/sync-wave";
pub const HOOK: &str = "argocd.argoproj.io/hook";
pub const OPTIONS: &str = "argocd.argoproj.io/sync-options";
pub const HELM_HOOK: &str = "helm.sh/hook";
const HELM_WEIGHT: &str = "helm.sh/hook-weight";

pub const HOOKS: [&str; 7] = ["PreSync", "Sync", "PostSync", "SyncFail", "PreDelete", "PostDelete", "Skip"];

/// The Config Connector kinds that Argo CD 2.5 to 3.2 can judge.
const CHECKED_SINCE_2_5: [&str; 15] = [
    "CloudFunctionsFunction",
    "CloudSchedulerJob",
    "ComputeDisk",
    "IAMPartialPolicy",
    "IAMPolicy",
    "IAMPolicyMember",
    "IAMServiceAccount",
    "Project",
    "PubSubSubscription",
    "PubSubTopic",
    "SQLDatabase",
    "SQLInstance",
    "StorageBucket",
    "StorageBucketAccessControl",
    "StorageDefaultObjectAccessControl",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    PreSync,
    Sync,
    PostSync,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stage {
    pub phase: Phase,
    pub wave: i64,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.phase {
            Phase::Sync => write!(f, "wave {}", self.wave),
            phase if self.wave == 0 => write!(f, "the {phase:?} phase"),
            phase => write!(f, "wave {} of the {phase:?} phase", self.wave),
        }
    }
}

/// The items of a comma list.
pub fn items(entry: &Entry) -> impl Iterator<Item = &str> {
    entry.value.as_str().unwrap_or_default().split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// The annotation that makes `object` a hook. Argo CD's own wins over Helm's.
pub fn hook<'a>(object: &Object<'a>) -> Option<&'a Entry> {
    object
        .annotation(HOOK)
        .or(object.annotation(HELM_HOOK).filter(|entry| entry.value.as_str() != Some("crd-install")))
}

/// When `object` is first applied. `None` if a sync does not apply it, or if a placeholder decides.
pub fn stage(object: &Object<'_>) -> Option<Stage> {
    let phase = |name| match name {
        "PreSync" | "pre-install" | "pre-upgrade" => Some(Phase::PreSync),
        "Sync" => Some(Phase::Sync),
        "PostSync" | "post-install" | "post-upgrade" => Some(Phase::PostSync),
        _ => None,
    };
    let phase = hook(object).map_or(Some(Phase::Sync), |hook| items(hook).filter_map(phase).min())?;
    let stated = || [WAVE, HELM_WEIGHT].into_iter().filter_map(|key| object.annotation(key));
    if stated().any(|entry| is_placeholder(&entry.value, Forms::All)) {
        return None;
    }
    Some(Stage { phase, wave: stated().find_map(wave).unwrap_or(0) })
}

pub fn wave(entry: &Entry) -> Option<i64> {
    match &entry.value.data {
        Data::Int(wave) => Some(*wave),
        Data::String(text) => text.parse().ok(),
        _ => None,
    }
}

/// The annotation that sets `object`'s stage, or its name if none does.
pub fn stage_span(object: &Object<'_>) -> Span {
    let phase = hook(object).filter(|_| stage(object).is_some_and(|stage| stage.phase != Phase::Sync));
    phase
        .or(object.annotation(WAVE))
        .or(object.annotation(HELM_WEIGHT))
        .map_or(object.name.span, |entry| entry.value.span)
}

pub fn has_option(object: &Object<'_>, option: &str) -> bool {
    object.annotation(OPTIONS).is_some_and(|options| items(options).any(|item| item == option))
}

/// Whether a prune deletes `first` before `second`: later waves go first, and all objects that are
/// annotated with `PruneLast` go last, together. The Application's option of that name is not seen here.
pub fn prunes_first(first: &Object<'_>, second: &Object<'_>) -> bool {
    let later = stage(first).zip(stage(second)).is_none_or(|(first, second)| first > second);
    !has_option(first, "PruneLast=true") && (later || has_option(second, "PruneLast=true"))
}

/// Whether the user has placed `object`, with a wave, a weight or a hook.
pub fn is_placed(object: &Object<'_>) -> bool {
    hook(object).or(object.annotation(WAVE)).or(object.annotation(HELM_WEIGHT)).is_some()
}

/// Whether Argo CD `version` (the newest, if none) waits for `object` to be healthy.
pub fn waits_for(object: &Object<'_>, version: Option<Version>) -> bool {
    let since = |major, minor| version.is_none_or(|version| version >= Version::new(major, minor, 0));
    if object.is_config_connector() {
        return match object.facts.map(|facts| facts.controller) {
            Some(Controller::Operator) => since(3, 4),
            _ if object.kind == "IAMPolicyMember" => since(2, 2),
            _ => since(3, 3) || (since(2, 5) && CHECKED_SINCE_2_5.contains(&object.kind)),
        };
    }
    let idle = object.spec("replicas").is_some_and(|replicas| matches!(replicas.data, Data::Int(0)))
        || object.spec("suspend").is_some_and(iamgate_syntax::Node::is_true);
    let judged = matches!(
        (object.group, object.kind),
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet")
            | ("batch", "Job")
            | ("", "Pod")
            | ("argoproj.io", "Rollout" | "Workflow")
            | ("serving.knative.dev", "Service")
    );
    judged && !idle
}

/// The annotation that has `object` deleted and created again on every sync.
pub fn recreation<'a>(object: &Object<'a>) -> Option<&'a Entry> {
    let forced = object
        .annotation(OPTIONS)
        .filter(|_| has_option(object, "Replace=true") && has_option(object, "Force=true"));
    let policy = object
        .annotation("argocd.argoproj.io/hook-delete-policy")
        .or(object.annotation("helm.sh/hook-delete-policy"));
    let deleted =
        policy.is_none_or(|policy| items(policy).any(|item| !matches!(item, "HookFailed" | "hook-failed")));
    // Helm by itself runs an install hook only once.
    let repeats = |hook: &&Entry| {
        items(hook)
            .any(|item| matches!(item, "PreSync" | "Sync" | "PostSync" | "pre-upgrade" | "post-upgrade"))
    };
    forced.or(hook(object).filter(repeats).filter(|_| deleted))
}
