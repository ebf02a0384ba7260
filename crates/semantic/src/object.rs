//! A Kubernetes object, with what the catalog knows about its kind.

use std::fmt;

use iamgate_catalog::{Controller, Facts, GROUP_SUFFIX, Schema, annotations};
use iamgate_load::{Input, Manifest, parallel};
use iamgate_model::placeholder::Forms;
use iamgate_model::{Description, ResourceId, UnitId, Value};
use iamgate_syntax::{Entry, Node, Span};
use rustc_hash::FxHashMap;

use crate::kinds::{self, Kinds, KindsByCluster};
use crate::release::Release;

#[derive(Debug)]
pub struct Object<'a> {
    pub id: ResourceId,
    pub unit: UnitId,
    pub node: &'a Node,
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
    pub name: Value,
    /// Unstated for a cluster-scoped object, and where the deployer supplies it.
    pub namespace: Value,
    pub cluster_scoped: bool,
    pub annotations: &'a [Entry],
    /// Only for an object with many annotations, since rules can ask for one at each of its values.
    annotation_index: Option<Box<AnnotationIndex<'a>>>,
    /// Most rules ask for these, and following pointers to them is what a check spends its time on.
    labels: &'a [Entry],
    spec: &'a [Entry],
    pub facts: Option<&'a Facts<'a>>,
    /// The schema of its own version, if the release serves that.
    pub schema: Option<&'a Schema>,
    /// The Config Connector release of its cluster.
    pub release: &'a Release,
    /// The Terraform resource that makes it, if one does.
    pub made_by: Option<&'a iamgate_terraform::Resource>,
    /// It has only what patches set on an object that is out of reach.
    pub is_fragment: bool,
}

type AnnotationIndex<'a> = FxHashMap<&'a str, &'a Entry>;

impl<'a> Object<'a> {
    pub(crate) fn all(input: &'a Input, kinds: &'a KindsByCluster<'a>) -> Vec<Self> {
        parallel::map(input.manifests.iter().zip(0..), |(manifest, id)| {
            Self::new(ResourceId(id), manifest, kinds.of(manifest.context.cluster))
        })
    }

    fn new(id: ResourceId, manifest: &'a Manifest, kinds: &'a Kinds<'a>) -> Self {
        let node = &manifest.node;
        let api_version = node.str_at(&["apiVersion"]).unwrap_or_default();
        let (group, version) = api_version.rsplit_once('/').unwrap_or(("", api_version));
        let kind = node.str_at(&["kind"]).unwrap_or_default();
        let facts = kinds.in_group(group, kind);
        let cluster_scoped = facts.map_or_else(
            || iamgate_kustomize::is_cluster_scoped(group, kind),
            |facts| facts.definition.cluster_scoped,
        );

        let kind_span = node.get("kind").map_or(node.span, |kind| kind.span);
        let value = |node| scalar(node, manifest.made_by.as_ref().is_none_or(|it| it.kind.carries_yaml()));
        let name = node.at(&["metadata", "name"]).map_or_else(|| Value::unstated(kind_span), value);
        let stated = node.at(&["metadata", "namespace"]).filter(|namespace| namespace.as_str() != Some(""));
        let namespace = match (stated, &manifest.context.namespace) {
            _ if cluster_scoped => Value::unstated(name.span),
            (Some(namespace), _) => value(namespace),
            (None, Some((default, span))) if !manifest.is_fragment => {
                Value::derived(default.clone(), span.unwrap_or(name.span))
            }
            (None, _) => Value::unstated(name.span),
        };
        let schema = match (group, version, kind) {
            ("", "v1", "ServiceAccount") => Some(kinds::service_account()),
            _ => facts.and_then(|facts| facts.definition.schema(version)),
        };
        let annotations = node.entries_at(&["metadata", "annotations"]);
        let index = || annotations.iter().rev().map(|entry| (entry.key.as_str(), entry)).collect();
        Self {
            id,
            unit: manifest.unit,
            node,
            group,
            version,
            kind,
            name,
            namespace,
            cluster_scoped,
            annotations,
            annotation_index: (annotations.len() > 32).then(|| Box::new(index())),
            labels: node.entries_at(&["metadata", "labels"]),
            spec: node.entries_at(&["spec"]),
            facts,
            schema,
            release: &kinds.release,
            made_by: manifest.made_by.as_deref(),
            is_fragment: manifest.is_fragment,
        }
    }

    /// This object with other content, under the same kind and name.
    pub fn with_node(&self, node: &'a Node) -> Self {
        Self {
            node,
            name: self.name.clone(),
            namespace: self.namespace.clone(),
            annotations: node.entries_at(&["metadata", "annotations"]),
            annotation_index: None,
            labels: node.entries_at(&["metadata", "labels"]),
            spec: node.entries_at(&["spec"]),
            ..*self
        }
    }

