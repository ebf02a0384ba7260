//! Edits that splice a file's text, so that everything else in it stays as it was.
//!
//! Each function gives `None` where it cannot be sure of the result, such as for a value that an
//! overlay computed.

use crate::{Entry, Node, SourceFile, Span, Style, is_plain_string};

/// Replaces the text at `span`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

/// `text` as a YAML scalar that both dialects read back as that string.
pub fn scalar(text: &str) -> String {
    if is_plain_string(text) { text.into() } else { quoted(text) }
}

/// A JSON string, with further escapes for what YAML refuses or takes for a line end.
fn quoted(text: &str) -> String {
    let special = |c: char| {
        c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
    };
    let escape = |c: char| if special(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    serde_json::Value::from(text).to_string().chars().map(escape).collect()
}

/// Replaces `old` with `new`, where `span` is a whole scalar or a stretch inside one.
pub fn replace(source: &SourceFile, span: Span, old: &str, new: &str) -> Option<Edit> {
    let written = source.slice(span);
    let inside = if written == old {
        span
    } else if written.len() == old.len() + 2
        && written.starts_with(['"', '\''])
        && written[1..].starts_with(old)
    {
        span.part(1..1 + old.len())
    } else {
        return None;
    };
    if new.contains(|c: char| c.is_control() || "\"'\\".contains(c)) {
        return None;
    }
    let before = &source.text[..inside.start as usize];
    let whole_and_bare = before.chars().next_back().is_none_or(|c| c.is_whitespace() || c == ',' || c == '{');
    Some(Edit { span: inside, text: if whole_and_bare { scalar(new) } else { new.into() } })
}

/// Puts quotes round a bare number or boolean, keeping it as it was typed.
pub fn quote(source: &SourceFile, node: &Node) -> Option<Edit> {
    let bare = node.style == Style::Plain && !node.is_null() && node.as_str().is_none();
    bare.then(|| Edit { span: node.span, text: quoted(source.slice(node.span)) })
}

/// Takes the quotes off a string that holds a number or a boolean.
pub fn unquote(node: &Node) -> Option<Edit> {
    let text = node.as_str().filter(|_| node.style == Style::Quoted)?;
    let canonical =
        matches!(text, "true" | "false") || text.parse::<i64>().is_ok_and(|n| n.to_string() == text);
    canonical.then(|| Edit { span: node.span, text: text.into() })
}

/// Sets the string at `path` under `map`, adding the maps on the way that are missing.
pub fn set(source: &SourceFile, map: &Node, path: &[&str], value: &str) -> Option<Edit> {
    let (key, rest) = path.split_first()?;
    match map.entry(key).map(|entry| &entry.value) {
        Some(node) if !map.span.contains(node.span) => None,
        Some(node) if rest.is_empty() => replace(source, node.span, node.as_str()?, value),
        Some(node) => set(source, node, rest, value),
        None if map.is_map() => insert(source, map, path, value),
        None => None,
    }
}

fn insert(source: &SourceFile, map: &Node, path: &[&str], value: &str) -> Option<Edit> {
    let at = |offset: usize, text: String| Edit { span: Span::new(map.span.file, offset..offset), text };
    let written = |entry: &&Entry| map.span.contains(entry.key_span);
    match map.style {
        Style::Flow => {
            let nested =
                path.iter().rev().fold(quoted(value), |inner, key| format!("{{{}: {inner}}}", quoted(key)));
            let entry = &nested[1..nested.len() - 1];
            Some(match map.entries().iter().filter(written).map(|entry| entry.key_span.start).min() {
                Some(first) => {
                    let line = source.line_range(source.line_of(first));
                    let indent = &source.text[line.start..first as usize];
                    let gap = if indent.trim().is_empty() {
                        format!("{}{indent}", line_end(source))
                    } else {
                        " ".into()
                    };
                    at(first as usize, format!("{entry},{gap}"))
                }
                None if map.entries().is_empty() => at(map.span.start as usize + 1, entry.into()),
                None => return None,
            })
        }
        Style::Block => {
            let first = map.entries().iter().find(written)?.key_span;
            let indent = source.position(first.start).column - 1;
            let mut lines = String::new();
            for (depth, key) in path.iter().enumerate() {
                lines +=
                    &format!("{}{:width$}{}:", line_end(source), "", scalar(key), width = indent + 2 * depth);
            }
            // After the last one-line value, since blank lines may belong to a block scalar.
            let one_line = |entry: &&Entry| {
                matches!(entry.value.style, Style::Plain | Style::Quoted)
                    && map.span.contains(entry.value.span)
                    && source.line_of(entry.value.span.end) == source.line_of(entry.key_span.start)
            };
            let text = format!("{lines} {}", scalar(value));
            Some(
                match map.entries().iter().filter(written).filter(one_line).map(|e| e.key_span.start).max() {
                    Some(last) => match source.line_range(source.line_of(last)).end {
                        end if end == source.text.len() => at(end, text),
                        _ => {
                            let next = source.line_range(source.line_of(last) + 1).start;
                            at(next, format!("{}{}", text.trim_start_matches(['\r', '\n']), line_end(source)))
                        }
                    },
                    None => at(
                        first.start as usize,
                        format!("{}{}{:indent$}", text.trim_start(), line_end(source), ""),
                    ),
                },
            )
        }
        _ => None,
    }
}

fn line_end(source: &SourceFile) -> &'static str {
    if source.text[source.line_range(1).end..].starts_with("\r\n") { "\r\n" } else { "\n" }
}

/// `text` with `edits` made. They must be sorted and must not overlap.
pub fn apply<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    let mut edited = String::with_capacity(text.len());
    let mut copied = 0;
    for edit in edits {
        edited.push_str(&text[copied..edit.span.start as usize]);
        edited.push_str(&edit.text);
        copied = edit.span.end as usize;
    }
    edited + &text[copied..]
}
