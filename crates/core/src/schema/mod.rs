//! The API server's verdict on an object, reached in its three steps: decode, validate, CEL.

mod combination;
mod decode;
mod validate;

use std::sync::LazyLock;

use crate::inventory::Inventory;
use crate::object::Object;
use crate::{Severity, parallel};
use iamgate_catalog::{Facts, Releases, Schema};
use iamgate_model::ResourceId;
use iamgate_model::placeholder::{self, Forms};
use iamgate_syntax::{Entry, Node, Span};
use rustc_hash::FxHashMap;
use serde_json::json;
pub(crate) use validate::{Validators, compile};

/// One reason why the API server refuses an object.
#[derive(Debug)]
pub(crate) struct Violation<'a> {
    pub object: ResourceId,
    pub path: Path,
    /// The value at `path`, and its schema. For a field that is unknown or missing, its parent.
    pub node: &'a Node,
    pub schema: &'a Schema,
    pub span: Span,
    pub kind: ViolationKind<'a>,
}

#[derive(Debug)]
pub(crate) enum ViolationKind<'a> {
    UnknownField(&'a Entry),
    MissingField(String),
    WrongType,
    /// A value outside the schema's `enum`.
    NotAllowed,
    /// Any other constraint on one value, as the end of a sentence.
    BadValue(String),
    /// Fields that do not go together, as the end of a sentence.
    BadCombination(String),
}

/// Field names and list positions from the object's root.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Path(Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Step {
    Field(iamgate_syntax::Str),
    Item(usize),
}

impl Path {
    pub fn fields(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().filter_map(|step| if let Step::Field(name) = step { Some(name.as_str()) } else { None })
    }

    pub fn join(&self, field: &str) -> String {
        if self.0.is_empty() { field.into() } else { format!("{self}.{field}") }
    }
}

impl std::fmt::Display for Path {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, step)| match step {
            Step::Field(name) => write!(f, "{}{name}", if index == 0 { "" } else { "." }),
            Step::Item(position) => write!(f, "[{position}]"),
        })
    }
}

pub(crate) struct Verdicts<'a> {
    /// Violations that stand in the release in use.
    pub violations: Vec<Violation<'a>>,
    /// With no release stated: the first violation of each object that older releases accept.
    pub outdated: Vec<(Violation<'a>, Releases)>,
}

impl<'a> Verdicts<'a> {
    pub fn reach(inventory: &Inventory<'a>) -> Self {
        let validators = inventory.settings.crds.validators();
        let refused = parallel::gather(inventory.objects, |object, refused| {
            let violations = object
                .schema
                .map(|schema| judge(object, schema, object.facts, validators))
                .unwrap_or_default();
            if !violations.is_empty() {
                let older = inventory
                    .release
                    .installed
                    .is_none()
                    .then(|| accepting(object, inventory, &violations))
                    .flatten();
                refused.push((violations, older));
            }
        });
        let mut verdicts = Self { violations: Vec::new(), outdated: Vec::new() };
        for (violations, older) in refused {
            match older {
                Some(releases) => {
                    verdicts.outdated.extend(violations.into_iter().next().map(|first| (first, releases)))
                }
                None => verdicts.violations.extend(violations),
            }
        }
        verdicts
    }
}

fn judge<'a>(
    object: &Object<'a>,
    schema: &'a Schema,
    facts: Option<&Facts<'_>>,
    validators: &Validators,
) -> Vec<Violation<'a>> {
    let mut violations = Vec::new();
    let instance = decode::decode(object, schema, facts, &mut violations);
    validators.validate(object, schema, &instance, &mut violations);
    violations
}

