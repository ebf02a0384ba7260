//! Finds each revision's settings and ignore files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use iamgate_core::{Host, Settings, SettingsChange, Source};
use iamgate_syntax::path;

use super::mirror::Mirror;
use crate::machine::Machine;
use crate::walk::Listing;
use crate::{files, settings};

/// Says which file holds a settings file or an ignore file for the base. All its paths are canonical.
pub struct Counterparts {
    copy: PathBuf,
    original: PathBuf,
    /// For a copy that need not be of the whole original, the paths that it must hold.
    checked: Option<Vec<PathBuf>>,
}

impl Counterparts {
    pub fn new(copy: &Path, original: &Path, paths: &[PathBuf]) -> Self {
        Self {
            copy: canonical(copy),
            original: canonical(original),
            checked: (!copy.join(".git").exists()).then(|| paths.iter().map(|it| canonical(it)).collect()),
        }
    }

    /// The base's version of `file`. It is `file` itself if that lies outside what was copied.
    pub fn of(&self, file: &Path) -> PathBuf {
        let Ok(inside) = file.strip_prefix(&self.original) else { return file.into() };
        let earlier = self.copy.join(inside);
        let was_copied =
            self.checked.as_ref().is_none_or(|paths| paths.iter().any(|it| file.starts_with(it)));
        if was_copied || earlier.exists() { earlier } else { file.into() }
    }

    fn is_shared(&self, file: &Path) -> bool {
        let (folder, name) = (file.parent().unwrap_or(file), file.file_name().unwrap_or_default());
        let file = canonical(folder).join(name);
        self.of(&file) == file
    }
}

/// The two revisions, and what the flags say.
pub struct Setup<'a> {
    pub counterparts: &'a Counterparts,
    pub base: &'a Mirror<'a>,
    pub present: &'a Machine,
    pub paths: &'a [PathBuf],
    pub config: Option<&'a Path>,
    pub baseline: Option<&'a Path>,
}

impl Setup<'_> {
    pub fn change(&self, listing: &Listing) -> Result<SettingsChange> {
        let here = files::absolute(Path::new("."));
        let mut change = SettingsChange::default();
        let file = match self.config {
            Some(file) => Some(file.into()),
            None => settings::find_for(self.paths)?,
        };
        // `--config` may name a pipe, which cannot be read again.
        change.after.settings =
            file.filter(|file| file.is_file()).map(|file| files::named(&file)).transpose()?;
        let earlier = match self.config {
            Some(file) => self.earlier(file),
            None => self.paths.iter().find_map(|path| self.nearest(path, &here)),
        };
        change.before.settings = match earlier {
            // The pipeline may make the file that it names.
            None if self.config.is_some() => change.after.settings.clone(),
            earlier => earlier,
        };
        for file in &listing.ignore_files {
            let name = path::relative(&here, &files::display(file));
            change.before.ignores.extend(self.earlier(&files::on_disk(&name)));
            change.after.ignores.extend(self.present.read(&name).map(|content| Source::file(&name, content)));
        }
        let baseline = self.baseline.filter(|file| !self.counterparts.is_shared(file)).map(files::display);
        change.baseline = baseline.and_then(|name| Some(Source::file(&name, self.present.read(&name)?)));
        change.newly_ignored.clone_from(&listing.newly_ignored);
        change.working_folder = here;
        Ok(change)
    }

    /// The settings file that the base has for `path`.
    fn nearest(&self, path: &Path, here: &str) -> Option<Source> {
        let mut candidates = settings::folders_above(path).into_iter().flat_map(|folder| {
            Settings::FILE_NAMES.map(|name| path::relative(here, &files::display(&folder.join(name))))
        });
        candidates.find_map(|file| self.earlier(&files::on_disk(&file)))
    }

    /// `file` as the base has it.
    fn earlier(&self, file: &Path) -> Option<Source> {
        if self.counterparts.is_shared(file) {
            return file.is_file().then(|| files::named(file).ok()).flatten();
        }
        let name = files::display(file);
        match self.base.read(&name) {
            Some(content) => Some(Source::file(name, content)),
            None => self
                .base
                .earlier(file)
                .is_symlink()
                .then(|| Source::unread(name, "a link that cannot be followed")),
        }
    }
}

/// A path that does not exist is only made absolute.
fn canonical(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    fs::canonicalize(&path).unwrap_or_else(|_| files::on_disk(&files::absolute(&path)))
}
