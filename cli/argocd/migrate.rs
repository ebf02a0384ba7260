//! `iamgate argocd migrate`: an Application's source for the plugin, and what the switch would do.

use std::path::Path;

use anyhow::{Context, Error, Result, bail, ensure};
use iamgate_core::argocd::{self, Renderer, Variables};
use iamgate_syntax::{Node, edit, emit, path};
use serde_json::Value;

use super::comparison::Present;
use super::parameters::Parameters;
use super::{Options, overrides, render_here, yaml};
use crate::output::Outcome;
use crate::{files, output, render};

/// The sync option under which Argo CD does not wait for an earlier wave's unchanged objects.
const ONLY_CHANGES: &str = "ApplyOutOfSyncOnly=true";

pub fn run(args: &Options, file: &Path) -> Result<Outcome> {
    let application = match &yaml::read(file)?[..] {
        [only] if only.str_at(&["kind"]) == Some("Application") => only.clone(),
        _ => bail!("{} must hold one Application, and nothing else", files::shown(file)),
    };
    let source = source_of(&application)?;
    let variables = Variables::of_application(&application, source);
    let present = match &args.manifests {
        Some(manifests) => Present::of_manifests(manifests)?,
        None => Present::of_status(&application)?,
    };
    let operator = args.shared.settings.load_without_search()?;

    // The plugin starts in the Application's folder.
    let folder = path::normalise(variables.source_path().trim_start_matches('/'));
    ensure!(path::below("..", &folder).is_none(), "the Application's path {folder} leaves the repository");
    let top = files::repository(Path::new(".")).unwrap_or(".".into());
    std::env::set_current_dir(top.join(files::on_disk(&folder))).with_context(|| {
        format!("there is no folder {folder}; run this in a checkout of the Application's repository")
    })?;

    let parameters = Parameters::new(parameters_for(source, &variables)?)?;
    let Some(rendered) = render_here(args, operator, &parameters, &variables)? else {
        return Ok(Outcome::Failed);
    };
    let objects = rendered.objects.iter().flatten().map(|object| &object.json);
    let comparison = present.compare(objects, variables.namespace().unwrap_or_default());
    comparison.lines().iter().for_each(|line| output::log(line));
    if !comparison.pruned.is_empty() {
        return Ok(Outcome::Failed);
    }
    let sync_options = application.items_at(&["spec", "syncPolicy", "syncOptions"]);
    if !sync_options.iter().any(|option| option.as_str() == Some(ONLY_CHANGES)) {
        output::log(&format!(
            "Add {ONLY_CHANGES} to `syncPolicy.syncOptions`, or a Degraded account will stop every sync."
        ));
    }
    let is_listed = !application.items_at(&["spec", "sources"]).is_empty();
    output::print_whole(&plugin_source(source, &parameters, is_listed))?;
    Ok(Outcome::Passed)
}

fn source_of(application: &Node) -> Result<&Node> {
    let source = match application.items_at(&["spec", "sources"]) {
        [] => application.at(&["spec", "source"]).context("the Application has no `spec.source`")?,
        [only] => only,
        _ => bail!(
            "the Application has several sources, and Argo CD sends a plugin only one; a file from `$values` would be out of its reach, and order would hold only within each source"
        ),
    };
    if let Some(chart) = source.str_at(&["chart"]).filter(|chart| !chart.is_empty()) {
        bail!("the chart {chart} comes from a Helm repository, so there is no folder to compare");
    }
    ensure!(
        source.entries_at(&["plugin"]).is_empty() || argocd::is_our_plugin(source),
        "another plugin renders the Application, and a source has only one"
    );
    Ok(source)
}

/// The plugin's parameters for the options of `source`, which is the current folder.
fn parameters_for(source: &Node, variables: &Variables) -> Result<Vec<Value>> {
    let overrides = overrides(variables)?;
    for (name, patch) in &overrides {
        let is_stated =
            |renderer: &Renderer| patch.get(renderer.field()).is_some_and(|block| !block.is_null());
        if let Some(renderer) = Renderer::ALL.into_iter().find(is_stated) {
            bail!(
                "{name} has `{}` options, and Argo CD refuses a source that has both those and a plugin; move them into the Application, the kustomization or a values file, and delete it",
                renderer.field()
            );
        }
    }
    if argocd::is_our_plugin(source) {
        return Ok(source.items_at(&["plugin", "parameters"]).iter().map(Node::to_json).collect());
    }
    let (patches, found) =
        (Vec::from_iter(overrides.into_iter().map(|(_, it)| it)), render::renderer_of(Path::new(".")));
    argocd::Options::read(source, &patches, found)
        .and_then(|options| options.to_parameters(found))
        .map_err(Error::msg)
}

/// `source` as YAML, with the plugin in place of its renderer's options.
fn plugin_source(source: &Node, parameters: &Parameters, is_listed: bool) -> String {
    let mut kept = source.clone();
    for field in Renderer::ALL.map(Renderer::field).into_iter().chain(["plugin"]) {
        kept.remove(field);
    }
    let name = source.str_at(&["plugin", "name"]).unwrap_or("iamgate");
    let mut text = format!("{}plugin:\n  name: {}\n", emit::yaml(&kept), edit::scalar(name));
    let given = parameters.source.items_at(&["plugin", "parameters"]);
    if !given.is_empty() {
        text += "  parameters:\n";
    }
    for parameter in given {
        text += &indented(&parameter_text(parameter), "    - ", "      ");
    }
    match is_listed {
        true => format!("sources:\n{}", indented(&text, "  - ", "    ")),
        false => format!("source:\n{}", indented(&text, "  ", "  ")),
    }
}

/// The name comes first, and text of several lines is written as lines.
fn parameter_text(parameter: &Node) -> String {
    let mut value = parameter.clone();
    let name = value.remove("name").map(|name| emit::yaml(&name)).unwrap_or_default();
    let fits_a_block = |text: &&str| {
        text.starts_with(|first: char| first.is_ascii_graphic())
            && text.strip_suffix('\n').is_some_and(|lines| !lines.ends_with('\n'))
            && text.chars().all(|c| c.is_ascii_graphic() || c == ' ' || c == '\n')
    };
    match parameter.str_at(&["string"]).filter(fits_a_block) {
        Some(text) => format!("name: {name}string: |\n{}", indented(text, "  ", "  ")),
        None if value.entries().is_empty() => format!("name: {name}"),
        None => format!("name: {name}{}", emit::yaml(&value)),
    }
}

fn indented(text: &str, first: &str, others: &str) -> String {
    let margins = std::iter::once(first).chain(std::iter::repeat(others));
    margins.zip(text.lines()).flat_map(|(margin, line)| [margin, line, "\n"]).collect()
}
