//! `iamgate who-can` and `iamgate can`.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Error, Result};
use clap::{Args, ValueEnum};
use iamgate_core::Question;
use iamgate_report as report;

use crate::machine::Machine;
use crate::output::{self, Outcome};
use crate::settings::SettingsOptions;
use crate::walk;

#[derive(Args)]
#[group(id = "can")]
pub struct CanOptions {
    /// A member, an email, NAMESPACE/NAME, Deployment/NAME or a Terraform address
    who: String,
    #[command(flatten)]
    question: Options,
}

#[derive(Args)]
#[group(id = "who-can")]
pub struct Options {
    /// Such as secretmanager.versions.access
    permission: String,
    /// Such as projects/P/secrets/S, gs://BUCKET, an account's email, Kind/NAME or a Terraform address
    #[arg(long, value_name = "RESOURCE")]
    on: String,
    /// Files and folders, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// The output format
    #[arg(long, default_value = "text")]
    format: Format,
    /// The time at which conditions are decided, such as 2027-03-01T09:00:00Z [default: now]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_rfc3339)]
    now: Option<SystemTime>,
    #[command(flatten)]
    settings: SettingsOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Mermaid,
}

pub fn can(args: &CanOptions) -> Result<Outcome> {
    run(&args.question, Some(&args.who))
}

pub fn run(args: &Options, who: Option<&str>) -> Result<Outcome> {
    let request = args.settings.load(&args.paths)?;
    let (sources, machine) =
        (walk::collect(&args.paths)?, Machine::new(&args.paths).also_reading(&request.named_files()));
    let mut question = Question::who_can(&args.permission, &args.on);
    question.who = who.map(String::from);
    question.now =
        Some(humantime::format_rfc3339_seconds(args.now.unwrap_or_else(SystemTime::now)).to_string());
    let answer = iamgate_core::ask(sources, &question, &request, &machine).map_err(Error::msg)?;
    drop(machine);
    output::print(&match args.format {
        Format::Text => report::answer_text(&answer),
        Format::Json => report::answer_json(&answer),
        Format::Mermaid => report::answer_mermaid(&answer),
    })?;
    Ok(Outcome::failed_if(who.is_some() && answer.paths.is_empty()))
}
