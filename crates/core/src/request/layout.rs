//! What a request says about how the repository is deployed.

use iamgate_load::{Defaults, HelmRelease, Layout};
use iamgate_model::{Cluster, Naming};
use iamgate_syntax::path;
use iamgate_terraform::Choice;
use iamgate_terraform::plan::Side;

use super::Request;
use crate::settings::Chart;

impl Request {
    /// Whether `exclude` covers a source's path. With a base it must in both revisions, so that a change
    /// cannot hide itself.
    pub fn excludes(&self, path: &str) -> bool {
        self.settings.excludes(path) && self.base.as_ref().is_none_or(|base| base.request.excludes(path))
    }

    /// The ways in which `charts` and `values` say to render the chart in a folder.
    pub fn releases_of(&self, chart: &str) -> Vec<HelmRelease> {
        let release = |name: String, namespace, value_files| {
            let mut release = HelmRelease::default();
            (release.chart, release.name) = (chart.into(), name);
            (release.namespace, release.value_files) = (namespace, value_files);
            release
        };
        let is_listed = |entry: &&Chart| path::normalise(&entry.path) == self.settings.relative(chart);
        let mut listed = self.settings.charts.iter().filter(is_listed).map(|entry| {
            let value_files = entry.values.iter().map(|file| self.settings.resolve(file)).collect();
            release(entry.release.clone().unwrap_or_default(), entry.namespace.clone(), value_files)
        });
        if self.values.is_empty() {
            return listed.collect();
        }
        let first = listed.next().unwrap_or_default();
        vec![release(first.name, first.namespace, self.values.clone())]
    }

    /// The request whose clusters count. To list them for the first time changes nothing about what is deployed.
    fn with_clusters(&self) -> &Self {
        self.later.as_deref().filter(|_| self.settings.clusters.is_empty()).unwrap_or(self)
    }
}

impl Layout for Request {
    fn asks_for(&self, path: &str) -> bool {
        let Self { changed, builds_all, .. } = self.later.as_deref().unwrap_or(self);
        let mut from_here = changed.range(path.to_owned()..).take_while(|file| file.starts_with(path));
        *builds_all
            || self.is_complete()
            || from_here.any(|file| file == path || path::below(path, file).is_some())
    }

    fn is_complete(&self) -> bool {
        self.settings.complete
    }

    fn excludes(&self, path: &str) -> bool {
        Self::excludes(self, path)
    }

    fn relative(&self, path: &str) -> String {
        self.settings.relative(path)
    }

    fn defaults(&self, path: &str, cluster: Option<&str>) -> Defaults<'_> {
        let settings = &self.settings;
        let by_flag = self.flags.iter().rev().find_map(|flags| flags.settings.project.as_deref());
        let of_cluster =
            || settings.clusters.iter().find(|it| Some(&*it.name) == cluster)?.project.as_deref();
        let namespace = settings.overrides_for(path).find_map(|entry| entry.namespace.as_deref());
        let project = settings.overrides_for(path).find_map(|entry| entry.project.as_deref());
        let later = self.later.as_ref().map(|later| later.defaults(path, cluster)).unwrap_or_default();
        Defaults {
            namespace: namespace.or(settings.namespace.as_deref()).or(later.namespace),
            project: project
                .or(by_flag)
                .or_else(of_cluster)
                .or(settings.project.as_deref())
                .or(later.project),
        }
    }

    fn releases_of(&self, chart: &str) -> Vec<HelmRelease> {
        Self::releases_of(self, chart)
    }

    fn terraform_runs(&self) -> Vec<Choice> {
        // To list roots for the first time says how they have been run.
        let settings =
            &self.later.as_deref().filter(|_| self.settings.terraform.is_empty()).unwrap_or(self).settings;
        let listed = settings.terraform.iter().map(|run| Choice {
            folder: Some(settings.resolve(&run.path)),
            variable_files: run.var_files.iter().map(|file| settings.resolve(file)).collect(),
            workspace: run.workspace.clone(),
        });
        let variable_files = self.var_files.iter().map(|file| path::normalise(file)).collect();
        listed.chain([Choice { folder: None, variable_files, workspace: self.workspace.clone() }]).collect()
    }

    fn side_of_plans(&self) -> Side {
        if self.is_of_base { Side::Before } else { Side::After }
    }

    fn clusters(&self) -> Vec<Cluster> {
        let naming = Naming { in_settings: true, ..Naming::default() };
        let listed = self.with_clusters().settings.clusters.iter();
        listed
            .map(|it| Cluster {
                name: Some(it.name.clone()),
                pool: it.pool(),
                release: it.kcc_version,
                naming,
            })
            .collect()
    }

    fn clusters_at(&self, path: &str) -> Vec<usize> {
        self.with_clusters().settings.clusters_at(path)
    }

    fn chosen_cluster(&self) -> Option<&str> {
        self.cluster.as_deref()
    }
}
