//! Drives yaml-rust2 over one document and turns its marks into byte spans.

use std::ops::Range;

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{Marker, ScanError, TScalarStyle};

use super::build::Builder;
use super::layout::Layout;
use super::{Dialect, Document, Problem, gaps, scalar};
use crate::source::line_starts;
use crate::{Data, FileId, Node, Span, Style};

pub(super) fn read(file: FileId, text: &str, body: Range<usize>, dialect: Dialect) -> Document {
    let whole = Span::new(file, body.clone());
    let text = &text[body];
    let mut document = Document::new(whole);
    let parsed = forbidden_character(text, whole).and_then(|()| {
        let attempt = |layout: &Layout<'_>| Reader::new(layout, whole, dialect).run();
        if !text.is_ascii() && text.contains('\u{85}') {
            return attempt(&Layout::normalised(text));
        }
        attempt(&Layout::unchanged(text)).or_else(|problem| match Layout::normalised(text) {
            layout if layout.is_changed() => attempt(&layout),
            _ => Err(problem),
        })
    });
    match parsed.and_then(|parsed| Ok((gaps::scan(text, whole, &parsed.scalars)?, parsed))) {
        Ok((comments, parsed)) => {
            document.root = parsed.root.filter(|root| !root.is_null());
            document.comments = comments;
            document.problems = parsed.problems;
        }
        Err(problem) => document.problems.push(problem),
    }
    document
}

fn forbidden_character(text: &str, whole: Span) -> Result<(), Problem> {
    // A fold has no early exit, and so is vectorised.
    if text.bytes().fold(true, |plain, byte| plain & (matches!(byte, b' '..=b'~') | (byte == b'\n'))) {
        return Ok(());
    }
    let forbidden = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\r' | '\t' | '\u{85}'))
            || matches!(c, '\u{FFFE}' | '\u{FFFF}')
    };
    let Some((at, c)) = text.char_indices().find(|&(_, c)| forbidden(c)) else { return Ok(()) };
    let hint = if c == '\0' { "; if this is UTF-16 without a byte order mark, save it as UTF-8" } else { "" };
    let message = format!("YAML does not allow the control character U+{:04X}{hint}", u32::from(c));
    Err(Problem::invalid(whole.part(at..at + c.len_utf8()), message))
}

struct Parsed {
    root: Option<Node>,
    scalars: Vec<Span>,
    problems: Vec<Problem>,
}

struct Reader<'a> {
    layout: &'a Layout<'a>,
    text: &'a str,
    whole: Span,
    dialect: Dialect,
    lines: Vec<u32>,
    ascii: bool,
    /// The last mark resolved, as line, column and offset, so that a long line is walked once.
    cursor: (usize, usize, usize),
    builder: Builder,
    scalars: Vec<Span>,
}

impl<'a> Reader<'a> {
    fn new(layout: &'a Layout<'a>, whole: Span, dialect: Dialect) -> Self {
        let text = layout.text();
        Self {
            layout,
            text,
            whole,
            dialect,
            lines: line_starts(text),
            ascii: text.is_ascii(),
            cursor: (0, 0, 0),
            builder: Builder::new(dialect, whole),
            scalars: Vec::with_capacity(text.len().min(4096) / 8),
        }
    }

