use crate::rules::prelude::*;
use iamgate_load::FaultKind;

pub(super) const RULE: Rule = Rule {
    name: "duplicate-key",
    family: Family::Syntax,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("duplicate_key.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for fault in input.faults(FaultKind::DuplicateKey) {
        out.report_fault(fault)
            .note("only the later value is kept, without a word, unless kustomize reads it in a manifest and refuses it");
    }
}
