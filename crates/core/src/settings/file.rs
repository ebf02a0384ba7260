//! Reads a settings file.

use iamgate_syntax::{Dialect, FileId, Node, SourceFile, Span};
use serde::Deserialize;

use super::Settings;
use super::reader::Reader;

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
        let Some(root) = documents.iter().find_map(|document| document.root.as_ref()) else {
            return Ok(Self::default());
        };
        let settings: Self = serde_yaml::from_str(&file.text).map_err(|error| {
            let (line, column) = error.location().map_or((1, 1), |place| (place.line(), place.column()));
            let message = match Self::deserialize(Reader(root)) {
                Err(mistake) if mistake.has_suggestion => mistake.message,
                _ => error.to_string().replace(&format!(" at line {line} column {column}"), ""),
            };
            format!("{path}:{line}: {message}")
        })?;
        settings.validated(root).map_err(|(span, why)| format!("{path}:{}: {why}", file.line_of(span.start)))
    }

    /// Reads the same keys from JSON.
    ///
    /// # Errors
    /// A message that suggests the nearest name for an unknown one.
    pub fn from_json(fields: serde_json::Value) -> Result<Self, String> {
        let file = SourceFile::decode("", fields.to_string().into());
        let document = iamgate_syntax::read(FileId(0), &file, Dialect::Kubectl).pop();
        let root = document.and_then(|document| document.root).ok_or("the settings must be an object")?;
        let settings = Self::deserialize(Reader(&root)).map_err(|mistake| mistake.message)?;
        settings.validated(&root).map_err(|(_, why)| why)
    }

    /// Checks what types cannot. `root` is what the settings were read from.
    fn validated(self, root: &Node) -> Result<Self, (Span, String)> {
        let place = |node: Option<&Node>| node.map_or(root.span, |node| node.span);
        if let Some(other) = self.version.filter(|&version| version != 1) {
            let why = format!("these settings have version {other}; this iamgate reads version 1");
            return Err((place(root.get("version")), why));
        }
        match self.cluster_mistake() {
            Some((at, key, why)) => {
                Err((place(root.items_at(&["clusters"]).get(at).and_then(|it| it.get(key))), why))
            }
            None => Ok(self),
        }
    }

    /// The JSON Schema of the settings file.
    pub fn json_schema() -> serde_json::Value {
        schemars::schema_for!(Self).into()
    }
}
