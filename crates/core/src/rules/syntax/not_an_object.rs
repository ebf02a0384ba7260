use crate::load::FaultKind;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "not-an-object",
    family: Family::Syntax,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("not_an_object.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for fault in cx.input.faults(FaultKind::NotAnObject) {
        out.report_fault(fault);
    }
}
