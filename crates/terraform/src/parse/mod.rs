//! Reads a file of either syntax.

mod hcl;
mod json;
mod mend;

use iamgate_syntax::{FileId, SourceFile, Span};

use crate::ast::{Block, Expr};
use crate::{Problem, ProblemKind};

/// The file as one block. With `fixed`, every span is that one: the file is not the user's to edit.
pub fn file(id: FileId, source: &SourceFile, fixed: Option<Span>) -> Result<Block, Problem> {
    let spans = Spans { file: id, fixed };
    let read = if source.path.ends_with(".json") {
        json::file(source, spans)
    } else {
        hcl::file(&source.text, spans)
    };
    read.map_err(
        |problem| {
            if fixed.is_some() { Problem { kind: ProblemKind::Unreadable, ..problem } } else { problem }
        },
    )
}

/// Text of our own, which stands for what is at `span`.
pub fn model(text: &str, span: Span) -> Block {
    generated(text, span).expect("the models are tested")
}

/// Text that was put together at `span`.
pub fn generated(text: &str, span: Span) -> Result<Block, Problem> {
    hcl::file(text, Spans { file: span.file, fixed: Some(span) })
}

pub fn template(id: FileId, source: &SourceFile) -> Option<Expr> {
    hcl::template_file(&source.text, Spans { file: id, fixed: None })
}

pub fn template_string(text: &str, span: Span) -> Option<Expr> {
    hcl::embedded(text, span, false)
}

pub fn is_readable(source: &SourceFile) -> bool {
    file(FileId(0), source, None).is_ok()
}

#[derive(Clone, Copy)]
struct Spans {
    file: FileId,
    fixed: Option<Span>,
}

impl Spans {
    fn of(self, range: Option<std::ops::Range<usize>>) -> Span {
        self.fixed.unwrap_or_else(|| Span::new(self.file, range.unwrap_or_default()))
    }
}
