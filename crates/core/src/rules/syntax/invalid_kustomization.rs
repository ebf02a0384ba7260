use iamgate_kustomize::ProblemKind;

use crate::rules::prelude::*;
use iamgate_load::FaultKind;

pub(super) const RULE: Rule = Rule {
    name: "invalid-kustomization",
    family: Family::Syntax,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("invalid_kustomization.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for fault in [ProblemKind::Invalid, ProblemKind::Circle, ProblemKind::Empty]
        .into_iter()
        .flat_map(|kind| input.faults(FaultKind::Kustomization(kind)))
    {
        out.report_fault(fault).note("the build fails, so nothing in it is deployed");
    }
}
