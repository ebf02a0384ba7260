//! The ignore files that are in force in a folder.

use std::path::Path;
use std::rc::Rc;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Weakest first, as are the files of one name: the outermost comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Git,
    Plain,
    Own,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Git, Self::Plain, Self::Own];

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Git => ".gitignore",
            Self::Plain => ".ignore",
            Self::Own => ".iamgateignore",
        }
    }
}

#[derive(Clone, Default)]
pub struct Ignores(Vec<(Kind, Rc<Gitignore>)>);

impl Ignores {
    /// Adds the patterns in `file` for what lies in `folder`. Tells whether there is such a file.
    pub fn add(&mut self, kind: Kind, folder: &Path, file: &Path) -> bool {
        if !file.is_file() {
            return false;
        }
        let mut builder = GitignoreBuilder::new(folder);
        // As in git, a line that is no pattern matches nothing.
        _ = builder.add(file);
        if let Ok(patterns) = builder.build() {
            let at = self.0.partition_point(|(other, _)| *other <= kind);
            self.0.insert(at, (kind, Rc::new(patterns)));
        }
        true
    }

    /// For entering a repository, in which the `.gitignore` files above it do not count.
    pub fn forget_git(&mut self) {
        self.0.retain(|(kind, _)| *kind != Kind::Git);
    }

    /// The kind of file that has `path` ignored.
    pub fn ignoring(&self, path: &Path, is_folder: bool) -> Option<Kind> {
        strongest(&self.0, path, is_folder)
    }

    pub fn git_ignores(&self, path: &Path, is_folder: bool) -> bool {
        let of_git = self.0.partition_point(|(kind, _)| *kind == Kind::Git);
        strongest(&self.0[..of_git], path, is_folder).is_some()
    }
}

fn strongest(files: &[(Kind, Rc<Gitignore>)], path: &Path, is_folder: bool) -> Option<Kind> {
    for (kind, patterns) in files.iter().rev() {
        match patterns.matched(path, is_folder) {
            Match::Ignore(_) => return Some(*kind),
            Match::Whitelist(_) => return None,
            Match::None => {}
        }
    }
    None
}
