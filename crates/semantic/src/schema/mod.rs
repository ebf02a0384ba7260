//! The API server's verdict on an object, reached in its three steps: decode, validate, CEL.

mod combination;
mod decode;
mod validate;

use iamgate_catalog::{Facts, Releases, Schema};
use iamgate_model::ResourceId;
use iamgate_model::placeholder::{self, Forms};
use iamgate_syntax::{Entry, Node, Span};
pub(crate) use validate::{Validators, compile};

use crate::object::Object;

/// One reason why the API server refuses an object.
#[derive(Debug)]
pub struct Violation<'a> {
    pub object: ResourceId,
    pub path: Path,
    /// The value at `path`, and its schema. For a field that is unknown or missing, its parent.
    pub node: &'a Node,
    pub schema: &'a Schema,
    pub span: Span,
    pub kind: ViolationKind<'a>,
}

#[derive(Debug)]
pub enum ViolationKind<'a> {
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
pub struct Path(Vec<Step>);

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

pub(crate) fn judge<'a>(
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

impl Violation<'_> {
    /// Whether the installed release may accept it, since that is outside the catalog.
    pub fn is_uncertain(&self, object: &Object<'_>) -> bool {
        let is_outside = object.release.is_ahead() || object.release.is_behind();
        is_outside && object.is_config_connector() && !matches!(self.kind, ViolationKind::WrongType)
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
pub fn is_placeholder(node: &Node, forms: Forms) -> bool {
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
pub fn walk_spec<'a>(object: &Object<'a>, visit: &mut dyn FnMut(&'a str, &'a Node, &'a Schema)) {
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
