//! Values as JSON and YAML, in both directions. What is decoded keeps the places that its text was written in.

use std::ops::Range;

use iamgate_model::placeholder::{self, Forms};
use iamgate_syntax::{Dialect, FileId, Node, SourceFile, Span, Style};

use crate::value::{Data, Text, Val};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Json,
    Yaml,
}

/// Text whose unknown parts are hidden from a parser. Each becomes a private-use character and underscores, so that
/// no byte moves.
pub(crate) struct Disguised {
    pub text: String,
    symbols: Vec<String>,
}

const FIRST_MARK: u32 = 0xE000;
const MOST_MARKS: usize = 6000;

impl Disguised {
    pub fn new(text: &Text) -> Option<Self> {
        let mut hidden = Self { text: text.text.clone(), symbols: Vec::new() };
        for range in placeholder::find(&text.text, if text.partial { Forms::Symbols } else { Forms::None }) {
            let mark = char::from_u32(FIRST_MARK + hidden.symbols.len() as u32)?;
            let padding =
                range.len().checked_sub(mark.len_utf8()).filter(|_| hidden.symbols.len() < MOST_MARKS)?;
            hidden.text.replace_range(range.clone(), &format!("{mark}{}", "_".repeat(padding)));
            hidden.symbols.push(text.text[range].into());
        }
        Some(hidden)
    }

    /// A string that the parser gave, with its unknown parts put back.
    pub fn restore(&self, parsed: &str) -> Text {
        let (mut restored, mut rest) = (Text::default(), parsed);
        while let Some(next) = rest.chars().next() {
            let symbol = (next as u32).checked_sub(FIRST_MARK).and_then(|at| self.symbols.get(at as usize));
            let piece = symbol.map_or(&rest[..next.len_utf8()], String::as_str);
            restored.text += piece;
            restored.partial |= symbol.is_some();
            rest = rest.get(piece.len()..).unwrap_or_default();
        }
        restored
    }
}

struct Decoder<'t> {
    text: &'t Text,
    disguised: Disguised,
    /// For what no file holds one for one.
    span: Span,
}

impl Decoder<'_> {
    fn place(&self, range: Range<usize>) -> Span {
        let origins = &self.text.origins;
        match origins.get(origins.partition_point(|(piece, _)| piece.end <= range.start)) {
            Some((piece, span)) if piece.start < range.end => {
                span.part(range.start.saturating_sub(piece.start)..range.end.min(piece.end) - piece.start)
            }
            _ => self.span,
        }
    }

    fn value(&self, node: &Node) -> Val {
        use iamgate_syntax::Data as Read;
        let span = self.place(node.span.range());
        match &node.data {
            Read::Null => Val::new(Data::Null, span),
            Read::Bool(holds) => Val::new(Data::Bool(*holds), span),
            Read::Int(number) => Val::new(Data::Number(*number as f64), span),
            Read::Float(number) => Val::new(Data::Number(*number), span),
            Read::String(text) => {
                let exact = node.exact_span().map(|exact| self.text.slice(exact.range()));
                let text = Val::of(exact.unwrap_or_else(|| self.disguised.restore(text)), span);
                // With no quotes around it, an unknown may be of any type.
                let is_open = node.style == Style::Plain && !text.is_known() && text.value().is_opaque();
                if is_open { text.typed(crate::types::Type::Unknown) } else { text }
            }
            Read::List(items) => Val::list(items.iter().map(|item| self.value(item)), span),
            Read::Map(entries) => {
                let entry = |entry: &iamgate_syntax::Entry| {
                    let value =
                        Val { key: Some(self.place(entry.key_span.range())), ..self.value(&entry.value) };
                    (self.disguised.restore(&entry.key).text.into(), value)
                };
                Val::map(entries.iter().map(entry), span)
            }
        }
    }
}

impl Val {
    /// What JSON text holds. Unknown parts of the text must lie within its strings.
    pub fn decoded(&self) -> Option<Self> {
        let Data::Text(text) = &self.data else { return None };
        if text.encodes.is_none() {
            serde_json::from_str::<serde_json::Value>(&Disguised::new(text)?.text).ok()?;
        }
        self.documents()?.pop()
    }

