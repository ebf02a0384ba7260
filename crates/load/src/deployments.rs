//! Argo CD Applications and Flux Kustomizations that deploy a folder of the input.

use std::collections::BTreeSet;
use std::hash::Hash;

use iamgate_kustomize::{FILE_NAMES, Loader};
use iamgate_model::placeholder::{self, Forms};
use iamgate_model::{ClusterId, Value};
use iamgate_syntax::{Data, Node, Span, Str, path};
use rustc_hash::FxHashSet;

use crate::argocd::{self, Directory, Options, Renderer, Variables};
use crate::files::Files;
use crate::gaps::{Cause, Gap, Stake};
use crate::group::{Deployer, Group};
use crate::unit::{Orderer, UnitKind};

/// What both deployers can do on top of a folder, under kustomize's own names.
const OVERLAY_FIELDS: [&str; 7] =
    ["namespace", "namePrefix", "nameSuffix", "commonLabels", "commonAnnotations", "patches", "components"];

/// How many of the Applications of other repositories the summary names.
const SET_ASIDE_SHOWN: usize = 20;

/// The server of the cluster that Argo CD runs in.
pub(crate) const IN_CLUSTER: &str = "https://kubernetes.default.svc";

#[derive(Clone, Debug)]
pub(crate) struct Deployment {
    pub deployer: Deployer,
    /// The names of all the deployers that deploy the same in the same way.
    pub names: Vec<String>,
    /// What holds its object.
    pub holder: Holder,
    pub destination: Destination,
    pub cluster: Option<ClusterId>,
    /// Where its object has the path.
    pub span: Span,
    pub folder: String,
    /// The folder that paths in the deployer's object start from.
    pub repository: String,
    /// Its renderer, and Argo CD's options for that.
    pub options: Options,
    /// The plain files that it takes.
    pub directory: Directory,
    /// A kustomization that the deployer runs on the folder's objects.
    pub overlay: Node,
    /// Another Argo CD plugin renders it, with whatever the plugin adds.
    pub has_plugin: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Holder {
    /// The path of a plain file.
    File(String),
    /// The folder of a kustomization that no other lists.
    Kustomization(String),
}

impl Holder {
    pub fn place(&self) -> &str {
        let (Self::File(place) | Self::Kustomization(place)) = self;
        place
    }

