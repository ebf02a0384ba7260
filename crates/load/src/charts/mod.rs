//! Units that Helm renders.

mod contents;
mod release;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use iamgate_kustomize::Loader;
use iamgate_syntax::{FileId, Node, SourceFile, emit, panics, path, words};
use rustc_hash::FxHashSet;

use self::contents::Chart;
pub(crate) use self::release::Release;
use self::release::UNKNOWN_NAME;
use crate::files::Files;
use crate::gaps::{Cause, Gap, Stake};
use crate::group::Group;
use crate::host::{self, HelmRelease};
use crate::need::{self, Reach};
use crate::origin::{Given, Origin};
use crate::provenance::Values;
use crate::remote_chart::RemoteChart;
use crate::unit::UnitKind;
use crate::{bearing, parallel, rendered, templated, values};

/// The placeholder that the name of a release becomes if it is not known.
const NAME_PLACEHOLDER: &str = "__RELEASE__";

/// What Helm printed, or why it did not. The outer error is a panic.
type Output = Result<Result<Vec<u8>, String>, String>;

/// The charts of the input.
pub(crate) struct Charts {
    by_folder: BTreeMap<String, Chart>,
    /// Clusters often get the same release.
    outputs: BTreeMap<HelmRelease, Output>,
    /// The folders of those that some release of has failed.
    failed: FxHashSet<String>,
    /// The folders of those that some release of was not rendered.
    unneeded: FxHashSet<String>,
    /// The folders of those that Terraform installs.
    taken: FxHashSet<String>,
}

