//! Keeps secrets out of snippets.

use std::ops::Range;
use std::sync::OnceLock;

use iamgate_syntax::{Data, Dialect, FileId, Node, ProblemKind, SourceFile};

/// A document with none of these, in any case, holds nothing to mask.
const SIGNS: [&str; 7] = ["secret", "password", "private", "token", "stringdata", "clientkey", "rawkey"];

/// The text of a file with `*` for each byte of a secret, or `None` if it has none.
pub fn mask_secrets(path: &str, content: impl Into<Vec<u8>>) -> Option<String> {
    masked(&SourceFile::decode(path, content.into()))
}

/// The file's text with `*` for each byte of a secret, or `None` if it has none.
pub(crate) fn masked(source: &SourceFile) -> Option<String> {
    let secrets = iamgate_terraform::secrets(source, &is_sensitive).unwrap_or_else(|| in_manifests(source));
    if secrets.is_empty() {
        return None;
    }
    let mut bytes = source.text.clone().into_bytes();
    for range in secrets {
        bytes[range].iter_mut().filter(|byte| !byte.is_ascii_whitespace()).for_each(|byte| *byte = b'*');
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn in_manifests(source: &SourceFile) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    for range in iamgate_syntax::split(&source.text) {
        if !has_sign(&source.text[range.clone()]) {
            continue;
        }
        for document in iamgate_syntax::read_range(FileId(0), source, range.clone(), Dialect::Kubectl) {
            match &document.root {
                Some(root) if root.is_map() || root.is_list() => find(root, false, &mut secrets),
                _ => all_but_keys(&source.text, document.span.range(), &mut secrets),
            }
            for problem in &document.problems {
                match &problem.kind {
                    ProblemKind::DuplicateKey { key, .. } if key == "apiVersion" || key == "kind" => {}
                    ProblemKind::DuplicateKey { lost, .. } => secrets.push(lost.span.range()),
                    _ => all_but_keys(&source.text, problem.span.start as usize..range.end, &mut secrets),
                }
            }
        }
    }
    secrets
}

fn has_sign(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    SIGNS.iter().any(|sign| text.contains(sign))
}

/// Whether a field with this name holds a secret, and not the name of one.
fn is_sensitive(key: &str) -> bool {
    let key = key.to_ascii_lowercase().replace(['_', '-'], "");
    let ends = [
        "password",
        "privatekey",
        "token",
        "clientsecret",
        "sharedsecret",
        "secretdata",
        "clientkey",
        "rawkey",
    ];
    ends.iter().any(|end| key.ends_with(end))
        || matches!(&*key, "literals" | "stringdata")
        || key.ends_with("lastappliedconfiguration")
}

fn find(node: &Node, inside: bool, secrets: &mut Vec<Range<usize>>) {
    match &node.data {
        Data::Null => {}
        Data::List(items) => items.iter().for_each(|item| find(item, inside, secrets)),
        Data::Map(entries) => {
            let config_map = node.str_at(&["kind"]) == Some("ConfigMap");
            // An environment variable or a JSON patch names its value in a field beside it.
            let label = ["name", "path"].iter().find_map(|field| node.str_at(&[field])).unwrap_or_default();
            let labelled =
                is_sensitive(label) || label.starts_with("/data") || label.starts_with("/stringData");
            for entry in entries.iter().filter(|entry| !(entry.key == "valueFrom" && entry.value.is_map())) {
                let sensitive = is_sensitive(&entry.key)
                    || (entry.key == "data" && !config_map)
                    || (entry.key == "value" && labelled);
                find(&entry.value, inside || sensitive, secrets);
            }
        }
        // A string may hold a manifest or a key file of its own.
        Data::String(text) if text.contains(['\n', '{']) && holds_secret(text) => {
            secrets.push(node.span.range())
        }
        _ => secrets.extend(inside.then(|| node.span.range())),
    }
}

fn holds_secret(text: &str) -> bool {
    ["kind: Secret", "stringData", "/data/", "PRIVATE KEY", "private_key", "assword"]
        .iter()
        .any(|sign| text.contains(sign))
}

/// In text that cannot be read, anything but a line's leading key may be the secret.
fn all_but_keys(text: &str, range: Range<usize>, secrets: &mut Vec<Range<usize>>) {
    let mut start = range.start;
    for line in text[range].split_inclusive('\n') {
        let key = line.find(|c: char| !(c.is_ascii_alphanumeric() || " \t-_./\"".contains(c))).unwrap_or(0);
        let is_key = line[key..].strip_prefix(':').is_some_and(|rest| rest.starts_with(char::is_whitespace));
        if !(line.starts_with("---") || line.starts_with("kind:") || line.starts_with("apiVersion:")) {
            secrets.push(start + if is_key { key + 1 } else { 0 }..start + line.len());
        }
        start += line.len();
    }
}

/// The masked text of each file, worked out when it is first needed.
#[derive(Debug)]
pub(crate) struct Masks(Vec<OnceLock<Option<String>>>);

impl Masks {
    pub fn new(files: &[SourceFile]) -> Self {
        Self(files.iter().map(|_| OnceLock::new()).collect())
    }

    pub fn text<'a>(&'a self, id: FileId, file: &'a SourceFile) -> &'a str {
        self.0[id.0 as usize].get_or_init(|| masked(file)).as_deref().unwrap_or(&file.text)
    }
}
