//! Finds the secrets in YAML and JSON.

use std::ops::Range;

use iamgate_syntax::secrets::{self, is_google_name, is_login_name, is_reference_name, is_secret_name};
use iamgate_syntax::{Data, Dialect, Entry, FileId, Node, ProblemKind, SourceFile, Span};

/// A document with one of these, in any case, is likely to hold a secret.
const SIGNS: [&str; 7] = ["secret", "password", "private", "token", "stringdata", "clientkey", "rawkey"];
/// A document with none of these either holds nothing to mask, and need not be read again.
const HINTS: [&str; 18] = [
    "key",
    "pas",
    "ssw",
    "pw",
    "cred",
    "auth",
    "cookie",
    "connection",
    "dsn",
    "pin",
    "psk",
    "salt",
    "dockerconfig",
    "literals",
    "://",
    "(",
    "@/",
    "last-applied",
];

pub(super) fn secrets(source: &SourceFile) -> Vec<Range<usize>> {
    iamgate_load::parallel::gather(&iamgate_syntax::split(&source.text), |range, found| {
        Search { source, found }.documents(range.clone());
    })
}

/// What the fields above a value say of it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Nothing,
    /// A field such as `password`, which holds either a secret or a reference to one.
    SecretField,
    /// A Secret's entries, which are secret whatever they are called.
    SecretData,
}

struct Search<'s> {
    source: &'s SourceFile,
    found: &'s mut Vec<Range<usize>>,
}

impl Search<'_> {
    fn documents(&mut self, range: Range<usize>) {
        let text = &self.source.text[range.clone()];
        let lower = text.to_ascii_lowercase();
        let has_sign = SIGNS.iter().any(|sign| lower.contains(sign));
        let has_hint = HINTS.iter().any(|hint| lower.contains(hint))
            || secrets::TOKEN_PREFIXES.iter().any(|prefix| text.contains(prefix));
        if !has_sign && !has_hint {
            return;
        }
        let is_suspect =
            has_sign || !secrets::in_text(text).is_empty() || text.split_whitespace().any(is_variable_name);
        for document in iamgate_syntax::read_range(FileId(0), self.source, range.clone(), Dialect::Kubectl) {
            document.comments.iter().for_each(|&comment| self.free_text(comment));
            match &document.root {
                Some(root) if root.is_map() || root.is_list() => self.value(root, Within::Nothing),
                _ if is_suspect => self.all_but_keys(document.span.range()),
                _ => {}
            }
            for problem in document.problems.iter().filter(|_| is_suspect) {
                match &problem.kind {
                    ProblemKind::DuplicateKey { key, .. } if key == "apiVersion" || key == "kind" => {}
                    ProblemKind::DuplicateKey { lost, .. } => self.found.push(lost.span.range()),
                    _ => self.all_but_keys(problem.span.start as usize..range.end),
                }
            }
        }
    }

    fn value(&mut self, node: &Node, within: Within) {
        match &node.data {
            Data::Null => {}
            Data::List(items) => {
                let mut follows_flag = false;
                for item in items.iter() {
                    self.value(item, if follows_flag { Within::SecretData } else { within });
                    follows_flag = item.as_str().is_some_and(is_secret_flag);
                }
            }
            Data::Map(entries) => {
                let map = Map::of(node);
                // A suppression such as `forbidden-key: a reason` only looks like a key and its value.
                for entry in entries.iter().filter(|entry| entry.key != crate::suppress::ANNOTATION) {
                    self.value(&entry.value, map.within(entry, within));
                }
            }
            Data::String(text) if within == Within::SecretField && is_google_name(text) => {}
            _ if within != Within::Nothing => self.found.push(node.span.range()),
            Data::String(text) if is_file_with_secret(text) => self.found.push(node.span.range()),
            Data::String(_) => self.free_text(node.span),
            _ => {}
        }
    }

    fn free_text(&mut self, span: Span) {
        let inside = secrets::in_text(self.source.slice(span));
        self.found.extend(inside.into_iter().map(|range| span.part(range).range()));
    }

    /// In text that cannot be read, anything but a line's leading key may be the secret.
    fn all_but_keys(&mut self, range: Range<usize>) {
        let mut start = range.start;
        let may_be_secret_data = ["kind: Secret", "tringData"].iter().any(|mark| self.source.contains(mark));
        for line in self.source.text[range].split_inclusive('\n') {
            let key =
                line.find(|c: char| !(c.is_ascii_alphanumeric() || " \t-_./\"".contains(c))).unwrap_or(0);
            let is_key =
                line[key..].strip_prefix(':').is_some_and(|rest| rest.starts_with(char::is_whitespace));
            let is_public =
                is_key && !may_be_secret_data && is_public_field(line[..key].trim_matches([' ', '-', '"']));
            if !(is_public || ["---", "kind:", "apiVersion:"].iter().any(|it| line.starts_with(it))) {
                self.found.push(start + if is_key { key + 1 } else { 0 }..start + line.len());
            }
            start += line.len();
        }
    }
}