impl Charts {
    pub fn read(files: &mut Files<'_>, definitions: &[Given]) -> Self {
        let paths =
            files.input.files.iter().filter(|_| !definitions.is_empty()).map(|file| file.path.clone());
        let mut all: Vec<_> = paths.zip((0..).map(FileId)).collect();
        all.sort_unstable();
        let read =
            |it: &Given| Chart { is_named: it.origin == Origin::Named, ..Chart::read(files, it.id, &all) };
        let charts = definitions.iter().map(read).filter(|chart| !chart.is_library);
        let by_folder = charts.map(|chart| (chart.folder.clone(), chart)).collect();
        Self {
            by_folder,
            outputs: BTreeMap::new(),
            failed: FxHashSet::default(),
            unneeded: FxHashSet::default(),
            taken: FxHashSet::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_folder.is_empty()
    }

    pub fn has(&self, folder: &str) -> bool {
        self.by_folder.contains_key(folder)
    }

    /// Says that something other than a deployer gives the chart its values.
    pub fn take(&mut self, folder: &str) {
        self.taken.insert(folder.into());
    }

    pub fn folders(&self) -> BTreeSet<String> {
        self.by_folder.keys().cloned().collect()
    }

    /// The releases of each chart that `is_free` of deployers: those of the settings, or else one for each value file
    /// beside `values.yaml`, or else its defaults. With `of_deployers`, only charts that make deployers are taken.
    pub fn unnamed(
        &self,
        files: &mut Files<'_>,
        of_deployers: bool,
        is_free: impl Fn(&str) -> bool,
    ) -> Vec<Release> {
        let parts: FxHashSet<&String> =
            self.by_folder.values().flat_map(|it| &it.local).map(|(_, folder)| folder).collect();
        let mut all = Vec::new();
        for chart in self.by_folder.values().filter(|chart| is_free(&chart.folder)) {
            let listed = files.layout.releases_of(&chart.folder);
            let is_part = listed.is_empty()
                && !chart.is_named
                && (parts.contains(&chart.folder) || self.taken.contains(&chart.folder));
            if is_part || (of_deployers && !chart.makes_deployers(files)) {
                continue;
            }
            if !listed.is_empty() {
                all.extend(listed.into_iter().map(|helm| Release::new(files, helm, chart.span)));
                continue;
            }
            let mut choices = Vec::from_iter(chart.environments(files).map(|file| vec![file]));
            choices.extend(choices.is_empty().then(Vec::new));
            for value_files in choices {
                let helm = HelmRelease { chart: chart.folder.clone(), value_files, ..HelmRelease::default() };
                all.push(Release { has_all_values: false, ..Release::new(files, helm, chart.span) });
            }
        }
        all
    }

    /// What Helm is asked for `release`, if it is asked.
    fn request(&self, release: &Release) -> Option<HelmRelease> {
        let chart = self
            .by_folder
            .get(&release.helm.chart)
            .filter(|_| !release.is_remote && release.lacks.is_none())?;
        let absent_dependencies = chart.absent.iter().map(|it| it.place.clone()).collect();
        Some(HelmRelease {
            local_dependencies: chart.local.clone(),
            absent_dependencies,
            ..release.helm.clone()
        })
    }

    /// Whether `release` is rendered whatever the other units hold. Otherwise only if it [is reached](Self::is_reached).
    pub fn is_needed(&self, files: &mut Files<'_>, release: &Release) -> bool {
        let Some(chart) = self.by_folder.get(&release.helm.chart).filter(|_| !release.is_remote) else {
            return true;
        };
        let layout = files.layout;
        let own_leads = |layer: &Node| need::leads_on(&emit::yaml(layer));
        chart.is_named
            || !layout.releases_of(&chart.folder).is_empty()
            || layout.asks_for(&chart.folder)
            || layout.asks_for(files.input.path_of(release.span))
            || !release.helm.set_file.is_empty()
            || release.bears(files)
            || files.any_leads(chart.sources.iter().chain(&release.value_files))
            || release.inline_values().any(own_leads)
            || chart.bears(files)
    }

    pub fn is_reached(&self, files: &Files<'_>, release: &Release, reach: &Reach) -> bool {
        let sources = self.by_folder.get(&release.helm.chart).into_iter().flat_map(|chart| &chart.sources);
        let values = Vec::from_iter(release.layers.iter().map(emit::yaml));
        let texts = sources.map(|&id| &files.source(id).text).chain(&values).chain([&release.helm.name]);
        reach.may_cover(release.helm.namespace.as_deref(), texts.map(String::as_str))
    }

    /// Runs Helm for all of `releases` at once.
    pub fn prepare<'r>(&mut self, files: &Files<'_>, releases: impl IntoIterator<Item = &'r Release>) {
        let host = files.host;
        let requests = releases.into_iter().filter_map(|release| self.request(release));
        let distinct: BTreeSet<HelmRelease> = requests.filter(|it| !self.outputs.contains_key(it)).collect();
        self.outputs.extend(parallel::map(distinct, |release| {
            host.progress(&format!("running Helm on {}", path::shown(&release.chart)));
            let output = panics::caught(|| host.helm(&release));
            (release, output)
        }));
    }

    /// The unit of a release. Unless it has been [prepared](Self::prepare) and Helm has rendered it, there is a gap.
    pub fn render(&mut self, files: &mut Files<'_>, release: &Release) -> Option<Group> {
        let Some(chart) = self.by_folder.get(&release.helm.chart).filter(|_| !release.is_remote) else {
            return remote_unit(files, release);
        };
        let output = match self.request(release) {
            Some(request) => self.outputs.get(&request).cloned(),
            None => Some(Ok(Err(release.lacks.clone().unwrap_or_default()))),
        };
        let gap = match output {
            Some(Ok(Ok(output))) => {
                return files
                    .isolated(&chart.folder, chart.span, |files| unit(files, chart, release, output));
            }
            Some(Ok(Err(why))) => failure(files, chart, release, why),
            Some(Err(why)) => gap(chart, Cause::Bug, why),
            None => {
                let gap = gap(chart, Cause::Unneeded, "Helm was not run for it".into());
                Gap { stake: Stake::None, deployer: release.label.clone(), ..gap }
            }
        };
        let folders = if gap.cause == Cause::Unneeded { &mut self.unneeded } else { &mut self.failed };
        folders.insert(chart.folder.clone());
        files.input.gaps.push(gap);
        // What its absent dependencies are given is still known.
        Some(unit(files, chart, release, Vec::new())).filter(|group| !group.resources.is_empty())
    }

