//! All the resources of one revision, and the ways to find an object. Names are looked up within a cluster.

mod edits;
mod installation;
mod near;
mod project;
mod shelf;
mod terraformed;

use std::sync::{Mutex, OnceLock};

use iamgate_load::{Input, Resource, Unit, UnitKind, parallel};
use iamgate_model::{
    Answer, Description, Distance, Places, Readings, ResourceId, Resources, Site, Value, digest,
};
use iamgate_syntax::path;
pub use installation::{CONTEXT, INSTALLATION};
pub use near::Near;
pub use project::reads_project_annotation;
use rustc_hash::FxHashMap;
use shelf::{Firsts, Ids, Shelf};
pub use terraformed::{Declared, Terraformed};

use crate::assumptions::Assumptions;
use crate::kinds::{Kinds, KindsByCluster};
use crate::object::Object;

pub struct Inventory<'a> {
    pub input: &'a Input,
    pub objects: &'a [Object<'a>],
    terraformed: Vec<Terraformed<'a>>,
    /// At the release of the clusters that have none of their own.
    pub kinds: &'a Kinds<'a>,
    kinds_by_cluster: &'a KindsByCluster<'a>,
    pub assumed: Assumptions<'a>,
    pub places: Places<'a>,
    /// By API group and kind.
    shelves: FxHashMap<(&'a str, &'a str), Shelf<'a>>,
    /// What [`Inventory::agree`] has answered, by the question, the first of the readings, and their number.
    agreements: Mutex<FxHashMap<(&'static str, ResourceId, usize), bool>>,
    /// By a digest of a group, a kind and a label.
    by_label: OnceLock<FxHashMap<u64, Vec<ResourceId>>>,
}

/// A kind, a namespace and a name.
#[derive(Clone, Copy)]
pub struct Address<'v> {
    pub group: &'v str,
    pub kind: &'v str,
    pub namespace: &'v Value,
    pub name: &'v Value,
}

impl<'v> Address<'v> {
    /// That of a Kubernetes ServiceAccount.
    pub fn of_account(namespace: &'v Value, name: &'v Value) -> Self {
        Self { group: "", kind: "ServiceAccount", namespace, name }
    }
}

