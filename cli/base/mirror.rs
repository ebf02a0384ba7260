//! A copy of some files, seen under the paths of the originals.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use iamgate_core::{HelmRelease, Host, Source};
use iamgate_syntax::path;

use super::Gap;
use super::dependencies::Dependencies;
use super::modules::Modules;
use crate::lock::locked;
use crate::machine::Machine;
use crate::{chart, files};

pub struct Mirror<'a> {
    /// Both are absolute.
    copy: String,
    original: String,
    machine: Machine,
    /// The work tree, which has the downloads that no commit holds.
    present: &'a Machine,
    modules: Modules,
    dependencies: Dependencies,
    /// Whether both revisions have the same at each path that has been compared.
    unchanged: Mutex<HashMap<String, bool>>,
}

impl<'a> Mirror<'a> {
    pub fn new(copy: &Path, original: &Path, machine: Machine, present: &'a Machine) -> Self {
        Self {
            copy: files::absolute(copy),
            original: files::absolute(&Path::new(".").join(original)),
            machine,
            present,
            modules: Modules::default(),
            dependencies: Dependencies::default(),
            unchanged: Mutex::default(),
        }
    }

    /// Has the work tree's downloads serve the copy's `sources`, and returns what they cannot serve.
    pub fn borrow_downloads(&mut self, sources: &[Source], changed: &BTreeSet<String>) -> Vec<Gap> {
        let mut gaps = Vec::new();
        self.modules = Modules::lend(sources, changed, self, self.present, &mut gaps);
        self.dependencies = Dependencies::lend(sources, self, self.present, &mut gaps);
        gaps
    }

    /// Where the copy has an argument.
    pub fn earlier(&self, path: &Path) -> PathBuf {
        self.place_of(&files::display(path))
    }

    /// Where the copy has a source.
    pub fn place_of(&self, path: &str) -> PathBuf {
        files::on_disk(&self.text(path))
    }

    /// Whether `path` is part of a copy that lies inside the original.
    pub fn holds(&self, path: &str) -> bool {
        path::below(&self.copy, &self.original).is_none()
            && path::below(&self.copy, &absolute(path)).is_some()
    }

    /// Whether the work tree has just the same files for `release`, but for the archives that it lends.
    fn is_unchanged(&self, release: &HelmRelease) -> bool {
        let folders = release.local_dependencies.iter().map(|(_, folder)| folder).chain([&release.chart]);
        let files = release.value_files.iter().chain(release.set_file.iter().map(|(_, file)| file));
        let compare = |place: &String| {
            let earlier = chart::contents(&self.place_of(place)).ok()?;
            let mut later = chart::contents(&files::on_disk(path::shown(place))).ok()?;
            let lent = self.dependencies.archives_of(place);
            later.retain(|file, _| !lent.contains(&path::join(place, &files::display(file))));
            Some(earlier == later)
        };
        folders.chain(files).all(|place| {
            let answer = locked(&self.unchanged).get(place).copied();
            let answer = answer.unwrap_or_else(|| compare(place) == Some(true));
            locked(&self.unchanged).insert(place.clone(), answer);
            answer
        })
    }

    fn text(&self, path: &str) -> String {
        path::join(&self.copy, &path::relative(&self.original, &absolute(path)))
    }
}

fn absolute(path: &str) -> String {
    files::absolute(&Path::new(".").join(files::on_disk(path)))
}

impl Host for Mirror<'_> {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        if self.modules.covers(path) {
            return self.modules.record(path).or_else(|| self.present.read(path));
        }
        if self.dependencies.archives_in(path::parent(path)).any(|archive| archive == path) {
            return self.present.read(path);
        }
        self.machine.read(&self.text(path))
    }

    fn list(&self, folder: &str) -> Vec<String> {
        if self.modules.covers(folder) {
            return self.present.list(folder);
        }
        let own = self.machine.list(&self.text(folder));
        let own = own.iter().map(|file| path::join(folder, path::name(file)));
        own.chain(self.dependencies.archives_in(folder).cloned()).collect()
    }

    fn kustomize(&self, folder: &str) -> Result<Vec<u8>, String> {
        self.machine.kustomize(&self.text(folder)).map_err(|why| why.replace(&self.copy, &self.original))
    }

    fn helm(&self, release: &HelmRelease) -> Result<Vec<u8>, String> {
        if self.is_unchanged(release) {
            return self.present.helm_for_both(release);
        }
        let (chart, mut release) = (&release.chart, release.clone());
        // A file that `--values` names may be outside the copy.
        let set_files = release.set_file.iter_mut().map(|(_, file)| file);
        for file in
            release.value_files.iter_mut().chain(set_files).filter(|file| self.place_of(file).exists())
        {
            *file = self.text(file);
        }
        let parts =
            release.local_dependencies.iter().map(|(place, folder)| (&**place, folder)).chain([("", chart)]);
        let lent = parts.flat_map(|(place, folder)| {
            let archives = self.dependencies.archives_of(folder).iter();
            archives
                .map(move |file| (path::join(place, &format!("charts/{}", path::name(file))), file.clone()))
        });
        let lent = Vec::from_iter(lent);
        release.local_dependencies.iter_mut().for_each(|(_, folder)| *folder = self.text(folder));
        release.local_dependencies.extend(lent);
        release.chart = self.text(chart);
        self.machine.helm(&release).map_err(|why| why.replace(&self.copy, &self.original))
    }

    fn top(&self, path: &str) -> Option<String> {
        self.present.top(path)
    }

    fn remotes(&self, path: &str) -> Vec<String> {
        self.present.remotes(path)
    }

    fn progress(&self, activity: &str) {
        self.machine.progress(&format!("the base: {activity}"));
    }
}
