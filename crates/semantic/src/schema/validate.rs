//! Validates a decoded object with `jsonschema`, and finds each error's place in the file.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use iamgate_catalog::{Schema, Type};
use iamgate_model::ResourceId;
use iamgate_model::placeholder::Forms;
use iamgate_syntax::{Entry, Node, Span, words};
use jsonschema::error::ValidationErrorKind as Error;
use jsonschema::{Draft, Validator};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::decode::first_key;
use super::{Path, Step, Violation, ViolationKind, combination, is_placeholder};
use crate::object::Object;

/// Validators by schema, each compiled on first use.
#[derive(Debug, Default)]
pub struct Validators(RwLock<FxHashMap<(usize, Extent), Slot>>);

type Slot = Arc<OnceLock<Validator>>;

/// What a validator judges. One collects all of its errors before it gives any, and each can take
/// kilobytes, so the elements of lists and maps are judged one at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Extent {
    /// An object, but for its status.
    Whole,
    /// The same, without the elements of its lists and maps.
    Root,
    /// One element, without the elements of its own lists and maps.
    Element,
}

/// Fails only for a CRD of the user's, such as one with a pattern that is not a regular expression.
pub fn compile(schema: &Schema) -> Result<Validator, String> {
    compile_extent(schema, Extent::Whole)
}

fn compile_extent(schema: &Schema, extent: Extent) -> Result<Validator, String> {
    let mut root = iamgate_catalog::Shape::clone(schema);
    if extent != Extent::Element {
        root.fields.remove("status");
    }
    let mut root = rewrite(&root.into());
    if extent != Extent::Whole {
        leave_out_elements(&mut root);
    }
    let options = jsonschema::options()
        .with_draft(Draft::Draft4)
        .with_pattern_options(jsonschema::PatternOptions::regex());
    options.build(&root).map_err(|error| format!("the schema is not valid: {error}"))
}

fn leave_out_elements(json_schema: &mut Value) {
    let Some(keywords) = json_schema.as_object_mut() else { return };
    keywords.remove("items");
    keywords.remove("additionalProperties");
    if let Some(Value::Object(properties)) = keywords.get_mut("properties") {
        properties.values_mut().for_each(leave_out_elements);
    }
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
        if self.with(schema, Extent::Whole, |validator| validator.is_valid(instance)) {
            return;
        }
        let root = Place {
            path: Path::default(),
            node: object.node,
            schema,
            key: object.span_of("kind"),
            written: true,
        };
        let mut search =
            Search { validators: self, object: object.id, entries: Entries::default(), violations };
        search.judge(&root, instance, Extent::Root);
    }

    fn with<T>(&self, schema: &Schema, extent: Extent, apply: impl FnOnce(&Validator) -> T) -> T {
        let key = (schema.identity(), extent);
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key).cloned();
        let slot = known.unwrap_or_else(|| {
            self.0.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone()
        });
        apply(slot.get_or_init(|| {
            compile_extent(schema, extent)
                .expect("embedded schemas are tested, and given ones were compiled once")
        }))
    }
}

/// The search for the violations of one object that is not valid.
struct Search<'s, 'a> {
    validators: &'s Validators,
    object: ResourceId,
    entries: Entries<'a>,
    violations: &'s mut Vec<Violation<'a>>,
}

impl<'a> Search<'_, 'a> {
    fn judge(&mut self, place: &Place<'a>, instance: &Value, extent: Extent) {
        self.validators.with(place.schema, extent, |validator| {
            for error in validator.iter_errors(instance) {
                let at = place.find(error.instance_path().as_str(), &mut self.entries);
                if let Some((span, kind)) = at.explain(error.kind(), error.instance()) {
                    let Place { path, node, schema, .. } = at;
                    self.violations.push(Violation { object: self.object, path, node, schema, span, kind });
                }
            }
        });
        self.judge_elements(place, instance);
    }

    /// Judges the elements of the lists and maps at `place`, or under its fields.
    fn judge_elements(&mut self, place: &Place<'a>, instance: &Value) {
        match instance {
            Value::Array(items) if place.schema.items.is_some() => {
                for (position, item) in items.iter().enumerate() {
                    let inner = place.below(&position.to_string(), &mut self.entries);
                    // A list that only defaulting made has no items in the file.
                    if inner.written {
                        self.judge(&inner, item, Extent::Element);
                    }
                }
            }
            Value::Object(fields) => {
                for (name, value) in fields {
                    if place.schema.fields.contains_key(name) {
                        if !(place.path.0.is_empty() && name == "status") {
                            let inner = place.below(name, &mut self.entries);
                            self.judge_elements(&inner, value);
                        }
                    } else if place.schema.values.is_some() {
                        let inner = place.below(name, &mut self.entries);
                        self.judge(&inner, value, Extent::Element);
                    }
                }
            }
            _ => {}
        }
    }
}

/// Finds a map's entry by its key. A long map can have an error in each, so it gets an index.
#[derive(Default)]
struct Entries<'a>(FxHashMap<*const Node, FxHashMap<&'a str, &'a Entry>>);

impl<'a> Entries<'a> {
    fn get(&mut self, map: &'a Node, key: &str) -> Option<&'a Entry> {
        if map.entries().len() < 32 {
            return map.entry(key);
        }
        let index = || map.entries().iter().rev().map(|entry| (entry.key.as_str(), entry)).collect();
        self.0.entry(map).or_insert_with(index).get(key).copied()
    }
}

#[derive(Clone)]
struct Place<'a> {
    path: Path,
    node: &'a Node,
    schema: &'a Schema,
    key: Span,
    /// False for a `spec` that only defaulting made; `node` is then its parent.
    written: bool,
}

impl<'a> Place<'a> {
    /// The place at the JSON `pointer` below this one.
    fn find(&self, pointer: &str, entries: &mut Entries<'a>) -> Self {
        let segments =
            pointer.split('/').skip(1).map(|segment| segment.replace("~1", "/").replace("~0", "~"));
        segments.fold(self.clone(), |place, segment| place.below(&segment, entries))
    }

    /// The place of the field or the item that `segment` names.
    fn below(&self, segment: &str, entries: &mut Entries<'a>) -> Self {
        let item = segment.parse().ok().and_then(|at: usize| Some((at, self.node.items().get(at)?)));
        let (step, found, schema) = match item {
            Some((at, item)) => (Step::Item(at), Some((item, first_key(item))), self.schema.items.as_ref()),
            None => {
                let found = entries.get(self.node, segment).map(|entry| (&entry.value, entry.key_span));
                (Step::Field(segment.into()), found, self.schema.child(segment))
            }
        };
        let (node, key) = found.unwrap_or((self.node, self.key));
        Self {
            path: Path(self.path.0.iter().cloned().chain([step]).collect()),
            node,
            schema: schema.unwrap_or(self.schema),
            key,
            written: self.written && found.is_some(),
        }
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
