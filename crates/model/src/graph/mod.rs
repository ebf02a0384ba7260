//! The parts of one revision, with indexes over them.
//!
//! What lives in Google Cloud is looked up across the whole input. A name that is not wholly known may stand for
//! another thing in each environment, so there only the copies count that [`Places::sees`].

mod misspellings;
mod pools;

use std::fmt;

use iamgate_syntax::Span;
pub use misspellings::Misspellings;
use pools::Pools;
pub use pools::StrayPool;
use rustc_hash::FxHashMap;

use crate::email::Email;
use crate::index::{EVERY, Entry, Index, UNKNOWN};
use crate::member::Pods;
use crate::parts::{CustomRole, GoogleAccount, Grant, Key, KubernetesAccount, Parts, Policy, Workload};
use crate::placeholder::{self, Forms};
use crate::places::{Places, Readings, ResourceId};
use crate::value::{Answer, Value};

/// A part of a key, for a member that covers a whole namespace.
pub(crate) const WHOLE_NAMESPACE: &str = "*";

/// Says what each resource is called, for messages.
pub trait Resources: Sync {
    fn describe(&self, id: ResourceId) -> Description;

    /// The file that it is written in, and the path of its unit.
    fn paths(&self, id: ResourceId) -> [&str; 2];
}

#[derive(Debug)]
pub struct Description {
    /// `Kind/name`, or a Terraform address.
    pub name: String,
    pub namespace: Option<String>,
    pub name_span: Span,
    pub kind_span: Span,
}

impl Description {
    /// Its name, and its namespace if it has one.
    pub fn qualified(&self) -> String {
        self.namespace
            .as_ref()
            .map_or_else(|| self.name.clone(), |namespace| format!("{self} in {namespace}"))
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

pub struct Graph<'a> {
    pub places: &'a Places<'a>,
    /// The input is all there is, so what it lacks is a fault.
    pub is_complete: bool,
    resources: &'a dyn Resources,
    parts: Parts,
    workload_pools: Pools,
    /// Grants to pods, by namespace and name.
    to_pods: Index,
    /// Policies on accounts, by the account's id and project.
    on_accounts: Index,
    /// Google accounts, by id and project, and by the name of their resource where that is not their id.
    google: Index,
    /// Kubernetes accounts, by namespace and name.
    kubernetes: Index,
    /// Kubernetes accounts, by the id and the project of the account that they ask for.
    asking: Index,
    /// For each policy, how many grants all the policies of its target make.
    crowds: Vec<u32>,
}

impl<'a> Graph<'a> {
    pub fn new(
        places: &'a Places<'a>,
        resources: &'a dyn Resources,
        parts: Parts,
        is_complete: bool,
    ) -> Self {
        let (google, kubernetes) = (parts.google_accounts.len(), parts.kubernetes_accounts.len());
        let [mut to_pods, mut on_accounts, mut by_id, mut by_name, mut asking] =
            [2 * kubernetes, google, google, 2 * kubernetes, kubernetes].map(Index::with_capacity);
        let mut grants_by_target = FxHashMap::<_, u32>::default();
        for (at, grant) in parts.grants.iter().enumerate() {
            let policy = &parts.policies[grant.policy];
            *grants_by_target.entry(policy.target.key).or_default() += 1;
            if let Some(pods) = grant.member.pods() {
                let (namespace, name) = keys_of(pods);
                to_pods.add((namespace, name), None, policy.resource, at);
                to_pods.add((EVERY, pods.name.as_ref().map_or(name, Value::text)), None, policy.resource, at);
            }
        }
        for (at, policy) in parts.policies.iter().enumerate() {
            if let Some(email) = &policy.target.account {
                on_accounts.add(email.id.text(), Some(&email.project), policy.resource, at);
            }
        }
        for (at, GoogleAccount { resource, label, email }) in parts.google_accounts.iter().enumerate() {
            by_id.add(email.id.text(), Some(&email.project), *resource, at);
            if label != email.id.text() {
                by_id.add((EVERY, label.as_str()), Some(&email.project), *resource, at);
            }
        }
        for (at, account) in parts.kubernetes_accounts.iter().enumerate() {
            for namespace in [account.namespace.known().unwrap_or(UNKNOWN), EVERY] {
                by_name.add((namespace, account.name.text()), None, account.resource, at);
            }
            if let Some(email) = account.email() {
                asking.add(email.id.text(), Some(&email.project), account.resource, at);
            }
        }
        let crowd = |policy: &Policy| grants_by_target.get(&policy.target.key).copied().unwrap_or(0);
        Self {
            places,
            is_complete,
            resources,
            workload_pools: Pools::new(places, &parts),
            to_pods: to_pods.sorted(places),
            on_accounts: on_accounts.sorted(places),
            google: by_id.sorted(places),
            kubernetes: by_name.sorted(places),
            asking: asking.sorted(places),
            crowds: parts.policies.iter().map(crowd).collect(),
            parts,
        }
    }

    pub fn describe(&self, id: ResourceId) -> Description {
        self.resources.describe(id)
    }

