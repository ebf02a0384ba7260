//! More is excluded or ignored.

use std::collections::{BTreeMap, BTreeSet};

use iamgate_load::Source;
use iamgate_syntax::{FileId, SourceFile, Span};

use super::{SettingsChange, Written, keep};
use crate::settings::Glob;
use crate::snapshot::Loosenings;

impl Loosenings {
    pub(super) fn in_excludes(&mut self, before: &Written, after: &Written) {
        let is_lost = |path: &str| after.settings.excludes(path) && !before.settings.excludes(path);
        for (revision, is_negated) in [(after, false), (before, true)] {
            for (at, glob) in revision.settings.exclude.iter().enumerate() {
                if glob.is_negated == is_negated && is_lost(&revision.settings.resolve(&glob.sample)) {
                    self.add(revision.item(&["exclude"], at), format!("excludes `{}`", subject(glob)));
                }
            }
        }
    }

    pub(super) fn in_ignore_files(&mut self, change: &SettingsChange, files: &mut Vec<SourceFile>) {
        let mut pairs = BTreeMap::<&str, (Option<&Source>, Option<&Source>)>::new();
        change.before.ignores.iter().for_each(|file| pairs.entry(file.path()).or_default().0 = Some(file));
        change.after.ignores.iter().for_each(|file| pairs.entry(file.path()).or_default().1 = Some(file));
        for (before, after) in pairs.into_values() {
            if before.map(Source::content) == after.map(Source::content) {
                continue;
            }
            let before = before.map(|file| keep(file, files));
            let after = after.map(|file| self.keep_present(file, files));
            let ((old, old_lines), (new, new_lines)) = (patterns(before, files), patterns(after, files));
            let [old_texts, new_texts] =
                [&old, &new].map(|globs| globs.iter().map(|glob| &glob.written).collect::<BTreeSet<_>>());
            for (glob, line) in new.iter().zip(new_lines) {
                let is_new = !glob.is_negated && !old_texts.contains(&glob.written);
                if is_new && !Glob::cover(&old, &glob.sample) {
                    self.add(Some(line), format!("ignores `{}`", subject(glob)));
                }
            }
            let covering: Vec<Glob> = old.iter().filter(|glob| !glob.is_negated).cloned().collect();
            for (glob, line) in old.iter().zip(old_lines).filter(|(glob, _)| glob.is_negated) {
                // With nothing to take back in its own file, it was meant for an ignore file further up.
                let freed_more = !new_texts.contains(&glob.written) && !Glob::cover(&covering, &glob.sample);
                if freed_more || (Glob::cover(&new, &glob.sample) && !Glob::cover(&old, &glob.sample)) {
                    self.add(Some(line), format!("ignores `{}`", subject(glob)));
                }
            }
        }
    }
}

/// A pattern without its `!`.
pub(super) fn subject(glob: &Glob) -> &str {
    glob.written.strip_prefix('!').unwrap_or(&glob.written)
}

/// The patterns of an ignore file, and the line of each.
fn patterns(id: Option<FileId>, files: &[SourceFile]) -> (Vec<Glob>, Vec<Span>) {
    let Some(id) = id else { return Default::default() };
    let file = &files[id.0 as usize];
    let pattern = |number| {
        let line = file.line_range(number);
        let text =
            Some(file.text[line.clone()].trim_end()).filter(|it| !it.is_empty() && !it.starts_with('#'))?;
        // git takes a `[` that is never closed as itself.
        let glob = Glob::try_from(text.to_owned()).or_else(|_| Glob::try_from(globset::escape(text))).ok()?;
        Some((glob, Span::new(id, line)))
    };
    (1..=file.line_of(file.text.len() as u32)).filter_map(pattern).unzip()
}
