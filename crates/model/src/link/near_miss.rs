//! Finds the grant that was meant to bind a Kubernetes account, and how it fails to.
//!
//! A grant that binds some other Kubernetes account was meant for that one, so only idle grants are looked at.

use iamgate_syntax::words::is_typo;

use super::verdict::Slip;
use crate::email::Email;
use crate::graph::{Graph, keys_of};
use crate::index::{EVERY, Index, UNKNOWN};
use crate::member::Principal;
use crate::parts::{Grant, KubernetesAccount};
use crate::places::{Distance, Placed};
use crate::value::Answer;

pub(super) struct NearMisses<'g> {
    graph: &'g Graph<'g>,
    /// For each grant, the nearest Kubernetes account that it binds.
    served: Vec<Option<&'g KubernetesAccount>>,
    /// The grants that bind none.
    idle: Grants,
    /// The grants that bind only accounts of other units. Where two overlays share a base, each one's binding is
    /// still meant for its own copy of the account.
    serving_other_units: Grants,
    /// The grants that bind an account of their own cluster, by its namespace and name.
    serving_own_cluster: Index,
}

#[derive(Default)]
struct Grants {
    /// By the id and the project of the account that they are set on.
    on_account: Index,
    /// By the namespace and the name of their pods.
    to_pods: Index,
}

impl Grants {
    fn add(&mut self, graph: &Graph<'_>, grant: &Grant) {
        let (policy, at) = (graph.policy(grant), graph.position(grant));
        if let Some(email) = policy.target.account.as_ref().filter(|_| grant.is_workload_identity()) {
            self.on_account.add(email.id.text(), Some(&email.project), policy.resource, at);
        }
        if let Some((pods, name)) = grant.member.pods().and_then(|pods| Some((pods, pods.name.as_ref()?))) {
            for namespace in [keys_of(pods).0, EVERY] {
                self.to_pods.add((namespace, name.text()), None, policy.resource, at);
            }
        }
    }

    fn sorted(self, graph: &Graph<'_>) -> Self {
        Self { on_account: self.on_account.sorted(graph.places), to_pods: self.to_pods.sorted(graph.places) }
    }
}

impl<'g> NearMisses<'g> {
    pub fn new(graph: &'g Graph<'g>) -> Self {
        let asking = asking_by_name(graph);
        let served: Vec<_> = graph.grants.iter().map(|grant| served_by(graph, &asking, grant)).collect();
        let (mut idle, mut serving_other_units, mut serving_own_cluster) =
            (Grants::default(), Grants::default(), Index::default());
        for (at, grant) in graph.grants.iter().enumerate() {
            let policy = graph.policy(grant);
            let Some(account) = served[at] else {
                if grant.is_workload_identity() || policy.target.account.is_some() {
                    idle.add(graph, grant);
                }
                continue;
            };
            if !graph.places.same_unit(policy.resource, account.resource) {
                serving_other_units.add(graph, grant);
            }
            if graph.places.distance(policy.resource, account.resource).is_together() {
                serving_own_cluster.add(
                    (account.namespace.text(), account.name.text()),
                    None,
                    policy.resource,
                    at,
                );
            }
        }
        Self {
            graph,
            served,
            idle: idle.sorted(graph),
            serving_other_units: serving_other_units.sorted(graph),
            serving_own_cluster: serving_own_cluster.sorted(graph.places),
        }
    }

    /// The likeliest near miss no further away than `furthest`.
    pub fn of(
        &self,
        account: &'g KubernetesAccount,
        email: &'g Email,
        furthest: Distance,
    ) -> Option<(&'g Grant, Slip)> {
        let (graph, from) = (self.graph, account.resource);
        let distance = |grant: &Grant| graph.places.distance(from, graph.owner(grant));
        let name = account.name.text();
        let mut best: Option<((bool, Distance), &Grant, Slip)> = None;
        for (grants, furthest) in
            [(&self.idle, furthest), (&self.serving_other_units, furthest.min(Distance::Unit))]
        {
            let on_account = grants.on_account.in_project(email.id.text(), &email.project);
            let to_pods = match account.namespace.known() {
                Some(own) => [grants.to_pods.get((own, name)), grants.to_pods.get((UNKNOWN, name))],
                None => [grants.to_pods.get((EVERY, name)), &[]],
            };
            for run in on_account.into_iter().chain(to_pods) {
                let candidates = graph.places.outward(from, run).map(|entry| entry.item(&graph.grants));
                for grant in candidates.take_while(|grant| distance(grant) <= furthest) {
                    let Some(slip) = self.slip(account, email, grant) else { continue };
                    let rank = (is_far_fetched(account, grant, slip), distance(grant));
                    if best.is_none_or(|(best, ..)| rank < best) {
                        best = Some((rank, grant, slip));
                    }
                    if !rank.0 {
                        break;
                    }
                }
            }
        }
        best.map(|(_, grant, slip)| (grant, slip))
    }

