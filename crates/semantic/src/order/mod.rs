//! What must come before what, and the order that each deployer applies.

pub mod argo;
pub mod depends_on;
mod edges;
pub mod topology;

pub use edges::{Edge, Need};
use iamgate_model::{Graph, Links, UnitId};

use self::depends_on::DependsOn;
use self::topology::Topology;
use crate::inventory::Inventory;
use crate::references::References;
use iamgate_load::Orderer;

pub struct Order {
    /// Sorted by the object that needs the other.
    pub edges: Vec<Edge>,
    pub depends_on: DependsOn,
    /// Circles of references and `depends-on`, link by link.
    pub cycles: Vec<Vec<Edge>>,
    signs: Vec<Signs>,
}

/// What shows how a unit is deployed.
#[derive(Clone, Copy, Default)]
struct Signs {
    /// From the settings, or from the object that deploys the unit.
    stated: Option<Orderer>,
    argo: bool,
    helm_hooks: bool,
    depends_on: bool,
}

impl Order {
    pub(crate) fn new(
        inventory: &Inventory<'_>,
        references: &References<'_>,
        graph: &Graph<'_>,
        links: &Links,
    ) -> Self {
        let stated = |unit: &iamgate_load::Unit| Signs {
            stated: inventory.assumed.orderer.or(unit.orderer),
            ..Signs::default()
        };
        let mut signs: Vec<Signs> = inventory.input.units.iter().map(stated).collect();
        for object in inventory.objects {
            let signs = &mut signs[object.unit.0 as usize];
            for entry in object.annotations {
                signs.argo |= entry.key.starts_with("argocd.argoproj.io/");
                signs.helm_hooks |= entry.key == argo::HELM_HOOK;
                signs.depends_on |= entry.key == depends_on::ANNOTATION;
            }
        }
        let edges = edges::collect(inventory, references, graph, links);
        let mut order = Self { edges, depends_on: DependsOn::new(inventory), cycles: Vec::new(), signs };
        order.cycles = order.find_cycles(inventory);
        order
    }

    fn find_cycles(&self, inventory: &Inventory<'_>) -> Vec<Vec<Edge>> {
        let stated = self.depends_on.dependencies.iter().filter_map(|dependency| {
            let edge = Edge {
                from: dependency.from,
                to: dependency.target?,
                span: dependency.value.span,
                need: Need::Stated,
            };
            let unit = inventory.object(edge.from).unit;
            (self.uses_depends_on(unit) && inventory.object(edge.to).unit == unit).then_some(edge)
        });
        let mut links: Vec<Edge> =
            stated.chain(self.edges.iter().copied().filter(|edge| edge.need.blocks())).collect();
        // Only what both needs and is needed can be in a circle.
        let mut is_needed = vec![false; inventory.objects.len()];
        links.iter().for_each(|link| is_needed[link.to.index()] = true);
        links.retain(|link| is_needed[link.from.index()]);
        if links.is_empty() {
            return Vec::new();
        }
        links.sort_by_key(|link| (link.from, link.to));
        let link = |from, to| links[links.partition_point(|link| (link.from, link.to) < (from, to))];
        let cycles =
            Topology::new(inventory.objects.len(), links.iter().map(|link| (link.from, link.to))).cycles();
        cycles
            .iter()
            .map(|cycle| {
                cycle.iter().zip(cycle.iter().cycle().skip(1)).map(|(&from, &to)| link(from, to)).collect()
            })
            .collect()
    }

    pub fn stated(&self, unit: UnitId) -> Option<Orderer> {
        self.signs[unit.0 as usize].stated
    }

    pub fn uses_argo(&self, unit: UnitId) -> bool {
        self.stated(unit).map_or(self.signs[unit.0 as usize].argo, |orderer| orderer == Orderer::ArgoCd)
    }

    /// Whether hooks run apart from the rest, under Argo CD or under Helm itself.
    pub fn uses_hooks(&self, unit: UnitId) -> bool {
        self.uses_argo(unit) || (self.stated(unit).is_none() && self.signs[unit.0 as usize].helm_hooks)
    }

    pub fn uses_depends_on(&self, unit: UnitId) -> bool {
        self.stated(unit).map_or(self.signs[unit.0 as usize].depends_on, |orderer| {
            matches!(orderer, Orderer::ConfigSync | Orderer::Kpt)
        })
    }
}
