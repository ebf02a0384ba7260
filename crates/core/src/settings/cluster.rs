//! The clusters that the settings list.

use iamgate_catalog::Version;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Glob, Settings};
use crate::guardrails::Guardrails;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cluster {
    /// It also matches an Argo CD destination's `name` or `server`, and the folder of a Flux root.
    pub name: String,
    /// The units that go to it. A unit that several clusters list goes to each.
    #[serde(default)]
    pub paths: Vec<Glob>,
    /// Its project. Resources whose object and Namespace name none are made there too.
    pub project: Option<String>,
    /// Its workload pool; by default that of `project`.
    pub pool: Option<String>,
    /// The Config Connector release that it runs.
    #[schemars(with = "Option<String>")]
    pub kcc_version: Option<Version>,
    /// What is forbidden or required there, besides the general guardrails.
    #[serde(default)]
    pub guardrails: Guardrails,
}

impl Cluster {
    pub(crate) fn pool(&self) -> Option<String> {
        // A project such as `example.com:app` must be given its pool outright.
        let of_project =
            || Some(format!("{}.svc.id.goog", self.project.as_ref().filter(|it| !it.contains(':'))?));
        self.pool.clone().or_else(of_project)
    }
}

impl Settings {
    /// The positions of the clusters whose `paths` cover a source's path.
    pub(crate) fn clusters_at(&self, path: &str) -> Vec<usize> {
        if self.clusters.is_empty() {
            return Vec::new();
        }
        let path = self.relative(path);
        let covers = |at: &usize| {
            let paths = &self.clusters[*at].paths;
            Glob::cover(paths, &path) || paths.iter().any(|glob| matches!(&*glob.written, "." | "./" | "/"))
        };
        (0..self.clusters.len()).filter(covers).collect()
    }

    /// The first mistake among the clusters: the position of the entry, its key, and what is wrong.
    pub(super) fn cluster_mistake(&self) -> Option<(usize, &'static str, String)> {
        let mut names = rustc_hash::FxHashSet::default();
        self.clusters.iter().enumerate().find_map(|(at, cluster)| match &cluster.pool {
            _ if cluster.name.is_empty() => Some((at, "name", "a cluster needs a name".into())),
            _ if !names.insert(&cluster.name) => {
                Some((at, "name", format!("there are two clusters `{}`", cluster.name)))
            }
            Some(pool) if !pool.ends_with(".id.goog") => {
                Some((at, "pool", format!("`{pool}` is not a workload pool, such as `acme.svc.id.goog`")))
            }
            _ => None,
        })
    }
}
