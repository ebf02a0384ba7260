use iamgate_catalog::{Schema, newest};
use iamgate_model::placeholder::Forms;
use iamgate_syntax::Node;

use crate::rules::prelude::*;
use iamgate_semantic::schema::is_placeholder;

pub(super) const RULE: Rule = Rule {
    name: "unlisted-value",
    family: Family::Gcp,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("unlisted_value.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    let mut has_lists = rustc_hash::FxHashMap::default();
    for object in cx.objects.iter().filter(|object| !object.is(iamgate_semantic::KEY)) {
        let (Some(facts), Some(schema)) = (object.managed(), object.spec_schema()) else { continue };
        let is_relevant = *has_lists.entry(schema.identity()).or_insert_with(|| has_list(schema));
        let Some(spec) = is_relevant.then(|| object.node.get("spec")).flatten() else { continue };
        let latest = facts
            .kind
            .definition(newest())
            .and_then(|definition| definition.stored_schema()?.fields.get("spec"));
        visit(out, object, "spec", spec, schema, latest.unwrap_or(schema));
    }
}

fn has_list(schema: &Schema) -> bool {
    !schema.listed.is_empty()
        || schema.fields.values().chain(&schema.items).chain(&schema.values).any(has_list)
}

/// `latest` is the same field in the newest release: Google takes its values whatever release sends them.
fn visit(
    out: &mut Findings<'_>,
    object: &Object<'_>,
    field: &str,
    node: &Node,
    schema: &Schema,
    latest: &Schema,
) {
    let values = if node.is_list() { node.items() } else { std::slice::from_ref(node) };
    for value in values {
        if let Some(text) = value.as_str().filter(|text| !text.is_empty() && !schema.listed.is_empty()) {
            let listed = || schema.listed.iter().chain(&latest.listed).map(String::as_str);
            if listed().all(|listed| listed != text) && !is_placeholder(value, Forms::Marked) {
                out.report(object.id, value.span, format!("`{text}` is not one of the values of `{field}`"))
                    .note("the object is admitted, and Google refuses it")
                    .help(format!("use {}", list(&schema.listed, "or")))
                    .suggest(text, closest(text, listed()));
            }
        }
        for entry in value.entries() {
            if let Some(child) = schema.element().child(&entry.key) {
                visit(
                    out,
                    object,
                    &entry.key,
                    &entry.value,
                    child,
                    latest.element().child(&entry.key).unwrap_or(child),
                );
            }
        }
    }
}
