//! Reads the files that the arguments name, and writes files safely.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use iamgate_core::Source;
use iamgate_syntax::{limits, path};
use ignore::DirEntry;
use rayon::prelude::*;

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
    let top = repository(real).and_then(|top| fs::canonicalize(top).ok());
    let found = |entry: DirEntry| {
        let file = entry.path();
        let name = display(&path.join(file.strip_prefix(real).unwrap_or(file)));
        if let Some(reason) = objection(&entry, top.as_deref()) {
            return Ok(Source::unread(name, reason));
        }
        Ok(match read_within_limit(file).with_context(|| format!("cannot read {}", file.display()))? {
            Some(content) => Source::found(display(path), name, content),
            None => Source::unread(name, limits::file_too_large()),
        })
    };
    let mut sources: Vec<Source> =
        walk(real, top.is_some()).par_bridge().map(|entry| found(entry?)).collect::<Result<_>>()?;
    sources.sort_by(|a, b| a.path().cmp(b.path()));
    Ok(sources)
}

/// Why a file that was met in a folder is not opened. `top` is its repository.
fn objection(entry: &DirEntry, top: Option<&Path>) -> Option<&'static str> {
    if entry.file_type().is_some_and(|kind| kind.is_file()) {
        return None;
    }
    match fs::canonicalize(entry.path()) {
        Err(_) => Some("a link that leads nowhere"),
        Ok(real) if top.is_some_and(|top| !real.starts_with(top)) => {
            Some("a link that leaves the repository")
        }
        Ok(real) => (!real.is_file()).then_some("not a regular file"),
    }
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
fn walk(root: &Path, in_repository: bool) -> impl Iterator<Item = Result<DirEntry>> {
    let mut walker = ignore::WalkBuilder::new(root);
    walker
        .hidden(false)
        .git_global(false)
        .require_git(in_repository)
        .parents(in_repository)
        .add_custom_ignore_filename(".iamgateignore");
    walker.filter_entry(|entry| NEVER_ENTERED.iter().all(|name| entry.file_name() != *name));
    let is_wanted = |entry: &DirEntry| {
        entry.file_type().is_some_and(|kind| !kind.is_dir())
            && Source::is_wanted(&entry.file_name().to_string_lossy())
    };
    let entries = walker.build().filter(move |entry| entry.as_ref().map_or(true, is_wanted));
    entries.map(|entry| entry.with_context(|| format!("cannot read {}", root.display())))
}

/// The top of the repository that `path` is in.
pub fn repository(path: &Path) -> Option<PathBuf> {
    Path::new(&absolute(path)).ancestors().find(|folder| folder.join(".git").exists()).map(PathBuf::from)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let content = || read_within_limit(path)?.with_context(limits::file_too_large);
    content().with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_stdin() -> Result<Vec<u8>> {
    let content = || take_all(std::io::stdin(), 0)?.with_context(limits::file_too_large);
    content().context("cannot read standard input")
}

fn read_within_limit(path: &Path) -> std::io::Result<Option<Vec<u8>>> {
    let file = fs::File::open(path)?;
    match usize::try_from(file.metadata()?.len()) {
        Ok(size) if size <= limits::FILE_BYTES => take_all(file, size),
        _ => Ok(None),
    }
}

/// All of a stream, unless it goes on past the limit on a file.
pub fn take_all(stream: impl Read, expected: usize) -> std::io::Result<Option<Vec<u8>>> {
    let (mut content, mut stream) = (Vec::with_capacity(expected), stream.take(limits::FILE_BYTES as u64));
    stream.read_to_end(&mut content)?;
    Ok((stream.limit() > 0 || stream.into_inner().read(&mut [0])? == 0).then_some(content))
}

/// Writes a file whole or not at all, keeping its mode and any link to it. With `expected`, the file
/// must still hold that.
pub fn replace(path: &Path, expected: Option<&[u8]>, content: &[u8]) -> Result<()> {
    let write = || {
        let real = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        // A device such as /dev/stdout must not be replaced.
        if real.exists() && !real.is_file() {
            return Ok(fs::write(path, content)?);
        }
        ensure!(
            expected.is_none_or(|expected| fs::read(&real).is_ok_and(|present| present == expected)),
            "it changed while it was being checked"
        );
        let create = |path: &Path| fs::File::create_new(path);
        let mut draft =
            tempfile::Builder::new().prefix(".iamgate").make_in(real.parent().unwrap_or(&real), create)?;
        if let Ok(present) = fs::metadata(&real) {
            draft.as_file().set_permissions(present.permissions())?;
        }
        draft.as_file_mut().write_all(content)?;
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
