//! Values that may be unknown, and answers that may be.

use std::borrow::Cow;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Range;
use std::sync::Arc;

use iamgate_syntax::{Node, Span, Str, Style};

use crate::placeholder::{self, Forms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    No,
    Unknown,
    Yes,
}

impl Answer {
    pub fn and(self, other: Self) -> Self {
        self.min(other)
    }

    pub fn is_possible(self) -> bool {
        self != Self::No
    }
}

/// A digest that is the same throughout one run, to keep in place of a long key.
pub fn digest(key: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(key)
}

/// A name, id or member, with where it came from.
#[derive(Clone, Debug)]
pub struct Value {
    text: Str,
    pub span: Span,
    state: State,
    /// What counts as a placeholder in the text.
    forms: Forms,
    /// The span holds the text byte for byte.
    exact: bool,
    /// If it was put together from pieces: those that a file holds byte for byte.
    origins: Option<Arc<Origins>>,
}

#[derive(Debug)]
struct Origins(Vec<(Range<usize>, Span)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Known,
    /// Part of the text is a placeholder; the rest is as written.
    Partial,
    /// Any of the text may be replaced.
    Opaque,
}

impl Value {
    /// The value of a scalar. Anything else is unknown.
    pub fn of(node: &Node) -> Self {
        let exact = node.exact_span();
        match node.scalar_text() {
            Some(text) => {
                let state = if node.templated { State::Opaque } else { State::of(&text, Forms::All) };
                Self {
                    text,
                    span: exact.unwrap_or(node.span),
                    state,
                    forms: Forms::All,
                    exact: exact.is_some(),
                    origins: None,
                }
            }
            None => Self::unstated(node.span),
        }
    }

    /// A value that follows from what stands at `span`.
    pub fn derived(text: impl Into<Str>, span: Span) -> Self {
        let text = text.into();
        Self {
            state: State::of(&text, Forms::All),
            forms: Forms::All,
            text,
            span,
            exact: false,
            origins: None,
        }
    }

    /// A value whose pieces may have been written in other places than `span`.
    pub fn assembled(text: &str, span: Span, origins: &[(Range<usize>, Span)]) -> Self {
        Self { origins: Some(Arc::new(Origins(origins.to_vec()))), ..Self::derived(text, span) }
            .part(0..text.len())
    }

    /// This, from a source in which only `forms` are placeholders.
    pub fn with_forms(self, forms: Forms) -> Self {
        let state = if self.state == State::Opaque { self.state } else { State::of(&self.text, forms) };
        Self { state, forms, ..self }
    }

    /// This, placed at `span` wherever its text was written.
    pub fn at(&self, span: Span) -> Self {
        Self { span, exact: false, origins: None, ..self.clone() }
    }

    pub fn to_node(&self) -> Node {
        let style = if self.exact { Style::Plain } else { Style::Derived };
        Node { style, templated: self.state == State::Opaque, ..Node::derived(self.text.clone(), self.span) }
    }

    pub fn unstated(span: Span) -> Self {
        Self {
            text: Str::default(),
            span,
            state: State::Opaque,
            forms: Forms::All,
            exact: false,
            origins: None,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_stated(&self) -> bool {
        !self.text.is_empty()
    }

    /// The text, if all of it is final.
    pub fn known(&self) -> Option<&str> {
        (self.state == State::Known).then_some(&self.text)
    }

    /// Whether the same text means the same thing in every unit: it is known, or all its symbols are anchored.
    pub fn is_identified(&self) -> bool {
        self.state != State::Opaque
            && self.placeholders().all(|range| placeholder::is_anchored(&self.text[range]))
    }

    /// The text, if what lies outside its placeholders is final.
    pub fn written(&self) -> Option<&str> {
        (self.state != State::Opaque).then_some(&self.text)
    }

    /// Whether the text is a single placeholder or may be replaced whole.
    pub fn is_opaque(&self) -> bool {
        self.state == State::Opaque || self.placeholders().next() == Some(0..self.text.len())
    }

    /// Each placeholder in the text, in order.
    pub fn placeholders(&self) -> impl Iterator<Item = Range<usize>> {
        placeholder::find(&self.text, self.forms)
    }

    /// Whether the text ends in a placeholder.
    pub fn has_open_end(&self) -> bool {
        self.placeholders().last().is_some_and(|range| range.end == self.text.len())
    }

    /// The text with each byte of a placeholder made an `x`, so that offsets still agree.
    pub fn masked(&self) -> Cow<'_, str> {
        placeholder::mask(&self.text, self.forms)
    }

    /// The text with `with` for each placeholder.
    pub fn filled(&self, with: &str) -> Cow<'_, str> {
        placeholder::fill(&self.text, self.forms, with)
    }

