//! The add-ons that call Google: whose identity each uses, where its key must lie, and what it reads.

mod in_pods;
mod resources;

use iamgate_model::{ResourceId, Value, Workload};
use iamgate_syntax::{Node, Span};

use crate::adapters::{containers, image, pod_template, variable};
use crate::inventory::Inventory;
use crate::object::Object;

/// An add-on with a controller. To add one, add a row, and a function that reads its kinds.
pub struct AddOn {
    pub title: &'static str,
    /// The last segment of its controller's image.
    images: &'static [&'static str],
    /// First arguments with which that image runs something else.
    other_commands: &'static [&'static str],
    /// The API group of its kinds.
    group: &'static str,
    read: for<'a> fn(&Reader<'_, 'a>, &'a Object<'a>, &mut Vec<Client>),
}

static ADD_ONS: [AddOn; 4] = [
    AddOn {
        title: "cert-manager",
        images: &["cert-manager-controller"],
        other_commands: &[],
        group: "cert-manager.io",
        read: resources::cert_manager,
    },
    AddOn {
        title: "External Secrets",
        images: &["external-secrets"],
        other_commands: &["webhook", "certcontroller"],
        group: "external-secrets.io",
        read: resources::external_secrets,
    },
    AddOn { title: "KEDA", images: &["keda"], other_commands: &[], group: "keda.sh", read: resources::keda },
    AddOn {
        title: "Crossplane's provider",
        images: &[],
        other_commands: &[],
        group: "upbound.io",
        read: resources::crossplane,
    },
];

/// Something that has an add-on call Google.
pub struct Client {
    pub resource: ResourceId,
    pub span: Span,
    pub add_on: &'static str,
    pub login: Login,
    pub needs: Vec<Need>,
}

pub enum Login {
    /// As the pods of this workload.
    Pods(ResourceId),
    /// As a ServiceAccount that no pod in the input need run as.
    Account {
        namespace: Value,
        name: Value,
    },
    /// With the key in a Secret.
    Key {
        namespace: Value,
        name: Value,
    },
    /// It names an account or a Secret in this namespace, which is not its own and so is refused.
    Foreign(Value),
    /// It has no key, and the arguments of this controller forbid it the controller's identity.
    Forbidden {
        controller: ResourceId,
        remedy: &'static str,
    },
    /// The provider's ServiceAccount is named after its revision, so nothing can be bound to it.
    Unnamed(ResourceId),
    Unknown,
}

/// A permission on a resource.
pub struct Need {
    pub permission: &'static str,
    /// As people type it.
    pub on: String,
    /// For Cloud SQL, whose instances have no policy: the instance's name.
    pub instance: Option<String>,
    pub span: Span,
}

/// One add-on's controllers.
struct Reader<'r, 'a> {
    inventory: &'r Inventory<'a>,
    add_on: &'static AddOn,
    /// Sorted by where they lie.
    controllers: Vec<ResourceId>,
}

pub(crate) fn clients<'a>(inventory: &Inventory<'a>, workloads: &[Workload]) -> Vec<Client> {
    let mut clients = Vec::new();
    for add_on in ADD_ONS.iter().filter(|it| inventory.groups().any(|group| group.ends_with(it.group))) {
        let objects =
            inventory.objects.iter().filter(|it| it.group.ends_with(add_on.group) && !it.is_fragment);
        let mut objects = objects.peekable();
        if objects.peek().is_none() {
            continue;
        }
        let runs = |it: &&Workload| add_on.container_of(inventory.object(it.resource)).is_some();
        let mut controllers = Vec::from_iter(workloads.iter().filter(runs).map(|it| it.resource));
        inventory.places.sort(&mut controllers);
        let reader = Reader { inventory, add_on, controllers };
        objects.for_each(|object| (add_on.read)(&reader, object, &mut clients));
    }
    for workload in workloads {
        in_pods::read(inventory, inventory.object(workload.resource), &mut clients);
    }
    clients
}

fn arguments(container: &Node) -> impl Iterator<Item = &Node> {
    container.items_at(&["command"]).iter().chain(container.items_at(&["args"]))
}

/// The value of the flag `name`, which is `true` if it has none.
fn option<'n>(container: &'n Node, name: &str) -> Option<&'n str> {
    let words = Vec::from_iter(arguments(container).filter_map(Node::as_str));
    words.iter().enumerate().rev().find_map(|(at, word)| {
        match word.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)? {
            "" => Some(words.get(at + 1).copied().filter(|it| !it.starts_with('-')).unwrap_or("true")),
            rest => rest.strip_prefix('='),
        }
    })
}

/// Whether a container may have flags that cannot be seen.
fn has_unseen_options(container: &Node) -> bool {
    let is_unknown = crate::adapters::is_unknown;
    container.get("args").into_iter().chain(arguments(container)).any(is_unknown)
}

impl AddOn {
    fn container_of<'a>(&self, object: &Object<'a>) -> Option<&'a Node> {
        containers(pod_template(object)?.get("spec")?).find(|container| {
            let command = container.items_at(&["args"]).first().and_then(Node::as_str);
            self.images.contains(&image(container))
                && !command.is_some_and(|it| self.other_commands.contains(&it))
        })
    }
}

impl<'a> Reader<'_, 'a> {
    /// The controller that serves `object`, and its container, unless the input has none or several that may.
    fn controller(&self, object: &Object<'_>) -> Option<(&'a Object<'a>, &'a Node)> {
        let readings =
            self.inventory.places.in_reach(object.id, &self.controllers).filter(|it| it.count() == 1)?;
        let controller = self.inventory.object(*readings.shown);
        Some((controller, self.add_on.container_of(controller)?))
    }

    /// As the controller, unless that has credentials of its own.
    fn ambient(&self, object: &Object<'_>) -> Login {
        self.controller(object)
            .map_or(Login::Unknown, |(controller, container)| as_pods(controller, container))
    }

    fn client(&self, object: &Object<'_>, span: Span, login: Login) -> Client {
        Client { resource: object.id, span, add_on: self.add_on.title, login, needs: Vec::new() }
    }
}

fn as_pods(workload: &Object<'_>, container: &Node) -> Login {
    let has_own = variable(container, "GOOGLE_APPLICATION_CREDENTIALS").is_some()
        || container.get("env").is_some_and(crate::adapters::is_unknown);
    if has_own { Login::Unknown } else { Login::Pods(workload.id) }
}
