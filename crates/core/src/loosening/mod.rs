//! The ways in which a change makes the settings ask for less.

mod change;
mod guardrails;
mod levels;
mod patterns;

use std::collections::BTreeMap;

pub use change::{SettingsChange, SettingsFiles};
use iamgate_load::{Host, Source};
use iamgate_syntax::{Dialect, FileId, Node, SourceFile, Span, words};

use crate::baseline::Baseline;
use crate::settings::Settings;
use crate::snapshot::Loosenings;

/// One revision's settings file. A revision without one has the defaults, and no places.
struct Written {
    settings: Settings,
    root: Node,
}

impl Loosenings {
    /// Adds the files that it points into to `files`. `base` has the earlier revision's baseline.
    pub(crate) fn find(change: &SettingsChange, files: &mut Vec<SourceFile>, base: &dyn Host) -> Self {
        let mut found = Self::default();
        found.in_ignore_files(change, files);
        let Ok(after) = change.written(&change.after) else { return found };
        // Broken settings are a gap.
        let Ok(before) = change.written(&change.before) else { return found };
        let before = Written::new(before, change.before.settings.as_ref(), files);
        let after = Written::new(after, change.after.settings.as_ref(), files);
        found.present_files.extend(change.after.settings.as_ref().map(|_| last(files)));

        if !change.keeps_settings_file() {
            let mut own = Self::default();
            own.in_settings(&before, &after);
            if change.after.settings.is_none() {
                let effects = own.by_place.into_values().flatten();
                let effects = ["deletes the settings file".into()].into_iter().chain(effects).collect();
                own.by_place = BTreeMap::from([(first_line(last(files), files), effects)]);
            }
            found.by_place.extend(own.by_place);
        }
        if let Some(baseline) = &change.baseline {
            found.in_baseline(baseline, &before, &after, files, base);
        }
        found
    }

    fn add(&mut self, place: Option<Span>, effect: String) {
        if let Some(place) = place {
            let effects = self.by_place.entry(place).or_default();
            effects.extend((!effects.contains(&effect)).then_some(effect));
        }
    }

    fn in_settings(&mut self, before: &Written, after: &Written) {
        self.in_excludes(before, after);
        self.in_levels(before, after);
        self.in_guardrails(before, after);
        let (was, is) = (before.settings.threshold(), after.settings.threshold());
        if is > was {
            let stated = |it: &Written| it.place(&["failOn"]);
            // With no `failOn` before or after, it is the profile that has changed.
            let place = stated(after).or(stated(before)).or(after.profile()).or(before.profile());
            self.add(place, format!("no longer fails on a {was}"));
        }
        if before.settings.complete && !after.settings.complete {
            self.add(after.place(&["complete"]).or(before.place(&["complete"])), "drops `complete`".into());
        }
    }

    fn in_baseline(
        &mut self,
        file: &Source,
        before: &Written,
        after: &Written,
        files: &mut Vec<SourceFile>,
        base: &dyn Host,
    ) {
        let named = |it: &Written| it.settings.baseline_path.as_ref().map(|path| it.settings.resolve(path));
        let read = |path: &str| Baseline::parse(path, base.read(path)?).ok();
        let is_named = named(after).is_some_and(|path| path == file.path());
        let (earlier, place) = match is_named {
            true => (named(before).and_then(|path| read(&path)), after.place(&["baseline"])),
            false => (read(file.path()), None),
        };
        if is_named && named(before).is_none() {
            return self.add(place, format!("names the baseline {}", file.path()));
        }
        // If the base lacks the same file, the pipeline gets it from elsewhere.
        let is_another = is_named && named(before) != named(after);
        let Some(earlier) = earlier.or(is_another.then(Baseline::default)) else { return };
        let present = Baseline::parse(file.path(), file.content().into()).unwrap_or_default();
        let gained = present.gained_since(&earlier);
        if gained > 0 {
            let place = place.unwrap_or_else(|| first_line(self.keep_present(file, files), files));
            self.add(
                Some(place),
                format!("adds {} to the baseline {}", words::count(gained, "finding"), file.path()),
            );
        }
    }

    fn keep_present(&mut self, file: &Source, files: &mut Vec<SourceFile>) -> FileId {
        self.present_files.push(keep(file, files));
        last(files)
    }
}

impl Written {
    fn new(settings: Settings, file: Option<&Source>, files: &mut Vec<SourceFile>) -> Self {
        let root = file.and_then(|file| {
            let id = keep(file, files);
            iamgate_syntax::read(id, &files[id.0 as usize], Dialect::Kustomize)
                .into_iter()
                .find_map(|it| it.root)
        });
        Self { settings, root: root.unwrap_or_else(|| Node::null(Span::default())) }
    }

    /// Where the last of `keys` is written.
    fn place(&self, keys: &[&str]) -> Option<Span> {
        let (key, above) = keys.split_last()?;
        Some(self.root.at(above)?.entry(key)?.key_span)
    }

    /// Where an item of the list at `keys` is written.
    fn item(&self, keys: &[&str], at: usize) -> Option<Span> {
        self.root.items_at(keys).get(at).map(|item| item.span)
    }

    fn profile(&self) -> Option<Span> {
        self.place(&["profile"])
    }
}

fn keep(file: &Source, files: &mut Vec<SourceFile>) -> FileId {
    files.push(SourceFile::decode(file.path(), file.content().into()));
    last(files)
}

fn last(files: &[SourceFile]) -> FileId {
    FileId(files.len() as u32 - 1)
}

fn first_line(file: FileId, files: &[SourceFile]) -> Span {
    Span::new(file, files[file.0 as usize].line_range(1))
}
