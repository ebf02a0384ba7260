use crate::rules::prelude::*;
use iamgate_load::FaultKind;

pub(super) const RULE: Rule = Rule {
    name: "dropped-document",
    family: Family::Syntax,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("dropped_document.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for fault in input.faults(FaultKind::Dropped) {
        out.report_fault(fault).note("the apply succeeds without it, and a deployer that prunes deletes it");
    }
}
