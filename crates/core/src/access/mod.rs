//! Who can act as what, and holds which roles.

mod builder;
mod faults;

use iamgate_load::{Host, Source, Unchecked};
use serde::Serialize;

use self::builder::Builder;
use self::faults::Faults;
use crate::examination::examine;
use crate::finding::Location;
use crate::request::Request;

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct AccessGraph {
    pub nodes: Vec<AccessNode>,
    pub links: Vec<AccessLink>,
    /// What could not be read, and so may be missing from the graph.
    pub gaps: Vec<Unchecked>,
    /// The names of all the clusters, also when only one is shown.
    pub clusters: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AccessNode {
    pub kind: NodeKind,
    pub label: String,
    /// For a principal, the member that IAM knows it as, if the input shows that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub principal: Option<String>,
    /// For a Kubernetes object, its cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// Where it is declared, or first named.
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum NodeKind {
    Workload,
    KubernetesAccount,
    Key,
    GoogleAccount,
    /// Any other member: a user, a group, a domain, everyone.
    Principal,
    Resource,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AccessLink {
    /// Positions in [`AccessGraph::nodes`].
    pub from: usize,
    pub to: usize,
    /// A role, or words such as "runs as", "acts as", "reads" and "is a key of".
    pub label: String,
    pub state: LinkState,
    /// Why it does not hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum LinkState {
    /// The input proves it.
    Holds,
    /// The input neither proves it nor shows a fault.
    Unconfirmed,
    /// A finding says that it fails.
    Broken,
}

impl From<iamgate_model::LinkState> for LinkState {
    fn from(state: iamgate_model::LinkState) -> Self {
        match state {
            iamgate_model::LinkState::Holds => Self::Holds,
            iamgate_model::LinkState::Unconfirmed => Self::Unconfirmed,
            iamgate_model::LinkState::Broken => Self::Broken,
        }
    }
}

pub fn access(sources: Vec<Source>, request: &Request, host: &dyn Host) -> AccessGraph {
    examine(&iamgate_load::load(sources, request, host), request, |cx| AccessGraph {
        gaps: cx.input.gaps(),
        clusters: cx.cluster_names(),
        ..Builder::build(cx, &Faults::find(cx))
    })
}
