//! A folder on the walk, and which of its entries are left out.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::ignores::{Ignores, Kind};
use super::repository::Repository;

/// For a canonical path of the present revision, where the base has it.
pub type Counterpart<'a> = &'a dyn Fn(&Path) -> PathBuf;

#[derive(Clone)]
pub struct Folder {
    /// The argument that it was reached from, as findings show it.
    pub root: Rc<str>,
    /// What findings call it.
    pub name: PathBuf,
    /// The way to it, through any links.
    pub path: PathBuf,
    pub canonical: PathBuf,
    /// The outermost repository that the walk has been in on its way here. No link may leave it.
    pub edge: Option<Rc<Path>>,
    pub scope: Scope,
}

/// What the folders above an entry say about it.
#[derive(Clone, Default)]
pub struct Scope {
    pub repository: Option<Rc<Repository>>,
    ignores: Ignores,
    base_ignores: Ignores,
    /// git ignores a folder above, which was entered for what is tracked in it.
    only_tracked: bool,
    /// The present revision ignores a folder above.
    is_ignored: bool,
    /// The base does.
    was_ignored: bool,
}

pub enum Verdict {
    /// With the scope for what lies in it.
    Read(Scope),
    /// git ignores it and does not track it.
    Untracked,
    Ignored,
}

impl Scope {
    /// The scope in which the folder `canonical` lies, if it is read whatever the folders above say of it.
    pub fn around(canonical: &Path, base: Option<Counterpart<'_>>, found: &mut Vec<PathBuf>) -> Self {
        let mut scope = Self::default();
        if let Some(top) = canonical.ancestors().position(|folder| folder.join(".git").exists()) {
            let above: Vec<&Path> = canonical.ancestors().take(top + 1).skip(1).collect();
            above.into_iter().rev().for_each(|folder| scope.enter(folder, base, found));
        }
        scope
    }

    /// Takes in the ignore files of `folder`. Those that can hide a deployed file are added to `found`.
    pub fn enter(&mut self, folder: &Path, base: Option<Counterpart<'_>>, found: &mut Vec<PathBuf>) {
        if folder.join(".git").exists() {
            let repository = Repository::at(folder);
            self.only_tracked = false;
            self.ignores.forget_git();
            self.base_ignores.forget_git();
            if let Some(file) = repository.private_ignores() {
                self.ignores.add(Kind::Git, folder, &file);
            }
            self.repository = Some(Rc::new(repository));
        }
        for kind in Kind::ALL {
            let file = folder.join(kind.file_name());
            let is_there = self.ignores.add(kind, folder, &file);
            // In a repository, `.gitignore` has no say over what is tracked.
            if kind == Kind::Git && self.repository.is_some() {
                continue;
            }
            let was_there = base.is_some_and(|base| self.base_ignores.add(kind, folder, &base(&file)));
            found.extend((is_there || was_there).then_some(file));
        }
    }

    /// With a base, an entry is ignored only if both revisions ignore it, so that a change cannot hide itself.
    pub fn judge(&self, path: &Path, is_folder: bool, has_base: bool) -> Verdict {
        let (mut inner, ignoring) = (self.clone(), self.ignores.ignoring(path, is_folder));
        match (ignoring, &self.repository) {
            (Some(Kind::Git), Some(_)) => inner.only_tracked = true,
            (Some(_), _) => inner.is_ignored = true,
            (None, _) => {}
        }
        inner.was_ignored |= self.base_ignores.ignoring(path, is_folder).is_some();
        if inner.is_ignored && (inner.was_ignored || !has_base) {
            return Verdict::Ignored;
        }
        // A stronger ignore file may have answered in the place of git's.
        inner.only_tracked |= inner.is_ignored && self.ignores.git_ignores(path, is_folder);
        match &self.repository {
            Some(repository) if inner.only_tracked && !repository.may_track(path) => Verdict::Untracked,
            _ => Verdict::Read(inner),
        }
    }

    /// Whether it is read only because the base does not ignore it.
    pub fn is_newly_ignored(&self) -> bool {
        self.is_ignored
    }

    /// The scope of the folder that a link in this scope leads to.
    pub fn through_link(&self, target: Self) -> Self {
        Self { is_ignored: self.is_ignored, was_ignored: self.was_ignored, ..target }
    }
}
