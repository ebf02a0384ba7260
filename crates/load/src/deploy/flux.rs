//! What a Flux Kustomization or HelmRelease deploys.

use iamgate_syntax::{Node, emit, path};

use super::deployment::{Content, Deployment, Destination, Reader, Unfollowed};
use super::substitution::Substitution;
use crate::argocd::Directory;
use crate::charts::Release;
use crate::deployer::Pruning;
use crate::host::HelmRelease;
use crate::repository::repository_name;
use crate::unit::Orderer;
use crate::values::{self, entry_of};

/// The name that `flux bootstrap` gives the repository's own source, and its first Kustomization.
pub(super) const BOOTSTRAP: &str = "flux-system";

/// The longest name of a release. Flux shortens a longer one with a hash.
const LONGEST_NAME: usize = 53;

const SUSPENDED: Pruning = Pruning::Never("is suspended");

/// What becomes of an object that leaves `kustomization`, and of all of them when it is deleted.
pub(super) fn pruning(kustomization: &Node) -> (Pruning, Pruning) {
    let is_set = |field| kustomization.at(&["spec", field]).is_some_and(Node::is_true);
    let pruning = if is_set("prune") { Pruning::AtOnce } else { Pruning::Never("does not prune") };
    let deletion = match kustomization.str_at(&["spec", "deletionPolicy"]) {
        _ if is_set("suspend") => SUSPENDED,
        Some("Delete" | "WaitForTermination") => Pruning::AtOnce,
        Some("Orphan") => Pruning::Never("has the deletion policy Orphan"),
        _ => pruning,
    };
    (pruning, deletion)
}

pub(super) fn pruning_of_release(release: &Node) -> (Pruning, Pruning) {
    let is_suspended = release.at(&["spec", "suspend"]).is_some_and(Node::is_true);
    (Pruning::AtOnce, if is_suspended { SUSPENDED } else { Pruning::AtOnce })
}

/// The references to the ConfigMaps and Secrets whose content a deployer takes.
pub(super) fn needs(object: &Node) -> impl Iterator<Item = &Node> {
    let variables = object.items_at(&["spec", "postBuild", "substituteFrom"]).iter();
    variables
        .filter(|it| it.str_at(&["kind"]) != Some("Secret"))
        .chain(object.items_at(&["spec", "valuesFrom"]))
}

