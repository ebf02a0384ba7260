//! The test driver.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::tools::{self, NODE, REAL};
use crate::web::Npm;
use crate::{command, root, run as execute};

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
            let npm = Npm::prepare(&toolchain, node)?;
            let target = root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
            execute(npm.script("bindings", "test").env("IAMGATE", target.join("debug/iamgate")))?;
            execute(&mut npm.script("web", "build"))?;
            match tools::chromium() {
                Ok(chromium) => execute(npm.script("web", "test").env("CHROMIUM", chromium))?,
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
