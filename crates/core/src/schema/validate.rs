//! Validates a decoded object with `jsonschema`, and finds each error's place in the file.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use iamgate_catalog::{Schema, Type};
use iamgate_model::placeholder::Forms;
use iamgate_syntax::{Node, Span, words};
use jsonschema::error::ValidationErrorKind as Error;
use jsonschema::{Draft, Validator};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::decode::first_key;
use super::{Path, Step, Violation, ViolationKind, combination, is_placeholder};
use crate::object::Object;

/// Validators by schema, each compiled on first use.
#[derive(Debug, Default)]
pub(crate) struct Validators(RwLock<FxHashMap<usize, Arc<OnceLock<Validator>>>>);

/// Fails only for a CRD of the user's, such as one with a pattern that is not a regular expression.
pub(crate) fn compile(schema: &Schema) -> Result<Validator, String> {
    let mut root = iamgate_catalog::Shape::clone(schema);
    root.fields.remove("status");
    let root = rewrite(&root.into());
    let options = jsonschema::options()
        .with_draft(Draft::Draft4)
        .with_pattern_options(jsonschema::PatternOptions::regex());
    options.build(&root).map_err(|error| format!("the schema is not valid: {error}"))
}

/// The JSON Schema that means what the API server takes `schema` to mean.
fn rewrite(schema: &Schema) -> Value {
    let mut out: Map<String, Value> =
        schema.bounds.iter().map(|(keyword, bound)| (keyword.clone(), bound.clone().into())).collect();
    let mut types = match schema.ty {
        Type::Any => vec![],
        Type::IntOrString => vec![json!("integer"), json!("string")],
        other => vec![json!(other)],
    };
    types.extend((schema.nullable && !types.is_empty()).then(|| json!("null")));
    let lists = [
        ("type", types),
        ("required", schema.required.iter().map(|name| json!(name)).collect()),
        ("enum", schema.allowed.clone()),
        ("oneOf", schema.one_of.iter().map(rewrite).collect()),
        ("anyOf", schema.any_of.iter().map(rewrite).collect()),
        ("allOf", schema.all_of.iter().map(rewrite).collect()),
    ];
    out.extend(
        lists
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(keyword, list)| (keyword.into(), list.into())),
    );
    let children = [("items", &schema.items), ("additionalProperties", &schema.values), ("not", &schema.not)];
    out.extend(
        children.into_iter().filter_map(|(keyword, child)| Some((keyword.into(), rewrite(child.as_ref()?)))),
    );
    out.extend(schema.pattern.iter().map(|pattern| ("pattern".into(), json!(pattern))));
    if !schema.fields.is_empty() {
        out.insert(
            "properties".into(),
            Value::Object(schema.fields.iter().map(|(name, field)| (name.clone(), rewrite(field))).collect()),
        );
    }
    out.into()
}

impl Validators {
    pub(super) fn validate<'a>(
        &self,
        object: &Object<'a>,
        schema: &'a Schema,
        instance: &Value,
        violations: &mut Vec<Violation<'a>>,
    ) {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&schema.identity()).cloned();
        let slot = known.unwrap_or_else(|| {
            self.0
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(schema.identity())
                .or_default()
                .clone()
        });
        let validator = slot.get_or_init(|| {
            compile(schema).expect("embedded schemas are tested, and given ones were compiled once")
        });
        if validator.is_valid(instance) {
            return;
        }
        for error in validator.iter_errors(instance) {
            let place = Place::find(object, schema, error.instance_path().as_str());
            if let Some((span, kind)) = place.explain(error.kind(), error.instance()) {
                violations.push(Violation {
                    object: object.id,
                    path: place.path,
                    node: place.node,
                    schema: place.schema,
                    span,
                    kind,
                });
            }
        }
    }
}

struct Place<'a> {
    path: Path,
    node: &'a Node,
    schema: &'a Schema,
    key: Span,
    /// False for a `spec` that only defaulting made; `node` is then its parent.
    written: bool,
}

