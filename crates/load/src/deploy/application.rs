//! What an Argo CD Application deploys.

use iamgate_kustomize::Loader;
use iamgate_model::Value;
use iamgate_syntax::{Node, path};

use super::deployment::{Content, Deployment, Destination, Reader, Unfollowed};
use crate::appset::Parameters;
use crate::argocd::{self, Directory, FINALIZER, IN_CLUSTER, Options, Renderer, Variables};
use crate::charts::Release;
use crate::deployer::Pruning;
use crate::repository::{Known, repository_name};
use crate::unit::Orderer;
use crate::values;

pub(super) fn sources_of(application: &Node) -> &[Node] {
    match application.items_at(&["spec", "sources"]) {
        [] => application.at(&["spec", "source"]).map_or(&[], std::slice::from_ref),
        several => several,
    }
}

/// What becomes of an object that leaves `application`, and of all of them when it is deleted.
pub(super) fn pruning(application: &Node) -> (Pruning, Pruning) {
    let automated = application.at(&["spec", "syncPolicy", "automated"]);
    let automated = automated.filter(|it| it.get("enabled").is_none_or(Node::is_true));
    let prunes = automated.and_then(|it| it.get("prune")).is_some_and(Node::is_true);
    let mut finalizers = application.items_at(&["metadata", "finalizers"]).iter().filter_map(Node::as_str);
    let cascades = finalizers.any(|name| name.split('/').next() == Some(FINALIZER));
    (
        if prunes { Pruning::AtOnce } else { Pruning::OnRequest },
        if cascades { Pruning::AtOnce } else { Pruning::Never("has no finalizer that deletes its objects") },
    )
}

/// The same for an ApplicationSet and its Applications.
pub(super) fn pruning_of_set(set: &Node) -> (Pruning, Pruning) {
    match set.str_at(&["spec", "syncPolicy", "applicationsSync"]) {
        Some("create-only" | "create-update") => {
            (Pruning::Never("never deletes an Application"), Pruning::AtOnce)
        }
        _ => (Pruning::AtOnce, Pruning::AtOnce),
    }
}

impl Reader<'_, '_> {
    /// `parameters` are those that an ApplicationSet made the Application with.
    pub fn application_source(
        &mut self,
        source: &Node,
        parameters: Option<&Parameters>,
    ) -> Result<Deployment, Unfollowed> {
        let variables = Variables::of_application(self.object, source).keeping_symbols();
        let url = source.get("repoURL");
        let (span, top, folder) = match (source.get("chart"), source.get("path")) {
            (Some(chart), _) => (chart.span, None, None),
            (None, Some(wanted)) => {
                let is_this = url.and_then(|url| self.repository.is_this(self.files, self.file, url));
                let text = wanted.as_str().unwrap_or_default();
                match self.repository.locate(self.files, text, self.file, is_this == Some(true)) {
                    Some((top, folder)) if is_this != Some(false) => (wanted.span, Some(top), Some(folder)),
                    _ if source.get("helm").is_some() => (wanted.span, None, None),
                    Some((_, folder)) => {
                        let name = repository_name(url.and_then(Node::as_str).unwrap_or_default());
                        return Err(Unfollowed::OtherRepository(name.into(), folder));
                    }
                    None => return Err(Unfollowed::Elsewhere),
                }
            }
            (None, None) => return Err(Unfollowed::Elsewhere),
        };
        let refusal =
            |why| Unfollowed::Options(folder.clone().unwrap_or_else(|| self.file.into()), span, why);
        let mut overrides = Vec::new();
        for (folder, name) in folder
            .iter()
            .flat_map(|it| argocd::override_files(variables.application()).map(|name| (it, name)))
        {
            if let Some(file) = self.files.open(&path::join(folder, &name)) {
                overrides.extend(self.files.documents(file).into_iter().next().filter(Node::is_map));
            }
        }
        let found = folder.as_ref().map_or(Renderer::Helm, |folder| self.repository.renderer(folder));
        let mut options = Options::read(source, &overrides, found).map_err(refusal)?;
        options.expand(&variables);

        let namespace = self
            .object
            .at(&["spec", "destination", "namespace"])
            .filter(|it| it.as_str().is_some_and(|it| !it.is_empty()));
        let content = match (options.renderer, folder.clone()) {
            (Renderer::Kustomize, Some(folder)) if self.repository.has_kustomization(&folder) => {
                Content::Kustomization(folder)
            }
            (Renderer::Helm, _) | (_, None) => {
                let mut release = self.release(source, &options, top.zip(folder), parameters);
                release.default_to(self.object.at(&["metadata", "name"]), namespace);
                Content::Chart(Box::new(release))
            }
            (_, Some(folder)) => Content::Files(folder, Directory::new(&options).map_err(refusal)?),
        };
        Ok(Deployment {
            content,
            span,
            orderer: Orderer::ArgoCd,
            destination: destination(self.object),
            namespace: namespace.and_then(|it| Some((it.scalar_text()?, Some(it.span)))),
            edits: options.of(Renderer::Kustomize).cloned().unwrap_or(Node::empty_map(span)),
            substitution: None,
        })
    }