impl<'a> Inventory<'a> {
    pub(crate) fn new(
        input: &'a Input,
        objects: &'a [Object<'a>],
        kinds_by_cluster: &'a KindsByCluster<'a>,
        assumed: Assumptions<'a>,
    ) -> Self {
        let mut by_kind = FxHashMap::<_, Vec<ResourceId>>::default();
        objects
            .iter()
            .for_each(|object| by_kind.entry((object.group, object.kind)).or_default().push(object.id));
        let mut firsts = vec![Firsts { of_name: ResourceId(0), copy: ResourceId(0) }; objects.len()];
        let mut shelves = FxHashMap::default();
        for (kind, (shelf, found)) in
            parallel::map(by_kind, |(kind, all)| (kind, Shelf::new(all, objects, input)))
        {
            shelf.all.iter().zip(found).for_each(|(id, found)| firsts[id.index()] = found);
            shelves.insert(kind, shelf);
        }
        let terraformed = Terraformed::all(input);
        let are_together = input.is_complete || assumed.orderer.is_some();
        let mut sites = Vec::with_capacity(objects.len() + terraformed.len());
        sites.extend(
            objects.iter().zip(firsts).map(|(it, firsts)| site_of_object(input, it, firsts, are_together)),
        );
        add_terraform_sites(input, &terraformed, &mut sites);
        let places = Places::new(&input.clusters, sites);
        parallel::map(shelves.values_mut(), |shelf| shelf.sort(&places));
        Self {
            input,
            objects,
            terraformed,
            kinds: kinds_by_cluster.usual(),
            kinds_by_cluster,
            assumed,
            places,
            shelves,
            agreements: Mutex::default(),
            by_label: OnceLock::new(),
        }
    }

    /// For the id of a Kubernetes object.
    pub fn object(&self, id: ResourceId) -> &'a Object<'a> {
        &self.objects[id.index()]
    }

    /// The resource `id`, if it is a Kubernetes object.
    pub fn as_object(&self, id: ResourceId) -> Option<&'a Object<'a>> {
        self.objects.get(id.index())
    }

    /// The resource `id`, if it is one of Terraform's in Google Cloud.
    pub fn as_terraformed(&self, id: ResourceId) -> Option<&Terraformed<'a>> {
        self.terraformed.get(id.index().checked_sub(self.objects.len())?)
    }

    pub fn terraform(&self) -> impl Iterator<Item = (ResourceId, &Terraformed<'a>)> {
        (self.objects.len() as u32..).map(ResourceId).zip(&self.terraformed)
    }

    /// The catalog at the release of the cluster that `id` is in.
    pub fn kinds_at(&self, id: ResourceId) -> &'a Kinds<'a> {
        self.kinds_by_cluster.of(self.places.site(id).cluster)
    }

    pub fn unit_of(&self, id: ResourceId) -> &'a Unit {
        self.input.unit(self.places.site(id).unit)
    }

    /// The resource `id`, as findings name it.
    pub fn resource(&self, id: ResourceId) -> Resource {
        let Description { name, namespace, .. } = self.describe(id);
        Resource::new(name, namespace)
    }

    /// The file that a user would edit.
    pub fn file_of(&self, id: ResourceId) -> &'a str {
        let span = self.as_object(id).map_or_else(|| self.describe(id).kind_span, |object| object.node.span);
        self.input.path_of(span)
    }

    pub fn all<'s>(&'s self, group: &'s str, kind: &'s str) -> impl Iterator<Item = &'a Object<'a>> + 's {
        self.shelf(group, kind).into_iter().flat_map(|shelf| &shelf.all).map(|&id| self.object(id))
    }

    /// The objects of a kind that have `label`, sorted by where they lie.
    pub(crate) fn labelled(&self, group: &str, kind: &str, label: &iamgate_syntax::Entry) -> Vec<ResourceId> {
        let by_label = self.by_label.get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for (object, label) in
                self.objects.iter().flat_map(|it| it.labels().iter().map(move |label| (it, label)))
            {
                index
                    .entry(digest((object.group, object.kind, &label.key, label.value.as_str())))
                    .or_default()
                    .push(object.id);
            }
            index.values_mut().for_each(|all| self.places.sort(all));
            index
        });
        by_label.get(&digest((group, kind, &label.key, label.value.as_str()))).cloned().unwrap_or_default()
    }

    /// The API group of each kind that has objects.
    pub(crate) fn groups(&self) -> impl Iterator<Item = &'a str> {
        self.shelves.keys().map(|(group, _)| *group)
    }

    pub fn count(&self, group: &str, kind: &str) -> usize {
        self.shelf(group, kind).map_or(0, |shelf| shelf.all.len())
    }

    /// The objects of one of Config Connector's kinds.
    pub fn of_kind<'s>(&'s self, kind: &'s str) -> impl Iterator<Item = &'a Object<'a>> + 's {
        self.all(self.kinds.group(kind), kind)
    }

    /// An object at `address` that `from` may mean.
    pub fn find(&self, from: ResourceId, address: Address<'_>) -> Option<&'a Object<'a>> {
        self.readings(from, address).map(|readings| self.object(*readings.shown))
    }

    /// The objects at `address` that `from` may mean. A namespace that is not known matches any.
    pub fn readings<'s>(
        &'s self,
        from: ResourceId,
        address: Address<'s>,
    ) -> Option<Readings<'s, ResourceId>> {
        let shelf = self.shelf(address.group, address.kind)?;
        let name = Some(address.name.text()).filter(|name| !name.is_empty())?;
        let in_reach = |ids: Option<&'s Ids>| self.places.in_reach(from, ids?);
        let found = match in_reach(shelf.at(address.namespace.text(), name, self.objects)) {
            Some(exact) if exact.distance <= Distance::Unit => exact,
            exact => {
                let vague = if address.namespace.known().is_some() {
                    &shelf.in_unknown_namespace
                } else {
                    &shelf.by_name
                };
                [exact, in_reach(vague.get(name))].into_iter().flatten().min_by_key(|it| it.distance)?
            }
        };
        // The name of an object that this unit renamed does not mean its copy in another unit.
        let is_renamed = || shelf.renamed.contains_key(&(self.places.site(from).unit, name));
        (self.places.same_unit(from, *found.shown) || !is_renamed()).then_some(found)
    }

    /// Whether all of `readings` give one `answer` to the `question`, so that it does not matter which is meant.
    pub(crate) fn agree<T: PartialEq>(
        &self,
        readings: &Readings<'_, ResourceId>,
        question: &'static str,
        answer: impl Fn(&'a Object<'a>) -> T,
    ) -> bool {
        let Some(&first) = readings.iter().next().filter(|_| readings.count() > 1) else { return true };
        let (key, known) = ((question, first, readings.count()), || {
            self.agreements.lock().expect("it is held only briefly")
        });
        if let Some(&agreed) = known().get(&key) {
            return agreed;
        }
        let expected = answer(self.object(first));
        let agreed = readings.iter().all(|&id| answer(self.object(id)) == expected);
        known().insert(key, agreed);
        agreed
    }

    /// Whether an object at `address` can be among those whose name is a placeholder.
    pub fn may_hide(&self, address: Address<'_>) -> bool {
        address.name.known().is_none()
            || self.shelf(address.group, address.kind).is_some_and(|shelf| shelf.has_open_name)
    }

    /// Two objects that state no namespace share one if they are applied together.
    pub fn same_namespace(&self, a: &Object<'_>, b: &Object<'_>) -> Answer {
        let both_unstated = !a.namespace.is_stated() && !b.namespace.is_stated();
        if both_unstated && a.unit == b.unit { Answer::Yes } else { a.namespace.equals(&b.namespace) }
    }

    /// Whether `a` and `b` are evidently applied together. Plain folders side by side may not be.
    pub fn applied_together(&self, a: &Object<'_>, b: &Object<'_>) -> bool {
        let [one, other] = [a, b].map(|object| self.places.site(object.id));
        let nested =
            path::below(&one.folder, &other.folder).or(path::below(&other.folder, &one.folder)).is_some();
        a.unit == b.unit && (!one.is_loose || nested)
    }

    fn shelf<'s>(&'s self, group: &'s str, kind: &'s str) -> Option<&'s Shelf<'a>> {
        let shelves: &'s FxHashMap<(&'s str, &'s str), Shelf<'a>> = &self.shelves;
        shelves.get(&(group, kind))
    }
}

