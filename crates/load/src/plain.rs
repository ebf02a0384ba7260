//! Reads a file that is applied as it stands.

use std::collections::BTreeSet;

use iamgate_syntax::{Dialect, Document, FileId, Node, SourceFile};

use crate::faults::{self, Fault};
use crate::files::Files;
use crate::layout::Layout;
use crate::scope::Reason;
use crate::scope::by_content::{Judge, Setting, Verdict};
use crate::{parallel, templated};

#[derive(Default)]
pub(crate) struct Read {
    objects: Vec<Node>,
    faults: Vec<Fault>,
    pub passed_over: BTreeSet<Reason>,
}

impl Read {
    /// Notes what became of the file, and returns its objects.
    pub fn record(self, files: &mut Files<'_>, id: FileId) -> Vec<Node> {
        if !self.objects.is_empty() || !self.faults.is_empty() {
            files.input.used.insert(id);
        }
        files.input.faults.extend(self.faults);
        self.passed_over.into_iter().for_each(|reason| files.pass_over(id, reason));
        self.objects
    }
}

pub(crate) fn read(id: FileId, file: &SourceFile, setting: Setting<'_>, layout: &dyn Layout) -> Read {
    let reader = Reader { file, judge: Judge::new(file, setting), layout };
    let mut all = Read::default();
    if let Some(reason) = reader.judge.file() {
        all.passed_over.insert(reason);
        return all;
    }
    let parts = parallel::map(iamgate_syntax::split(&file.text).chunks(256), |ranges| {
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
        all.passed_over.extend(part.passed_over);
    }
    if all.objects.is_empty() && all.faults.is_empty() && all.passed_over.is_empty() {
        all.passed_over.insert(Reason::Empty);
    }
    all
}

struct Reader<'a> {
    file: &'a SourceFile,
    judge: Judge<'a>,
    layout: &'a dyn Layout,
}

impl Reader<'_> {
    fn document(&self, mut document: Document, read: &mut Read) {
        if !self.judge.is_strict() && self.judge.is_template(&document) {
            read.passed_over.insert(Reason::Template);
            return;
        }
        let Some(mut root) = document.root.take() else {
            return read.faults.extend(faults::from_problems(&document, None, self.file, Dialect::Kubectl));
        };
        templated::mark(&mut root, &document.comments, self.file, self.layout.is_complete());
        let subject = (!document.problems.is_empty()).then(|| faults::name(&root)).flatten();
        let mut is_applied = self.judge.is_strict();
        for node in iamgate_syntax::objects(root, Dialect::Kubectl, &mut document.problems) {
            match self.judge.object(&node) {
                Verdict::Object => {
                    is_applied = true;
                    read.objects.push(node);
                }
                Verdict::Untyped => read.faults.push(Fault::not_an_object(&node, &document, self.file)),
                Verdict::PassOver(reason) => _ = read.passed_over.insert(reason),
            }
        }
        if is_applied {
            read.faults.extend(faults::from_problems(&document, subject, self.file, Dialect::Kubectl));
        }
    }
}
