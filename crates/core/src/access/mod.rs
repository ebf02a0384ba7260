//! Who can act as what, and holds which roles.

mod builder;
mod faults;

use iamgate_load::{Host, Source, Unchecked};
use iamgate_model::gates::Gate;
use iamgate_model::placeholder::readable;
use serde::Serialize;

use self::builder::Builder;
use self::faults::Faults;
use crate::examination::{Examination, examine};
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
    /// It is known only from the grants that name it.
    #[serde(rename = "isOnlyNamed", skip_serializing_if = "std::ops::Not::not")]
    pub is_only_named: bool,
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
    /// The place of the finding that speaks against it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Location>,
    /// For "runs as": what lies between the pods and the metadata server. If one is broken, so is the link.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<Step>,
}

/// One of the things that must hold for a pod to get a token and use it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    pub gate: &'static str,
    pub state: LinkState,
    pub reason: String,
    pub location: Option<Location>,
    /// For one that is broken.
    pub remedy: Option<String>,
    /// For one that is unconfirmed: the words of a command that would show it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
}

pub(crate) fn step(cx: &Examination<'_, '_>, gate: &Gate) -> Step {
    Step {
        gate: gate.kind.name(),
        state: gate.state.into(),
        reason: readable(&gate.reason).into(),
        location: gate.span.or(gate.spot.as_ref().map(|it| it.span)).map(|it| cx.locate(it)),
        remedy: gate.remedy.clone(),
        command: Vec::new(),
    }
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
