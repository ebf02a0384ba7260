//! The ways in which a chart is deployed.

use std::collections::BTreeSet;

use iamgate_kustomize::Loader;
use iamgate_syntax::{FileId, path};

use crate::argocd::{self, Renderer, Tree};
use crate::bearing;
use crate::deployments::Deployment;
use crate::files::Files;
use crate::host::HelmRelease;
use crate::paths::below;

/// The name that Helm is given for a release that nobody has named.
pub(super) const UNKNOWN_NAME: &str = "release-name";

pub(super) struct Release<'d> {
    pub helm: HelmRelease,
    pub deployment: Option<&'d Deployment>,
    /// The value files that were found.
    pub value_files: Vec<FileId>,
    /// Why the value files that its deployer names cannot all be read.
    pub lacks: Option<String>,
}

impl<'d> Release<'d> {
    /// Those that the settings give, else one for each deployer, else one with the chart's defaults.
    /// `sorted` are the files that were handed over.
    pub fn all(
        files: &mut Files<'_>,
        chart: &str,
        deployments: &'d [Deployment],
        sorted: &[(String, FileId)],
    ) -> Vec<Self> {
        let mut all: Vec<_> =
            files.layout.releases_of(chart).into_iter().map(|helm| Self::new(files, helm, None)).collect();
        if all.is_empty() {
            let deployed =
                deployments.iter().filter(|it| it.folder == chart && it.options.renderer == Renderer::Helm);
            all.extend(deployed.map(|deployment| Self::deployed(files, deployment, sorted)));
        }
        if all.is_empty() {
            all.push(Self::new(files, HelmRelease { chart: chart.into(), ..HelmRelease::default() }, None));
        }
        all
    }

    fn deployed(files: &mut Files<'_>, deployment: &'d Deployment, sorted: &[(String, FileId)]) -> Self {
        let Deployment { options, folder, repository, .. } = deployment;
        let described = argocd::release(options, folder, repository, &mut Known { files, sorted });
        let mut helm =
            described.clone().unwrap_or(HelmRelease { chart: folder.clone(), ..HelmRelease::default() });
        if helm.name.is_empty() {
            helm.name = path::name(&deployment.deployer.name).into();
        }
        helm.namespace =
            helm.namespace.or(deployment.deployer.namespace.as_ref().map(|(name, _)| name.to_string()));
        let mut needed = helm.value_files.iter().chain(helm.set_file.iter().map(|(_, file)| file));
        let absent = needed.find(|file| files.find(file).is_none());
        let lacks =
            described.err().or(absent.map(|file| format!("its value file {file} is not in the repository")));
        Self { lacks, ..Self::new(files, helm, Some(deployment)) }
    }

    fn new(files: &mut Files<'_>, mut helm: HelmRelease, deployment: Option<&'d Deployment>) -> Self {
        let layout = files.layout;
        let namespace =
            layout.defaults(&helm.chart, None).namespace.or(layout.is_complete().then_some("default"));
        helm.namespace = helm.namespace.or(namespace.map(String::from));
        helm.skip_tests = true;
        if helm.name.is_empty() {
            helm.name = UNKNOWN_NAME.into();
        }
        let value_files = helm.value_files.iter().filter_map(|file| files.open(file)).collect();
        Self { helm, deployment, value_files, lacks: None }
    }

    pub fn has_only_defaults(&self) -> bool {
        let HelmRelease { value_files, values, set, set_string, set_file, .. } = &self.helm;
        value_files.is_empty()
            && values.is_none()
            && set.is_empty()
            && set_string.is_empty()
            && set_file.is_empty()
    }

    /// Whether something says what the chart is deployed with, and all of that was read.
    pub fn has_all_values(&self) -> bool {
        let Some(deployment) = self.deployment else { return !self.has_only_defaults() };
        let has_unknown_variable = deployment.options.block.to_json().to_string().contains("ARGOCD_");
        self.lacks.is_none() && !deployment.has_plugin && !has_unknown_variable
    }

    /// Whether its values bear on Google Cloud.
    pub fn bears(&self, files: &mut Files<'_>) -> bool {
        files.any_bears(&self.value_files)
            || self.deployment.is_some_and(|deployment| bearing::node_bears(&deployment.options.block))
    }

    /// What tells it from the chart's other releases: its deployer, or else what the settings say of it.
    pub fn label(&self, files: &Files<'_>) -> Option<String> {
        if let Some(deployment) = self.deployment {
            return Some(deployment.deployer.name.clone());
        }
        let HelmRelease { name, value_files, .. } = &self.helm;
        let mut words = Vec::from_iter((name != UNKNOWN_NAME).then(|| name.clone()));
        words.extend(value_files.iter().map(|file| files.layout.relative(file)));
        (!words.is_empty()).then(|| words.join(" "))
    }
}

/// The files that were handed over, sorted by path, and those that the host has beside them.
struct Known<'k, 'f> {
    files: &'k mut Files<'f>,
    sorted: &'k [(String, FileId)],
}

impl Tree for Known<'_, '_> {
    fn names(&mut self, folder: &str) -> Result<Vec<String>, String> {
        let own = self.files.in_folder(folder);
        let all = own.iter().chain(below(self.sorted, folder, |(file, _)| file).iter().map(|(file, _)| file));
        let names: BTreeSet<&str> =
            all.filter_map(|file| path::below(folder, file)?.split('/').next()).collect();
        Ok(names.into_iter().filter(|name| !name.is_empty()).map(String::from).collect())
    }

    fn find(&mut self, path: &str) -> Result<Option<String>, String> {
        Ok(self.files.find(path).map(|_| path.into()))
    }
}
