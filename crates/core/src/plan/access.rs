//! The access that a change gives and takes away.

use iamgate_catalog::permissions::Role;
use iamgate_model::placeholder::readable;
use iamgate_model::{Authority, Grant, KubernetesAccount, LinkState, ResourceId};
use iamgate_semantic::Revision;
use iamgate_semantic::change::{Diff, Terms};
use iamgate_syntax::Span;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::consequences;
use crate::context::Comparison;
use crate::examination::Examination;
use crate::finding::Location;
use crate::request::Request;
use crate::triage::cancel;

/// One role of one principal on one resource.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Access {
    pub principal: String,
    pub role: String,
    pub on: String,
    /// The title of its condition.
    pub condition: Option<String>,
    pub location: Location,
}

/// A workload that can act as a Google account.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Impersonation {
    /// Or the ServiceAccount, if the input has no workload that uses it.
    pub workload: String,
    pub account: String,
    /// The ServiceAccount or the key that it goes through.
    pub through: String,
    /// The input shows the binding, and not only the ServiceAccount's annotation.
    pub confirmed: bool,
    pub location: Location,
}

/// Whether the grants of `old` stay in Google Cloud, whatever the later revision says.
fn keeps_grants(diff: &Diff<'_>, old: ResourceId) -> bool {
    match diff.new_of(old) {
        // A member object knows only its present spec, so it never takes back an earlier one.
        Some(new) => diff
            .update(new)
            .is_some_and(|it| it.is_refused() || (it.old.is("IAMPolicyMember") && !it.recreates)),
        None => !diff.is_removed(old) || diff.removal(old).is_some_and(|removal| removal.kept_by.is_some()),
    }
}

fn takes_effect(diff: &Diff<'_>, new: ResourceId) -> bool {
    diff.update(new).is_none_or(|update| !update.is_refused())
}

/// A role that is held: its terms, the folder in which those have one meaning, and the grant.
type Held<'r> = (Terms, &'r str, &'r Grant);

/// The roles that the resources of `revision` grant, of those that `count`. Each is there once.
fn held<'r>(revision: &'r Revision<'_>, count: impl Fn(ResourceId) -> bool) -> Vec<Held<'r>> {
    let (graph, mut seen, mut all) = (&revision.graph, FxHashSet::default(), Vec::new());
    for grant in &graph.grants {
        let policy = graph.policy(grant);
        if !matches!(policy.authority, Authority::Audit(_)) && count(policy.resource) {
            let terms = Terms::of(graph, grant);
            let scope = terms.scope(graph, policy.resource);
            all.extend(seen.insert((terms.clone(), scope)).then_some((terms, scope, grant)));
        }
    }
    all
}

/// The roles that are gained, and those that are lost.
pub(super) fn roles(
    cx: &Examination<'_, '_>,
    Comparison { diff, base, .. }: Comparison<'_, '_>,
) -> [Vec<Access>; 2] {
    let (mut gained, mut lost) = (held(cx, |new| takes_effect(diff, new)), held(&diff.before, |_| true));
    let mut kept = held(&diff.before, |old| keeps_grants(diff, old));
    cancel(&mut gained, &mut lost, |(terms, scope, _)| (terms.clone(), *scope));
    cancel(&mut gained, &mut lost, |(terms, ..)| terms.clone());
    cancel(&mut lost, &mut kept, |(terms, scope, _)| (terms.clone(), *scope));
    gained.retain(|(.., grant)| cx.request.covers(cx.places.cluster_name(cx.graph.owner(grant))));
    lost.retain(|(.., grant)| {
        cx.request.covers(diff.before.places.cluster_name(diff.before.graph.owner(grant)))
    });

    let danger = |(terms, ..): &Held<'_>| {
        Role::named(&terms.role).map_or(usize::MAX, |role| consequences::rank(|it| role.has(it)))
    };
    gained.sort_by_cached_key(danger);

    let access = |terms: Terms, location| {
        let [principal, role, on] =
            [terms.principal, terms.role, terms.on].map(|text| readable(&text).into());
        Access {
            principal,
            role,
            on,
            condition: terms.condition.map(|(title, _)| readable(&title).into()),
            location,
        }
    };
    [
        gained.into_iter().map(|(terms, _, grant)| access(terms, cx.locate(grant.role.span))).collect(),
        lost.into_iter().map(|(terms, _, grant)| access(terms, base.locate(grant.role.span))).collect(),
    ]
}

