//! The JavaScript side: the npm package's tests, and the browser page.

use std::ffi::OsString;
use std::process::Command;

use anyhow::Result;

use crate::tools::{self, NODE};
use crate::{command, root, run, wasm};

/// npm, in the workspace under `wasm/`, with the module built and the packages installed.
pub struct Npm {
    path: OsString,
}

impl Npm {
    pub fn prepare(toolchain: &tools::Toolchain, node: std::path::PathBuf) -> Result<Self> {
        wasm::build(toolchain)?;
        let npm = Self { path: tools::path_with(&[node])? };
        run(npm.command().args(["ci", "--no-audit", "--no-fund", "--ignore-scripts"]))?;
        Ok(npm)
    }

    /// Runs a script of the package in `wasm/{package}`.
    pub fn script(&self, package: &str, script: &str) -> Command {
        let mut npm = self.command();
        npm.args(["run", script, "--workspace", package]);
        npm
    }

    fn command(&self) -> Command {
        let mut npm = command(if cfg!(windows) { "npm.cmd" } else { "npm" });
        npm.current_dir(root().join("wasm")).env("PATH", &self.path);
        npm
    }
}

pub fn build(serve: bool) -> Result<()> {
    let npm = Npm::prepare(&tools::wasm_toolchain()?, NODE.find()?)?;
    run(&mut npm.script("web", "build"))?;
    println!("The page is in wasm/web/dist");
    if serve { run(&mut npm.script("web", "serve")) } else { Ok(()) }
}
