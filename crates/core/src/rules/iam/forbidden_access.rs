use iamgate_catalog::permissions::Permission;
use iamgate_model::Graph;
use iamgate_model::access::{Actor, ActorKind, Certainty, Goal, Hop, Reached, Search};
use iamgate_model::placeholder::readable;
use iamgate_semantic::change::Terms;
use iamgate_syntax::words::matches_pattern;
use rustc_hash::FxHashSet;

use crate::guardrails::ForbiddenAccess;
use crate::rules::prelude::*;
use crate::typed_names;

pub(super) const RULE: Rule = Rule {
    name: "forbidden-access",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("forbidden_access.md"),
    check: Check::Access(check),
};

/// How many hops of one path are shown.
const LONGEST: usize = 24;

fn check(model: &Model<'_>, guardrails: &InForce<'_>, base: Option<&Graph<'_>>, out: &mut Findings<'_>) {
    let mut network = None;
    let earlier = std::cell::LazyCell::new(|| {
        base.map(|base| FxHashSet::from_iter(base.grants.iter().map(|it| Terms::of(base, it))))
    });
    for (set, entry) in
        guardrails.all().flat_map(|set| set.forbidden_access.iter().map(move |entry| (set, entry)))
    {
        let network = network.get_or_insert_with(|| model.network());
        let permissions = Vec::from_iter(
            entry.permissions.iter().flat_map(|it| Permission::matching(it.as_str(), matches_pattern)),
        );
        let scopes = typed_names::resources(network, &entry.resources, &permissions);
        let counts = |grant: &_| guardrails.on(model, model.owner(grant)).any(|it| std::ptr::eq(it, set));
        let search = Search::run(network, Goal { permissions, scopes, counts: &counts, now: None });
        // Whoever has a path only by acting as one who is reported, or who is excepted, is left to that one.
        let (mut covered, mut excepted) = (FxHashSet::default(), FxHashSet::default());
        for reached in search.reached() {
            let (actor, next) = (network.actor(search.actor(reached)), search.next(reached));
            let is_part = matches!(
                actor.kind,
                ActorKind::KubernetesAccount | ActorKind::Workload | ActorKind::Key | ActorKind::Issuer
            );
            if fits(&entry.except, actor) || (is_part && next.is_some_and(|it| excepted.contains(&it))) {
                excepted.insert(reached);
            } else if next.is_some_and(|it| covered.contains(&it)) {
                covered.insert(reached);
            } else if actor.kind == ActorKind::Everyone || fits(&entry.who, actor) {
                covered.insert(reached);
                let is_new = |hop: &Hop<'_>| {
                    hop.grant
                        .zip(earlier.as_ref())
                        .is_some_and(|(it, all)| !all.contains(&Terms::of(model, it)))
                };
                report(&search, reached, entry, &is_new, out);
            }
        }
    }
}

fn fits(patterns: &[String], actor: &Actor) -> bool {
    actor.spellings().any(|name| {
        patterns.iter().any(|it| matches_pattern(&it.to_lowercase(), &readable(name).to_lowercase()))
    })
}

fn report(
    search: &Search<'_, '_>,
    reached: Reached,
    entry: &ForbiddenAccess,
    is_new: &dyn Fn(&Hop<'_>) -> bool,
    out: &mut Findings<'_>,
) {
    let network = search.network;
    let hops = Vec::from_iter(search.path(reached).flat_map(|it| search.hops(it)));
    let placed = || hops.iter().filter_map(|hop| Some((hop, hop.resource?, hop.span?)));
    let first = placed()
        .find(|(hop, ..)| is_new(hop))
        .or_else(|| placed().find(|(hop, ..)| hop.grant.is_some()))
        .or_else(|| placed().next());
    let (Some((shown, resource, span)), Some((scope, permission))) =
        (first, search.path(reached).last().and_then(|it| search.attains(it)))
    else {
        return;
    };
    let (who, on) = (&network.actor(search.actor(reached)).label, &network.scope(scope).path);
    let what = permission
        .map_or_else(|| list(entry.permissions.iter().map(|it| it.as_str()), "or"), Permission::name);
    let (verb, severity) = match search.certainty(reached) {
        Certainty::Certain => ("can use", Severity::Error),
        Certainty::BySelfGrant => ("can grant itself", Severity::Error),
        Certainty::Conditional => ("may be able to use", Severity::Warning),
        Certainty::Likely => ("can likely come by", Severity::Warning),
    };
    let finding = out
        .report(resource, span, format!("{who} {verb} {what} on {on}"))
        .severity(severity)
        .identified_only_by([who, &what, on])
        .note(format!(
            "`guardrails.forbiddenAccess` forbids it{}",
            entry.reason.as_ref().map(|it| format!(": {it}")).unwrap_or_default()
        ))
        .help("take one link out of the path, or name the principal in `except`");
    for (hop, number) in
        hops.iter().zip(1..).filter(|(hop, number)| *number <= LONGEST || std::ptr::eq(*hop, shown))
    {
        let text = format!("{number}. {}", hop.text);
        match hop.span {
            _ if std::ptr::eq(hop, shown) => finding.label(text),
            place => finding.related(hop.resource.unwrap_or(resource), place.unwrap_or(span), text),
        };
    }
}
