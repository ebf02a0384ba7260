use iamgate_catalog::{Schema, newest};
use iamgate_model::placeholder::Forms;
use iamgate_syntax::Node;

use crate::rules::prelude::*;
use crate::schema::is_placeholder;

pub(super) const RULE: Rule = Rule {
    name: "unlisted-value",
    family: Family::Gcp,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("unlisted_value.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for object in cx.objects.iter().filter(|object| !object.is(crate::graph::KEY)) {
        let (Some(facts), Some(spec), Some(schema)) =
            (object.managed(), object.node.get("spec"), object.spec_schema())
        else {
            continue;
        };
        let latest = facts
            .kind
            .definition(newest())
            .and_then(|definition| definition.stored_schema()?.fields.get("spec"));
        visit(cx, out, object, "spec", spec, schema, latest.unwrap_or(schema));
    }
}

/// `latest` is the same field in the newest release: Google takes its values whatever release sends them.
fn visit(
    cx: &Context<'_>,
    out: &mut Findings,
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
                    .suggest(cx, text, closest(text, listed()));
            }
        }
        for entry in value.entries() {
            if let Some(child) = schema.element().child(&entry.key) {
                visit(
                    cx,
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
