//! JSON with spans, one value or several in a row.

use std::ops::Range;

use super::build::Builder;
use super::yaml::quoted_length;
use super::{Dialect, Document, Problem, scalar};
use crate::{Data, FileId, Node, Span, Style, limits};

/// The objects in `body`, or `None` if it does not start with one: then it is for the YAML reader.
pub(super) fn read(file: FileId, text: &str, body: Range<usize>, dialect: Dialect) -> Option<Vec<Document>> {
    let mut reader = Reader { file, text: &text[..body.end], at: body.start, dialect };
    if reader.peek() != Some(b'{') {
        return None;
    }
    let mut documents: Vec<Document> = Vec::new();
    while reader.peek().is_some() {
        let start = reader.at;
        let mut builder = Builder::new(dialect, Span::new(file, start..body.end));
        let outcome =
            if reader.peek() == Some(b'{') { reader.value(&mut builder) } else { Err(reader.unexpected()) };
        let outcome = outcome.and_then(|()| match documents.len() < limits::OBJECTS {
            true => Ok(()),
            false => Err(Problem::invalid(
                Span::new(file, start..start + 1),
                format!("the file has more than {} documents", limits::OBJECTS),
            )),
        });
        let mut document = Document::new(Span::new(file, start..reader.at));
        if let Err(problem) = outcome {
            // YAML has its own reading of a lone object, with comments or bare words.
            if documents.is_empty() || (documents.len() == 1 && text[start..].starts_with('#')) {
                return None;
            }
            documents.push(Document {
                problems: vec![problem],
                ..Document::new(Span::new(file, start..body.end))
            });
            break;
        }
        (document.root, document.problems) = builder.finish();
        if dialect == Dialect::Kustomize && !documents.is_empty() {
            let message = "kustomize reads only the first of several JSON objects; put `---` between them";
            document.problems.push(Problem::dropped(document.span.part(0..1), message));
        }
        documents.push(document);
    }
    Some(documents)
}

struct Reader<'a> {
    file: FileId,
    text: &'a str,
    at: usize,
    dialect: Dialect,
}

impl Reader<'_> {
    /// Recursion is bounded by the builder's limit on depth.
    fn value(&mut self, builder: &mut Builder) -> Result<(), Problem> {
        let closing = match self.peek() {
            Some(b'{') => builder.open_map(self.take(1), true, 0).map(|()| b'}')?,
            Some(b'[') => builder.open_list(self.take(1), true, 0).map(|()| b']')?,
            _ => return builder.scalar(self.scalar()?, 0),
        };
        let mut first = true;
        while self.peek() != Some(closing) {
            if !std::mem::take(&mut first) {
                self.expect(b',')?;
            }
            if closing == b'}' {
                if self.peek() != Some(b'"') {
                    return Err(self.unexpected());
                }
                builder.scalar(self.scalar()?, 0)?;
                self.expect(b':')?;
            }
            self.value(builder)?;
        }
        builder.close(self.take(1))
    }

    fn scalar(&mut self) -> Result<Node, Problem> {
        use serde_json::Value;
        let rest = &self.text[self.at..];
        let (length, style) = match rest.starts_with('"') {
            true => (quoted_length(rest), Style::Quoted),
            false => (rest.find([',', ']', '}', ' ', '\t', '\r', '\n']).unwrap_or(rest.len()), Style::Plain),
        };
        let written = &rest[..length];
        if self.dialect == Dialect::Kustomize && scalar::refused_escape(written).is_some() {
            return Err(self.unexpected());
        }
        let data = match serde_json::from_str(written) {
            Ok(Value::Null) => Data::Null,
            Ok(Value::Bool(value)) => Data::Bool(value),
            Ok(Value::String(text)) => Data::String(text.into()),
            Ok(Value::Number(number)) => {
                number.as_i64().map_or_else(|| scalar::float(number.as_f64().unwrap_or_default()), Data::Int)
            }
            _ => return Err(self.unexpected()),
        };
        Ok(Node::new(data, self.take(length), style))
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        let rest = self.text[self.at..].trim_start_matches([' ', '\t', '\r', '\n']);
        self.at = self.text.len() - rest.len();
        rest.bytes().next()
    }

    fn take(&mut self, length: usize) -> Span {
        self.at += length;
        Span::new(self.file, self.at - length..self.at)
    }

    fn expect(&mut self, byte: u8) -> Result<Span, Problem> {
        if self.peek() == Some(byte) { Ok(self.take(1)) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> Problem {
        let length = self.text[self.at..].chars().next().map_or(0, char::len_utf8);
        let message = if length == 0 { "this JSON object is never closed" } else { "this is not valid JSON" };
        Problem::invalid(Span::new(self.file, self.at..self.at + length), message)
    }
}
