//! Reaches the verdict on one Workload Identity link.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::bindings::Bindings;
use super::near_miss::NearMisses;
use super::verdict::{Cause, Doubt, Link, LinkState, Slip};
use crate::email::Email;
use crate::graph::{Graph, Misspellings};
use crate::member::{Flaw, Member, Principal};
use crate::parts::{Grant, KubernetesAccount, WORKLOAD_IDENTITY_USER};
use crate::places::Distance;
use crate::value::{Answer, Value};

pub(super) struct Judge<'g> {
    graph: &'g Graph<'g>,
    bindings: Bindings<'g>,
    /// A healthy input never needs these.
    near_misses: OnceCell<NearMisses<'g>>,
    misspellings: Misspellings<'g>,
}

/// What the grants that may be an account's binding amount to.
#[derive(Default)]
struct Evidence<'g> {
    /// A grant that proves the link.
    proof: Option<&'g Grant>,
    /// The likeliest grant that may be the binding, and what is not known of it.
    possible: Option<(&'g Grant, Doubt)>,
    /// A grant that would be the binding if it admitted another pool, and why it is not.
    misdirected: Option<(&'g Grant, Cause)>,
}

impl<'g> Judge<'g> {
    pub fn new(graph: &'g Graph<'g>) -> Self {
        Self {
            graph,
            bindings: Bindings::new(graph),
            near_misses: OnceCell::new(),
            misspellings: Misspellings::new(graph),
        }
    }

    /// `None` for an account that has no annotation.
    pub fn link(&self, account: &'g KubernetesAccount) -> Option<Link> {
        let (graph, (annotation, email)) = (self.graph, account.annotation.as_ref()?);
        let link = |state, binding: Option<&Grant>, cause| Link {
            account: account.resource,
            state,
            binding: binding
                .filter(|grant| self.names_both_ends(account, email, grant))
                .map(|it| graph.position(it)),
            cause,
            bypassed: None,
        };
        let broken = |cause| link(LinkState::Broken, None, Some(cause));
        let near_miss = |(grant, slip)| broken(Cause::NearMiss(graph.position(grant), slip));

        if let Some(problem) = address_problem(annotation, email) {
            return Some(broken(Cause::InvalidAddress(Box::new(problem))));
        }
        let Evidence { proof, possible, misdirected } = self.weigh(account, email);
        if let Some(grant) = proof {
            let own = self
                .is_for_other_copy(account, grant)
                .then(|| self.near_miss(account, email, Distance::Cluster));
            let bypassed = own.flatten().filter(|(_, slip)| *slip == Slip::Account);
            let bypassed = bypassed.map(|(own, _)| graph.position(own));
            return Some(Link { bypassed, ..link(LinkState::Holds, Some(grant), None) });
        }
        let is_own = |grant: &Grant| !self.is_for_other_copy(account, grant);
        let doubted = |(grant, doubt)| link(LinkState::Unconfirmed, Some(grant), Some(Cause::Doubt(doubt)));
        let misdirect = |(grant, cause)| link(LinkState::Broken, Some(grant), Some(cause));
        if let Some(possible) = possible.filter(|(grant, _)| is_own(grant)) {
            return Some(doubted(possible));
        }
        let misdirected = match misdirected {
            Some(own) if is_own(own.0) => return Some(misdirect(own)),
            other => other,
        };
        if !email.project.is_stated() || email.id.text() == email.project.text() {
            return Some(link(LinkState::Unconfirmed, None, Some(Cause::Doubt(Doubt::Address))));
        }
        // What its own environment says outweighs a grant that is meant for another copy of the account.
        let furthest = if possible.is_some() { Distance::Cluster } else { Distance::Apart };
        let verdict = (self.near_miss(account, email, furthest).map(near_miss))
            .or_else(|| possible.map(doubted))
            .or_else(|| misdirected.map(misdirect))
            .or_else(|| self.cause_of_absence(account, email).map(broken));
        Some(verdict.unwrap_or_else(|| {
            let state = if self.must_be_bound_here(account, email) {
                LinkState::Broken
            } else {
                LinkState::Unconfirmed
            };
            link(state, None, Some(Cause::NoBinding))
        }))
    }

    fn weigh(&self, account: &'g KubernetesAccount, email: &'g Email) -> Evidence<'g> {
        let (graph, mut evidence, mut admitted_pools) =
            (self.graph, Evidence::default(), FxHashSet::default());
        let rank = |grant: &Grant| {
            (self.names_both_ends(account, email, grant), !self.is_for_other_copy(account, grant))
        };
        for grant in self.bindings.of(account, email) {
            if self.is_of_other_cluster(account, email, grant) {
                continue;
            }
            if let Some(cause) = self.pool_fault(account, grant) {
                let is_likelier =
                    evidence.misdirected.as_ref().is_none_or(|(other, _)| rank(grant) > rank(other));
                if is_likelier && grant.lets_act() == Answer::Yes {
                    evidence.misdirected = Some((grant, cause));
                }
                continue;
            }
            let doubt = self.doubt(account, email, grant);
            if doubt == Some(Doubt::SeveralPools) {
                admitted_pools.extend(grant.member.pods().map(|pods| pods.pool.text()));
            }
            let Some(doubt) = doubt.filter(|_| admitted_pools.len() < graph.pool_count().max(1)) else {
                evidence.proof = Some(grant);
                break;
            };
            if evidence.possible.is_none_or(|(other, _)| rank(grant) > rank(other)) {
                evidence.possible = Some((grant, doubt));
            }
            // Grants that could prove the link come first, so none follows one that names an unknown project.
            if matches!(doubt, Doubt::Project | Doubt::Namespace) && rank(grant) == (true, true) {
                break;
            }
        }
        evidence
    }

    /// What `grant` leaves open, if it does not prove the link.
    fn doubt(&self, account: &KubernetesAccount, email: &Email, grant: &Grant) -> Option<Doubt> {
        let (graph, policy) = (self.graph, self.graph.policy(grant));
        let Some(pods) = grant.member.pods() else { return Some(Doubt::Member) };
        if graph.reaches(grant, email) != Answer::Yes {
            let is_named =
                policy.target.account.as_ref().is_some_and(|it| it.is_likely(email) && !it.is_dangling);
            return Some(if is_named { Doubt::Project } else { Doubt::Target });
        }
        let open_questions = [
            (pods.namespace.equals(&account.namespace) != Answer::Yes, Doubt::Namespace),
            (grant.admits(account) != Answer::Yes, Doubt::Member),
            (grant.lets_act() != Answer::Yes, Doubt::Role),
            (grant.condition.is_some(), Doubt::Condition),
            (!graph.is_certain(policy.resource) || !graph.is_certain(account.resource), Doubt::Existence),
        ];
        let first = open_questions.into_iter().find_map(|(is_open, doubt)| is_open.then_some(doubt));
        first.or_else(|| self.pool_doubt(account, grant, &pods.pool))
    }

    fn pool_doubt(&self, account: &KubernetesAccount, grant: &Grant, pool: &Value) -> Option<Doubt> {
        let graph = self.graph;
        if let Some(own) = graph.pool_of(account) {
            return (own != pool.text()).then_some(Doubt::Pool);
        }
        if graph.stray_pool(grant).is_some() {
            return Some(Doubt::Pool);
        }
        if graph.places.distance(account.resource, graph.owner(grant)).is_together() {
            return None;
        }
        if self.is_for_other_copy(account, grant) && !self.shares_pool_with_own_bindings(account, pool) {
            return Some(Doubt::OtherCopy);
        }
        match graph.pool_count() {
            0 => None,
            1 if graph.is_known_pool(pool) => None,
            _ if graph.is_known_pool(pool) => Some(Doubt::SeveralPools),
            _ => Some(Doubt::Pool),
        }
    }

    /// Whether a grant that is applied with `account` puts it in `pool`.
    fn shares_pool_with_own_bindings(&self, account: &KubernetesAccount, pool: &Value) -> bool {
        let graph = self.graph;
        let is_own =
            |grant: &&Grant| graph.places.distance(account.resource, graph.owner(grant)).is_together();
        let mut own = graph.grants_to(account).take_while(is_own).filter_map(|grant| grant.member.pods());
        pool.known().is_some() && own.any(|pods| pods.pool.text() == pool.text())
    }

    fn pool_fault(&self, account: &KubernetesAccount, grant: &Grant) -> Option<Cause> {
        let (graph, at) = (self.graph, self.graph.position(grant));
        match graph.is_in_pool(account, grant.member.pods()?) {
            Answer::Yes => None,
            Answer::No => Some(Cause::OtherPool(at)),
            Answer::Unknown => {
                graph.stray_pool(grant).filter(|it| graph.is_likely_fault(it)).map(|_| Cause::StrayPool(at))
            }
        }
    }

    /// Whether `grant` is applied with another copy of `account`.
    fn is_for_other_copy(&self, account: &KubernetesAccount, grant: &Grant) -> bool {
        !self.graph.places.sees(self.graph.owner(grant), account.resource)
    }

    /// Whether another cluster makes `grant` for its own copy of `account`, on an account that only looks the same.
    fn is_of_other_cluster(&self, account: &KubernetesAccount, email: &Email, grant: &Grant) -> bool {
        let policy = self.graph.policy(grant);
        self.graph.places.distance(account.resource, policy.resource) == Distance::Apart
            && !(email.is_settled() && policy.target.name.is_settled())
            && self.is_for_other_copy(account, grant)
    }

    fn names_both_ends(&self, account: &KubernetesAccount, email: &Email, grant: &Grant) -> bool {
        let names_pods = grant.member.pods().is_some_and(|pods| match &pods.name {
            Some(name) => name.equals(&account.name) == Answer::Yes,
            None => account.is_among(pods) == Answer::Yes,
        });
        let target = self.graph.policy(grant).target.account.as_ref();
        names_pods && grant.lets_act() == Answer::Yes && target.is_some_and(|target| target.is_likely(email))
    }

    fn near_misses(&self) -> &NearMisses<'g> {
        self.near_misses.get_or_init(|| NearMisses::new(self.graph))
    }

    fn near_miss(
        &self,
        account: &'g KubernetesAccount,
        email: &'g Email,
        furthest: Distance,
    ) -> Option<(&'g Grant, Slip)> {
        self.near_misses().of(account, email, furthest)
    }

    /// What shows that the binding is missing, and not only made outside the input.
    fn cause_of_absence(&self, account: &KubernetesAccount, email: &Email) -> Option<Cause> {
        let (graph, from) = (self.graph, account.resource);
        let owner = graph.owner_of_role(WORKLOAD_IDENTITY_USER, email, from);
        (owner.map(|policy| Cause::ShutOut(policy.resource)))
            .or_else(|| self.misspellings.meant(email, from).map(|meant| Cause::Misspelt(meant.resource)))
            .or_else(|| {
                self.near_misses()
                    .in_other_cluster(account)
                    .map(|it| Cause::OnlyInOtherCluster(graph.position(it)))
            })
    }

    /// An account that Config Connector makes for another of its controllers would be bound beside it.
    fn must_be_bound_here(&self, account: &KubernetesAccount, email: &Email) -> bool {
        let graph = self.graph;
        let is_made_beside = || {
            let declared = graph.declared(email, account.resource);
            declared.is_some_and(|declared| graph.places.same_unit(declared.resource, account.resource))
        };
        graph.is_complete || (account.of_operator && is_made_beside())
    }
}

/// Why `annotation` names no Google service account.
fn address_problem(annotation: &Value, email: &Email) -> Option<Flaw> {
    if annotation.is_opaque() {
        return None;
    }
    match Member::of_type("serviceAccount", annotation).principal {
        Principal::Account(_) => email.domain_problem().map(|reason| Flaw::new(reason, None)),
        Principal::Pods(_) => Some(Flaw::new("this is the Kubernetes account's own member name", None)),
        Principal::Invalid(flaw) if flaw.piece.is_some() => Some(flaw),
        Principal::Invalid(_) => Some(Flaw::new("this is not a bare email address", None)),
        _ => None,
    }
}
