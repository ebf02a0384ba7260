//! `iamgate argocd`: the commands of a config management plugin.

mod checkout;
mod comparison;
mod directory;
mod draft;
mod helm;
mod kustomize;
mod migrate;
mod parameters;
mod yaml;

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow, bail, ensure};
use clap::{Args, ValueEnum};
use iamgate_core::argocd::{self, Renderer, Variables};
use iamgate_core::{Analysis, Bundle, NOTHING_TO_RENDER, Orderer, Rendered, Request, Severity};
use iamgate_syntax::{Node, path, words};

use self::checkout::Checkout;
use self::kustomize::Editor;
use self::parameters::Parameters;
use crate::output::Outcome;
use crate::render::{self, SharedOptions};
use crate::{output, settings};

/// How many findings an Application's condition shows.
const SHOWN: usize = 8;

#[derive(Args)]
#[group(id = "argocd")]
pub struct Options {
    #[arg(default_value = "generate")]
    action: Action,
    /// For `migrate`: a file with the Application, or - for standard input
    #[arg(required_if_eq("action", "migrate"))]
    application: Option<PathBuf>,
    /// For `migrate`: the output of `argocd app manifests`, to compare with in place of the Application's status
    #[arg(long, value_name = "FILE", requires = "application")]
    manifests: Option<PathBuf>,
    /// Flags for `kustomize build`, as in Argo CD's setting `kustomize.buildOptions`
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    kustomize_build_options: Option<String>,
    /// Ignore the repository's request, and the parameters that change what is refused
    #[arg(long)]
    enforce: bool,
    #[command(flatten)]
    shared: SharedOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Action {
    /// Print the checked and ordered manifests of the current folder
    Generate,
    /// Print the parameters that an Application can set
    Parameters,
    /// In a checkout, print an Application's source for the plugin, and fail if the switch would prune anything
    Migrate,
}

pub fn run(args: &Options) -> Result<Outcome> {
    match (args.action, &args.application) {
        (Action::Migrate, Some(application)) => migrate::run(args, application),
        (Action::Parameters, None) => output::print(&parameters::announcement()).map(|()| Outcome::Passed),
        (Action::Generate, None) => generate(args),
        _ => bail!("only `migrate` takes an Application"),
    }
}

fn generate(args: &Options) -> Result<Outcome> {
    let parameters = Parameters::parse(&variable("ARGOCD_APP_PARAMETERS").unwrap_or("null".into()))?;
    let variables = Variables::new(|name| Some(variable(name).unwrap_or_default()));
    let operator = args.shared.settings.load_without_search()?;
    let Some(rendered) = render_here(args, operator, &parameters, &variables)? else {
        return Ok(Outcome::Failed);
    };
    // These reach only the sidecar's log.
    output::log_report(&iamgate_report::concise(&rendered.analysis, false));
    rendered.unmet.iter().for_each(|unmet| output::log(&iamgate_report::unmet(unmet)));
    output::print_whole(&rendered.yaml().unwrap_or_default())?;
    Ok(Outcome::Passed)
}

/// Renders the current folder, which is the Application's. If findings refuse it, that is logged.
fn render_here(
    args: &Options,
    operator: Request,
    parameters: &Parameters,
    variables: &Variables,
) -> Result<Option<Rendered>> {
    let checkout = Checkout::new(variables.source_path());
    let mut request = load_request(args, parameters, &checkout.on_disk)?;
    request.override_with(operator);
    request.settings.orderer = Some(Orderer::ArgoCd);
    request.settings.namespace =
        variables.namespace().map(String::from).or(request.settings.namespace.take());
    let mut options = args.shared.render_options();
    options.no_order |= parameters.flag("order")? == Some(false);
    options.report_only |= !args.enforce && parameters.flag("reportOnly")? == Some(true);
    options.allow_empty = parameters.flag("allowEmpty")? == Some(true);
    options.annotate_warnings = parameters.flag("annotateWarnings")? == Some(true);

    let source = source_options(parameters, variables)?;
    let machine = checkout.machine();
    let rendered = match source.renderer {
        Renderer::Directory => {
            let bundle = Bundle::Files(directory::sources(&source, &checkout.on_disk)?);
            iamgate_core::render(bundle, &request, &machine, options)
        }
        Renderer::Helm => {
            let bundle = Bundle::Chart(helm::release(&source, variables, &checkout)?);
            iamgate_core::render(bundle, &request, &machine, options).map_err(helm::with_cause)
        }
        Renderer::Kustomize => {
            let editor = Editor::new(source, args.kustomize_build_options.as_deref(), &checkout, &machine)?;
            iamgate_core::render(editor.bundle(), &request, &editor, options)
        }
    };
    let rendered = rendered.map_err(|why| match why == NOTHING_TO_RENDER {
        true => anyhow!(
            "there are no manifests in {}, and Argo CD would prune everything; set the parameter allowEmpty if that is meant",
            path::shown(&checkout.folder)
        ),
        false => Error::msg(why),
    })?;
    if rendered.objects.is_none() {
        output::log(&refusal(&rendered.analysis, request.settings.threshold(), &checkout.folder));
        return Ok(None);
    }
    Ok(Some(rendered))
}

/// The options that Argo CD's own renderer would have, provided that the plugin can honour them all.
fn source_options(parameters: &Parameters, variables: &Variables) -> Result<argocd::Options> {
    let overrides: Vec<Node> = overrides(variables)?.into_iter().map(|(_, patch)| patch).collect();
    let found = render::renderer_of(Path::new("."));
    let mut options = argocd::Options::read(&parameters.source, &overrides, found).map_err(Error::msg)?;
    // An option that has no parameter can still come from an override.
    options.to_parameters(found).map_err(Error::msg)?;
    options.expand(variables);
    Ok(options)
}

/// The name and the content of each file in the current folder that changes the Application's source.
fn overrides(variables: &Variables) -> Result<Vec<(String, Node)>> {
    let mut all = Vec::new();
    for name in argocd::override_files(variables.application()) {
        if Path::new(&name).is_file() {
            let Some(patch) = yaml::read(Path::new(&name))?.into_iter().next() else { continue };
            ensure!(patch.is_map(), "{name} must be a map, but it is {}", patch.describe());
            all.push((name, patch));
        }
    }
    Ok(all)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The repository's settings, under the Application's parameters.
fn load_request(args: &Options, parameters: &Parameters, top: &Path) -> Result<Request> {
    let mut request = Request::default();
    if !args.enforce {
        let inside = |file: &PathBuf| {
            std::fs::canonicalize(file)
                .is_ok_and(|file| std::fs::canonicalize(top).is_ok_and(|top| file.starts_with(top)))
        };
        if let Some(file) = settings::find(Path::new(".")).filter(inside) {
            request = settings::read_confined(&file, &inside)?;
            settings::load_baseline(&mut request)?;
        }
        request.override_with(parameters.settings()?);
    }
    Ok(request)
}

/// One line, since a condition's message is shown without line breaks.
fn refusal(analysis: &Analysis, threshold: Severity, source_path: &str) -> String {
    let findings: Vec<_> = analysis.findings.iter().filter(|finding| finding.severity >= threshold).collect();
    if findings.is_empty() {
        return "iamgate refused this revision: part of it cannot be read, and Argo CD would prune what is left out.".into();
    }
    let mut text = format!("iamgate refused this revision for {}.", words::count(findings.len(), "fault"));
    for (finding, number) in findings.iter().take(SHOWN).zip(1..) {
        let help = finding.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
        let file = path::join(source_path, &finding.location.file);
        text += &format!(
            " ({number}) {file}:{}: {}{help} [{}].",
            finding.location.line, finding.message, finding.rule
        );
    }
    text + if findings.len() > SHOWN { " Run `iamgate check` for the rest." } else { "" }
}
