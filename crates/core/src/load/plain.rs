//! Reads a file that is applied as it stands.

use std::collections::BTreeSet;

use iamgate_syntax::{Dialect, Document, FileId, SourceFile};

use super::classify::{self, Class, Traits};
use super::files::Files;
use super::{Fault, faults, templated};
use crate::{Settings, parallel};

pub(super) const EMPTY: &str = "empty";

#[derive(Default)]
pub(super) struct Read {
    pub objects: Vec<iamgate_syntax::Node>,
    pub faults: Vec<Fault>,
    pub unchecked: Option<String>,
    pub passed_over: BTreeSet<&'static str>,
}

impl Read {
    /// Notes what became of the file, and returns its objects.
    pub fn record(self, files: &mut Files<'_>, id: FileId) -> Vec<iamgate_syntax::Node> {
        if !self.objects.is_empty() || !self.faults.is_empty() {
            files.input.used.insert(id);
        }
        files.input.faults.extend(self.faults);
        self.passed_over.into_iter().for_each(|reason| files.pass_over(id, reason));
        if let Some(reason) = self.unchecked {
            files.unchecked(&files.input.files[id.0 as usize].path.clone(), reason);
        }
        self.objects
    }
}

/// With `strict`, whatever is not a readable object is a fault.
pub(super) fn read(id: FileId, file: &SourceFile, strict: bool, settings: &Settings) -> Read {
    let text = &file.text;
    let relevant =
        ["cnrm.cloud.google.com", "iam.gke.io/", "c\0n\0r\0m\0"].iter().any(|sign| file.contains(sign));
    let mut all = Read::default();
    if !(strict || relevant || (file.contains("apiVersion") && file.contains("kind"))) {
        all.passed_over.insert(classify::NOT_A_MANIFEST);
        return all;
    }
    let reader = Reader { file: &Traits::of(file), strict, relevant, settings };
    let parts = parallel::map(iamgate_syntax::split(text).chunks(256), |ranges| {
        let mut part = Read { objects: Vec::with_capacity(ranges.len()), ..Read::default() };
        for range in ranges {
            for document in iamgate_syntax::read_range(id, file, range.clone(), Dialect::Kubectl) {
                reader.document(document, &mut part);
            }
        }
        part
    });
    for part in parts {
        all.objects.extend(part.objects);
        all.faults.extend(part.faults);
        all.unchecked = all.unchecked.or(part.unchecked);
        all.passed_over.extend(part.passed_over);
    }
    if all.objects.is_empty()
        && all.faults.is_empty()
        && all.unchecked.is_none()
        && all.passed_over.is_empty()
    {
        all.passed_over.insert(EMPTY);
    }
    all
}

struct Reader<'a> {
    file: &'a Traits<'a>,
    strict: bool,
    /// The file mentions Config Connector or Workload Identity.
    relevant: bool,
    settings: &'a Settings,
}

impl Reader<'_> {
    fn document(&self, mut document: Document, read: &mut Read) {
        // ytt's conditions can repeat a key.
        let root = document
            .root
            .take()
            .filter(|_| document.problems.is_empty() || self.strict || !self.file.has_conditions());
        let Some(mut root) = root else { return self.unreadable(&document, read) };
        templated::mark(&mut root, &document.comments, self.file, self.settings.complete);
        let subject = (!document.problems.is_empty()).then(|| faults::name(&root)).flatten();
        let mut applied = self.strict;
        for node in iamgate_syntax::objects(root, Dialect::Kubectl, &mut document.problems) {
            match classify::classify(&node, self.file, self.strict) {
                Class::Object => {
                    read.passed_over.extend(node.get("sops").map(|_| "SOPS data"));
                    applied = true;
                    read.objects.push(node);
                }
                Class::Untyped { nearly } if self.strict || (nearly && self.relevant) => {
                    read.faults.push(Fault::not_an_object(&node, &document, self.file));
                }
                Class::Untyped { .. } => _ = read.passed_over.insert(classify::NOT_A_MANIFEST),
                Class::NotApplied(reason) => _ = read.passed_over.insert(reason),
            }
        }
        if applied {
            read.faults.extend(faults::from_problems(&document, subject, self.file, Dialect::Kubectl));
        }
    }

    fn unreadable(&self, document: &Document, read: &mut Read) {
        let Some(problem) = document.problems.first() else { return };
        let template = self.file.is_template() && !self.settings.complete;
        if self.strict || (self.relevant && !template) {
            read.faults.extend(faults::from_problems(document, None, self.file, Dialect::Kubectl));
        } else if template && self.relevant {
            read.unchecked = Some(classify::TEMPLATE.into());
        } else if template {
            read.passed_over.insert("template");
        } else {
            let line = self.file.line_of(problem.span.start);
            read.unchecked.get_or_insert_with(|| format!("unreadable at line {line}: {}", problem.message));
        }
    }
}
