//! `iamgate why`.

use std::path::PathBuf;

use anyhow::{Error, Result};
use clap::Args;

use crate::machine::Machine;
use crate::output::{self, ListFormat, Outcome};
use crate::settings::SettingsOptions;
use crate::walk;

#[derive(Args)]
#[group(id = "why")]
pub struct Options {
    /// A workload or a ServiceAccount, as NAME, KIND/NAME or NAMESPACE/NAME
    workload: String,
    /// Files and folders, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// The output format
    #[arg(long, default_value = "text")]
    format: ListFormat,
    #[command(flatten)]
    settings: SettingsOptions,
}

pub fn run(args: &Options) -> Result<Outcome> {
    let request = args.settings.load(&args.paths)?;
    let (sources, machine) =
        (walk::collect(&args.paths)?, Machine::new(&args.paths).also_reading(&request.named_files()));
    let explanation = iamgate_core::why(sources, &args.workload, &request, &machine).map_err(Error::msg)?;
    drop(machine);
    output::print(&match args.format {
        ListFormat::Text => iamgate_report::why_text(&explanation),
        ListFormat::Json => iamgate_report::why_json(&explanation),
    })?;
    Ok(Outcome::failed_if(explanation.is_broken()))
}
