use iamgate_model::placeholder::Forms;
use iamgate_model::{Pattern, Value};
use iamgate_syntax::Node;
use iamgate_syntax::words::matches_pattern;

use crate::rules::prelude::*;
use iamgate_semantic::schema::is_placeholder;

pub(super) const RULE: Rule = Rule {
    name: "required-annotation",
    family: Family::Annotation,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("required_annotation.md"),
    check: Check::GuardedManifests(check),
};

fn check(cx: &Manifests<'_>, guardrails: &InForce<'_>, out: &mut Findings<'_>) {
    if guardrails.all().all(|guardrails| guardrails.required_annotations.is_empty()) {
        return;
    }
    for object in cx.objects {
        let covers = |kind: &str| {
            object.kind == kind || (object.managed().is_some() && matches_pattern(kind, object.kind))
        };
        let demands = guardrails
            .on(&cx.graph, object.id)
            .flat_map(|it| &it.required_annotations)
            .filter(|(kind, _)| covers(kind));
        for (kind, wanted) in demands.flat_map(|(kind, all)| all.iter().map(move |wanted| (kind, wanted))) {
            let (key, pattern) = wanted.split_once('=').unwrap_or((wanted, "*"));
            // A null value removes the annotation.
            let value = object
                .annotation(key)
                .map(|entry| &entry.value)
                .filter(|value| value.templated || !value.is_null());
            let (span, problem) = match value {
                None if has_unknown_annotations(object) => continue,
                None => (object.name.span, format!("{object} lacks the annotation `{key}`")),
                Some(value) if may_match(object, value, pattern) => continue,
                Some(value) => (value.span, format!("`{key}` of {object} must be `{pattern}`")),
            };
            let finding = out
                .report(object.id, span, problem)
                .always_counts()
                .note(format!("`guardrails.requiredAnnotations` asks for it on `{kind}`"));
            if value.is_some_and(|value| value.templated) {
                finding
                    .severity(Severity::Warning)
                    .help("a tool may replace it; as it stands, it is applied");
            } else if !pattern.contains('*') {
                finding.help(format!("set it to `{pattern}`")).unsafe_fix(cx.annotate(object, key, pattern));
            }
        }
    }
}

/// Whether `node` fits `pattern`, or could once its placeholders are filled in.
fn may_match(object: &Object<'_>, node: &Node, pattern: &str) -> bool {
    let forms = if object.is_written() { Forms::Marked } else { Forms::Symbols };
    let value = Value::of(node).with_forms(forms);
    (!value.is_stated() && is_placeholder(node, forms)) || Pattern::of(&value).may_match(pattern)
}

/// Whether Terraform gives the object a map of annotations that could not be worked out.
fn has_unknown_annotations(object: &Object<'_>) -> bool {
    let Some(arguments) = object.made_by.map(|resource| &resource.arguments) else { return false };
    let annotations =
        arguments.get("annotations").or_else(|| arguments.block("metadata")?.get("annotations"));
    annotations.is_some_and(|annotations| annotations.entries().is_none())
}
