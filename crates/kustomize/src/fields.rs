//! Field specs: which fields of which kinds a transformer touches.

use std::sync::{Arc, LazyLock};

use iamgate_syntax::{Node, Span};

use crate::Resource;
use crate::kustomization::Fields;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct FieldSpec {
    /// Empty matches any.
    pub group: String,
    pub kind: String,
    pub path: Vec<String>,
    pub create: bool,
}

/// The built-in kinds that run pods, and where they keep the template.
pub(crate) const POD_TEMPLATES: [(&str, &str); 7] = [
    ("Deployment", "spec/template"),
    ("ReplicaSet", "spec/template"),
    ("ReplicationController", "spec/template"),
    ("DaemonSet", "spec/template"),
    ("StatefulSet", "spec/template"),
    ("Job", "spec/template"),
    ("CronJob", "spec/jobTemplate/spec/template"),
];

impl FieldSpec {
    pub fn new(kind: &str, path: &str, create: bool) -> Self {
        let split = path.replace("\\/", "\0");
        let path = split
            .split('/')
            .filter(|part| !part.is_empty())
            .take(iamgate_syntax::limits::DEPTH)
            .map(|part| part.replace('\0', "/").replace("[]", ""))
            .collect();
        Self { group: String::new(), kind: kind.into(), path, create }
    }

    pub fn read(node: &Node) -> Self {
        let text = |field| node.text(field).unwrap_or_default();
        Self { group: text("group").into(), ..Self::new(text("kind"), text("path"), node.flag("create")) }
    }

    pub fn matches(&self, resource: &Resource) -> bool {
        (self.kind.is_empty() || self.kind == resource.kind())
            && (self.group.is_empty() || self.group == resource.group_and_version().0)
    }

    /// Whether its path, on the way through `resource`, comes to a number.
    pub fn has_position_in(&self, resource: &Resource) -> bool {
        let position = self.path.iter().position(|part| part.parse::<usize>().is_ok());
        position.is_some_and(|at| self.matches(resource) && exists(&resource.node, &self.path[..at]))
    }

    /// Calls `change` with each field that this names, passing through lists. A field that is
    /// created is null, and is said to stand at `cause`.
    pub fn apply(&self, resource: &mut Resource, cause: Span, change: &mut dyn FnMut(&mut Node)) {
        if self.matches(resource) && (self.create || exists(&resource.node, &self.path)) {
            self.walk(&mut resource.node, &self.path, cause, change);
        }
    }

    fn walk(&self, node: &mut Node, path: &[String], cause: Span, change: &mut dyn FnMut(&mut Node)) {
        let Some((key, rest)) = path.split_first() else { return change(node) };
        if node.is_list() {
            return node.items_mut().iter_mut().for_each(|item| self.walk(item, path, cause, change));
        }
        if self.create && node.entry(key).is_none() && (node.is_map() || node.is_null()) {
            node.set(key, cause, Node::null(cause));
        }
        if let Some(child) = node.get_mut(key).filter(|child| self.create || !child.is_null()) {
            self.walk(child, rest, cause, change);
        }
    }
}

/// Looking first saves copying the shared parts of an object that has no such field.
fn exists(node: &Node, path: &[String]) -> bool {
    let Some((key, rest)) = path.split_first() else { return true };
    node.items().iter().any(|item| exists(item, path))
        || node.get(key).is_some_and(|child| exists(child, rest))
}

/// What `configurations` add to the built-in field specs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    /// By the name of the transformer's section, such as `commonLabels`.
    fields: Vec<(String, Arc<FieldSpec>)>,
    /// The kind referred to, and a field that refers to it.
    pub references: Vec<Arc<(String, FieldSpec)>>,
}

impl Config {
    pub fn extend(&mut self, document: &Node) {
        let mut added = Self::default();
        for entry in document.entries() {
            for item in entry.value.items() {
                if entry.key.eq_ignore_ascii_case("nameReference") {
                    let kind = item.text("kind").unwrap_or_default();
                    added.references.extend(
                        item.list("fieldSpecs")
                            .iter()
                            .map(|spec| Arc::new((kind.into(), FieldSpec::read(spec)))),
                    );
                } else {
                    added.fields.push((entry.key.to_string(), Arc::new(FieldSpec::read(item))));
                }
            }
        }
        self.merge(&added);
    }

    pub fn merge(&mut self, other: &Self) {
        fn union<T: Clone + PartialEq>(ours: &mut Vec<T>, theirs: &[T]) {
            for item in theirs {
                if !ours.contains(item) {
                    ours.push(item.clone());
                }
            }
        }
        union(&mut self.fields, &other.fields);
        union(&mut self.references, &other.references);
    }

    pub fn section<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a FieldSpec> {
        self.fields
            .iter()
            .filter(move |(section, _)| section.eq_ignore_ascii_case(name))
            .map(|(_, spec)| &**spec)
    }
}

/// The `labels` or `annotations` of the templates inside workloads.
pub(crate) fn in_templates(field: &str) -> Vec<FieldSpec> {
    let pods = POD_TEMPLATES
        .iter()
        .map(|(kind, template)| FieldSpec::new(kind, &format!("{template}/metadata/{field}"), true));
    let claims =
        (field == "labels").then(|| FieldSpec::new("StatefulSet", "spec/volumeClaimTemplates", false));
    pods.chain([FieldSpec::new("CronJob", &format!("spec/jobTemplate/metadata/{field}"), true)])
        .chain(claims)
        .collect()
}

/// The selectors that `commonLabels` extends.
pub(crate) static SELECTORS: LazyLock<Vec<FieldSpec>> = LazyLock::new(|| {
    let mut specs = vec![
        FieldSpec::new("ReplicationController", "spec/selector", true),
        FieldSpec::new("Job", "spec/selector/matchLabels", false),
        FieldSpec::new("CronJob", "spec/jobTemplate/spec/selector/matchLabels", false),
        FieldSpec::new("PodDisruptionBudget", "spec/selector/matchLabels", false),
    ];
    for peer in ["spec", "spec/ingress/from", "spec/egress/to"] {
        specs.push(FieldSpec::new("NetworkPolicy", &format!("{peer}/podSelector/matchLabels"), false));
    }
    for kind in ["Deployment", "ReplicaSet", "DaemonSet", "StatefulSet"] {
        specs.push(FieldSpec::new(kind, "spec/selector/matchLabels", true));
    }
    let terms = [
        "preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
        "requiredDuringSchedulingIgnoredDuringExecution",
    ];
    let affinities = ["podAffinity", "podAntiAffinity"]
        .into_iter()
        .flat_map(|affinity| terms.map(|term| format!("affinity/{affinity}/{term}")));
    for place in affinities.chain(["topologySpreadConstraints".into()]) {
        let path = format!("spec/template/spec/{place}/labelSelector/matchLabels");
        specs.extend(["Deployment", "StatefulSet"].map(|kind| FieldSpec::new(kind, &path, false)));
    }
    specs
});
