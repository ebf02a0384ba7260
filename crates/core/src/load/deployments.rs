//! Argo CD Applications and Flux Kustomizations that deploy a folder of the input.

use std::collections::BTreeSet;

use iamgate_kustomize::{FILE_NAMES, Loader};
use iamgate_syntax::{Data, Node, Span, Str, path};
use rustc_hash::{FxHashMap, FxHashSet};

use super::files::Files;
use super::gaps::{Cause, Gap, Stake};
use super::units::Group;
use crate::Orderer;
use crate::argocd::{self, Directory, Options, Renderer, Variables};

/// What both deployers can do on top of a folder, under kustomize's own names.
const OVERLAY_FIELDS: [&str; 7] =
    ["namespace", "namePrefix", "nameSuffix", "commonLabels", "commonAnnotations", "patches", "components"];

#[derive(Clone, Debug)]
pub(super) struct Deployment {
    /// `Kind/name`.
    pub name: String,
    /// `name`, and the other deployers that deploy the same in the same way.
    pub names: Vec<String>,
    /// Where its object has the path.
    pub span: Span,
    pub orderer: Orderer,
    pub folder: String,
    /// The folder that paths in the deployer's object start from.
    pub repository: String,
    /// For objects that state none.
    pub namespace: Option<(Str, Option<Span>)>,
    /// Its renderer, and Argo CD's options for that.
    pub options: Options,
    /// The plain files that it takes.
    directory: Directory,
    /// A kustomization that the deployer runs on the folder's objects.
    pub overlay: Node,
    /// Another Argo CD plugin renders it, with whatever the plugin adds.
    pub has_plugin: bool,
}

impl Deployment {
    pub fn all(
        files: &mut Files<'_>,
        groups: &[Group],
        kustomizations: &BTreeSet<String>,
        charts: &BTreeSet<String>,
    ) -> Vec<Self> {
        let deployers: Vec<&Node> = groups
            .iter()
            .flat_map(|group| &group.resources)
            .map(|resource| &resource.node)
            .filter(|node| orderer(node).is_some())
            .collect();
        if deployers.is_empty() {
            return Vec::new();
        }
        let mut folders: FxHashSet<&str> =
            files.input.files.iter().flat_map(|file| path::ancestors(&file.path)).collect();
        folders.extend(kustomizations.iter().chain(charts).map(String::as_str));
        let folders: FxHashSet<String> = folders.into_iter().map(String::from).collect();

        let (mut all, mut seen) = (Vec::<Self>::new(), FxHashMap::default());
        for object in deployers {
            let Some(spec) = object.get("spec") else { continue };
            let sources = spec
                .items_at(&["sources"])
                .iter()
                .chain(spec.get("source"))
                .chain(spec.get("path").map(|_| spec));
            for source in sources {
                // The repository's top is not known, so it is the nearest folder from which the path leads somewhere.
                let Some(wanted) = source
                    .str_at(&["path"])
                    .map(|path| path::normalise(path.trim_start_matches('/')))
                    .filter(|path| !path.is_empty())
                else {
                    continue;
                };
                let tops = path::ancestors(&files.source(object.span.file).path);
                let Some(top) = tops.filter(|top| folders.contains(&*path::join(top, &wanted))).last() else {
                    continue;
                };
                let (top, folder) = (top.to_owned(), path::join(top, &wanted));
                let names = [
                    kustomizations.contains(&folder).then_some(FILE_NAMES[0]),
                    charts.contains(&folder).then_some("Chart.yaml"),
                ];
                let found = Renderer::of_folder(names.into_iter().flatten());
                let Some(deployment) = Self::read(files, object, source, top, folder, found) else {
                    continue;
                };
                let namespace = deployment.namespace.as_ref().map(|(name, _)| name.clone());
                let settings = (
                    deployment.overlay.to_json().to_string(),
                    deployment.options.renderer,
                    deployment.options.block.to_json().to_string(),
                );
                let at = *seen.entry((deployment.folder.clone(), namespace, settings)).or_insert(all.len());
                let name = deployment.name.clone();
                all.extend((at == all.len()).then_some(deployment));
                all[at].names.push(name);
            }
        }
        all
    }

    /// `found` is the renderer of `folder`. Options that cannot be followed leave a gap.
    fn read(
        files: &mut Files<'_>,
        object: &Node,
        source: &Node,
        top: String,
        folder: String,
        found: Renderer,
    ) -> Option<Self> {
        let (orderer, spec, span) = (orderer(object)?, object.get("spec")?, source.get("path")?.span);
        let name = format!("{}/{}", object.str_at(&["kind"])?, object.str_at(&["metadata", "name"])?);
        let read = match orderer {
            Orderer::Flux => {
                Ok((Options { renderer: found, block: Node::empty_map(span) }, Directory::recursive()))
            }
            _ => options_of(files, object, source, &folder, found),
        };
        let (options, directory) = match read {
            Ok(read) => read,
            Err(why) => {
                let bears = files.bearing_paths().iter().any(|file| path::below(&folder, file).is_some());
                let gap = Gap::new(Cause::NotFollowed, &folder, span, why);
                files.input.gaps.push(Gap { subject: name, stake: Stake::of(bears), ..gap });
                return None;
            }
        };
        let mut overlay = Node::empty_map(source.span);
        let edits = if orderer == Orderer::Flux { Some(spec) } else { options.of(Renderer::Kustomize) };
        let own = edits
            .into_iter()
            .flat_map(Node::entries)
            .filter(|entry| OVERLAY_FIELDS.contains(&entry.key.as_str()));
        overlay.data = Data::Map(own.cloned().collect());
        for (field, from) in [
            ("namespace", &["targetNamespace"][..]),
            ("commonAnnotations", &["commonMetadata", "annotations"]),
        ] {
            spec.at(from).inspect(|&value| overlay.set(field, value.span, value.clone()));
        }
        let namespace = spec
            .at(&["destination", "namespace"])
            .and_then(|node| Some((node.as_str()?.into(), Some(node.span))));
        Some(Self {
            name,
            names: Vec::new(),
            span,
            orderer,
            folder,
            repository: top,
            namespace: namespace.filter(|(name, _): &(Str, _)| !name.is_empty()),
            options,
            directory,
            overlay,
            has_plugin: source.get("plugin").is_some() && !argocd::is_our_plugin(source),
        })
    }

    /// Whether this deploys the plain file at `path`.
    pub fn takes(&self, path: &str) -> bool {
        path::below(&self.folder, path).is_some_and(|rest| self.directory.takes(rest))
    }
}

/// The options of an Application's source, as Argo CD has them when it renders.
fn options_of(
    files: &mut Files<'_>,
    application: &Node,
    source: &Node,
    folder: &str,
    found: Renderer,
) -> Result<(Options, Directory), String> {
    let variables = Variables::of_application(application, source);
    let mut overrides = Vec::new();
    for name in argocd::override_files(variables.application()) {
        if let Some(file) = files.open(&path::join(folder, &name)) {
            overrides.extend(files.documents(file).into_iter().next().filter(Node::is_map));
        }
    }
    let mut options = Options::read(source, &overrides, found)?;
    options.expand(&variables);
    let directory = Directory::new(&options)?;
    Ok((options, directory))
}

fn orderer(node: &Node) -> Option<Orderer> {
    match (node.str_at(&["kind"])?, node.str_at(&["apiVersion"])?.split('/').next()?) {
        ("Application", "argoproj.io") => Some(Orderer::ArgoCd),
        ("Kustomization", "kustomize.toolkit.fluxcd.io") => Some(Orderer::Flux),
        _ => None,
    }
}
