//! What a name that matches nothing was probably meant to be.

use iamgate_model::{ResourceId, Value};
use iamgate_syntax::words::Typos;
use rustc_hash::FxHashMap;

use super::shelf::Ids;
use super::{Address, Inventory};
use crate::object::Object;

pub enum Near<'a> {
    /// The object is in another cluster.
    OtherCluster(&'a Object<'a>),
    /// The object is in another namespace.
    Elsewhere(&'a Object<'a>),
    /// The name is this object's `resourceID`.
    ResourceId(&'a Object<'a>),
    Typo(&'a Object<'a>),
    /// An overlay gave the object another name.
    Renamed(&'a Object<'a>),
}

impl<'a> Near<'a> {
    pub fn object(&self) -> &'a Object<'a> {
        match *self {
            Self::OtherCluster(object)
            | Self::Elsewhere(object)
            | Self::ResourceId(object)
            | Self::Typo(object)
            | Self::Renamed(object) => object,
        }
    }
}

impl<'a> Inventory<'a> {
    /// For an `address` that [`Inventory::find`] does not find.
    pub fn near_miss(&self, from: ResourceId, address: Address<'_>) -> Option<Near<'a>> {
        let shelf = self.shelf(address.group, address.kind)?;
        let name = address.name.known()?;
        let nearest = |ids: &Ids| self.places.in_reach(from, ids).map(|all| self.object(*all.shown));
        let beside = |object: &&Object<'_>| {
            object.id != from && object.namespace.equals(address.namespace).is_possible()
        };

        if let Some(&renamed) = shelf.renamed.get(&(self.places.site(from).unit, name)) {
            return Some(Near::Renamed(self.object(renamed)));
        }
        let by_resource_id = shelf.by_resource_id.get_or_init(|| {
            let mut index = FxHashMap::<_, Ids>::default();
            for &id in &shelf.by_place {
                if let Some(resource_id) = self.object(id).node.str_at(&["spec", "resourceID"]) {
                    index.entry(resource_id).or_default().push(id);
                }
            }
            index
        });
        if let Some(object) = by_resource_id.get(name).and_then(nearest).filter(beside) {
            return Some(Near::ResourceId(object));
        }
        let same_name = shelf.by_name.get(name);
        if let Some((all, nearest)) = same_name.and_then(|all| Some((all, nearest(all)?))) {
            // A name that many namespaces use says nothing about where it was meant.
            let in_its_namespace = shelf.at(nearest.namespace.text(), name, self.objects).map(Ids::len);
            if in_its_namespace == Some(all.len()) || self.places.same_unit(from, nearest.id) {
                return Some(Near::Elsewhere(nearest));
            }
        }
        let same_address =
            [shelf.at(address.namespace.text(), name, self.objects), shelf.in_unknown_namespace.get(name)];
        if let Some(&other) =
            same_address.into_iter().flatten().find_map(|all| self.places.apart(from, all).next())
        {
            return Some(Near::OtherCluster(self.object(other)));
        }
        let typos = shelf.typos.get_or_init(|| Typos::new(shelf.by_name.keys().copied()));
        let named =
            |name| self.find(from, Address { name: &Value::derived(name, address.name.span), ..address });
        typos.of(name).into_iter().filter_map(named).find(|object| object.id != from).map(Near::Typo)
    }
}
