//! `iamgate render` and `iamgate fn`.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, ensure};
use clap::{Args, ValueEnum};
use iamgate_core::argocd::Renderer;
use iamgate_core::{Analysis, Bundle, RenderOptions, Request, Settings, Severity, Unmet};
use iamgate_report::{self as report, TextOptions};
use iamgate_syntax::path;

use crate::machine::Machine;
use crate::output::Outcome;
use crate::settings::{self, SettingsOptions};
use crate::walk;
use crate::{files, output};

#[derive(Args)]
#[group(id = "render")]
pub struct Options {
    /// A file, a folder of plain files, a kustomization, a chart, or - for standard input
    #[arg(default_value = ".")]
    path: PathBuf,
    /// `json` prints one object on each line
    #[arg(long, default_value = "yaml")]
    format: Format,
    /// The name of a chart's release
    #[arg(long, value_name = "NAME")]
    release_name: Option<String>,
    #[command(flatten)]
    shared: SharedOptions,
}

/// What `render`, `fn` and `argocd` have in common.
#[derive(Args, Default)]
pub struct SharedOptions {
    /// Only check, and change nothing
    #[arg(long)]
    no_order: bool,
    /// Print the manifests despite findings, provided that all of them can be read
    #[arg(long)]
    report_only: bool,
    #[command(flatten)]
    pub settings: SettingsOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    #[value(alias = "text")]
    Yaml,
    Json,
}

impl SharedOptions {
    pub fn render_options(&self) -> RenderOptions {
        let mut options = RenderOptions::default();
        (options.no_order, options.report_only) = (self.no_order, self.report_only);
        options
    }
}

pub fn run(args: &Options) -> Result<Outcome> {
    let paths = [args.path.clone()];
    let mut request = args.shared.settings.load(&paths)?;
    settings::load_baseline(&mut request)?;
    let machine = Machine::new(&paths).also_reading(&request.named_files());
    let bundle = bundle(&args.path, args.release_name.as_deref(), &mut request)?;
    let rendered =
        iamgate_core::render(bundle, &request, &machine, args.shared.render_options()).map_err(Error::msg)?;
    drop(machine);

    rendered
        .analysis
        .passed_over
        .iter()
        .for_each(|passed| output::log(&format!("left out {}: {}", passed.file, passed.reason)));
    explain(&rendered.analysis, &rendered.unmet, rendered.objects.is_some(), &request.settings);
    let Some(objects) = &rendered.objects else { return Ok(Outcome::Failed) };
    output::print_whole(&match args.format {
        Format::Yaml => rendered.yaml().unwrap_or_default(),
        Format::Json => objects.iter().map(|object| format!("{}\n", object.json)).collect(),
    })?;
    Ok(Outcome::Passed)
}

/// Whatever happens, the items are printed: a function that prints none empties the build.
pub fn run_function(args: &SharedOptions) -> Result<Outcome> {
    let input = files::read_stdin()?;
    let attempt = || {
        let mut request = args.settings.load(&[])?;
        settings::load_baseline(&mut request)?;
        anyhow::Ok((
            iamgate_core::run_function(&input, &request, args.render_options()).map_err(Error::msg)?,
            request,
        ))
    };
    let (result, request) =
        attempt().inspect_err(|_| _ = output::print_whole(&String::from_utf8_lossy(&input)))?;
    explain(&result.analysis, &result.unmet, result.passed, &request.settings);
    output::print_whole(&result.list)?;
    Ok(if result.passed { Outcome::Passed } else { Outcome::Failed })
}

fn explain(analysis: &Analysis, unmet: &[Unmet], passed: bool, settings: &Settings) {
    if !passed || analysis.reaches(Severity::Warning) {
        let mut options = TextOptions::default();
        (options.color, options.notes) = (output::log_has_color(), settings.threshold() == Severity::Note);
        output::log_report(&report::text(analysis, options));
    }
    unmet.iter().for_each(|unmet| output::log(&report::unmet(unmet)));
    if !passed && !analysis.reaches(settings.threshold()) {
        output::log("error: part of the input cannot be read, and a deployer would prune what is left out");
    }
}

/// The renderer of `folder`, if no option asks for another.
pub fn renderer_of(folder: &Path) -> Renderer {
    let entries = folder.read_dir().into_iter().flatten().flatten().filter(|entry| !entry.path().is_dir());
    let names: Vec<String> = entries.map(|entry| entry.file_name().to_string_lossy().into()).collect();
    Renderer::of_folder(names.iter().map(String::as_str))
}

fn bundle(target: &Path, release_name: Option<&str>, request: &mut Request) -> Result<Bundle> {
    let named = path::normalise(&files::display(target));
    let folder =
        if Bundle::is_definition(&named) && target.is_file() { path::parent(&named) } else { &named };
    let on_disk = &files::on_disk(path::shown(folder));
    let mut releases = request.releases_of(folder);
    let asks_for_helm = release_name.is_some() || !releases.is_empty();
    // A file that is named, or an option of Helm's, decides between a chart and a kustomization.
    let renderer = match folder == named {
        false => Renderer::of_folder([path::name(&named)]),
        true if asks_for_helm && files::is_chart(on_disk) => Renderer::Helm,
        true => renderer_of(on_disk),
    };
    if renderer == Renderer::Helm {
        ensure!(
            releases.len() < 2,
            "the settings render this chart in {} ways; choose one with --values",
            releases.len()
        );
        let mut release = releases.pop().unwrap_or_default();
        release.chart = folder.into();
        release.name = release_name
            .or(Some(&*release.name).filter(|name| !name.is_empty()))
            .unwrap_or("release-name")
            .into();
        request.settings.namespace = request.settings.namespace.take().or(release.namespace.take());
        release.namespace = Some(request.settings.namespace.clone().unwrap_or("default".into()));
        return Ok(Bundle::Chart(release));
    }
    if renderer == Renderer::Kustomize {
        return Ok(Bundle::Kustomization(folder.into()));
    }
    let sources = walk::collect(&[target.into()])?;
    if !target.is_dir() {
        return Ok(Bundle::Files(sources));
    }
    let (bundle, left_out) = Bundle::plain(sources, folder, request).map_err(Error::msg)?;
    left_out
        .iter()
        .for_each(|file| output::log(&format!("left out {file}: hidden, excluded or not applied")));
    Ok(bundle)
}
