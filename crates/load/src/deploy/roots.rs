//! The deployers to start from, and the clusters that Flux's roots stand for.

use std::collections::{BTreeMap, BTreeSet};

use iamgate_syntax::{Node, path};
use rustc_hash::{FxHashMap, FxHashSet};

use super::written::{Holder, Written};
use super::{Kind, application};
use crate::clusters::{Clusters, Served};
use crate::files::Files;
use crate::repository::Repository;

pub(super) struct Roots {
    /// The deployers that each holder has, and whether one that lies elsewhere seems to apply them.
    by_holder: BTreeMap<Holder, (Vec<Node>, bool)>,
    pub served: Served,
}

/// A folder that a written deployer names.
struct Reach<'h> {
    holder: &'h Holder,
    name: &'h str,
    is_flux: bool,
    folder: String,
    is_recursive: bool,
}

impl Roots {
    pub fn find(
        files: &Files<'_>,
        repository: &Repository,
        written: &Written,
        clusters: &mut Clusters,
    ) -> Self {
        let deployers = written.objects(files, |object| Kind::of(object).is_some());
        let reaches = Vec::from_iter(
            deployers.iter().flat_map(|(holder, it)| Reach::all(files, repository, holder, it)),
        );
        let mut by_folder = FxHashMap::<&str, Vec<&Reach<'_>>>::default();
        reaches.iter().for_each(|reach| by_folder.entry(&reach.folder).or_default().push(reach));
        let is_reached = |holder: &Holder| {
            let folders = [holder.place()].into_iter().chain(path::ancestors(holder.place()));
            let mut candidates = folders.filter_map(|folder| by_folder.get(folder)).flatten();
            candidates.any(|reach| reach.holder != holder && reach.applies(repository, holder))
        };

        let mut by_holder = BTreeMap::<Holder, (Vec<Node>, bool)>::new();
        for (holder, object) in &deployers {
            by_holder
                .entry(holder.clone())
                .or_insert_with(|| (Vec::new(), is_reached(holder)))
                .0
                .push(object.clone());
        }
        let unreached = Vec::from_iter(reaches.iter().filter(|it| it.is_flux && !by_holder[it.holder].1));
        let mut served = Served::default();
        for (folder, name) in flux_roots(repository, &unreached) {
            if files.layout.clusters_at(folder).is_empty() {
                served.add(folder, clusters.of_flux_root(folder, name));
            }
        }
        Self { by_holder, served }
    }

    pub fn unreached(&self) -> impl Iterator<Item = (&Holder, &[Node])> {
        self.by_holder
            .iter()
            .filter(|(_, (_, is_reached))| !is_reached)
            .map(|(holder, (all, _))| (holder, &all[..]))
    }

    pub fn reached(&self) -> impl Iterator<Item = (&Holder, &[Node])> {
        self.by_holder
            .iter()
            .filter(|(_, (_, is_reached))| *is_reached)
            .map(|(holder, (all, _))| (holder, &all[..]))
    }
}

impl<'h> Reach<'h> {
    fn all(files: &Files<'_>, repository: &Repository, holder: &'h Holder, object: &'h Node) -> Vec<Self> {
        let (name, file) =
            (object.str_at(&["metadata", "name"]).unwrap_or_default(), &files.input.source(object.span).path);
        let is_flux = Kind::of(object) == Some(Kind::Kustomization);
        let reach = |source: &Node| {
            let is_bootstrap = source.str_at(&["sourceRef", "name"]) == Some(super::flux::BOOTSTRAP);
            let wanted = source.str_at(&["path"]).or(is_flux.then_some(""))?;
            let (_, folder) = repository.locate(files, wanted, file, is_bootstrap)?;
            let is_recursive = is_flux || source.at(&["directory", "recurse"]).is_some_and(Node::is_true);
            Some(Self { holder, name, is_flux, folder, is_recursive })
        };
        match is_flux {
            true => Vec::from_iter(object.get("spec").and_then(reach)),
            false => application::sources_of(object).iter().filter_map(reach).collect(),
        }
    }

    fn applies(&self, repository: &Repository, holder: &Holder) -> bool {
        if repository.has_kustomization(&self.folder) {
            return *holder == Holder::Kustomization(self.folder.clone());
        }
        let is_inside = path::below(&self.folder, holder.place()).is_some();
        match holder {
            Holder::File(_) => is_inside && (self.is_recursive || holder.folder() == self.folder),
            _ => is_inside && self.is_flux,
        }
    }
}

/// The folder of each Flux root, with the name of its cluster. A root that Flux has set up applies itself.
fn flux_roots<'r>(repository: &Repository, unreached: &[&'r Reach<'_>]) -> Vec<(&'r str, &'r str)> {
    let bootstrapped = unreached.iter().filter(|it| it.applies(repository, it.holder));
    let mut folders: BTreeSet<&str> = bootstrapped.map(|it| &*it.folder).collect();
    if folders.is_empty() {
        folders = inferred_roots(unreached);
    }
    let mut uses = FxHashMap::<&str, usize>::default();
    folders.iter().for_each(|folder| *uses.entry(path::name(folder)).or_default() += 1);
    let name = |folder| if uses[path::name(folder)] == 1 { path::name(folder) } else { folder };
    folders.iter().map(|&folder| (folder, name(folder))).collect()
}

/// The folders of the Kustomizations that no other reaches. One that deploys only what lies below it is more
/// likely one application's than a cluster's, unless another folder has a Kustomization of the same name.
fn inferred_roots<'r>(unreached: &[&'r Reach<'_>]) -> BTreeSet<&'r str> {
    let mut folders_by_name = FxHashMap::<&str, FxHashSet<&str>>::default();
    for reach in unreached {
        folders_by_name.entry(reach.name).or_default().insert(reach.holder.folder());
    }
    let shows_cluster = |it: &&&Reach<'_>| {
        path::below(it.holder.folder(), &it.folder).is_none() || folders_by_name[it.name].len() > 1
    };
    unreached.iter().filter(shows_cluster).map(|it| it.holder.folder()).collect()
}
