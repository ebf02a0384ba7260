//! Finds the clusters that deployers deploy to.
//!
//! Most name none, and deploy to the cluster that they are themselves applied to. That is the cluster of the
//! deployer that reaches them, and so on up to a root.

use std::collections::{BTreeMap, BTreeSet};

use iamgate_model::ClusterId;
use iamgate_syntax::path;
use rustc_hash::{FxHashMap, FxHashSet};

use super::registry::Clusters;
use crate::deployments::{Deployment, Destination};
use crate::layout::Layout;
use crate::unit::Orderer;

/// The folders all of whose content Flux applies, and the clusters that it applies them to.
#[derive(Default)]
pub(crate) struct Served(FxHashMap<String, BTreeSet<ClusterId>>);

impl Served {
    pub fn at(&self, place: &str) -> Vec<ClusterId> {
        let folders = [place].into_iter().chain(path::ancestors(place));
        let clusters: BTreeSet<ClusterId> =
            folders.filter_map(|it| self.0.get(it)).flatten().copied().collect();
        clusters.into_iter().collect()
    }

    fn nearest(&self, place: &str) -> impl Iterator<Item = ClusterId> {
        [place]
            .into_iter()
            .chain(path::ancestors(place))
            .find_map(|it| self.0.get(it))
            .into_iter()
            .flatten()
            .copied()
    }
}

/// Gives each deployment its cluster, with a copy for each if it has several. Those that then deploy the same in
/// the same way are one.
pub(crate) fn place_deployments(
    deployments: Vec<Deployment>,
    layout: &dyn Layout,
    clusters: &mut Clusters,
) -> (Vec<Deployment>, Served) {
    let parents = parents(&deployments);
    let mut served = Served::default();
    for (folder, name) in flux_roots(&deployments, &parents) {
        if layout.clusters_at(&folder).is_empty() {
            let cluster = clusters.of_flux_root(&folder, &name);
            served.0.entry(folder).or_default().insert(cluster);
        }
    }
    let known = vec![None; deployments.len()];
    let mut resolver =
        Resolver { deployments: &deployments, parents: &parents, layout, clusters, roots: &served, known };
    let targets: Vec<Vec<ClusterId>> = (0..deployments.len()).map(|at| resolver.targets(at)).collect();

    let (mut placed, mut seen) = (Vec::<Deployment>::new(), FxHashMap::default());
    for (deployment, targets) in deployments.into_iter().zip(targets) {
        if deployment.takes_all_below() {
            served.0.entry(deployment.folder.clone()).or_default().extend(&targets);
        }
        for cluster in targets.iter().copied().map(Some).chain(targets.is_empty().then_some(None)) {
            let at = *seen.entry((deployment.what_is_deployed(), cluster)).or_insert(placed.len());
            if at == placed.len() {
                placed.push(Deployment { cluster, ..deployment.clone() });
            }
            placed[at].names.push(deployment.deployer.name.clone());
        }
    }
    (placed, served)
}

/// For each deployment, the deployments that apply its object. A root that Flux has set up applies its own.
fn parents(deployments: &[Deployment]) -> Vec<Vec<usize>> {
    let mut by_folder = FxHashMap::<&str, Vec<usize>>::default();
    deployments.iter().enumerate().for_each(|(at, it)| by_folder.entry(&it.folder).or_default().push(at));
    let of = |child: &Deployment| {
        let folders = [child.holder.place()].into_iter().chain(path::ancestors(child.holder.place()));
        let candidates = folders.filter_map(|folder| by_folder.get(folder)).flatten().copied();
        candidates.filter(|&at| deployments[at].applies(&child.holder)).collect()
    };
    deployments.iter().map(of).collect()
}

/// The folder of each Flux root, with the name of its cluster.
fn flux_roots(deployments: &[Deployment], parents: &[Vec<usize>]) -> BTreeMap<String, String> {
    let flux = || deployments.iter().enumerate().filter(|(_, it)| it.deployer.orderer == Orderer::Flux);
    let bootstrapped = flux().filter(|(at, _)| parents[*at] == [*at]);
    let mut folders: BTreeSet<&str> = bootstrapped.map(|(_, it)| &*it.folder).collect();
    if folders.is_empty() {
        let unreached: Vec<&Deployment> =
            flux().filter(|(at, _)| parents[*at].is_empty()).map(|(_, it)| it).collect();
        folders = inferred_roots(&unreached);
    }
    let mut uses = FxHashMap::<&str, usize>::default();
    folders.iter().for_each(|folder| *uses.entry(path::name(folder)).or_default() += 1);
    let name = |folder| if uses[path::name(folder)] == 1 { path::name(folder) } else { folder };
    folders.iter().map(|&folder| (folder.into(), name(folder).into())).collect()
}

/// The folders of the Kustomizations that no other reaches. One that deploys only what lies below it is more
/// likely one application's than a cluster's, unless another folder has a Kustomization of the same name.
fn inferred_roots<'d>(unreached: &[&'d Deployment]) -> BTreeSet<&'d str> {
    let mut folders_by_name = FxHashMap::<&str, FxHashSet<&str>>::default();
    for deployment in unreached {
        folders_by_name.entry(&deployment.deployer.name).or_default().insert(deployment.holder.folder());
    }
    let shows_cluster = |it: &&&Deployment| {
        path::below(it.holder.folder(), &it.folder).is_none() || folders_by_name[&*it.deployer.name].len() > 1
    };
    unreached.iter().filter(shows_cluster).map(|it| it.holder.folder()).collect()
}

struct Resolver<'r> {
    deployments: &'r [Deployment],
    parents: &'r [Vec<usize>],
    layout: &'r dyn Layout,
    clusters: &'r mut Clusters,
    roots: &'r Served,
    known: Vec<Option<Vec<ClusterId>>>,
}

impl Resolver<'_> {
    /// The clusters that the deployment `at` deploys to.
    fn targets(&mut self, at: usize) -> Vec<ClusterId> {
        if let Some(known) = &self.known[at] {
            return known.clone();
        }
        // Deployers can apply each other.
        self.known[at] = Some(Vec::new());
        let deployment = &self.deployments[at];
        let own = match &deployment.destination {
            Destination::Name(name) => vec![self.clusters.of_argo_name(name)],
            Destination::Server(server) => vec![self.clusters.of_argo_server(server)],
            Destination::Here => self.homes(at),
            Destination::Unknown => Vec::new(),
        };
        let stated = self.clusters.at(self.layout, &deployment.folder);
        let agreed: Vec<ClusterId> = stated.iter().copied().filter(|cluster| own.contains(cluster)).collect();
        let targets = [agreed, stated, own].into_iter().find(|it| !it.is_empty()).unwrap_or_default();
        self.known[at] = Some(targets.clone());
        targets
    }

    /// The clusters that the object of the deployment `at` is applied to.
    fn homes(&mut self, at: usize) -> Vec<ClusterId> {
        let holder = &self.deployments[at].holder;
        let mut homes = BTreeSet::from_iter(self.clusters.at(self.layout, holder.place()));
        if homes.is_empty() {
            homes.extend(self.parents[at].iter().flat_map(|&parent| self.targets(parent)));
        }
        if homes.is_empty() {
            homes.extend(self.roots.nearest(holder.place()));
        }
        if homes.is_empty() {
            homes.insert(self.clusters.of_folder(holder.folder()));
        }
        homes.into_iter().collect()
    }
}
