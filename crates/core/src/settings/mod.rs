//! What the files cannot say: versions, defaults, how they are deployed, and what the team wants.

mod crds;
mod earlier;
mod file;
pub(crate) mod loosening;
mod paths;
mod policy;

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

pub use crds::Crds;
pub use earlier::{SettingsChange, SettingsFiles};
use iamgate_catalog::Version;
use paths::Anchor;
pub use paths::Glob;
pub use policy::{Guardrails, Level, Override, Profile, RuleName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Base, Baseline, HelmRelease, Severity};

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
    /// How to render Helm charts. A chart that is listed twice is rendered twice.
    pub charts: Vec<Chart>,
    /// Files or folders of CRDs that add to the built-in schemas or override them.
    #[serde(rename = "crds")]
    pub crd_paths: Vec<String>,
    /// A file of known findings, which are then not reported.
    #[serde(rename = "baseline")]
    pub baseline_path: Option<String>,

    /// What the host read from `crd_paths`.
    #[serde(skip)]
    pub crds: Crds,
    /// What the host read from `baseline_path`.
    #[serde(skip)]
    pub baseline: Baseline,
    /// Value files, as the host names files, for every chart. They replace those named anywhere else.
    #[serde(skip)]
    pub values: Vec<String>,
    /// The earlier revision, which the `change` rules compare with.
    #[serde(skip)]
    pub base: Option<Arc<Base>>,
    /// Report only the findings that `base` does not have.
    #[serde(skip)]
    pub new_only: bool,
    /// Also report what this Config Connector release would break or change.
    #[serde(skip)]
    pub upgrade_to: Option<Version>,
    /// Work out [`Summary::accepted_by`](crate::Summary::accepted_by).
    #[serde(skip)]
    pub list_releases: bool,
    #[serde(skip)]
    more_guardrails: Vec<Guardrails>,
    #[serde(skip)]
    anchor: Anchor,
    /// What has won over the settings file, and must win over the base's too.
    #[serde(skip)]
    flags: Vec<Self>,
    /// In the settings of a base, the present ones. They fill in the defaults that the base leaves unknown.
    #[serde(skip)]
    later: Option<Box<Self>>,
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

impl Settings {
    /// Lets what `stronger` states win, as flags win over the file.
    pub fn override_with(&mut self, stronger: Self) {
        self.flags.push(stronger.clone());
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
        self.values.extend(stronger.values);
        if stronger.crds.catalog.given().next().is_some() {
            self.crds = stronger.crds;
        }
        self.more_guardrails.extend(stronger.more_guardrails);
        self.more_guardrails.push(stronger.guardrails);
    }

    /// Whether `exclude` covers a source's path. With a base it must in both revisions, so that a change
    /// cannot hide itself.
    pub fn excludes(&self, path: &str) -> bool {
        self.lists_as_excluded(path) && self.base.as_ref().is_none_or(|base| base.settings.excludes(path))
    }

    pub(crate) fn lists_as_excluded(&self, path: &str) -> bool {
        !self.exclude.is_empty() && Glob::cover(&self.exclude, &self.relative(path))
    }

    fn overrides_for(&self, path: &str) -> impl Iterator<Item = &Override> {
        let path = if self.overrides.is_empty() { String::new() } else { self.relative(path) };
        self.overrides.iter().rev().filter(move |entry| Glob::cover(&entry.paths, &path))
    }

    pub(crate) fn has_override(&self, path: &str) -> bool {
        self.overrides_for(path).next().is_some()
    }

    /// The default namespace and project at `path`.
    pub(crate) fn defaults(&self, path: &str) -> (Option<&str>, Option<&str>) {
        let namespace = self.overrides_for(path).find_map(|entry| entry.namespace.as_deref());
        let project = self.overrides_for(path).find_map(|entry| entry.project.as_deref());
        let later = self.later.as_ref().map(|later| later.defaults(path)).unwrap_or_default();
        (namespace.or(self.namespace.as_deref()).or(later.0), project.or(self.project.as_deref()).or(later.1))
    }

    /// The level that is set for `rule` at `path`. A rule's own name wins over its family's.
    pub(crate) fn level(&self, rule: &str, family: crate::Family, path: &str) -> Option<Level> {
        let profile = self.profile.map(|profile| &profile.settings().rules);
        let mut tables = self
            .overrides_for(path)
            .map(|entry| &entry.rules)
            .chain([&self.rules])
            .chain(profile)
            .filter(|table| !table.is_empty());
        let level =
            tables.find_map(|table| table.get(rule).or_else(|| table.get(&*family.to_string()))).copied();
        match self.base.as_ref().filter(|_| rule == loosening::RULE) {
            // A change has no say over the finding about its own settings, except to raise it.
            Some(base) => base.settings.level(rule, family, path).or(Some(Level::Warning)).max(level),
            None => level,
        }
    }

    /// These settings' guardrails, and their profile's.
    pub(crate) fn all_guardrails(&self) -> impl Iterator<Item = &Guardrails> + Clone {
        [&self.guardrails]
            .into_iter()
            .chain(&self.more_guardrails)
            .chain(self.profile.map(|profile| &profile.settings().guardrails))
    }

    /// The least severity that fails a check.
    pub fn threshold(&self) -> Severity {
        self.fail_on.or_else(|| self.profile?.settings().fail_on).unwrap_or(Severity::Error)
    }

    /// The ways in which `charts` and `values` say to render the chart in a folder.
    pub fn releases_of(&self, chart: &str) -> Vec<HelmRelease> {
        let release = |entry: &Chart| HelmRelease {
            chart: chart.into(),
            name: entry.release.clone().unwrap_or_default(),
            namespace: entry.namespace.clone(),
            value_files: entry.values.iter().map(|file| self.resolve(file)).collect(),
            ..HelmRelease::default()
        };
        let listed = |entry: &&Chart| iamgate_syntax::path::normalise(&entry.path) == self.relative(chart);
        let mut releases: Vec<HelmRelease> = self.charts.iter().filter(listed).map(release).collect();
        if !self.values.is_empty() {
            let first = releases.into_iter().next().unwrap_or_default();
            releases = vec![HelmRelease { chart: chart.into(), value_files: self.values.clone(), ..first }];
        }
        releases
    }
}

/// What applies the manifests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Orderer {
    ArgoCd,
    ConfigSync,
    Kpt,
    Flux,
    Kubectl,
}

impl Orderer {
    pub const NAMES: [&str; 5] = ["argocd", "configsync", "kpt", "flux", "kubectl"];
}

impl FromStr for Orderer {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        serde_json::from_value(name.into()).map_err(|error| error.to_string())
    }
}

impl fmt::Display for Orderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize])
    }
}
