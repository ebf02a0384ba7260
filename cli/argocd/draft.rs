//! A copy of a checkout in which one folder's kustomization can be edited.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::files::KUSTOMIZATIONS;

/// Makes `copy` look like `original`, with a real copy of the folder `inside` and links to all
/// else, and returns where that folder is. A link would not do for it: kustomize reads no file
/// whose real path is outside the kustomization's folder.
pub fn copy_for_editing(original: &Path, inside: &Path, copy: &Path) -> io::Result<PathBuf> {
    let (mut original, mut copy) = (original.to_owned(), copy.to_owned());
    for step in inside {
        fs::create_dir(&copy)?;
        for entry in original.read_dir()? {
            let name = entry?.file_name();
            if name != step {
                link(&original.join(&name), &copy.join(&name))?;
            }
        }
        original.push(step);
        copy.push(step);
    }
    copy_folder(&original, &copy)?;
    Ok(copy)
}

fn copy_folder(original: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir(copy)?;
    for entry in original.read_dir()? {
        let entry = entry?;
        let (name, kind) = (entry.file_name(), entry.file_type()?);
        let (from, to) = (entry.path(), copy.join(&name));
        if KUSTOMIZATIONS.iter().any(|it| name == *it) && from.is_file() {
            // An edit must not pass through a link to the original.
            fs::write(to, fs::read(from)?)?;
        } else if kind.is_symlink() {
            link(&fs::read_link(from)?, &to)?;
        } else if kind.is_dir() && name != ".git" {
            copy_folder(&from, &to)?;
        } else if kind.is_file() {
            fs::copy(from, to)?;
        }
    }
    Ok(())
}

#[cfg(unix)]
fn link(target: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

/// Links need a privilege here, so the target is copied.
#[cfg(not(unix))]
fn link(target: &Path, at: &Path) -> io::Result<()> {
    let target = at.parent().unwrap_or(at).join(target);
    if target.is_dir() { copy_folder(&target, at) } else { fs::copy(target, at).map(drop) }
}
