//! The objects that files and kustomizations give before any deployer has a say.

use iamgate_kustomize::{Loader, Resource};
use iamgate_syntax::{FileId, Node, path};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::files::Files;
use crate::group::Group;
use crate::paths::below;
use crate::unit::UnitKind;

/// What a deployer can take.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Holder {
    /// The path of a plain file.
    File(String),
    /// The folder of a kustomization.
    Kustomization(String),
    Chart(String),
}

impl Holder {
    pub fn place(&self) -> &str {
        let (Self::File(place) | Self::Kustomization(place) | Self::Chart(place)) = self;
        place
    }

    pub fn folder(&self) -> &str {
        if let Self::File(file) = self { path::parent(file) } else { self.place() }
    }
}

pub(super) struct Written {
    groups: Vec<Group>,
    /// Each file that a group has read, sorted by path.
    files: Vec<(String, FileId)>,
    /// For each plain file, its group and the positions of its objects there.
    plain: FxHashMap<FileId, (usize, Vec<usize>)>,
}

impl Written {
    pub fn new(sources: &Files<'_>, groups: Vec<Group>) -> Self {
        let mut plain = FxHashMap::default();
        for (at, group) in groups.iter().enumerate().filter(|(_, group)| group.kind.is_plain()) {
            plain.extend(group.files.iter().map(|&file| (file, (at, Vec::new()))));
            for (position, resource) in group.resources.iter().enumerate() {
                plain.entry(resource.node.span.file).or_insert((at, Vec::new())).1.push(position);
            }
        }
        let read =
            groups.iter().filter(|group| group.kind != UnitKind::Stream).flat_map(|group| &group.files);
        let ids: FxHashSet<FileId> = read.copied().collect();
        let mut files = Vec::from_iter(ids.into_iter().map(|id| (sources.source(id).path.clone(), id)));
        files.sort_unstable();
        Self { groups, files, plain }
    }

    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// Each object that `is_wanted`, with what holds it.
    pub fn objects(&self, files: &Files<'_>, is_wanted: impl Fn(&Node) -> bool) -> Vec<(Holder, Node)> {
        let mut all = Vec::new();
        for group in &self.groups {
            for node in group.resources.iter().map(|it| &it.node).filter(|node| is_wanted(node)) {
                let holder = match group.kind {
                    UnitKind::Kustomization => Holder::Kustomization(group.path.clone()),
                    _ => Holder::File(files.source(node.span.file).path.clone()),
                };
                all.push((holder, node.clone()));
            }
        }
        all
    }

    pub fn files_in(&self, folder: &str) -> &[(String, FileId)] {
        below(&self.files, folder, |(path, _)| path)
    }

    /// The objects of a file that no kustomization lists.
    pub fn plain_objects(&self, file: FileId) -> Option<impl Iterator<Item = Resource>> {
        let (group, positions) = self.plain.get(&file)?;
        Some(positions.iter().map(|&at| self.groups[*group].resources[at].clone()))
    }

    /// What is left once deployers have taken theirs.
    pub fn without(mut self, files: &Files<'_>, taken: &FxHashSet<Holder>) -> Vec<Group> {
        let is_taken =
            |&(_, id): &&(String, FileId)| taken.contains(&Holder::File(files.source(*id).path.clone()));
        let ids: FxHashSet<FileId> = self.files.iter().filter(is_taken).map(|(_, id)| *id).collect();
        self.groups.retain(|it| {
            it.kind != UnitKind::Kustomization || !taken.contains(&Holder::Kustomization(it.path.clone()))
        });
        for group in self.groups.iter_mut().filter(|group| group.kind.is_plain()) {
            group.resources.retain(|resource| !ids.contains(&resource.node.span.file));
            group.files.retain(|file| !ids.contains(file));
        }
        self.groups
    }
}
