//! Values that may be unknown, and answers that may be.

use std::fmt;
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

/// A name, id or member, with where it came from.
#[derive(Clone, Debug)]
pub struct Value {
    text: Str,
    pub span: Span,
    state: State,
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
                let state = if node.templated { State::Opaque } else { State::of(&text) };
                Self { text, span: exact.unwrap_or(node.span), state, exact: exact.is_some(), origins: None }
            }
            None => Self::unstated(node.span),
        }
    }

    /// A value that follows from what stands at `span`.
    pub fn derived(text: impl Into<Str>, span: Span) -> Self {
        let text = text.into();
        Self { state: State::of(&text), text, span, exact: false, origins: None }
    }

    /// A value whose pieces may have been written in other places than `span`.
    pub fn assembled(text: &str, span: Span, origins: &[(Range<usize>, Span)]) -> Self {
        Self { origins: Some(Arc::new(Origins(origins.to_vec()))), ..Self::derived(text, span) }
            .part(0..text.len())
    }

    pub fn to_node(&self) -> Node {
        let style = if self.exact { Style::Plain } else { Style::Derived };
        Node { style, templated: self.state == State::Opaque, ..Node::derived(self.text.clone(), self.span) }
    }

    pub fn unstated(span: Span) -> Self {
        Self { text: Str::default(), span, state: State::Opaque, exact: false, origins: None }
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

    /// The text, if what lies outside its placeholders is final.
    pub fn written(&self) -> Option<&str> {
        (self.state != State::Opaque).then_some(&self.text)
    }

    /// Whether the text is a single placeholder or may be replaced whole.
    pub fn is_opaque(&self) -> bool {
        self.state == State::Opaque
            || placeholder::find(&self.text, Forms::All).next() == Some(0..self.text.len())
    }

    /// The stretch of the text at `range`.
    pub fn part(&self, range: Range<usize>) -> Self {
        let text = &self.text[range.clone()];
        let state = if self.state == State::Partial { State::of(text) } else { self.state };
        let Some(Origins(pieces)) = self.origins.as_deref() else {
            let span = if self.exact { self.span.part(range) } else { self.span };
            return Self { text: text.into(), span, state, exact: self.exact, origins: None };
        };
        let clip = |(piece, span): &(Range<usize>, Span)| {
            let (from, to) = (piece.start.max(range.start), piece.end.min(range.end));
            (from < to).then(|| {
                (from - range.start..to - range.start, span.part(from - piece.start..to - piece.start))
            })
        };
        match pieces.iter().filter_map(clip).collect::<Vec<_>>() {
            inside if inside.len() == 1 && inside[0].0.len() == text.len() => {
                Self { text: text.into(), span: inside[0].1, state, exact: true, origins: None }
            }
            inside => Self {
                text: text.into(),
                span: self.span,
                state,
                exact: false,
                origins: Some(Arc::new(Origins(inside))),
            },
        }
    }

    /// Another spelling of this value, no better known than it is.
    pub fn respelt(&self, text: impl Into<Str>) -> Self {
        Self { text: text.into(), exact: false, origins: None, ..self.clone() }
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
    fn of(text: &str) -> Self {
        if placeholder::any(text, Forms::All) { Self::Partial } else { Self::Known }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
