use crate::rules::prelude::*;
use iamgate_load::FaultKind;

pub(super) const RULE: Rule = Rule {
    name: "invalid-syntax",
    family: Family::Syntax,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_syntax.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for fault in input.faults(FaultKind::Invalid) {
        out.report_fault(fault);
    }
}
