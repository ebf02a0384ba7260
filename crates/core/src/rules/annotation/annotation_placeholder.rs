use iamgate_catalog::annotations::{self, Values};
use iamgate_model::placeholder::Forms;

use crate::rules::prelude::*;
use iamgate_semantic::schema::is_placeholder;

pub(super) const RULE: Rule = Rule {
    name: "annotation-placeholder",
    family: Family::Annotation,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("annotation_placeholder.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in cx.objects.iter().filter(|_| cx.input.is_complete) {
        for entry in object.annotations {
            let Some(annotation) =
                annotations::find(&entry.key).filter(|annotation| super::applies(annotation, object))
            else {
                continue;
            };
            let is_id = matches!(annotation.values, Values::ProjectId | Values::Number);
            if is_placeholder(&entry.value, if is_id { Forms::All } else { Forms::Marked }) {
                out.report(
                    object.id,
                    entry.value.span,
                    format!("`{}` of {object} still holds a placeholder", annotation.name()),
                )
                .note(if is_id {
                    "resources are requested in a parent that cannot exist"
                } else {
                    "the setting does not apply"
                })
                .help("substitute the value before checking, or drop `--complete`");
            }
        }
    }
}
