//! The tree that a document is read into. Every key and value knows where it was written.

use std::sync::Arc;

use crate::{Span, Str, limits};

/// A value and its place. Cloning is cheap: collections are shared until one copy changes.
#[derive(Clone, Debug)]
pub struct Node {
    pub data: Data,
    pub span: Span,
    pub style: Style,
    /// A comment says that a tool (a kpt setter, ytt) supplies the real value.
    pub templated: bool,
}

#[derive(Clone, Debug)]
pub enum Data {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(Str),
    List(Arc<[Node]>),
    Map(Arc<[Entry]>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Str,
    pub key_span: Span,
    pub value: Node,
}

/// How a value was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Quoted,
    /// An indented collection, or a scalar that is folded, escaped or written after `|` or `>`.
    Block,
    /// A collection in brackets or braces.
    Flow,
    /// Not written as such: the span is only the nearest cause.
    Derived,
}

impl Node {
    pub fn new(data: Data, span: Span, style: Style) -> Self {
        Self { data, span, style, templated: false }
    }

    /// A string that was computed from what stands at `span`.
    pub fn derived(text: impl Into<Str>, span: Span) -> Self {
        Self::new(Data::String(text.into()), span, Style::Derived)
    }

    pub fn null(span: Span) -> Self {
        Self::new(Data::Null, span, Style::Derived)
    }

    pub fn empty_map(span: Span) -> Self {
        Self::new(Data::Map(Arc::default()), span, Style::Derived)
    }

