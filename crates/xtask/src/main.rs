//! The project's own chores: `cargo xtask --help`.
#![allow(clippy::disallowed_methods, clippy::print_stdout, clippy::print_stderr)]

mod bench;
mod catalog;
mod dialects;
mod dist;
mod docs;
mod generated;
mod providers;
mod test;
mod tools;
mod wasm;
mod web;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Set up what the tests need and run them all
    Test,
    /// Build the WebAssembly package into wasm/bindings/dist
    Wasm,
    /// Build the Kubewarden policy as target/iamgate-policy.wasm
    Policy,
    /// Measure `check` beside the peers on PATH, and how it grows on awkward input
    Bench(bench::Options),
    /// Build the release archive into target/dist
    Dist,
    /// Measure the admission server under load, and the Kubewarden policy
    BenchAdmission,
    /// Build the browser checker into wasm/web/dist
    Web {
        /// Then serve it on 127.0.0.1
        #[arg(long)]
        serve: bool,
    },
    /// Add Config Connector releases, a list of roles or a table of immutable fields to the catalog
    Catalog(catalog::Options),
    /// Generate the table of the Google provider's identity resources by release
    Providers,
    /// Generate the rule pages and the settings' JSON Schema under docs/
    Docs {
        /// Write nothing, and fail if a page would change
        #[arg(long)]
        check: bool,
    },
    /// Compare the reader with a record of what kubectl and kustomize read
    Dialects { record: std::path::PathBuf },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test => test::run(),
        Task::Bench(options) => bench::run(&options),
        Task::Dist => dist::run(),
        Task::Providers => providers::generate(),
        Task::Docs { check } => docs::run(check),
        Task::Dialects { record } => dialects::run(&record),
        Task::Wasm => wasm::build(&tools::wasm_toolchain()?),
        Task::Policy => {
            wasm::policy(&tools::wasm_toolchain()?).map(|module| println!("{}", module.display()))
        }
        Task::BenchAdmission => run(command("cargo")
            .args(["bench", "--locked", "--package", "iamgate", "--bench", "admission"])
            .env("IAMGATE_POLICY", wasm::policy(&tools::wasm_toolchain()?)?)
            .env("IAMGATE_POLICY_HOST", wasm::policy_host()?)),
        Task::Web { serve } => web::build(serve),
        Task::Catalog(options) => catalog::run(&options),
    }
}

/// The workspace's folder.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("xtask is two folders deep")
}

/// Where cargo builds.
fn target() -> std::path::PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Builds the fully tuned binary, and gives its path.
fn release_binary() -> Result<std::path::PathBuf> {
    run(command("cargo").args(["build", "--locked", "--profile", "dist", "--package", "iamgate"]))?;
    Ok(target().join(format!("dist/iamgate{}", std::env::consts::EXE_SUFFIX)))
}

/// A command that runs in the workspace's folder.
fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    // What `cargo run` set for xtask would make build scripts that watch these variables run again.
    for (name, _) in std::env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        {
            command.env_remove(name);
        }
    }
    command
}

fn run(command: &mut Command) -> Result<()> {
    let words: Vec<_> =
        [command.get_program()].into_iter().chain(command.get_args()).map(|w| w.to_string_lossy()).collect();
    let line = words.join(" ");
    eprintln!("$ {line}");
    let status = command.status().with_context(|| format!("cannot run `{line}`"))?;
    ensure!(status.success(), "`{line}` failed: {status}");
    Ok(())
}
