use crate::rules::prelude::*;
use crate::schema::ViolationKind;

pub(super) const RULE: Rule = Rule {
    name: "invalid-combination",
    family: Family::Schema,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_combination.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for violation in &cx.verdicts.violations {
        let ViolationKind::BadCombination(problem) = &violation.kind else { continue };
        let subject = match violation.path.fields().next() {
            Some(_) => format!("`{}`", violation.path),
            None => cx.object(violation.object).to_string(),
        };
        out.report(violation.object, violation.span, format!("{subject} {problem}"))
            .severity(violation.severity(cx));
    }
}
