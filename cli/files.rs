//! Reads the files that the arguments name.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use iamgate_core::Source;

pub fn collect(paths: &[PathBuf]) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for path in paths {
        if path.as_os_str() == "-" {
            let mut content = Vec::new();
            std::io::stdin().read_to_end(&mut content).context("cannot read standard input")?;
            sources.push(Source::stdin(content));
        } else if path.is_dir() {
            for file in walk(path)? {
                sources.push(Source::found(display(path), display(&file), read(&file)?));
            }
        } else {
            sources.push(Source::file(display(path), read(path)?));
        }
    }
    Ok(sources)
}

fn walk(root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in ignore::WalkBuilder::new(root).require_git(false).git_global(false).build() {
        let path = entry.with_context(|| format!("cannot read {}", root.display()))?.into_path();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if (extension == "yaml" || extension == "yml" || extension == "json") && path.is_file() {
            files.push(path);
        }
    }
    Ok(files)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// A path as findings show it: with forward slashes, and without a leading `./`.
fn display(path: &Path) -> String {
    let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    text.trim_start_matches("./").to_owned()
}