    /// Adds a gap for each chart that renders, though not with the values that would show what it has of Google Cloud's.
    pub fn account(&self, files: &mut Files<'_>, groups: &[Group]) {
        let unneeded = self.unneeded.iter().filter(|it| !self.failed.contains(*it));
        let mut by_chart = BTreeMap::from_iter(unneeded.map(|folder| (folder.as_str(), Vec::new())));
        for group in groups.iter().filter(|it| it.kind == UnitKind::Chart && !self.failed.contains(&it.path))
        {
            by_chart.entry(&group.path).or_default().push(group);
        }
        for (folder, rendered) in by_chart {
            let gap = self.by_folder.get(folder).and_then(|chart| left_unrendered(files, chart, &rendered));
            files.input.gaps.extend(gap);
        }
    }
}

fn group(
    files: &mut Files<'_>,
    release: &Release,
    path: &str,
    objects: Vec<Node>,
    documents: Vec<FileId>,
) -> Group {
    Group {
        value_files: release.helm.value_files.clone(),
        release: release.label.clone(),
        namespace: release.helm.namespace.clone(),
        bears: files.any_bears(&documents) || objects.iter().any(bearing::node_bears),
        files: documents,
        ..Group::new(UnitKind::Chart, path, objects)
    }
}

fn unit(files: &mut Files<'_>, chart: &Chart, release: &Release, output: Vec<u8>) -> Group {
    let mut output = SourceFile::decode(format!("{} (rendered)", path::shown(&chart.folder)), output);
    if release.helm.name == UNKNOWN_NAME && !files.layout.is_complete() {
        output.text = output.text.replace(UNKNOWN_NAME, NAME_PLACEHOLDER);
    }
    let defaults = chart.defaults(files);
    let values = Arc::new(Values::new(&defaults, release.inputs()));
    let mut documents = rendered::documents(files, &output, &chart.folder, &chart.local, Some(&values));
    let mut objects = rendered::read(files, &documents);
    if !release.has_all_values && !files.layout.is_complete() {
        objects.iter_mut().for_each(templated::mark_blanks);
        if release.has_only_defaults() {
            objects.iter_mut().for_each(|object| add_annotation_left_out(files, object));
        }
    }
    let merged =
        std::cell::LazyCell::new(|| values::merged(defaults.iter().chain(&release.layers), chart.span));
    for absent in &chart.absent {
        let Some(values) = absent.values_in(&merged) else { continue };
        let (name, alias, span) = (&*absent.name, absent.keys.last().map(String::as_str), absent.span);
        let release_name = release.name.as_ref().and_then(Node::as_str);
        let remote = RemoteChart {
            name,
            alias,
            release: release_name,
            span,
            values,
            has_all_values: release.has_all_values,
        };
        objects.extend(remote.objects(&mut files.input));
    }
    documents.insert(0, chart.span.file);
    Group { is_strict: chart.is_named, ..group(files, release, &chart.folder, objects, documents) }
}

/// Gives a ServiceAccount an unknown annotation if its template has one that the chart's defaults leave out.
fn add_annotation_left_out(files: &Files<'_>, object: &mut Node) {
    let (span, key) = (object.span, bearing::ACCOUNT_ANNOTATION);
    let is_left_out = object.str_at(&["kind"]) == Some("ServiceAccount")
        && !files.input.source(span).contains(key)
        && files.source(files.input.origin_of(span.file)).contains(key);
    if is_left_out {
        let annotations = Node::map([(key, Node { templated: true, ..Node::derived("", span) })], span);
        object.merge(&Node::map([("metadata", Node::map([("annotations", annotations)], span))], span));
    }
}

