use crate::load::FaultKind;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "dropped-document",
    family: Family::Syntax,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("dropped_document.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for fault in cx.input.faults(FaultKind::Dropped) {
        out.report_fault(fault).note("the apply succeeds without it, and a deployer that prunes deletes it");
    }
}
