//! A copy of some files, seen under the paths of the originals.

use std::path::{Path, PathBuf};

use iamgate_core::{HelmRelease, Host};
use iamgate_syntax::path;

use crate::files;
use crate::machine::Machine;

pub struct Mirror {
    /// Both are absolute.
    copy: String,
    original: String,
    machine: Machine,
}

impl Mirror {
    pub fn new(copy: &Path, original: &Path, machine: Machine) -> Self {
        Self {
            copy: files::absolute(copy),
            original: files::absolute(&Path::new(".").join(original)),
            machine,
        }
    }

    /// Where the copy has `path`.
    pub fn earlier(&self, path: impl AsRef<Path>) -> PathBuf {
        self.text(path.as_ref()).into()
    }

    /// Whether `path` is part of a copy that lies inside the original.
    pub fn holds(&self, path: &str) -> bool {
        path::below(&self.copy, &self.original).is_none()
            && path::below(&self.copy, &files::absolute(Path::new(path))).is_some()
    }

    fn text(&self, path: impl AsRef<Path>) -> String {
        path::join(&self.copy, &path::relative(&self.original, &files::absolute(&Path::new(".").join(path))))
    }
}

impl Host for Mirror {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.machine.read(&self.text(path))
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.machine
            .list(&self.text(folder))
            .iter()
            .map(|file| path::join(folder, path::name(file)))
            .collect()
    }

    fn kustomize(&self, folder: &str) -> Result<Vec<u8>, String> {
        self.machine.kustomize(&self.text(folder)).map_err(|why| why.replace(&self.copy, &self.original))
    }

    fn helm(&self, release: &HelmRelease) -> Result<Vec<u8>, String> {
        let mut release = release.clone();
        release.chart = self.text(&release.chart);
        // A file that `--values` names may be outside the copy.
        for file in release.value_files.iter_mut().filter(|file| self.earlier(file).exists()) {
            *file = self.text(&file);
        }
        self.machine.helm(&release).map_err(|why| why.replace(&self.copy, &self.original))
    }

    fn progress(&self, activity: &str) {
        self.machine.progress(&format!("the base: {activity}"));
    }
}
