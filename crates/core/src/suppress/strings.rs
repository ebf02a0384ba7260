//! Finds a file's strings, in which a `#` starts no comment.

use std::ops::Range;

use iamgate_syntax::{Dialect, Document, FileId, Node, ProblemKind, SourceFile, Style};

use super::{MARKER, is_terraform};

/// Sorted, and none lies inside another. Text that cannot be read has none, so its comments still count.
pub(super) struct Strings(Vec<Range<usize>>);

impl Strings {
    pub fn of(file: &SourceFile) -> Self {
        let mut strings = Vec::new();
        if is_terraform(file) && !file.path.ends_with(".json") {
            strings.extend(iamgate_terraform::literals::strings(file).iter().map(|span| span.range()));
        } else {
            for range in iamgate_syntax::split(&file.text) {
                in_yaml(&file.text[range.clone()], range.start, true, &mut strings);
            }
        }
        strings.sort_by_key(|range| (range.start, std::cmp::Reverse(range.end)));
        strings.dedup_by(|inner, outer| inner.end <= outer.end);
        Self(strings)
    }

    pub fn contain(&self, offset: usize) -> bool {
        self.0
            .get(self.0.partition_point(|range| range.end <= offset))
            .is_some_and(|range| range.start <= offset)
    }
}

/// `text` is one document, and starts at `offset` in its file. An overlay's inline patch is YAML with
/// comments of its own, and `enters_patches` has it read as such.
fn in_yaml(text: &str, offset: usize, enters_patches: bool, strings: &mut Vec<Range<usize>>) {
    if !text.contains(MARKER) {
        return;
    }
    let read =
        |text: &str| iamgate_syntax::read(FileId(0), &SourceFile::decode("", text.into()), Dialect::Kubectl);
    let mut documents: Vec<Document> = read(text);
    if text.contains("{{") && documents.iter().all(|document| document.root.is_none()) {
        documents = read(&without_actions(text));
    }
    let mut pending: Vec<&Node> = Vec::new();
    for document in &documents {
        pending.extend(&document.root);
        for problem in &document.problems {
            if let ProblemKind::DuplicateKey { lost, .. } = &problem.kind {
                pending.push(lost);
            }
        }
    }
    let placed = |range: Range<usize>| offset + range.start..offset + range.end;
    while let Some(node) = pending.pop() {
        if node.as_str().is_some_and(|string| string.contains(MARKER)) {
            strings.push(placed(node.span.range()));
        }
        pending.extend(node.items());
        for entry in node.entries() {
            if entry.key.contains(MARKER) {
                strings.push(placed(entry.key_span.range()));
            }
            let value = &entry.value;
            if enters_patches
                && entry.key == "patch"
                && value.as_str().is_some()
                && is_on_own_lines(text, value)
            {
                let start = text[..value.span.start as usize].trim_end_matches(' ').len();
                in_yaml(&text[start..value.span.end as usize], offset + start, false, strings);
            } else {
                pending.push(value);
            }
        }
    }
}

/// Whether a string is written on the lines below a `|` or a `>`.
fn is_on_own_lines(text: &str, string: &Node) -> bool {
    let (before, written) = text.split_at(string.span.start as usize);
    string.style == Style::Block
        && before.trim_end_matches(' ').ends_with('\n')
        && !written.starts_with(['"', '\''])
}

/// A template as YAML of the same length: an action on a line of its own becomes blanks, and any other a word.
fn without_actions(template: &str) -> String {
    let (mut yaml, mut rest) = (String::new(), template);
    let mut starts_line = true;
    while let Some((before, inside)) = rest.split_once("{{") {
        let Some((action, after)) = inside.split_once("}}") else { break };
        let lead = before.trim_end_matches(' ');
        starts_line = lead.ends_with('\n') || (starts_line && lead.is_empty());
        let is_blank = starts_line
            && (after.trim_start_matches(' ').starts_with(['\n', '\r', '{', '#']) || after.is_empty());
        yaml += before;
        yaml += &(if is_blank { " " } else { "x" }).repeat(action.len() + "{{}}".len());
        rest = after;
    }
    yaml + rest
}
