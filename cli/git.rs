//! Asks git about a repository. It only reads, never fetches, and lets the repository start no program.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, anyhow};

use crate::{files, process};

/// The mode that git gives a submodule, in the index and in a tree.
pub const SUBMODULE: &str = "160000";

/// What a hook is told about its own repository, which is wrong for a submodule or another checkout.
const INHERITED: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

#[derive(Clone)]
pub struct Git {
    top: PathBuf,
    /// The repository's own folder, if `top` has no `.git` that leads there.
    store: Option<PathBuf>,
}

impl Git {
    /// The repository whose work tree starts at `top`, which is absolute.
    pub fn at(top: &Path) -> Self {
        Self { top: top.into(), store: None }
    }

    /// What this repository keeps of its submodule `name`, though that is no longer checked out.
    pub fn module(&self, name: &str) -> Result<Self> {
        Ok(Self { top: self.top.clone(), store: Some(self.own_file(&format!("modules/{name}"))?) })
    }

    /// Where the repository keeps a file such as `info/exclude`.
    pub fn own_file(&self, name: &str) -> Result<PathBuf> {
        let answer = self.output(&["rev-parse", "--git-path", name], b"")?;
        Ok(self.top.join(files::from_bytes(answer.trim_ascii_end())))
    }

    pub fn output(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        process::output(&mut self.command(args), input).map_err(|failure| anyhow!("{failure}"))
    }

    pub fn line(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output(args, b"")?).trim().into())
    }

    /// For output that is too large to hold in memory.
    pub fn write_to(&self, file: File, args: &[&str]) -> Result<()> {
        process::run(self.command(args).stdout(file), b"").map(drop).map_err(|failure| anyhow!("{failure}"))
    }

    /// The URLs of its remotes.
    pub fn remotes(&self) -> Vec<String> {
        let listing = self.line(&["config", "--get-regexp", r"^remote\..*\.url$"]).unwrap_or_default();
        listing.lines().filter_map(|line| Some(line.split_once(".url ")?.1.into())).collect()
    }

    /// The id of the commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Option<String> {
        self.line(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
        .ok()
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.top);
        if let Some(store) = &self.store {
            git.arg("--git-dir").arg(store).arg("--work-tree").arg(&self.top);
        }
        // Reading the index would start the file system monitor, and a missing object a transport.
        // Nothing that is asked here applies a filter or a diff driver.
        git.args([
            "--no-pager",
            "--no-optional-locks",
            "-c",
            "core.fsmonitor=",
            "-c",
            "core.hooksPath=/dev/null",
        ]);
        git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        // If `top` only looks like a repository, one above it must not answer in its place.
        git.env("GIT_CEILING_DIRECTORIES", self.top.parent().unwrap_or(&self.top));
        for name in INHERITED {
            git.env_remove(name);
        }
        git.args(args);
        git
    }
}

/// Each record of `ls-files --stage -z` or `ls-tree -z`: its words, and its path.
pub fn records(listing: &[u8]) -> impl Iterator<Item = (Vec<&str>, PathBuf)> {
    listing.split(|&byte| byte == 0).filter_map(|record| {
        let tab = record.iter().position(|&byte| byte == b'\t')?;
        Some((
            str::from_utf8(&record[..tab]).ok()?.split(' ').collect(),
            files::from_bytes(&record[tab + 1..]),
        ))
    })
}
