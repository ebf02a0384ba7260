use crate::load::FaultKind;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-syntax",
    family: Family::Syntax,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_syntax.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for fault in cx.input.faults(FaultKind::Invalid) {
        out.report_fault(fault);
    }
}