/// The releases that accept `object`, if any does. `violations` are those in the release in use.
fn accepting(
    object: &Object<'_>,
    inventory: &Inventory<'_>,
    violations: &[Violation<'_>],
) -> Option<Releases> {
    let validators = inventory.settings.crds.validators();
    // The object may be large. Many releases share a schema, or the part of it that refuses a value.
    let refuses_alike = |schema: &Schema| {
        violations.iter().any(|violation| {
            let part = |root: &Schema| root.at(violation.path.fields()).map(Schema::identity);
            object.schema.and_then(part).is_some_and(|own| part(schema) == Some(own))
        })
    };
    let mut judged = FxHashMap::default();
    let mut accepts = |schema: &Schema| {
        *judged.entry(schema.identity()).or_insert_with(|| {
            !refuses_alike(schema) && judge(object, schema, object.facts, validators).is_empty()
        })
    };
    let kind = object.facts.map(|facts| facts.kind).or_else(|| inventory.kinds.catalog.kind(object.kind))?;
    let verdicts: Vec<bool> =
        kind.definitions.iter().map(|d| d.value.schema(object.version).is_some_and(&mut accepts)).collect();
    let mut verdicts = verdicts.into_iter();
    Some(kind.releases_where(|_| verdicts.next() == Some(true))).filter(|releases| !releases.is_empty())
}

/// The releases that accept every object of Config Connector's.
pub(crate) fn accepting_all(inventory: &Inventory<'_>) -> Releases {
    let mut sets = parallel::gather(inventory.objects, |object, sets| {
        if object.is_config_connector() {
            let set = accepting(object, inventory, &[]).unwrap_or_default();
            sets.extend((sets.last() != Some(&set)).then_some(set));
        }
    });
    sets.dedup();
    Releases::matching(|release| sets.iter().all(|set| set.contains(release)))
}

impl Violation<'_> {
    /// An error, unless the installed release is one whose schema may differ from the catalog's.
    pub fn severity(&self, inventory: &Inventory<'_>) -> Severity {
        let outside = inventory.release.is_ahead() || inventory.release.is_behind();
        let may_differ = inventory.object(self.object).is_config_connector()
            && !matches!(self.kind, ViolationKind::WrongType);
        if outside && may_differ { Severity::Warning } else { Severity::Error }
    }

    /// For an unknown field, the other releases that have it.
    pub fn releases_with_field(&self, object: &Object<'_>) -> Option<Releases> {
        let ViolationKind::UnknownField(entry) = self.kind else { return None };
        let path = self.path.fields().chain([entry.key.as_str()]);
        let has = |definition: &iamgate_catalog::Definition| {
            definition.schema(object.version).is_some_and(|schema| schema.at(path.clone()).is_some())
        };
        Some(object.facts?.kind.releases_where(has)).filter(|releases| !releases.is_empty())
    }
}

/// Whether a later step supplies this value, so that nothing can be said about it.
pub(crate) fn is_placeholder(node: &Node, forms: Forms) -> bool {
    // `[NAME]` is read as a list.
    let bracketed = match node.items() {
        [only] if node.style == iamgate_syntax::Style::Flow => only.as_str().is_some_and(|name| {
            name.contains('_') && placeholder::find(name, Forms::All).next() == Some(0..name.len())
        }),
        _ => false,
    };
    node.templated || bracketed || node.as_str().is_some_and(|text| placeholder::any(text, forms))
}

/// Calls `visit` with each value under `spec` that the schema knows, and the field that holds it.
pub(crate) fn walk_spec<'a>(object: &Object<'a>, visit: &mut dyn FnMut(&'a str, &'a Node, &'a Schema)) {
    fn walk<'a>(
        field: &'a str,
        node: &'a Node,
        schema: &'a Schema,
        visit: &mut dyn FnMut(&'a str, &'a Node, &'a Schema),
    ) {
        visit(field, node, schema);
        if let Some(items) = &schema.items {
            node.items().iter().for_each(|item| walk(field, item, items, visit));
        }
        for entry in node.entries() {
            if let Some(child) = schema.child(&entry.key) {
                walk(&entry.key, &entry.value, child, visit);
            }
        }
    }
    if let (Some(spec), Some(schema)) = (object.node.get("spec"), object.spec_schema()) {
        walk("spec", spec, schema, visit);
    }
}

/// The schema of the built-in ServiceAccount.
pub(crate) fn service_account() -> &'static Schema {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
        let list_of = |fields: &[&str]| {
            let fields: serde_json::Map<_, _> =
                fields.iter().map(|&name| (name.into(), json!({"type": "string"}))).collect();
            json!({"type": "array", "items": {"type": "object", "nullable": true, "fields": fields}})
        };
        let fields = json!({
            "apiVersion": {}, "kind": {}, "metadata": {},
            "automountServiceAccountToken": {"type": "boolean"},
            "imagePullSecrets": list_of(&["name"]),
            "secrets": list_of(&["apiVersion", "fieldPath", "kind", "name", "namespace", "resourceVersion", "uid"]),
        });
        serde_json::from_value(json!({"type": "object", "fields": fields})).expect("a valid shape")
    });
    &SCHEMA
}
