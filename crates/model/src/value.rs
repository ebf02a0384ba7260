//! Values that may be unknown, and answers that may be.

use std::fmt;
use std::ops::Range;

use iamgate_syntax::{Node, Span, Str};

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
}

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
                Self { text, span: exact.unwrap_or(node.span), state, exact: exact.is_some() }
            }
            None => Self::unstated(node.span),
        }
    }

    /// A value that follows from what stands at `span`.
    pub fn derived(text: impl Into<Str>, span: Span) -> Self {
        let text = text.into();
        Self { state: State::of(&text), text, span, exact: false }
    }

    pub fn unstated(span: Span) -> Self {
        Self { text: Str::default(), span, state: State::Opaque, exact: false }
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
        let span = if self.exact { self.span.part(range) } else { self.span };
        Self { text: text.into(), span, state, exact: self.exact }
    }

    /// Another spelling of this value, no better known than it is.
    pub fn respelt(&self, text: impl Into<Str>) -> Self {
        Self { text: text.into(), exact: false, ..self.clone() }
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
