//! The test driver.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::tools::{self, NODE, REAL};
use crate::{command, root, run as execute, wasm};

pub fn run() -> Result<()> {
    let mut skipped = Vec::new();
    let mut skip = |what: &str, why: anyhow::Error| skipped.push(format!("skipped {what}: {why:#}"));

    // Tests that need other programs are `#[ignore]`d, so that plain `cargo test` needs only Rust.
    let mut cargo = command("cargo");
    cargo.args(["test", "--locked"]);
    match REAL.iter().map(tools::Tool::find).collect::<Result<Vec<PathBuf>>>() {
        Ok(folders) => {
            cargo.env("PATH", tools::path_with(&folders)?).args(["--", "--include-ignored"]);
        }
        Err(why) => skip("the tests against real Kubernetes programs", why),
    }
    execute(&mut cargo)?;
    crate::docs::run(true)?;

    match tools::wasm_toolchain().and_then(|toolchain| Ok((toolchain, NODE.find()?))) {
        Ok((toolchain, node)) => {
            wasm::build(&toolchain)?;
            javascript(node)?;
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

fn javascript(node: PathBuf) -> Result<()> {
    let path = tools::path_with(&[node])?;
    let target =
        std::env::var_os("CARGO_TARGET_DIR").map_or(root().join("target"), |folder| root().join(folder));
    let npm = |arguments: &[&str]| {
        let mut npm = command(if cfg!(windows) { "npm.cmd" } else { "npm" });
        npm.current_dir(root().join("wasm/bindings"))
            .env("PATH", &path)
            .env("IAMGATE", target.join("debug/iamgate"));
        execute(npm.args(arguments))
    };
    npm(&["ci", "--no-audit", "--no-fund"])?;
    npm(&["test"])
}
