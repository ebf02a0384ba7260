//! What lies between a pod and the GKE metadata server: its cluster, its nodes, its network and its own settings.

use iamgate_syntax::{Span, Str};

use crate::places::ResourceId;
use crate::value::{Answer, Value};

/// Where something is written.
#[derive(Clone, Debug)]
pub struct Spot {
    /// `Kind/name`, or a Terraform address.
    pub label: String,
    /// `None` for what Terraform makes and the graph has no need of.
    pub resource: Option<ResourceId>,
    pub span: Span,
}

#[derive(Debug)]
pub struct ClusterSetup {
    pub spot: Spot,
    /// Google's name for it, and that of its object.
    pub names: [Value; 2],
    pub project: Value,
    /// `None` if it has no Workload Identity.
    pub pool: Option<Value>,
    /// It has an empty pool, and not merely none.
    pub is_switched_off: bool,
    pub is_autopilot: bool,
    /// Whether it makes node pools by itself.
    pub provisions_nodes: Answer,
    pub dataplane: Option<Dataplane>,
}

/// What enforces network policies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dataplane {
    V2,
    Calico,
    Neither,
}

impl Dataplane {
    /// The address and the port at which pods reach the metadata server, under each dataplane that enforces policies.
    pub const ENDPOINTS: [(Self, std::net::Ipv4Addr, u16); 2] = [
        (Self::V2, std::net::Ipv4Addr::new(169, 254, 169, 254), 80),
        (Self::Calico, std::net::Ipv4Addr::new(169, 254, 169, 252), 988),
    ];
}

#[derive(Debug)]
pub struct NodePool {
    /// Where it states its mode, or else where it is declared.
    pub spot: Spot,
    pub name: Value,
    /// One of the names of its cluster.
    pub cluster: Value,
    /// Whether its nodes run the GKE metadata server. Unknown if it states no mode.
    pub has_server: Answer,
    pub labels: Labels,
    /// The keys of the taints that keep pods away.
    pub taints: Vec<Str>,
}

/// `None` if they are not known.
pub type Labels = Option<Vec<(Str, Value)>>;

/// One test of a selector.
#[derive(Clone, Debug)]
pub struct Requirement {
    pub key: Str,
    /// As Kubernetes spells it, such as `NotIn`.
    pub operator: Str,
    pub values: Vec<Value>,
}

impl Requirement {
    /// For an object that gives the label `value`, or lacks it.
    pub fn is_met_by(&self, value: Option<&Value>) -> Answer {
        let is_in = value.map_or(Answer::No, |own| {
            self.values.iter().map(|it| it.equals(own)).max().unwrap_or(Answer::Unknown)
        });
        match self.operator.as_str() {
            _ if self.key.contains(['$', '{']) => Answer::Unknown,
            "In" => is_in,
            "NotIn" => !is_in,
            "Exists" => value.is_some().into(),
            "DoesNotExist" => value.is_none().into(),
            _ => Answer::Unknown,
        }
    }

    pub fn among<'l>(&self, labels: &'l [(Str, Value)]) -> Option<&'l Value> {
        labels.iter().find(|(key, _)| *key == self.key).map(|(_, value)| value)
    }
}

/// A network policy that has a say on egress.
#[derive(Debug)]
pub struct EgressPolicy {
    pub resource: ResourceId,
    pub span: Span,
    pub namespace: Value,
    /// `None` if it is not known, as for Cilium's and Calico's own kinds.
    pub selector: Option<Vec<Requirement>>,
    /// For each of [`Dataplane::ENDPOINTS`].
    pub allows: [Answer; 2],
}

#[derive(Debug)]
pub struct PodSetup {
    pub labels: Labels,
    pub host_network: (Answer, Span),
    /// It mounts a volume that trades a Kubernetes token itself, and so may need no metadata server.
    pub trades_token: bool,
    /// A node must meet all of one of these.
    pub node_terms: Vec<Vec<Requirement>>,
    /// The keys of the taints that it tolerates. `None` if it may tolerate any.
    pub tolerations: Option<Vec<Str>>,
    pub credentials: Option<Credentials>,
}

/// A container's `GOOGLE_APPLICATION_CREDENTIALS`.
#[derive(Debug)]
pub struct Credentials {
    pub span: Span,
    /// Unknown if the value is, or if the file may hold an `external_account`.
    pub is_key: Answer,
    /// The Secret that is mounted there, if it is seen to lack the file.
    pub lacking: Option<Spot>,
}
