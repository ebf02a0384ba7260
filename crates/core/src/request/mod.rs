//! What one run is asked to do: the stored settings, what the host has read for them, and the run's own options.

mod base;
mod earlier;
mod layout;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use base::Base;
use iamgate_catalog::Version;
use iamgate_semantic::Crds;
use iamgate_syntax::words;

use crate::baseline::Baseline;
use crate::finding::Family;
use crate::guardrails::{Covers, Guardrails, InForce};
use crate::settings::{Level, Settings};
use crate::snapshot::Loosenings;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    pub settings: Settings,
    /// What the host read from [`Settings::crd_paths`].
    pub crds: Crds,
    /// What the host read from [`Settings::baseline_path`].
    pub baseline: Baseline,
    /// Value files, as the host names files, for every chart. They replace those named anywhere else.
    pub values: Vec<String>,
    /// Variable files, as the host names files, for every Terraform root that declares one of their variables.
    pub var_files: Vec<String>,
    /// The workspace of every Terraform root.
    pub workspace: Option<String>,
    /// Report only on this cluster, and on what is not known to go to another.
    pub cluster: Option<String>,
    /// The earlier revision, which the `change` rules compare with.
    pub base: Option<Arc<Base>>,
    /// The files that differ from the base. A chart among them is rendered, though it does not bear on Google Cloud.
    pub changed: BTreeSet<String>,
    /// Render every chart.
    pub(crate) builds_all: bool,
    /// Report only the findings that `base` does not have.
    pub new_only: bool,
    /// Also report what this Config Connector release would break or change.
    pub upgrade_to: Option<Version>,
    /// Work out [`Summary::accepted_by`](crate::Summary::accepted_by).
    pub list_releases: bool,
    /// Guardrails that hold besides those of the settings.
    pub(crate) more_guardrails: Vec<Guardrails>,
    /// What has won over the settings file, and must win over the base's too.
    flags: Vec<Self>,
    /// In the request for a base, the present one. It fills in the defaults that the base leaves unknown.
    later: Option<Box<Self>>,
    is_of_base: bool,
}

impl From<Settings> for Request {
    fn from(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }
}

impl Request {
    /// Lets what `stronger` states win, as flags win over the file. Guardrails only ever add up.
    pub fn override_with(&mut self, stronger: impl Into<Self>) {
        let mut stronger = stronger.into();
        self.flags.push(stronger.clone());
        self.values.extend(stronger.values);
        self.var_files.extend(stronger.var_files);
        self.workspace = stronger.workspace.or(self.workspace.take());
        self.cluster = stronger.cluster.or(self.cluster.take());
        if stronger.crds.catalog().given().next().is_some() {
            self.crds = stronger.crds;
        }
        self.more_guardrails.extend(stronger.more_guardrails);
        self.more_guardrails.push(std::mem::take(&mut stronger.settings.guardrails));
        self.settings.override_with(stronger.settings);
    }

    /// The files that flags name, which a host may read wherever they are.
    pub fn named_files(&self) -> Vec<String> {
        [&self.values[..], &self.var_files].concat()
    }

    /// Makes sure that [`cluster`](Self::cluster) is in the settings, or among the `others` that the input names.
    ///
    /// # Errors
    /// A message that suggests the nearest name.
    pub fn ensure_cluster_exists(&self, others: &[String]) -> Result<(), String> {
        let listed = self.settings.clusters.iter().map(|cluster| &cluster.name);
        let names = BTreeSet::from_iter(listed.chain(others).map(String::as_str));
        let Some(chosen) = self.cluster.as_deref().filter(|chosen| !names.contains(chosen)) else {
            return Ok(());
        };
        let hint = match words::closest(chosen, names.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if names.is_empty() => "list it under `clusters` in .iamgate.yaml".into(),
            None => format!("choose {}", words::list(names, "or")),
        };
        Err(format!("there is no cluster `{chosen}`; {hint}"))
    }

    /// Whether to report on what goes to the cluster called `name`.
    pub(crate) fn covers(&self, name: Option<&str>) -> bool {
        self.cluster.as_deref().zip(name).is_none_or(|(chosen, name)| chosen == name)
    }

    /// The level that is set for `rule` at `path`.
    pub(crate) fn level(&self, rule: &str, family: Family, path: &str) -> Option<Level> {
        let level = self.settings.level(rule, family, path);
        match self.base.as_ref().filter(|_| rule == Loosenings::RULE) {
            // A change has no say over the finding about its own settings, except to raise it.
            Some(base) => base.request.level(rule, family, path).or(Some(Level::Warning)).max(level),
            None => level,
        }
    }

    pub(crate) fn guardrails(&self) -> InForce<'_> {
        InForce {
            everywhere: self.settings.general_guardrails().chain(&self.more_guardrails).collect(),
            by_cluster: self.settings.clusters.iter().map(|it| (it.name.as_str(), &it.guardrails)).collect(),
            by_path: (self.settings.overrides.iter().filter(|it| it.guardrails.forbid_anything()))
                .map(|it| {
                    (Box::new(|path: &str| self.settings.is_under(it, path)) as Covers<'_>, &it.guardrails)
                })
                .collect(),
        }
    }
}
