use rustc_hash::FxHashSet;

use crate::rules::prelude::*;
use iamgate_load::Orderer;
use iamgate_semantic::order::argo::waits_for;
use iamgate_semantic::order::depends_on::{ANNOTATION, item_for};

pub(super) const RULE: Rule = Rule {
    name: "depends-on-inversion",
    family: Family::Order,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("depends_on_inversion.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    let in_cycle: FxHashSet<_> = cx.order.cycles.iter().flatten().map(|link| (link.from, link.to)).collect();
    let layer = |object: &Object<'_>| cx.order.depends_on.layer(object.id);
    for edge in
        cx.order.edges.iter().filter(|edge| edge.need.blocks() && !in_cycle.contains(&(edge.from, edge.to)))
    {
        let (from, to) = (cx.object(edge.from), cx.object(edge.to));
        if !cx.order.uses_depends_on(from.unit)
            || !cx.applied_together(from, to)
            || layer(from) >= layer(to)
            || !waits_for(from, None)
        {
            continue;
        }
        let cause = to.annotation(ANNOTATION).map_or(to.name.span, |entry| entry.value.span);
        let finding = out
            .report(from.id, edge.span, format!("{from} is applied before {to}, which it needs"))
            .label(format!("applied in round {}, and needs this", layer(from) + 1))
            .related(to.id, cause, format!("applied in round {}", layer(to) + 1));
        match cx.assumed.orderer {
            Some(Orderer::Kpt) => finding.severity(Severity::Error).note("kpt waits for each round without limit, so a first install hangs"),
            _ => finding.note("on a first install kpt hangs, and Config Sync can wait out its timeout and skip what depends on the object"),
        };
        let Some(item) = item_for(to) else {
            finding.help(format!("make it depend on {to}"));
            continue;
        };
        let items =
            from.annotation_text(ANNOTATION).map_or(item.clone(), |present| format!("{present},{item}"));
        finding
            .help(format!("add `{item}` to its `{ANNOTATION}`"))
            .safe_fix(cx.annotate(from, ANNOTATION, &items).filter(|_| in_cycle.is_empty()));
    }
}
