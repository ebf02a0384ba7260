//! Where each resource lies, and so which others it can mean by a name.
//!
//! A repository often holds one object several times, once for each environment. These are *copies*. A name means
//! the copies that are applied with the resource that uses it. If none is, it has one *reading* for each copy
//! that may be in the same cluster.

use std::ops::Range;
use std::sync::Arc;

use iamgate_syntax::FileId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::cluster::{Cluster, ClusterId, Naming};

/// One Kubernetes object, or one instance of a Terraform resource.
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
    pub cluster: Option<ClusterId>,
    pub unit: UnitId,
    pub folder: Arc<str>,
    /// The plain file that holds it. What is built lies in no file.
    pub file: Option<FileId>,
    /// Its unit is only the plain files that no other took, and nothing says that those are applied together.
    pub is_loose: bool,
    /// It exists whatever the values of unknown variables are.
    pub is_certain: bool,
    /// The first resource with the same kind and name.
    pub first_of_name: ResourceId,
    /// The first resource with the same kind, name and namespace.
    pub first_copy: ResourceId,
    pub has_known_namespace: bool,
}

/// The smallest thing that two resources are known to share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    File,
    Folder,
    Unit,
    Cluster,
    /// They may or may not be in one cluster.
    Unknown,
    /// They are in different clusters.
    Apart,
}

impl Distance {
    /// Whether the two certainly go to the same cluster.
    pub fn is_together(self) -> bool {
        self <= Self::Cluster
    }
}

/// An item of a list that is [sorted](Places::sort) by where its resources lie.
pub trait Placed {
    fn resource(&self) -> ResourceId;
}

impl Placed for ResourceId {
    fn resource(&self) -> ResourceId {
        *self
    }
}

/// The items of a list that are nearest to some resource. All are equally near.
pub struct Readings<'l, T> {
    pub distance: Distance,
    /// The one to show in a message.
    pub shown: &'l T,
    runs: SmallVec<[&'l [T]; 2]>,
}

impl<'l, T> Readings<'l, T> {
    pub fn count(&self) -> usize {
        self.runs.iter().map(|run| run.len()).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = &'l T> + use<'l, T> {
        self.runs.clone().into_iter().flatten()
    }
}

/// The numbers of a resource's cluster, unit, folder and file.
type Position = [u32; 4];

/// The cluster number of resources whose cluster is unknown.
const NO_CLUSTER: u32 = u32::MAX;

#[derive(Debug)]
pub struct Places<'a> {
    clusters: &'a [Cluster],
    /// The numbers of the clusters that are named in each way.
    namings: Vec<(Naming, Range<u32>)>,
    sites: Vec<Site>,
    positions: Vec<Position>,
    /// For each resource that is the first of several copies, all of them.
    copies: FxHashMap<ResourceId, Vec<ResourceId>>,
}

impl<'a> Places<'a> {
    /// `clusters` are sorted by their naming, and the sites of one folder of one unit follow each other.
    pub fn new(clusters: &'a [Cluster], sites: Vec<Site>) -> Self {
        let mut namings = Vec::new();
        for run in clusters.chunk_by(|a, b| a.naming == b.naming) {
            let start = namings.last().map_or(0, |(_, numbers): &(_, Range<u32>)| numbers.end);
            namings.push((run[0].naming, start..start + run.len() as u32));
        }
        let (mut positions, mut copies) = (Vec::with_capacity(sites.len()), FxHashMap::default());
        let mut folders = FxHashMap::default();
        for run in sites.chunk_by(|a, b| (a.unit, &a.folder) == (b.unit, &b.folder)) {
            let next = folders.len() as u32;
            let folder = *folders.entry((run[0].unit, &run[0].folder)).or_insert(next);
            for site in run {
                let id = ResourceId(positions.len() as u32);
                let cluster = site.cluster.map_or(NO_CLUSTER, |cluster| cluster.0);
                positions.push([cluster, site.unit.0, folder, site.file.unwrap_or_default().0]);
                if site.first_copy != id {
                    copies.entry(site.first_copy).or_insert_with(|| vec![site.first_copy]).push(id);
                }
            }
        }
        for all in copies.values_mut() {
            all.sort_by_key(|id| positions[id.index()]);
        }
        Self { clusters, namings, sites, positions, copies }
    }

