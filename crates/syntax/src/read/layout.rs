//! Rewrites layouts that kubectl and kustomize accept and yaml-rust2 refuses, and maps positions back.
//!
//! Nearly all are about white space: brackets and quotes continued left of their key, tabs, and a
//! comment with no space before it. The value that is read does not change.

use std::borrow::Cow;

use super::yaml::quoted_length;

pub(super) struct Layout<'a> {
    text: Cow<'a, str>,
    /// For each change: where it starts and ends in the new text, and where it ends in the original.
    changes: Vec<(usize, usize, usize)>,
}

impl<'a> Layout<'a> {
    pub fn unchanged(text: &'a str) -> Self {
        Self { text: text.into(), changes: Vec::new() }
    }

    pub fn normalised(text: &'a str) -> Self {
        let mut lexer = Lexer { text, at: 0, copied: 0, parent: 0, out: String::new(), changes: Vec::new() };
        lexer.document();
        lexer.out.push_str(&text[lexer.copied..]);
        Self { text: lexer.out.into(), changes: lexer.changes }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_changed(&self) -> bool {
        !self.changes.is_empty()
    }

    /// The offset in the original text that `offset` came from.
    pub fn original(&self, offset: usize) -> usize {
        match self.changes.partition_point(|&(start, ..)| start < offset).checked_sub(1) {
            Some(index) => self.changes[index].2 + offset.saturating_sub(self.changes[index].1),
            None => offset,
        }
    }
}

const NEXT_LINE: &str = "\u{85}";
/// Padding is capped so that the text cannot grow by more than a constant factor.
const MAX_PADDING: usize = 200;

/// Knows just enough YAML to tell where quotes, brackets and block scalars start.
struct Lexer<'a> {
    text: &'a str,
    at: usize,
    copied: usize,
    /// The column of the key or dash that owns the current value.
    parent: usize,
    out: String,
    changes: Vec<(usize, usize, usize)>,
}

impl Lexer<'_> {
    fn document(&mut self) {
        // Set inside a block or plain scalar, whose deeper lines are only text.
        let mut in_text = false;
        while self.at < self.text.len() {
            let line = self.at;
            self.skip(|byte| byte == b' ');
            let blank = matches!(self.peek(0), b'\n' | b'\r');
            if !(blank || (in_text && self.at - line > self.parent)) {
                in_text = self.line(line);
            }
            self.skip(|byte| byte != b'\n');
            self.at += 1;
        }
    }

    /// Walks the tokens of a line in block context. Tells whether deeper lines continue a scalar.
    fn line(&mut self, line: usize) -> bool {
        let mut node = None;
        loop {
            self.skip(|byte| byte == b' ');
            let column = self.at - line;
            match self.peek(0) {
                b'\n' | b'\r' | b'#' => return false,
                b'\t' => self.at += 1,
                b'-' | b'?' if self.blank(1) => {
                    self.parent = column;
                    self.at += 1;
                }
                b':' if self.blank(1) => {
                    self.parent = node.take().unwrap_or(column);
                    self.at += 1;
                    self.untab();
                }
                b'|' | b'>' => {
                    self.skip(|byte| b"|>+-".contains(&byte) || byte.is_ascii_digit());
                    self.space_before(b'#');
                    return true;
                }
                first => {
                    node.get_or_insert(column);
                    match first {
                        b'&' | b'!' => self.skip(|byte| !byte.is_ascii_whitespace()),
                        b'*' => self.alias(),
                        b'"' | b'\'' => self.quoted(),
                        b'[' | b'{' => self.flow(),
                        _ => {
                            self.plain(b"");
                            if self.peek(0) != b':' {
                                return true;
                            }
                        }
                    }
                }
            }
        }
    }

    fn flow(&mut self) {
        let mut depth = 0;
        while self.at < self.text.len() {
            match self.peek(0) {
                b'[' | b'{' => {
                    depth += 1;
                    self.at += 1;
                }
                b']' | b'}' => {
                    depth -= 1;
                    self.at += 1;
                    self.space_before(b'#');
                    if depth == 0 {
                        return;
                    }
                }
                b',' => {
                    self.at += 1;
                    self.space_before(b'#');
                }
                b'\n' => self.line_break(),
                b':' | b' ' | b'\t' | b'\r' => {
                    self.at += 1;
                    self.untab();
                }
                b'#' => self.skip(|byte| byte != b'\n'),
                b'"' | b'\'' => self.quoted(),
                b'*' => self.alias(),
                b'&' | b'!' => self.skip(|byte| !byte.is_ascii_whitespace() && !b",]}".contains(&byte)),
                b'-' if b",]}".contains(&self.peek(1)) => self.replace(1, "'-'"),
                _ => self.plain(b",[]{}"),
            }
        }
    }

    fn quoted(&mut self) {
        let double = self.peek(0) == b'"';
        let end = self.at + quoted_length(&self.text[self.at..]);
        while self.at < end {
            match (self.peek(0), self.peek(1)) {
                (b'\n', _) => self.line_break(),
                (b'\\', b'\'') if double => self.replace(2, "'"),
                (b'\\', b'\\') if double => self.at += 2,
                _ if self.text.as_bytes()[self.at..].starts_with(NEXT_LINE.as_bytes()) => {
                    self.replace(NEXT_LINE.len(), &format!("\n{}", self.padding()));
                }
                _ => self.at += 1,
            }
        }
        self.space_before(b'#');
    }

    fn plain(&mut self, stops: &[u8]) {
        self.at += 1;
        while !(matches!(self.peek(0), b'\n' | b'\r')
            || stops.contains(&self.peek(0))
            || (self.peek(0) == b':' && self.blank(1))
            || (self.blank(0) && self.peek(1) == b'#'))
        {
            self.at += 1;
        }
    }

    fn alias(&mut self) {
        self.at += 1;
        self.skip(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_');
        self.space_before(b':');
    }

    fn line_break(&mut self) {
        self.at += 1;
        self.replace(0, &self.padding());
        self.untab();
    }

    fn padding(&self) -> String {
        " ".repeat((self.parent + 2).min(MAX_PADDING))
    }

    fn untab(&mut self) {
        while matches!(self.peek(0), b' ' | b'\t') {
            if self.peek(0) == b'\t' { self.replace(1, " ") } else { self.at += 1 }
        }
    }

    fn space_before(&mut self, byte: u8) {
        if self.peek(0) == byte {
            self.replace(0, " ");
        }
    }

    fn replace(&mut self, length: usize, with: &str) {
        self.out.push_str(&self.text[self.copied..self.at]);
        let start = self.out.len();
        self.out.push_str(with);
        self.at += length;
        self.copied = self.at;
        self.changes.push((start, self.out.len(), self.at));
    }

    /// The byte `ahead` of the cursor; the end of the text reads as a line end.
    fn peek(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(b'\n')
    }

    fn blank(&self, ahead: usize) -> bool {
        self.peek(ahead).is_ascii_whitespace()
    }

    fn skip(&mut self, wanted: impl Fn(u8) -> bool) {
        while self.at < self.text.len() && wanted(self.peek(0)) {
            self.at += 1;
        }
    }
}