    fn run(mut self) -> Result<Parsed, Problem> {
        let mut parser = Parser::new_from_str(self.text);
        let mut documents = 0;
        loop {
            let (event, mark) = parser.next_token().map_err(|error| self.explain(&error))?;
            let at = self.offset(mark);
            match event {
                Event::StreamEnd => break,
                Event::DocumentStart => {
                    documents += 1;
                    if documents > 1 {
                        let message = match self.text[..at].ends_with('\r') {
                            true => {
                                "lines end in a bare CR, so this `---` separates nothing; save the file with LF"
                            }
                            false => "a second document starts here, but not after a line `---`",
                        };
                        return Err(Problem::invalid(self.character(at), message));
                    }
                }
                Event::Scalar(value, style, anchor, tag) => {
                    let tag = tag.filter(|tag| matches!(&*tag.handle, "!!" | "tag:yaml.org,2002:"));
                    let node = self.scalar(value, style, at, tag.as_ref().map(|tag| &*tag.suffix))?;
                    self.builder.scalar(node, anchor)?;
                }
                Event::Alias(anchor) => {
                    let name = self.text[at..].find(|c: char| c.is_whitespace() || ",]}".contains(c));
                    self.builder
                        .alias(anchor, self.span(at..name.map_or(self.text.len(), |end| at + end)))?;
                }
                Event::SequenceStart(anchor, _) => {
                    self.builder.open_list(self.character(at), self.text[at..].starts_with('['), anchor)?;
                }
                Event::MappingStart(anchor, _) => {
                    self.builder.open_map(self.character(at), self.text[at..].starts_with('{'), anchor)?;
                }
                Event::SequenceEnd | Event::MappingEnd => {
                    // After a trailing comma the mark is on the comma.
                    let closing =
                        self.builder.in_brackets().then(|| self.text[at..].find([']', '}'])).flatten();
                    self.builder.close(self.character(at + closing.unwrap_or(0)))?;
                }
                Event::Nothing | Event::StreamStart | Event::DocumentEnd => {}
            }
        }
        let (root, problems) = self.builder.finish();
        Ok(Parsed { root, scalars: self.scalars, problems })
    }

    fn scalar(
        &mut self,
        mut value: String,
        style: TScalarStyle,
        at: usize,
        tag: Option<&str>,
    ) -> Result<Node, Problem> {
        let rest = &self.text[at..];
        let (length, written) = match style {
            TScalarStyle::Plain if value.is_empty() => {
                // kustomize writes a value that is left out inside brackets back as `''`.
                let in_brackets = self.dialect == Dialect::Kustomize && self.builder.in_flow();
                let data =
                    if tag == Some("str") || in_brackets { Data::String("".into()) } else { Data::Null };
                return Ok(Node::new(data, self.builder.empty_span(), Style::Derived));
            }
            TScalarStyle::Plain => (folded_length(rest, &value), Style::Plain),
            TScalarStyle::SingleQuoted | TScalarStyle::DoubleQuoted => (quoted_length(rest), Style::Quoted),
            TScalarStyle::Literal | TScalarStyle::Folded => (folded_length(rest, &value), Style::Block),
        };
        let span = self.span(at..at + length);
        self.scalars.push(span);
        let refuse = |message: String| Problem::invalid(span, message);

        if style == TScalarStyle::DoubleQuoted
            && let Some(escape) = scalar::refused_escape(&rest[..length])
        {
            return Err(refuse(format!("kubectl and kustomize refuse the escape `{escape}` in YAML")));
        }
        if written == Style::Plain && self.builder.in_flow() && value.contains('?') {
            return Err(refuse("a value with `?` needs quotes inside `[ ]` or `{ }`".into()));
        }
        if written == Style::Block {
            // kubectl ends the last line itself; kustomize takes the file as it is.
            if self.dialect == Dialect::Kustomize && length == rest.len() && value.ends_with('\n') {
                value.pop();
            }
            if deeper_blank_line(&self.text[..at])
                && length > 0
                && !value.trim_start_matches('\n').starts_with(' ')
            {
                return Err(refuse("a blank line above is indented deeper than this block's text".into()));
            }
        }
        let quotes = usize::from(written == Style::Quoted);
        let verbatim = span.range().len() == length && rest.get(quotes..length - quotes) == Some(&value);
        let data = scalar::resolve(value, written == Style::Plain, tag, self.dialect).map_err(refuse)?;
        Ok(Node::new(data, span, if verbatim { written } else { Style::Block }))
    }

