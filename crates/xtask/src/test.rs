//! The test driver.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::tools::{self, ARGO_CD, NODE, REAL};
use crate::web::Npm;
use crate::{command, run as execute, target, wasm};

/// The test under a whole Argo CD. It keeps two cores busy, so it runs alone.
const ARGO_CD_TEST: &str = "real_argocd";

/// Says what is about to be installed, while there is time to interrupt it.
fn announce() {
    let packages = tools::missing();
    if !packages.is_empty() {
        eprintln!(
            "This installs under .tools/, from conda-forge and with micromamba: {}.",
            packages.join(", ")
        );
        eprintln!("Without micromamba it takes what is on PATH, and skips the tests that need the rest.");
    }
    if tools::lacks_wasm_toolchain() {
        eprintln!("It adds the WebAssembly target with rustup, or failing that a toolchain under .tools/.");
    }
    eprintln!("It installs npm packages under wasm/node_modules, and runs no system package manager.");
    eprintln!("On two cores a first run takes about 20 minutes, 2 of them to install, and 7 GB of disk.");
    eprintln!("`cargo test` needs only Rust.\n");
}

pub fn run() -> Result<()> {
    announce();
    let mut skipped = Vec::new();
    let mut skip = |what: &str, why: anyhow::Error| skipped.push(format!("skipped {what}: {why:#}"));

    // Tests that need other programs are `#[ignore]`d, so that plain `cargo test` needs only Rust.
    let mut cargo = command("cargo");
    cargo.args(["test", "--locked"]);
    cargo.args(["--", "--include-ignored", "--skip", ARGO_CD_TEST]);
    let programs = REAL.iter().map(tools::Tool::find).collect::<Result<Vec<PathBuf>>>();
    match programs.and_then(|folders| Ok((folders, tools::google_provider()?))) {
        Ok((folders, provider)) => {
            _ = cargo.env("PATH", tools::path_with(&folders)?).env("IAMGATE_PROVIDERS", provider)
        }
        Err(why) => {
            cargo = command("cargo");
            cargo.args(["test", "--locked", "--"]);
            skip("the tests against real Kubernetes programs and OpenTofu", why);
        }
    }
    let toolchain = tools::wasm_toolchain();
    match &toolchain {
        Ok(toolchain) => {
            cargo
                .env("IAMGATE_POLICY", wasm::policy(toolchain)?)
                .env("IAMGATE_POLICY_HOST", wasm::policy_host()?);
        }
        Err(_) => _ = cargo.args(["--skip", "kubewarden"]),
    }
    execute(&mut cargo)?;
    match argocd_test() {
        Ok(mut test) => execute(&mut test)?,
        Err(why) => skip("the test under a whole Argo CD", why),
    }
    crate::docs::run(true)?;

    match toolchain.and_then(|toolchain| Ok((toolchain, NODE.find()?))) {
        Ok((toolchain, node)) => {
            let npm = Npm::prepare(&toolchain, node)?;
            let binary = target().join("debug/iamgate");
            execute(npm.script("bindings", "test").env("IAMGATE", &binary))?;
            execute(&mut npm.script("web", "build"))?;
            match tools::chromium() {
                Ok(chromium) => {
                    execute(npm.script("web", "test").env("CHROMIUM", chromium).env("IAMGATE", &binary))?
                }
                Err(why) => skip("the browser tests", why),
            }
        }
        Err(why) => skip("the WebAssembly tests", why),
    }

    for line in &skipped {
        eprintln!("{line}");
    }
    ensure!(
        skipped.is_empty() || std::env::var("CI").as_deref() != Ok("true"),
        "under CI=true nothing may be skipped"
    );
    Ok(())
}

/// The command for the test under a whole Argo CD, or why this machine cannot run it.
fn argocd_test() -> Result<Command> {
    let isolated = "--user --map-root-user --net --pid --fork --mount-proc ip link set lo up";
    execute(command("unshare").args(isolated.split(' ')))
        .context("it needs Linux with user namespaces, `unshare` and `ip`")?;
    let folders = REAL.iter().chain(&ARGO_CD).map(tools::Tool::find).collect::<Result<Vec<PathBuf>>>()?;
    let mut cargo = command("cargo");
    cargo.args(["test", "--locked", "--test", "integration", "--", "--include-ignored", ARGO_CD_TEST]);
    cargo.env("PATH", tools::path_with(&folders)?).env("IAMGATE_ARGOCD_HELM", tools::argocd_helm()?);
    Ok(cargo)
}
