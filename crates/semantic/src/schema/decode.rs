//! What the API server and the webhooks do to an object before it is validated: refuse unknown
//! fields, drop nulls and `status`, and fill in defaults. Formats and CEL are judged on the way.

use base64::Engine;
use iamgate_catalog::{Constraint, Facts, Parent, Schema, Type};
use iamgate_model::placeholder::{self, Forms};
use iamgate_syntax::{Data, Node, Span, words};
use serde_json::{Map, Value, json};

use super::{Path, Step, Violation, ViolationKind, combination, is_placeholder};
use crate::object::Object;

pub(super) fn decode<'a>(
    object: &Object<'a>,
    schema: &'a Schema,
    facts: Option<&Facts<'_>>,
    violations: &mut Vec<Violation<'a>>,
) -> Value {
    let mut decoder = Decoder { object, path: Path::default(), in_status: false, violations };
    let mut instance = decoder.value(object.node, schema, object.span_of("kind"));
    if let (Some(parent), Some(root)) =
        (facts.and_then(|facts| defaulted_parent(object, facts)), instance.as_object_mut())
        && let Value::Object(spec) = root.entry("spec").or_insert_with(|| json!({}))
    {
        spec.insert(parent.field().into(), json!({"external": "defaulted"}));
    }
    instance
}

/// The parent reference that the webhook adds, from an annotation or the namespace's name.
fn defaulted_parent(object: &Object<'_>, facts: &Facts<'_>) -> Option<Parent> {
    let parents = &facts.mapping.parents;
    let in_schema =
        |parent: &&Parent| object.spec_schema().is_some_and(|spec| spec.fields.contains_key(parent.field()));
    let stated = parents.iter().any(|parent| object.spec(parent.field()).is_some());
    parents.iter().filter(in_schema).min().copied().filter(|_| !stated)
}

struct Decoder<'d, 'a> {
    object: &'d Object<'a>,
    path: Path,
    in_status: bool,
    violations: &'d mut Vec<Violation<'a>>,
}

