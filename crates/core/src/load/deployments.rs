//! Argo CD Applications and Flux Kustomizations that deploy a folder of the input.

use std::collections::BTreeSet;

use iamgate_kustomize::Loader;
use iamgate_syntax::{Data, Node, Span, Str, path};
use rustc_hash::{FxHashMap, FxHashSet};

use super::files::Files;
use super::units::Group;
use crate::Orderer;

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
    pub recursive: bool,
    /// A kustomization that the deployer runs on the folder's objects.
    pub overlay: Node,
    pub helm: Option<Node>,
    /// An Argo CD plugin renders it, with whatever the plugin adds.
    pub has_plugin: bool,
}

impl Deployment {
    pub fn all(
        files: &Files<'_>,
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
                let Some(deployment) = Self::read(object, spec, source, top, &wanted) else { continue };
                let namespace = deployment.namespace.as_ref().map(|(name, _)| name.clone());
                let settings = (
                    deployment.overlay.to_json().to_string(),
                    deployment.helm.as_ref().map(|helm| helm.to_json().to_string()),
                );
                let at = *seen.entry((deployment.folder.clone(), namespace, settings)).or_insert(all.len());
                let name = deployment.name.clone();
                all.extend((at == all.len()).then_some(deployment));
                all[at].names.push(name);
            }
        }
        all
    }

    fn read(object: &Node, spec: &Node, source: &Node, top: &str, wanted: &str) -> Option<Self> {
        let orderer = orderer(object)?;
        let mut overlay = Node::empty_map(source.span);
        let options = if orderer == Orderer::Flux { Some(spec) } else { source.get("kustomize") };
        let own = options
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
            name: format!("{}/{}", object.str_at(&["kind"])?, object.str_at(&["metadata", "name"])?),
            names: Vec::new(),
            span: source.get("path")?.span,
            orderer,
            folder: path::join(top, wanted),
            repository: top.into(),
            namespace: namespace.filter(|(name, _): &(Str, _)| !name.is_empty()),
            recursive: orderer == Orderer::Flux
                || source.at(&["directory", "recurse"]).is_some_and(Node::is_true),
            overlay,
            helm: source.get("helm").cloned(),
            has_plugin: source.get("plugin").is_some(),
        })
    }

    /// Whether this deploys the plain file at `path`.
    pub fn takes(&self, path: &str) -> bool {
        path::below(&self.folder, path).is_some_and(|rest| self.recursive || !rest.contains('/'))
    }
}

fn orderer(node: &Node) -> Option<Orderer> {
    match (node.str_at(&["kind"])?, node.str_at(&["apiVersion"])?.split('/').next()?) {
        ("Application", "argoproj.io") => Some(Orderer::ArgoCd),
        ("Kustomization", "kustomize.toolkit.fluxcd.io") => Some(Orderer::Flux),
        _ => None,
    }
}