/// The workloads that can newly act as an account, and those that no longer can.
pub(super) fn impersonations(
    cx: &Examination<'_, '_>,
    Comparison { diff, base, .. }: Comparison<'_, '_>,
) -> [Vec<Impersonation>; 2] {
    let mut gained = acting(cx, cx.request, &|new| takes_effect(diff, new), &|span| cx.locate(span));
    let mut lost = acting(&diff.before, cx.request, &|_| true, &|span| base.locate(span));
    let key = |(it, _): &(Impersonation, _)| (it.workload.clone(), it.account.clone(), it.through.clone());
    cancel(&mut gained, &mut lost, |it| (key(it), it.0.confirmed, it.0.location.file.clone()));
    cancel(&mut gained, &mut lost, |it| (key(it), it.0.confirmed));

    // A binding that appears or goes is one change, and one that goes from the files may stay in Google Cloud.
    let [in_gained, in_lost] = [&gained, &lost].map(|all| all.iter().map(key).collect::<FxHashSet<_>>());
    gained.retain(|it| it.0.confirmed || !in_lost.contains(&key(it)));
    lost.retain(|it| {
        !in_gained.contains(&key(it)) || it.1.is_some_and(|binding| !keeps_grants(diff, binding))
    });
    let shown = |(it, _): (Impersonation, _)| {
        let [workload, account, through] =
            [it.workload, it.account, it.through].map(|text| readable(&text).into());
        Impersonation { workload, account, through, ..it }
    };
    [gained, lost].map(|all| all.into_iter().map(shown).collect())
}

/// Each with the object that makes its binding.
fn acting(
    cx: &Revision<'_>,
    request: &Request,
    counts: &dyn Fn(ResourceId) -> bool,
    locate: &dyn Fn(Span) -> Location,
) -> Vec<(Impersonation, Option<ResourceId>)> {
    let (graph, is_covered) = (&cx.graph, |id| request.covers(cx.places.cluster_name(id)));
    let through = |account: &KubernetesAccount, workload: ResourceId| {
        let (annotation, email) = account.annotation.as_ref()?;
        if cx.links.of(account.resource)?.state == LinkState::Broken || !is_covered(workload) {
            return None;
        }
        let binding =
            cx.binding_of(account).map(|grant| graph.owner(grant)).filter(|&binding| counts(binding));
        let it = Impersonation {
            workload: cx.object(workload).qualified(),
            account: email.to_string(),
            through: format!("ServiceAccount {account}"),
            confirmed: binding.is_some(),
            location: locate(annotation.span),
        };
        Some((it, binding))
    };
    let (mut all, mut used) = (Vec::new(), FxHashSet::default());
    for workload in &graph.workloads {
        used.extend(workload.account);
        all.extend(workload.account.and_then(|id| through(graph.kubernetes_account(id)?, workload.resource)));
        let mut keys: Vec<_> =
            workload.secrets.iter().filter_map(|it| Some((it.key?, it.secret.span))).collect();
        keys.dedup_by_key(|(key, _)| *key);
        for (key, span) in keys {
            let Some(made) = graph.key(key).filter(|_| is_covered(workload.resource)) else { continue };
            let it = Impersonation {
                workload: cx.object(workload.resource).qualified(),
                account: made.account.to_string(),
                through: graph.describe(key).to_string(),
                confirmed: true,
                location: locate(span),
            };
            all.push((it, None));
        }
    }
    let idle = graph.kubernetes_accounts.iter().filter(|account| !used.contains(&account.resource));
    all.extend(idle.filter_map(|account| through(account, account.resource)));
    all
}