impl Resources for Inventory<'_> {
    fn describe(&self, id: ResourceId) -> Description {
        match self.as_terraformed(id).map(Terraformed::place) {
            Some(it) => Description {
                name: it.address.clone(),
                namespace: None,
                name_span: it.span,
                kind_span: it.span,
            },
            None => self.object(id).describe(),
        }
    }

    fn paths(&self, id: ResourceId) -> [&str; 2] {
        [self.file_of(id), &self.unit_of(id).path]
    }
}

/// With `are_together`, the settings say that even loose files are applied together.
fn site_of_object(input: &Input, object: &Object<'_>, firsts: Firsts, are_together: bool) -> Site {
    let (unit, context) = (input.unit(object.unit), &input.manifests[object.id.index()].context);
    Site {
        cluster: context.cluster,
        unit: object.unit,
        folder: context.folder.clone(),
        file: unit.kind.is_plain().then_some(object.node.span.file),
        is_loose: unit.is_loose() && !are_together,
        is_certain: object.made_by.is_none_or(|resource| resource.certain),
        first_of_name: firsts.of_name,
        first_copy: firsts.copy,
        has_known_namespace: object.namespace.known().is_some(),
    }
}

fn add_terraform_sites(input: &Input, terraformed: &[Terraformed<'_>], sites: &mut Vec<Site>) {
    let mut firsts = FxHashMap::default();
    for of_root in terraformed.chunk_by(|a, b| a.unit == b.unit) {
        let unit = input.unit(of_root[0].unit);
        // A provider's cluster says where Kubernetes objects go, and nothing of what is made in Google Cloud.
        let is_of_provider = of_root[0].root.cluster.is_some()
            && input.cluster_of(unit).is_some_and(|it| !it.naming.in_settings);
        // A plan may be that of a root beside it, which then has the same resources.
        let may_repeat = unit.kind == UnitKind::Plan && input.roots.len() > 1;
        let folder: std::sync::Arc<str> =
            if unit.path == "." { "".into() } else { unit.path.as_str().into() };
        for resource in of_root {
            let first = *firsts.entry(resource.likeness()).or_insert(ResourceId(sites.len() as u32));
            sites.push(Site {
                cluster: unit.cluster.filter(|_| !is_of_provider),
                unit: resource.unit,
                folder: folder.clone(),
                file: None,
                is_loose: false,
                is_certain: !may_repeat && resource.resource().is_none_or(|resource| resource.certain),
                first_of_name: first,
                first_copy: first,
                has_known_namespace: false,
            });
        }
    }
}