    /// The file that a resource is written in, and the path of its unit.
    pub fn paths(&self, id: ResourceId) -> [&str; 2] {
        self.resources.paths(id)
    }

    /// Whether the resource exists whatever the values of unknown variables are.
    pub fn is_certain(&self, id: ResourceId) -> bool {
        self.places.site(id).is_certain
    }

    /// How many grants may be on the target of `grant`, itself included.
    pub fn crowd(&self, grant: &Grant) -> usize {
        self.crowds[grant.policy] as usize
    }

    pub fn policy(&self, grant: &Grant) -> &Policy {
        &self.policies[grant.policy]
    }

    /// The resource that makes `grant`.
    pub fn owner(&self, grant: &Grant) -> ResourceId {
        self.policy(grant).resource
    }

    /// Where `grant` is among [`Parts::grants`].
    pub fn position(&self, grant: &Grant) -> usize {
        (std::ptr::from_ref(grant).addr() - self.grants.as_ptr().addr()) / size_of::<Grant>()
    }

    /// The grants that `resource` makes.
    pub fn grants_of(&self, resource: ResourceId) -> &[Grant] {
        let rest = &self.grants[self.grants.partition_point(|grant| self.owner(grant) < resource)..];
        &rest[..rest.partition_point(|grant| self.owner(grant) == resource)]
    }

    pub fn kubernetes_account(&self, resource: ResourceId) -> Option<&KubernetesAccount> {
        made_by(&self.kubernetes_accounts, resource, |account| account.resource)
    }

    pub fn google_account(&self, resource: ResourceId) -> Option<&GoogleAccount> {
        made_by(&self.google_accounts, resource, |account| account.resource)
    }

    pub fn policy_of(&self, resource: ResourceId) -> Option<&Policy> {
        made_by(&self.policies, resource, |policy| policy.resource)
    }

    pub fn custom_role(&self, resource: ResourceId) -> Option<&CustomRole> {
        made_by(&self.custom_roles, resource, |role| role.resource)
    }

    pub fn workload(&self, resource: ResourceId) -> Option<&Workload> {
        made_by(&self.workloads, resource, |workload| workload.resource)
    }

    pub fn key(&self, resource: ResourceId) -> Option<&Key> {
        made_by(&self.keys, resource, |key| key.resource)
    }

    /// The grants to pods that may cover those of `account`.
    pub fn grants_to<'s>(&'s self, account: &'s KubernetesAccount) -> impl Iterator<Item = &'s Grant> {
        let name = account.name.text();
        let keys = match account.namespace.known().filter(|_| account.name.known().is_some()) {
            Some(own) => {
                [own, UNKNOWN].map(|it| [name, WHOLE_NAMESPACE, UNKNOWN].map(|name| (it, name))).concat()
            }
            None => vec![(EVERY, name), (EVERY, WHOLE_NAMESPACE)],
        };
        let entries =
            keys.into_iter().flat_map(|key| self.places.outward(account.resource, self.to_pods.get(key)));
        entries.map(|entry| entry.item(&self.grants)).filter(|grant| {
            grant.admits(account).is_possible() && self.places.sees(account.resource, self.owner(grant))
        })
    }

    /// The policies that are set on what is likely the account `email`, which `from` names.
    pub fn policies_on<'s>(&'s self, email: &'s Email, from: ResourceId) -> impl Iterator<Item = &'s Policy> {
        self.in_project(&self.on_accounts, email.id.text(), email, from)
            .map(|it| it.item(&self.policies))
            .filter(move |policy| {
                let target = policy.target.account.as_ref();
                target.is_some_and(|it| {
                    it.is_likely(email) && self.may_mean_same(email, from, it, policy.resource)
                })
            })
    }

    /// The policy that owns all the members of `role` on what is likely the account `email`.
    pub fn owner_of_role<'s>(&'s self, role: &str, email: &'s Email, from: ResourceId) -> Option<&'s Policy> {
        self.policies_on(email, from).find(|it| it.authority.owns(role) && self.is_certain(it.resource))
    }

    /// Whether the address `theirs`, which `other` names, is not another environment's counterpart of `ours`.
    pub(crate) fn may_mean_same(
        &self,
        ours: &Email,
        from: ResourceId,
        theirs: &Email,
        other: ResourceId,
    ) -> bool {
        (ours.is_settled() && theirs.is_settled()) || self.places.sees(from, theirs.declared.unwrap_or(other))
    }

    /// Whether `grant` is set on `email`, or on something above it.
    pub fn reaches(&self, grant: &Grant, email: &Email) -> Answer {
        let target = &self.policy(grant).target;
        match &target.account {
            Some(account) if self.is_another_object(account, email, self.owner(grant)) => Answer::No,
            Some(account) => account.equals(email),
            None if target.name.kind() == "Project" => target.project.equals(&email.project),
            None if target.name.is_in_hierarchy() => Answer::Unknown,
            None => Answer::No,
        }
    }