/// It counts as lying in the file that asks for it.
fn remote_unit(files: &mut Files<'_>, release: &Release) -> Option<Group> {
    let file = files.input.path_of(release.span).to_owned();
    let name = path::name(&release.helm.chart);
    if let Some((cause, why)) = (release.refusal.clone().map(|why| (Cause::Fails, why)))
        .or(release.lacks.clone().map(|why| (Cause::MissingValues, why)))
    {
        let (subject, stake) = (
            format!("the chart {name}"),
            Stake::of(release.bears(files) || files.any_bears([&release.span.file])),
        );
        files.input.gaps.push(Gap {
            subject,
            stake,
            deployer: release.label.clone(),
            ..Gap::new(cause, &file, release.span, why)
        });
    }
    let chart = RemoteChart {
        name,
        alias: None,
        release: release.name.as_ref().and_then(Node::as_str),
        span: release.span,
        values: &values::merged(&release.layers, release.span),
        has_all_values: release.has_all_values,
    };
    let objects = chart.objects(&mut files.input);
    Some(Group { remote_chart: Some(name.into()), ..group(files, release, &file, objects, Vec::new()) })
}

fn gap(chart: &Chart, cause: Cause, reason: String) -> Gap {
    Gap {
        subject: format!("the chart {}", path::shown(&chart.folder)),
        files: chart.sources.iter().chain(&chart.other_values).copied().collect(),
        ..Gap::new(cause, &chart.folder, chart.span, reason)
    }
}

/// The gap that a release leaves for which Helm printed nothing.
fn failure(files: &mut Files<'_>, chart: &Chart, release: &Release, why: String) -> Gap {
    let absent = BTreeSet::from_iter(chart.absent.iter().map(|it| &it.name));
    let (cause, reason) = match release.lacks {
        Some(_) => (Cause::MissingValues, why),
        None if !host::is_refusal(&why) => (Cause::Program, why),
        None if !absent.is_empty() => (
            Cause::MissingDependency,
            format!("its charts/ folder lacks {}, and {why}", words::list(absent, "and")),
        ),
        None if release.has_all_values => (Cause::Fails, why),
        None => (Cause::MissingValues, why),
    };
    let reason = release.label.as_ref().map_or(reason.clone(), |label| format!("for {label}, {reason}"));
    let bears = chart.is_named
        || release.bears(files)
        || files.any_bears(
            chart.other_values.iter().filter(|_| release.has_only_defaults() || release.lacks.is_some()),
        )
        || chart.bears(files)
        || (chart.makes_deployers(files) && !files.bearing_paths().is_empty());
    let mut gap =
        Gap { stake: Stake::of(bears), deployer: release.label.clone(), ..gap(chart, cause, reason) };
    gap.files.extend(&release.value_files);
    gap
}

/// The gap that a chart leaves although it renders: what it has of Google Cloud's takes values that nothing gives.
fn left_unrendered(files: &Files<'_>, chart: &Chart, rendered: &[&Group]) -> Option<Gap> {
    let bears = |id: &FileId| bearing::sign_in(files.source(*id)).is_some();
    let first_of = |ids: Vec<FileId>| {
        let first = path::below(&chart.folder, &files.source(*ids.first()?).path)?;
        Some(if ids.len() == 1 { first.into() } else { format!("{first} and {} more", ids.len() - 1) })
    };
    let is_left = |id: &FileId| {
        !files.input.used.contains(id) && !files.layout.excludes(&files.source(*id).path) && bears(id)
    };
    let reason = match (first_of(chart.other_values.iter().copied().filter(is_left).collect()), rendered) {
        (Some(values), _) => format!("nothing renders it with the Google identity in {values}"),
        (None, [only]) if only.release.is_none() && !files.layout.is_complete() => {
            let documents = only.files.iter().filter(|id| bears(id));
            let printed: FxHashSet<FileId> = documents.map(|&id| files.input.origin_of(id)).collect();
            let silent = chart.templates(files).filter(|id| bears(id) && !printed.contains(id));
            format!("its default values leave out what {} has of Google Cloud's", first_of(silent.collect())?)
        }
        _ => return None,
    };
    Some(gap(chart, Cause::Unrendered, reason))
}
