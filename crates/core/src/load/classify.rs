//! Tells manifests from the other YAML that a repository holds.

use std::sync::OnceLock;

use iamgate_catalog::GROUP_SUFFIX;
use iamgate_syntax::{Node, SourceFile};

pub(super) const NOT_A_MANIFEST: &str = "not a manifest";
pub(super) const LOCAL: &str = "local configuration";
pub(super) const TEMPLATE: &str = "template; check its rendered output";
pub(super) const TEST_DATA: &str = "test data";

/// API groups of files that configure a tool and never reach a cluster.
const TOOL_GROUPS: [&str; 11] = [
    "backstage.io",
    "builtin",
    "deploy.cloud.google.com",
    "eksctl.io",
    "fn.kpt.dev",
    "k3d.io",
    "kind.x-k8s.io",
    "kpt.dev",
    "kubeadm.k8s.io",
    "kustomize.config.k8s.io",
    "skaffold",
];

pub(super) enum Class {
    Object,
    /// It lacks `apiVersion` or `kind`; `nearly` if it looks like an object otherwise.
    Untyped {
        nearly: bool,
    },
    NotApplied(&'static str),
}

/// A file, and what all its text shows. Each trait is looked for once, and not for each document.
pub(super) struct Traits<'a> {
    file: &'a SourceFile,
    holds_patches: OnceLock<(bool, bool)>,
    is_template: OnceLock<bool>,
    has_conditions: OnceLock<bool>,
}

impl<'a> Traits<'a> {
    pub fn of(file: &'a SourceFile) -> Self {
        Self {
            file,
            holds_patches: OnceLock::new(),
            is_template: OnceLock::new(),
            has_conditions: OnceLock::new(),
        }
    }

    pub fn is_template(&self) -> bool {
        *self.is_template.get_or_init(|| {
            ["{{", "{%", "<%", "%{", "#@ "].iter().any(|sign| self.contains(sign))
                || self.text.lines().any(|line| line.trim_start().starts_with("${"))
        })
    }

    /// Whether it uses ytt's conditions.
    pub fn has_conditions(&self) -> bool {
        *self.has_conditions.get_or_init(|| self.contains("#@ if"))
    }

    /// A patch that no kustomization lists is known only by its directives or its file's name.
    fn is_patch(&self, node: &Node) -> bool {
        let (by_name, by_directive) = *self.holds_patches.get_or_init(|| {
            let mut words = self.path.rsplit('/').take(2).flat_map(|part| part.split(['-', '_', '.']));
            let by_name =
                words.any(|word| word.eq_ignore_ascii_case("patch") || word.eq_ignore_ascii_case("patches"));
            (by_name, self.contains("#@overlay/match"))
        });
        (by_name && !node.str_at(&["kind"]).is_some_and(|kind| kind.contains("Patch")))
            || by_directive
            || node.entry("$patch").is_some()
    }
}

impl std::ops::Deref for Traits<'_> {
    type Target = SourceFile;

    fn deref(&self) -> &SourceFile {
        self.file
    }
}

pub(super) fn classify(node: &Node, file: &Traits<'_>, strict: bool) -> Class {
    let text = |field| node.str_at(&[field]).filter(|text| !text.is_empty());
    let named = node.at(&["metadata", "name"]).or(node.at(&["metadata", "generateName"])).is_some();
    // A Secret whose data alone is encrypted still shows that the Secret exists.
    let sealed = |text: Option<&str>| text.is_none_or(|text| text.starts_with("ENC["));
    if node.at(&["sops", "mac"]).is_some()
        && (text("kind") != Some("Secret") || sealed(node.str_at(&["metadata", "name"])))
    {
        return Class::NotApplied("SOPS data");
    }
    let (Some(api_version), Some(kind)) = (text("apiVersion"), text("kind")) else {
        let typed = |entry: &iamgate_syntax::Entry| {
            ["apiversion", "kind"].contains(&&*entry.key.to_ascii_lowercase())
        };
        let ours = text("apiVersion").is_some_and(|api_version| api_version.contains(GROUP_SUFFIX));
        return Class::Untyped { nearly: ours || (named && node.entries().iter().any(typed)) };
    };
    let group = api_version.split('/').next().unwrap_or_default();
    let annotation = |key| node.at(&["metadata", "annotations", key]);
    if annotation("config.kubernetes.io/local-config")
        .is_some_and(|value| value.scalar_text().as_deref() != Some("false"))
    {
        return Class::NotApplied(LOCAL);
    }
    if TOOL_GROUPS.contains(&group) || (api_version, kind) == ("v1", "Config") {
        return Class::NotApplied("a tool's configuration");
    }
    // Config Validator's policy library borrows Gatekeeper's kinds, and is read from files.
    if api_version.ends_with(".gatekeeper.sh/v1alpha1")
        && (kind.starts_with("GCP") || kind.starts_with("GKE") || file.contains("forsetisecurity.org"))
    {
        return Class::NotApplied("a tool's configuration");
    }
    if strict {
        return Class::Object;
    }
    if file.is_patch(node) {
        return Class::NotApplied("a patch");
    }
    let built_in = !group.contains('.') && node.get("metadata").is_some();
    if !(named || built_in || group.ends_with(GROUP_SUFFIX)) {
        return Class::NotApplied(NOT_A_MANIFEST);
    }
    Class::Object
}

/// Why a file at `path`, from the folder being checked, is not applied whatever it holds.
pub(super) fn by_path(path: &str) -> Option<&'static str> {
    iamgate_syntax::path::parent(path).split('/').find_map(|folder| match folder {
        ".github" | ".gitlab" | ".circleci" => Some("a workflow"),
        "_output" | "_build" | "node_modules" => Some("build output"),
        "testdata" | "test-data" | "test_data" | "fixtures" | "__snapshot__" => Some(TEST_DATA),
        _ if folder.starts_with('.')
            && [".k8s", ".kube", ".deploy", ".kustomize", ".helm", ".argocd", ".gitops"]
                .iter()
                .all(|kept| !folder.starts_with(kept)) =>
        {
            Some("in a hidden folder, as build output is")
        }
        _ => None,
    })
}

/// Whether `file` defines tests of admission policies, whose folder holds bad objects on purpose.
pub(super) fn is_policy_test(file: &SourceFile) -> bool {
    let name = iamgate_syntax::path::name(&file.path);
    name.starts_with("kyverno-test.") || (name.contains("suite") && file.text.contains("test.gatekeeper.sh/"))
}
