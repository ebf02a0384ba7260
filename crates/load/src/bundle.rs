//! Loads what is about to be applied. Unlike a check, this must not leave anything out.

use iamgate_kustomize::{Build, Builder, Loader, ProblemKind, Resource};
use iamgate_syntax::{Dialect, FileId, Node, SourceFile, path};

use crate::assemble::assemble;
use crate::clusters::Clusters;
use crate::faults::{self, Fault};
use crate::files::{Files, decode};
use crate::gaps::Stake;
use crate::group::Group;
use crate::host::{HelmRelease, Host};
use crate::input::Input;
use crate::layout::Layout;
use crate::origin::Origin;
use crate::paths::is_kustomization;
use crate::scope::by_content::{Judge, Setting, Verdict};
use crate::scope::by_path;
use crate::source::Source;
use crate::unit::UnitKind;
use crate::{argocd, overlays, rendered, templated};

/// What is applied together.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "a run has one, and callers build it by hand")]
pub enum Bundle {
    /// Plain files, in the order of their paths.
    Files(Vec<Source>),
    /// A folder for the real kustomize to build.
    Kustomization(String),
    /// The same, for a host that first applies these `kustomize` options of an Argo CD Application.
    #[doc(hidden)]
    EditedKustomization { folder: String, options: Node },
    /// A chart for the real Helm to render.
    Chart(HelmRelease),
    /// A kustomization among `sources`, built by our own evaluation. It is for hosts that can run no
    /// program, as a preview.
    Preview { sources: Vec<Source>, folder: String },
}

impl Bundle {
    /// The plain files of `folder`, and the paths of those that are left out.
    ///
    /// # Errors
    /// If there is a kustomization or a chart among them.
    pub fn plain(
        mut sources: Vec<Source>,
        folder: &str,
        layout: &dyn Layout,
    ) -> Result<(Self, Vec<String>), String> {
        let is_left_out = |source: &mut Source| {
            let inside = path::below(folder, &source.path).unwrap_or_default();
            by_path::of_plain_folder(inside, layout.excludes(&source.path)).is_some()
        };
        let left_out = sources.extract_if(.., is_left_out).map(|source| source.path).collect();
        match sources.iter().find(|source| Self::is_definition(&source.path)) {
            Some(inner) => Err(format!(
                "{} holds {}; render a kustomization or a chart by its own folder",
                path::shown(folder),
                inner.path
            )),
            None => Ok((Self::Files(sources), left_out)),
        }
    }

    /// The paths that say which cluster it goes to, the most telling first.
    pub fn places(&self) -> Vec<&str> {
        match self {
            Self::Files(sources) => sources.iter().map(Source::path).collect(),
            Self::Kustomization(folder)
            | Self::EditedKustomization { folder, .. }
            | Self::Preview { folder, .. } => {
                vec![folder]
            }
            Self::Chart(release) => {
                release.value_files.iter().rev().chain([&release.chart]).map(String::as_str).collect()
            }
        }
    }

    /// Whether the file at `path` makes its folder a kustomization or a chart.
    pub fn is_definition(path: &str) -> bool {
        is_kustomization(path) || path::name(path) == "Chart.yaml"
    }
}

/// An object of a bundle, in the order of the input.
pub struct Item {
    pub node: Node,
    /// It is among the input's manifests. Others, such as local configuration, only pass through.
    pub checked: bool,
}

