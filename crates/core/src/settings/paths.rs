//! Paths in settings, which are relative to the settings file.

use globset::{GlobBuilder, GlobMatcher};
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

/// A pattern as in `.gitignore`: it covers what lies below a match, and with no `/` it matches at any depth.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Glob(GlobMatcher);

impl TryFrom<String> for Glob {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        let trimmed = pattern.trim_end_matches('/').trim_end_matches("/**");
        let anchored = if pattern.trim_end_matches('/').contains('/') {
            trimmed.trim_start_matches("./").trim_start_matches('/').into()
        } else {
            format!("**/{trimmed}")
        };
        let glob = GlobBuilder::new(&anchored).literal_separator(true).build();
        glob.map(|glob| Self(glob.compile_matcher()))
            .map_err(|error| format!("`{pattern}` is not a pattern: {}", error.kind()))
    }
}

impl Glob {
    pub(crate) fn any(globs: &[Self], path: &str) -> bool {
        [path]
            .into_iter()
            .chain(path::ancestors(path))
            .any(|path| globs.iter().any(|glob| glob.0.is_match(path)))
    }
}