    pub fn folder(&self) -> &str {
        match self {
            Self::File(file) => path::parent(file),
            Self::Kustomization(folder) => folder,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Destination {
    Name(String),
    Server(String),
    /// The cluster that the deployer's own object is applied to.
    Here,
    Unknown,
}

impl Destination {
    fn of(spec: &Node) -> Self {
        let field = |name| spec.at(&["destination", name]).map(Value::of).filter(Value::is_stated);
        let (name, server) = (field("name"), field("server"));
        match (name.as_ref().map(Value::known), server.as_ref().map(Value::known)) {
            (Some(None), _) | (_, Some(None)) => Self::Unknown,
            (Some(Some("in-cluster")), _) => Self::Here,
            (Some(Some(name)), _) => Self::Name(name.into()),
            (_, Some(Some(server))) if !server.starts_with(IN_CLUSTER) => Self::Server(server.into()),
            // With a kubeconfig, Flux applies to another cluster.
            _ if spec.get("kubeConfig").is_some() => Self::Unknown,
            _ => Self::Here,
        }
    }
}

impl Deployment {
    /// One for each source of each deployer among `groups` that names a folder of the input. They have no cluster yet.
    pub fn all(
        files: &mut Files<'_>,
        groups: &[Group],
        kustomizations: &BTreeSet<String>,
        charts: &BTreeSet<String>,
    ) -> Vec<Self> {
        let objects = groups.iter().flat_map(|group| group.resources.iter().map(move |it| (group, &it.node)));
        let deployers: Vec<(&Group, &Node)> = objects.filter(|(_, node)| orderer(node).is_some()).collect();
        if deployers.is_empty() {
            return Vec::new();
        }
        let mut folders: FxHashSet<&str> =
            files.input.files.iter().flat_map(|file| path::ancestors(&file.path)).collect();
        folders.extend(kustomizations.iter().chain(charts).map(String::as_str));
        let folders: FxHashSet<String> = folders.into_iter().map(String::from).collect();

        let (mut all, mut set_aside) = (Vec::new(), BTreeSet::new());
        for (group, object) in deployers {
            let file = files.source(object.span.file).path.clone();
            for source in sources_of(object) {
                let Some((top, folder)) = locate(source, &file, &folders) else { continue };
                if let Some(url) =
                    source.get("repoURL").filter(|url| is_another_repository(files, &file, url))
                {
                    let name = object.str_at(&["metadata", "name"]).unwrap_or_default();
                    set_aside.insert(format!("Application/{name} ({}, {folder})", repository_name(url)));
                    continue;
                }
                let names = [
                    kustomizations.contains(&folder).then_some(FILE_NAMES[0]),
                    charts.contains(&folder).then_some("Chart.yaml"),
                ];
                let found = Renderer::of_folder(names.into_iter().flatten());
                let holder = match group.kind {
                    UnitKind::Kustomization => Holder::Kustomization(group.path.clone()),
                    _ => Holder::File(file.clone()),
                };
                all.extend(Self::read(files, object, source, holder, top, folder, found));
            }
        }
        if !set_aside.is_empty() {
            let shown = set_aside.iter().take(SET_ASIDE_SHOWN).cloned();
            let rest = set_aside.len().checked_sub(SET_ASIDE_SHOWN).filter(|&rest| rest > 0);
            let all = Vec::from_iter(shown.chain(rest.map(|rest| format!("{rest} more")))).join(", ");
            files.input.notices.push(format!(
                "not taken to deploy a folder here, since its repoURL is not that of any git remote: {all}"
            ));
        }
        all
    }

    /// `found` is the renderer of `folder`. Options that cannot be followed leave a gap.
    fn read(
        files: &mut Files<'_>,
        object: &Node,
        source: &Node,
        holder: Holder,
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
            deployer: Deployer {
                name,
                orderer,
                namespace: namespace.filter(|(name, _): &(Str, _)| !name.is_empty()),
            },
            names: Vec::new(),
            holder,
            destination: Destination::of(spec),
            cluster: None,
            span,
            folder,
            repository: top,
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

    /// Whether it applies the kustomizations below its folder too, as Flux does for a folder that has none.
    pub fn takes_all_below(&self) -> bool {
        self.deployer.orderer == Orderer::Flux && self.options.renderer == Renderer::Directory
    }

    /// Whether it applies the objects of `holder`.
    pub fn applies(&self, holder: &Holder) -> bool {
        match (holder, self.options.renderer) {
            (Holder::File(file), Renderer::Directory) => self.takes(file),
            (Holder::Kustomization(folder), Renderer::Kustomize) => *folder == self.folder,
            (Holder::Kustomization(folder), _) => {
                self.takes_all_below() && path::below(&self.folder, folder).is_some()
            }
            (Holder::File(_), _) => false,
        }
    }

    /// Equal for two deployments that give the same objects.
    pub fn what_is_deployed(&self) -> impl Eq + Hash + use<> {
        let namespace = self.deployer.namespace.as_ref().map(|(name, _)| name.clone());
        let options = [&self.overlay, &self.options.block].map(|node| node.to_json().to_string());
        (self.folder.clone(), namespace, self.options.renderer, options)
    }

    /// `group`, as this deploys it.
    pub fn claim(&self, group: Group) -> Group {
        Group { deployer: Some(self.deployer.clone()), cluster: self.cluster, ..group }
    }
}

/// An Application's sources, or the spec of a Flux Kustomization.
fn sources_of(deployer: &Node) -> impl Iterator<Item = &Node> {
    let own = deployer.get("spec").filter(|spec| spec.get("path").is_some());
    deployer.items_at(&["spec", "sources"]).iter().chain(deployer.at(&["spec", "source"])).chain(own)
}

/// The top of the repository, and the folder that `source` names. The top is not known, so it is the outermost
/// folder above `file` from which the path leads to one of `folders`.
fn locate(source: &Node, file: &str, folders: &FxHashSet<String>) -> Option<(String, String)> {
    let wanted = Some(path::normalise(source.str_at(&["path"])?.trim_start_matches('/')))
        .filter(|it| !it.is_empty())?;
    let top = path::ancestors(file).filter(|top| folders.contains(&*path::join(top, &wanted))).last()?;
    Some((top.into(), path::join(top, &wanted)))
}

/// Only the last segments are compared, so that forks and mirrors count as the same repository.
fn is_another_repository(files: &Files<'_>, file: &str, url: &Node) -> bool {
    let name = repository_name(url);
    if name.is_empty() || url.templated || placeholder::any(url.as_str().unwrap_or_default(), Forms::Marked) {
        return false;
    }
    let remotes = files.host.remotes(file);
    !remotes.is_empty() && !remotes.iter().any(|remote| last_segment(remote).eq_ignore_ascii_case(name))
}

fn repository_name(url: &Node) -> &str {
    last_segment(url.as_str().unwrap_or_default())
}

fn last_segment(url: &str) -> &str {
    let url = url.trim().trim_end_matches('/');
    let url = url.strip_suffix(".git").unwrap_or(url).trim_end_matches('/');
    url.rsplit(['/', ':', '\\']).next().unwrap_or(url)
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
