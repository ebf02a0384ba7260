use crate::rules::prelude::*;
use crate::suppress::{ANNOTATION, Suppressions};

pub(super) const RULE: Rule = Rule {
    name: "invalid-suppression",
    family: Family::Syntax,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("invalid_suppression.md"),
    check: Check::Suppressions(check),
};

fn check(suppressions: &Suppressions, _: &Input, out: &mut Findings<'_>) {
    for suppression in &suppressions.all {
        let Err(problem) = &suppression.rule else { continue };
        let form = match suppression.object {
            Some(_) => format!("{ANNOTATION}: \"RULE: reason\""),
            None => "# iamgate: ignore[RULE] reason".into(),
        };
        out.report_at(
            suppression.object,
            suppression.span,
            format!("this suppression has no effect: {problem}"),
        )
        .always_counts()
        .help(format!("write `{form}`"));
    }
}