pub fn load(
    mut bundle: Bundle,
    dialect: Dialect,
    layout: &dyn Layout,
    host: &dyn Host,
) -> Result<(Input, Vec<Item>), String> {
    let sources = match &mut bundle {
        Bundle::Files(sources) | Bundle::Preview { sources, .. } => std::mem::take(sources),
        _ => Vec::new(),
    };
    let (mut files, given) = decode(sources, layout, host);
    let (kind, folder, resources) = match bundle {
        Bundle::Files(_) => {
            let mut objects = Vec::new();
            for file in given {
                match (&file.origin, Judge::new(files.source(file.id), Setting::Found).file_to_render()) {
                    (Origin::Found { .. }, Some(reason)) => files.pass_over(file.id, reason),
                    _ => objects.extend(read(&mut files, file.id, dialect)),
                }
            }
            (UnitKind::Stream, String::new(), objects.into_iter().map(Resource::new).collect())
        }
        Bundle::Kustomization(folder) => {
            let folder = path::normalise(&folder);
            (UnitKind::Kustomization, folder.clone(), kustomize(&mut files, &folder, None)?)
        }
        Bundle::EditedKustomization { folder, options } => {
            let folder = path::normalise(&folder);
            (UnitKind::Kustomization, folder.clone(), kustomize(&mut files, &folder, Some(&options))?)
        }
        Bundle::Preview { folder, .. } => {
            let folder = path::normalise(&folder);
            (UnitKind::Kustomization, folder.clone(), preview(&mut files, &folder)?)
        }
        Bundle::Chart(release) => {
            let folder = path::normalise(&release.chart);
            let output =
                SourceFile::decode(format!("{} (rendered)", path::shown(&folder)), host.helm(&release)?);
            let documents = rendered::documents(&mut files, &output, &folder, &[], None);
            let objects: Vec<Node> =
                documents.into_iter().flat_map(|id| read(&mut files, id, dialect)).collect();
            (UnitKind::Chart, folder, objects.into_iter().map(Resource::new).collect::<Vec<_>>())
        }
    };
    let is_checked = |node: &Node| {
        matches!(Judge::new(files.source(node.span.file), Setting::Strict).object(node), Verdict::Object)
    };
    let items: Vec<Item> = resources
        .iter()
        .map(|resource| Item { node: resource.node.clone(), checked: is_checked(&resource.node) })
        .collect();
    let resources = resources
        .into_iter()
        .zip(&items)
        .filter(|(_, item)| item.checked)
        .map(|(resource, _)| resource)
        .collect();
    files.input.faults.iter_mut().for_each(|fault| fault.stake = Stake::Bears);
    files.input.gaps.iter_mut().for_each(|gap| gap.stake = Stake::Bears);
    let mut clusters = Clusters::new(layout);
    let cluster = clusters.chosen(layout);
    let group = Group { resources, cluster, is_strict: true, ..Group::new(kind, &folder, []) };
    Ok((assemble(files, vec![group], clusters), items))
}

fn read(files: &mut Files<'_>, id: FileId, dialect: Dialect) -> Vec<Node> {
    files.input.used.insert(id);
    let (file, mut objects) = (&files.input.files[id.0 as usize], Vec::new());
    for mut document in iamgate_syntax::read(id, file, dialect) {
        let subject = document.root.as_ref().and_then(faults::name);
        let found =
            document.root.take().map(|root| iamgate_syntax::objects(root, dialect, &mut document.problems));
        for mut node in found.into_iter().flatten() {
            if ["apiVersion", "kind"].iter().any(|field| node.str_at(&[field]).is_none_or(str::is_empty)) {
                files.input.faults.push(Fault::not_an_object(&node, &document, file));
                continue;
            }
            templated::mark(&mut node, &document.comments, file, files.layout.is_complete());
            if dialect == Dialect::Kustomize {
                iamgate_syntax::stringify_annotations(&mut node, file);
            }
            objects.push(node);
        }
        files.input.faults.extend(faults::from_problems(&document, subject, file, dialect));
    }
    objects
}

fn preview(files: &mut Files<'_>, folder: &str) -> Result<Vec<Resource>, String> {
    let mut builder = Builder::new(files);
    builder
        .kustomization(folder)
        .ok_or_else(|| format!("there is no kustomization in {}", path::shown(folder)))?;
    let build = Builder::finish((*builder.accumulate(folder)).clone());
    if !build.gaps.is_empty() || !files.input.passed_over.is_empty() {
        return Err(format!("only the real kustomize can build all of {}", path::shown(folder)));
    }
    files.input.faults.extend(build.problems.iter().map(Fault::of_kustomization));
    Ok(build.resources)
}

/// The real kustomize's objects, at the places that our own evaluation gives them.
fn kustomize(files: &mut Files<'_>, folder: &str, options: Option<&Node>) -> Result<Vec<Resource>, String> {
    let output = SourceFile::decode("", files.host.kustomize(folder)?);
    let mut builder = Builder::new(files);
    let mut kustomization = builder
        .kustomization(folder)
        .ok_or_else(|| format!("there is no kustomization in {}", path::shown(folder)))?;
    if let Some(options) = options {
        // The options are written in no file here.
        let options = options.clone().placed_at(kustomization.span.part(0..0));
        kustomization = argocd::edited(kustomization, &options);
    }
    let mut build = Build::default();
    builder.run(folder, &kustomization, &mut build);
    let ours = Builder::finish(build);
    // It has succeeded, so only what it lets pass in silence is still a fault.
    files.input.faults = ours
        .problems
        .iter()
        .filter(|problem| problem.kind == ProblemKind::IdlePatch)
        .map(Fault::of_kustomization)
        .collect();
    files.input.gaps.clear();
    overlays::graft_all(&output, &ours.resources, kustomization.span)
}
