//! An object on its way through a build.

use iamgate_syntax::{Node, Str};

/// Built-in kinds that have no namespace. kustomize takes every other kind to have one.
const CLUSTER_SCOPED: [&str; 23] = [
    "APIService",
    "CSIDriver",
    "CSINode",
    "CertificateSigningRequest",
    "ClusterRole",
    "ClusterRoleBinding",
    "ComponentStatus",
    "CustomResourceDefinition",
    "FlowSchema",
    "IngressClass",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PodSecurityPolicy",
    "PriorityClass",
    "PriorityLevelConfiguration",
    "RuntimeClass",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
    "VolumeAttachment",
];

pub fn is_cluster_scoped(group: &str, kind: &str) -> bool {
    is_built_in(group) && CLUSTER_SCOPED.contains(&kind)
}

pub(crate) fn is_built_in(group: &str) -> bool {
    !group.contains('.') || (group.ends_with(".k8s.io") && !group.starts_with("gateway."))
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub node: Node,
    /// The namespaces and names that it had before, oldest first.
    pub earlier: Vec<(Str, Str)>,
    /// It has only what patches set on an object that would have to be fetched.
    pub is_fragment: bool,
    /// The prefixes and suffixes that it was given, innermost first.
    pub(crate) affixes: Vec<Str>,
    /// The names of the vars that are read from it.
    pub(crate) vars: Vec<Str>,
    /// A generator made it, and its name gets a hash of its content.
    pub(crate) hashed: bool,
}

impl Resource {
    pub fn new(node: Node) -> Self {
        Self {
            node,
            earlier: Vec::new(),
            is_fragment: false,
            affixes: Vec::new(),
            vars: Vec::new(),
            hashed: false,
        }
    }

    pub fn kind(&self) -> &str {
        self.node.str_at(&["kind"]).unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.node.str_at(&["metadata", "name"]).unwrap_or_default()
    }

    pub(crate) fn namespace(&self) -> &str {
        self.node.str_at(&["metadata", "namespace"]).unwrap_or_default()
    }

    pub(crate) fn group_and_version(&self) -> (&str, &str) {
        let api_version = self.node.str_at(&["apiVersion"]).unwrap_or_default();
        api_version.rsplit_once('/').unwrap_or(("", api_version))
    }

    pub(crate) fn is_cluster_scoped(&self) -> bool {
        is_cluster_scoped(self.group_and_version().0, self.kind())
    }

    /// Each namespace and name that it has had, the present ones last.
    pub(crate) fn identities(&self) -> impl Iterator<Item = (&str, &str)> {
        self.earlier
            .iter()
            .map(|(namespace, name)| (namespace.as_str(), name.as_str()))
            .chain([(self.namespace(), self.name())])
    }

    /// Whether it is, or once was, `name` in `namespace`.
    pub(crate) fn answers_to(&self, namespace: &str, name: &str) -> bool {
        self.identities()
            .any(|had| had.1 == name && (self.is_cluster_scoped() || same_namespace(had.0, namespace)))
    }

    /// To be called before its name or namespace changes.
    pub(crate) fn remember(&mut self) {
        self.earlier.push((self.namespace().into(), self.name().into()));
    }

    pub(crate) fn name_mut(&mut self) -> Option<&mut Node> {
        self.node.get_mut("metadata")?.get_mut("name")
    }
}

/// No namespace is the default one.
pub(crate) fn same_namespace(a: &str, b: &str) -> bool {
    a == b || matches!((a, b), ("", "default") | ("default", ""))
}

/// Changes a string's text. It keeps its place, but is no longer what is written there.
pub(crate) fn retext(node: &mut Node, text: &str) {
    if node.as_str() != Some(text) {
        *node = Node { templated: node.templated, ..Node::derived(text, node.span) };
    }
}
