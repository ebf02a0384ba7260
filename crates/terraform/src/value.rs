//! Values that may be unknown, in whole or in part, and that know where they came from.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use iamgate_model::Value;
use iamgate_syntax::{Span, Str};

/// Anything larger or deeper is unknown.
const HEAVIEST: usize = 200_000;
const DEEPEST: u8 = 48;
const LONGEST_SYMBOL: usize = 100;

#[derive(Clone, Debug)]
pub struct Val {
    pub(crate) data: Data,
    pub span: Span,
    /// The data sources whose computed attributes flow into it. Sorted.
    pub(crate) reads: Vec<usize>,
    pub(crate) weight: usize,
    pub(crate) depth: u8,
}

#[derive(Clone, Debug)]
pub(crate) enum Data {
    Null,
    Bool(bool),
    Number(f64),
    Text(Arc<Text>),
    List {
        items: Arc<[Val]>,
        is_set: bool,
    },
    Map(Arc<BTreeMap<Str, Val>>),
    /// The symbol says how it was computed, so that two unknowns are equal only if they must be.
    Unknown(Str),
    /// Terraform would fail here. It matters to `try`, and is otherwise like an unknown.
    Failed,
    /// An instance of a resource or a data source, or of a module.
    Resource(usize),
    Module(usize),
    /// The instances of a block whose `count` or `for_each` is unknown: a key, and one that stands for all.
    Open(Arc<(Val, Val)>),
}

#[derive(Debug, Default)]
pub(crate) struct Text {
    /// Unknown parts are written `${symbol}`.
    pub text: String,
    pub partial: bool,
    /// The stretches that a file holds one for one.
    pub origins: Vec<(Range<usize>, Span)>,
}

impl Val {
    pub(crate) fn new(data: Data, span: Span) -> Self {
        let mut value = Self { data: Data::Null, span, reads: Vec::new(), weight: 1, depth: 0 };
        let mut take = |part: &Self| {
            (value.weight, value.depth) = (value.weight + part.weight, value.depth.max(part.depth + 1));
            value.reads.extend(&part.reads);
        };
        match &data {
            Data::List { items, .. } => items.iter().for_each(&mut take),
            Data::Map(entries) => entries.values().for_each(&mut take),
            Data::Text(text) => value.weight += text.text.len() / 8,
            _ => {}
        }
        if value.weight > HEAVIEST || value.depth > DEEPEST {
            return Self::unknown(&format!("a large value at {}", span.start), span);
        }
        Self { data, ..value }.reading([])
    }

    pub(crate) fn of_text(text: impl Into<String>, span: Span) -> Self {
        Self::new(Data::Text(Arc::new(Text { text: text.into(), ..Text::default() })), span)
    }

    pub(crate) fn list(items: impl IntoIterator<Item = Self>, span: Span) -> Self {
        Self::new(Data::List { items: items.into_iter().collect(), is_set: false }, span)
    }

    pub(crate) fn map(entries: impl IntoIterator<Item = (Str, Self)>, span: Span) -> Self {
        Self::new(Data::Map(Arc::new(entries.into_iter().collect())), span)
    }

    pub(crate) fn unknown(symbol: &str, span: Span) -> Self {
        let mut short: String = symbol
            .chars()
            .take(LONGEST_SYMBOL)
            .filter(|c| !matches!(c, '{' | '}' | '$') && c.is_ascii() && !c.is_control())
            .collect();
        if symbol.len() > LONGEST_SYMBOL || !symbol.is_ascii() {
            short += &format!("#{:x}", rustc_hash::FxBuildHasher.hash_one(symbol) as u32);
        }
        Self::new(Data::Unknown(short.into()), span)
    }

