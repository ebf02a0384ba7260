//! Where resources lie: which are near each other, and which are alternatives.
//!
//! A repository often holds one object several times, once for each environment. Seen from another
//! object, only the nearest of those alternatives counts.

use std::sync::Arc;

use iamgate_syntax::FileId;

/// Within a unit one neighbour on each side would do. Units can lie inside each other's folders.
const NEIGHBOURS: usize = 8;

/// Resources are numbered unit by unit, and within a unit in the order of their folders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceId(pub u32);

impl ResourceId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What is applied together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnitId(pub u32);

#[derive(Debug)]
pub struct Site {
    pub unit: UnitId,
    pub folder: Arc<str>,
    pub file: FileId,
    /// The first resource with the same kind and name.
    pub namesake: ResourceId,
    /// The first resource with the same kind, name and namespace.
    pub original: ResourceId,
    pub namespace_known: bool,
}

#[derive(Debug, Default)]
pub struct Places {
    sites: Vec<Site>,
    /// For each original that has alternatives: it and them, in order.
    alternatives: rustc_hash::FxHashMap<ResourceId, Vec<ResourceId>>,
}

impl Places {
    pub fn with_capacity(resources: usize) -> Self {
        Self { sites: Vec::with_capacity(resources), ..Self::default() }
    }

    pub fn push(&mut self, site: Site) {
        let id = ResourceId(self.sites.len() as u32);
        if site.original != id {
            self.alternatives.entry(site.original).or_insert_with(|| vec![site.original]).push(id);
        }
        self.sites.push(site);
    }

    pub fn site(&self, id: ResourceId) -> &Site {
        &self.sites[id.index()]
    }

    pub fn same_unit(&self, a: ResourceId, b: ResourceId) -> bool {
        self.site(a).unit == self.site(b).unit
    }

    /// Greater is nearer.
    pub fn closeness(&self, a: ResourceId, b: ResourceId) -> impl Ord + Copy + use<> {
        let (a, b) = (self.site(a), self.site(b));
        let shared = a.folder.split('/').zip(b.folder.split('/')).take_while(|(a, b)| a == b).count();
        (a.unit == b.unit, shared, a.folder == b.folder, a.file == b.file)
    }

    /// The nearest to `from` of `sorted`. By the numbering, it is among `from`'s neighbours there.
    pub fn nearest(&self, from: ResourceId, sorted: &[ResourceId]) -> Option<ResourceId> {
        let after = sorted.partition_point(|&id| id < from);
        match &sorted[after.saturating_sub(NEIGHBOURS)..sorted.len().min(after + NEIGHBOURS)] {
            [only] => Some(*only),
            neighbours => neighbours.iter().copied().max_by_key(|&id| self.closeness(from, id)),
        }
    }

    /// Whether `other` counts for `from`: no alternative of it is nearer.
    pub fn sees(&self, from: ResourceId, other: ResourceId) -> bool {
        let nearest =
            self.alternatives.get(&self.site(other).original).and_then(|all| self.nearest(from, all));
        nearest.is_none_or(|nearest| self.closeness(from, nearest) <= self.closeness(from, other))
    }

    /// Whether an alternative of `other` in another folder is as near to `from`, so that either may
    /// be the one that is meant.
    pub fn is_tied(&self, from: ResourceId, other: ResourceId) -> bool {
        let Some(all) = self.alternatives.get(&self.site(other).original) else { return false };
        let at = all.partition_point(|&id| id < other);
        all[at.saturating_sub(1)..all.len().min(at + 2)].iter().any(|&rival| {
            self.site(rival).folder != self.site(other).folder
                && self.closeness(from, rival) == self.closeness(from, other)
        })
    }

    /// Whether `a` and `b` are certainly two objects, and not copies of one.
    pub fn distinct(&self, a: ResourceId, b: ResourceId) -> bool {
        let (a, b) = (self.site(a), self.site(b));
        a.namesake != b.namesake || (a.original != b.original && a.namespace_known && b.namespace_known)
    }

    /// Whether `a` and `b` are two objects that can be live at once: neither lies beside a copy of
    /// the other.
    pub fn coexist(&self, a: ResourceId, b: ResourceId) -> bool {
        self.distinct(a, b) && self.sees(a, b) && self.sees(b, a)
    }

    /// Each set of resources that share a kind, a name and a namespace.
    pub fn copies(&self) -> impl Iterator<Item = &[ResourceId]> {
        self.alternatives.values().map(Vec::as_slice)
    }
}
