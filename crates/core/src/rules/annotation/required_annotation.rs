use iamgate_model::placeholder::Forms;
use iamgate_syntax::words::matches_pattern;

use crate::rules::prelude::*;
use crate::schema::is_placeholder;

pub(super) const RULE: Rule = Rule {
    name: "required-annotation",
    family: Family::Annotation,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("required_annotation.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for (kind, required) in
        cx.settings.all_guardrails().flat_map(|guardrails| &guardrails.required_annotations)
    {
        let covered = |object: &&Object<'_>| {
            object.kind == kind || (object.managed().is_some() && matches_pattern(kind, object.kind))
        };
        for (object, wanted) in cx
            .objects
            .iter()
            .filter(covered)
            .flat_map(|object| required.iter().map(move |wanted| (object, wanted)))
        {
            let (key, pattern) = wanted.split_once('=').unwrap_or((wanted, "*"));
            let (span, problem) = match object.annotation(key).map(|entry| &entry.value) {
                None => (object.name.span, format!("{object} lacks the annotation `{key}`")),
                Some(value)
                    if is_placeholder(value, Forms::Marked)
                        || matches_pattern(pattern, &value.scalar_text().unwrap_or_default()) =>
                {
                    continue;
                }
                Some(value) => (value.span, format!("`{key}` of {object} must be `{pattern}`")),
            };
            let finding = out
                .report(object.id, span, problem)
                .note(format!("`guardrails.requiredAnnotations` asks for it on `{kind}`"));
            if !pattern.contains('*') {
                finding.help(format!("set it to `{pattern}`")).unsafe_fix(cx.annotate(object, key, pattern));
            }
        }
    }
}
