use std::cell::LazyCell;

use iamgate_model::{Cause, Grant, KubernetesAccount, LinkState, ResourceId, Slip, Value};
use iamgate_semantic::NamespaceSlips;
use iamgate_semantic::inventory::Address;
use rustc_hash::FxHashSet;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "misspelt-namespace",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("misspelt_namespace.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    // The grants that the links have found, and the namespaces that `workload-identity-mismatch` reports.
    let (mut found, mut mismatched) = (FxHashSet::default(), FxHashSet::default());
    for (account, link) in cx.links.iter(&cx.graph) {
        found.extend(link.binding);
        if let Some(Cause::NearMiss(grant, Slip::Namespace)) = link.cause {
            found.insert(grant);
            mismatched.insert(account.namespace.text());
        }
    }
    let unfound = cx.graph.grants.iter().filter(|grant| !found.contains(&cx.graph.position(grant)));
    let vacant = Vec::from_iter(unfound.filter_map(|grant| Vacant::of(cx, grant)));
    let names = FxHashSet::from_iter(vacant.iter().map(|it| it.name.text()));

    let slips = LazyCell::new(|| cx.namespaces().slips());
    let missed = LazyCell::new(|| super::missing_kubernetes_account::found_elsewhere(cx));
    for account in &cx.graph.kubernetes_accounts {
        let own = account.namespace.text();
        let is_unproven = match cx.links.of(account.resource) {
            Some(link) => link.state != LinkState::Holds && cx.asks_for_account(account),
            None => names.contains(account.name.text()),
        };
        let is_spelt_once =
            || account.namespace.known().and_then(|it| cx.namespaces().only_line_with(it)).is_some();
        if is_unproven && is_spelt_once() && !mismatched.contains(own) && !missed.contains(own) {
            check_account(cx, out, account, &slips);
        }
    }
    for grant in &vacant {
        check_grant(cx, out, grant, &slips);
    }
}

/// A grant to a ServiceAccount that the input lacks.
struct Vacant<'g> {
    grant: &'g Grant,
    namespace: &'g Value,
    name: &'g Value,
}

impl<'g> Vacant<'g> {
    fn of(cx: &Manifests<'_>, grant: &'g Grant) -> Option<Self> {
        let pods = grant.member.pods()?;
        let name =
            pods.name.as_ref().filter(|it| it.known().is_some() && pods.namespace.known().is_some())?;
        let is_vacant = cx.graph.named_by(pods, cx.graph.owner(grant)).next().is_none();
        is_vacant.then_some(Self { grant, namespace: &pods.namespace, name })
    }
}

fn check_account(
    cx: &Manifests<'_>,
    out: &mut Findings<'_>,
    account: &KubernetesAccount,
    slips: &NamespaceSlips<'_>,
) {
    let own = account.namespace.text();
    // A namespace with a copy of its own in this cluster is a sibling.
    let has_copy = |namespace: &str| {
        let copy = account_in(cx, account.resource, namespace, &account.name);
        copy.is_some_and(|it| cx.places.distance(account.resource, it.resource).is_together())
    };
    let mut candidates = slips.of(own).into_iter().chain(cx.namesakes(account));
    let Some((meant, line)) =
        candidates.find_map(|it| Some((it, cx.line_that_misplaces(account, it).filter(|_| !has_copy(it))?)))
    else {
        return;
    };
    let message =
        format!("the ServiceAccount `{}` is put in `{own}`, which no other line names", account.name);
    let intended = format!("{meant}/{}", account.name);
    let finding = out
        .report(account.resource, line, message)
        .always_counts()
        .missing_link(account.resource, "was meant to be", End::KubernetesAccount(intended.clone()))
        .note(format!("a grant to {intended} does not reach its pods, so they get a 403"))
        .suggest(own, Some(meant));
    match cx.namespaces().line_with(meant) {
        Some(other) => finding.related_line(other, format!("the input has `{meant}`")),
        None => finding.label(format!("the account or its deployer is called `{meant}`")),
    };
    if let Some((annotation, _)) = &account.annotation {
        finding.related(account.resource, annotation.span, super::asks(account));
    }
}

fn check_grant(cx: &Manifests<'_>, out: &mut Findings<'_>, vacant: &Vacant<'_>, slips: &NamespaceSlips<'_>) {
    let Vacant { grant, namespace, name } = *vacant;
    let Some(line) = cx.namespaces().only_line_with(namespace.text()) else { return };
    let mut accounts = slips
        .of(namespace.text())
        .into_iter()
        .filter_map(|it| account_in(cx, cx.graph.owner(grant), it, name));
    let Some(account) = accounts.find(|it| cx.line_that_misplaces(it, namespace.text()).is_none()) else {
        return;
    };
    out.report_grant(
        &cx.graph,
        grant,
        line,
        format!("the grant is to `{namespace}/{name}`, but the input has {account}"),
    )
    .against_grant(&cx.graph, grant)
    .related(
        account.resource,
        account.namespace.span,
        format!("the account lives in `{}`", account.namespace),
    )
    .note("Google takes the grant, and the pods do not get it")
    .suggest(namespace.text(), Some(account.namespace.text()));
}

/// The ServiceAccount `name` that `from` can see in exactly `namespace`.
fn account_in<'c>(
    cx: &'c Manifests<'_>,
    from: ResourceId,
    namespace: &str,
    name: &Value,
) -> Option<&'c KubernetesAccount> {
    let namespace = &Value::derived(namespace, name.span);
    let found = cx.find(from, Address::of_account(namespace, name))?;
    cx.graph.kubernetes_account(found.id).filter(|it| it.namespace.text() == namespace.text())
}