    /// `place` is the top of the repository and the chart's folder, unless the chart is remote.
    fn release(
        &mut self,
        source: &Node,
        options: &Options,
        place: Option<(String, String)>,
        parameters: Option<&Parameters>,
    ) -> Release {
        let is_remote = place.is_none();
        let (mut options, mut unread) = (options.clone(), Vec::new());
        // Of a remote chart's value files, only those of a source that is this repository can be read.
        let is_here = |name: &Node| match name.as_str().and_then(argocd::other_source) {
            Some(lender) => {
                let lender =
                    sources_of(self.object).iter().find(|it| it.str_at(&["ref"]) == Some(&lender[1..]));
                !lender
                    .and_then(|it| it.get("repoURL"))
                    .is_some_and(|url| self.repository.is_another(self.files, self.file, url))
            }
            None => !is_remote && !name.as_str().is_some_and(|name| name.contains("://")),
        };
        let (here, away): (Vec<Node>, Vec<Node>) =
            options.block.items_at(&["valueFiles"]).iter().cloned().partition(is_here);
        unread.extend(away.iter().filter_map(Node::as_str).map(String::from));
        options.block.set("valueFiles", source.span, Node::list(here, source.span));

        let (top, folder) = place.unwrap_or_else(|| {
            let names =
                options.texts("valueFiles").into_iter().filter_map(|name| Some(name.split_once('/')?.1));
            let chart = source.str_at(&["chart"]).or(source.str_at(&["path"])).unwrap_or_default();
            (
                self.repository.top_for(self.files, self.file, names),
                path::name(chart.trim_end_matches('/')).into(),
            )
        });
        let described = argocd::release(
            &options,
            &folder,
            &top,
            &mut Known { files: self.files, repository: self.repository },
        );
        let span = source.get("chart").or(source.get("path")).map_or(source.span, |it| it.span);
        let mut release = Release::deployed(self.files, described, &folder, is_remote, self.name, span);

        let block = &options.block;
        match (block.get("valuesObject"), block.get("values")) {
            (Some(object), _) => release.layers.push(object.clone()),
            (None, Some(text)) => match values::from_text(&self.files.input, text) {
                Ok(mut layer) => {
                    parameters.inspect(|parameters| parameters.place(&mut layer, text.span, self.files));
                    release.layers.push(layer);
                }
                Err(why) => release.refusal = Some(format!("its values cannot be read: {why}")),
            },
            (None, None) => {}
        }
        let set = |item: &Node| Some(values::at_path(item.get("name")?, item.get("value")?));
        release.layers.extend(block.items_at(&["parameters"]).iter().filter_map(set));
        (release.name, release.namespace) =
            (block.get("releaseName").cloned(), block.get("namespace").cloned());

        let has_plugin = source.get("plugin").is_some() && !argocd::is_our_plugin(source);
        let has_unknowns =
            ["ARGOCD_", "${cluster."].iter().any(|it| block.to_json().to_string().contains(it));
        release.has_all_values &= !has_plugin && !has_unknowns && unread.is_empty();
        if let Some(name) = unread.first().filter(|_| !is_remote) {
            release.lacks.get_or_insert(format!("its value file {name} is not in the repository"));
        }
        release
    }
}

fn destination(application: &Node) -> Destination {
    let field = |name| application.at(&["spec", "destination", name]).map(Value::of).filter(Value::is_stated);
    let (name, server) = (field("name"), field("server"));
    match (name.as_ref().map(Value::known), server.as_ref().map(Value::known)) {
        (Some(None), _) | (_, Some(None)) => Destination::Unknown,
        (Some(Some("in-cluster")), _) => Destination::Here,
        (Some(Some(name)), _) => Destination::Name(name.into()),
        (_, Some(Some(server))) if !server.starts_with(IN_CLUSTER) => Destination::Server(server.into()),
        _ => Destination::Here,
    }
}
