//! Finds what is applied together.

use std::collections::{BTreeMap, BTreeSet};

use iamgate_kustomize::Resource;
use iamgate_syntax::{FileId, Node, SourceFile, Span, limits, path};
use serde::Serialize;

use super::assemble::assemble;
use super::deployments::Deployment;
use super::files::Files;
use super::gaps::{Cause, Gap, Stake};
use super::scope::by_content::{Overlaid, Setting};
use super::scope::by_path::{self, Sorted};
use super::source::Origin;
use super::terraform::Terraform;
use super::{Input, Source, bearing, charts, overlays, plain, rendered, scope, terraform, unmodelled};
use crate::{Host, Orderer, Settings, parallel};

/// What is applied together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unit {
    pub kind: UnitKind,
    pub path: String,
    /// The Argo CD Application or Flux Kustomization that deploys it.
    pub deployed_by: Option<String>,
    #[serde(skip)]
    pub(crate) orderer: Option<Orderer>,
    pub resources: usize,
    /// For a chart, what tells this release from its others.
    #[serde(skip)]
    pub(crate) release: Option<String>,
    /// Some text that it is built from bears on Google Cloud.
    #[serde(skip)]
    pub(crate) bears: bool,
    /// It was named outright, piped or is about to be applied, so every fault in it counts.
    #[serde(skip)]
    pub(crate) is_strict: bool,
}

impl Unit {
    /// Objects that are about to be applied, and come from no file.
    pub(crate) fn stream(resources: usize) -> Self {
        let (path, deployed_by, orderer, release) = Default::default();
        Self {
            kind: UnitKind::Stream,
            path,
            deployed_by,
            orderer,
            resources,
            release,
            bears: true,
            is_strict: true,
        }
    }

    /// What tells it from other units with the same path.
    pub(crate) fn deployer(&self) -> Option<&str> {
        self.deployed_by.as_deref().or(self.release.as_deref())
    }

    /// Whether it is only the files that no other unit took. Nothing says that those are applied together.
    pub(crate) fn is_loose(&self) -> bool {
        self.kind == UnitKind::Files && self.deployed_by.is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum UnitKind {
    /// Plain files under a folder, or those that were named.
    Files,
    Stream,
    Kustomization,
    Chart,
    Kpt,
    /// A Terraform root module, with one of its variable files if it has several.
    Terraform,
    /// The output of `terraform show -json`.
    Plan,
}

/// A unit with its objects.
pub(super) struct Group {
    pub kind: UnitKind,
    pub path: String,
    pub deployment: Option<Deployment>,
    /// The namespace that a chart was rendered for.
    pub namespace: Option<String>,
    pub resources: Vec<Resource>,
    pub terraform: Option<Terraform>,
    /// The files whose faults are its own.
    pub files: Vec<FileId>,
    pub release: Option<String>,
    pub bears: bool,
    pub is_strict: bool,
}

impl Group {
    pub fn new(kind: UnitKind, path: &str, objects: impl IntoIterator<Item = Node>) -> Self {
        Self {
            kind,
            path: path.into(),
            deployment: None,
            namespace: None,
            resources: objects.into_iter().map(Resource::new).collect(),
            terraform: None,
            files: Vec::new(),
            release: None,
            bears: false,
            is_strict: false,
        }
    }
}

/// A file that was handed over.
pub(super) struct Given {
    pub id: FileId,
    pub path: String,
    pub origin: Origin,
}

pub(crate) fn load(sources: Vec<Source>, settings: &Settings, host: &dyn Host) -> Input {
    let (mut files, given) = decode(sources, settings, host);
    let Sorted { mut candidates, charts, set_aside } = by_path::sort(&files, given);
    let roots = terraform::claim(&mut files, &mut candidates);
    let is_kustomization = |file: &&Given| overlays::is_kustomization(&file.path);
    let kustomizations = folders_of(candidates.iter().filter(is_kustomization));
    let named =
        folders_of(candidates.iter().filter(is_kustomization).filter(|file| file.origin == Origin::Named));

    let mut groups = overlays::roots(&mut files, &kustomizations);
    candidates.retain(|file| !files.input.used.contains(&file.id));
    let overlaid: Overlaid =
        groups.iter().flat_map(|group| &group.resources).map(overlays::original_identity).collect();
    groups.extend(plain_groups(&mut files, &candidates, &kustomizations, &overlaid));

    let deployments = Deployment::all(&mut files, &groups, &kustomizations, &folders_of(&charts));
    let mut groups = overlays::deploy(&mut files, groups, &deployments, &kustomizations);
    for group in groups.iter_mut().filter(|group| group.kind == UnitKind::Kustomization) {
        group.is_strict = named.contains(&group.path);
    }
    groups.extend(charts::render(&mut files, &charts, &deployments));
    groups.extend(roots);

    let Input { used, passed_over, .. } = &mut files.input;
    passed_over.extend(set_aside);
    passed_over.retain(|(id, reason)| !(reason.yields_to_a_reader() && used.contains(id)));
    scope::account(&mut files, &deployments);
    let mut input = assemble(files, groups);
    unmodelled::add_gaps(&mut input, &deployments);
    for gap in input.gaps.iter_mut().filter(|gap| settings.excludes(&gap.path)) {
        gap.stake = Stake::None;
    }
    input
}

fn folders_of<'g>(files: impl IntoIterator<Item = &'g Given>) -> BTreeSet<String> {
    files.into_iter().map(|file| path::parent(&file.path).into()).collect()
}

pub(super) fn decode<'a>(
    mut sources: Vec<Source>,
    settings: &'a Settings,
    host: &'a dyn Host,
) -> (Files<'a>, Vec<Given>) {
    sources.sort_by(|a, b| (&a.path, &a.origin).cmp(&(&b.path, &b.origin)));
    sources.dedup_by(|a, b| a.path == b.path);
    let is_refused =
        |source: &mut Source| source.unread.is_some() || source.content.len() > limits::FILE_BYTES;
    let refused: Vec<Source> = sources.extract_if(.., is_refused).collect();
    let given = sources
        .iter()
        .zip(0..)
        .map(|(source, id)| Given {
            id: FileId(id),
            path: source.path.clone(),
            origin: source.origin.clone(),
        })
        .collect();
    let mut files = Files::new(
        parallel::map(sources, |source| SourceFile::decode(source.path, source.content)),
        settings,
        host,
    );
    for source in refused.into_iter().filter(|source| !settings.excludes(&source.path)) {
        // An empty file stands in for it, so that a finding has a place.
        let span = Span::new(files.add(SourceFile::decode(&source.path, Vec::new())), 0..0);
        let (cause, bears) = match (&source.unread, source.oversized) {
            (Some(_), None) => (Cause::Unopened, true),
            (_, oversized) => (Cause::Limit, oversized.unwrap_or_else(|| bearing::bears(&source.content))),
        };
        let reason = format!("it is {}", source.unread.unwrap_or_else(limits::file_too_large));
        files.input.gaps.push(Gap { stake: Stake::of(bears), ..Gap::new(cause, &source.path, span, reason) });
    }
    (files, given)
}

