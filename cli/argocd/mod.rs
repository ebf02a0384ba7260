//! `iamgate argocd`: the commands of a config management plugin.

mod directory;
mod parameters;

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, ensure};
use clap::{Args, ValueEnum};
use iamgate_core::{Analysis, Bundle, HelmRelease, Orderer, Settings, Severity};
use iamgate_syntax::{path, words};

use self::parameters::Parameters;
use crate::machine::Machine;
use crate::render::{self, SharedOptions};
use crate::{Outcome, files, output, settings};

/// How many findings an Application's condition shows.
const SHOWN: usize = 8;

#[derive(Args)]
#[group(id = "argocd")]
pub struct Options {
    #[arg(default_value = "generate")]
    action: Action,
    /// Ignore the repository's settings, and the parameters that change what is refused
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
}

pub fn run(args: &Options) -> Result<Outcome> {
    if matches!(args.action, Action::Parameters) {
        output::print(&parameters::announcement())?;
        return Ok(Outcome::Passed);
    }
    let parameters = Parameters::parse(&variable("ARGOCD_APP_PARAMETERS").unwrap_or("null".into()))?;
    // Argo CD starts us in the Application's folder, inside a copy of the repository that may have no `.git`.
    let source_path =
        path::normalise(variable("ARGOCD_APP_SOURCE_PATH").unwrap_or_default().trim_start_matches('/'));
    let here = files::absolute(Path::new("."));
    let top = here.strip_suffix(&source_path).map_or(here.clone(), path::normalise);

    let mut settings = load_settings(args, &parameters, &top)?;
    settings.orderer = Some(Orderer::ArgoCd);
    settings.namespace = variable("ARGOCD_APP_NAMESPACE").or(settings.namespace.take());
    let mut options = args.shared.render_options();
    options.no_order |= parameters.flag("order")? == Some(false);
    options.report_only |= !args.enforce && parameters.flag("reportOnly")? == Some(true);
    options.annotate_warnings = parameters.flag("annotateWarnings")? == Some(true);

    let bundle = match Path::new(".") {
        folder if render::is_kustomization(folder) => Bundle::Kustomization(String::new()),
        folder if render::is_chart(folder) => {
            Bundle::Chart(release(&parameters, &settings, &path::relative(&here, &top)))
        }
        _ => Bundle::Files(directory::sources(&parameters, Path::new(&top))?),
    };
    let rendered = iamgate_core::render(bundle, &settings, &Machine::within(Path::new(&top)), options)
        .map_err(Error::msg)?;
    let Some(yaml) = rendered.yaml() else {
        output::log(&refusal(&rendered.analysis, settings.threshold(), &source_path));
        return Ok(Outcome::Failed);
    };
    ensure!(
        !yaml.is_empty() || parameters.flag("allowEmpty")? == Some(true),
        "there are no manifests in {}, and Argo CD would prune everything; set the parameter allowEmpty if that is meant",
        path::shown(&source_path)
    );
    // These reach only the sidecar's log.
    output::log_report(&iamgate_report::concise(&rendered.analysis, false));
    rendered.unmet.iter().for_each(|unmet| output::log(&iamgate_report::unmet(unmet)));
    output::print_whole(&yaml)?;
    Ok(Outcome::Passed)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The repository's settings, under the Application's parameters, under the operator's file and flags.
fn load_settings(args: &Options, parameters: &Parameters, top: &str) -> Result<Settings> {
    let mut settings = Settings::default();
    if !args.enforce {
        let inside = |file: &PathBuf| {
            std::fs::canonicalize(file)
                .is_ok_and(|file| std::fs::canonicalize(top).is_ok_and(|top| file.starts_with(top)))
        };
        if let Some(file) = settings::find(Path::new(".")).filter(inside) {
            settings = settings::read_confined(&file, &inside)?;
            settings::load_baseline(&mut settings)?;
        }
        settings.override_with(parameters.settings()?);
    }
    settings.override_with(args.shared.settings.load_without_search()?);
    Ok(settings)
}

/// As Argo CD's own Helm source runs it. `top` is the way to the repository's top.
fn release(parameters: &Parameters, settings: &Settings, top: &str) -> HelmRelease {
    let mut release = HelmRelease::default();
    // An Application outside Argo CD's own namespace is called `namespace_name`.
    let application =
        variable("ARGOCD_APP_NAME").map(|name| name.rsplit('_').next().unwrap_or(&name).to_owned());
    release.name =
        parameters.text("releaseName").map(String::from).or(application).unwrap_or("release-name".into());
    release.namespace = Some(settings.namespace.clone().unwrap_or("default".into()));
    let file =
        |file: &String| file.strip_prefix('/').map_or_else(|| file.clone(), |file| path::join(top, file));
    release.value_files = parameters.list("valueFiles").iter().map(file).collect();
    release.values = parameters.text("values").map(String::from);
    release.set = parameters.pairs("helmParameters");
    release.kube_version = variable("KUBE_VERSION");
    release.api_versions =
        variable("KUBE_API_VERSIONS").iter().flat_map(|all| all.split(',')).map(String::from).collect();
    release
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
