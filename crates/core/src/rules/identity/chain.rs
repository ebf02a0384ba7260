//! Finds the grant that was meant to bind a Kubernetes account, and how it fails to.

use iamgate_model::{Answer, Email, Grant, Graph, KubernetesAccount, Pods, Principal, Value};
use iamgate_syntax::words::is_typo;

use crate::rules::prelude::RIVALS;

pub(super) enum Break<'a> {
    /// The member has this namespace instead.
    Namespace(&'a Value),
    /// The member has this name instead.
    Name(&'a Value),
    Swapped(&'a Pods),
    /// The member is the Google account itself.
    Member,
    /// The binding is on this account instead.
    Account(&'a Email),
    /// The binding is not on an account.
    Target,
    Role,
}

/// A grant that is a near miss of the binding that `account` needs, if no grant may be that binding.
pub(super) fn contradiction<'a>(
    graph: &'a Graph<'_>,
    account: &'a KubernetesAccount,
) -> Option<(&'a Grant, Break<'a>)> {
    let email = account
        .email()
        .filter(|email| email.project.is_stated() && email.id.text() != email.project.text())?;
    if graph.bindings(account).next().is_some() {
        return None;
    }
    let on_account = graph.grants_on(email, account.resource).take(RIVALS);
    let wrong_member = on_account
        .filter(|grant| grant.is_workload_identity())
        .filter_map(|grant| Some((grant, wrong_member(graph, account, email, grant)?)));
    let to_account = graph
        .grants_to(account)
        .take(RIVALS)
        .filter_map(|grant| Some((grant, wrong_grant(graph, account, email, grant)?)));
    let likeliest = |(grant, broken): &(&Grant, Break<'_>)| {
        let same_name = !matches!(broken, Break::Name(name) if !is_typo(name.text(), account.name.text()));
        (same_name, graph.places.closeness(account.resource, graph.owner(grant)))
    };
    to_account.chain(wrong_member).max_by_key(likeliest)
}

/// Whether `grant`, which serves `other`, was meant for that and not for `account`. Where two overlays
/// share a base, each one's binding is meant for its own copy of the account.
fn is_rival(
    graph: &Graph<'_>,
    grant: &Grant,
    account: &KubernetesAccount,
    other: &KubernetesAccount,
) -> bool {
    let (places, owner) = (graph.places, graph.owner(grant));
    let copies = places.site(other.resource).file == places.site(account.resource).file
        || other.name.text() == account.name.text();
    !(copies && places.same_unit(owner, account.resource) && !places.same_unit(owner, other.resource))
}

/// `grant` has the right role on the right account.
fn wrong_member<'a>(
    graph: &Graph<'_>,
    account: &KubernetesAccount,
    email: &Email,
    grant: &'a Grant,
) -> Option<Break<'a>> {
    let pods = match &grant.member.principal {
        Principal::Pods(pods) => pods,
        Principal::Account(member) => return member.is_likely(email).then_some(Break::Member),
        _ => return None,
    };
    let asks_for_it = |other: &KubernetesAccount| other.email().is_some_and(|asked| asked.is_likely(email));
    if graph
        .named_by(pods, graph.owner(grant))
        .any(|other| asks_for_it(other) && is_rival(graph, grant, account, other))
    {
        return None;
    }
    let name = pods.name.as_ref()?;
    match (pods.namespace.equals(&account.namespace), name.equals(&account.name)) {
        (Answer::No, Answer::Yes) => Some(Break::Namespace(&pods.namespace)),
        (Answer::Yes, Answer::No) => Some(Break::Name(name)),
        (Answer::Unknown, Answer::No) if graph.places.same_unit(account.resource, graph.owner(grant)) => {
            Some(Break::Name(name))
        }
        _ if pods.namespace.text() == account.name.text() && name.text() == account.namespace.text() => {
            Some(Break::Swapped(pods))
        }
        _ => None,
    }
}

/// `grant` may be to the right pods.
fn wrong_grant<'a>(
    graph: &'a Graph<'_>,
    account: &KubernetesAccount,
    email: &Email,
    grant: &'a Grant,
) -> Option<Break<'a>> {
    let named = grant.member.pods()?.name.as_ref()?.equals(&account.name) == Answer::Yes;
    if !named
        || (grant.admits(account) != Answer::Yes
            && !graph.places.same_unit(account.resource, graph.owner(grant)))
    {
        return None;
    }
    let target = &graph.policy(grant).target;
    match &target.account {
        Some(bound) if grant.is_workload_identity() => {
            // An alternative of this ServiceAccount may be the one that the binding is for.
            let taken = graph
                .asking_for(bound, graph.owner(grant))
                .any(|other| grant.admits(other).is_possible() && is_rival(graph, grant, account, other));
            (!taken).then_some(Break::Account(bound))
        }
        Some(bound) => bound.is_likely(email).then_some(Break::Role),
        None => (grant.is_workload_identity() && target.kind != "Project").then_some(Break::Target),
    }
}
