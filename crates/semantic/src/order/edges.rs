//! What each object needs from others.

use iamgate_model::{Graph, Links, ResourceId};
use iamgate_syntax::Span;

use crate::inventory::{Address, Inventory};
use crate::references::References;

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: ResourceId,
    pub to: ResourceId,
    /// Where `from` names what it needs.
    pub span: Span,
    pub need: Need,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// A Config Connector object waits for its referent to be Ready.
    Referent,
    /// Pods cannot be created without their ServiceAccount.
    KubernetesAccount,
    /// Pods do not start without a Secret, or the key that generates it.
    Secret,
    /// Pods start without their binding, and are refused tokens.
    Binding,
    /// The user says so, in `depends-on`.
    Stated,
}

impl Need {
    /// Whether the object that has this need cannot become healthy without it.
    pub fn blocks(self) -> bool {
        self != Self::Binding
    }
}

pub(super) fn collect(
    inventory: &Inventory<'_>,
    references: &References<'_>,
    graph: &Graph<'_>,
    links: &Links,
) -> Vec<Edge> {
    let mut edges = Vec::new();
    for reference in references.all() {
        if let (Some(to), Some(name)) = (reference.target, reference.node.get("name")) {
            edges.push(Edge { from: reference.from, to, span: name.span, need: Need::Referent });
        }
    }
    for workload in &graph.workloads {
        let from = workload.resource;
        let span = workload.account_name.as_ref().map_or(inventory.object(from).name.span, |name| name.span);
        if let Some(account) = workload.account.and_then(|account| graph.kubernetes_account(account)) {
            // Every namespace gets its `default` account by itself.
            if account.name.text() != "default" {
                edges.push(Edge { from, to: account.resource, span, need: Need::KubernetesAccount });
            }
            let binding =
                links.of(account.resource).and_then(|link| Some(graph.owner(&graph.grants[link.binding?])));
            let binding = binding.filter(|&id| inventory.as_object(id).is_some());
            edges.extend(binding.map(|to| Edge { from, to, span, need: Need::Binding }));
        }
        for used in workload.secrets.iter().filter(|used| !used.optional) {
            let address =
                Address { group: "", kind: "Secret", namespace: &workload.namespace, name: &used.secret };
            let source = used
                .key
                .filter(|&key| inventory.as_object(key).is_some())
                .or_else(|| Some(inventory.find(from, address)?.id));
            edges.extend(source.map(|to| Edge { from, to, span: used.secret.span, need: Need::Secret }));
        }
    }
    edges.sort_by_key(|edge| (edge.from, edge.to, edge.need));
    edges.dedup_by_key(|edge| (edge.from, edge.to));
    edges
}
