//! The parts of an identity, and indexes over them.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use iamgate_syntax::{Span, Str};
use rustc_hash::FxHashMap;

use crate::{Email, Member, Places, ResourceId, Value};

#[derive(Debug)]
pub struct GoogleAccount {
    pub resource: ResourceId,
    /// The name of the resource that makes it, which need not be its id.
    pub label: Str,
    pub email: Email,
}

#[derive(Debug)]
pub struct KubernetesAccount {
    pub resource: ResourceId,
    pub namespace: Value,
    pub name: Value,
    /// The `iam.gke.io/gcp-service-account` annotation, and the account that it names.
    pub annotation: Option<(Value, Email)>,
    /// Config Connector's operator makes this account for its controller; `resource` configures it.
    pub of_operator: bool,
}

/// How much of its target's IAM policy a resource owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Authority {
    /// All of it: what others add is removed.
    Whole,
    /// All the members of one role, under one condition.
    Role,
    /// Only the members that it lists.
    Members,
    /// The audit settings of one service.
    Audit,
}

#[derive(Debug)]
pub struct Policy {
    pub resource: ResourceId,
    pub authority: Authority,
    pub target: Target,
}

/// What a policy is set on.
#[derive(Debug)]
pub struct Target {
    /// Config Connector's name for this kind of resource.
    pub kind: Str,
    /// The name or id as written.
    pub value: Value,
    /// The same text for two targets that are certainly the same.
    pub key: Option<String>,
    /// The account, if the target is one.
    pub account: Option<Email>,
    /// The project that the target is, or lies in.
    pub project: Value,
}

/// One role for one member.
#[derive(Debug)]
pub struct Grant {
    /// An index into [`Parts::policies`].
    pub policy: usize,
    pub role: Value,
    pub member: Member,
    pub condition: Option<Box<Condition>>,
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub title: Value,
    pub description: Value,
    pub expression: Value,
}

impl Condition {
    /// What tells two bindings of one role apart. The provider compares all three texts exactly.
    pub fn key(&self) -> [&str; 3] {
        [self.title.text(), self.description.text(), self.expression.text()]
    }
}

#[derive(Debug)]
pub struct Key {
    pub resource: ResourceId,
    pub account: Email,
    /// Where the account is named.
    pub span: Span,
}

#[derive(Debug)]
pub struct Workload {
    pub resource: ResourceId,
    pub namespace: Value,
    /// The ServiceAccount that its pods name. Without one they run as `default`.
    pub account_name: Option<Value>,
    /// The ServiceAccount that its pods run as, if the input has it.
    pub account: Option<ResourceId>,
    pub secrets: Vec<SecretUse>,
}

#[derive(Debug)]
pub struct SecretUse {
    pub secret: Value,
    /// The entry that is read, if not all are.
    pub entry: Option<Value>,
    pub optional: bool,
    /// The key whose generated Secret this is.
    pub key: Option<ResourceId>,
}

/// What front ends fill in. Each list is in the order of its resources.
#[derive(Debug, Default)]
pub struct Parts {
    pub google_accounts: Vec<GoogleAccount>,
    pub kubernetes_accounts: Vec<KubernetesAccount>,
    pub policies: Vec<Policy>,
    pub grants: Vec<Grant>,
    pub keys: Vec<Key>,
    pub workloads: Vec<Workload>,
}

/// Positions in one of the lists, by some text. Only a 64-bit digest of the text is kept, which halves its size.
#[derive(Debug, Default)]
pub(crate) struct Index(FxHashMap<u64, smallvec::SmallVec<[u32; 4]>>);

/// The index key of what is not known.
pub(crate) const ANY: &str = "?";

impl Index {
    fn key(first: &str, second: &str) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one((first, second))
    }

    fn add(&mut self, first: &str, second: &str, position: usize) {
        self.0.entry(Self::key(first, second)).or_default().push(position as u32);
    }

    pub fn get<'a, T>(
        &'a self,
        list: &'a [T],
        first: &str,
        second: &str,
    ) -> impl Iterator<Item = &'a T> + use<'a, T> {
        self.0.get(&Self::key(first, second)).into_iter().flatten().map(|&position| &list[position as usize])
    }
}

