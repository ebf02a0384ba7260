use iamgate_model::placeholder::Forms;
use iamgate_syntax::edit;

use crate::rules::prelude::*;
use iamgate_semantic::pod_template;
use iamgate_semantic::schema::is_placeholder;

pub(super) const RULE: Rule = Rule {
    name: "annotation-not-string",
    family: Family::Annotation,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("annotation_not_string.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in cx.objects {
        let template = pod_template(object).filter(|&template| !std::ptr::eq(template, object.node));
        let of_pods = template.map_or(&[][..], |template| template.entries_at(&["metadata", "annotations"]));
        for entry in object.annotations.iter().chain(of_pods) {
            let value = &entry.value;
            if value.as_str().is_none() && !value.is_null() && !is_placeholder(value, Forms::Marked) {
                out.report(
                    object.id,
                    value.span,
                    format!(
                        "the annotation `{}` must be a string, but it is {}",
                        entry.key,
                        value.describe()
                    ),
                )
                .note(format!(
                    "{object} is refused, or through some clients applied without any of its annotations"
                ))
                .help("put it in quotes")
                .safe_fix(edit::quote(cx.input.source(value.span), value));
            }
        }
    }
}