impl<'a> Decoder<'_, 'a> {
    /// `key` is the span of the key that holds `node`.
    fn value(&mut self, node: &'a Node, schema: &'a Schema, key: Span) -> Value {
        match (&node.data, &schema.items) {
            (Data::Map(_), _) if schema.ty == Type::Object || !schema.fields.is_empty() => {
                self.map(node, schema, key)
            }
            (Data::List(items), Some(item_schema)) => {
                let item = |(position, item): (usize, &'a Node)| {
                    self.below(Step::Item(position), |this| this.value(item, item_schema, first_key(item)))
                };
                items.iter().enumerate().map(item).collect()
            }
            _ => {
                if let Some(problem) =
                    schema.format.as_deref().and_then(|format| format_problem(format, node))
                    && !is_placeholder(node, Forms::Marked)
                {
                    self.refuse(node, schema, node.span, ViolationKind::BadValue(problem.into()));
                }
                node.to_json()
            }
        }
    }

    fn map(&mut self, node: &'a Node, schema: &'a Schema, key: Span) -> Value {
        let root = self.path.0.is_empty();
        let mut fields = Map::new();
        for entry in node.entries() {
            let step = || Step::Field(entry.key.clone());
            match (schema.child(&entry.key), entry.key.as_str()) {
                (_, "apiVersion" | "kind" | "metadata") if root => {
                    _ = fields.insert(entry.key.to_string(), Value::Null)
                }
                (Some(child), "status") if root => {
                    self.in_status = true;
                    self.below(step(), |this| this.value(&entry.value, child, entry.key_span));
                    self.in_status = false;
                }
                (Some(child), _) if entry.value.is_null() && !entry.value.templated && !child.nullable => {}
                (Some(child), _) => {
                    let value = self.below(step(), |this| this.value(&entry.value, child, entry.key_span));
                    fields.insert(entry.key.to_string(), value);
                }
                // SOPS removes its own block when it decrypts.
                (None, name)
                    if schema.open || (root && name == "sops") || placeholder::any(name, Forms::Marked) => {}
                (None, _) => self.refuse(node, schema, entry.key_span, ViolationKind::UnknownField(entry)),
            }
        }
        for (name, child) in &schema.fields {
            if let Some(default) = child.default.as_ref().filter(|_| !fields.contains_key(name)) {
                fields.insert(name.clone(), default.clone());
            }
        }
        for constraint in &schema.constraints {
            if let Some(problem) = self.broken(constraint, &fields) {
                self.refuse(node, schema, key, ViolationKind::BadCombination(problem));
            }
        }
        fields.into()
    }

    fn broken(&self, constraint: &Constraint, fields: &Map<String, Value>) -> Option<String> {
        match constraint {
            Constraint::ExactlyOne(names) | Constraint::OddNumber(names) => {
                let set: Vec<&str> =
                    names.iter().map(String::as_str).filter(|&name| fields.contains_key(name)).collect();
                let holds = if matches!(constraint, Constraint::OddNumber(_)) {
                    set.len() % 2 == 1
                } else {
                    set.len() == 1
                };
                (!holds).then(|| combination::exactly_one(names.iter().map(String::as_str), &set))
            }
            Constraint::Named(name) => self
                .object
                .name
                .known()
                .filter(|actual| actual != name)
                .map(|_| format!("must be named `{name}`")),
            Constraint::EmptyUnless { list, field, value } => {
                let filled =
                    fields.get(list).and_then(Value::as_array).is_some_and(|items| !items.is_empty());
                let other = fields.get(field).is_some_and(|actual| actual != value);
                (filled && other)
                    .then(|| format!("cannot have {} unless `{field}` is `{value}`", words::list([list], "")))
            }
        }
    }

    fn below(&mut self, step: Step, decode: impl FnOnce(&mut Self) -> Value) -> Value {
        self.path.0.push(step);
        let value = decode(self);
        self.path.0.pop();
        value
    }

    fn refuse(&mut self, node: &'a Node, schema: &'a Schema, span: Span, kind: ViolationKind<'a>) {
        // A written `status` is dropped before validation, but after the check for unknown fields.
        if !self.in_status || matches!(kind, ViolationKind::UnknownField(_)) {
            self.violations.push(Violation {
                object: self.object.id,
                path: self.path.clone(),
                node,
                schema,
                span,
                kind,
            });
        }
    }
}

/// Where to point at a list's item.
pub(super) fn first_key(item: &Node) -> Span {
    item.entries().first().map_or(item.span, |entry| entry.key_span)
}

/// The API server does not enforce `int32` or `int64`.
fn format_problem(format: &str, node: &Node) -> Option<&'static str> {
    match (format, &node.data) {
        ("byte", Data::String(text))
            if base64::engine::general_purpose::STANDARD.decode(text).is_err() || text.is_empty() =>
        {
            Some("must be base64")
        }
        ("date-time", Data::String(text)) if !is_date_time(text) => {
            Some("must be a time such as `2030-01-31T12:00:00Z`")
        }
        _ => None,
    }
}

fn is_date_time(text: &str) -> bool {
    let shaped = |text: &str, shape: &str| {
        text.len() == shape.len()
            && text
                .bytes()
                .zip(shape.bytes())
                .all(|(a, b)| if b == b'0' { a.is_ascii_digit() } else { a == b })
    };
    let text = text.to_ascii_lowercase();
    let Some((start, rest)) =
        text.split_at_checked(19).filter(|(start, _)| shaped(start, "0000-00-00t00:00:00"))
    else {
        return false;
    };
    let zone = rest
        .strip_prefix('.')
        .map_or(rest, |fraction| fraction.trim_start_matches(|c: char| c.is_ascii_digit()));
    let within = |at: usize, range: std::ops::RangeInclusive<&str>| range.contains(&&start[at..at + 2]);
    (zone == "z" || shaped(zone, "+00:00") || shaped(zone, "-00:00"))
        && within(5, "01"..="12")
        && within(8, "01"..="31")
        && within(11, "00"..="23")
        && within(14, "00"..="59")
        && within(17, "00"..="59")
}
