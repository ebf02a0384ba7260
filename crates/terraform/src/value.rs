//! Values that may be unknown, in whole or in part, and that know where they came from.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use iamgate_model::placeholder::{self, Forms};
use iamgate_model::{Value, digest};
use iamgate_syntax::{Span, Str};

use crate::types::Type;

/// Anything larger or deeper is unknown.
pub(crate) const HEAVIEST: usize = 200_000;
pub(crate) const DEEPEST: u8 = 48;
const LONGEST_LABEL: usize = 100;
/// How the label of an unknown starts that is computed from another.
const DERIVED: &str = "from ";
/// The label of an unknown that comes from no address.
const COMPUTED: &str = "computed";
/// What stands for the folder that iamgate runs in, where Terraform or Terragrunt would give an absolute path.
pub(crate) const WORKING_FOLDER: &str = "${working folder}";

#[derive(Clone, Debug)]
pub struct Val {
    pub(crate) data: Data,
    /// Its type, unless that is the type of a literal with this data.
    pub(crate) declared: Option<Type>,
    pub span: Span,
    /// Sorted.
    pub(crate) reads: Vec<Read>,
    /// In a map, where its key was written.
    pub(crate) key: Option<Span>,
    /// In an unknown collection, the elements that can be seen all the same. In an unknown string, those that it may be.
    pub(crate) seen: Option<Arc<Vec<Element>>>,
    pub(crate) weight: usize,
    pub(crate) depth: u8,
}

/// An item of a list or a set, or an entry of a map.
#[derive(Clone, Debug)]
pub struct Element {
    /// `None` in a list or a set.
    pub(crate) key: Option<Val>,
    pub value: Val,
    /// No unknown decides whether it is there, or can replace it.
    pub is_sure: bool,
}

/// Something that flows into a value, and that Terraform may not know while it plans.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Read {
    /// A computed attribute of this instance of a data source.
    Lookup(usize),
    /// One of the evaluator's `computed` attributes, which a resource gets when it is made.
    Computed(usize),
    /// The same, in a key of this very map.
    Key(usize),
}

#[derive(Clone, Debug)]
pub(crate) enum Data {
    Null,
    Bool(bool),
    Number(f64),
    Text(Arc<Text>),
    /// A tuple, a list or a set.
    List {
        items: Arc<[Val]>,
        order: Order,
    },
    /// An object or a map. The unknown parts of a key are written `${symbol}`.
    Map {
        entries: Arc<BTreeMap<Str, Val>>,
        has_unknown_keys: bool,
    },
    /// The symbol says how it was computed, so that two unknowns are equal only if they must be.
    Unknown(Str),
    /// Terraform would fail here. It matters to `try`, and is otherwise like an unknown.
    Failed,
    /// An instance of a resource or a data source, or of a module.
    Resource(usize),
    Module(usize),
    /// The instances of a block whose `count` or `for_each` is unknown: a key, and one that stands for all.
    /// The key is null for a block whose `enabled` is unknown.
    Open(Arc<(Val, Val)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Listed,
    /// The items are known, but not their order, nor how often each comes.
    Unknown,
}

#[derive(Debug, Default)]
pub(crate) struct Text {
    /// Unknown parts are written `${symbol}`.
    pub text: String,
    pub partial: bool,
    /// The stretches that a file holds one for one.
    pub origins: Vec<(Range<usize>, Span)>,
    /// The value that it is the JSON or the YAML of.
    pub encodes: Option<Val>,
}

impl Text {
    /// The stretch at `range`, which must not cut an unknown part.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let first = self.origins.partition_point(|(piece, _)| piece.end <= range.start);
        let inside = self.origins[first..].iter().take_while(|(piece, _)| piece.start < range.end);
        let clip = |(piece, span): &(Range<usize>, Span)| {
            let (from, to) = (piece.start.max(range.start), piece.end.min(range.end));
            (from - range.start..to - range.start, span.part(from - piece.start..to - piece.start))
        };
        let text = self.text[range.clone()].to_owned();
        Self {
            partial: self.partial && text.contains("${"),
            text,
            origins: inside.map(clip).collect(),
            encodes: None,
        }
    }
}

impl Val {
    pub(crate) fn new(data: Data, span: Span) -> Self {
        let mut value = Self {
            data: Data::Null,
            declared: None,
            span,
            reads: Vec::new(),
            key: None,
            seen: None,
            weight: 1,
            depth: 0,
        };
        let mut take = |part: &Self| {
            (value.weight, value.depth) = (value.weight + part.weight, value.depth.max(part.depth + 1));
            value.reads.extend(part.reads.iter().filter(|read| !matches!(read, Read::Key(_))));
        };
        match &data {
            Data::List { items, .. } => items.iter().for_each(&mut take),
            Data::Map { entries, .. } => entries.values().for_each(&mut take),
            Data::Text(text) => value.weight += text.text.len() / 8,
            Data::Number(number) if !is_plain(*number) => {
                return Self::labelled("a very large number", span, span);
            }
            _ => {}
        }
        if value.weight > HEAVIEST || value.depth > DEEPEST {
            return Self::labelled("a very large value", span, span);
        }
        Self { data, ..value }.reading([])
    }

