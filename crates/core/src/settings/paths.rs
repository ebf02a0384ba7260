//! Paths in settings, which are relative to the settings file.

use globset::{GlobBuilder, GlobMatcher};
use iamgate_load::Source;
use iamgate_syntax::path;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Settings;

#[derive(Clone, Debug, Default)]
pub(super) struct Anchor {
    /// The folder that the paths of sources start from.
    working: String,
    /// The folder of the settings file.
    home: String,
}

impl Settings {
    /// Says where the paths of sources start, and where the settings file is. Both are absolute, or
    /// both start from the same folder. By default they are the same.
    pub fn anchor(&mut self, working_folder: &str, settings_folder: &str) {
        self.anchor =
            Anchor { working: path::normalise(working_folder), home: path::normalise(settings_folder) };
    }

    /// A path from the settings file, as a source's path.
    pub fn resolve(&self, path: &str) -> String {
        path::relative(&self.anchor.working, &path::join(&self.anchor.home, path))
    }

    /// A source's path, from the settings file.
    pub(crate) fn relative(&self, path: &str) -> String {
        path::relative(&self.anchor.home, &path::join(&self.anchor.working, path))
    }
}

/// A pattern as in `.gitignore`: it covers what lies below a match, with no `/` it matches at any depth, and
/// with a leading `!` it takes back what earlier ones cover.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Glob {
    matcher: GlobMatcher,
    pub(crate) written: String,
    /// A path that stands for all that it matches: wildcards match themselves.
    pub(crate) sample: String,
    pub(crate) is_negated: bool,
    is_anchored: bool,
    only_folders: bool,
}

impl TryFrom<String> for Glob {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let pattern = written.strip_prefix('!').unwrap_or(&written);
        let trimmed = pattern.trim_end_matches('/');
        let is_anchored = trimmed.contains('/');
        let full = match is_anchored {
            true => trimmed.trim_start_matches("./").trim_start_matches('/').into(),
            false => format!("**/{trimmed}"),
        };
        let glob = GlobBuilder::new(&full).literal_separator(true).build();
        let glob = glob.map_err(|error| format!("`{written}` is not a pattern: {}", error.kind()))?;
        Ok(Self {
            matcher: glob.compile_matcher(),
            sample: full.replace("**", "**/**/**"),
            is_negated: written.starts_with('!'),
            is_anchored,
            only_folders: pattern.ends_with('/'),
            written,
        })
    }
}

impl Glob {
    /// Whether `globs` cover `path`. The last that matches decides, from the outermost folder inwards.
    ///
    /// Below a covered folder git heeds no `!`. Here one counts if it comes later and spells out a path, as in
    /// `docs/` and `!docs/live.yaml`, since it can mean nothing else.
    pub(crate) fn cover(globs: &[Self], path: &str) -> bool {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        let mut covered_by = None;
        for part in folders.chain([path]) {
            let above = covered_by;
            for (at, glob) in globs.iter().enumerate() {
                if !glob.matches(part, part.len() == path.len()) {
                    continue;
                }
                if !glob.is_negated {
                    covered_by = above.max(Some(at));
                } else if above.is_none_or(|above| glob.is_anchored && above < at) {
                    covered_by = None;
                }
            }
        }
        covered_by.is_some()
    }

    /// `is_whole` tells the path that was asked about from a folder above it.
    fn matches(&self, path: &str, is_whole: bool) -> bool {
        let is_file = is_whole && Source::is_wanted(path::name(path));
        path == self.sample
            || (self.matcher.is_match(path) && !(self.only_folders && is_file))
            // An overlay goes by its folder, which `folder/**` is meant to cover.
            || (is_whole && self.sample.ends_with("/**") && self.matcher.is_match(format!("{path}/")))
    }
}
