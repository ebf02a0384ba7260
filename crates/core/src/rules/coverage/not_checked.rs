use crate::digest::digest;
use crate::finding::Novelty;
use crate::guardrails::Guardrails;
use crate::rules::prelude::*;
use iamgate_load::{Cause, Gap, bearing};

pub(super) const RULE: Rule = Rule {
    name: "not-checked",
    family: Family::Coverage,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("not_checked.md"),
    check: Check::Gaps(check),
};

fn check(gaps: &[&Gap], cx: &Manifests<'_>, guardrails: &InForce<'_>, out: &mut Findings<'_>) {
    for gap in gaps {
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
        } else if cx.input.is_complete {
            finding.severity(Severity::Error).note("it is an error since the input is said to be complete");
        } else if is_guarded(cx, guardrails, gap) {
            finding
                .severity(Severity::Error)
                .note("it is an error since what is not read gets past the guardrails");
        }
    }
}

/// Whether guardrails apply to what `gap` hides. A deployer may send it to any cluster.
fn is_guarded(cx: &Manifests<'_>, guardrails: &InForce<'_>, gap: &Gap) -> bool {
    let layout = cx.assumed.layout;
    let listed = layout.clusters_at(&gap.path);
    if listed.is_empty() && (gap.deployer.is_some() || gap.cause == Cause::NotFollowed) {
        return guardrails.all().any(Guardrails::forbid_anything);
    }
    let (clusters, own) = (layout.clusters(), gap.object.and_then(|id| cx.places.cluster_name(id)));
    let names = listed.into_iter().map(|at| clusters[at].name.as_deref()).chain([own]);
    names
        .flat_map(|name| guardrails.in_cluster(name))
        .chain(guardrails.at([&gap.path]))
        .any(Guardrails::forbid_anything)
}

/// That the base was not checked either does not excuse a run that is at fault, or a change that nothing has seen.
fn novelty(cx: &Manifests<'_>, gap: &Gap) -> Novelty {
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
