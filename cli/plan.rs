//! `iamgate plan`.

use std::path::PathBuf;

use anyhow::{Context, Error, Result, ensure};
use clap::{Args, ValueEnum};
use iamgate_report as report;

use crate::base::Comparison;
use crate::files;
use crate::machine::Machine;
use crate::settings::SettingsOptions;

#[derive(Args)]
#[group(id = "plan")]
pub struct Options {
    /// Files and folders, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// The git revision, or the copy of the files, to compare with
    #[arg(long, value_name = "REV|PATH")]
    base: String,
    /// The output format
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    settings: SettingsOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    /// For a comment on a pull request
    Markdown,
}

pub fn run(args: &Options) -> Result<String> {
    let mut request = args.settings.load(&args.paths)?;
    let machine = Machine::new(&args.paths).also_reading(&request.named_files());
    let comparison =
        Comparison { base: &args.base, paths: &args.paths, config: args.settings.config(), baseline: None };
    let sources = comparison.collect(&mut request, &machine)?;
    let plan = iamgate_core::plan(sources, &request, &machine).context("there is no base")?;
    request.ensure_cluster_exists(&plan.clusters).map_err(Error::msg)?;
    let compared = plan.changes.len() + plan.unchanged + plan.access_gained.len() + plan.access_lost.len();
    ensure!(
        compared + plan.unchecked.len() > 0,
        "nothing to compare: neither revision of {} has Kubernetes objects or Terraform's grants",
        files::display(&args.paths[0])
    );
    Ok(match args.format {
        Format::Text => report::plan_text(&plan),
        Format::Json => report::plan_json(&plan),
        Format::Markdown => report::plan_markdown(&plan),
    })
}
