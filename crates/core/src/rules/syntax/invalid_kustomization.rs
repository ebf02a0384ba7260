use iamgate_kustomize::ProblemKind;

use crate::load::FaultKind;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-kustomization",
    family: Family::Syntax,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("invalid_kustomization.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for fault in [ProblemKind::Invalid, ProblemKind::Circle, ProblemKind::Empty]
        .into_iter()
        .flat_map(|kind| cx.input.faults(FaultKind::Kustomization(kind)))
    {
        out.report_fault(fault).note("the build fails, so nothing in it is deployed");
    }
}
