//! The Applications that an Argo CD ApplicationSet generates.

mod clusters;
mod functions;
mod generators;
mod git;
mod parameters;
mod template;

use iamgate_syntax::{Node, Span, embedded};

use self::generators::Generation;
pub(crate) use self::parameters::Parameters;
use self::template::Form;
use crate::files::Files;
use crate::repository::Repository;

/// How many Applications one set may generate.
pub(crate) const MOST_APPLICATIONS: usize = 10_000;

/// Why some or all of a set's Applications are not known, and the place that is the cause.
#[derive(Clone, Debug)]
pub(crate) enum Obstacle {
    /// Argo CD would fail too.
    Invalid(Span, String),
    /// It takes something that files do not show, or that is not evaluated here.
    OutOfReach(Span, String),
    TooMany(Span),
}

pub(crate) struct Generated {
    pub application: Node,
    pub parameters: Parameters,
}

/// `secrets` are the cluster Secrets of the Argo CD that holds `set`, which lies in `file`.
pub(crate) fn expand(
    files: &mut Files<'_>,
    repository: &Repository,
    set: &Node,
    file: &str,
    secrets: &[Node],
) -> (Vec<Generated>, Vec<Obstacle>) {
    let form = Form::of(set);
    let mut generation = Generation { files, repository, set, file, secrets, form: &form };
    let (mut all, mut obstacles) = (Vec::new(), Vec::new());
    for generator in set.items_at(&["spec", "generators"]) {
        let template = template_for(set, generator);
        let rows = generation.run(generator).map_err(|obstacle| obstacles.push(obstacle)).unwrap_or_default();
        if all.len() + rows.len() > MOST_APPLICATIONS {
            return (Vec::new(), vec![Obstacle::TooMany(generator.span.part(0..0))]);
        }
        for parameters in rows {
            match application(generation.files, set, &template, &form, &parameters) {
                Ok(application) => {
                    let readings = clusters::readings(repository, file, application);
                    let generated = |application| Generated { application, parameters: parameters.clone() };
                    all.extend(readings.into_iter().map(generated));
                }
                Err(obstacle) => obstacles.push(obstacle),
            }
        }
    }
    (all, obstacles)
}

/// The set's template under that of `generator`, in which an empty field says nothing.
fn template_for(set: &Node, generator: &Node) -> Node {
    let mut template = set.at(&["spec", "template"]).cloned().unwrap_or(Node::empty_map(set.span));
    if let Some(mut own) = generator.entries().iter().find_map(|kind| kind.value.get("template")).cloned() {
        own.visit_mut(&mut |node| {
            let empty =
                node.entries().iter().filter(|it| it.value.is_null() || it.value.as_str() == Some(""));
            for key in Vec::from_iter(empty.map(|entry| entry.key.clone())) {
                node.remove(&key);
            }
        });
        template.merge(&own);
    }
    template
}

fn application(
    files: &Files<'_>,
    set: &Node,
    template: &Node,
    form: &Form,
    parameters: &Parameters,
) -> Result<Node, Obstacle> {
    let span = set.at(&["metadata", "name"]).map_or(set.span, |name| name.span);
    let text = |text: &str| Node::derived(text, span);
    let mut application =
        Node::map([("apiVersion", text("argoproj.io/v1alpha1")), ("kind", text("Application"))], span);
    application.merge(&form.render(template, parameters)?);

    let preserves = set.at(&["spec", "syncPolicy", "preserveResourcesOnDeletion"]).is_some_and(Node::is_true);
    if !preserves && application.items_at(&["metadata", "finalizers"]).is_empty() {
        let finalizers = Node::list([text(crate::argocd::FINALIZER)], span);
        application.merge(&Node::map([("metadata", Node::map([("finalizers", finalizers)], span))], span));
    }
    if let Some(patch) = set.at(&["spec", "templatePatch"]) {
        let rendered = form.render(patch, parameters)?;
        let documents = embedded::documents(
            &rendered,
            files.input.source(rendered.span),
            iamgate_syntax::Dialect::Kubectl,
        )
        .map_err(|(_, why)| {
            Obstacle::Invalid(patch.span, format!("its templatePatch gives no YAML: {why}"))
        })?;
        let project = application.at(&["spec", "project"]).cloned();
        for mut document in documents.into_iter().filter(Node::is_map) {
            parameters.place(&mut document, patch.span, files);
            application.merge(&document);
        }
        application.merge(&Node::map([("spec", Node::map(project.map(|it| ("project", it)), span))], span));
    }
    let namespace = set.at(&["metadata", "namespace"]).cloned().unwrap_or(Node::null(span));
    application.merge(&Node::map([("metadata", Node::map([("namespace", namespace)], span))], span));
    Ok(application)
}

/// Whether the Applications that `set` cannot be shown to generate may bear on Google Cloud: its own text does,
/// or a file does in a folder that its template may name.
pub(crate) fn may_bear(files: &mut Files<'_>, repository: &Repository, set: &Node, file: &str) -> bool {
    let Some(spec) = set.at(&["spec", "template", "spec"]) else { return false };
    let sources = spec.items_at(&["sources"]).iter().chain(spec.get("source"));
    let is_here =
        |source: &&Node| !source.get("repoURL").is_some_and(|url| repository.is_another(files, file, url));
    let fixed_start =
        |path: &str| path.find("{{").map_or(path, |at| iamgate_syntax::path::parent(&path[..at])).to_owned();
    let starts = sources.filter(is_here).filter_map(|source| source.str_at(&["path"])).map(fixed_start);
    let folders = Vec::from_iter(starts.filter_map(|start| repository.locate(files, &start, file, false)));
    crate::bearing::node_bears(set) || folders.iter().any(|(_, folder)| files.has_bearing_file_in(folder))
}
