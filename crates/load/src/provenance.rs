//! Finds the values that a template has put into a stretch of what Helm printed.
//!
//! Helm does not say, so this goes by text: the template's line shows which action wrote the stretch, and a value
//! is its source if the stretch holds its text and the action names its key. Failing that, equal text will do.

use std::ops::Range;

use iamgate_syntax::{Node, Span};

/// A shorter text is a source only if the action names its key.
const SHORTEST: usize = 4;

/// What one release is rendered with.
#[derive(Debug)]
pub(crate) struct Values {
    /// Each wins over those before it.
    layers: Vec<Node>,
    /// How many of them are the chart's own.
    defaults: usize,
}

/// A value that has a part in some rendered text.
#[derive(Clone, Copy, Debug)]
pub struct Contribution {
    pub span: Span,
    /// It is all of that text.
    pub is_whole: bool,
}

struct Candidate<'v> {
    layer: usize,
    key: &'v str,
    text: String,
    span: Span,
    /// The span holds the text byte for byte.
    is_exact: bool,
}

impl Values {
    pub fn new(defaults: &[Node], given: impl Iterator<Item = Node>) -> Self {
        Self { layers: defaults.iter().cloned().chain(given).collect(), defaults: defaults.len() }
    }

    /// The sources of `range` in the `rendered` line, which the line `template` wrote. The most telling comes first.
    pub fn sources(&self, template: &str, rendered: &str, range: Range<usize>) -> Vec<Contribution> {
        let wanted = rendered[range.clone()].trim_matches(['"', '\'']);
        let mut found = Vec::new();
        for (action, written) in actions(template, rendered) {
            if written.start < range.end && range.start < written.end {
                found.extend(self.written_by(action, &rendered[written], rendered, wanted));
            }
        }
        if let Some(whole) = found.iter().find(|it| it.text.contains(wanted) && !wanted.is_empty()) {
            let start = whole.text.find(wanted).filter(|_| whole.is_exact);
            let span = start.map_or(whole.span, |start| whole.span.part(start..start + wanted.len()));
            return vec![Contribution { span, is_whole: true }];
        }
        found.retain(|it| it.layer >= self.defaults && wanted.contains(&it.text));
        found.sort_by_key(|it| std::cmp::Reverse((it.layer, it.text.len())));
        found.iter().map(|it| Contribution { span: it.span, is_whole: false }).collect()
    }

    /// The values that `action` may have printed as `output`, on `line`. The best comes first.
    fn written_by(&self, action: &str, output: &str, line: &str, wanted: &str) -> Vec<Candidate<'_>> {
        let mut all = Vec::new();
        for (layer, values) in self.layers.iter().enumerate().rev() {
            values.visit(&mut |keys, node| {
                if let Some(text) =
                    node.scalar_text().filter(|text| !text.is_empty() && has_word(output, text))
                {
                    let (key, exact) = (keys.last().copied().unwrap_or_default(), node.exact_span());
                    all.push(Candidate {
                        layer,
                        key,
                        text: text.into(),
                        span: exact.unwrap_or(node.span),
                        is_exact: exact.is_some(),
                    });
                }
                let is_copied =
                    |value: &Node| value.scalar_text().is_none_or(|text| line.contains(text.as_str()));
                if let Some(entry) = node
                    .entry(wanted)
                    .filter(|it| is_copied(&it.value) && line.contains(&format!("{wanted}:")))
                {
                    all.push(Candidate {
                        layer,
                        key: &entry.key,
                        text: wanted.into(),
                        span: entry.key_span,
                        is_exact: false,
                    });
                }
            });
        }
        let is_named = |it: &Candidate<'_>| {
            has_word(action, it.key)
                || line.trim_start_matches([' ', '-', '"']).starts_with(it.key) && action.contains("toYaml")
        };
        if all.iter().any(is_named) {
            all.retain(is_named);
        } else {
            all.retain(|it| it.text.len() >= SHORTEST && !action.contains(it.text.as_str()));
        }
        let mut seen = rustc_hash::FxHashSet::default();
        all.retain(|it| seen.insert(it.text.clone()));
        all.sort_by_key(|it| it.text != wanted);
        all
    }
}

/// Whether `word` stands in `text` with no letter or digit beside it.
fn has_word(text: &str, word: &str) -> bool {
    let stands_alone = |(at, _): (usize, &str)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + word.len()..].starts_with(char::is_alphanumeric)
    };
    !word.is_empty() && text.match_indices(word).any(stands_alone)
}

/// Each run of actions in `template`, with what it wrote of `rendered`. If the two do not line up, they all wrote all of it.
fn actions<'t>(template: &'t str, rendered: &str) -> Vec<(&'t str, Range<usize>)> {
    let aligned = || {
        let (mut rest, mut at, mut all) =
            (template.trim(), rendered.len() - rendered.trim_start().len(), Vec::new());
        while let Some(start) = rest.find("{{") {
            at += rendered[at..].starts_with(&rest[..start]).then_some(start)?;
            let mut end = start;
            while rest[end..].starts_with("{{") {
                end += rest[end..].find("}}")? + 2;
            }
            let literal = rest[end..].split("{{").next().unwrap_or_default();
            let length = match literal {
                "" => rendered.len() - at,
                _ if end + literal.len() == rest.len() => rendered[at..].rfind(literal)?,
                _ => rendered[at..].find(literal)?,
            };
            all.push((&rest[start..end], at..at + length));
            (rest, at) = (&rest[end..], at + length);
        }
        Some(all)
    };
    aligned().unwrap_or_else(|| vec![(template, 0..rendered.len())])
}
