use iamgate_kustomize::ProblemKind;

use crate::rules::prelude::*;
use iamgate_load::FaultKind;

pub(super) const RULE: Rule = Rule {
    name: "missing-file",
    family: Family::Syntax,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("missing_file.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for fault in input.faults(FaultKind::Kustomization(ProblemKind::MissingFile)) {
        out.report_fault(fault).note("the build fails, so nothing in it is deployed");
    }
    for fault in input.faults(FaultKind::Kustomization(ProblemKind::MissingData)) {
        out.report_fault(fault)
            .severity(if input.is_complete { Severity::Error } else { Severity::Note })
            .note("the build fails unless the file is put there first");
    }
}
