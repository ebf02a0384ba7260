use iamgate_model::ResourceId;

use crate::rules::prelude::*;
use iamgate_semantic::order::argo::{self, Phase, Stage};
use iamgate_semantic::order::topology::Topology;
use iamgate_semantic::order::{Edge, Need};

pub(super) const RULE: Rule = Rule {
    name: "wave-inversion",
    family: Family::Order,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("wave_inversion.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    let inverted = |edge: &Edge| {
        let (from, to) = (cx.object(edge.from), cx.object(edge.to));
        // Helm by itself runs only its hooks apart, and waits only for their pods.
        let by_helm = || {
            !from.is_config_connector()
                && from
                    .annotation(argo::HELM_HOOK)
                    .is_some_and(|hook| argo::items(hook).any(|item| item == "pre-install"))
        };
        let ordered = cx.order.uses_argo(from.unit) || (cx.order.uses_hooks(from.unit) && by_helm());
        (ordered && from.unit == to.unit)
            .then(|| argo::stage(from).zip(argo::stage(to)))
            .flatten()
            .filter(|(early, late)| early < late)
    };
    let inversions: Vec<_> = cx.order.edges.iter().filter_map(|edge| Some((edge, inverted(edge)?))).collect();
    if inversions.is_empty() {
        return;
    }
    let awaited = first_awaited(cx);
    for (edge, (early, late)) in inversions {
        let (from, to) = (cx.object(edge.from), cx.object(edge.to));
        let runs_once = matches!(from.kind, "Job" | "Pod" | "Workflow");
        let (severity, note) = match edge.need {
            Need::Binding if runs_once => (
                Severity::Warning,
                "on a first install its pods get a 403, and if they fail so does the sync".into(),
            ),
            Need::Binding => (
                Severity::Note,
                "on a first install its pods get a 403 until the later wave is applied".into(),
            ),
            _ if awaited[from.id.index()].is_some_and(|stage| stage < late) => (
                Severity::Error,
                format!("on a first install the sync never gets past {early}, so {to} is never applied"),
            ),
            Need::Referent => (
                Severity::Warning,
                format!(
                    "this Argo CD does not wait for {}; from 3.3 it does, and a first install hangs",
                    article(from.kind)
                ),
            ),
            _ => (
                Severity::Note,
                "on a first install its pods cannot start until the later wave is applied".into(),
            ),
        };
        let finding = out
            .report(from.id, argo::stage_span(from), format!("{from} is applied before {to}, which it needs"))
            .values([to])
            .severity(severity)
            .label(format!("applied in {early}"))
            .related(to.id, argo::stage_span(to), format!("applied in {late}"))
            .note(note);
        if edge.span != argo::stage_span(from) {
            finding.related(from.id, edge.span, "needed here");
        }
        if early.phase == late.phase {
            let wave = late.wave.saturating_add(1).to_string();
            let edit = cx
                .annotate(from, argo::WAVE, &wave)
                .filter(|_| cx.order.cycles.is_empty() && cx.order.uses_argo(from.unit));
            finding.help(format!("move {from} to wave {wave}, or {to} before it")).safe_fix(edit);
        } else if early.phase == Phase::PreSync {
            finding.help(format!(
                "PreSync comes before every wave: make {from} a `Sync` hook in a later wave than {to}"
            ));
        } else {
            finding.help(format!("PostSync comes after every wave: apply {to} in the Sync phase"));
        }
    }
}

/// For each object, the earliest stage that cannot end until that object is healthy.
fn first_awaited(cx: &Manifests<'_>) -> Vec<Option<Stage>> {
    let blocking =
        cx.order.edges.iter().filter(|edge| edge.need.blocks() && cx.places.same_unit(edge.from, edge.to));
    let dependents = Topology::new(cx.objects.len(), blocking.map(|edge| (edge.to, edge.from)));
    let own = |id: ResourceId| {
        argo::stage(cx.object(id)).filter(|_| argo::waits_for(cx.object(id), cx.assumed.argocd_version))
    };
    let mut awaited = vec![None; cx.objects.len()];
    dependents.components(|members| {
        let inherited = members
            .iter()
            .flat_map(|&member| dependents.targets(member))
            .filter_map(|dependent| awaited[dependent.index()]);
        let first = members.iter().filter_map(|&member| own(member)).chain(inherited).min();
        members.iter().for_each(|member| awaited[member.index()] = first);
    });
    awaited
}
