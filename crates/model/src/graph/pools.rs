//! The workload pools that the input's clusters use, and grants to pods of any other.

use std::collections::BTreeMap;

use iamgate_syntax::words::is_typo;

use super::Graph;
use crate::member::Pods;
use crate::parts::{GkeCluster, Grant, KubernetesAccount, Parts};
use crate::places::Places;
use crate::value::{Answer, Value};

const SUFFIX: &str = ".svc.id.goog";

pub(super) struct Pools {
    /// Each pool, with the position of a GKE cluster that uses it, unless only the settings name it.
    by_text: BTreeMap<String, Option<usize>>,
    /// Some GKE cluster's pool is not wholly known, so it may be any.
    has_symbol: bool,
    /// The input names more clusters than it gives pools for.
    has_cluster_without_pool: bool,
}

/// Why no cluster can be said to use the pool of a grant.
#[derive(Clone, Debug)]
pub enum StrayPool {
    /// It is one slip from this pool, which a cluster uses.
    Misspelt(String),
    /// It is one slip from the pool of this project, which is the target's. The input has no cluster.
    MisspeltProject(String),
    /// It is the pool of the target's project, while the only cluster uses this one.
    OfTargetsProject(String),
    /// The input's clusters use others, such as this one.
    Unlisted(String),
}

impl Pools {
    pub fn new(places: &Places<'_>, parts: &Parts) -> Self {
        let named = || places.clusters().iter().filter(|cluster| cluster.name.is_some());
        let mut by_text: BTreeMap<_, _> = named().filter_map(|it| Some((it.pool.clone()?, None))).collect();
        for (at, cluster) in parts.gke_clusters.iter().enumerate().rev() {
            by_text.insert(cluster.pool.to_string(), Some(at));
        }
        Self {
            by_text,
            has_symbol: parts.gke_clusters.iter().any(|cluster| cluster.pool.known().is_none()),
            has_cluster_without_pool: named().filter(|it| it.pool.is_none()).count()
                > parts.gke_clusters.len(),
        }
    }
}

impl Graph<'_> {
    /// The pool of the cluster that `account` is in.
    pub fn pool_of(&self, account: &KubernetesAccount) -> Option<&str> {
        self.places.cluster(account.resource)?.pool.as_deref()
    }

    /// Whether the pool of `pods` is that of the cluster that `account` is in.
    pub fn is_in_pool(&self, account: &KubernetesAccount, pods: &Pods) -> Answer {
        match (self.pool_of(account), pods.pool.known()) {
            (Some(own), Some(pool)) if own == pool => Answer::Yes,
            // A cluster can also be in the pool of a fleet.
            (Some(_), Some(pool)) if pool.ends_with(SUFFIX) => Answer::No,
            _ => Answer::Unknown,
        }
    }

    /// How many different pools the input's clusters use.
    pub fn pool_count(&self) -> usize {
        self.workload_pools.by_text.len()
    }

    pub fn is_known_pool(&self, pool: &Value) -> bool {
        self.workload_pools.by_text.contains_key(pool.text())
    }

    /// A GKE cluster in the input that uses `pool`.
    pub fn gke_cluster_with(&self, pool: &str) -> Option<&GkeCluster> {
        Some(&self.gke_clusters[(*self.workload_pools.by_text.get(pool)?)?])
    }

    pub fn stray_pool(&self, grant: &Grant) -> Option<StrayPool> {
        let (pools, pool) = (&self.workload_pools, &grant.member.pods()?.pool);
        let project = pool.known()?.strip_suffix(SUFFIX)?;
        if pools.has_symbol || self.is_known_pool(pool) {
            return None;
        }
        let target = self.policy(grant).target.project.known();
        let Some(first) = pools.by_text.keys().next() else {
            // An address is read in lower case, though it may be made of the very text that the pool is.
            let is_own = self.policy(grant).target.project.span == pool.part(0..project.len()).span;
            let is_meant =
                |target: &&str| is_typo(target, project) && !(is_own && target.eq_ignore_ascii_case(project));
            let meant = target.filter(is_meant);
            return meant.map(|project| StrayPool::MisspeltProject(project.into()));
        };
        Some(match pools.by_text.keys().find(|real| is_typo(real, pool.text())) {
            Some(meant) => StrayPool::Misspelt(meant.clone()),
            None if pools.has_cluster_without_pool => return None,
            None if pools.by_text.len() == 1 && target == Some(project) => {
                StrayPool::OfTargetsProject(first.clone())
            }
            None => StrayPool::Unlisted(first.clone()),
        })
    }

    /// Whether a grant to this pool is very likely a fault, and not for a cluster that the input lacks.
    pub fn is_likely_fault(&self, stray: &StrayPool) -> bool {
        self.is_complete || !matches!(stray, StrayPool::Unlisted(_))
    }
}