    /// Only a mark's line and column are reliable; its index is neither bytes nor characters.
    fn offset(&mut self, mark: Marker) -> usize {
        let Some(&start) = self.lines.get(mark.line().saturating_sub(1)) else { return self.text.len() };
        if self.ascii {
            return (start as usize + mark.col()).min(self.text.len());
        }
        let (column, from) = match self.cursor {
            (line, column, offset) if line == mark.line() => (column, offset),
            _ => (0, start as usize),
        };
        let offset = if mark.col() >= column {
            self.text[from..]
                .char_indices()
                .nth(mark.col() - column)
                .map_or(self.text.len(), |(at, _)| from + at)
        } else {
            self.text[..from].char_indices().nth_back(column - mark.col() - 1).map_or(0, |(at, _)| at)
        };
        self.cursor = (mark.line(), mark.col(), offset);
        offset
    }

    fn span(&self, range: Range<usize>) -> Span {
        self.whole.part(self.layout.original(range.start)..self.layout.original(range.end))
    }

    fn character(&self, at: usize) -> Span {
        self.span(at..at + self.text[at..].chars().next().map_or(0, char::len_utf8))
    }

    fn explain(&mut self, error: &ScanError) -> Problem {
        let mut at = self.offset(*error.marker());
        let info = error.info();
        if info.starts_with("simple key expect") || at >= self.text.trim_end().len() {
            // The parser notices these only after the line at fault.
            at = self.text[..at].trim_end().char_indices().next_back().map_or(0, |(at, _)| at);
        }
        let line = self.text[..at].rfind('\n').map_or(0, |end| end + 1);
        let line = self.text[line..].lines().next().unwrap_or_default();
        let message = match info {
            _ if line.starts_with("<<<<<<<") || line.starts_with("=======") => {
                "a merge conflict is unresolved"
            }
            _ if line.starts_with('%') => "kubectl and kustomize do not read `%` directives",
            _ if info.contains("tab") || line.starts_with('\t') => "YAML cannot be indented with tabs",
            _ if line.contains('\u{A0}') || self.text.contains(":\u{A0}") => {
                "a no-break space stands where YAML needs a plain one"
            }
            _ if line.starts_with("```") || self.text.starts_with("```") => {
                "a Markdown fence is not YAML; remove it"
            }
            _ if info.contains("unknown anchor") => "this alias has no anchor earlier in its document",
            _ if info.contains("recursion limit") => "collections nest too deeply",
            _ if info.contains("quoted scalar, found unexpected") => "this quote is never closed",
            _ if info.starts_with("simple key expect") => {
                "expected `key: value`, with a space after the colon"
            }
            _ if info.starts_with("mapping values are not") => {
                "unexpected `:`; check the indentation, or quote a value that holds `: `"
            }
            _ if info.contains("expected key") || info.contains("expected '-'") => {
                "this does not line up with the entries above it, or follows a finished value"
            }
            _ => info,
        };
        Problem::invalid(self.character(at), message)
    }
}

/// How many bytes of `text` spell `value`, given that only white space differs.
fn folded_length(text: &str, value: &str) -> usize {
    let blank = |byte: &u8| matches!(byte, b' ' | b'\t' | b'\n' | b'\r');
    if !value.ends_with('\n') && text.starts_with(value) {
        return value.len();
    }
    let Some(last) = value.bytes().filter(|byte| !blank(byte)).count().checked_sub(1) else { return 0 };
    text.bytes().enumerate().filter(|(_, byte)| !blank(byte)).nth(last).map_or(text.len(), |(at, _)| at + 1)
}

/// The length of the quoted scalar that starts `text`, with its quotes.
pub(super) fn quoted_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 1;
    while let Some(&byte) = bytes.get(at) {
        match (bytes[0], byte) {
            (b'"', b'\\') => at += 2,
            (b'\'', b'\'') if bytes.get(at + 1) == Some(&b'\'') => at += 2,
            (quote, _) if quote == byte => return at + 1,
            _ => at += 1,
        }
    }
    text.len()
}

/// Whether a blank line between a block's header and its text is indented deeper than the text.
fn deeper_blank_line(before: &str) -> bool {
    let mut lines = before.rsplit('\n').map(|line| line.trim_end_matches('\r'));
    let indent = lines.next().map_or(0, str::len);
    lines.take_while(|line| line.bytes().all(|byte| byte == b' ')).any(|line| line.len() > indent)
}