/// What a map's other fields say of each one.
struct Map {
    is_config_map: bool,
    /// An environment variable, a Helm parameter or a JSON patch names its `value` in a field beside it.
    labels_a_secret: bool,
    /// Beside the name of a Secret, `key` is the name of an entry.
    has_name: bool,
}

impl Map {
    fn of(node: &Node) -> Self {
        let is_secret = |label: &str| {
            is_secret_name(label)
                || is_login_name(label)
                || label.starts_with("/data")
                || label.starts_with("/stringData")
        };
        Self {
            is_config_map: node.str_at(&["kind"]) == Some("ConfigMap"),
            labels_a_secret: ["name", "key", "path"]
                .iter()
                .filter_map(|field| node.str_at(&[field]))
                .any(is_secret),
            has_name: ["name", "secretName"].iter().any(|field| node.get(field).is_some()),
        }
    }

    fn within(&self, entry: &Entry, outer: Within) -> Within {
        let is_collection = entry.value.is_map() || entry.value.is_list();
        match entry.key.as_str() {
            _ if outer == Within::SecretData => outer,
            "literals" | "stringData" | "kubectl.kubernetes.io/last-applied-configuration" => {
                Within::SecretData
            }
            "data" if !self.is_config_map => Within::SecretData,
            "value" if self.labels_a_secret => Within::SecretField,
            "key" if self.has_name => Within::Nothing,
            name if is_secret_name(name) || (is_login_name(name) && !is_collection) => Within::SecretField,
            name if outer == Within::SecretField && !is_reference_name(name) => outer,
            _ => Within::Nothing,
        }
    }
}

/// The fields that findings are about, and that never hold a secret. A chart's template shows them.
fn is_public_field(key: &str) -> bool {
    const ANNOTATIONS: [&str; 4] =
        ["argocd.argoproj.io/", "cnrm.cloud.google.com/", "helm.sh/", "iam.gke.io/"];
    matches!(key, "serviceAccountName" | "namespace" | "member" | "role")
        || ANNOTATIONS.iter().any(|prefix| key.starts_with(prefix))
}

/// Such as `--password`, whose value is the next argument.
fn is_secret_flag(argument: &str) -> bool {
    argument.starts_with('-') && !argument.contains(['=', ' ']) && is_secret_name(argument)
}

/// Such as `API_KEY`, whose value is on another line.
fn is_variable_name(word: &str) -> bool {
    word.contains('_') && is_secret_name(word)
}

/// Whether a string holds a manifest, a patch or a key file with a secret in it. Its lines may be
/// escaped or nested, so all of it is masked.
fn is_file_with_secret(text: &str) -> bool {
    const MARKS: [&str; 6] =
        ["kind: Secret", "stringData", "/data/", "PRIVATE KEY", "private_key", "assword"];
    if !text.contains(['\n', '{']) {
        return false;
    }
    let has_value = text.contains("value:");
    let names_its_value = |line: &str| {
        let field = line.trim_start_matches([' ', '-']).split_once(':');
        field.is_some_and(|(key, rest)| match rest.trim() {
            "" | "|" | "|-" | ">" | ">-" => is_secret_name(key) && key != "secret",
            label => matches!(key, "name" | "path") && has_value && is_secret_name(label),
        })
    };
    MARKS.iter().any(|mark| text.contains(mark)) || text.lines().any(names_its_value)
}
