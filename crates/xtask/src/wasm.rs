//! Builds the WebAssembly modules.

use std::path::PathBuf;

use anyhow::Result;
use wasm_bindgen_cli_support::Bindgen;

use crate::tools::{Toolchain, WASM_OPT, WASM_TARGET, path_with};
use crate::{command, root, run};

/// Builds `package`, and gives the path of its module.
fn compile(toolchain: &Toolchain, package: &str, flags: &str) -> Result<PathBuf> {
    // A folder of its own: the toolchain may not be the one that built everything else.
    let target = root().join("target/wasm");
    let mut cargo = command("cargo");
    if let Toolchain::Conda(bin) = toolchain {
        cargo = command(bin.join("cargo"));
        cargo
            .env("PATH", path_with(std::slice::from_ref(bin))?)
            .env_remove("RUSTC")
            .env_remove("LD_LIBRARY_PATH");
    }
    cargo.args(["build", "--locked", "--package", package, "--profile", "wasm", "--target", WASM_TARGET]);
    run(cargo.env("RUSTFLAGS", flags).arg("--target-dir").arg(&target))?;
    Ok(target.join(WASM_TARGET).join("wasm").join(package.replace('-', "_")).with_extension("wasm"))
}

/// The Kubewarden policy.
pub fn policy(toolchain: &Toolchain) -> Result<PathBuf> {
    // Otherwise a dependency imports JavaScript's randomness, and the module does not link under waPC.
    let built = compile(toolchain, "iamgate-kubewarden", "--cfg=getrandom_backend=\"custom\"")?;
    let module = root().join("target/iamgate-policy.wasm");
    std::fs::copy(built, &module)?;
    Ok(module)
}

/// The program that runs the policy in tests and benchmarks.
pub fn policy_host() -> Result<PathBuf> {
    run(command("cargo").args(["build", "--locked", "--package", "policy-host", "--profile", "host"]))?;
    Ok(crate::target().join("host/policy-host"))
}

/// The npm package.
pub fn build(toolchain: &Toolchain) -> Result<()> {
    let dist = root().join("wasm/bindings/dist");
    Bindgen::new()
        .input_path(compile(toolchain, "iamgate-wasm", "")?)
        .out_name("iamgate")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false)
        .generate(&dist)?;
    // With similar functions side by side, the module compresses better.
    let module = dist.join("iamgate_bg.wasm");
    let mut reorder = command(WASM_OPT.find()?.join(WASM_OPT.program));
    run(reorder.args(["--reorder-functions-by-name", "--strip-debug"]).arg(&module).arg("-o").arg(&module))?;
    std::fs::copy(root().join("LICENSE"), dist.join("LICENSE"))?;
    Ok(())
}
