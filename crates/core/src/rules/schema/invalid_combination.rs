use crate::rules::prelude::*;
use iamgate_semantic::schema::ViolationKind;

pub(super) const RULE: Rule = Rule {
    name: "invalid-combination",
    family: Family::Schema,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_combination.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for violation in &cx.verdicts.violations {
        let ViolationKind::BadCombination(problem) = &violation.kind else { continue };
        let subject = match violation.path.fields().next() {
            Some(_) => format!("`{}`", violation.path),
            None => cx.object(violation.object).to_string(),
        };
        out.report(violation.object, violation.span, format!("{subject} {problem}"))
            .severity(super::severity(cx, violation));
    }
}
