//! All that follows from the objects of one revision.

use std::ops::Deref;
use std::sync::OnceLock;

use iamgate_load::{UnitKind, parallel};
use iamgate_model::access::Network;
use iamgate_model::gates::{Gate, Hosting};
use iamgate_model::{Asset, Grant, Graph, KubernetesAccount, Links, ResourceId};

use crate::adapters;
use crate::add_ons::{self, Client};
use crate::inventory::Inventory;
use crate::namespaces::Namespaces;
use crate::order::Order;
use crate::references::References;
use crate::verdicts::Verdicts;

pub struct Revision<'a> {
    inventory: &'a Inventory<'a>,
    pub references: References<'a>,
    pub graph: Graph<'a>,
    pub links: Links,
    pub order: Order,
    /// What the API server would say of each object.
    pub verdicts: Verdicts<'a>,
    assets: OnceLock<Vec<Asset>>,
    hosting: OnceLock<Hosting>,
    clients: OnceLock<Vec<Client>>,
    namespaces: OnceLock<Namespaces<'a>>,
    pub(crate) gates: OnceLock<Vec<(ResourceId, Vec<Gate>)>>,
}

impl<'a> Revision<'a> {
    pub(crate) fn new(inventory: &'a Inventory<'a>) -> Self {
        let connect = || {
            let references = References::resolve(inventory);
            let graph = adapters::graph(inventory, &references);
            let links = Links::judge(&graph);
            (Order::new(inventory, &references, &graph, &links), references, graph, links)
        };
        let ((order, references, graph, links), verdicts) =
            parallel::join(connect, || Verdicts::reach(inventory));
        let (assets, hosting, clients, namespaces, gates) = Default::default();
        Self {
            inventory,
            references,
            graph,
            links,
            order,
            verdicts,
            assets,
            hosting,
            clients,
            namespaces,
            gates,
        }
    }

    pub fn hosting(&self) -> &Hosting {
        self.hosting.get_or_init(|| adapters::hosting(self.inventory))
    }

    /// What has an add-on call Google.
    pub fn clients(&self) -> &[Client] {
        self.clients.get_or_init(|| add_ons::clients(self.inventory, &self.graph.workloads))
    }

    pub fn namespaces(&self) -> &Namespaces<'a> {
        self.namespaces.get_or_init(|| Namespaces::new(self.inventory, &self.graph, self.clients()))
    }

    /// The resources that take IAM. Few checks need them, so they are read when first asked for.
    pub fn assets(&self) -> &[Asset] {
        self.assets.get_or_init(|| adapters::assets(self.inventory, &self.references))
    }

    /// The graph, indexed for questions about access.
    pub fn network(&self) -> Network<'_> {
        Network::new(&self.graph, &self.links, self.assets())
    }

    /// Whether `account` asks for a Google account. Unknown annotations may, unless their unit has nothing of Google's.
    pub fn asks_for_account(&self, account: &KubernetesAccount) -> bool {
        let unit = self.unit_of(account.resource);
        account.annotation.is_some() && (unit.bears || unit.kind != UnitKind::Terraform)
    }

    /// The grant that names `account` and its Google account outright.
    pub fn binding_of(&self, account: &KubernetesAccount) -> Option<&Grant> {
        Some(&self.graph.grants[self.links.of(account.resource)?.binding?])
    }
}

impl<'a> Deref for Revision<'a> {
    type Target = Inventory<'a>;

    fn deref(&self) -> &Inventory<'a> {
        self.inventory
    }
}
