//! Whether each Kubernetes account can act as the Google account that it asks for, and if not, why.
//!
//! The identity rules, the summary and the pictures all read this one verdict, so they cannot disagree.

mod bindings;
mod judge;
mod near_miss;
mod verdict;

pub use verdict::{Cause, Doubt, Link, LinkState, Slip};

use crate::graph::Graph;
use crate::parts::KubernetesAccount;
use crate::places::ResourceId;

/// One link for each Kubernetes account that has the annotation, in the order of their resources.
pub struct Links(Vec<Link>);

impl Links {
    pub fn judge(graph: &Graph<'_>) -> Self {
        let judge = judge::Judge::new(graph);
        Self(graph.kubernetes_accounts.iter().filter_map(|account| judge.link(account)).collect())
    }

    pub fn of(&self, account: ResourceId) -> Option<&Link> {
        self.0.binary_search_by_key(&account, |link| link.account).ok().map(|at| &self.0[at])
    }

    /// Each link, with its Kubernetes account.
    pub fn iter<'s>(
        &'s self,
        graph: &'s Graph<'_>,
    ) -> impl Iterator<Item = (&'s KubernetesAccount, &'s Link)> {
        graph.kubernetes_accounts.iter().filter(|account| account.annotation.is_some()).zip(&self.0)
    }
}
