//! `iamgate keys`.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Error, Result};
use clap::Args;
use iamgate_keys::{Evidence, Remedy};

use crate::output::ListFormat;
use crate::output::Outcome;
use crate::{files, output};

#[derive(Args)]
#[group(id = "keys")]
pub struct Options {
    /// Key lists from gcloud, objects from kubectl, and Terraform state, in any order; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The output format
    #[arg(long, default_value = "text")]
    format: ListFormat,
    /// Print gcloud commands that disable the untracked keys; nothing is run
    #[arg(long)]
    commands: bool,
    /// Make them commands that delete
    #[arg(long, requires = "commands")]
    delete: bool,
    /// Spare keys that are younger than this, such as 90m or 7d
    #[arg(long, value_name = "DURATION", default_value = "24h", value_parser = humantime::parse_duration)]
    grace: Duration,
    /// Also fail on an enabled key that is older than this, such as 90d
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    max_age: Option<Duration>,
    /// When the lists were made, such as 2026-03-01T09:00:00Z [default: now]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_rfc3339)]
    now: Option<SystemTime>,
}

pub fn run(args: &Options) -> Result<Outcome> {
    let mut evidence = Evidence::default();
    for file in &args.files {
        let source = files::named(file)?;
        evidence.read(source.path(), source.content().into()).map_err(Error::msg)?;
    }
    let mut audit =
        evidence.audit(args.now.unwrap_or_else(SystemTime::now), args.grace).map_err(Error::msg)?;
    args.max_age.inspect(|&age| audit.mark_older_than(age));
    let remedy = if args.delete { Remedy::Delete } else { Remedy::Disable };
    let commands = args.commands.then(|| audit.commands(remedy)).transpose().map_err(Error::msg)?;
    match (args.format, commands) {
        (ListFormat::Json, commands) => {
            output::print(&iamgate_report::keys_json(&audit, commands.as_deref()))?
        }
        (ListFormat::Text, None) => output::print(&iamgate_report::keys_text(&audit))?,
        // Standard output is then a script.
        (ListFormat::Text, Some(commands)) => {
            output::log_report(&iamgate_report::keys_text(&audit));
            output::print_whole(&commands.iter().flat_map(|command| [command, "\n"]).collect::<String>())?;
        }
    }
    Ok(Outcome::failed_if(audit.has_leak() || audit.old_keys() > 0))
}
