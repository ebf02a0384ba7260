//! All the objects of a run, and the ways to find one.

mod installation;
mod kinds;
mod near;
mod project;

use std::sync::OnceLock;

use iamgate_model::{Answer, Places, ResourceId, Site, UnitId, Value};
use iamgate_syntax::path;
use iamgate_syntax::words::Typos;
pub(crate) use installation::{CONTEXT, INSTALLATION};
pub(crate) use kinds::Kinds;
pub(crate) use near::Near;
pub(crate) use project::{last_segment, reads_project_annotation};
use rustc_hash::FxHashMap;

use crate::load::Input;
use crate::object::Object;
use crate::release::Release;
use crate::{Settings, UnitKind, parallel};

pub(crate) struct Inventory<'a> {
    pub input: &'a Input,
    pub objects: &'a [Object<'a>],
    pub kinds: &'a Kinds<'a>,
    pub settings: &'a Settings,
    pub release: Release,
    pub places: Places,
    /// By API group and kind.
    shelves: FxHashMap<(&'a str, &'a str), Shelf<'a>>,
}

/// Nearly always one.
type Ids = smallvec::SmallVec<[ResourceId; 4]>;

/// The objects of one kind. Every list is sorted.
#[derive(Default)]
struct Shelf<'a> {
    all: Vec<ResourceId>,
    by_name: FxHashMap<&'a str, Ids>,
    by_address: FxHashMap<(&'a str, &'a str), Ids>,
    /// By name, those whose namespace is not known.
    floating: FxHashMap<&'a str, Ids>,
    /// Those that an overlay renamed, by unit and by their name in their own file.
    renamed: FxHashMap<(UnitId, &'a str), ResourceId>,
    /// Some name is a placeholder, and so may turn out to be any.
    has_open_name: bool,
    typos: OnceLock<Typos<'a>>,
    by_resource_id: OnceLock<FxHashMap<&'a str, Ids>>,
}

impl<'a> Shelf<'a> {
    /// With it, for each object: the first one of its name, and the first at its address.
    fn new(
        all: Vec<ResourceId>,
        objects: &'a [Object<'a>],
        input: &'a Input,
    ) -> (Self, Vec<[ResourceId; 2]>) {
        let mut shelf = Self::default();
        shelf.by_name.reserve(all.len());
        shelf.by_address.reserve(all.len());
        let shelve = |&id: &ResourceId| {
            let (object, original_name) =
                (&objects[id.index()], input.manifests[id.index()].original_name.as_deref());
            let add = |list: &mut Ids| {
                list.push(id);
                if object.name.is_stated() { list[0] } else { id }
            };
            let name = object.name.text();
            if object.namespace.known().is_none() {
                add(shelf.floating.entry(name).or_default());
            }
            shelf.renamed.extend(original_name.map(|original| ((object.unit, original), id)));
            shelf.has_open_name |= object.name.is_stated() && object.name.known().is_none();
            [
                add(shelf.by_name.entry(name).or_default()),
                add(shelf.by_address.entry((object.namespace.text(), name)).or_default()),
            ]
        };
        let firsts = all.iter().map(shelve).collect();
        (Self { all, ..shelf }, firsts)
    }
}

/// A kind, a namespace and a name.
#[derive(Clone, Copy)]
pub(crate) struct Address<'v> {
    pub group: &'v str,
    pub kind: &'v str,
    pub namespace: &'v Value,
    pub name: &'v Value,
}

