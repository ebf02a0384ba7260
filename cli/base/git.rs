//! Copies a git revision to a temporary folder. It only reads the repository, and never fetches.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use iamgate_core::{Bundle, Source};
use iamgate_syntax::path;
use tempfile::TempDir;

use crate::{files, output, process};

const LINK: &str = "120000";

/// A branch may have a folder's name. It is the branch that is meant if the folder is among those checked.
pub fn is_revision_too(name: &str, paths: &[PathBuf]) -> bool {
    let is_checked =
        |path: &PathBuf| path::below(&files::absolute(path), &files::absolute(Path::new(name))).is_some();
    paths.iter().any(is_checked)
        && files::repository(&paths[0]).is_some_and(|top| commit(&top, name).is_some())
}

pub fn export(top: &Path, revision: &str) -> Result<TempDir> {
    let listing = git(top, &["ls-tree", "-r", "-z", "--full-tree", &fork_point(top, revision)?], b"")?;
    let listing = String::from_utf8_lossy(&listing);
    let mut entries: Vec<Entry<'_>> = listing.split_terminator('\0').filter_map(Entry::parse).collect();
    // kustomize and Helm can read any file in their folders.
    let built: HashSet<&str> =
        entries.iter().filter(|it| Bundle::is_definition(it.path)).map(|it| path::parent(it.path)).collect();
    entries.retain(|entry| {
        let name = path::name(entry.path);
        Source::is_wanted(name)
            || name.ends_with("ignore")
            || entry.mode == LINK
            || path::ancestors(entry.path).any(|folder| built.contains(folder))
    });
    // Links come last, so that nothing is written through one.
    entries.sort_by_key(|entry| entry.mode == LINK);

    let folder = tempfile::Builder::new()
        .prefix("iamgate-base")
        .tempdir()
        .context("cannot make a temporary folder")?;
    // It marks the top, for the ignore files and for what may be read.
    fs::create_dir(folder.path().join(".git"))?;
    for batch in entries.chunks(1024) {
        let ids: String = batch.iter().flat_map(|entry| [entry.id, "\n"]).collect();
        let lacking = || {
            format!(
                "this clone lacks the files of {revision}; clone without `--filter`, or check it out once"
            )
        };
        let reply = git(top, &["cat-file", "--batch"], ids.as_bytes()).with_context(lacking)?;
        let mut rest = &reply[..];
        for entry in batch {
            let content = blob(&mut rest).with_context(lacking)?;
            entry
                .write(folder.path(), content)
                .with_context(|| format!("cannot copy {} of {revision}", entry.path))?;
        }
    }
    Ok(folder)
}

/// The commit that the work tree's changes start from. What `revision` has gained since is not theirs.
fn fork_point(top: &Path, revision: &str) -> Result<String> {
    let is_shallow = line(git(top, &["rev-parse", "--is-shallow-repository"], b"")?) == "true";
    let Some(tip) = commit(top, revision) else {
        ensure!(
            !is_shallow,
            "this is a shallow clone, and it does not have {revision}; run `git fetch --unshallow`, or check out with `fetch-depth: 0`"
        );
        bail!("--base {revision} is neither a path nor a revision of this repository");
    };
    match git(top, &["merge-base", &tip, "HEAD"], b"").map(line) {
        Ok(fork) if fork != tip => {
            output::log(&format!("note: comparing with {fork:.12}, where this branch left {revision}"));
            Ok(fork)
        }
        Err(_) if is_shallow => {
            output::log(&format!(
                "note: this shallow clone does not show where the branch left {revision}, so what {revision} has gained since looks removed"
            ));
            Ok(tip)
        }
        _ => Ok(tip),
    }
}

fn commit(top: &Path, revision: &str) -> Option<String> {
    git(
        top,
        &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")],
        b"",
    )
    .ok()
    .map(line)
}

fn git(top: &Path, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    let mut git = Command::new("git");
    git.arg("-C").arg(top).args(args).env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
    process::output(&mut git, input).map_err(|failure| anyhow!("{failure}"))
}

fn line(output: Vec<u8>) -> String {
    String::from_utf8_lossy(&output).trim().into()
}

/// Takes one `ID blob SIZE`, and that many bytes, off the front of `reply`.
fn blob<'a>(reply: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (header, rest) = reply.split_at(reply.iter().position(|&byte| byte == b'\n')? + 1);
    let (content, rest) =
        rest.split_at_checked(str::from_utf8(header).ok()?.trim().rsplit(' ').next()?.parse().ok()?)?;
    *reply = rest.get(1..)?;
    Some(content)
}

struct Entry<'a> {
    mode: &'a str,
    id: &'a str,
    path: &'a str,
}

impl<'a> Entry<'a> {
    /// A submodule is none, and nor is a path that git itself would refuse to check out.
    fn parse(line: &'a str) -> Option<Self> {
        let (facts, path) = line.split_once('\t')?;
        let [mode, "blob", id] = facts.split(' ').collect::<Vec<_>>()[..] else { return None };
        path.split(['/', '\\']).all(|part| !matches!(part, "" | "." | ".." | ".git")).then_some(Self {
            mode,
            id,
            path,
        })
    }

    fn write(&self, top: &Path, content: &[u8]) -> Result<()> {
        let file = top.join(self.path);
        ensure!(!file.ancestors().take_while(|it| *it != top).any(Path::is_symlink), "it lies behind a link");
        fs::create_dir_all(file.parent().unwrap_or(top))?;
        #[cfg(unix)]
        if self.mode == LINK {
            return Ok(std::os::unix::fs::symlink(&*String::from_utf8_lossy(content), file)?);
        }
        Ok(fs::write(file, content)?)
    }
}
