use crate::load::FaultKind;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "duplicate-key",
    family: Family::Syntax,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("duplicate_key.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for fault in cx.input.faults(FaultKind::DuplicateKey) {
        out.report_fault(fault)
            .note("only the later value is kept, without a word, unless kustomize reads it in a manifest and refuses it");
    }
}
