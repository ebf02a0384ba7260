//! Tells manifests from the other YAML and JSON that a repository holds.

use std::sync::OnceLock;

use iamgate_catalog::GROUP_SUFFIX;
use iamgate_syntax::{Document, Entry, Node, SourceFile, path};
use rustc_hash::FxHashSet;

use super::{Reason, template};
use crate::bearing::{self, ACCOUNT_ANNOTATION};

/// API groups, with those below them, of files that configure a tool and never reach a cluster.
const TOOL_GROUPS: [&str; 11] = [
    "backstage.io",
    "builtin",
    "deploy.cloud.google.com",
    "eksctl.io",
    "k3d.io",
    "kfdef.apps.kubeflow.org",
    "kind.x-k8s.io",
    "kpt.dev",
    "kubeadm.k8s.io",
    "kustomize.config.k8s.io",
    "skaffold",
];

/// The kinds and names that the objects of kustomizations have in their own files.
pub(crate) type Overlaid = FxHashSet<(String, String)>;

/// How a file came to be read.
#[derive(Clone, Copy)]
pub(crate) enum Setting<'a> {
    /// It was named, piped, listed or rendered, so everything in it must be an object.
    Strict,
    /// It was met in a folder.
    Found,
    /// It was met in a kustomization's folder or the one below, and no kustomization lists it.
    NearKustomization(&'a Overlaid),
}

pub(crate) enum Verdict {
    Object,
    /// It is meant as an object, and lacks `apiVersion` or `kind`.
    Untyped,
    PassOver(Reason),
}

/// Judges the documents of one file. What all its text shows is looked for once, and not for each.
pub(crate) struct Judge<'a> {
    file: &'a SourceFile,
    setting: Setting<'a>,
    declares: OnceLock<bool>,
    uses_ytt: OnceLock<Ytt>,
}

#[derive(Clone, Copy)]
struct Ytt {
    conditions: bool,
    overlays: bool,
}

impl<'a> Judge<'a> {
    pub fn new(file: &'a SourceFile, setting: Setting<'a>) -> Self {
        Self { file, setting, declares: OnceLock::new(), uses_ytt: OnceLock::new() }
    }

    pub fn is_strict(&self) -> bool {
        matches!(self.setting, Setting::Strict)
    }

    /// Why the file is not worth parsing.
    pub fn file(&self) -> Option<Reason> {
        let is_typed = || self.file.contains("apiVersion") && self.file.contains("kind");
        (!self.is_strict() && !is_typed() && !self.declares()).then_some(Reason::NotAManifest)
    }

    /// Why `render` passes over a file of a plain folder. It must leave out nothing that a deployer would try.
    pub fn file_to_render(&self) -> Option<Reason> {
        let may_be_meant = ["apiVersion", "cnrm.", "\0"].iter().any(|sign| self.file.contains(sign))
            || self.file.text.lines().any(|line| line.starts_with("kind:"));
        (!may_be_meant).then_some(Reason::NotAManifest)
    }

    /// Whether `document` has problems only because it is a template.
    pub fn is_template(&self, document: &Document) -> bool {
        match document.root {
            _ if document.problems.is_empty() => false,
            // ytt's conditions can repeat a key.
            Some(_) => !self.is_strict() && self.ytt().conditions,
            None => template::explains(self.file.slice(document.span)),
        }
    }