    /// The unknown result of `operation`.
    pub(crate) fn derived<'a>(
        operation: &str,
        operands: impl IntoIterator<Item = &'a Self> + Clone,
        span: Span,
    ) -> Self {
        let symbols: Vec<String> = operands.clone().into_iter().map(Self::symbol).collect();
        Self::unknown(&format!("{operation}({})", symbols.join(",")), span).reading(operands)
    }

    /// This, with whatever flows into `others` flowing into it too.
    pub(crate) fn reading<'a>(mut self, others: impl IntoIterator<Item = &'a Self>) -> Self {
        self.reads.extend(others.into_iter().flat_map(|other| &other.reads));
        self.reads.sort_unstable();
        self.reads.dedup();
        self
    }

    /// Joins strings, of which any may be unknown.
    pub(crate) fn joined(parts: &[Self], span: Span) -> Self {
        let mut all = Text::default();
        for part in parts {
            let start = all.text.len();
            match &part.data {
                Data::Failed | Data::Null => return Self::new(Data::Failed, span),
                _ if start > 8 * HEAVIEST => break,
                Data::Text(text) => {
                    all.origins.extend(
                        text.origins
                            .iter()
                            .map(|(range, span)| (start + range.start..start + range.end, *span)),
                    );
                    all.text += &text.text;
                    all.partial |= text.partial;
                }
                Data::Bool(_) | Data::Number(_) => all.text += &part.symbol(),
                _ => {
                    all.text += &format!("${{{}}}", Self::unknown(&part.symbol(), span).symbol());
                    all.partial = true;
                }
            }
        }
        Self::new(Data::Text(Arc::new(all)), span).reading(parts)
    }

    /// The same for two values only if they are the same.
    pub(crate) fn symbol(&self) -> String {
        match &self.data {
            Data::Null => "null".into(),
            Data::Bool(value) => value.to_string(),
            Data::Number(value) => value.to_string(),
            Data::Text(text) => format!("{:?}", text.text),
            Data::List { items, .. } => {
                format!("[{}]", items.iter().map(Self::symbol).collect::<Vec<_>>().join(","))
            }
            Data::Map(entries) => format!(
                "({})",
                entries
                    .iter()
                    .map(|(key, value)| format!("{key}={}", value.symbol()))
                    .collect::<Vec<_>>()
                    .join(",")
            ),
            Data::Unknown(symbol) => symbol.to_string(),
            Data::Failed => format!("the value at {}:{}", self.span.file.0, self.span.start),
            Data::Resource(id) => format!("resource {id}"),
            Data::Module(id) => format!("module {id}"),
            Data::Open(open) => format!("each {}", open.1.symbol()),
        }
    }

    /// Whether every part of it is known.
    pub(crate) fn is_known(&self) -> bool {
        match &self.data {
            Data::Null | Data::Bool(_) | Data::Number(_) => true,
            Data::Text(text) => !text.partial,
            Data::List { items, .. } => items.iter().all(Self::is_known),
            Data::Map(entries) => entries.values().all(Self::is_known),
            _ => false,
        }
    }

    /// Whether it could be anything, null included.
    pub fn is_opaque(&self) -> bool {
        matches!(self.data, Data::Unknown(_) | Data::Failed)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    /// A known string, number or boolean, as a string.
    pub fn text(&self) -> Option<Str> {
        match &self.data {
            Data::Text(text) if !text.partial => Some(text.text.as_str().into()),
            Data::Bool(_) | Data::Number(_) => Some(self.symbol().into()),
            _ => None,
        }
    }

    pub fn boolean(&self) -> Option<bool> {
        self.text()?.parse().ok()
    }

    pub(crate) fn number(&self) -> Option<f64> {
        self.text()?.parse().ok()
    }

    pub(crate) fn whole(&self) -> Option<i64> {
        self.text()?.parse().ok()
    }

    pub fn items(&self) -> Option<&[Self]> {
        if let Data::List { items, .. } = &self.data { Some(items) } else { None }
    }

    pub fn entries(&self) -> Option<&BTreeMap<Str, Self>> {
        if let Data::Map(entries) = &self.data { Some(entries) } else { None }
    }

    /// An entry of a map, unless it is null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries()?.get(key).filter(|value| !value.is_null())
    }

    /// The first nested block called `name`.
    pub fn block(&self, name: &str) -> Option<&Self> {
        self.get(name).and_then(|blocks| blocks.items().map_or(Some(blocks), <[Self]>::first))
    }

    /// Each key and value of a collection.
    pub(crate) fn pairs(&self) -> Option<Vec<(Self, Self)>> {
        let position =
            |(at, item): (usize, &Self)| (Self::new(Data::Number(at as f64), item.span), item.clone());
        match &self.data {
            Data::List { items, is_set: true } => {
                Some(items.iter().map(|item| (item.clone(), item.clone())).collect())
            }
            Data::List { items, .. } => Some(items.iter().enumerate().map(position).collect()),
            Data::Map(entries) => Some(
                entries
                    .iter()
                    .map(|(key, value)| (Self::of_text(key.as_str(), value.span), value.clone()))
                    .collect(),
            ),
            _ => None,
        }
    }

    /// As the identity graph has it. Unknown parts become placeholders.
    pub fn value(&self) -> Value {
        match Self::joined(std::slice::from_ref(self), self.span).data {
            Data::Text(text) => Value::assembled(&text.text, self.span, &text.origins),
            _ => Value::unstated(self.span),
        }
    }
}