impl<'r> Reader<'r, '_> {
    /// The object that `reference` names, in the deployer's cluster or else wherever it is written.
    fn referent(&self, reference: &Node) -> Option<&'r Node> {
        let (kind, name) = (reference.str_at(&["kind"])?, reference.str_at(&["name"])?);
        let namespace = reference.get("namespace").or(self.namespace).and_then(Node::as_str);
        self.stores
            .find(self.home, kind, namespace, name)
            .or_else(|| self.stores.find(None, kind, namespace, name))
    }

    /// The top of the repository and the folder at `wanted`, in the source that `reference` names.
    fn folder_in(&self, reference: Option<&Node>, wanted: &str) -> Result<(String, String), Unfollowed> {
        let source = reference
            .and_then(|it| self.referent(it))
            .filter(|it| it.str_at(&["kind"]) == Some("GitRepository"));
        let url = source.and_then(|source| source.at(&["spec", "url"]));
        let is_this = match reference.and_then(|it| it.str_at(&["name"])) {
            Some(BOOTSTRAP) => Some(true),
            _ => url.and_then(|url| self.repository.is_this(self.files, self.file, url)),
        };
        match self.repository.locate(self.files, wanted, self.file, is_this == Some(true)) {
            Some((_, folder)) if is_this == Some(false) => {
                let name = repository_name(url.and_then(Node::as_str).unwrap_or_default());
                Err(Unfollowed::OtherRepository(name.into(), folder))
            }
            found => found.ok_or(Unfollowed::Elsewhere),
        }
    }

    pub fn kustomization(&mut self) -> Result<Deployment, Unfollowed> {
        let spec = self.object.get("spec").ok_or(Unfollowed::Elsewhere)?;
        let span = spec.get("path").map_or(spec.span.part(0..0), |path| path.span);
        let (_, folder) =
            self.folder_in(spec.get("sourceRef"), spec.str_at(&["path"]).unwrap_or_default())?;
        let fields: [(&str, &[&str]); 6] = [
            ("namespace", &["targetNamespace"]),
            ("namePrefix", &["namePrefix"]),
            ("nameSuffix", &["nameSuffix"]),
            ("patches", &["patches"]),
            ("components", &["components"]),
            ("commonAnnotations", &["commonMetadata", "annotations"]),
        ];
        let edits = fields.into_iter().filter_map(|(field, from)| Some((field, spec.at(from)?.clone())));
        let substitution = spec.get("postBuild").and_then(|options| {
            let sources = options.items_at(&["substituteFrom"]).iter();
            Substitution::new(options, sources.map(|reference| self.referent(reference)))
        });
        Ok(Deployment {
            content: match self.repository.has_kustomization(&folder) {
                true => Content::Kustomization(folder),
                false => Content::Files(folder, Directory::recursive()),
            },
            span,
            orderer: Orderer::Flux,
            destination: destination(spec),
            namespace: None,
            edits: Node::map(edits, span),
            substitution,
        })
    }

    pub fn helm_release(&mut self) -> Result<Deployment, Unfollowed> {
        let spec = self.object.get("spec").ok_or(Unfollowed::Elsewhere)?;
        let mut release = self.chart_of(spec).ok_or(Unfollowed::Elsewhere)?;
        let mut given = Vec::new();
        for reference in spec.items_at(&["valuesFrom"]) {
            let key = reference.str_at(&["valuesKey"]).unwrap_or("values.yaml");
            match (self.referent(reference).and_then(|it| entry_of(it, key)), reference.get("targetPath")) {
                (Some(text), Some(target)) => given.push(values::at_path(target, &text)),
                (Some(text), None) => match values::from_text(&self.files.input, &text) {
                    Ok(layer) => given.push(layer),
                    Err(why) => {
                        release.refusal = Some(format!("the values under `{key}` cannot be read: {why}"))
                    }
                },
                (None, _) => release.has_all_values = false,
            }
        }
        given.extend(spec.get("values").cloned());
        release.helm.values = (!given.is_empty()).then(|| emit::yaml(&values::merged(&given, spec.span)));
        release.layers.extend(given);

        let (name, target) = (self.object.at(&["metadata", "name"]), spec.get("targetNamespace"));
        let composed = name.zip(target).and_then(|(name, target)| {
            let text = format!("{}-{}", target.as_str()?, name.as_str()?);
            Some(Node::derived(if text.len() > LONGEST_NAME { "${release}" } else { &text }, name.span))
        });
        release.name = spec.get("releaseName").cloned();
        release.default_to(composed.as_ref().or(name), target.or(self.namespace));

        let renderers = spec.items_at(&["postRenderers"]).iter();
        let patches =
            renderers.flat_map(|it| it.items_at(&["kustomize", "patches"])).cloned().collect::<Vec<_>>();
        let span = release.span;
        Ok(Deployment {
            namespace: release.namespace.as_ref().and_then(|it| Some((it.scalar_text()?, Some(it.span)))),
            content: Content::Chart(Box::new(release)),
            span,
            orderer: Orderer::Flux,
            destination: destination(spec),
            edits: Node::map((!patches.is_empty()).then(|| ("patches", Node::list(patches, span))), span),
            substitution: None,
        })
    }

    /// The release of a HelmRelease's chart, with no values but the chart's own files.
    fn chart_of(&mut self, spec: &'r Node) -> Option<Release> {
        let named = spec.get("chartRef").map(|reference| (reference, self.referent(reference)));
        let of_chart = named.and_then(|(_, it)| it?.get("spec")).filter(|it| it.get("chart").is_some());
        let Some(options) = spec.at(&["chart", "spec"]).or(of_chart) else {
            let (reference, source) = named?;
            let name = reference.get("name")?;
            let chart =
                source.and_then(|it| it.str_at(&["spec", "url"])).or(name.as_str()).map(path::name)?;
            let helm = HelmRelease { chart: chart.into(), ..HelmRelease::default() };
            return Some(Release::deployed(self.files, Ok(helm), chart, true, self.name, name.span));
        };
        let (chart, source) = (options.get("chart")?, options.get("sourceRef"));
        let is_path = source.is_some_and(|it| it.str_at(&["kind"]) != Some("HelmRepository"));
        let place = self
            .folder_in(source, chart.as_str()?)
            .ok()
            .filter(|(_, it)| is_path && self.repository.has_chart(it));
        let folder =
            place.as_ref().map_or(path::name(chart.as_str()?.trim_end_matches('/')), |(_, folder)| folder);
        let names = options.items_at(&["valuesFiles"]).iter().filter_map(Node::as_str);
        let may_lack = options.get("ignoreMissingValuesFiles").is_some_and(Node::is_true);
        let mut value_files =
            Vec::from_iter(names.filter_map(|name| Some(path::join(&place.as_ref()?.0, name))));
        value_files.retain(|file| !may_lack || self.files.find(file).is_some());
        let helm = HelmRelease { chart: folder.into(), value_files, ..HelmRelease::default() };
        Some(Release::deployed(self.files, Ok(helm), folder, place.is_none(), self.name, chart.span))
    }
}

/// With a kubeconfig, Flux applies to another cluster.
fn destination(spec: &Node) -> Destination {
    if spec.get("kubeConfig").is_some() { Destination::Unknown } else { Destination::Here }
}