    /// A grant with which another cluster binds its own copy of `account`.
    pub fn in_other_cluster(&self, account: &KubernetesAccount) -> Option<&'g Grant> {
        let grants = self.serving_own_cluster.get((account.namespace.text(), account.name.text()));
        let mut apart =
            self.graph.places.apart(account.resource, grants).map(|it| it.item(&self.graph.grants));
        apart.find(|grant| grant.admits(account).is_possible())
    }

    fn slip(&self, account: &KubernetesAccount, email: &Email, grant: &Grant) -> Option<Slip> {
        let (graph, owner) = (self.graph, self.graph.owner(grant));
        let is_for_another = self.served[graph.position(grant)].is_some_and(|other| {
            let file = |account: &KubernetesAccount| graph.describe(account.resource).kind_span.file;
            other.name.text() != account.name.text() && file(other) != file(account)
        });
        if is_for_another
            || !graph.places.sees(account.resource, owner)
            || !graph.places.sees(owner, account.resource)
        {
            return None;
        }
        let is_on_account = (graph.policy(grant).target.account.as_ref()).is_some_and(|target| {
            target.is_likely(email) && graph.may_mean_same(email, account.resource, target, owner)
        });
        match is_on_account && grant.is_workload_identity() {
            true => self.in_member(account, email, grant),
            false => self.in_role_or_target(account, email, grant),
        }
    }

    /// `grant` has the right role on the right account.
    fn in_member(&self, account: &KubernetesAccount, email: &Email, grant: &Grant) -> Option<Slip> {
        let pods = match &grant.member.principal {
            Principal::Pods(pods) => pods,
            Principal::Account(member) => return member.is_likely(email).then_some(Slip::Member),
            _ => return None,
        };
        let (graph, name) = (self.graph, pods.name.as_ref()?);
        let is_beside = graph.places.same_unit(account.resource, graph.owner(grant));
        match (pods.namespace.equals(&account.namespace), name.equals(&account.name)) {
            _ if graph.is_in_pool(account, pods) == Answer::No && !is_beside => None,
            (Answer::No, Answer::Yes) => Some(Slip::Namespace),
            (Answer::Yes, Answer::No) => Some(Slip::Name),
            (Answer::Unknown, Answer::No) if is_beside => Some(Slip::Name),
            _ if pods.namespace.text() == account.name.text() && name.text() == account.namespace.text() => {
                Some(Slip::Swapped)
            }
            _ => None,
        }
    }

    /// `grant` may be to the right pods.
    fn in_role_or_target(&self, account: &KubernetesAccount, email: &Email, grant: &Grant) -> Option<Slip> {
        let (graph, places, pods) = (self.graph, self.graph.places, grant.member.pods()?);
        let (owner, target) = (graph.owner(grant), &graph.policy(grant).target);
        let is_to_account = pods.name.as_ref()?.equals(&account.name) == Answer::Yes
            && match grant.admits(account) {
                Answer::Yes => true,
                Answer::Unknown => places.same_unit(account.resource, owner),
                Answer::No => false,
            };
        if !is_to_account {
            return None;
        }
        // From afar the grant may be for another copy of the account, unless its pool or its project says otherwise.
        let is_meant = places.distance(account.resource, owner).is_together()
            || match graph.is_in_pool(account, pods) {
                Answer::Unknown => {
                    places.copies_for(owner, account.resource).is_none_or(|copies| copies.count() == 1)
                        || target.project.equals(&email.project) == Answer::Yes
                }
                known => known == Answer::Yes,
            };
        match &target.account {
            Some(bound) if bound.is_likely(email) => (!grant.is_workload_identity()).then_some(Slip::Role),
            _ if !grant.is_workload_identity() || !is_meant => None,
            Some(_) => Some(Slip::Account),
            None => (target.name.kind() != "Project").then_some(Slip::Target),
        }
    }
}

/// A member with quite another name may well be for an account that the input lacks.
fn is_far_fetched(account: &KubernetesAccount, grant: &Grant, slip: Slip) -> bool {
    let name = grant.member.pods().and_then(|pods| pods.name.as_ref());
    slip == Slip::Name && name.is_some_and(|name| !is_typo(name.text(), account.name.text()))
}

/// The Kubernetes accounts, by the id of the account that they ask for, their namespace and their name.
fn asking_by_name(graph: &Graph<'_>) -> Index {
    let mut index = Index::default();
    for (at, account) in graph.kubernetes_accounts.iter().enumerate() {
        let Some(email) = account.email() else { continue };
        for namespace in [account.namespace.known().unwrap_or(UNKNOWN), EVERY] {
            index.add(
                (email.id.text(), namespace, account.name.text()),
                Some(&email.project),
                account.resource,
                at,
            );
        }
    }
    index.sorted(graph.places)
}

/// The nearest Kubernetes account that `grant` may admit, and that asks for the account that it is set on.
fn served_by<'g>(graph: &'g Graph<'g>, asking: &Index, grant: &Grant) -> Option<&'g KubernetesAccount> {
    let (policy, pods) = (graph.policy(grant), grant.member.pods().filter(|_| grant.is_workload_identity())?);
    let (email, name) = (policy.target.account.as_ref()?, pods.name.as_ref()?.text());
    let namespaces = [pods.namespace.known().unwrap_or(EVERY), UNKNOWN];
    let entries = namespaces.into_iter().flat_map(|namespace| {
        graph.in_project(asking, (email.id.text(), namespace, name), email, policy.resource)
    });
    let in_reach = entries.filter(|entry| graph.places.sees(policy.resource, entry.resource()));
    in_reach.map(|entry| entry.item(&graph.kubernetes_accounts)).find(|account| {
        account.email().is_some_and(|asked| asked.is_likely(email)) && grant.admits(account).is_possible()
    })
}
