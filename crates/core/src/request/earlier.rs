//! The request that the base is read with.

use iamgate_load::{Host, Unchecked};
use iamgate_syntax::path;

use super::Request;
use crate::loosening::SettingsChange;
use crate::settings::{Chart, Settings};

impl Request {
    /// The request to read the base with, and the gap that is left if its own settings are broken.
    pub(super) fn of_base(&self, change: &SettingsChange) -> (Self, Option<Unchecked>) {
        let present = Self { base: None, is_of_base: true, ..self.clone() };
        if change.keeps_settings_file() {
            return (present, None);
        }
        let (settings, gap) = match change.written(&change.before) {
            Ok(settings) => (settings, None),
            Err(why) => {
                let file = change.before.settings.as_ref().map_or("", |file| file.path());
                let reason =
                    format!("the settings cannot be read, so the present ones stand in for them: {why}");
                (
                    stand_in(change.written(&change.after).unwrap_or_default()),
                    Some(Unchecked::new(file, reason)),
                )
            }
        };
        let mut own = Self::from(settings);
        self.flags.iter().for_each(|flags| own.override_with(flags.clone()));
        // These say how to judge, and both revisions are judged alike.
        (own.settings.complete, own.settings.orderer) = (self.settings.complete, self.settings.orderer);
        (own.crds, own.values, own.cluster) = (self.crds.clone(), self.values.clone(), self.cluster.clone());
        (own.var_files, own.workspace, own.is_of_base) =
            (self.var_files.clone(), self.workspace.clone(), true);
        own.later = Some(Box::new(present));
        (own, gap)
    }

    /// For the request of a base: the present entries for charts that it does not list, each with its folder.
    ///
    /// To list a chart with value files that were there all along says how it has been deployed, and changes nothing.
    pub(super) fn charts_to_adopt(&self, base: &dyn Host) -> Vec<(String, Chart)> {
        let (own, Some(later)) = (&self.settings, self.later.as_ref().map(|later| &later.settings)) else {
            return Vec::new();
        };
        let mut adopted = Vec::new();
        for entry in &later.charts {
            let folder = later.resolve(&entry.path);
            let values: Vec<String> = entry.values.iter().map(|file| later.resolve(file)).collect();
            let is_listed = own.charts.iter().any(|chart| own.resolve(&chart.path) == folder);
            let mut needed = values.iter().cloned().chain([path::join(&folder, "Chart.yaml")]);
            if !is_listed && needed.all(|file| base.read(&file).is_some()) {
                let values = values.iter().map(|file| own.relative(file)).collect();
                adopted
                    .push((folder.clone(), Chart { path: own.relative(&folder), values, ..entry.clone() }));
            }
        }
        adopted
    }
}

/// What the base excluded or turned off is unknown, and a change must not be able to hide itself.
fn stand_in(mut present: Settings) -> Settings {
    present.exclude.clear();
    present.rules.clear();
    present.overrides.iter_mut().for_each(|entry| entry.rules.clear());
    present
}
