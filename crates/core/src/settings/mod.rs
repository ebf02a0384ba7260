//! What the files cannot say: versions, defaults, how they are deployed, and what the team wants.

mod cluster;
mod file;
mod paths;
mod policy;
mod reader;

use std::collections::BTreeMap;

pub use cluster::Cluster;
use iamgate_catalog::Version;
use iamgate_load::Orderer;
use paths::Anchor;
pub use paths::Glob;
pub use policy::{Level, Override, Profile, RuleName};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::finding::{Family, Severity};
use crate::guardrails::Guardrails;

/// Settings for iamgate, kept in `.iamgate.yaml`. Paths are relative to that file.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Settings {
    /// The version of this format.
    #[schemars(range(min = 1, max = 1))]
    pub version: Option<u32>,
    /// Built-in settings that these add to.
    pub profile: Option<Profile>,
    /// The installed Config Connector release.
    #[schemars(with = "Option<String>")]
    pub kcc_version: Option<Version>,
    /// The Argo CD release; by default the newest.
    #[schemars(with = "Option<String>")]
    pub argocd_version: Option<Version>,
    /// The namespace of objects that state none.
    pub namespace: Option<String>,
    /// The project of resources whose object and Namespace name none.
    pub project: Option<String>,
    /// The deployer; by default it follows from the input.
    pub orderer: Option<Orderer>,
    /// The input is final and is all there is.
    pub complete: bool,
    /// The least severity that fails a check; by default `error`.
    pub fail_on: Option<Severity>,
    /// Files and folders to pass over.
    pub exclude: Vec<Glob>,
    /// A severity, or `off`, for each rule or family.
    pub rules: BTreeMap<RuleName, Level>,
    /// Settings for some paths. Later entries win.
    pub overrides: Vec<Override>,
    /// What the organization forbids or requires.
    pub guardrails: Guardrails,
    /// The clusters that units go to. By default they follow from Argo CD destinations and Flux roots.
    pub clusters: Vec<Cluster>,
    /// How to render Helm charts. A chart that is listed twice is rendered twice.
    pub charts: Vec<Chart>,
    /// How to run Terraform's roots. A root that is listed twice is evaluated twice.
    pub terraform: Vec<TerraformRun>,
    /// Files or folders of CRDs that add to the built-in schemas or override them.
    #[serde(rename = "crds")]
    pub crd_paths: Vec<String>,
    /// A file of known findings, which are then not reported.
    #[serde(rename = "baseline")]
    pub baseline_path: Option<String>,
    /// Where the file lies.
    #[serde(skip)]
    anchor: Anchor,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Chart {
    /// The chart's folder.
    pub path: String,
    /// Value files; later ones win.
    #[serde(default)]
    pub values: Vec<String>,
    /// The release's name; by default it is unknown.
    pub release: Option<String>,
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct TerraformRun {
    /// The root's folder.
    pub path: String,
    /// Variable files; later ones win.
    #[serde(default)]
    pub var_files: Vec<String>,
    /// By default, each one that the code names.
    pub workspace: Option<String>,
}

impl Settings {
    /// Lets what `stronger` states win, except for its general guardrails.
    pub(crate) fn override_with(&mut self, stronger: Self) {
        for entry in &mut self.overrides {
            entry.namespace.take_if(|_| stronger.namespace.is_some());
            entry.project.take_if(|_| stronger.project.is_some());
        }
        self.profile = stronger.profile.or(self.profile);
        self.kcc_version = stronger.kcc_version.or(self.kcc_version);
        self.argocd_version = stronger.argocd_version.or(self.argocd_version);
        self.namespace = stronger.namespace.or(self.namespace.take());
        self.project = stronger.project.or(self.project.take());
        self.orderer = stronger.orderer.or(self.orderer);
        self.complete |= stronger.complete;
        self.fail_on = stronger.fail_on.or(self.fail_on);
        self.exclude.extend(stronger.exclude);
        // What is set for every path must also beat what was set for some.
        for rules in self.overrides.iter_mut().map(|entry| &mut entry.rules).chain([&mut self.rules]) {
            rules.retain(|name, _| !stronger.rules.keys().any(|other| other.covers(name)));
        }
        self.rules.extend(stronger.rules);
        self.overrides.extend(stronger.overrides);
        self.charts.extend(stronger.charts);
        self.terraform.extend(stronger.terraform);
        for cluster in &mut self.clusters {
            cluster.kcc_version.take_if(|_| stronger.kcc_version.is_some());
        }
        self.clusters.retain(|own| stronger.clusters.iter().all(|other| other.name != own.name));
        self.clusters.extend(stronger.clusters);
    }

    /// Whether `exclude` covers a source's path.
    pub(crate) fn excludes(&self, path: &str) -> bool {
        !self.exclude.is_empty() && Glob::cover(&self.exclude, &self.relative(path))
    }

    /// The overrides that cover a source's path, the strongest first.
    pub(crate) fn overrides_for(&self, path: &str) -> impl Iterator<Item = &Override> + use<'_> {
        let path = if self.overrides.is_empty() { String::new() } else { self.relative(path) };
        self.overrides.iter().rev().filter(move |entry| Glob::cover(&entry.paths, &path))
    }

    /// Whether `entry` covers a source's path.
    pub(crate) fn is_under(&self, entry: &Override, path: &str) -> bool {
        Glob::cover(&entry.paths, &self.relative(path))
    }

    /// The level that is set for `rule` at `path`. A rule's own name wins over its family's.
    pub(crate) fn level(&self, rule: &str, family: Family, path: &str) -> Option<Level> {
        let profile = self.profile.map(|profile| &profile.settings().rules);
        let tables = self.overrides_for(path).map(|entry| &entry.rules).chain([&self.rules]).chain(profile);
        let mut tables = tables.filter(|table| !table.is_empty());
        tables.find_map(|table| table.get(rule).or_else(|| table.get(&*family.to_string()))).copied()
    }

    /// The guardrails that hold in every cluster: these settings' own, and their profile's.
    pub(crate) fn general_guardrails(&self) -> impl Iterator<Item = &Guardrails> {
        [&self.guardrails].into_iter().chain(self.profile.map(|profile| &profile.settings().guardrails))
    }

    /// The least severity that fails a check.
    pub fn threshold(&self) -> Severity {
        self.fail_on.or_else(|| self.profile?.settings().fail_on).unwrap_or(Severity::Error)
    }
}