    /// A map that stands in no file. Each key has the place of its value.
    pub fn map<'k>(entries: impl IntoIterator<Item = (&'k str, Node)>, span: Span) -> Self {
        let entry = |(key, value): (&str, Node)| Entry { key: key.into(), key_span: value.span, value };
        Self::new(Data::Map(entries.into_iter().map(entry).collect()), span, Style::Derived)
    }

    /// A list that stands in no file.
    pub fn list(items: impl IntoIterator<Item = Node>, span: Span) -> Self {
        Self::new(Data::List(items.into_iter().collect()), span, Style::Derived)
    }

    /// Gives all of it, which is written in no file, the place `span`.
    #[must_use]
    pub fn placed_at(mut self, span: Span) -> Self {
        self.visit_mut(&mut |node| {
            (node.span, node.style) = (span, Style::Derived);
            node.entries_mut().iter_mut().for_each(|entry| entry.key_span = span);
        });
        self
    }

    /// Calls `visit` with each node inside this one, and then with this one.
    pub fn visit_mut(&mut self, visit: &mut dyn FnMut(&mut Node)) {
        self.items_mut().iter_mut().for_each(|item| item.visit_mut(visit));
        self.entries_mut().iter_mut().for_each(|entry| entry.value.visit_mut(visit));
        visit(self);
    }

    /// Calls `visit` with this node and each one inside it, and with the keys that lead there.
    pub fn visit<'n>(&'n self, visit: &mut dyn FnMut(&[&'n str], &'n Node)) {
        fn descend<'n>(node: &'n Node, keys: &mut Vec<&'n str>, visit: &mut dyn FnMut(&[&'n str], &'n Node)) {
            visit(keys, node);
            node.items().iter().for_each(|item| descend(item, keys, visit));
            for entry in node.entries() {
                keys.push(&entry.key);
                descend(&entry.value, keys, visit);
                keys.pop();
            }
        }
        descend(self, &mut Vec::new(), visit);
    }

    /// Applies a JSON merge patch: maps merge, null removes, and all else is replaced whole.
    pub fn merge(&mut self, patch: &Node) {
        if !patch.is_map() {
            *self = patch.clone();
            return;
        }
        let mut entries = self.entries().to_vec();
        let positions: std::collections::BTreeMap<&str, usize> =
            self.entries().iter().enumerate().map(|(at, entry)| (entry.key.as_str(), at)).collect();
        for entry in patch.entries() {
            let at = positions.get(entry.key.as_str()).copied().unwrap_or_else(|| {
                entries.push(Entry { value: Node::null(entry.value.span), ..entry.clone() });
                entries.len() - 1
            });
            entries[at].key_span = entry.key_span;
            entries[at].value.merge(&entry.value);
        }
        entries.retain(|entry| !entry.value.is_null());
        let span = if self.is_map() { self.span } else { patch.span };
        *self = Self::new(Data::Map(entries.into()), span, Style::Derived);
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.data, Data::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.data, Data::List(_))
    }

    pub fn is_true(&self) -> bool {
        matches!(self.data, Data::Bool(true))
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.data {
            Data::String(text) => Some(text),
            _ => None,
        }
    }

    /// The text of a string, number or boolean.
    pub fn scalar_text(&self) -> Option<Str> {
        use compact_str::ToCompactString;
        match &self.data {
            Data::String(text) => Some(text.clone()),
            Data::Bool(value) => Some(value.to_compact_string()),
            Data::Int(value) => Some(value.to_compact_string()),
            Data::Float(value) => Some(value.to_compact_string()),
            _ => None,
        }
    }

    /// The items of a list; none for anything else.
    pub fn items(&self) -> &[Node] {
        match &self.data {
            Data::List(items) => items,
            _ => &[],
        }
    }

    /// The entries of a map; none for anything else.
    pub fn entries(&self) -> &[Entry] {
        match &self.data {
            Data::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    /// The value of `key`. Null counts as absent, as it does for the API server.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value).filter(|value| !value.is_null())
    }

    pub fn at(&self, path: &[&str]) -> Option<&Node> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn str_at(&self, path: &[&str]) -> Option<&str> {
        self.at(path)?.as_str()
    }

    pub fn items_at(&self, path: &[&str]) -> &[Node] {
        self.at(path).map_or(&[], Node::items)
    }

    pub fn entries_at(&self, path: &[&str]) -> &[Entry] {
        self.at(path).map_or(&[], Node::entries)
    }

    pub fn items_mut(&mut self) -> &mut [Node] {
        match &mut self.data {
            Data::List(items) => Arc::make_mut(items),
            _ => &mut [],
        }
    }

    pub fn entries_mut(&mut self) -> &mut [Entry] {
        match &mut self.data {
            Data::Map(entries) => Arc::make_mut(entries),
            _ => &mut [],
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let index = self.entries().iter().position(|entry| entry.key == key)?;
        Some(&mut self.entries_mut()[index].value)
    }

    /// Sets `key`, making this node a map if it is not one.
    pub fn set(&mut self, key: &str, key_span: Span, value: Node) {
        if let Some(slot) = self.get_mut(key) {
            *slot = value;
        } else {
            let added = Entry { key: key.into(), key_span, value };
            self.data = Data::Map(self.entries().iter().cloned().chain([added]).collect());
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let removed = self.entry(key)?.value.clone();
        self.data = Data::Map(self.entries().iter().filter(|entry| entry.key != key).cloned().collect());
        Some(removed)
    }

    /// The span of a string's characters, if the file holds them one for one.
    pub fn exact_span(&self) -> Option<Span> {
        let length = self.as_str()?.len();
        match (self.style, self.span.range().len().checked_sub(length)?) {
            (Style::Plain, 0) => Some(self.span),
            (Style::Quoted, 2) => Some(self.span.part(1..1 + length)),
            _ => None,
        }
    }

    /// Roughly its size in bytes with shared parts written out, if it is within the limits on one object.
    pub fn weight(&self) -> Option<usize> {
        fn spend(node: &Node, depth: usize, room: &mut usize) -> Option<()> {
            *room = room.checked_sub(8 + node.as_str().map_or(0, str::len))?;
            let mut children = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value));
            children.try_for_each(|child| spend(child, depth.checked_sub(1)?, room))
        }
        let mut room = limits::EXPANDED_BYTES;
        spend(self, limits::DEPTH, &mut room).map(|()| limits::EXPANDED_BYTES - room)
    }

    /// What this value is, for a message: "a list", "a number".
    pub fn describe(&self) -> &'static str {
        match self.data {
            Data::Null => "empty",
            Data::Bool(_) => "a boolean",
            Data::Int(_) | Data::Float(_) => "a number",
            Data::String(_) => "a string",
            Data::List(_) => "a list",
            Data::Map(_) => "a map",
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        use serde_json::Value;
        match &self.data {
            Data::Null => Value::Null,
            Data::Bool(value) => (*value).into(),
            Data::Int(value) => (*value).into(),
            Data::Float(value) => (*value).into(),
            Data::String(text) => text.as_str().into(),
            Data::List(items) => items.iter().map(Node::to_json).collect(),
            Data::Map(entries) => Value::Object(
                entries.iter().map(|entry| (entry.key.to_string(), entry.value.to_json())).collect(),
            ),
        }
    }
}
