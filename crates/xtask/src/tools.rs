//! Finds the programs that builds and tests need, or installs them under `.tools/`.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{command, root, run};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// A program that tests use, and its package on conda-forge.
pub struct Tool {
    pub program: &'static str,
    package: &'static str,
    /// Take it from PATH if it is there. Programs that tests compare results with are always pinned.
    any_version: bool,
}

pub const NODE: Tool = Tool { program: "node", package: "nodejs=22", any_version: true };

pub const WASM_OPT: Tool = Tool { program: "wasm-opt", package: "binaryen=121", any_version: false };

pub const TOFU: Tool = Tool { program: "tofu", package: "opentofu=1.11", any_version: false };

const GOOGLE_PROVIDER: &str = "terraform-provider-google=7.33.0";
const ARGOCD_HELM: &str = "kubernetes-helm=3.19";

/// The programs that the `real_*` tests run.
pub const REAL: [Tool; 8] = [
    TOFU,
    Tool { program: "kubectl", package: "kubernetes-client=1.34", any_version: false },
    Tool { program: "kube-apiserver", package: "kubernetes-server=1.34", any_version: false },
    Tool { program: "etcd", package: "etcd", any_version: false },
    Tool { program: "kustomize", package: "kustomize=5.8", any_version: false },
    Tool { program: "terragrunt", package: "terragrunt", any_version: false },
    Tool { program: "flux", package: "flux=2.8", any_version: false },
    Tool { program: "helm", package: "kubernetes-helm=4", any_version: false },
];

/// What the test under a whole Argo CD runs besides those.
pub const ARGO_CD: [Tool; 2] = [
    Tool { program: "argocd", package: "argocd-cli=3.4.3", any_version: false },
    Tool { program: "redis-server", package: "redis-server", any_version: false },
];

impl Tool {
    /// The folder that holds the program.
    pub fn find(&self) -> Result<PathBuf> {
        let present = on_path(self.program).and_then(|program| Some(program.parent()?.to_owned()));
        match present {
            Some(folder) if self.any_version => Ok(folder),
            present => install(self.program, &[self.package])
                .or_else(|error| present.ok_or(error))
                .with_context(|| {
                    format!("put `{}` on PATH, or install micromamba so that it can be fetched", self.program)
                }),
        }
    }
}

/// A folder with the Google provider, for `tofu init -plugin-dir`.
pub fn google_provider() -> Result<PathBuf> {
    let plugins = root().join(".tools/google-provider/plugins");
    if !plugins.exists() {
        install("google-provider", &[GOOGLE_PROVIDER])?;
    }
    Ok(plugins)
}

/// A folder with the Helm that Argo CD ships with. It stays off PATH, where the other tests find Helm 4.
pub fn argocd_helm() -> Result<PathBuf> {
    let folder = bin("argocd-helm");
    if !folder.join("helm").exists() {
        install("argocd-helm", &[ARGOCD_HELM])?;
    }
    Ok(folder)
}

/// `$CHROMIUM`, or one on PATH. conda-forge has none.
pub fn chromium() -> Result<PathBuf> {
    let installed = || ["chromium", "chromium-browser", "google-chrome"].into_iter().find_map(on_path);
    let found = env::var_os("CHROMIUM").map(PathBuf::from).or_else(installed);
    found.context(
        "install Chromium, such as with `apt-get install chromium`, or set CHROMIUM to the path of a Chrome",
    )
}

/// What the tests need that is not under `.tools/` yet.
pub fn missing() -> Vec<&'static str> {
    let programs = REAL.iter().chain(&ARGO_CD).chain([&WASM_OPT, &NODE]);
    let wanted = programs
        .filter(|it| !it.any_version || on_path(it.program).is_none())
        .map(|it| (it.program, it.package));
    let others = [("google-provider", GOOGLE_PROVIDER), ("argocd-helm", ARGOCD_HELM)];
    wanted
        .chain(others)
        .filter(|(folder, _)| !root().join(".tools").join(folder).exists())
        .map(|it| it.1)
        .collect()
}

/// Whether the default toolchain can build WebAssembly.
fn has_wasm_target() -> bool {
    let libraries = command("rustc").args(["--print", "target-libdir", "--target", WASM_TARGET]).output();
    libraries.is_ok_and(|output| Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir())
}

pub fn lacks_wasm_toolchain() -> bool {
    !has_wasm_target() && !bin("rustc").join("rustc").exists()
}

/// A Rust toolchain that can build WebAssembly.
pub enum Toolchain {
    Default,
    /// Its `bin` folder, which must come first on PATH for cargo to find the right rustc.
    Conda(PathBuf),
}

pub fn wasm_toolchain() -> Result<Toolchain> {
    let add_target = || run(command("rustup").args(["target", "add", WASM_TARGET])).is_ok();
    if has_wasm_target() || (lacks_wasm_toolchain() && add_target()) {
        return Ok(Toolchain::Default);
    }
    install("rustc", &["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"])
        .map(Toolchain::Conda)
        .context("run `rustup target add wasm32-unknown-unknown`, or install micromamba so that a toolchain can be fetched")
}

/// This machine, as Terraform names it.
pub fn go_platform() -> String {
    let system = env::consts::OS.replace("macos", "darwin");
    format!("{system}_{}", env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64"))
}

/// PATH with `folders` in front.
pub fn path_with(folders: &[PathBuf]) -> Result<OsString> {
    let present = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(folders.iter().cloned().chain(env::split_paths(&present)))?)
}

fn bin(program: &str) -> PathBuf {
    root().join(".tools").join(program).join("bin")
}

fn install(program: &str, packages: &[&str]) -> Result<PathBuf> {
    let bin = bin(program);
    if !bin.join(program).exists() {
        let installer = ["micromamba", "mamba", "conda"].into_iter().find_map(on_path);
        let mut create = command(installer.with_context(|| format!("`{program}` is missing"))?);
        create.args([
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "--channel",
            "conda-forge",
            "--prefix",
        ]);
        run(create.arg(root().join(".tools").join(program)).args(packages))?;
    }
    Ok(bin)
}

pub fn on_path(program: &str) -> Option<PathBuf> {
    let name = format!("{program}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&name)).find(|path| path.is_file())
}
