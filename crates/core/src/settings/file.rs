//! Reads a settings file.

use iamgate_syntax::{Dialect, FileId, SourceFile, words};

use super::Settings;

const MAX_BYTES: usize = 256 << 10;

impl Settings {
    /// The names of the settings file, in the order to look for them.
    pub const FILE_NAMES: [&str; 2] = [".iamgate.yaml", ".iamgate.yml"];

    /// Reads the settings file at `path`.
    ///
    /// # Errors
    /// A message with the file, the line and, for an unknown name, a suggestion.
    pub fn parse(path: &str, content: Vec<u8>) -> Result<Self, String> {
        if content.len() > MAX_BYTES {
            return Err(format!("{path}: settings may have at most {} KiB", MAX_BYTES >> 10));
        }
        let file = SourceFile::decode(path, content);
        // Our own reader bounds aliases and sees repeated keys; serde's does neither.
        let documents = iamgate_syntax::read(FileId(0), &file, Dialect::Kustomize);
        if let Some(problem) = documents.iter().flat_map(|document| &document.problems).next() {
            return Err(format!("{path}:{}: {}", file.line_of(problem.span.start), problem.message));
        }
        if documents.iter().all(|document| document.root.is_none()) {
            return Ok(Self::default());
        }
        let settings: Self = serde_yaml::from_str(&file.text).map_err(|error| {
            let (message, line) = (error.to_string(), error.location().map_or(1, |location| location.line()));
            format!("{path}:{line}: {}", suggest(message.split(" at line ").next().unwrap_or(&message)))
        })?;
        settings.in_known_version().map_err(|why| format!("{path}: {why}"))
    }

    /// Reads the same keys from JSON.
    ///
    /// # Errors
    /// A message that suggests the nearest name for an unknown one.
    pub fn from_json(fields: serde_json::Value) -> Result<Self, String> {
        let settings: Self = serde_json::from_value(fields).map_err(|error| suggest(&error.to_string()))?;
        settings.in_known_version()
    }

    fn in_known_version(self) -> Result<Self, String> {
        match self.version {
            None | Some(1) => Ok(self),
            Some(other) => Err(format!("these settings have version {other}; this iamgate reads version 1")),
        }
    }

    /// The JSON Schema of the settings file.
    pub fn json_schema() -> serde_json::Value {
        schemars::schema_for!(Self).into()
    }
}

/// Shortens serde's "unknown field `x`, expected one of …" to the one that was meant.
fn suggest(message: &str) -> String {
    let Some((start, choices)) =
        message.split_once(", expected ").filter(|(start, _)| start.contains("unknown "))
    else {
        return message.into();
    };
    let written = start.split('`').nth(1).unwrap_or_default();
    match words::closest(written, choices.split('`').skip(1).step_by(2)) {
        Some(meant) => format!("{start}; did you mean `{meant}`?"),
        None => message.into(),
    }
}
