//! The gates that a pod must pass before its ServiceAccount's identity is of any use to it.
//!
//! The rules, `why` and the graph all read these verdicts, so they cannot disagree.

mod egress;
mod facts;
mod nodes;

pub use egress::EgressPolicies;
pub use facts::{
    ClusterSetup, Credentials, Dataplane, EgressPolicy, Labels, NodePool, PodSetup, Requirement, Spot,
};
use iamgate_syntax::Span;

use crate::graph::Graph;
use crate::link::LinkState;
use crate::parts::{KubernetesAccount, Workload};
use crate::value::{Answer, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GateKind {
    WorkloadPool,
    Node,
    HostNetwork,
    Egress,
    Credentials,
}

impl GateKind {
    pub fn name(self) -> &'static str {
        ["cluster", "node", "host network", "egress", "credentials variable"][self as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Gate {
    pub kind: GateKind,
    pub state: LinkState,
    pub reason: String,
    /// What decides it, if that is not the pod.
    pub spot: Option<Spot>,
    /// What decides it in the pod.
    pub span: Option<Span>,
    /// For one that is broken.
    pub remedy: Option<String>,
}

impl Gate {
    fn new(kind: GateKind, state: LinkState, reason: impl Into<String>) -> Self {
        Self { kind, state, reason: reason.into(), spot: None, span: None, remedy: None }
    }

    fn broken(kind: GateKind, reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..Self::new(kind, LinkState::Broken, reason) }
    }

    fn at(self, spot: &Spot) -> Self {
        Self { spot: Some(spot.clone()), ..self }
    }
}

/// The clusters, node pools and network policies of one revision.
#[derive(Debug, Default)]
pub struct Hosting {
    pub clusters: Vec<ClusterSetup>,
    pub node_pools: Vec<NodePool>,
    pub policies: EgressPolicies,
}

impl Hosting {
    /// The gates of the pods of `workload`, from the cluster inwards.
    pub fn gates(&self, graph: &Graph<'_>, workload: &Workload, pod: &PodSetup) -> Vec<Gate> {
        let account = workload.account.and_then(|it| graph.kubernetes_account(it));
        let clusters = self.clusters_of(graph, account);
        let mut gates = vec![
            workload_pool(&clusters),
            self.node(&clusters, pod),
            host_network(pod),
            self.egress(graph, &clusters, workload, pod),
        ];
        // A pod with credentials of its own never asks the metadata server.
        for gate in gates.iter_mut().filter(|it| it.state == LinkState::Broken && pod.credentials.is_some()) {
            gate.state = LinkState::Unconfirmed;
            gate.reason += ", but the pod has credentials of its own";
        }
        gates.push(credentials(pod));
        gates
    }

    /// The same for pods of which only their account is known.
    pub fn gates_of_unseen_pods(&self, graph: &Graph<'_>, account: Option<&KubernetesAccount>) -> Vec<Gate> {
        let own = [GateKind::Node, GateKind::HostNetwork, GateKind::Egress, GateKind::Credentials]
            .map(|kind| Gate::new(kind, LinkState::Unconfirmed, "the pod's spec is in a remote chart"));
        [self.cluster_gate(graph, account)].into_iter().chain(own).collect()
    }

    /// The one gate that all the pods of an account share.
    pub fn cluster_gate(&self, graph: &Graph<'_>, account: Option<&KubernetesAccount>) -> Gate {
        workload_pool(&self.clusters_of(graph, account))
    }

    /// The clusters that use `pool`, or that lie in its project and use none.
    pub fn clusters_for<'s>(&'s self, pool: &Value) -> impl Iterator<Item = (&'s ClusterSetup, Answer)> {
        let project = pool.text().strip_suffix(".svc.id.goog").map(|id| pool.part(0..id.len()));
        let answers = self.clusters.iter().map(move |cluster| {
            let by_project = || project.as_ref().map_or(Answer::Unknown, |it| it.equals(&cluster.project));
            (cluster, cluster.pool.as_ref().map_or_else(by_project, |own| own.equals(pool)))
        });
        answers.filter(|(_, answer)| answer.is_possible())
    }

    /// The clusters that the pods of `account` may run in, each with whether the input ties them to it.
    fn clusters_of(
        &self,
        graph: &Graph<'_>,
        account: Option<&KubernetesAccount>,
    ) -> Vec<(&ClusterSetup, Answer)> {
        if self.clusters.is_empty() {
            return Vec::new();
        }
        let pools = Vec::from_iter(account.into_iter().flat_map(|account| match graph.pool_of(account) {
            Some(own) => vec![Value::derived(own, Span::default())],
            None => graph.grants_to(account).filter_map(|it| Some(it.member.pods()?.pool.clone())).collect(),
        }));
        match pools.is_empty() {
            true => self.clusters.iter().map(|it| (it, Answer::Unknown)).collect(),
            false => pools.iter().flat_map(|pool| self.clusters_for(pool)).collect(),
        }
    }
}

fn workload_pool(clusters: &[(&ClusterSetup, Answer)]) -> Gate {
    let gate = |state, reason: String| Gate::new(GateKind::WorkloadPool, state, reason);
    let Some((first, _)) = clusters.iter().min_by_key(|(it, is_tied)| (it.pool.is_none(), !*is_tied)) else {
        return gate(LinkState::Unconfirmed, "the input does not make the cluster".into());
    };
    let (label, is_tied) = (&first.spot.label, clusters.iter().any(|it| it.1 == Answer::Yes));
    let verdict = match &first.pool {
        None if is_tied => {
            Gate::broken(GateKind::WorkloadPool, format!("{label} has no workload pool"), first.remedy())
        }
        None => gate(
            LinkState::Unconfirmed,
            format!("{label} has no workload pool, and may not be the pod's cluster"),
        ),
        Some(pool) if is_tied && clusters.iter().all(|it| it.0.pool.is_some()) && !pool.is_opaque() => {
            gate(LinkState::Holds, format!("{label} has the workload pool {pool}"))
        }
        Some(_) => gate(
            LinkState::Unconfirmed,
            format!("it is not known that the pod's cluster is one like {label}"),
        ),
    };
    verdict.at(&first.spot)
}

impl ClusterSetup {
    /// For one with no pool.
    pub fn remedy(&self) -> String {
        let project = self.project.known().unwrap_or("PROJECT");
        format!(
            "set the cluster's workload pool to `{project}.svc.id.goog`, and its node pools' metadata mode to `GKE_METADATA`"
        )
    }
}

fn host_network(pod: &PodSetup) -> Gate {
    const KIND: GateKind = GateKind::HostNetwork;
    let (is_on, span) = pod.host_network;
    let gate = match is_on {
        Answer::No => return Gate::new(KIND, LinkState::Holds, "the pod has a network of its own"),
        Answer::Unknown => Gate::new(KIND, LinkState::Unconfirmed, "`hostNetwork` is not known"),
        Answer::Yes if pod.trades_token => {
            Gate::new(KIND, LinkState::Unconfirmed, "on the host's network, only its volume has the identity")
        }
        Answer::Yes => Gate::broken(
            KIND,
            "`hostNetwork` gives it the node's Google account, and not its own",
            "remove `hostNetwork`, or grant the roles to the node's account",
        ),
    };
    Gate { span: Some(span), ..gate }
}

fn credentials(pod: &PodSetup) -> Gate {
    const KIND: GateKind = GateKind::Credentials;
    const REMEDY: &str = "remove the variable, so that Google's libraries ask the metadata server";
    let Some(Credentials { span, is_key, lacking }) = &pod.credentials else {
        return Gate::new(
            KIND,
            LinkState::Holds,
            "GOOGLE_APPLICATION_CREDENTIALS does not take the identity's place",
        );
    };
    let gate = match (is_key, lacking) {
        (Answer::Yes, Some(secret)) => {
            let reason = format!("GOOGLE_APPLICATION_CREDENTIALS names a file that {} lacks", secret.label);
            Gate::broken(KIND, reason, REMEDY).at(secret)
        }
        (Answer::Yes, None) => {
            Gate::broken(KIND, "GOOGLE_APPLICATION_CREDENTIALS takes the identity's place", REMEDY)
        }
        _ => Gate::new(
            KIND,
            LinkState::Unconfirmed,
            "it is not known that GOOGLE_APPLICATION_CREDENTIALS names a key",
        ),
    };
    Gate { span: Some(*span), ..gate }
}
