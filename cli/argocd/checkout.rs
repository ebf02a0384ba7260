//! The copy of the repository that Argo CD has sent. It may have no `.git`, and may be only one folder.

use std::fs;
use std::path::{Path, PathBuf};

use iamgate_core::argocd::Tree;
use iamgate_syntax::path;

use crate::files;
use crate::machine::Machine;

pub struct Checkout {
    /// The Application's folder, from the repository's top. It is the current folder.
    pub folder: String,
    /// The folder that was sent, from the repository's top.
    pub sent: String,
    /// Where that is.
    pub on_disk: PathBuf,
}

impl Checkout {
    /// The current folder's path ends with as much of `source_path` as lies inside what was sent.
    pub fn new(source_path: &str) -> Self {
        let (folder, here) =
            (path::normalise(source_path.trim_start_matches('/')), files::absolute(Path::new(".")));
        let (mut sent, mut on_disk) = (&*folder, &*here);
        while !sent.is_empty() && path::name(sent) == path::name(on_disk) {
            (sent, on_disk) = (path::parent(sent), path::parent(on_disk));
        }
        Self { sent: sent.into(), on_disk: files::on_disk(&format!("{on_disk}/")), folder }
    }

    pub fn machine(&self) -> Machine {
        Machine::within(&self.on_disk)
    }

    /// The way from the current folder to `path`, which starts at the repository's top.
    ///
    /// # Errors
    /// If it lies outside what was sent, so that nothing shows whether it exists.
    pub fn reach(&self, path: &str) -> Result<String, String> {
        if path.starts_with('/') || path::below("..", path).is_some() {
            return Err(format!(
                "{path} is not in the repository, or not in the part that Argo CD sent to the plugin"
            ));
        }
        if path::below(&self.sent, path).is_none() {
            return Err(format!(
                "Argo CD sent only {} to the plugin, but /{path} is needed; add it to the Application's annotation argocd.argoproj.io/manifest-generate-paths",
                self.sent,
            ));
        }
        Ok(path::relative(&self.folder, path))
    }

    /// Where `path`, which starts at the repository's top, is on disk.
    pub fn locate(&self, path: &str) -> Result<PathBuf, String> {
        Ok(Path::new(".").join(files::on_disk(&self.reach(path)?)))
    }
}

impl Tree for &Checkout {
    fn names(&mut self, folder: &str) -> Result<Vec<String>, String> {
        let entries = self.locate(folder)?.read_dir().into_iter().flatten().flatten();
        let mut names: Vec<String> =
            entries.map(|entry| files::display(entry.file_name().as_ref())).collect();
        names.sort_unstable();
        Ok(names)
    }

    fn find(&mut self, path: &str) -> Result<Option<String>, String> {
        let Some(real) = fs::canonicalize(self.locate(path)?).ok().filter(|real| real.is_file()) else {
            return Ok(None);
        };
        let top = fs::canonicalize(&self.on_disk).map_err(|error| error.to_string())?;
        let inside =
            real.strip_prefix(top).map_err(|_| format!("{path} is a link that leaves the repository"))?;
        Ok(Some(path::join(&self.sent, &files::display(inside))))
    }
}