#[derive(Debug)]
pub struct Graph<'a> {
    pub places: &'a Places,
    parts: Parts,
    /// Grants to pods, by namespace and name; `*` for a whole namespace.
    pub(crate) by_pods: Index,
    /// Grants on accounts, by the account's id.
    pub(crate) by_target: Index,
    /// Authoritative policies on accounts, by the account's id.
    pub(crate) owners_by_target: Index,
    pub(crate) google_by_id: Index,
    pub(crate) kubernetes_by_name: Index,
    /// Kubernetes accounts, by the id of the account that they ask for.
    pub(crate) kubernetes_by_annotation: Index,
    /// For each policy, how many grants all the policies of its target make.
    crowds: Vec<u32>,
}

impl<'a> Graph<'a> {
    pub fn new(places: &'a Places, parts: Parts) -> Self {
        let to_pods = parts.grants.iter().filter(|grant| grant.member.pods().is_some()).count();
        let (google, kubernetes) = (parts.google_accounts.len(), parts.kubernetes_accounts.len());
        let [
            mut by_pods,
            mut by_target,
            mut google_by_id,
            mut kubernetes_by_name,
            mut kubernetes_by_annotation,
        ] = [2 * to_pods, google, google, 2 * kubernetes, kubernetes]
            .map(|keys| Index(FxHashMap::with_capacity_and_hasher(keys, Default::default())));
        let mut by_key =
            FxHashMap::<_, u32>::with_capacity_and_hasher(parts.policies.len(), Default::default());
        parts.grants.iter().for_each(|grant| {
            *by_key.entry(parts.policies[grant.policy].target.key.as_deref()).or_default() += 1
        });
        let crowds = parts
            .policies
            .iter()
            .map(|policy| by_key.get(&policy.target.key.as_deref()).copied().unwrap_or(0))
            .collect();
        for (at, grant) in parts.grants.iter().enumerate() {
            if let Some(account) = &parts.policies[grant.policy].target.account {
                by_target.add(account.id.text(), "", at);
            }
            match &grant.member.principal {
                crate::Principal::Pods(pods) => {
                    let name = pods.name.as_ref().map_or("*", |name| name.known().unwrap_or(ANY));
                    by_pods.add(pods.namespace.known().unwrap_or(ANY), name, at);
                    by_pods.add("", pods.name.as_ref().map_or("*", Value::text), at);
                }
                crate::Principal::Unknown => by_pods.add(ANY, ANY, at),
                _ => {}
            }
        }
        let mut owners_by_target = Index::default();
        for (at, policy) in parts.policies.iter().enumerate() {
            if let (Some(account), Authority::Whole | Authority::Role) =
                (&policy.target.account, policy.authority)
            {
                owners_by_target.add(account.id.text(), "", at);
            }
        }
        for (at, account) in parts.google_accounts.iter().enumerate() {
            google_by_id.add(account.email.id.text(), "", at);
            if account.label != account.email.id.text() {
                google_by_id.add("", &account.label, at);
            }
        }
        for (at, account) in parts.kubernetes_accounts.iter().enumerate() {
            kubernetes_by_name.add(account.namespace.known().unwrap_or(ANY), account.name.text(), at);
            if account.namespace.known().is_some() {
                kubernetes_by_name.add("", account.name.text(), at);
            }
            if let Some((_, email)) = &account.annotation {
                kubernetes_by_annotation.add(email.id.text(), "", at);
            }
        }
        Self {
            places,
            parts,
            by_pods,
            by_target,
            owners_by_target,
            google_by_id,
            kubernetes_by_name,
            kubernetes_by_annotation,
            crowds,
        }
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

    pub fn kubernetes_account(&self, resource: ResourceId) -> Option<&KubernetesAccount> {
        let accounts = &self.kubernetes_accounts;
        accounts.binary_search_by_key(&resource, |account| account.resource).ok().map(|at| &accounts[at])
    }

    pub fn google_account(&self, resource: ResourceId) -> Option<&GoogleAccount> {
        let accounts = &self.google_accounts;
        accounts.binary_search_by_key(&resource, |account| account.resource).ok().map(|at| &accounts[at])
    }
}

impl std::ops::Deref for Graph<'_> {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.parts
    }
}

impl KubernetesAccount {
    /// The Google account that it asks for.
    pub fn email(&self) -> Option<&Email> {
        self.annotation.as_ref().map(|(_, email)| email)
    }
}

impl fmt::Display for KubernetesAccount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.namespace.is_stated() {
            write!(f, "{}/{}", self.namespace, self.name)
        } else {
            self.name.fmt(f)
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.account {
            Some(account) => account.fmt(f),
            None => write!(f, "{} {}", self.kind, self.value),
        }
    }
}