    /// What each document of YAML text holds, if all of it can be read.
    pub fn documents(&self) -> Option<Vec<Self>> {
        let Data::Text(text) = &self.data else { return None };
        if let Some(value) = &text.encodes {
            return Some(vec![value.clone().reading([self])]);
        }
        let decoder = Decoder { text, disguised: Disguised::new(text)?, span: self.span };
        let source = SourceFile::decode("", decoder.disguised.text.clone().into_bytes());
        let documents = iamgate_syntax::read(FileId(0), &source, Dialect::Kubectl);
        let is_read = |it: &iamgate_syntax::Document| it.root.is_some() || it.problems.is_empty();
        (source.text.len() == text.text.len() && documents.iter().all(is_read)).then_some(())?;
        Some(documents.iter().filter_map(|it| Some(decoder.value(it.root.as_ref()?))).collect())
    }

    pub(crate) fn encoded(&self, encoding: Encoding, span: Span) -> Option<Self> {
        if self.is_opaque() || self.has_failed() {
            return None;
        }
        let text = match encoding {
            Encoding::Json => json(self),
            Encoding::Yaml if self.pairs().is_none() => return None,
            Encoding::Yaml => yaml(self, 0),
        };
        let encoded =
            Text { text, partial: !self.is_known(), origins: Vec::new(), encodes: Some(self.untyped()) };
        Some(Self::of(encoded, span).reading([self]))
    }

    /// This, as a literal with the same content would be.
    fn untyped(&self) -> Self {
        let plain = match (self.items(), self.entries()) {
            (Some(items), _) => Self::list(items.iter().map(Self::untyped), self.span).in_order_of([self]),
            (_, Some(entries)) => {
                Self::map(entries.iter().map(|(key, it)| (key.clone(), it.untyped())), self.span)
            }
            _ if self.is_opaque() || self.declared == Some(crate::types::Type::Unknown) => {
                return self.clone();
            }
            _ => self.clone(),
        };
        Self { declared: None, ..plain }
    }

    /// As a tree of YAML's. Only a string that a file holds as it is can be edited there.
    pub fn to_node(&self) -> Node {
        let derived = |data| Node::new(data, self.span, Style::Derived);
        match &self.data {
            Data::Null => Node::null(self.span),
            Data::Bool(holds) => derived(iamgate_syntax::Data::Bool(*holds)),
            Data::Number(number) if number.fract() == 0.0 => derived(iamgate_syntax::Data::Int(*number as _)),
            Data::Number(number) => derived(iamgate_syntax::Data::Float(*number)),
            Data::List { items, .. } => Node::list(items.iter().map(Self::to_node), self.span),
            Data::Map { entries, .. } => {
                let mut map = Node::empty_map(self.span);
                entries.iter().for_each(|(key, value)| map.set(key, value.span, value.to_node()));
                map
            }
            Data::Text(_) if self.declared != Some(crate::types::Type::Unknown) || self.is_known() => {
                self.value().to_node()
            }
            _ => Node { templated: true, ..self.value().to_node() },
        }
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn json(value: &Val) -> String {
    // Go's encoder escapes what HTML gives a meaning.
    let string =
        |text: &str| quoted(text).replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    match &value.data {
        Data::Null | Data::Bool(_) | Data::Number(_) => value.symbol(),
        Data::List { items, .. } => format!("[{}]", Vec::from_iter(items.iter().map(json)).join(",")),
        Data::Map { entries, .. } => {
            let entries = entries.iter().map(|(key, value)| format!("{}:{}", string(key), json(value)));
            format!("{{{}}}", Vec::from_iter(entries).join(","))
        }
        Data::Text(text) if !text.partial => string(&text.text),
        _ => quoted(value.value().text()),
    }
}

/// The first line continues what stands before it, and the others are indented.
fn yaml(value: &Val, indent: usize) -> String {
    let is_block = |value: &Val| value.pairs().is_some_and(|pairs| !pairs.is_empty());
    let margin = " ".repeat(indent);
    let lines: Vec<String> = match &value.data {
        Data::List { items, .. } if is_block(value) => {
            items.iter().map(|it| format!("- {}", yaml(it, indent + 2))).collect()
        }
        Data::Map { entries, .. } if is_block(value) => {
            let entry = |(key, inner): (&iamgate_syntax::Str, &Val)| match inner.items() {
                _ if !is_block(inner) => format!("{}: {}", quoted(key), yaml(inner, 0)),
                Some(_) => format!("{}:\n{margin}{}", quoted(key), yaml(inner, indent)),
                None => format!("{}:\n{margin}  {}", quoted(key), yaml(inner, indent + 2)),
            };
            entries.iter().map(entry).collect()
        }
        Data::Text(text) => vec![quoted(&text.text) + "\n"],
        _ => vec![json(value) + "\n"],
    };
    lines.join(&margin)
}
