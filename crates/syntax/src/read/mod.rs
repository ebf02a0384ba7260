//! Reads a file into documents. A broken document becomes a problem and hides no other.

mod build;
mod gaps;
mod json;
mod layout;
mod map;
mod objects;
mod scalar;
mod yaml;

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem;

pub use objects::{objects, stringify_annotations};
pub use scalar::is_plain_string;

use crate::{Encoding, FileId, Node, SourceFile, Span, limits};

/// Whose reading of YAML to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// YAML 1.1: `yes` is a boolean, and a merge overrides the keys above it.
    Kubectl,
    /// Nearer YAML 1.2: `yes` is a string, and dates are rewritten.
    Kustomize,
}

/// The text between two separators.
#[derive(Clone, Debug)]
pub struct Document {
    pub span: Span,
    /// `None` if the document is empty, null or unreadable.
    pub root: Option<Node>,
    /// Each comment, from its `#` to the end of its line.
    pub comments: Vec<Span>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub kind: ProblemKind,
    pub message: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ProblemKind {
    /// The tools refuse this, or it is past one of the reader's limits.
    Invalid,
    /// A key is set again, and the value that `first` set is lost.
    DuplicateKey { key: String, first: Span, lost: Node, top_level: bool },
    /// The tools skip this text without a word.
    Dropped,
}

impl Problem {
    fn invalid(span: Span, message: impl Into<String>) -> Self {
        Self { kind: ProblemKind::Invalid, message: message.into(), span }
    }

    fn dropped(span: Span, message: impl Into<String>) -> Self {
        Self { kind: ProblemKind::Dropped, message: message.into(), span }
    }
}

impl Document {
    fn new(span: Span) -> Self {
        Self { span, root: None, comments: Vec::new(), problems: Vec::new() }
    }
}

/// Reads every document of a file.
pub fn read(file: FileId, source: &SourceFile, dialect: Dialect) -> Vec<Document> {
    split(&source.text).into_iter().flat_map(|range| read_range(file, source, range, dialect)).collect()
}

/// Cuts a stream where the tools do: before each line that starts with `---`.
pub fn split(text: &str) -> Vec<Range<usize>> {
    // What is past the limit stays in one piece, which `read_range` refuses.
    let cuts = memmem::find_iter(text.as_bytes(), "\n---")
        .take(limits::OBJECTS)
        .map(|at| at + 1)
        .chain([text.len()]);
    cuts.scan(0, |start, end| Some(std::mem::replace(start, end)..end)).collect()
}

/// Reads one range that [`split`] gave. Concatenated JSON makes several documents of it.
pub fn read_range(file: FileId, source: &SourceFile, range: Range<usize>, dialect: Dialect) -> Vec<Document> {
    let text = source.text.as_str();
    let mut problems = Vec::new();
    let mut body = range.clone();
    let mut header_comment = None;
    if range.end == text.len() && range.start > 0 && text[range.clone()].contains("\n---") {
        let message = format!("the file has more than {} documents", limits::OBJECTS);
        let span = Span::new(file, range);
        return vec![Document {
            problems: vec![Problem::invalid(span.part(0..3), message)],
            ..Document::new(span)
        }];
    }

    if text[body.clone()].starts_with("---") {
        let line = text[body.clone()].split_inclusive('\n').next().unwrap_or_default();
        let rest = line[3..].trim();
        let span = Span::new(file, body.start..body.start + line.trim_end().len());
        if rest.starts_with('#') {
            header_comment = Some(Span { start: span.end - rest.len() as u32, ..span });
        } else if !rest.is_empty() {
            problems.push(Problem::invalid(span, "only a comment may follow `---` on its line"));
        }
        body.start += line.len();
    }
    if text[body.clone()].starts_with('\u{FEFF}') {
        body.start += '\u{FEFF}'.len_utf8();
    }
    if let Some((marker, after)) = document_end(&text[body.clone()]) {
        if let Some(lost) = first_content(text, body.start + after..body.end) {
            let message = "what follows `...` is dropped without a word, since no `---` starts it";
            problems.push(Problem::dropped(Span::new(file, lost), message));
        }
        body.end = body.start + marker;
    }

    let whole = Span::new(file, range.clone());
    let mut documents = match json::read(file, text, body.clone(), dialect) {
        Some(documents) => documents,
        None => vec![Document { span: whole, ..yaml::read(file, text, body, dialect) }],
    };
    let first = &mut documents[0];
    if let Some(comment) = header_comment {
        first.comments.insert(0, comment);
    }
    problems.extend(encoding_problem(source, whole, first, dialect));
    first.problems.append(&mut problems);
    documents
}

/// Where a `...` line starts, and where the text after its dots does.
fn document_end(text: &str) -> Option<(usize, usize)> {
    static DOTS: LazyLock<memmem::Finder<'_>> = LazyLock::new(|| memmem::Finder::new("\n..."));
    let starts = text.starts_with("...").then_some(0).into_iter();
    let mut starts = starts.chain(DOTS.find_iter(text.as_bytes()).map(|at| at + 1));
    starts.find(|at| text[at + 3..].chars().next().is_none_or(char::is_whitespace)).map(|at| (at, at + 3))
}

/// The first line in `range` that is more than white space, a comment or another end marker.
fn first_content(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let mut start = range.start;
    for line in text[range].split_inclusive('\n') {
        let content = line.trim();
        if !content.is_empty() && !content.starts_with('#') && content != "..." {
            let start = start + line.len() - line.trim_start().len();
            return Some(start..start + content.len());
        }
        start += line.len();
    }
    None
}

fn encoding_problem(
    source: &SourceFile,
    whole: Span,
    document: &Document,
    dialect: Dialect,
) -> Option<Problem> {
    let from = source.undecodable.partition_point(|&at| at < whole.start as usize);
    let spans = source.undecodable[from..].iter().map(|&at| Span::new(whole.file, at..at + 3));
    let in_comment = |span: Span| {
        let next = document.comments.partition_point(|comment| comment.start <= span.start);
        next > 0 && document.comments[next - 1].contains(span)
    };
    let mut spans = spans.take_while(|&span| whole.contains(span));
    if let Some(span) = spans.find(|&span| dialect == Dialect::Kustomize || !in_comment(span)) {
        return Some(Problem::invalid(span, "this byte is not valid text; save the file as UTF-8"));
    }
    let utf16 = matches!(source.encoding, Encoding::Utf16Le | Encoding::Utf16Be);
    if utf16 && dialect == Dialect::Kustomize && whole.start > 0 && document.root.is_some() {
        let message = "kustomize reads only the first document of a UTF-16 file; save it as UTF-8";
        return Some(Problem::dropped(whole.part(0..3), message));
    }
    None
}
