//! Builds the WebAssembly modules.

use std::path::PathBuf;

use anyhow::Result;
use wasm_bindgen_cli_support::Bindgen;

use crate::tools::{Toolchain, WASM_OPT, WASM_TARGET, path_with};
use crate::{command, root, run};

/// LLVM merges a function into its only caller by a bonus of 15,000, which this all but cancels. The long
/// functions that it would make compress worse, by about a twentieth of the module.
const KEEP_FUNCTIONS_APART: &str = "-Cllvm-args=-inline-threshold=-14950";

/// Builds `package`, and gives the path of its module. `flags` are for every crate, and `linking` for the last.
fn compile(toolchain: &Toolchain, package: &str, flags: &str, linking: &[&str]) -> Result<PathBuf> {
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
    cargo.args(["rustc", "--locked", "--package", package, "--profile", "wasm", "--target", WASM_TARGET]);
    run(cargo.env("RUSTFLAGS", flags).arg("--target-dir").arg(&target).arg("--").args(linking))?;
    Ok(target.join(WASM_TARGET).join("wasm").join(package.replace('-', "_")).with_extension("wasm"))
}

/// The Kubewarden policy.
pub fn policy(toolchain: &Toolchain) -> Result<PathBuf> {
    // Otherwise a dependency imports JavaScript's randomness, and the module does not link under waPC.
    let built = compile(toolchain, "iamgate-kubewarden", "--cfg=getrandom_backend=\"custom\"", &[])?;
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
        .input_path(compile(toolchain, "iamgate-wasm", "", &[KEEP_FUNCTIONS_APART])?)
        .out_name("iamgate")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false)
        .generate(&dist)?;
    // With similar functions side by side, the module compresses better.
    let module = dist.join("iamgate_bg.wasm");
    let passes = ["-Oz", "--skip-pass=inlining-optimizing", "--reorder-functions-by-name", "--strip-debug"];
    let mut shrink = command(WASM_OPT.find()?.join(WASM_OPT.program));
    run(shrink.args(passes).arg(&module).arg("-o").arg(&module))?;
    std::fs::copy(root().join("LICENSE"), dist.join("LICENSE"))?;
    Ok(())
}
