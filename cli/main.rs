//! The `iamgate` command: a thin shell over `iamgate_core`.
#![allow(clippy::disallowed_methods, reason = "this is the host, and does the I/O")]

mod argocd;
mod args;
mod ask;
mod base;
mod chart;
mod check;
mod files;
mod git;
mod graph;
mod init;
mod keys;
mod lock;
mod machine;
mod mend;
mod output;
mod plan;
mod process;
mod progress;
mod redact;
mod render;
mod reports;
mod serve;
mod settings;
mod walk;
mod why;

use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::{Error, Result};
use clap::Parser;

use crate::args::{Cli, Command};
use crate::output::{ListFormat, Outcome};

/// A check makes many small allocations on every thread.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // kustomize before 5.7 cannot give a function arguments.
    let as_function = std::env::args_os().len() == 1 && !std::io::stdin().is_terminal();
    let cli = if as_function { Cli::parse_from(["iamgate", "fn"]) } else { Cli::parse() };
    cli.color.apply();
    match run(cli.command) {
        Ok(Outcome::Passed) => ExitCode::SUCCESS,
        Ok(Outcome::Failed) => ExitCode::from(1),
        Err(error) => {
            output::log(&format!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}

fn run(command: Command) -> Result<Outcome> {
    process::time_limit().map_err(Error::msg)?;
    // This thread is one of the pool's, so handing work over never puts it to sleep. The server has its own threads.
    if !matches!(command, Command::Serve(_)) {
        rayon::ThreadPoolBuilder::new().use_current_thread().stack_size(8 << 20).build_global()?;
    }
    let text = match command {
        Command::Check(args) => return check::run(&args),
        Command::Render(args) => return render::run(&args),
        Command::Fn(args) => return render::run_function(&args),
        Command::Argocd(args) => return argocd::run(&args),
        Command::Serve(args) => return serve::run(&args),
        Command::Keys(args) => return keys::run(&args),
        Command::WhoCan(args) => return ask::run(&args, None),
        Command::Why(args) => return why::run(&args),
        Command::Can(args) => return ask::can(&args),
        Command::Plan(args) => plan::run(&args)?,
        Command::Graph(args) => graph::run(&args)?,
        Command::Completions { shell } => args::completions(shell),
        Command::Manpage => args::manpage()?,
        Command::Init { folder } => init::run(&folder)?,
        Command::Rules { format: ListFormat::Text } => iamgate_report::rule_list(),
        Command::Rules { format: ListFormat::Json } => iamgate_report::rules_json(),
        Command::Explain { rule } => {
            iamgate_report::rule_page(iamgate_core::find_rule(&rule).map_err(Error::msg)?)
        }
        Command::Describe { query, catalog, format } => describe(&query, &catalog, format)?,
    };
    output::print(&text)?;
    Ok(Outcome::Passed)
}

fn describe(query: &str, catalog: &settings::CatalogOptions, format: ListFormat) -> Result<String> {
    let (text, json) = match iamgate_core::describe_access(query).transpose().map_err(Error::msg)? {
        Some(found) => (iamgate_report::entitlement(&found), serde_json::to_string_pretty(&found)?),
        None => {
            let found = iamgate_core::describe(query, &catalog.load(&[])?).map_err(Error::msg)?;
            (iamgate_report::description(&found), serde_json::to_string_pretty(&found)?)
        }
    };
    Ok(match format {
        ListFormat::Text => text,
        ListFormat::Json => json + "\n",
    })
}
