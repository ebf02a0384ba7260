//! Finds what is applied together.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use iamgate_kustomize::{Loader, Resource};
use iamgate_model::UnitId;
use iamgate_syntax::{FileId, Node, SourceFile, limits, path};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::deployments::Deployment;
use super::files::Files;
use super::source::Origin;
use super::{
    Fault, FaultKind, Input, Manifest, Source, Surroundings, charts, classify, overlays, plain, rendered,
    terraform,
};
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
    /// For a Terraform root, what each of `resources` stands for.
    pub terraform: Vec<Arc<iamgate_terraform::Resource>>,
    /// How many more resources it has that are no objects.
    pub others: usize,
}

impl Group {
    pub fn new(kind: UnitKind, path: &str, objects: impl IntoIterator<Item = Node>) -> Self {
        Self {
            kind,
            path: path.into(),
            deployment: None,
            namespace: None,
            resources: objects.into_iter().map(Resource::new).collect(),
            terraform: Vec::new(),
            others: 0,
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
    let (mut files, mut given) = decode(sources, settings, host);
    let set_aside = set_aside(&files, &mut given);
    let roots = terraform::claim(&mut files, &mut given);
    let charts = charts::claim(&mut files, &mut given);
    let kustomizations: BTreeSet<String> = given
        .iter()
        .filter(|file| overlays::is_kustomization(&file.path))
        .map(|file| path::parent(&file.path).into())
        .collect();
    let mut groups = overlays::roots(&mut files, &kustomizations);
    given.retain(|file| !files.input.used.contains(&file.id));
    let overlaid: FxHashSet<(String, String)> =
        groups.iter().flat_map(|group| &group.resources).map(overlays::original_identity).collect();
    groups.extend(plain_groups(&mut files, &given, &kustomizations, &overlaid));

    let deployments = Deployment::all(&files, &groups, &kustomizations, &charts);
    let mut groups = overlays::deploy(&mut files, groups, &deployments, &kustomizations);
    groups.extend(charts::render(&mut files, &charts, &deployments));
    groups.extend(roots);
    for (id, reason) in
        set_aside.into_iter().filter(|(id, _)| !files.input.used.contains(id)).collect::<Vec<_>>()
    {
        files.pass_over(id, reason);
    }
    assemble(files.input, groups, settings)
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
        files.unchecked(&source.path, source.unread.unwrap_or_else(limits::file_too_large));
    }
    (files, given)
}

/// Takes out the files that their path rules out. A kustomization can still list them.
fn set_aside(files: &Files<'_>, given: &mut Vec<Given>) -> Vec<(FileId, &'static str)> {
    let is_suite = |file: &&Given| classify::is_policy_test(files.source(file.id));
    let suites: Vec<String> =
        given.iter().filter(is_suite).map(|file| path::parent(&file.path).into()).collect();
    let mut set_aside = Vec::new();
    given.retain(|file| {
        let Origin::Found { root } = &file.origin else { return true };
        let in_suite = suites.iter().any(|suite| suite != root && path::below(suite, &file.path).is_some());
        let reason = match files.settings.excludes(&file.path) {
            true => Some("excluded by the settings"),
            false => classify::by_path(path::below(root, &file.path).unwrap_or(&file.path))
                .or(in_suite.then_some(classify::TEST_DATA)),
        };
        set_aside.extend(reason.map(|reason| (file.id, reason)));
        reason.is_none()
    });
    set_aside
}

/// Standard input, named files, kpt packages, and what is left under each folder.
fn plain_groups(
    files: &mut Files<'_>,
    given: &[Given],
    kustomizations: &BTreeSet<String>,
    overlaid: &FxHashSet<(String, String)>,
) -> Vec<Group> {
    files.host.progress("reading manifests");
    let packages: FxHashSet<&str> = given
        .iter()
        .filter(|file| path::name(&file.path) == "Kptfile")
        .map(|file| path::parent(&file.path))
        .collect();
    let (streams, given): (Vec<&Given>, Vec<&Given>) =
        given.iter().partition(|file| file.origin == Origin::Stream);
    let (sources, settings) = (&files.input.files, files.settings);
    let read = parallel::map(&given, |file| {
        plain::read(file.id, &sources[file.id.0 as usize], file.origin == Origin::Named, settings)
    });

    let mut groups = BTreeMap::<(UnitKind, &str, bool), Vec<Vec<Node>>>::new();
    for (file, mut read) in given.into_iter().zip(read) {
        let key = match &file.origin {
            Origin::Found { root } => {
                // A file that no kustomization lists, with the name of an object that one has, is a spare patch or copy.
                if path::ancestors(&file.path).take(2).any(|folder| kustomizations.contains(folder)) {
                    let spare = read.objects.extract_if(.., |node| {
                        overlaid.contains(&overlays::original_identity(&Resource::new(node.clone())))
                    });
                    read.passed_over
                        .extend(spare.last().map(|_| "not listed by the kustomization that has its object"));
                }
                // kpt applies a package together with those inside it.
                path::ancestors(&file.path)
                    .filter(|folder| packages.contains(folder))
                    .last()
                    .map_or((UnitKind::Files, &**root, true), |package| (UnitKind::Kpt, package, true))
            }
            _ => (UnitKind::Files, "", false),
        };
        groups.entry(key).or_default().push(read.record(files, file.id));
    }
    let group = |((kind, path, _), files): (_, Vec<Vec<Node>>)| {
        let mut resources = Vec::with_capacity(files.iter().map(Vec::len).sum());
        resources.extend(files.into_iter().flatten().map(Resource::new));
        Group { resources, ..Group::new(kind, path, []) }
    };
    let mut groups: Vec<Group> = groups.into_iter().map(group).collect();
    groups.extend(
        streams
            .into_iter()
            .map(|file| Group::new(UnitKind::Stream, &file.path, rendered::stream(files, file.id))),
    );
    groups
}

pub(super) fn assemble(mut input: Input, mut groups: Vec<Group>, settings: &Settings) -> Input {
    groups.retain(|group| {
        !group.resources.is_empty() || matches!(group.kind, UnitKind::Terraform | UnitKind::Plan)
    });
    if let Some(excess) = groups.iter().flat_map(|group| &group.resources).nth(limits::OBJECTS) {
        let message = format!("the input has more than {} objects, so none was checked", limits::OBJECTS);
        let fault = Fault::new(FaultKind::Invalid, excess.node.span.part(0..0), message);
        input.faults.push(Fault { help: Some("check it in parts".into()), ..fault });
        groups.clear();
    }
    groups.sort_by(|a, b| a.path.split('/').cmp(b.path.split('/')).then(a.kind.cmp(&b.kind)));
    input.manifests.reserve(groups.iter().map(|group| group.resources.len()).sum());
    for (group, unit) in groups.into_iter().zip((0..).map(UnitId)) {
        let start = input.manifests.len();
        let deployment = group.deployment.as_ref();
        // Plain files lie in their own folders. What was built lies where it was built.
        let built = !matches!(group.kind, UnitKind::Files | UnitKind::Kpt);
        let mut last: Option<(FileId, Arc<Surroundings>)> = None;
        let mut sources = group.terraform.into_iter();
        for resource in group.resources {
            let file = resource.node.span.file;
            let context = last.take().filter(|(other, _)| built || *other == file).map_or_else(
                || {
                    let place = if built { &group.path } else { &input.files[file.0 as usize].path };
                    let (namespace, project) = settings.defaults(place);
                    let deployed = deployment.and_then(|deployment| deployment.namespace.clone());
                    let folder = if built { place } else { path::parent(place) }.into();
                    Arc::new(Surroundings {
                        folder,
                        namespace: deployed.or(group
                            .namespace
                            .as_deref()
                            .or(namespace)
                            .map(|name| (name.into(), None))),
                        project: project.map(Into::into),
                    })
                },
                |(_, context)| context,
            );
            last = Some((file, context.clone()));
            let original_name =
                resource.earlier.first().map(|(_, name)| name.clone()).filter(|name| name != resource.name());
            input.manifests.push(Manifest {
                node: resource.node,
                unit,
                context,
                original_name,
                terraform: sources.next(),
            });
        }
        let order = |a: &Manifest, b: &Manifest| match a.context.folder == b.context.folder {
            true => std::cmp::Ordering::Equal,
            false => a.context.folder.split('/').cmp(b.context.folder.split('/')),
        };
        if !input.manifests[start..].is_sorted_by(|a, b| order(a, b).is_le()) {
            input.manifests[start..].sort_by(order);
        }
        input.units.push(Unit {
            kind: group.kind,
            path: path::shown(&group.path).into(),
            deployed_by: deployment.map(|deployment| deployment.name.clone()),
            orderer: deployment.map(|deployment| deployment.orderer),
            resources: input.manifests.len() - start + group.others,
        });
    }
    input.passed_over.sort();
    input.passed_over.dedup();
    input
}
