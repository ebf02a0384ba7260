//! What git tracks in a work tree. git is asked only when the walk meets something that depends on it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use crate::git::{self, Git};
use crate::output;

pub struct Repository {
    /// Canonical, like every path that it is asked about.
    pub top: PathBuf,
    /// `None` inside, if git gives no answer.
    index: OnceCell<Option<BTreeMap<PathBuf, Tracked>>>,
}

#[derive(PartialEq)]
enum Tracked {
    File,
    Submodule,
}

impl Repository {
    pub fn at(top: &Path) -> Self {
        Self { top: top.into(), index: OnceCell::new() }
    }

    /// Whether git tracks `path` or something in it. If git cannot say, that must be assumed.
    pub fn may_track(&self, path: &Path) -> bool {
        self.index().is_none_or(|index| {
            let mut from_here = index.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
            from_here.next().is_some_and(|(tracked, _)| tracked.starts_with(path))
        })
    }

    pub fn has_submodule(&self, path: &Path) -> bool {
        self.index().is_some_and(|index| index.get(path) == Some(&Tracked::Submodule))
    }

    /// The file of ignore patterns that this clone keeps to itself.
    pub fn private_ignores(&self) -> Option<PathBuf> {
        let own = self.top.join(".git");
        if own.is_dir() {
            Some(own.join("info/exclude"))
        } else {
            Git::at(&self.top).own_file("info/exclude").ok()
        }
    }

    fn index(&self) -> Option<&BTreeMap<PathBuf, Tracked>> {
        let read = || {
            let listing = Git::at(&self.top).output(&["ls-files", "--stage", "-z"], b"").inspect_err(|why| {
                output::log(&format!(
                    "note: what .gitignore names is read too, since git may track it: {why}"
                ))
            });
            let entry = |(words, path): (Vec<&str>, PathBuf)| {
                let kind = if words[0] == git::SUBMODULE { Tracked::Submodule } else { Tracked::File };
                (self.top.join(path), kind)
            };
            Some(git::records(&listing.ok()?).map(entry).collect())
        };
        self.index.get_or_init(read).as_ref()
    }
}
