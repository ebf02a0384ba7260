//! Finds the resources that claim the same thing in Google Cloud, and can be live at once.

use std::hash::Hash;

use crate::places::{Distance, Placed, Places, ResourceId};
use crate::value::digest;

/// Items, each with what it claims and the resource that makes the claim.
pub struct Claims<'p, T> {
    places: &'p Places<'p>,
    /// Sorted by what is claimed. Within that the copies of one resource follow each other.
    sorted: Vec<Claim<T>>,
}

struct Claim<T> {
    what: u64,
    first_copy: ResourceId,
    resource: ResourceId,
    item: T,
}

impl<T> Placed for Claim<T> {
    fn resource(&self) -> ResourceId {
        self.resource
    }
}

impl<'p, T> Claims<'p, T> {
    pub fn new(places: &'p Places<'p>, claims: impl IntoIterator<Item = (impl Hash, ResourceId, T)>) -> Self {
        let claim = |(what, resource, item)| Claim {
            what: digest(what),
            first_copy: places.site(resource).first_copy,
            resource,
            item,
        };
        let mut sorted: Vec<Claim<T>> = claims.into_iter().map(claim).collect();
        sorted.sort_by_key(|claim| (claim.what, claim.first_copy, places.position(claim.resource)));
        Self { places, sorted }
    }

    pub fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }

    /// The claims to `what` that other resources than `from` and its copies make, and that can be live beside it.
    /// Those of another environment cannot: each of the two lies beside a copy of the other.
    pub fn beside(&self, what: impl Hash, from: ResourceId) -> impl Iterator<Item = &T> {
        let places = self.places;
        self.by_copies(digest(what))
            .filter(move |copies| places.distinct(from, copies[0].resource))
            .filter_map(move |copies| places.nearest(from, copies))
            .flat_map(|readings| readings.iter())
            .filter(move |claim| {
                places.distance(from, claim.resource) == Distance::Apart
                    || (places.sees(from, claim.resource) && places.sees(claim.resource, from))
            })
            .map(|claim| &claim.item)
    }

    /// The claims to `what` that other clusters make, by a copy of `from` or by anything else.
    pub fn in_other_clusters(&self, what: impl Hash, from: ResourceId) -> impl Iterator<Item = &T> {
        let copies = self.places.site(from).cluster.map(|_| self.by_copies(digest(what)));
        copies
            .into_iter()
            .flatten()
            .flat_map(move |copies| self.places.apart(from, copies))
            .map(|it| &it.item)
    }

    fn by_copies(&self, what: u64) -> impl Iterator<Item = &[Claim<T>]> {
        let mut rest = &self.sorted[self.sorted.partition_point(|claim| claim.what < what)..];
        std::iter::from_fn(move || {
            let first = rest.first().filter(|first| first.what == what)?;
            let end = rest.partition_point(|it| (it.what, it.first_copy) == (what, first.first_copy));
            rest.split_off(..end)
        })
    }
}
