use crate::rules::prelude::*;
use iamgate_semantic::schema::ViolationKind;

pub(super) const RULE: Rule = Rule {
    name: "missing-field",
    family: Family::Schema,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("missing_field.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for violation in &cx.verdicts.violations {
        let ViolationKind::MissingField(name) = &violation.kind else { continue };
        let object = cx.object(violation.object);
        let wanted = violation.schema.fields.get(name).map_or(String::new(), |field| match field.reference {
            Some(_) => ", with `name` or `external` under it".into(),
            None => format!(", {}", field.ty.describe()),
        });
        out.report(
            object.id,
            violation.span,
            format!("{object} lacks the required field `{}`", violation.path.join(name)),
        )
        .severity(super::severity(cx, violation))
        .help(format!("add `{name}`{wanted}"));
    }
}
