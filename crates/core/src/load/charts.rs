//! Units that Helm renders.

use std::collections::BTreeSet;

use iamgate_kustomize::Loader;
use iamgate_syntax::{Node, SourceFile, path};

use super::deployments::Deployment;
use super::files::Files;
use super::units::{Given, Group};
use super::{UnitKind, rendered, templated};
use crate::{HelmRelease, parallel};

/// The name that Helm is given for a release that nobody has named, and the placeholder that it becomes.
const UNKNOWN_NAME: (&str, &str) = ("release-name", "__RELEASE__");

/// Takes the charts' own files out of `given`, and returns the folders of those that can be installed.
pub(super) fn claim(files: &mut Files<'_>, given: &mut Vec<Given>) -> BTreeSet<String> {
    let definitions = || given.iter().filter(|file| path::name(&file.path) == "Chart.yaml");
    let charts: BTreeSet<String> = definitions().map(|file| path::parent(&file.path).into()).collect();
    let part_of_chart = |file: &str| {
        path::ancestors(file).filter(|folder| charts.contains(*folder)).find_map(|chart| {
            let (first, rest) =
                path::below(chart, file).map(|rest| rest.split_once('/').unwrap_or((rest, "")))?;
            match first {
                "templates" | "crds" | "files" => Some("a chart's template"),
                "charts" => Some("part of a subchart"),
                "Chart.yaml" => Some("a chart's definition"),
                _ => (first == "ci" || (first.starts_with("values") && rest.is_empty()))
                    .then_some("chart values"),
            }
        })
    };
    let is_library = |file: &Given| {
        files.source(file.id).text.lines().any(|line| line.replace(['"', '\'', ' '], "") == "type:library")
    };
    let is_subchart = |file: &Given| part_of_chart(path::parent(&file.path)).is_some();
    let installable = definitions()
        .filter(|file| !is_library(file) && !is_subchart(file))
        .map(|file| path::parent(&file.path).into())
        .collect();
    given.retain(|file| {
        part_of_chart(&file.path).inspect(|reason| files.pass_over(file.id, reason)).is_none()
    });
    installable
}

/// Renders each chart once for each way that it is deployed, or else with its defaults.
pub(super) fn render(
    files: &mut Files<'_>,
    charts: &BTreeSet<String>,
    deployments: &[Deployment],
) -> Vec<Group> {
    let mut jobs: Vec<(HelmRelease, Option<&Deployment>)> = Vec::new();
    for chart in charts {
        let configured = files.settings.releases_of(chart);
        let deployed =
            deployments.iter().filter(|deployment| deployment.folder == *chart && configured.is_empty());
        let before = jobs.len();
        jobs.extend(deployed.map(|deployment| (deployed_release(deployment), Some(deployment))));
        jobs.extend(configured.into_iter().map(|release| (release, None)));
        if jobs.len() == before {
            jobs.push((HelmRelease { chart: chart.clone(), ..HelmRelease::default() }, None));
        }
    }
    for (release, _) in &mut jobs {
        release.namespace =
            release.namespace.take().or(files.settings.defaults(&release.chart).0.map(String::from));
        if release.namespace.is_none() && files.settings.complete {
            release.namespace = Some("default".into());
        }
        release.skip_tests = true;
        if release.name.is_empty() {
            release.name = UNKNOWN_NAME.0.into();
        }
    }
    let host = files.host;
    let outputs = parallel::map(&jobs, |(release, _)| {
        host.progress(&format!("running Helm on {}", path::shown(&release.chart)));
        host.helm(release)
    });

    let mut groups = Vec::new();
    for ((release, deployment), output) in jobs.into_iter().zip(outputs) {
        let mut output = match output {
            Ok(output) => SourceFile::decode(format!("{} (rendered)", path::shown(&release.chart)), output),
            Err(why) => {
                files.unchecked(&release.chart, format!("Helm chart: {why}"));
                continue;
            }
        };
        if release.name == UNKNOWN_NAME.0 && !files.settings.complete {
            output.text = output.text.replace(UNKNOWN_NAME.0, UNKNOWN_NAME.1);
        }
        let mut objects = rendered::chart(files, output, &release.chart);
        if release.value_files.is_empty()
            && release.values.is_none()
            && release.set.is_empty()
            && !files.settings.complete
        {
            objects.iter_mut().for_each(templated::mark_blanks);
        }
        groups.push(Group {
            deployment: deployment.cloned(),
            namespace: release.namespace,
            ..Group::new(UnitKind::Chart, &release.chart, objects)
        });
    }
    let rendered: BTreeSet<&str> =
        files.input.used.iter().map(|id| files.input.files[id.0 as usize].path.as_str()).collect();
    files.input.passed_over.retain(|passed| !rendered.contains(passed.file.as_str()));
    groups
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
