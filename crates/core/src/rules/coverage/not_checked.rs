use crate::baseline::digest;
use crate::finding::Novelty;
use crate::load::{Cause, Gap, bearing};
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "not-checked",
    family: Family::Coverage,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("not_checked.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    let has_guardrails = cx.settings.all_guardrails().any(crate::Guardrails::forbid_anything);
    for gap in cx.gaps() {
        let finding = out
            .report_at(gap.object, gap.span, format!("{} was not checked: {}", gap.subject, gap.reason))
            .help(gap.cause.remedy())
            .always_counts()
            .identified_only_by([format!("{:?}", gap.cause)].iter().chain(&gap.values))
            .novelty(novelty(cx, gap));
        if gap.cause == Cause::Module {
            finding.cause(&gap.subject).values([&gap.subject]);
        } else if gap.object.is_none() {
            finding.unloaded_unit(&gap.path, gap.deployer.as_deref());
        }
        if gap.cause.is_fault() {
            finding.severity(Severity::Error);
        } else if cx.settings.complete {
            finding.severity(Severity::Error).note("it is an error since the input is said to be complete");
        } else if has_guardrails {
            finding
                .severity(Severity::Error)
                .note("it is an error since what is not read gets past the guardrails");
        }
    }
}

/// That the base was not checked either does not excuse a run that is at fault, or a change that nothing has seen.
fn novelty(cx: &Context<'_>, gap: &Gap) -> Novelty {
    if gap.cause == Cause::Program {
        return Novelty::Always;
    }
    if let Some(object) = gap.object {
        return Novelty::WithDigest(digest(&cx.object(object).node.to_json().to_string()));
    }
    let texts = gap.files.iter().map(|id| &cx.input.files[id.0 as usize].text);
    let bearing = texts.filter(|text| bearing::bears(text.as_bytes()) || text.contains("roles/"));
    let mut digests: Vec<String> = bearing.map(|text| digest(&text.replace('\r', ""))).collect();
    digests.sort_unstable();
    digests.dedup();
    Novelty::WithDigest(digests.concat())
}
