//! Units that Helm renders.

mod contents;
mod release;

use std::collections::{BTreeMap, BTreeSet};

use iamgate_kustomize::Loader;
use iamgate_syntax::{FileId, SourceFile, panics, path, words};
use rustc_hash::FxHashSet;

use self::contents::Chart;
use self::release::{Release, UNKNOWN_NAME};
use crate::deployments::Deployment;
use crate::files::Files;
use crate::gaps::{Cause, Gap, Stake};
use crate::group::Group;
use crate::host::{self, HelmRelease};
use crate::origin::{Given, Origin};
use crate::unit::UnitKind;
use crate::{bearing, parallel, rendered, templated};

/// The placeholder that the name of a release becomes if nobody has named it.
const NAME_PLACEHOLDER: &str = "__RELEASE__";

/// Renders each chart once for each way that it is deployed, or else with its defaults.
pub(crate) fn render(files: &mut Files<'_>, definitions: &[Given], deployments: &[Deployment]) -> Vec<Group> {
    if definitions.is_empty() {
        return Vec::new();
    }
    let mut all: Vec<_> =
        files.input.files.iter().map(|file| file.path.clone()).zip((0..).map(FileId)).collect();
    all.sort_unstable();
    let mut charts = Vec::new();
    for definition in definitions {
        let chart = Chart::read(files, definition.id, &all);
        if !chart.is_library {
            let releases = Release::all(files, &chart.folder, deployments, &all);
            charts.push((chart, releases, definition.origin == Origin::Named));
        }
    }
    let host = files.host;
    // Clusters often get the same release.
    let all = charts.iter().flat_map(|(_, releases, _)| releases).filter(|release| release.lacks.is_none());
    let distinct: BTreeSet<&HelmRelease> = all.map(|release| &release.helm).collect();
    let outputs: BTreeMap<_, _> = BTreeMap::from_iter(parallel::map(distinct, |release| {
        host.progress(&format!("running Helm on {}", path::shown(&release.chart)));
        (release, panics::caught(|| host.helm(release)))
    }));

    let mut groups = Vec::new();
    for (chart, releases, is_named) in &charts {
        let (mut gaps, mut rendered) = (Vec::new(), Vec::new());
        for release in releases {
            let output =
                release.lacks.clone().map_or_else(|| outputs[&release.helm].clone(), |why| Ok(Err(why)));
            match output {
                Ok(Ok(output)) => {
                    let group = files
                        .isolated(&chart.folder, chart.span, |files| unit(files, chart, release, output));
                    rendered.extend(group.map(|group| Group { is_strict: *is_named, ..group }));
                }
                Ok(Err(why)) => gaps.push(failure(files, chart, release, why, *is_named)),
                Err(why) => gaps.push(gap(chart, Cause::Bug, why)),
            }
        }
        if rendered.len() == releases.len() {
            gaps.extend(left_unrendered(files, chart, releases, &rendered));
        }
        files.input.gaps.extend(gaps);
        groups.extend(rendered);
    }
    groups
}

fn unit(files: &mut Files<'_>, chart: &Chart, release: &Release<'_>, output: Vec<u8>) -> Group {
    let mut output = SourceFile::decode(format!("{} (rendered)", path::shown(&chart.folder)), output);
    if release.helm.name == UNKNOWN_NAME && !files.layout.is_complete() {
        output.text = output.text.replace(UNKNOWN_NAME, NAME_PLACEHOLDER);
    }
    let documents = rendered::documents(files, &output, &chart.folder);
    let mut objects = rendered::read(files, &documents);
    if release.has_only_defaults() && !files.layout.is_complete() {
        objects.iter_mut().for_each(templated::mark_blanks);
    }
    let group = Group {
        value_files: release.helm.value_files.clone(),
        release: release.label(files),
        namespace: release.helm.namespace.clone(),
        bears: files.any_bears(&documents),
        files: [chart.span.file].into_iter().chain(documents).collect(),
        ..Group::new(UnitKind::Chart, &chart.folder, objects)
    };
    match release.deployment {
        Some(deployment) => deployment.claim(group),
        None => group,
    }
}

fn gap(chart: &Chart, cause: Cause, reason: String) -> Gap {
    Gap {
        subject: format!("the chart {}", path::shown(&chart.folder)),
        files: chart.sources.iter().chain(&chart.other_values).copied().collect(),
        ..Gap::new(cause, &chart.folder, chart.span, reason)
    }
}

/// The gap that a release leaves for which Helm printed nothing.
fn failure(files: &mut Files<'_>, chart: &Chart, release: &Release<'_>, why: String, is_named: bool) -> Gap {
    let (cause, reason) = match release.lacks {
        Some(_) => (Cause::MissingValues, why),
        None if !host::is_refusal(&why) => (Cause::Program, why),
        None if !chart.absent.is_empty() => (
            Cause::MissingDependency,
            format!("its charts/ folder lacks {}", words::list(&chart.absent, "and")),
        ),
        None if release.has_all_values() => (Cause::Fails, why),
        None => (Cause::MissingValues, why),
    };
    let label = release.label(files);
    let reason = label.as_ref().map_or(reason.clone(), |label| format!("for {label}, {reason}"));
    let bears =
        is_named || release.bears(files) || files.any_bears(&chart.other_values) || chart.bears(files);
    let mut gap = Gap { stake: Stake::of(bears), deployer: label, ..gap(chart, cause, reason) };
    gap.files.extend(&release.value_files);
    gap
}

/// The gap that a chart leaves although it renders: what it has of Google Cloud's takes values that nothing gives.
fn left_unrendered(
    files: &mut Files<'_>,
    chart: &Chart,
    releases: &[Release<'_>],
    rendered: &[Group],
) -> Option<Gap> {
    let bears = |id: &FileId| bearing::sign_in(files.source(*id)).is_some();
    let first_of = |ids: Vec<FileId>| {
        let first = path::below(&chart.folder, &files.source(*ids.first()?).path)?;
        Some(if ids.len() == 1 { first.into() } else { format!("{first} and {} more", ids.len() - 1) })
    };
    let is_left = |id: &FileId| {
        !files.input.used.contains(id) && !files.layout.excludes(&files.source(*id).path) && bears(id)
    };
    let reason = match (first_of(chart.other_values.iter().copied().filter(is_left).collect()), releases) {
        (Some(values), _) => format!("nothing renders it with the Google identity in {values}"),
        (None, [only])
            if only.has_only_defaults() && only.deployment.is_none() && !files.layout.is_complete() =>
        {
            let documents = rendered.iter().flat_map(|group| &group.files).filter(|id| bears(id));
            let printed: FxHashSet<FileId> = documents.map(|&id| files.input.origin_of(id)).collect();
            let silent = chart.templates(files).filter(|id| bears(id) && !printed.contains(id));
            format!("its default values leave out what {} has of Google Cloud's", first_of(silent.collect())?)
        }
        _ => return None,
    };
    Some(gap(chart, Cause::Unrendered, reason))
}
