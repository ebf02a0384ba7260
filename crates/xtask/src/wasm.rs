//! Builds the WebAssembly module and its JavaScript bindings.

use anyhow::Result;
use wasm_bindgen_cli_support::Bindgen;

use crate::tools::{Toolchain, WASM_TARGET, path_with};
use crate::{command, root, run};

pub fn build(toolchain: &Toolchain) -> Result<()> {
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
    cargo.args([
        "build",
        "--locked",
        "--package",
        "iamgate-wasm",
        "--profile",
        "wasm",
        "--target",
        WASM_TARGET,
    ]);
    run(cargo.arg("--target-dir").arg(&target))?;

    let dist = root().join("wasm/bindings/dist");
    Bindgen::new()
        .input_path(target.join(WASM_TARGET).join("wasm/iamgate_wasm.wasm"))
        .out_name("iamgate")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false)
        .remove_name_section(true)
        .generate(&dist)?;
    std::fs::copy(root().join("LICENSE"), dist.join("LICENSE"))?;
    Ok(())
}
