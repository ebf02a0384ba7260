//! Which lines spell each namespace, and who expects a ServiceAccount in it.

mod slips;

use std::sync::OnceLock;

use iamgate_model::{Graph, ResourceId, Value, digest};
use iamgate_syntax::{Node, Span, Str, path};
use rustc_hash::{FxHashMap, FxHashSet};
pub use slips::NamespaceSlips;
pub(crate) use slips::{is_slip, is_slip_for_name};

use crate::add_ons::{Client, Login};
use crate::inventory::{Address, Inventory};
use crate::object::Object;

/// Every cluster has these.
const BUILT_IN: [&str; 2] = ["default", "kube-system"];

pub struct Namespaces<'a> {
    inventory: &'a Inventory<'a>,
    by_name: FxHashMap<Str, Mentions>,
    /// How many objects one folder of one unit has in a namespace, by a digest of the three.
    in_folder: FxHashMap<u64, u32>,
    /// The ServiceAccounts that pods name, or add-ons log in as.
    used: FxHashSet<ResourceId>,
    /// Digests of the namespace and the name of each ServiceAccount that those ask for in vain.
    wanted: FxHashSet<u64>,
    /// The same for each that a grant names.
    granted: FxHashSet<u64>,
    /// The same for each that the input has.
    present: FxHashSet<u64>,
}

#[derive(Default)]
struct Mentions {
    spans: Vec<Span>,
    /// Kubernetes, a flag or the settings give it.
    is_given: bool,
    has_objects: bool,
    /// The name of its Namespace object.
    declaration: Option<Span>,
    /// The line that spells it, if only one does. Tracing rendered text is costly, so this waits to be asked for.
    only_line: OnceLock<Option<Span>>,
}

impl<'a> Namespaces<'a> {
    pub(crate) fn new(inventory: &'a Inventory<'a>, graph: &Graph<'_>, clients: &[Client]) -> Self {
        let (by_name, in_folder, used, wanted, granted) = Default::default();
        let accounts = graph.kubernetes_accounts.iter();
        let present = accounts.map(|it| digest((it.namespace.text(), it.name.text()))).collect();
        let mut all = Self { inventory, by_name, in_folder, used, wanted, granted, present };
        for name in BUILT_IN {
            all.by_name.entry(name.into()).or_default().is_given = true;
        }
        inventory.objects.iter().for_each(|object| all.add_object(object));
        for pods in graph.grants.iter().filter_map(|grant| grant.member.pods()) {
            all.mention(&pods.namespace);
            all.granted.extend(pods.name.as_ref().map(|name| digest((pods.namespace.text(), name.text()))));
        }
        for workload in &graph.workloads {
            if let Some(name) = &workload.account_name {
                all.ask(workload.account, &workload.namespace, name);
            }
        }
        for client in clients {
            if let Login::Account { namespace, name } = &client.login {
                let address = Address::of_account(namespace, name);
                all.mention(namespace);
                all.ask(inventory.find(client.resource, address).map(|it| it.id), namespace, name);
            }
        }
        all
    }

    fn add_object(&mut self, object: &Object<'_>) {
        if let Some(mentions) = self.mention(&object.namespace) {
            mentions.has_objects = true;
            mentions.is_given |= object.namespace.span == object.name.span;
            *self.in_folder.entry(self.folder_key(object, object.namespace.text())).or_default() += 1;
        }
        if object.is_core("Namespace")
            && let Some(mentions) = self.mention(&object.name)
        {
            mentions.declaration = Some(object.name.span);
        }
        if let Some((name, Some(span))) = &self.inventory.input.manifests[object.id.index()].context.namespace
        {
            self.mention(&Value::derived(name.clone(), *span));
        }
        for node in destinations(object) {
            self.mention(&Value::of(node));
        }
    }

    fn mention(&mut self, namespace: &Value) -> Option<&mut Mentions> {
        let mentions = self.by_name.entry(namespace.known()?.into()).or_default();
        if mentions.spans.last() != Some(&namespace.span) {
            mentions.spans.push(namespace.span);
        }
        Some(mentions)
    }

    fn ask(&mut self, found: Option<ResourceId>, namespace: &Value, name: &Value) {
        _ = match found {
            Some(account) => self.used.insert(account),
            None => self.wanted.insert(digest((namespace.text(), name.text()))),
        };
    }

    fn folder_key(&self, object: &Object<'_>, namespace: &str) -> u64 {
        digest((object.unit, path::parent(self.inventory.file_of(object.id)), namespace))
    }

    pub fn slips(&self) -> NamespaceSlips<'_> {
        NamespaceSlips::among(self.by_name.keys().map(Str::as_str))
    }

    /// Whether pods name the ServiceAccount, or an add-on logs in as it.
    pub fn is_used(&self, account: ResourceId) -> bool {
        self.used.contains(&account)
    }

    /// The line that spells `namespace`, if no other does.
    pub fn only_line_with(&self, namespace: &str) -> Option<Span> {
        let (input, mentions) =
            (self.inventory.input, self.by_name.get(namespace).filter(|it| !it.is_given)?);
        *mentions.only_line.get_or_init(|| {
            let mut lines = mentions.spans.iter().map(|&span| input.whole_source(span));
            let first = lines.next()?;
            let number = |span: Span| (span.file, input.source(span).line_of(span.start));
            lines.all(|other| number(other) == number(first)).then_some(first)
        })
    }

    /// A line that spells `namespace`: its Namespace object's, if the input has that.
    pub fn line_with(&self, namespace: &str) -> Option<Span> {
        let mentions = self.by_name.get(namespace)?;
        Some(self.inventory.input.whole_source(mentions.declaration.or(mentions.spans.first().copied())?))
    }

    /// Whether it is given, or several lines spell it.
    pub(crate) fn is_established(&self, namespace: &str) -> bool {
        self.by_name.contains_key(namespace) && self.only_line_with(namespace).is_none()
    }

    pub(crate) fn is_declared_and_empty(&self, namespace: &str) -> bool {
        self.by_name.get(namespace).is_some_and(|it| it.declaration.is_some() && !it.has_objects)
    }

    /// Whether pods or an add-on ask for the ServiceAccount, and the input lacks it.
    pub(crate) fn is_wanted(&self, namespace: &str, account: &str) -> bool {
        self.wanted.contains(&digest((namespace, account)))
    }

    pub(crate) fn is_granted(&self, namespace: &str, account: &str) -> bool {
        self.granted.contains(&digest((namespace, account)))
    }

    /// Whether any unit has the ServiceAccount.
    pub(crate) fn has_account(&self, namespace: &str, account: &str) -> bool {
        self.present.contains(&digest((namespace, account)))
    }

    /// Whether `object` is alone in its namespace among those of its folder, while several are in `rival`.
    pub(crate) fn is_odd_one_out(&self, object: &Object<'_>, rival: &str) -> bool {
        let count = |namespace| self.in_folder.get(&self.folder_key(object, namespace)).copied().unwrap_or(0);
        count(object.namespace.text()) == 1 && count(rival) > 1
    }
}

/// Where a deployer puts its objects, and where an AppProject lets it.
fn destinations<'a>(object: &Object<'a>) -> impl Iterator<Item = &'a Node> + use<'a> {
    let allowed = object.spec("destinations").map_or(&[][..], Node::items);
    let of_argo_cd = object.spec("destination").into_iter().chain(allowed);
    of_argo_cd.filter_map(|it| it.get("namespace")).chain(object.spec("targetNamespace"))
}