    /// Whether `named` is a reference to an object outside the input, while `email` is made by one inside it.
    fn is_another_object(&self, named: &Email, email: &Email, from: ResourceId) -> bool {
        let object_name = named.id.text();
        named.is_dangling
            && named.id.is_stated()
            && !placeholder::any(object_name, Forms::All)
            && email.id.known().is_some_and(|id| id != object_name)
            && self.accounts_like(email, from).next().is_some_and(|account| account.label != object_name)
    }

    /// The Kubernetes accounts that `pods` may name, for a grant that `from` makes: the nearest copies of each.
    pub fn named_by<'s>(
        &'s self,
        pods: &'s Pods,
        from: ResourceId,
    ) -> impl Iterator<Item = &'s KubernetesAccount> {
        let name = pods.name.as_ref().map_or(WHOLE_NAMESPACE, Value::text);
        let namespaces =
            [Some(pods.namespace.known().unwrap_or(EVERY)), pods.namespace.known().map(|_| UNKNOWN)];
        let readings = namespaces
            .into_iter()
            .flatten()
            .filter_map(move |namespace| self.places.nearest(from, self.kubernetes.get((namespace, name))));
        (readings.flat_map(|readings: Readings<'s, Entry>| readings.iter()))
            .map(|entry| entry.item(&self.kubernetes_accounts))
            .filter(move |account| {
                account.is_among(pods).is_possible() && self.is_in_pool(account, pods).is_possible()
            })
    }

    /// The Kubernetes accounts that likely ask for `email`, which `from` names.
    pub fn asking_for<'s>(
        &'s self,
        email: &'s Email,
        from: ResourceId,
    ) -> impl Iterator<Item = &'s KubernetesAccount> {
        let accounts = self.in_project(&self.asking, email.id.text(), email, from);
        accounts.map(|entry| entry.item(&self.kubernetes_accounts)).filter(move |account| {
            let asked = account.email();
            asked.is_some_and(|it| {
                it.is_likely(email) && self.may_mean_same(email, from, it, account.resource)
            })
        })
    }

    /// The declared accounts with this id, in any project.
    pub fn accounts_with_id<'s>(
        &'s self,
        id: &'s str,
        from: ResourceId,
    ) -> impl Iterator<Item = &'s GoogleAccount> {
        let accounts = self.google.get(id).iter().map(|entry| entry.item(&self.google_accounts));
        accounts
            .filter(move |account| account.email.id.text() == id && self.places.sees(from, account.resource))
    }

    /// The declared accounts that `email` likely names, those that it certainly names first.
    pub fn accounts_like<'s>(
        &'s self,
        email: &'s Email,
        from: ResourceId,
    ) -> impl Iterator<Item = &'s GoogleAccount> {
        let accounts = self.in_project(&self.google, email.id.text(), email, from);
        accounts.map(|entry| entry.item(&self.google_accounts)).filter(move |account| {
            account.email.is_likely(email)
                && self.may_mean_same(email, from, &account.email, account.resource)
        })
    }

    /// The declared account that `email` names, unless the input has several that it may name.
    pub fn declared(&self, email: &Email, from: ResourceId) -> Option<&GoogleAccount> {
        if let Some(resource) = email.declared {
            return self.google_account(resource);
        }
        let mut candidates = self.accounts_like(email, from);
        let first = candidates.next()?;
        if first.email.is_settled() && email.is_settled() {
            return self.google_account(first.resource);
        }
        let distance = |account: &GoogleAccount| self.places.distance(from, account.resource);
        let is_same_symbol = |account: &GoogleAccount| account.email.equals(email) == Answer::Yes;
        let (mut chosen, mut is_tied) = (first, false);
        // They come nearest first, so the search ends with the nearest ones.
        for other in candidates.take_while(|other| distance(other) == distance(first)) {
            match (is_same_symbol(chosen), is_same_symbol(other)) {
                (false, true) => (chosen, is_tied) = (other, false),
                (true, false) => {}
                (true, true) => return None,
                (false, false) if email.project.known().is_some() => return None,
                (false, false) => is_tied = true,
            }
        }
        self.google_account(chosen.resource).filter(|_| !is_tied)
    }

    /// The entries under `key` that may be in the project of `email`, nearest to `from` first.
    pub(crate) fn in_project<'s, K: std::hash::Hash>(
        &'s self,
        index: &'s Index,
        key: K,
        email: &Email,
        from: ResourceId,
    ) -> impl Iterator<Item = &'s Entry> + use<'s, 'a, K> {
        let runs = index.in_project(key, &email.project).into_iter().filter(|run| !run.is_empty());
        runs.flat_map(move |run| self.places.outward(from, run))
    }
}

/// The namespace and the name of `pods`, as parts of a key.
pub(crate) fn keys_of(pods: &Pods) -> (&str, &str) {
    let name = pods.name.as_ref().map_or(WHOLE_NAMESPACE, |name| name.known().unwrap_or(UNKNOWN));
    (pods.namespace.known().unwrap_or(UNKNOWN), name)
}

fn made_by<T>(sorted: &[T], resource: ResourceId, maker: fn(&T) -> ResourceId) -> Option<&T> {
    sorted.binary_search_by_key(&resource, maker).ok().map(|at| &sorted[at])
}

impl std::ops::Deref for Graph<'_> {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.parts
    }
}
