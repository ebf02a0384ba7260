//! Renders the current folder as Argo CD's Helm source does.

use std::path::Path;

use anyhow::{Error, Result, ensure};
use iamgate_core::HelmRelease;
use iamgate_core::argocd::{self, Options, Variables};
use iamgate_syntax::{path, words};

use super::checkout::Checkout;
use super::{variable, yaml};
use crate::files;

pub fn release(options: &Options, variables: &Variables, mut checkout: &Checkout) -> Result<HelmRelease> {
    let folder = checkout.folder.clone();
    ensure!(
        files::is_chart(Path::new(".")),
        "there are options for Helm, but {} has no Chart.yaml",
        path::shown(&folder)
    );
    let mut release = argocd::release(options, &folder, "", &mut checkout).map_err(Error::msg)?;
    release.chart.clear();
    for file in release.value_files.iter_mut().chain(release.set_file.iter_mut().map(|(_, file)| file)) {
        *file = checkout.reach(file).map_err(Error::msg)?;
    }
    if release.name.is_empty() {
        // An Application outside Argo CD's own namespace is called `namespace_name`.
        let own_name = variables.application().rsplit('_').next().filter(|name| !name.is_empty());
        release.name = own_name.unwrap_or("release-name").into();
    }
    release.namespace.get_or_insert(variables.namespace().unwrap_or("default").into());
    (release.kube_version, release.api_versions) = capabilities(options);
    Ok(release)
}

/// The Kubernetes version and the API versions that a chart is told: the options', or else the cluster's.
pub fn capabilities(options: &Options) -> (Option<String>, Vec<String>) {
    let clusters = variable("KUBE_API_VERSIONS");
    let mut api_versions = options.texts("apiVersions");
    if api_versions.is_empty() {
        api_versions.extend(clusters.iter().flat_map(|all| all.split(',')));
    }
    let kube_version = options.kube_version().map(String::from).or(variable("KUBE_VERSION"));
    (kube_version, api_versions.into_iter().map(String::from).collect())
}

/// Why Helm failed, with the dependencies that Argo CD would have fetched for it.
pub fn with_cause(why: String) -> String {
    let definitions =
        ["Chart.yaml", "requirements.yaml"].map(|name| yaml::read(Path::new(name)).unwrap_or_default());
    let dependencies = definitions.iter().flatten().flat_map(|root| root.items_at(&["dependencies"]));
    let entries = Path::new("charts").read_dir().into_iter().flatten().flatten();
    let present: Vec<String> = entries.map(|entry| entry.file_name().to_string_lossy().into()).collect();
    let is_absent =
        |name: &&str| !present.iter().any(|file| file == name || file.starts_with(&format!("{name}-")));
    let absent: Vec<&str> = dependencies.filter_map(|it| it.str_at(&["name"])).filter(is_absent).collect();
    if absent.is_empty() {
        return why;
    }
    format!(
        "the chart's charts/ folder lacks {}, and the plugin fetches nothing; run `helm dependency build` and commit that folder ({why})",
        words::list(absent, "and")
    )
}
