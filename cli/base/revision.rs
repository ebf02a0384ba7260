//! Which commit `--base` means.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use iamgate_syntax::path;

use crate::git::Git;
use crate::{files, output};

/// A branch may have a folder's name. It is the branch that is meant if the folder is among those checked.
pub fn is_revision_too(name: &str, paths: &[PathBuf]) -> bool {
    let is_checked =
        |path: &PathBuf| path::below(&files::absolute(path), &files::absolute(Path::new(name))).is_some();
    paths.iter().any(is_checked)
        && files::repository(&paths[0]).is_some_and(|top| Git::at(&top).commit(name).is_some())
}

/// The commit that the work tree's changes start from. What `revision` has gained since is not theirs.
pub fn fork_point(git: &Git, revision: &str) -> Result<String> {
    let is_shallow = git.line(&["rev-parse", "--is-shallow-repository"])? == "true";
    let Some(tip) = git.commit(revision) else {
        ensure!(
            !is_shallow,
            "this is a shallow clone, and it does not have {revision}; run `git fetch --unshallow`, or check out with `fetch-depth: 0`"
        );
        bail!("--base {revision} is neither a path nor a revision of this repository");
    };
    match git.line(&["merge-base", &tip, "HEAD"]) {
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