    pub fn site(&self, id: ResourceId) -> &Site {
        &self.sites[id.index()]
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = ResourceId> + use<> {
        (0..self.sites.len() as u32).map(ResourceId)
    }

    pub fn clusters(&self) -> &'a [Cluster] {
        self.clusters
    }

    pub fn cluster(&self, id: ResourceId) -> Option<&'a Cluster> {
        Some(&self.clusters[self.site(id).cluster?.0 as usize])
    }

    pub fn cluster_name(&self, id: ResourceId) -> Option<&'a str> {
        self.cluster(id)?.name.as_deref()
    }

    /// "the cluster prod", for a message about a resource that is in another cluster than some other.
    pub fn other_cluster(&self, id: ResourceId) -> String {
        self.cluster_name(id).map_or("another cluster".into(), |name| format!("the cluster {name}"))
    }

    pub fn same_unit(&self, a: ResourceId, b: ResourceId) -> bool {
        self.site(a).unit == self.site(b).unit
    }

    pub fn distance(&self, a: ResourceId, b: ResourceId) -> Distance {
        let shared = self.positions[a.index()].iter().zip(self.positions[b.index()]);
        match (shared.take_while(|(a, b)| *a == b).count(), self.cluster(a), self.cluster(b)) {
            (4, ..) => Distance::File,
            (3, ..) => Distance::Folder,
            (2, ..) if !self.site(a).is_loose => Distance::Unit,
            (1 | 2, Some(_), _) => Distance::Cluster,
            (0, Some(one), Some(other)) if one.naming.tells_apart(other.naming) => Distance::Apart,
            _ => Distance::Unknown,
        }
    }

    pub(crate) fn position(&self, id: ResourceId) -> Position {
        self.positions[id.index()]
    }

    /// Puts `list` in the order that the methods below need.
    pub fn sort<T: Placed>(&self, list: &mut [T]) {
        list.sort_by_key(|item| self.position(item.resource()));
    }

    /// Every item of `sorted`, those that are together with `from` first. Among the others, those in nearby
    /// folders come first, so that a message shows a likely one.
    pub fn outward<'l, T: Placed>(
        &self,
        from: ResourceId,
        sorted: &'l [T],
    ) -> impl Iterator<Item = &'l T> + use<'l, '_, 'a, T> {
        let start = sorted.partition_point(|item| self.position(item.resource()) < self.position(from));
        let (mut before, mut after) = sorted.split_at(start);
        let remoteness = move |item: &T| {
            let folders = self.site(from).folder.split('/').zip(self.site(item.resource()).folder.split('/'));
            (
                self.distance(from, item.resource()),
                std::cmp::Reverse(folders.take_while(|(a, b)| a == b).count()),
            )
        };
        std::iter::from_fn(move || match (before.last(), after.first()) {
            (Some(earlier), Some(later)) if remoteness(later) <= remoteness(earlier) => {
                after.split_off_first()
            }
            (Some(_), _) => before.split_off_last(),
            (None, _) => after.split_off_first(),
        })
    }

    /// The items of `sorted` that are nearest to `from`, even if all are in other clusters.
    pub fn nearest<'l, T: Placed>(&self, from: ResourceId, sorted: &'l [T]) -> Option<Readings<'l, T>> {
        let shown = self.outward(from, sorted).next()?;
        let distance = self.distance(from, shown.resource());
        let depth = match distance {
            _ if sorted.len() == 1 => 0,
            Distance::File => 4,
            Distance::Folder => 3,
            Distance::Unit => 2,
            Distance::Cluster => 1,
            Distance::Unknown | Distance::Apart => {
                let possible = self.in_other_clusters(from, sorted, Distance::Unknown);
                let Some(first) = possible.first() else {
                    return Some(Readings { distance, shown, runs: [sorted][..].into() });
                };
                let shown = if distance == Distance::Unknown { shown } else { &first[0] };
                return Some(Readings { distance: Distance::Unknown, shown, runs: possible });
            }
        };
        let own = &self.positions[from.index()][..depth];
        let start = sorted.partition_point(|item| &self.positions[item.resource().index()][..depth] < own);
        let end = sorted.partition_point(|item| &self.positions[item.resource().index()][..depth] <= own);
        Some(Readings { distance, shown, runs: [&sorted[start..end]][..].into() })
    }

    /// What `from` can mean among `sorted`, for things that are looked up within a cluster.
    pub fn in_reach<'l, T: Placed>(&self, from: ResourceId, sorted: &'l [T]) -> Option<Readings<'l, T>> {
        self.nearest(from, sorted).filter(|readings| readings.distance != Distance::Apart)
    }

    /// The items of `sorted` that are certainly in other clusters than `from`.
    pub fn apart<'l, T: Placed>(
        &self,
        from: ResourceId,
        sorted: &'l [T],
    ) -> impl Iterator<Item = &'l T> + use<'l, T> {
        self.in_other_clusters(from, sorted, Distance::Apart).into_iter().flatten()
    }

    /// The stretches of `sorted` whose clusters are at `distance` from that of `from`: unknown, or apart.
    fn in_other_clusters<'l, T: Placed>(
        &self,
        from: ResourceId,
        sorted: &'l [T],
        distance: Distance,
    ) -> SmallVec<[&'l [T]; 2]> {
        let start_of =
            |cluster: u32| sorted.partition_point(|item| self.position(item.resource())[0] < cluster);
        let own_naming = self.cluster(from).map(|cluster| cluster.naming).unwrap_or_default();
        let own = self.position(from)[0];
        let mut runs = SmallVec::<[&[T]; 2]>::new();
        for (naming, numbers) in &self.namings {
            if naming.tells_apart(own_naming) != (distance == Distance::Apart) {
                continue;
            }
            let (start, end) = (start_of(numbers.start), start_of(numbers.end));
            match numbers.contains(&own) {
                true => runs.extend([&sorted[start..start_of(own)], &sorted[start_of(own + 1)..end]]),
                false => runs.push(&sorted[start..end]),
            }
        }
        if distance == Distance::Unknown {
            runs.push(&sorted[start_of(NO_CLUSTER)..]);
        }
        runs.retain(|run| !run.is_empty());
        runs
    }

    /// The copies of `id` that `from` can mean, if there are any besides `id`.
    pub fn copies_for(&self, from: ResourceId, id: ResourceId) -> Option<Readings<'_, ResourceId>> {
        self.nearest(from, self.copies.get(&self.site(id).first_copy)?)
    }

    /// Whether `other` counts for `from`. It does not if a copy of it is together with `from`, and nearer.
    pub fn sees(&self, from: ResourceId, other: ResourceId) -> bool {
        let distance = self.distance(from, other);
        let has_nearer_copy = || {
            let copies = self.copies.get(&self.site(other).first_copy)?;
            let nearest = self.distance(from, *self.outward(from, copies).next()?);
            Some(nearest.is_together() && nearest < distance)
        };
        distance == Distance::File || has_nearer_copy() != Some(true)
    }

    /// Whether `a` and `b` are certainly not copies of one object.
    pub fn distinct(&self, a: ResourceId, b: ResourceId) -> bool {
        let (a, b) = (self.site(a), self.site(b));
        a.first_of_name != b.first_of_name
            || (a.first_copy != b.first_copy && a.has_known_namespace && b.has_known_namespace)
    }

    /// Each set of resources that share a kind, a name and a namespace.
    pub fn copies(&self) -> impl Iterator<Item = &[ResourceId]> {
        self.copies.values().map(Vec::as_slice)
    }
}
