//! `iamgate graph`.

use std::path::PathBuf;

use anyhow::{Error, Result, ensure};
use clap::{Args, ValueEnum};
use iamgate_report as report;

use crate::machine::Machine;
use crate::settings::SettingsOptions;
use crate::walk;

#[derive(Args)]
#[group(id = "graph")]
pub struct Options {
    /// Files and folders, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// The output format
    #[arg(long, default_value = "tree")]
    format: Format,
    /// Show the stages in which `render` has objects applied, and why
    #[arg(long)]
    order: bool,
    #[command(flatten)]
    settings: SettingsOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    #[value(alias = "text")]
    Tree,
    Mermaid,
    Dot,
    Json,
}

pub fn run(args: &Options) -> Result<String> {
    let request = args.settings.load(&args.paths)?;
    let (sources, machine) =
        (walk::collect(&args.paths)?, Machine::new(&args.paths).also_reading(&request.named_files()));
    if args.order {
        let units = iamgate_core::stages(sources, &request, &machine).map_err(Error::msg)?;
        ensure!(!units.is_empty(), "nothing to show: there are no Kubernetes objects");
        return Ok(match args.format {
            Format::Tree => report::order_tree(&units),
            Format::Mermaid => report::order_mermaid(&units),
            Format::Dot => report::order_dot(&units),
            Format::Json => report::order_json(&units),
        });
    }
    let graph = iamgate_core::access(sources, &request, &machine);
    drop(machine);
    request.ensure_cluster_exists(&graph.clusters).map_err(Error::msg)?;
    for gap in &graph.gaps {
        crate::output::log(&format!("not shown: {}: {}", gap.file, gap.reason));
    }
    ensure!(!graph.nodes.is_empty(), "nothing to show: the input has no accounts, grants or keys");
    Ok(match args.format {
        Format::Tree => report::graph_tree(&graph),
        Format::Mermaid => report::graph_mermaid(&graph),
        Format::Dot => report::graph_dot(&graph),
        Format::Json => report::graph_json(&graph),
    })
}
