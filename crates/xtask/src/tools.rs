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
        install("google-provider", &["terraform-provider-google=7.33.0"])?;
    }
    Ok(plugins)
}

/// A folder with the Helm that Argo CD ships with. It stays off PATH, where the other tests find Helm 4.
pub fn argocd_helm() -> Result<PathBuf> {
    let folder = bin("argocd-helm");
    if !folder.join("helm").exists() {
        install("argocd-helm", &["kubernetes-helm=3.19"])?;
    }
    Ok(folder)
}

/// `$CHROMIUM`, or one on PATH. conda-forge has none, so in a container it is installed from Debian.
pub fn chromium() -> Result<PathBuf> {
    let find = || {
        let installed = || ["chromium", "chromium-browser", "google-chrome"].into_iter().find_map(on_path);
        env::var_os("CHROMIUM").map(PathBuf::from).or_else(installed)
    };
    let is_root = || command("id").arg("-u").output().is_ok_and(|output| output.stdout == b"0\n");
    if find().is_none() && on_path("apt-get").is_some() && is_root() {
        run(command("apt-get").args(["update", "-q"]))?;
        run(command("apt-get").args([
            "install",
            "-qy",
            "--no-install-recommends",
            "chromium",
            "fonts-liberation",
        ]))?;
    }
    find().context("install Chromium, or set CHROMIUM to the path of a Chrome")
}

/// A Rust toolchain that can build WebAssembly.
pub enum Toolchain {
    Default,
    /// Its `bin` folder, which must come first on PATH for cargo to find the right rustc.
    Conda(PathBuf),
}

pub fn wasm_toolchain() -> Result<Toolchain> {
    let libraries = command("rustc").args(["--print", "target-libdir", "--target", WASM_TARGET]).output();
    if libraries.is_ok_and(|output| Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir()) {
        return Ok(Toolchain::Default);
    }
    if !bin("rustc").join("rustc").exists()
        && run(command("rustup").args(["target", "add", WASM_TARGET])).is_ok()
    {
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
