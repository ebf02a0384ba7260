//! The settings that the base is read with.

use iamgate_syntax::path;

use super::{Chart, Settings};
use crate::{Host, Source, Unchecked};

/// The files that say how one revision is checked, under the paths of the later revision.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SettingsFiles {
    pub settings: Option<Source>,
    /// Files such as `.iamgateignore`.
    pub ignores: Vec<Source>,
}

/// What a change does to the settings, for [`Base::load_with`](crate::Base::load_with).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SettingsChange {
    /// Where the paths of sources start, as for [`Settings::anchor`].
    pub working_folder: String,
    pub before: SettingsFiles,
    pub after: SettingsFiles,
    /// The baseline that the later revision uses.
    pub baseline: Option<Source>,
    /// The sources that were handed over though an ignore file names them, since none did in the base.
    pub newly_ignored: Vec<String>,
}

impl SettingsChange {
    pub(super) fn keeps_settings_file(&self) -> bool {
        let [before, after] = [&self.before, &self.after].map(|it| it.settings.as_ref());
        before.map(|it| (&it.path, &it.content)) == after.map(|it| (&it.path, &it.content))
    }

    /// What one revision's settings file says, with no flags.
    pub(super) fn written(&self, revision: &SettingsFiles) -> Result<Settings, String> {
        let (mut settings, mut home) = (Settings::default(), self.working_folder.clone());
        if let Some(file) = &revision.settings {
            if let Some(reason) = &file.unread {
                return Err(format!("{}: {reason}", file.path));
            }
            settings = Settings::parse(&file.path, file.content.clone())?;
            home = path::join(&home, path::parent(&file.path));
        }
        settings.anchor(&self.working_folder, &home);
        Ok(settings)
    }
}

impl Settings {
    /// The settings to read the base with, and the gap that is left if its own are broken.
    pub(crate) fn of_base(&self, change: &SettingsChange) -> (Self, Option<Unchecked>) {
        let present = Self { base: None, ..self.clone() };
        if change.keeps_settings_file() {
            return (present, None);
        }
        let (mut own, gap) = match change.written(&change.before) {
            Ok(own) => (own, None),
            Err(why) => {
                let file = change.before.settings.as_ref().map(|it| it.path.clone()).unwrap_or_default();
                let reason =
                    format!("the settings cannot be read, so the present ones stand in for them: {why}");
                // What the base excluded is unknown, and a change must not be able to hide itself.
                let later = change.written(&change.after).unwrap_or_default();
                let stand_in = Self { exclude: Vec::new(), ..later };
                (stand_in.without_rules(), Some(Unchecked { file, reason }))
            }
        };
        self.flags.iter().for_each(|flags| own.override_with(flags.clone()));
        // These say how to judge, and both revisions are judged alike.
        (own.complete, own.kcc_version, own.orderer) = (self.complete, self.kcc_version, self.orderer);
        (own.crds, own.values) = (self.crds.clone(), self.values.clone());
        own.later = Some(Box::new(present));
        (own, gap)
    }

    fn without_rules(mut self) -> Self {
        self.rules.clear();
        self.overrides.iter_mut().for_each(|entry| entry.rules.clear());
        self
    }

    /// For the settings of a base: the present entries for charts that it does not list, each with its folder.
    ///
    /// To list a chart with value files that were there all along says how it has been deployed, and changes nothing.
    pub(crate) fn charts_to_adopt(&self, base: &dyn Host) -> Vec<(String, Chart)> {
        let Some(later) = &self.later else { return Vec::new() };
        let mut adopted = Vec::new();
        for entry in &later.charts {
            let folder = later.resolve(&entry.path);
            let values: Vec<String> = entry.values.iter().map(|file| later.resolve(file)).collect();
            let is_listed = self.charts.iter().any(|own| self.resolve(&own.path) == folder);
            let mut needed = values.iter().cloned().chain([path::join(&folder, "Chart.yaml")]);
            if !is_listed && needed.all(|file| base.read(&file).is_some()) {
                let values = values.iter().map(|file| self.relative(file)).collect();
                adopted
                    .push((folder.clone(), Chart { path: self.relative(&folder), values, ..entry.clone() }));
            }
        }
        adopted
    }
}
