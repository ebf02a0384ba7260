//! What a generator gives the template for one Application.

use iamgate_syntax::{Data, Node, Span, Style};

use crate::files::Files;

/// A shorter value is more likely to be in a text by chance.
const SHORTEST_PART: usize = 3;

/// A map. Under Go templates its values nest, and otherwise its keys have dots.
#[derive(Clone, Debug)]
pub(crate) struct Parameters(pub Node);

impl Parameters {
    /// Each scalar, under the keys and positions that lead to it with dots between.
    pub fn flat(&self) -> Vec<(String, Node)> {
        fn add(key: &str, node: &Node, all: &mut Vec<(String, Node)>) {
            let below = |name: &str| if key.is_empty() { name.into() } else { format!("{key}.{name}") };
            match &node.data {
                Data::Map(entries) => entries.iter().for_each(|it| add(&below(&it.key), &it.value, all)),
                Data::List(items) => {
                    items.iter().enumerate().for_each(|(at, item)| add(&below(&at.to_string()), item, all))
                }
                Data::String(_) => all.push((key.into(), node.clone())),
                _ => all.push((
                    key.into(),
                    Node::derived(node.scalar_text().unwrap_or("<nil>".into()), node.span),
                )),
            }
        }
        let mut all = Vec::new();
        add("", &self.0, &mut all);
        all
    }

    /// `text`, which a template made, at the place of the longest parameter in it. `written` is the template.
    pub fn source_of(&self, text: &str, written: &str) -> Option<Node> {
        let mut best: Option<(usize, &Node)> = None;
        self.0.visit(&mut |keys, node| {
            let Some(value) = node.as_str() else { return };
            let is_named = keys.last().is_some_and(|key| written.contains(key));
            let is_in = value == text || (value.len() >= SHORTEST_PART && text.contains(value));
            let rank = value.len() * 2 + usize::from(is_named);
            if is_in && (is_named || value == text) && best.is_none_or(|(most, _)| rank > most) {
                best = Some((rank, node));
            }
        });
        best.map(
            |(_, node)| {
                if node.as_str() == Some(text) { node.clone() } else { Node::derived(text, node.span) }
            },
        )
    }

    /// Gives places to `parsed`, which was read from what the template at `template` gave: a text that stands in
    /// the template is placed there, and any other at its parameter.
    pub fn place(&self, parsed: &mut Node, template: Span, files: &Files<'_>) {
        let written = files.input.source(template).slice(template);
        let find = |text: &str| {
            let at = written.find(text).filter(|_| text.len() >= SHORTEST_PART)?;
            Some(template.part(at..at + text.len()))
        };
        parsed.visit_mut(&mut |node| {
            if node.style != Style::Derived {
                return;
            }
            for entry in node.entries_mut() {
                entry.key_span = find(&entry.key).unwrap_or(entry.key_span);
            }
            let Some(text) = node.as_str() else { return };
            let literal = find(text).map(|span| Node::derived(text, span));
            if let Some(placed) = literal.or_else(|| self.source_of(text, written)) {
                *node = placed;
            }
        });
    }
}
