//! Whether network policies let a pod reach the GKE metadata server.

use iamgate_syntax::Str;
use rustc_hash::FxHashMap;

use super::{ClusterSetup, Dataplane, EgressPolicy, Gate, GateKind, Hosting, PodSetup, Requirement, Spot};
use crate::graph::Graph;
use crate::link::LinkState;
use crate::parts::Workload;
use crate::places::{Distance, Places, ResourceId};
use crate::value::Answer;

/// The network policies that limit egress.
#[derive(Debug, Default)]
pub struct EgressPolicies {
    /// In the order of their resources.
    all: Vec<EgressPolicy>,
    /// The copies of each policy, by its namespace if that is known.
    copies: FxHashMap<Option<Str>, Vec<Vec<ResourceId>>>,
}

impl EgressPolicies {
    pub fn new(all: Vec<EgressPolicy>, places: &Places<'_>) -> Self {
        let mut of_each = FxHashMap::<_, Vec<_>>::default();
        for policy in &all {
            let key = (policy.namespace.known(), places.site(policy.resource).first_copy);
            of_each.entry(key).or_default().push(policy.resource);
        }
        let mut copies = FxHashMap::<_, Vec<_>>::default();
        for ((namespace, _), mut ids) in of_each {
            places.sort(&mut ids);
            copies.entry(namespace.map(Str::from)).or_default().push(ids);
        }
        Self { all, copies }
    }

    /// Those that may be in the namespace and the cluster of `workload`, in the order of their resources.
    fn around(&self, workload: &Workload, places: &Places<'_>) -> impl Iterator<Item = &EgressPolicy> {
        let lists = match workload.namespace.known() {
            Some(own) => Vec::from_iter([Some(own.into()), None].iter().filter_map(|it| self.copies.get(it))),
            None => Vec::from_iter(self.copies.values()),
        };
        let readings = lists.into_iter().flatten().filter_map(|ids| places.in_reach(workload.resource, ids));
        let mut ids = Vec::from_iter(readings.flat_map(|it| it.iter().copied()));
        ids.sort_unstable();
        ids.into_iter().map(|id| &self.all[self.all.partition_point(|it| it.resource < id)])
    }
}

impl Hosting {
    pub(super) fn egress(
        &self,
        graph: &Graph<'_>,
        clusters: &[(&ClusterSetup, Answer)],
        workload: &Workload,
        pod: &PodSetup,
    ) -> Gate {
        let gate = |state, reason: &str| Gate::new(GateKind::Egress, state, reason);
        let selecting =
            self.policies.around(workload, graph.places).map(|it| (it, selects(graph, it, workload, pod)));
        let selecting = Vec::from_iter(selecting.filter(|(_, answer)| answer.is_possible()));
        let dataplane = clusters
            .first()
            .and_then(|it| it.0.dataplane)
            .filter(|&it| clusters.iter().all(|c| c.0.dataplane == Some(it)));
        let Some(&(first, is_restricted)) = selecting.iter().min_by_key(|(_, answer)| !*answer) else {
            return gate(LinkState::Holds, "no network policy in the input limits its egress");
        };
        if dataplane == Some(Dataplane::Neither) || pod.host_network.0 == Answer::Yes {
            return gate(LinkState::Holds, "network policies are not enforced on it");
        }
        let spot = |policy: &EgressPolicy| Spot {
            label: graph.describe(policy.resource).name,
            resource: Some(policy.resource),
            span: policy.span,
        };
        let needed =
            Dataplane::ENDPOINTS.iter().enumerate().filter(|(_, it)| dataplane.is_none_or(|own| own == it.0));
        let allowed = |at: usize| selecting.iter().map(|(it, selects)| it.allows[at].and(*selects)).max();
        if needed.clone().all(|(at, _)| allowed(at) == Some(Answer::Yes)) {
            let allowing =
                selecting.iter().find(|it| it.0.allows.contains(&Answer::Yes)).map_or(first, |it| it.0);
            gate(LinkState::Holds, "a network policy lets it reach the metadata server").at(&spot(allowing))
        } else if is_restricted == Answer::Yes
            && needed.clone().all(|(at, _)| allowed(at) == Some(Answer::No))
        {
            let words = needed.map(|(_, (dataplane, address, port))| {
                let name = if *dataplane == Dataplane::V2 { "Dataplane V2" } else { "Calico" };
                format!("{address}/32 on TCP port {port} for {name}")
            });
            let reason = format!("{} keeps it from the metadata server", spot(first).label);
            let remedy = format!("allow egress to the `ipBlock` {}", Vec::from_iter(words).join(", or "));
            Gate::broken(GateKind::Egress, reason, remedy).at(&spot(first))
        } else {
            gate(
                LinkState::Unconfirmed,
                "it is not known that its network policies let it reach the metadata server",
            )
            .at(&spot(first))
        }
    }
}

fn selects(graph: &Graph<'_>, policy: &EgressPolicy, workload: &Workload, pod: &PodSetup) -> Answer {
    let (places, own, other) = (graph.places, workload.resource, policy.resource);
    let in_namespace = match policy.namespace.is_stated() || workload.namespace.is_stated() {
        true => policy.namespace.equals(&workload.namespace),
        false if places.distance(own, other).is_together() => Answer::Yes,
        false => Answer::Unknown,
    };
    if in_namespace == Answer::No
        || places.distance(own, other) == Distance::Apart
        || !places.sees(own, other)
    {
        return Answer::No;
    }
    let is_met =
        |it: &Requirement| pod.labels.as_ref().map_or(Answer::Unknown, |all| it.is_met_by(it.among(all)));
    let by_labels = policy
        .selector
        .as_ref()
        .map_or(Answer::Unknown, |all| all.iter().map(is_met).min().unwrap_or(Answer::Yes));
    // A policy that lies beside another copy of the workload may be for that one alone.
    let is_certain = graph.is_certain(other) && places.sees(other, own);
    in_namespace.and(by_labels).and(if is_certain { Answer::Yes } else { Answer::Unknown })
}
