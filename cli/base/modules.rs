//! Lends the base the Terraform modules that were downloaded for the present revision.

use std::collections::{BTreeMap, BTreeSet};

use iamgate_core::{Host, Source};
use iamgate_syntax::{FileId, SourceFile, path};
use iamgate_terraform::{FileKind, Files, Library, RemoteCall};
use serde_json::{Value, json};

use super::Gap;

/// Where `terraform init` puts modules, from the root's folder.
const DOWNLOADS: &str = ".terraform/modules";

#[derive(Default)]
pub struct Modules {
    /// By its path, each `modules.json` as the base is shown it: with only what the base asks for.
    records: BTreeMap<String, Vec<u8>>,
}

impl Modules {
    /// `sources` are the base's. A call that cannot be served, and that the change touches, is added to `gaps`.
    pub fn lend(
        sources: &[Source],
        changed: &BTreeSet<String>,
        base: &dyn Host,
        present: &dyn Host,
        gaps: &mut Vec<Gap>,
    ) -> Self {
        let configurations = sources
            .iter()
            .map(Source::path)
            .filter(|file| FileKind::of(file) == Some(FileKind::Configuration));
        let folders: BTreeSet<&str> = configurations.map(path::parent).collect();
        let may_call = |file: &String| {
            let has_call = |host: &&dyn Host| {
                host.read(file).is_some_and(|text| memchr::memmem::find(&text, b"source").is_some())
            };
            FileKind::of(file) == Some(FileKind::Configuration) && [base, present].iter().any(has_call)
        };
        // With the same calls in both revisions and nothing downloaded, reading both again would show nothing.
        if !changed.iter().any(may_call)
            && folders.iter().all(|root| present.read(&record_of(root)).is_none())
        {
            return Self::default();
        }
        let mut earlier = Reader { host: base, with_downloads: true, files: Vec::new() };
        let mut asked = iamgate_terraform::remote_calls(&mut Library::new(&mut earlier), &folders);
        asked.retain(|_, calls| !calls.is_empty());
        let mut later = Reader { host: present, with_downloads: false, files: Vec::new() };
        let roots = asked.keys().map(String::as_str).collect();
        let offered = iamgate_terraform::remote_calls(&mut Library::new(&mut later), &roots);

        let mut modules = Self::default();
        for (root, calls) in &asked {
            let file = record_of(root);
            let record: Value =
                present.read(&file).and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default();
            let mut lent = Vec::new();
            for call in calls {
                let alike = offered.get(root).into_iter().flatten();
                let alike = alike.filter(|it| (&it.source, &it.version) == (&call.source, &call.version));
                match alike.max_by_key(|it| it.key == call.key) {
                    Some(same) => lent.extend(downloads(&record, same, call)),
                    None if call.is_read => {}
                    None => {
                        let file = earlier.source(call.span.file);
                        let reason = format!(
                            "line {}: the base's source and version of module `{}` are not downloaded, so what it made is unknown",
                            file.line_of(call.span.start),
                            call.key
                        );
                        gaps.push(Gap { path: file.path.clone(), reason });
                    }
                }
            }
            if !lent.is_empty() && base.read(&file).is_none() {
                modules.records.insert(file, json!({"Modules": lent}).to_string().into());
            }
        }
        modules
    }

    pub fn record(&self, file: &str) -> Option<Vec<u8>> {
        self.records.get(file).cloned()
    }

    /// Whether `path` is among the downloads of a root that borrows them.
    pub fn covers(&self, path: &str) -> bool {
        path.split_once(DOWNLOADS).is_some_and(|(root, _)| self.records.contains_key(&record_of(root)))
    }
}

fn record_of(root: &str) -> String {
    path::join(root, &format!("{DOWNLOADS}/modules.json"))
}

/// The entries of `record` for `lender` and the modules that it calls, under the name of `borrower`.
fn downloads(record: &Value, lender: &RemoteCall, borrower: &RemoteCall) -> Vec<Value> {
    let renamed = |entry: &Value| {
        let rest = entry["Key"].as_str()?.strip_prefix(&lender.key)?;
        let mut entry = (rest.is_empty() || rest.starts_with('.')).then(|| entry.clone())?;
        entry["Key"] = format!("{}{rest}", borrower.key).into();
        Some(entry)
    };
    record["Modules"].as_array().into_iter().flatten().filter_map(renamed).collect()
}

/// One revision's files, for Terraform's reader.
struct Reader<'a> {
    host: &'a dyn Host,
    with_downloads: bool,
    files: Vec<SourceFile>,
}

impl Files for Reader<'_> {
    fn list(&mut self, folder: &str) -> Vec<String> {
        let mut files = self.host.list(folder);
        files.sort();
        files
    }

    fn open(&mut self, path: &str) -> Option<FileId> {
        if !self.with_downloads && path.contains(DOWNLOADS) {
            return None;
        }
        self.files.push(SourceFile::decode(path, self.host.read(path)?));
        Some(FileId(self.files.len() as u32 - 1))
    }

    fn source(&self, file: FileId) -> &SourceFile {
        &self.files[file.0 as usize]
    }
}
