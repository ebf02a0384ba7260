//! The objects of one kind, by their names.

use std::sync::OnceLock;

use iamgate_load::Input;
use iamgate_model::{Places, ResourceId, UnitId};
use iamgate_syntax::words::Typos;
use rustc_hash::FxHashMap;

use crate::object::Object;

/// Nearly always one.
pub(super) type Ids = smallvec::SmallVec<[ResourceId; 4]>;

#[derive(Default)]
pub(super) struct Shelf<'a> {
    pub all: Vec<ResourceId>,
    /// All of them again, in the order that [`Places`] needs, like the lists below.
    pub by_place: Vec<ResourceId>,
    pub by_name: FxHashMap<&'a str, Ids>,
    /// By namespace and name, those whose name another has too. Most names are had once, and need no second index.
    namesakes: FxHashMap<(&'a str, &'a str), Ids>,
    /// By name, those whose namespace is not known.
    pub in_unknown_namespace: FxHashMap<&'a str, Ids>,
    /// Those that an overlay renamed, by unit and by their name in their own file.
    pub renamed: FxHashMap<(UnitId, &'a str), ResourceId>,
    /// Some name is a placeholder, and so may turn out to be any.
    pub has_open_name: bool,
    pub typos: OnceLock<Typos<'a>>,
    pub by_resource_id: OnceLock<FxHashMap<&'a str, Ids>>,
}

/// The first object with the name of some object, and the first with its namespace too.
#[derive(Clone, Copy)]
pub(super) struct Firsts {
    pub of_name: ResourceId,
    pub copy: ResourceId,
}

impl<'a> Shelf<'a> {
    /// The shelf of the objects `all`, and the firsts for each of them.
    pub fn new(all: Vec<ResourceId>, objects: &'a [Object<'a>], input: &'a Input) -> (Self, Vec<Firsts>) {
        let mut shelf = Self::default();
        shelf.by_name.reserve(all.len());
        let firsts = all.iter().map(|id| shelf.add(&objects[id.index()], objects, input)).collect();
        (Self { by_place: all.clone(), all, ..shelf }, firsts)
    }

    fn add(&mut self, object: &'a Object<'a>, objects: &'a [Object<'a>], input: &'a Input) -> Firsts {
        let (id, name) = (object.id, object.name.text());
        // An object with no name is a copy of none.
        let add_to = |list: &mut Ids| {
            list.push(id);
            if object.name.is_stated() { list[0] } else { id }
        };
        if object.namespace.known().is_none() {
            add_to(self.in_unknown_namespace.entry(name).or_default());
        }
        if let Some(original) = &input.manifests[id.index()].original_name {
            self.renamed.insert((object.unit, original), id);
        }
        self.has_open_name |= object.name.is_stated() && object.name.known().is_none();
        let named = self.by_name.entry(name).or_default();
        let of_name = add_to(named);
        if let [first, _] = named[..] {
            self.namesakes.insert((objects[first.index()].namespace.text(), name), Ids::from_slice(&[first]));
        }
        let has_namesake = named.len() > 1;
        let copy = if has_namesake {
            add_to(self.namesakes.entry((object.namespace.text(), name)).or_default())
        } else {
            id
        };
        Firsts { of_name, copy }
    }

    /// Those with this namespace and name.
    pub fn at<'s>(&'s self, namespace: &'s str, name: &'s str, objects: &[Object<'_>]) -> Option<&'s Ids> {
        let named = self.by_name.get(name)?;
        let namesakes: &'s FxHashMap<(&'s str, &'s str), Ids> = &self.namesakes;
        match named[..] {
            [only] => (objects[only.index()].namespace.text() == namespace).then_some(named),
            _ => namesakes.get(&(namespace, name)),
        }
    }

    /// Sorts the lists by place.
    pub fn sort(&mut self, places: &Places<'_>) {
        places.sort(&mut self.by_place);
        let lists = self.by_name.values_mut().chain(self.namesakes.values_mut());
        lists.chain(self.in_unknown_namespace.values_mut()).for_each(|ids| places.sort(ids));
    }
}