    pub fn object(&self, node: &Node) -> Verdict {
        let text = |field| node.str_at(&[field]).filter(|text| !text.is_empty());
        // A Secret whose data alone is encrypted still shows that the Secret exists.
        let is_sealed = || node.str_at(&["metadata", "name"]).is_none_or(|name| name.starts_with("ENC["));
        if node.at(&["sops", "mac"]).is_some() && (text("kind") != Some("Secret") || is_sealed()) {
            return Verdict::PassOver(Reason::Encrypted);
        }
        let (Some(api_version), Some(kind)) = (text("apiVersion"), text("kind")) else {
            return self.untyped(node);
        };
        let group = api_version.split('/').next().unwrap_or_default();
        let local = node.at(&["metadata", "annotations", "config.kubernetes.io/local-config"]);
        if local.is_some_and(|value| value.scalar_text().as_deref() != Some("false")) {
            return Verdict::PassOver(Reason::LocalConfiguration);
        }
        if self.configures_tool(api_version, group, kind) {
            return Verdict::PassOver(Reason::ToolConfiguration);
        }
        if self.is_strict() {
            return Verdict::Object;
        }
        if node.entry("$patch").is_some() || self.ytt().overlays {
            return Verdict::PassOver(Reason::Patch);
        }
        if let Setting::NearKustomization(overlaid) = self.setting {
            if is_named_as_patch(&self.file.path) && !kind.contains("Patch") {
                return Verdict::PassOver(Reason::Patch);
            }
            let name = node.str_at(&["metadata", "name"]).unwrap_or_default();
            if overlaid.contains(&(kind.into(), name.into())) {
                return Verdict::PassOver(Reason::Unlisted);
            }
        }
        let is_built_in = !group.contains('.') && node.get("metadata").is_some();
        match is_named(node) || is_built_in || group.ends_with(GROUP_SUFFIX) {
            true => Verdict::Object,
            false => Verdict::PassOver(Reason::NotAManifest),
        }
    }

    fn untyped(&self, node: &Node) -> Verdict {
        let is_type = |entry: &Entry| ["apiversion", "kind"].contains(&&*entry.key.to_ascii_lowercase());
        let is_nearly_an_object = node.str_at(&["apiVersion"]).is_some_and(|it| it.contains(GROUP_SUFFIX))
            || (is_named(node) && node.entries().iter().any(is_type));
        if self.is_strict() || (is_nearly_an_object && self.declares()) {
            Verdict::Untyped
        } else if node.is_map() && self.declares() && has_key(node, ACCOUNT_ANNOTATION) {
            Verdict::PassOver(Reason::Values)
        } else {
            Verdict::PassOver(Reason::NotAManifest)
        }
    }

    fn configures_tool(&self, api_version: &str, group: &str, kind: &str) -> bool {
        let is_below =
            |tool: &&str| group.strip_suffix(tool).is_some_and(|it| it.is_empty() || it.ends_with('.'));
        // Config Validator's policy library borrows Gatekeeper's kinds, and is read from files.
        let is_config_validator = api_version.ends_with(".gatekeeper.sh/v1alpha1")
            && (kind.starts_with("GCP")
                || kind.starts_with("GKE")
                || self.file.contains("forsetisecurity.org"));
        TOOL_GROUPS.iter().any(is_below) || (api_version, kind) == ("v1", "Config") || is_config_validator
    }

    fn declares(&self) -> bool {
        *self.declares.get_or_init(|| bearing::declaration_in(self.file).is_some())
    }

    fn ytt(&self) -> Ytt {
        *self.uses_ytt.get_or_init(|| Ytt {
            conditions: self.file.contains("#@ if"),
            overlays: self.file.contains("#@overlay/match"),
        })
    }
}

fn is_named(node: &Node) -> bool {
    node.at(&["metadata", "name"]).or(node.at(&["metadata", "generateName"])).is_some()
}

fn has_key(node: &Node, key: &str) -> bool {
    node.entries().iter().any(|entry| entry.key == key || has_key(&entry.value, key))
        || node.items().iter().any(|item| has_key(item, key))
}

/// `patch` is a word of the file's name, or the last word of its folder's.
fn is_named_as_patch(file: &str) -> bool {
    let is_patch = |word: &str| word.eq_ignore_ascii_case("patch") || word.eq_ignore_ascii_case("patches");
    path::name(file).split(['-', '_', '.']).any(is_patch)
        || path::parent(file).rsplit(['/', '-', '_']).next().is_some_and(is_patch)
}
