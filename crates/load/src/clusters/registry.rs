//! The clusters of one run, under each name that the input has for them.

use iamgate_model::{Cluster, ClusterId};
use iamgate_syntax::{Node, path};
use rustc_hash::FxHashMap;

use crate::argocd::IN_CLUSTER;
use crate::group::Group;
use crate::layout::Layout;
use crate::values::entry_of;

/// Those of the settings come first, in their order.
pub(crate) struct Clusters {
    all: Vec<Cluster>,
    by_name: FxHashMap<String, ClusterId>,
    /// By the folder of a Flux root, or by the one that holds the deployers of a cluster with no name.
    by_folder: FxHashMap<String, ClusterId>,
    /// The name that an Argo CD cluster Secret gives each server.
    names_of_servers: FxHashMap<String, String>,
}

impl Clusters {
    pub fn new(layout: &dyn Layout) -> Self {
        let all = layout.clusters();
        let by_name =
            all.iter().zip(0..).filter_map(|(it, id)| Some((it.name.clone()?, ClusterId(id)))).collect();
        Self { all, by_name, by_folder: FxHashMap::default(), names_of_servers: FxHashMap::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Those that the settings give `place`.
    pub fn at(&self, layout: &dyn Layout, place: &str) -> Vec<ClusterId> {
        layout.clusters_at(place).into_iter().map(|at| ClusterId(at as u32)).collect()
    }

    /// Those that the settings give `group`. One chart serves every cluster, and its value files tell them apart.
    pub fn of_group(&self, layout: &dyn Layout, group: &Group) -> Vec<ClusterId> {
        let places = group.value_files.iter().rev().chain([&group.path]);
        places.map(|place| self.at(layout, place)).find(|it| !it.is_empty()).unwrap_or_default()
    }

    pub fn name(&self, id: ClusterId) -> Option<&str> {
        self.all[id.0 as usize].name.as_deref()
    }

    /// Joins a name and a server, if `object` is an Argo CD cluster Secret that gives both.
    pub fn learn_from(&mut self, object: &Node) {
        if object.str_at(&["metadata", "labels", "argocd.argoproj.io/secret-type"]) != Some("cluster") {
            return;
        }
        let field = |key| Some(entry_of(object, key)?.as_str()?.to_owned());
        if let Some((server, name)) =
            field("server").zip(field("name")).filter(|(server, _)| server != IN_CLUSTER)
        {
            self.names_of_servers.insert(server.trim_end_matches('/').into(), name);
        }
    }

    /// The cluster that the run is about. If the settings list any, it must be one of those.
    pub fn chosen(&mut self, layout: &dyn Layout) -> Option<ClusterId> {
        let name = layout.chosen_cluster()?;
        (self.by_name.contains_key(name) || layout.clusters().is_empty()).then(|| self.named(name))
    }

    fn named(&mut self, name: &str) -> ClusterId {
        *self.by_name.entry(name.into()).or_insert_with(|| {
            self.all.push(Cluster {
                name: Some(name.into()),
                pool: pool_in_name(name),
                ..Cluster::default()
            });
            ClusterId(self.all.len() as u32 - 1)
        })
    }

    /// The cluster that Terraform's providers are pointed at. If the settings list clusters, it must be one of those.
    pub fn of_providers(&mut self, layout: &dyn Layout, name: &str) -> Option<ClusterId> {
        let listed = layout.clusters();
        let short = name.rsplit('_').next().filter(|short| {
            listed.iter().any(|it| it.name.as_deref() == Some(short) && it.pool == pool_in_name(name))
        });
        let name = short.unwrap_or(name);
        (self.by_name.contains_key(name) || listed.is_empty()).then(|| self.named(name))
    }

    /// The cluster that an Application's destination gives by `name`.
    pub fn of_argo_name(&mut self, name: &str) -> ClusterId {
        let id = self.named(name);
        self.all[id.0 as usize].naming.by_argo_name = true;
        id
    }

    /// The cluster that an Application's destination gives by `server`.
    pub fn of_argo_server(&mut self, server: &str) -> ClusterId {
        let server = server.trim_end_matches('/');
        let id = match self.names_of_servers.get(server).cloned() {
            Some(name) => self.of_argo_name(&name),
            None => self.named(server),
        };
        self.all[id.0 as usize].naming.by_argo_server = true;
        id
    }

    /// The cluster of the Flux root at `folder`, which is called `name`.
    pub fn of_flux_root(&mut self, folder: &str, name: &str) -> ClusterId {
        let id = self.named(path::shown(name));
        self.all[id.0 as usize].naming.by_flux_root = true;
        self.by_folder.insert(folder.into(), id);
        id
    }

    /// The cluster that the deployers in `folder` run in, whichever that is.
    pub fn of_folder(&mut self, folder: &str) -> ClusterId {
        let id = self.by_folder.get(folder).copied().unwrap_or_else(|| self.unnamed());
        *self.by_folder.entry(folder.into()).or_insert(id)
    }

    /// A cluster that may be any of the others.
    pub fn unnamed(&mut self) -> ClusterId {
        self.all.push(Cluster::default());
        ClusterId(self.all.len() as u32 - 1)
    }

    /// The clusters, sorted by their naming as the model needs them, and the new id of each old one.
    pub fn finish(self) -> (Vec<Cluster>, Vec<ClusterId>) {
        let mut numbered: Vec<(Cluster, usize)> = self.all.into_iter().zip(0..).collect();
        numbered.sort_by(|(a, _), (b, _)| (a.naming, &a.name).cmp(&(b.naming, &b.name)));
        let mut ids = vec![ClusterId(0); numbered.len()];
        for (new, (_, old)) in numbered.iter().enumerate() {
            ids[*old] = ClusterId(new as u32);
        }
        (numbered.into_iter().map(|(cluster, _)| cluster).collect(), ids)
    }
}

/// `gcloud` calls a cluster `gke_PROJECT_LOCATION_NAME`, and `argocd cluster add` keeps that name.
fn pool_in_name(name: &str) -> Option<String> {
    let ["gke", project, _, _] = name.split('_').collect::<Vec<_>>()[..] else { return None };
    Some(format!("{project}.svc.id.goog"))
}