impl<'a> Place<'a> {
    fn find(object: &Object<'a>, schema: &'a Schema, pointer: &str) -> Self {
        let mut place = Self {
            path: Path::default(),
            node: object.node,
            schema,
            key: object.span_of("kind"),
            written: true,
        };
        for segment in pointer.split('/').skip(1).map(|segment| segment.replace("~1", "/").replace("~0", "~"))
        {
            if let Some((position, item)) =
                segment.parse().ok().and_then(|at: usize| Some((at, place.node.items().get(at)?)))
            {
                place.path.0.push(Step::Item(position));
                (place.node, place.key) = (item, first_key(item));
                place.schema = place.schema.items.as_ref().unwrap_or(place.schema);
                continue;
            }
            match place.node.entry(&segment) {
                Some(entry) => (place.node, place.key) = (&entry.value, entry.key_span),
                None => place.written = false,
            }
            place.schema = place.schema.child(&segment).unwrap_or(place.schema);
            place.path.0.push(Step::Field(segment.into()));
        }
        place
    }

    fn explain(&self, error: &Error, instance: &Value) -> Option<(Span, ViolationKind<'a>)> {
        let forms = if matches!(error, Error::Pattern { .. }) { Forms::All } else { Forms::Marked };
        // In any other field `[WORD]` is more likely a value that was put in a list.
        let names_something = matches!(
            self.path.fields().last(),
            Some("name" | "namespace" | "external" | "resourceID" | "member")
        );
        if is_placeholder(self.node, forms)
            && (!self.node.is_list() || self.node.templated || names_something)
        {
            return None;
        }
        let value = |problem: String| Some((self.node.span, ViolationKind::BadValue(problem)));
        let collection = |problem: String| Some((self.key, ViolationKind::BadValue(problem)));
        match error {
            Error::Type { .. } => {
                let span = if self.node.is_map() || self.node.is_list() { self.key } else { self.node.span };
                Some((span, ViolationKind::WrongType))
            }
            Error::Required { property } => {
                let name = property.as_str().unwrap_or_default();
                let misspelt =
                    self.written && self.unknown_fields().any(|key| words::closest(key, [name]).is_some());
                (!misspelt).then(|| (self.key, ViolationKind::MissingField(name.into())))
            }
            Error::OneOfNotValid { .. }
            | Error::OneOfMultipleValid { .. }
            | Error::AnyOf { .. }
            | Error::Not { .. } => {
                // A wrong type or a misspelt field is reported by itself, and explains this.
                let fields = instance.as_object().filter(|_| self.schema.ty == Type::Object)?;
                let names = || self.schema.fields.keys().map(String::as_str);
                let misspelt =
                    self.written && self.unknown_fields().any(|key| words::closest(key, names()).is_some());
                (!misspelt).then(|| {
                    (self.key, ViolationKind::BadCombination(combination::explain(self.schema, fields)))
                })
            }
            Error::Enum { .. } if self.schema.ty == Type::String && !instance.is_string() => None,
            Error::Enum { .. } => Some((self.node.span, ViolationKind::NotAllowed)),
            Error::Pattern { pattern } => value(format!("must match `{pattern}`")),
            Error::Minimum { limit } => value(format!("must be at least {limit}")),
            Error::Maximum { limit } => value(format!("must be at most {limit}")),
            Error::MultipleOf { multiple_of } => value(format!("must be a multiple of {multiple_of}")),
            Error::MinLength { limit } => value(format!("must have at least {limit} characters")),
            Error::MaxLength { limit } => value(format!("may have at most {limit} characters")),
            Error::MinItems { limit } | Error::MinProperties { limit } => {
                collection(format!("must have at least {limit} entries"))
            }
            Error::MaxItems { limit } | Error::MaxProperties { limit } => {
                collection(format!("may have at most {limit} entries"))
            }
            other => value(format!("breaks the schema's `{}`", other.keyword())),
        }
    }

    fn unknown_fields(&self) -> impl Iterator<Item = &str> {
        self.node
            .entries()
            .iter()
            .map(|entry| entry.key.as_str())
            .filter(|key| self.schema.child(key).is_none())
    }
}

#[cfg(test)]
mod tests {
    use iamgate_catalog::Catalog;

    #[test]
    fn every_embedded_schema_compiles() {
        let catalog = Catalog::default();
        let definitions = catalog.names().flat_map(|name| &catalog.kind(name).unwrap().definitions);
        let mut seen = std::collections::HashSet::new();
        for schema in
            definitions.flat_map(|revision| &revision.value.versions).map(|served| served.schema.get())
        {
            if seen.insert(schema.identity()) {
                assert_eq!(super::compile(schema).err(), None);
            }
        }
    }
}
