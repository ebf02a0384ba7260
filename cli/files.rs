//! Reads the files that the arguments name, and writes files safely.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use iamgate_core::Source;
use iamgate_syntax::path;

/// Folders that hold other people's files.
const NEVER_ENTERED: [&str; 5] = [".git", ".terraform", ".venv", "node_modules", ".jj"];

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn collect(paths: &[PathBuf]) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for path in paths {
        sources.extend(collect_as(path, path)?);
    }
    Ok(sources)
}

/// The files at `real`, named as if they were at `path`.
pub fn collect_as(path: &Path, real: &Path) -> Result<Vec<Source>> {
    if !real.is_dir() {
        let content = if is_stdin(real) { read_stdin()? } else { read(real)? };
        return Ok(vec![if is_stdin(path) {
            Source::stdin(content)
        } else {
            Source::file(display(path), content)
        }]);
    }
    let found = |file: PathBuf| {
        let name = path.join(file.strip_prefix(real).unwrap_or(&file));
        Ok(Source::found(display(path), display(&name), read(&file)?))
    };
    walk(real)?.into_iter().map(found).collect()
}

/// One file, or standard input.
pub fn named(path: &Path) -> Result<Source> {
    Ok(if is_stdin(path) { Source::stdin(read_stdin()?) } else { Source::file(display(path), read(path)?) })
}

/// An argument as findings show it.
pub fn shown(path: &Path) -> String {
    if is_stdin(path) { Source::STDIN.into() } else { display(path) }
}

/// Honours `.gitignore`, `.ignore` and `.iamgateignore`, and follows no link to a folder.
fn walk(root: &Path) -> Result<Vec<PathBuf>> {
    let mut walker = ignore::WalkBuilder::new(root);
    let in_repository = repository(root).is_some();
    walker
        .hidden(false)
        .git_global(false)
        .require_git(in_repository)
        .parents(in_repository)
        .add_custom_ignore_filename(".iamgateignore");
    walker.filter_entry(|entry| NEVER_ENTERED.iter().all(|name| entry.file_name() != *name));
    let mut files = Vec::new();
    for entry in walker.build() {
        let entry = entry.with_context(|| format!("cannot read {}", root.display()))?;
        let is_file = entry.file_type().is_some_and(|kind| kind.is_file()) || entry.path().is_file();
        files.extend(
            (Source::is_wanted(&entry.file_name().to_string_lossy()) && is_file).then(|| entry.into_path()),
        );
    }
    Ok(files)
}

/// The top of the repository that `path` is in.
pub fn repository(path: &Path) -> Option<PathBuf> {
    Path::new(&absolute(path)).ancestors().find(|folder| folder.join(".git").exists()).map(PathBuf::from)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_stdin() -> Result<Vec<u8>> {
    let mut content = Vec::new();
    std::io::stdin().read_to_end(&mut content).context("cannot read standard input")?;
    Ok(content)
}

/// Writes a file whole or not at all, keeping its mode and any link to it. With `expected`, the file
/// must still hold that.
pub fn replace(path: &Path, expected: Option<&[u8]>, content: &[u8]) -> Result<()> {
    let write = || {
        let Ok(real) = fs::canonicalize(path) else { return Ok(fs::write(path, content)?) };
        ensure!(
            expected.is_none_or(|expected| fs::read(&real).is_ok_and(|present| present == expected)),
            "it changed while it was being checked"
        );
        let mut draft =
            tempfile::Builder::new().prefix(".iamgate").tempfile_in(real.parent().unwrap_or(&real))?;
        draft.write_all(content)?;
        draft.as_file().set_permissions(fs::metadata(&real)?.permissions())?;
        draft.as_file().sync_all()?;
        draft.persist(&real)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// A path as findings show it: with forward slashes, and without a leading `./`.
pub fn display(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/").trim_start_matches("./").to_owned()
}

pub fn absolute(path: &Path) -> String {
    path::normalise(&display(&std::path::absolute(path).unwrap_or_else(|_| path.into())))
}