impl<'a> Inventory<'a> {
    pub fn new(
        input: &'a Input,
        objects: &'a [Object<'a>],
        kinds: &'a Kinds<'a>,
        settings: &'a Settings,
        release: Release,
    ) -> Self {
        let mut by_kind = FxHashMap::<_, Vec<ResourceId>>::default();
        objects
            .iter()
            .for_each(|object| by_kind.entry((object.group, object.kind)).or_default().push(object.id));
        let mut firsts = vec![[ResourceId(0); 2]; objects.len()];
        let mut shelves = FxHashMap::default();
        for (kind, (shelf, found)) in
            parallel::map(by_kind, |(kind, all)| (kind, Shelf::new(all, objects, input)))
        {
            shelf.all.iter().zip(found).for_each(|(id, found)| firsts[id.index()] = found);
            shelves.insert(kind, shelf);
        }
        let mut places = Places::with_capacity(objects.len());
        for ((object, manifest), [namesake, original]) in objects.iter().zip(&input.manifests).zip(firsts) {
            let (unit, folder, file) =
                (object.unit, manifest.context.folder.clone(), manifest.node.span.file);
            let namespace_known = object.namespace.known().is_some();
            places.push(Site { unit, folder, file, namesake, original, namespace_known });
        }
        Self { input, objects, kinds, settings, release, places, shelves }
    }

    pub fn object(&self, id: ResourceId) -> &'a Object<'a> {
        &self.objects[id.index()]
    }

    pub fn all<'s>(&'s self, group: &'s str, kind: &'s str) -> impl Iterator<Item = &'a Object<'a>> + 's {
        self.shelf(group, kind).into_iter().flat_map(|shelf| &shelf.all).map(|&id| self.object(id))
    }

    pub fn count(&self, group: &str, kind: &str) -> usize {
        self.shelf(group, kind).map_or(0, |shelf| shelf.all.len())
    }

    /// The objects of one of Config Connector's kinds.
    pub fn of_kind<'s>(&'s self, kind: &'s str) -> impl Iterator<Item = &'a Object<'a>> + 's {
        self.all(self.kinds.group(kind), kind)
    }

    /// The object at `address`, nearest to `from` first. A namespace that is not known matches any.
    pub fn find(&self, from: ResourceId, address: Address<'_>) -> Option<&'a Object<'a>> {
        let shelf = self.shelf(address.group, address.kind)?;
        let name = Some(address.name.text()).filter(|name| !name.is_empty())?;
        let nearest = |ids: Option<&Ids>| self.places.nearest(from, ids?);
        let exact = nearest(shelf.by_address.get(&(address.namespace.text(), name)));
        let found = match exact {
            Some(id) if self.places.same_unit(from, id) => exact,
            _ => {
                let loose =
                    if address.namespace.known().is_some() { &shelf.floating } else { &shelf.by_name };
                [nearest(loose.get(name)), exact]
                    .into_iter()
                    .flatten()
                    .max_by_key(|&id| self.places.closeness(from, id))
            }
        };
        // The name of an object that this unit renamed does not mean its copy in another unit.
        let unit = self.object(from).unit;
        found
            .map(|id| self.object(id))
            .filter(|found| found.unit == unit || !shelf.renamed.contains_key(&(unit, name)))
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

    /// The Namespace that `object` lives in.
    pub fn namespace_of(&self, object: &Object<'_>) -> Option<&'a Object<'a>> {
        let named = self.shelf("", "Namespace")?.by_name.get(object.namespace.text())?;
        self.places
            .nearest(object.id, named)
            .filter(|_| object.namespace.is_stated())
            .map(|id| self.object(id))
    }

    /// Whether `a` and `b` are evidently applied together. Plain folders side by side may not be.
    pub fn applied_together(&self, a: &Object<'_>, b: &Object<'_>) -> bool {
        let (unit, folders) =
            (self.input.unit(a.unit), [a, b].map(|object| &*self.places.site(object.id).folder));
        let nested = path::below(folders[0], folders[1]).or(path::below(folders[1], folders[0])).is_some();
        let stated = self.settings.complete || self.settings.orderer.is_some() || unit.deployed_by.is_some();
        a.unit == b.unit && (unit.kind != UnitKind::Files || stated || nested)
    }

    fn shelf<'s>(&'s self, group: &'s str, kind: &'s str) -> Option<&'s Shelf<'a>> {
        let shelves: &'s FxHashMap<(&'s str, &'s str), Shelf<'a>> = &self.shelves;
        shelves.get(&(group, kind))
    }
}
