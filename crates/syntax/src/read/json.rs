//! JSON with spans, one object or several in a row. `serde_json` finds and checks each; only its tokens are read here.

use std::ops::Range;

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use super::build::Builder;
use super::yaml::quoted_length;
use super::{Dialect, Document, Problem, scalar};
use crate::{Data, FileId, Node, Span, Style, limits};

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

/// The objects in `body`, or `None` if it does not start with one: then it is for the YAML reader.
pub(super) fn read(file: FileId, text: &str, body: Range<usize>, dialect: Dialect) -> Option<Vec<Document>> {
    let text = &text[..body.end];
    let mut stream = Deserializer::from_str(&text[body.start..]).into_iter::<IgnoredAny>();
    let mut documents: Vec<Document> = Vec::new();
    loop {
        let start = text.len() - text[body.start + stream.byte_offset()..].trim_start_matches(SPACE).len();
        if documents.is_empty() && !text[start..].starts_with('{') {
            return None;
        }
        let Some(checked) = stream.next() else { return Some(documents) };
        let whole = Span::new(file, start..body.start + stream.byte_offset());
        let read = match checked {
            _ if !text[start..].starts_with('{') => Err(invalid_at(file, text, start)),
            Err(error) => Err(invalid_at(file, text, body.start + offset_of(&error, &text[body.start..]))),
            Ok(_) if documents.len() >= limits::OBJECTS => Err(Problem::invalid(
                whole.part(0..1),
                format!("the file has more than {} documents", limits::OBJECTS),
            )),
            Ok(_) => object(text, whole, dialect),
        };
        match read {
            Ok(mut document) if dialect == Dialect::Kustomize && !documents.is_empty() => {
                let message =
                    "kustomize reads only the first of several JSON objects; put `---` between them";
                document.problems.push(Problem::dropped(whole.part(0..1), message));
                documents.push(document);
            }
            Ok(document) => documents.push(document),
            // YAML has its own reading of a lone object, with comments or bare words.
            Err(_) if documents.is_empty() || (documents.len() == 1 && text[start..].starts_with('#')) => {
                return None;
            }
            Err(problem) => {
                documents.push(Document {
                    problems: vec![problem],
                    ..Document::new(Span::new(file, start..body.end))
                });
                return Some(documents);
            }
        }
    }
}

/// The byte of `text` that `error` is about.
fn offset_of(error: &serde_json::Error, text: &str) -> usize {
    let line_start: usize =
        text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let end = if error.is_eof() { text.len() } else { line_start + error.column().saturating_sub(1) };
    (0..=end.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

fn invalid_at(file: FileId, text: &str, at: usize) -> Problem {
    let length = text[at..].chars().next().map_or(0, char::len_utf8);
    let message = if length == 0 { "this JSON object is never closed" } else { "this is not valid JSON" };
    Problem::invalid(Span::new(file, at..at + length), message)
}

/// Builds the well-formed object at `whole`.
fn object(text: &str, whole: Span, dialect: Dialect) -> Result<Document, Problem> {
    let (mut builder, mut at) = (Builder::new(dialect, whole), whole.start as usize);
    while at < whole.end as usize {
        let rest = &text[at..];
        let length = match rest.as_bytes()[0] {
            b'"' => quoted_length(rest),
            b'{' | b'[' | b'}' | b']' | b',' | b':' | b' ' | b'\t' | b'\r' | b'\n' => 1,
            _ => rest.find(|c| matches!(c, ',' | ']' | '}') || SPACE.contains(&c)).unwrap_or(rest.len()),
        };
        let span = Span::new(whole.file, at..at + length);
        match rest.as_bytes()[0] {
            b'{' => builder.open_map(span, true, 0)?,
            b'[' => builder.open_list(span, true, 0)?,
            b'}' | b']' => builder.close(span)?,
            b',' | b':' | b' ' | b'\t' | b'\r' | b'\n' => {}
            _ => builder.scalar(
                scalar(&rest[..length], span, dialect).ok_or_else(|| invalid_at(whole.file, text, at))?,
                0,
            )?,
        }
        at += length;
    }
    let (root, problems) = builder.finish();
    Ok(Document { root, problems, ..Document::new(whole) })
}

fn scalar(written: &str, span: Span, dialect: Dialect) -> Option<Node> {
    if dialect == Dialect::Kustomize && scalar::refused_escape(written).is_some() {
        return None;
    }
    let (data, style) = match serde_json::from_str(written).ok()? {
        Value::String(text) => (Data::String(text.into()), Style::Quoted),
        Value::Bool(value) => (Data::Bool(value), Style::Plain),
        Value::Number(number) => (
            number.as_i64().map_or_else(|| scalar::float(number.as_f64().unwrap_or_default()), Data::Int),
            Style::Plain,
        ),
        _ => (Data::Null, Style::Plain),
    };
    Some(Node::new(data, span, style))
}