    pub(crate) fn of_text(text: impl Into<String>, span: Span) -> Self {
        Self::new(Data::Text(Arc::new(Text { text: text.into(), ..Text::default() })), span)
    }

    pub(crate) fn of(text: Text, span: Span) -> Self {
        Self::new(Data::Text(Arc::new(text)), span)
    }

    pub(crate) fn object<'k>(entries: impl IntoIterator<Item = (&'k str, Self)>, span: Span) -> Self {
        Self::map(entries.into_iter().map(|(key, value)| (key.into(), value)), span)
    }

    pub(crate) fn list(items: impl IntoIterator<Item = Self>, span: Span) -> Self {
        Self::new(Data::List { items: items.into_iter().collect(), order: Order::Listed }, span)
    }

    /// This list, whose order is no better known than that of the lists that it was made from.
    pub(crate) fn in_order_of<'a>(self, sources: impl IntoIterator<Item = &'a Self>) -> Self {
        let is_unordered = |source: &Self| source.items().is_some() && source.ordered().is_none();
        if sources.into_iter().any(is_unordered) { self.unordered() } else { self }
    }

    pub(crate) fn unordered(mut self) -> Self {
        if let Data::List { order, .. } = &mut self.data {
            *order = Order::Unknown;
        }
        self
    }

    /// This, as the entry that `key` names.
    pub(crate) fn under(self, key: &Self) -> Self {
        Self { key: Some(key.value().span), ..self }
    }

    fn own_key(&self, key: &str) -> Self {
        let span = self.key.unwrap_or(self.span);
        let origins = Vec::from_iter(
            self.key.filter(|it| it.range().len() == key.len()).map(|exact| (0..key.len(), exact)),
        );
        Self::of(Text { text: key.into(), partial: key.contains("${"), origins, encodes: None }, span)
    }

    /// A key of a map, as a value.
    pub(crate) fn of_key(key: &str, span: Span) -> Self {
        let text = Text { text: key.into(), partial: key.contains("${"), ..Text::default() };
        Self::new(Data::Text(Arc::new(text)), span)
    }

    pub(crate) fn map(entries: impl IntoIterator<Item = (Str, Self)>, span: Span) -> Self {
        let entries: BTreeMap<Str, Self> = entries.into_iter().collect();
        let has_unknown_keys = entries.keys().any(|key| key.contains("${"));
        Self::new(Data::Map { entries: Arc::new(entries), has_unknown_keys }, span)
    }

    /// A map that may have other entries than these.
    pub(crate) fn open_map(entries: impl IntoIterator<Item = (Str, Self)>, span: Span) -> Self {
        Self::new(
            Data::Map { entries: Arc::new(entries.into_iter().collect()), has_unknown_keys: true },
            span,
        )
    }

    /// What an address stands for, such as `var.project`.
    pub(crate) fn unknown(address: &str, span: Span) -> Self {
        let is_plain = address.len() <= LONGEST_LABEL && address.chars().all(is_fit_for_label);
        match is_plain && placeholder::readable(address) == address {
            true => Self::new(Data::Unknown(address.into()), span),
            false => Self::labelled(&placeholder::readable(address), address, span),
        }
    }

    /// An unknown that people see as `label`, and that equals another only if `identity` does too.
    pub(crate) fn labelled(label: &str, identity: impl Hash, span: Span) -> Self {
        let label: String = label.chars().filter(|&c| is_fit_for_label(c)).take(LONGEST_LABEL).collect();
        Self::new(Data::Unknown(placeholder::symbol(&label, digest(identity)).into()), span)
    }

    /// An unknown string that stands for the same thing in every root, such as a project's number.
    pub(crate) fn anchored(label: &str, identity: impl Hash, span: Span) -> Self {
        let label: String = label.chars().filter(|&c| is_fit_for_label(c)).take(LONGEST_LABEL).collect();
        let symbol = placeholder::anchored_symbol(&label, digest(identity));
        Self::of_key(&format!("${{{symbol}}}"), span)
    }

    /// An unknown that stands for the expression at `span` in the module instance `prefix`.
    pub(crate) fn of_expression(prefix: &str, span: Span) -> Self {
        Self::labelled(COMPUTED, (prefix, span), span)
    }

    /// The unknown result of `operation`. People see it by the first address that it depends on.
    pub(crate) fn derived<'a>(
        operation: &str,
        operands: impl IntoIterator<Item = &'a Self> + Clone,
        span: Span,
    ) -> Self {
        let symbols: Vec<String> = operands.clone().into_iter().map(Self::symbol).collect();
        let cause = operands.clone().into_iter().find_map(Self::first_unknown_address);
        let label = cause.map_or_else(|| COMPUTED.into(), |address| format!("{DERIVED}{address}"));
        Self::labelled(&label, (operation, symbols), span).reading(operands).known_in_plan()
    }

    /// This, with nothing in it that is known to wait for an apply.
    pub(crate) fn known_in_plan(mut self) -> Self {
        self.reads.retain(|read| matches!(read, Read::Lookup(_)));
        self
    }

    /// The attributes in it that a resource gets only when it is made.
    pub(crate) fn computed(&self) -> impl Iterator<Item = usize> {
        self.reads.iter().filter_map(|read| if let Read::Computed(at) = read { Some(*at) } else { None })
    }

    pub(crate) fn lookups(&self) -> impl Iterator<Item = usize> {
        self.reads.iter().filter_map(|read| if let Read::Lookup(id) = read { Some(*id) } else { None })
    }

    fn first_unknown_address(&self) -> Option<String> {
        let of_symbol = |symbol: &str| {
            let label = placeholder::readable(symbol);
            (!label.starts_with(COMPUTED)).then(|| label.trim_start_matches(DERIVED).to_owned())
        };
        match &self.data {
            Data::Unknown(symbol) => of_symbol(symbol),
            Data::Text(text) if text.partial => of_symbol(text.text.split_once("${")?.1.split_once('}')?.0),
            Data::List { items, .. } => items.iter().find_map(Self::first_unknown_address),
            Data::Map { entries, .. } => entries.values().find_map(Self::first_unknown_address),
            Data::Open(open) => open.0.first_unknown_address(),
            _ => None,
        }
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
                data => {
                    let is_symbol = matches!(data, Data::Unknown(_));
                    let symbol =
                        if is_symbol { part.symbol() } else { Self::derived("text", [part], span).symbol() };
                    all.text += &format!("${{{symbol}}}");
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
            Data::Map { entries, .. } => format!(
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
            Data::Map { entries, has_unknown_keys } => {
                !has_unknown_keys && entries.values().all(Self::is_known)
            }
            _ => false,
        }
    }

    /// Whether Terraform would fail on any part of it.
    pub(crate) fn has_failed(&self) -> bool {
        match &self.data {
            Data::List { items, .. } => items.iter().any(Self::has_failed),
            Data::Map { entries, .. } => entries.values().any(Self::has_failed),
            data => matches!(data, Data::Failed),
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
        self.text()?.parse().ok().filter(|&number| is_plain(number))
    }

    pub(crate) fn whole(&self) -> Option<i64> {
        self.text()?.parse().ok()
    }

    /// The items of a list, in any order.
    pub fn items(&self) -> Option<&[Self]> {
        if let Data::List { items, .. } = &self.data { Some(items) } else { None }
    }

    /// The items of a list, if their order and their number are known.
    pub(crate) fn ordered(&self) -> Option<&[Self]> {
        match &self.data {
            Data::List { items, order } if *order == Order::Listed || items.len() < 2 => Some(items),
            _ => None,
        }
    }

    pub(crate) fn is_set(&self) -> bool {
        matches!(self.declared, Some(Type::Set(_)))
    }

    /// Whether it is known in which order a collection gives its elements.
    pub(crate) fn is_ordered(&self) -> bool {
        match &self.data {
            Data::Map { entries, has_unknown_keys } => !has_unknown_keys || entries.len() < 2,
            _ => self.ordered().is_some(),
        }
    }

    pub fn entries(&self) -> Option<&BTreeMap<Str, Self>> {
        if let Data::Map { entries, .. } = &self.data { Some(entries) } else { None }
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
            Data::List { items, .. } if self.is_set() => {
                Some(items.iter().map(|item| (item.clone(), item.clone())).collect())
            }
            Data::List { items, order: Order::Listed } => {
                Some(items.iter().enumerate().map(position).collect())
            }
            Data::List { items, order: Order::Unknown } => {
                let key = |(at, item): (usize, &Self)| {
                    let key = Self::derived(&format!("key {at} at {}", self.span.start), [item], item.span);
                    (key, item.clone())
                };
                Some(items.iter().enumerate().map(key).collect())
            }
            Data::Map { entries, .. } => {
                Some(entries.iter().map(|(key, value)| (value.own_key(key), value.clone())).collect())
            }
            _ => None,
        }
    }

    /// As the identity graph has it. Unknown parts become placeholders, and nothing else is one.
    pub fn value(&self) -> Value {
        match Self::joined(std::slice::from_ref(self), self.span).data {
            Data::Text(text) => {
                let forms = if text.partial || text.text.contains(WORKING_FOLDER) {
                    Forms::Symbols
                } else {
                    Forms::None
                };
                Value::assembled(&text.text, self.span, &text.origins).with_forms(forms)
            }
            _ => Value::unstated(self.span),
        }
    }
}

/// A symbol stands between `${` and `}`.
fn is_fit_for_label(c: char) -> bool {
    c.is_ascii() && !c.is_control() && !matches!(c, '{' | '}' | '$')
}

/// Whether a number is written and compared here as in Terraform, which holds more digits and has a `-0`.
fn is_plain(number: f64) -> bool {
    const LARGEST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    number.abs() < LARGEST_EXACT && !(number == 0.0 && number.is_sign_negative())
}
