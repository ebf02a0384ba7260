//! The release archive.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use crate::{command, release_binary, root, run as execute, target, tools, wasm, web};

const COMPLETIONS: [(&str, &str); 4] =
    [("bash", "iamgate.bash"), ("zsh", "_iamgate"), ("fish", "iamgate.fish"), ("powershell", "iamgate.ps1")];

pub fn run() -> Result<()> {
    let binary = release_binary()?;
    let policy = wasm::policy(&tools::wasm_toolchain()?)?;
    web::build(false)?;

    let (dist, name) = (target().join("dist"), format!("iamgate-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION")));
    let top = dist.join(&name);
    // Cargo builds in the same folder.
    for entry in fs::read_dir(&dist)? {
        let path = entry?.path();
        if path == top {
            fs::remove_dir_all(path)?;
        } else if path.extension().is_some_and(|it| it == "gz") {
            fs::remove_file(path)?;
        }
    }
    copy(&binary, &top.join(binary.file_name().unwrap_or_default()))?;
    copy(&policy, &top.join("wasm/iamgate-policy.wasm"))?;
    for part in ["LICENSE", "README.md", "docs", "examples", "policies"] {
        copy(&root().join(part), &top.join(part))?;
    }
    for part in ["README.md", "dist", "node.js", "package.json"] {
        copy(&root().join("wasm/bindings").join(part), &top.join("wasm/bindings").join(part))?;
    }
    copy(&root().join("wasm/web/dist"), &top.join("web"))?;
    let print = |args: &[&str], file: &str| {
        let output = command(&binary).args(args).output()?;
        ensure!(output.status.success(), "`iamgate {}` failed", args.join(" "));
        write(&top.join(file), &output.stdout)
    };
    print(&["manpage"], "man/iamgate.1")?;
    COMPLETIONS
        .iter()
        .try_for_each(|(shell, file)| print(&["completions", shell], &format!("completions/{file}")))?;

    checksums(&top, &files(&top)?)?;
    let archive = dist.join(format!("{name}.tar.gz"));
    execute(command("tar").arg("-czf").arg(&archive).arg("-C").arg(&dist).arg(&name))?;
    fs::remove_dir_all(top)?;
    checksums(&dist, std::slice::from_ref(&archive))?;
    println!("{}", archive.display());
    Ok(())
}

/// `path` if it is a file, or else every file below it. Sorted.
fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut all = Vec::new();
    for entry in fs::read_dir(path)? {
        all.extend(files(&entry?.path())?);
    }
    all.sort();
    Ok(all)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    for file in files(from)? {
        let copy: PathBuf = to.components().chain(file.strip_prefix(from)?.components()).collect();
        fs::create_dir_all(copy.parent().unwrap_or(to))?;
        fs::copy(file, copy)?;
    }
    Ok(())
}

fn write(file: &Path, content: &[u8]) -> Result<()> {
    fs::create_dir_all(file.parent().unwrap_or(file))?;
    Ok(fs::write(file, content)?)
}

/// Writes `SHA256SUMS` in `folder`, for `sha256sum --check`.
fn checksums(folder: &Path, files: &[PathBuf]) -> Result<()> {
    let line = |file: &PathBuf| {
        Ok(format!("{:x}  {}\n", Sha256::digest(fs::read(file)?), file.strip_prefix(folder)?.display()))
    };
    write(&folder.join("SHA256SUMS"), files.iter().map(line).collect::<Result<String>>()?.as_bytes())
}
