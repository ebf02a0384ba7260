//! What a run of Helm was given: the chart's own text, which may be shown, and values, which may not.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use flate2::read::GzDecoder;
use iamgate_syntax::secrets::is_secret_name;
use iamgate_syntax::{Dialect, FileId, Node, SourceFile, limits};
use regex::Captures;

use super::{HIDDEN, regex};
use crate::files;

/// A shorter value is more likely to be in a sentence by chance.
const SHORTEST_VALUE: usize = 4;

#[derive(Default)]
pub(super) struct Chart {
    /// The templates, the definitions, and the names of the values and of the release.
    pub source: String,
    values: BTreeSet<String>,
}

impl Chart {
    /// What cannot be read is left out, which only hides more of the chart's own words.
    pub fn read(helm: &Command, input: &[u8]) -> Self {
        let mut chart = Self::default();
        chart.values_file(input.into());
        for argument in helm.get_args().map(|argument| argument.to_string_lossy()) {
            match argument.split_once('=').filter(|(flag, _)| flag.starts_with("--")) {
                Some(("--values", file)) => {
                    let file = file.trim_matches('"').replace("\"\"", "\"");
                    chart.values_file(files::read(Path::new(&file)).unwrap_or_default());
                }
                Some(("--set" | "--set-string", pair)) => {
                    let (name, value) = pair.split_once('=').unwrap_or(("", pair));
                    chart.add_source(name);
                    chart.add_value(&value.replace("\\,", ","), is_secret_name(name));
                }
                Some(("--set-file", pair)) => {
                    let (name, file) = pair.split_once('=').unwrap_or(("", pair));
                    let content = files::read(Path::new(&file.replace("\\,", ","))).unwrap_or_default();
                    chart.add_source(name);
                    String::from_utf8_lossy(&content)
                        .lines()
                        .for_each(|line| chart.add_value(line, is_secret_name(name)));
                }
                Some((_, setting)) => chart.add_source(setting),
                None if Path::new(&*argument).join("Chart.yaml").is_file() => {
                    chart.folder(Path::new(&*argument))
                }
                None => {}
            }
        }
        chart
    }

    fn folder(&mut self, folder: &Path) {
        for entry in ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten() {
            if entry.file_type().is_some_and(|kind| kind.is_file()) {
                let name = entry.path().strip_prefix(folder).unwrap_or(entry.path());
                self.file(name, &mut || files::read(entry.path()).unwrap_or_default(), true);
            }
        }
    }

    /// `name` is the file's path inside the chart.
    fn file(&mut self, name: &Path, content: &mut dyn FnMut() -> Vec<u8>, may_unpack: bool) {
        if name.ends_with("values.yaml") {
            self.values_file(content());
        } else if name.ends_with("Chart.yaml") || name.iter().any(|part| part == "templates") {
            self.add_source(&files::display(name));
            self.add_source(&String::from_utf8_lossy(&content()));
        } else if may_unpack && name.extension().is_some_and(|extension| extension == "tgz") {
            self.packed_dependency(&content());
        }
    }

    fn packed_dependency(&mut self, packed: &[u8]) {
        let mut archive = tar::Archive::new(GzDecoder::new(packed).take(limits::EXPANDED_BYTES as u64));
        for mut entry in archive.entries().into_iter().flatten().map_while(Result::ok) {
            let name = entry.path().unwrap_or_default().into_owned();
            self.file(
                &name,
                &mut || files::take_all(&mut entry, 0).ok().flatten().unwrap_or_default(),
                false,
            );
        }
    }

    fn values_file(&mut self, content: Vec<u8>) {
        for document in iamgate_syntax::read(FileId(0), &SourceFile::decode("", content), Dialect::Kubectl) {
            document.root.iter().for_each(|root| self.values_under(root, false));
        }
    }

    fn values_under(&mut self, node: &Node, is_secret: bool) {
        node.scalar_text().iter().for_each(|value| self.add_value(value, is_secret));
        node.items().iter().for_each(|item| self.values_under(item, is_secret));
        for entry in node.entries() {
            self.add_source(&entry.key);
            self.values_under(&entry.value, is_secret || is_secret_name(&entry.key));
        }
    }

    fn add_source(&mut self, text: &str) {
        // In `"\nText"` the word is `Text`.
        self.source += &text.replace("\\n", " ").replace("\\t", " ");
        self.source.push('\n');
    }

    fn add_value(&mut self, value: &str, is_secret: bool) {
        // A plain word such as `error` or `string` is in Helm's own sentences too.
        let is_plain_word = value.bytes().all(|byte| byte.is_ascii_lowercase());
        if value.trim().len() >= SHORTEST_VALUE && (is_secret || !is_plain_word) {
            self.values.insert(value.trim().into());
        }
    }

    /// `text` without any value that it repeats, unless the chart's own text has the same.
    pub fn without_values(&self, text: &str) -> String {
        let repeated =
            self.values.iter().filter(|value| text.contains(*value) && !self.source.contains(*value));
        let mut repeated = Vec::from_iter(repeated);
        repeated.sort_by_key(|value| std::cmp::Reverse(value.len()));
        repeated.into_iter().fold(text.into(), |text, value| text.replace(value, HIDDEN))
    }

    /// A message of the chart's with only the words that its author wrote. The others come from
    /// values, however a template has encoded or cut them.
    pub fn only_own_words(&self, message: &str) -> String {
        let words = |text| str::split(text, |c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let own: BTreeSet<&str> = words(&self.source).collect();
        let shown = regex(r#"[^\s=:,()"'`]+"#).replace_all(message, |found: &Captures<'_>| {
            let term = &message[found.get_match().range()];
            if words(term).all(|word| own.contains(word)) { term } else { HIDDEN }
        });
        shown.into_owned()
    }
}
