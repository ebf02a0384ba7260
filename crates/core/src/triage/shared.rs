//! Finds the text that other fields take their value from. An edit there reaches further than it shows.

use std::collections::BTreeMap;

use iamgate_syntax::{FileId, SourceFile, Span, path};
use iamgate_terraform::{FileKind, literals};
use rustc_hash::FxHashMap;

use iamgate_load::Input;

pub(super) struct Shared<'a> {
    input: &'a Input,
    /// What overlays copy. Sorted, and none lies inside another.
    copied: Vec<Span>,
    /// Terraform's configurations, by folder.
    modules: FxHashMap<&'a str, Vec<&'a SourceFile>>,
    /// For each Terraform file that was asked about, the values that its module reads more than once.
    reused: FxHashMap<FileId, Vec<Span>>,
    /// For each folder that was asked about, how often its module reads each variable and local.
    reads: FxHashMap<&'a str, BTreeMap<String, usize>>,
}

impl<'a> Shared<'a> {
    pub fn new(input: &'a Input) -> Self {
        let mut copied = Vec::from_iter(input.copied.iter().copied());
        copied.sort_by_key(|span| (span.file, span.start, std::cmp::Reverse(span.end)));
        copied.dedup_by(|inner, outer| outer.contains(*inner));
        let mut modules = FxHashMap::<_, Vec<_>>::default();
        for file in
            input.files.iter().filter(|file| FileKind::of(&file.path) == Some(FileKind::Configuration))
        {
            modules.entry(path::parent(&file.path)).or_default().push(file);
        }
        Self { input, copied, modules, reused: FxHashMap::default(), reads: FxHashMap::default() }
    }

    /// Whether an edit at `span` would change such text.
    pub fn covers(&mut self, span: Span) -> bool {
        let file = self.input.source(span);
        if matches!(FileKind::of(&file.path), None | Some(FileKind::Terragrunt)) {
            return touches(&self.copied, span);
        }
        if !self.reused.contains_key(&span.file) {
            let reused = self.reused_in(span.file, file);
            self.reused.insert(span.file, reused);
        }
        touches(&self.reused[&span.file], span)
    }

    fn reused_in(&mut self, id: FileId, file: &'a SourceFile) -> Vec<Span> {
        // A variable file may lie below its root.
        let mut folders = path::ancestors(&file.path);
        let Some((&folder, module)) = folders.find_map(|folder| self.modules.get_key_value(folder)) else {
            return Vec::new();
        };
        let reads = self.reads.entry(folder).or_insert_with(|| literals::reads(module));
        let definitions = literals::definitions(id, file).into_iter();
        let reused = definitions.filter(|(address, _)| reads.get(address).is_some_and(|&count| count > 1));
        let mut spans = Vec::from_iter(reused.map(|(_, span)| span));
        spans.sort();
        spans
    }
}

/// Whether `span` shares a byte with one of `sorted`, or is a point inside one.
fn touches(sorted: &[Span], span: Span) -> bool {
    let next = sorted.partition_point(|other| (other.file, other.end) <= (span.file, span.start));
    sorted.get(next).is_some_and(|other| other.file == span.file && other.start < span.end)
}