/// Standard input, named files, kpt packages, and what is left under each folder.
fn plain_groups(
    files: &mut Files<'_>,
    given: &[Given],
    kustomizations: &BTreeSet<String>,
    overlaid: &Overlaid,
) -> Vec<Group> {
    files.host.progress("reading manifests");
    let packages = folders_of(given.iter().filter(|file| path::name(&file.path) == "Kptfile"));
    let (streams, given): (Vec<&Given>, Vec<&Given>) =
        given.iter().partition(|file| file.origin == Origin::Stream);
    let (sources, settings) = (&files.input.files, files.settings);
    let read = parallel::map(&given, |file| {
        let is_near = || path::ancestors(&file.path).take(2).any(|folder| kustomizations.contains(folder));
        let setting = match file.origin {
            Origin::Found { .. } if is_near() => Setting::NearKustomization(overlaid),
            Origin::Found { .. } => Setting::Found,
            _ => Setting::Strict,
        };
        plain::read(file.id, &sources[file.id.0 as usize], setting, settings)
    });

    let mut groups = BTreeMap::<(UnitKind, &str, bool), Vec<(FileId, Vec<Node>)>>::new();
    for (file, read) in given.into_iter().zip(read) {
        // kpt applies a package together with those inside it.
        let package = path::ancestors(&file.path).filter(|folder| packages.contains(*folder)).last();
        let key = match (&file.origin, package) {
            (Origin::Found { .. }, Some(package)) => (UnitKind::Kpt, package, false),
            (Origin::Found { root }, None) => (UnitKind::Files, root.as_str(), false),
            _ => (UnitKind::Files, "", true),
        };
        let objects = read.record(files, file.id);
        if files.input.used.contains(&file.id) {
            groups.entry(key).or_default().push((file.id, objects));
        }
    }
    let mut all = Vec::new();
    for ((kind, path, is_strict), read) in groups {
        let ids: Vec<FileId> = read.iter().map(|(id, _)| *id).collect();
        let mut resources = Vec::with_capacity(read.iter().map(|(_, objects)| objects.len()).sum());
        resources.extend(read.into_iter().flat_map(|(_, objects)| objects).map(Resource::new));
        all.push(Group {
            resources,
            is_strict,
            bears: files.any_bears(&ids),
            files: ids,
            ..Group::new(kind, path, [])
        });
    }
    for file in streams {
        let documents = rendered::stream(files, file.id);
        let group = Group::new(UnitKind::Stream, &file.path, rendered::read(files, &documents));
        all.push(Group { is_strict: true, files: documents, ..group });
    }
    all
}
