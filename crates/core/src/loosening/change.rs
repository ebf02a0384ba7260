//! The files that say how each revision is checked.

use iamgate_load::Source;
use iamgate_syntax::path;

use crate::settings::Settings;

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
    pub(crate) fn keeps_settings_file(&self) -> bool {
        let [before, after] = [&self.before, &self.after].map(|it| it.settings.as_ref());
        before.map(|it| (it.path(), it.content())) == after.map(|it| (it.path(), it.content()))
    }

    /// What one revision's settings file says, with no flags.
    pub(crate) fn written(&self, revision: &SettingsFiles) -> Result<Settings, String> {
        let (mut settings, mut home) = (Settings::default(), self.working_folder.clone());
        if let Some(file) = &revision.settings {
            if let Some(reason) = file.why_unread() {
                return Err(format!("{}: {reason}", file.path()));
            }
            settings = Settings::parse(file.path(), file.content().into())?;
            home = path::join(&home, path::parent(file.path()));
        }
        settings.anchor(&self.working_folder, &home);
        Ok(settings)
    }
}
