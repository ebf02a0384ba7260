use iamgate_model::{Value, placeholder};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "text-too-long",
    family: Family::Gcp,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("text_too_long.md"),
    check: Check::Manifests(check),
};

#[derive(Clone, Copy)]
enum Limit {
    Bytes(usize),
    Characters(usize),
}

const LIMITS: [(&str, &str, Limit); 9] = [
    ("IAMServiceAccount", "displayName", Limit::Bytes(100)),
    ("IAMServiceAccount", "description", Limit::Bytes(256)),
    ("IAMCustomRole", "title", Limit::Bytes(100)),
    ("IAMWorkloadIdentityPool", "displayName", Limit::Characters(32)),
    ("IAMWorkloadIdentityPool", "description", Limit::Characters(256)),
    ("IAMWorkloadIdentityPoolProvider", "displayName", Limit::Characters(32)),
    ("IAMWorkloadIdentityPoolProvider", "description", Limit::Characters(256)),
    ("Project", "name", Limit::Characters(30)),
    ("Folder", "displayName", Limit::Characters(30)),
];

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for (kind, field, limit) in LIMITS {
        for object in cx.of_kind(kind) {
            let Some(value) = object.spec(field).map(Value::of) else { continue };
            let Some(text) = value.written() else { continue };
            // Capitals in free text are words, not placeholders.
            let open: usize =
                placeholder::find(text, placeholder::Forms::Marked).map(|range| range.len()).sum();
            let (length, most, unit) = match limit {
                Limit::Bytes(most) => (text.len(), most, "bytes"),
                Limit::Characters(most) => (text.chars().count(), most, "characters"),
            };
            if length.saturating_sub(open) > most {
                out.report(
                    object.id,
                    value.span,
                    format!("`spec.{field}` of {object} has {length} {unit}; Google allows {most}"),
                )
                .note("the object is admitted, and then stays `UpdateFailed`")
                .help("shorten it");
            }
        }
    }
}
