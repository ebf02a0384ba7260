//! The ways in which a chart is deployed.

use iamgate_kustomize::Loader;
use iamgate_syntax::{FileId, Node, path};

use crate::HelmRelease;
use crate::load::bearing;
use crate::load::deployments::Deployment;
use crate::load::files::Files;

/// The name that Helm is given for a release that nobody has named.
pub(super) const UNKNOWN_NAME: &str = "release-name";

pub(super) struct Release<'d> {
    pub helm: HelmRelease,
    pub deployment: Option<&'d Deployment>,
    /// The value files that were found.
    pub value_files: Vec<FileId>,
    /// A value file that its deployer names, and the repository does not have.
    pub absent_file: Option<String>,
}

impl<'d> Release<'d> {
    /// Those that the settings give, else one for each deployer, else one with the chart's defaults.
    pub fn all(files: &mut Files<'_>, chart: &str, deployments: &'d [Deployment]) -> Vec<Self> {
        let mut all: Vec<_> =
            files.settings.releases_of(chart).into_iter().map(|helm| (helm, None)).collect();
        if all.is_empty() {
            let deployed = deployments.iter().filter(|deployment| deployment.folder == chart);
            all.extend(deployed.map(|deployment| (deployed_release(deployment), Some(deployment))));
        }
        if all.is_empty() {
            all.push((HelmRelease { chart: chart.into(), ..HelmRelease::default() }, None));
        }
        all.into_iter().map(|(helm, deployment)| Self::new(files, helm, deployment)).collect()
    }

    fn new(files: &mut Files<'_>, mut helm: HelmRelease, deployment: Option<&'d Deployment>) -> Self {
        let settings = files.settings;
        let namespace = settings.defaults(&helm.chart).0.or(settings.complete.then_some("default"));
        helm.namespace = helm.namespace.or(namespace.map(String::from));
        helm.skip_tests = true;
        if helm.name.is_empty() {
            helm.name = UNKNOWN_NAME.into();
        }
        let options = deployment.and_then(|deployment| deployment.helm.as_ref());
        if options.and_then(|options| options.get("ignoreMissingValueFiles")).is_some_and(Node::is_true) {
            helm.value_files.retain(|file| files.find(file).is_some());
        }
        let value_files = helm.value_files.iter().filter_map(|file| files.open(file)).collect();
        let absent_file =
            deployment.and(helm.value_files.iter().find(|file| files.find(file).is_none())).cloned();
        Self { helm, deployment, value_files, absent_file }
    }

    pub fn has_only_defaults(&self) -> bool {
        let HelmRelease { value_files, values, set, set_string, .. } = &self.helm;
        value_files.is_empty() && values.is_none() && set.is_empty() && set_string.is_empty()
    }

    /// Whether something says what the chart is deployed with, and all of that was read.
    pub fn has_all_values(&self) -> bool {
        let Some(deployment) = self.deployment else { return !self.has_only_defaults() };
        let is_open = |options: &Node| {
            options.get("fileParameters").is_some() || options.to_json().to_string().contains("ARGOCD_")
        };
        self.absent_file.is_none() && !deployment.has_plugin && !deployment.helm.as_ref().is_some_and(is_open)
    }

    /// Whether its values bear on Google Cloud.
    pub fn bears(&self, files: &mut Files<'_>) -> bool {
        files.any_bears(&self.value_files)
            || self
                .deployment
                .and_then(|deployment| deployment.helm.as_ref())
                .is_some_and(bearing::node_bears)
    }

    /// What tells it from the chart's other releases: its deployer, or else what the settings say of it.
    pub fn label(&self, files: &Files<'_>) -> Option<String> {
        if let Some(deployment) = self.deployment {
            return Some(deployment.name.clone());
        }
        let HelmRelease { name, value_files, .. } = &self.helm;
        let mut words = Vec::from_iter((name != UNKNOWN_NAME).then(|| name.clone()));
        words.extend(value_files.iter().map(|file| files.settings.relative(file)));
        (!words.is_empty()).then(|| words.join(" "))
    }
}

fn deployed_release(deployment: &Deployment) -> HelmRelease {
    let helm = deployment.helm.as_ref();
    let list = |field| helm.map_or(&[][..], |helm| helm.items_at(&[field]));
    let value_file = |file: &str| match file.strip_prefix('$').and_then(|file| file.split_once('/')) {
        // `$name/` is the top of another source, which is usually the same repository.
        Some((_, file)) => path::join(&deployment.repository, file),
        None => file.strip_prefix('/').map_or_else(
            || path::join(&deployment.folder, file),
            |file| path::join(&deployment.repository, file),
        ),
    };
    let parameters = |forced: bool| {
        let chosen = list("parameters")
            .iter()
            .filter(|parameter| parameter.get("forceString").is_some_and(Node::is_true) == forced);
        chosen
            .filter_map(|parameter| {
                Some(format!("{}={}", parameter.str_at(&["name"])?, parameter.get("value")?.scalar_text()?))
            })
            .collect()
    };
    let object = helm.and_then(|helm| helm.get("valuesObject")).map(|values| values.to_json().to_string());
    HelmRelease {
        chart: deployment.folder.clone(),
        name: helm
            .and_then(|helm| helm.str_at(&["releaseName"]))
            .unwrap_or(path::name(&deployment.name))
            .into(),
        namespace: deployment.namespace.as_ref().map(|(name, _)| name.to_string()),
        value_files: list("valueFiles").iter().filter_map(Node::as_str).map(value_file).collect(),
        values: object.or_else(|| Some(helm?.str_at(&["values"])?.into())),
        set: parameters(false),
        set_string: parameters(true),
        ..HelmRelease::default()
    }
}
