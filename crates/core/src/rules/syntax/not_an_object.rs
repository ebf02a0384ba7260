use crate::rules::prelude::*;
use iamgate_load::FaultKind;

pub(super) const RULE: Rule = Rule {
    name: "not-an-object",
    family: Family::Syntax,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("not_an_object.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for fault in input.faults(FaultKind::NotAnObject) {
        out.report_fault(fault);
    }
}
