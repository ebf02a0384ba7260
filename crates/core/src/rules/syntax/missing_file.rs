use iamgate_kustomize::ProblemKind;

use crate::load::FaultKind;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-file",
    family: Family::Syntax,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("missing_file.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for fault in cx.input.faults(FaultKind::Kustomization(ProblemKind::MissingFile)) {
        out.report_fault(fault).note("the build fails, so nothing in it is deployed");
    }
    for fault in cx.input.faults(FaultKind::Kustomization(ProblemKind::MissingData)) {
        out.report_fault(fault)
            .severity(if cx.settings.complete { Severity::Error } else { Severity::Note })
            .note("the build fails unless the file is put there first");
    }
}