    /// The stretch of the text at `range`.
    pub fn part(&self, range: Range<usize>) -> Self {
        let text = &self.text[range.clone()];
        let forms = self.forms;
        let state = if self.state == State::Partial { State::of(text, forms) } else { self.state };
        let Some(Origins(pieces)) = self.origins.as_deref() else {
            let span = if self.exact { self.span.part(range) } else { self.span };
            return Self { text: text.into(), span, state, forms, exact: self.exact, origins: None };
        };
        let clip = |(piece, span): &(Range<usize>, Span)| {
            let (from, to) = (piece.start.max(range.start), piece.end.min(range.end));
            (from < to).then(|| {
                (from - range.start..to - range.start, span.part(from - piece.start..to - piece.start))
            })
        };
        match pieces.iter().filter_map(clip).collect::<Vec<_>>() {
            inside if inside.len() == 1 && inside[0].0.len() == text.len() => {
                Self { text: text.into(), span: inside[0].1, state, forms, exact: true, origins: None }
            }
            inside => Self {
                text: text.into(),
                span: self.span,
                state,
                forms,
                exact: false,
                origins: Some(Arc::new(Origins(inside))),
            },
        }
    }

    /// Where the piece that holds the byte at `offset` is written, if that is not within this value's own span.
    pub fn piece_elsewhere(&self, offset: usize) -> Option<Span> {
        let (_, span) = self.origins.as_deref()?.0.iter().find(|(piece, _)| piece.contains(&offset))?;
        let is_within = span.file == self.span.file && self.span.range().contains(&span.range().start);
        (!is_within).then_some(*span)
    }

    /// The id in `projects/ID`, or a bare id.
    pub fn last_segment(&self) -> Self {
        self.part(self.masked().rfind('/').map_or(0, |slash| slash + 1)..self.text.len())
    }

    /// Another spelling of this value, no better known than it is.
    pub fn respelt(&self, text: impl Into<Str>) -> Self {
        Self { text: text.into(), exact: false, origins: None, ..self.clone() }
    }

    /// This after `prefix`. Its pieces keep their places.
    pub fn prefixed(&self, prefix: &str) -> Self {
        let moved = |(piece, span): &(Range<usize>, Span)| {
            (prefix.len() + piece.start..prefix.len() + piece.end, *span)
        };
        let origins = self.origins.as_deref().map(|it| Arc::new(Origins(it.0.iter().map(moved).collect())));
        Self { origins, ..self.respelt(format!("{prefix}{self}")) }
    }

    /// A placeholder equals the same text and is never proof of a mismatch.
    pub fn equals(&self, other: &Self) -> Answer {
        if self.text == other.text && self.is_stated() {
            Answer::Yes
        } else if self.state == State::Known && other.state == State::Known {
            Answer::No
        } else {
            Answer::Unknown
        }
    }
}

impl State {
    fn of(text: &str, forms: Forms) -> Self {
        if placeholder::any(text, forms) { Self::Partial } else { Self::Known }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl From<bool> for Answer {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl std::ops::Not for Answer {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Yes => Self::No,
            Self::No => Self::Yes,
            Self::Unknown => self,
        }
    }
}
