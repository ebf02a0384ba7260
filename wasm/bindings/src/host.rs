//! What the checker can ask for besides the files that it checks.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use iamgate_core::Host;
use iamgate_syntax::path;

/// The rest of a folder: files that are read only if another names them, and the repository's remotes.
#[derive(Default)]
pub struct Folder {
    files: BTreeMap<String, Content>,
    /// `None` if it is not known to be a git repository.
    pub remotes: Option<Vec<String>>,
}

enum Content {
    Given(Vec<u8>),
    /// The caller has yet to read it. It is set once the checker has asked for it.
    Withheld(AtomicBool),
}

impl Folder {
    pub fn add(&mut self, path: &str, content: Option<Vec<u8>>) {
        let content = content.map_or(Content::Withheld(false.into()), Content::Given);
        self.files.insert(path::normalise(path), content);
    }

    /// The files that were asked for, and whose content was withheld.
    pub fn missed(&self) -> Vec<String> {
        let is_missed =
            |it: &Content| matches!(it, Content::Withheld(asked) if asked.load(Ordering::Relaxed));
        self.files.iter().filter(|(_, it)| is_missed(it)).map(|(path, _)| path.clone()).collect()
    }
}

impl Host for Folder {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        match self.files.get(path)? {
            Content::Given(content) => Some(content.clone()),
            Content::Withheld(asked) => {
                asked.store(true, Ordering::Relaxed);
                None
            }
        }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let from_here = self.files.range(folder.to_owned()..).map(|(path, _)| path);
        let inside = from_here.take_while(|path| path.starts_with(folder));
        inside.filter(|path| path::parent(path) == folder).cloned().collect()
    }

    fn remotes(&self, _path: &str) -> Vec<String> {
        self.remotes.clone().unwrap_or_default()
    }

    fn top(&self, _path: &str) -> Option<String> {
        self.remotes.as_ref().map(|_| String::new())
    }
}
