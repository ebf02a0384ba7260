use iamgate_kustomize::ProblemKind;

use crate::rules::prelude::*;
use iamgate_load::FaultKind;

pub(super) const RULE: Rule = Rule {
    name: "unmatched-patch",
    family: Family::Syntax,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("unmatched_patch.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for fault in input.faults(FaultKind::Kustomization(ProblemKind::UnmatchedPatch)) {
        out.report_fault(fault).note("the build fails, so nothing in it is deployed");
    }
    for fault in input.faults(FaultKind::Kustomization(ProblemKind::IdlePatch)) {
        out.report_fault(fault).severity(Severity::Warning).note("the build succeeds without the patch");
    }
}