    /// Whether it is written in Kubernetes' own form. Otherwise it is in the blocks of Terraform's provider, and only its identity is read.
    pub fn is_written(&self) -> bool {
        self.made_by.is_none_or(|resource| resource.kind.carries_yaml())
    }

    /// Whether it is inferred from the values of a chart that is out of reach, and has no text of its own.
    pub fn is_of_remote_chart(&self) -> bool {
        self.made_by.is_none_or(|it| it.kind == iamgate_terraform::Kind::Release)
            && self.node.style == iamgate_syntax::Style::Derived
    }

    /// Whether it stands for pods of a remote chart, and has only the name of their ServiceAccount.
    pub fn stands_for_unseen_pods(&self) -> bool {
        self.kind == iamgate_load::UNSEEN_PODS && self.is_of_remote_chart()
    }

    /// The value of one of its scalars.
    pub fn value(&self, node: &Node) -> Value {
        scalar(node, self.is_written())
    }

    pub fn is_config_connector(&self) -> bool {
        self.group.ends_with(GROUP_SUFFIX)
    }

    /// Whether this is Config Connector's `kind`.
    pub fn is(&self, kind: &str) -> bool {
        self.kind == kind && self.is_config_connector()
    }

    /// Whether this is `kind` of the core group.
    pub fn is_core(&self, kind: &str) -> bool {
        self.kind == kind && self.group.is_empty()
    }

    /// The facts of a kind that stands for a Google resource.
    pub fn managed(&self) -> Option<&'a Facts<'a>> {
        self.facts.filter(|facts| !matches!(facts.controller, Controller::Operator | Controller::Foreign))
    }

    /// The controller that reconciles this object, which an annotation can change.
    pub fn controller(&self) -> Option<Controller> {
        let facts = self.facts?;
        let opted = self.annotation_text(annotations::RECONCILER) == Some("direct") && facts.offers_direct();
        Some(if opted { Controller::Direct } else { facts.controller })
    }

    pub fn annotation(&self, key: &str) -> Option<&'a Entry> {
        match &self.annotation_index {
            Some(index) => index.get(key).copied(),
            None => self.annotations.iter().find(|entry| entry.key == key),
        }
    }

    pub fn annotation_text(&self, key: &str) -> Option<&'a str> {
        self.annotation(key)?.value.as_str()
    }

    pub fn labels(&self) -> &'a [Entry] {
        self.labels
    }

    pub fn spec(&self, field: &str) -> Option<&'a Node> {
        self.spec
            .iter()
            .find(|entry| entry.key == field)
            .map(|entry| &entry.value)
            .filter(|value| !value.is_null())
    }

    /// The schema to read the spec by, even if the object's own version is not served.
    pub fn spec_schema(&self) -> Option<&'a Schema> {
        self.schema.or_else(|| self.facts?.definition.stored_schema())?.fields.get("spec")
    }

    /// The resource's id in Google Cloud.
    pub fn resource_id(&self) -> Value {
        let stated = self.spec("resourceID").filter(|id| id.as_str() != Some(""));
        stated.map_or_else(|| self.name.clone(), Value::of)
    }

    /// The annotation that keeps the Google resource when the object is deleted.
    pub fn abandoned(&self) -> Option<&'a Entry> {
        self.annotation(annotations::DELETION_POLICY).filter(|entry| entry.value.as_str() == Some("abandon"))
    }

    /// Whether deleting its Google resource loses data.
    pub fn holds_data(&self) -> bool {
        self.managed().is_some_and(Facts::holds_data) && self.spec("view").is_none()
    }

    /// The value of a top-level field, or else the name, to point at.
    pub fn span_of(&self, field: &str) -> Span {
        self.node.get(field).map_or(self.name.span, |value| value.span)
    }

    /// `Kind/name`, and its namespace if it has one.
    pub fn qualified(&self) -> String {
        self.describe().qualified()
    }

    pub(crate) fn describe(&self) -> Description {
        Description {
            name: self.to_string(),
            namespace: self.namespace.is_stated().then(|| self.namespace.to_string()),
            name_span: self.name.span,
            kind_span: self.span_of("kind"),
        }
    }
}

/// In what Terraform makes, only what could not be worked out is a placeholder.
fn scalar(node: &Node, is_written: bool) -> Value {
    if is_written { Value::of(node) } else { Value::of(node).with_forms(Forms::Symbols) }
}

impl fmt::Display for Object<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(resource) = self.made_by.filter(|_| !self.is_written()) {
            return f.write_str(&resource.place.address);
        }
        write!(
            f,
            "{}/{}",
            self.kind,
            if self.name.is_stated() {
                self.name.text()
            } else {
                self.node.str_at(&["metadata", "generateName"]).unwrap_or("(unnamed)")
            }
        )
    }
}
