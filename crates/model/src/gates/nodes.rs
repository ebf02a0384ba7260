//! Whether a pod can land on a node that runs the GKE metadata server.

use iamgate_syntax::Span;

use super::{ClusterSetup, Gate, GateKind, Hosting, NodePool, PodSetup, Requirement};
use crate::link::LinkState;
use crate::value::{Answer, Value};

const POOL_LABEL: &str = "cloud.google.com/gke-nodepool";
const SERVER_LABEL: &str = "iam.gke.io/gke-metadata-server-enabled";

impl NodePool {
    pub fn is_in(&self, cluster: &ClusterSetup) -> Answer {
        cluster.names.iter().map(|name| name.equals(&self.cluster)).max().unwrap_or(Answer::Unknown)
    }
}

impl Hosting {
    pub(super) fn node(&self, clusters: &[(&ClusterSetup, Answer)], pod: &PodSetup) -> Gate {
        let gate = |state, reason: &str| Gate::new(GateKind::Node, state, reason);
        let is_pinned_by = |key| {
            let pins = |it: &Requirement| it.key == key && it.operator == "In";
            pod.node_terms.iter().all(|term| term.iter().any(pins))
        };
        if is_pinned_by(SERVER_LABEL) {
            return gate(LinkState::Holds, "the pod asks for a node with the GKE metadata server");
        }
        let is_tied = clusters.iter().any(|it| it.1 == Answer::Yes);
        if is_tied && clusters.iter().all(|it| it.0.is_autopilot) {
            return gate(LinkState::Holds, "Autopilot's nodes all run the GKE metadata server");
        }
        let is_near = |pool: &&NodePool| {
            clusters.iter().any(|it| pool.is_in(it.0).is_possible())
                || !self.clusters.iter().any(|it| pool.is_in(it) == Answer::Yes)
        };
        let near = Vec::from_iter(self.node_pools.iter().filter(is_near));
        let fitting = Vec::from_iter(near.iter().copied().filter(|pool| takes(pool, pod, &near)));
        let has_others = clusters.is_empty()
            || clusters.iter().any(|it| it.0.is_autopilot || it.0.provisions_nodes.is_possible());
        let all_have = |answer| fitting.iter().all(|it| it.has_server == answer);
        match fitting.first().filter(|_| !has_others || is_pinned_by(POOL_LABEL)) {
            Some(first) if all_have(Answer::No) => Gate::broken(
                GateKind::Node,
                "every node that it can land on gives it the node's Google account",
                "set the node pool's metadata mode to `GKE_METADATA`, or send the pod to a pool that has it",
            )
            .at(&first.spot),
            Some(first) if all_have(Answer::Yes) && is_tied => {
                gate(LinkState::Holds, "every node that it can land on runs the GKE metadata server")
                    .at(&first.spot)
            }
            _ => gate(LinkState::Unconfirmed, "it is not known that its nodes run the GKE metadata server"),
        }
    }
}

/// Whether `pod` may land on `pool`. Nodes have labels of Google's too, so only a label that some of `all` set rules one out.
fn takes(pool: &NodePool, pod: &PodSetup, all: &[&NodePool]) -> bool {
    let is_met = |requirement: &Requirement| {
        let is_custom =
            || all.iter().any(|it| it.labels.as_ref().is_some_and(|it| requirement.among(it).is_some()));
        match (requirement.key.as_str(), &pool.labels) {
            (POOL_LABEL, _) => requirement.is_met_by(Some(&pool.name)),
            (SERVER_LABEL, _) if pool.has_server != Answer::Unknown => {
                let value = Value::derived("true", Span::default());
                requirement.is_met_by(Some(&value).filter(|_| pool.has_server == Answer::Yes))
            }
            (_, Some(labels)) if is_custom() => requirement.is_met_by(requirement.among(labels)),
            _ => Answer::Unknown,
        }
    };
    let is_tolerated = |taint| pod.tolerations.as_ref().is_none_or(|keys| keys.contains(taint));
    pool.taints.iter().all(is_tolerated)
        && pod.node_terms.iter().any(|term| term.iter().all(|it| is_met(it).is_possible()))
}
