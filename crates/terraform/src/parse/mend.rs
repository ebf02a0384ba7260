//! Finds what Terraform takes and `hcl-edit` does not, in one pass over the text.

use std::ops::Range;

use rustc_hash::FxHashMap;

/// `hcl-edit` gives up soon after this many levels of brackets and operators.
const DEEP: usize = 60;

#[derive(Default)]
pub(super) struct Obstacles {
    /// What Terraform ignores: line breaks and comments directly in `{ for … }`, and each entry of an object whose
    /// key comes again later.
    ignored: Vec<Range<usize>>,
    /// The places at which expressions nest very deeply.
    deep: Vec<usize>,
}

enum Open<'t> {
    Block,
    /// Where the present entry starts, its key once that has ended, and the earlier entries by their keys.
    Object {
        start: usize,
        key: Option<&'t str>,
        entries: FxHashMap<&'t str, Range<usize>>,
    },
    For,
    /// Round or square brackets, or a template's `${` or `%{`.
    Brackets,
    Quotes,
    Heredoc(&'t str),
}

struct Scanner<'t> {
    text: &'t str,
    at: usize,
    /// What is open, each with the number of operators in its present expression.
    open: Vec<(Open<'t>, usize)>,
    /// The number of all of those together.
    depth: usize,
    /// The last byte of code that was not white space.
    previous: u8,
    found: Obstacles,
}

impl Obstacles {
    pub fn find(text: &str) -> Self {
        let mut scanner =
            Scanner { text, at: 0, open: Vec::new(), depth: 0, previous: b'\n', found: Self::default() };
        scanner.push(Open::Block);
        while scanner.at < text.len() {
            match scanner.open.last() {
                Some((Open::Quotes, _)) => scanner.in_quotes(),
                Some(&(Open::Heredoc(end), _)) => scanner.in_heredoc(end),
                _ => scanner.in_code(),
            }
        }
        scanner.found
    }

    /// `text` with spaces for what Terraform ignores, so that no other byte moves.
    pub fn blank(&self, text: &str) -> Option<String> {
        let mut bytes = (!self.ignored.is_empty()).then(|| text.as_bytes().to_vec())?;
        self.ignored.iter().for_each(|range| bytes[range.clone()].fill(b' '));
        String::from_utf8(bytes).ok()
    }

    /// Whether the text nests very deeply, up to the end of the line at `offset`.
    pub fn is_deep_before(&self, text: &str, offset: usize) -> bool {
        let end = text[offset..].find('\n').map_or(text.len(), |length| offset + length);
        self.deep.first().is_some_and(|&at| at <= end)
    }
}

impl<'t> Scanner<'t> {
    fn rest(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The rest of the line, without its end.
    fn line(&self) -> &'t str {
        self.text.get(self.at..).and_then(|rest| rest.split('\n').next()).unwrap_or_default()
    }

    fn push(&mut self, open: Open<'t>) {
        self.open.push((open, 0));
        self.deepen();
    }

    fn deepen(&mut self) {
        self.depth += 1;
        self.found.deep.extend((self.depth == DEEP).then_some(self.at));
    }

    fn pop(&mut self) {
        if self.open.len() > 1 {
            self.end_entry(self.at);
            self.open.pop();
            self.depth -= 1;
        }
    }

    fn in_template(&mut self) {
        self.at += match self.rest() {
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
            [mark @ (b'$' | b'%'), b'{', inside @ ..] => {
                // A directive nests what follows it, up to its end.
                let word = inside.strip_prefix(b"~").unwrap_or(inside).trim_ascii_start();
                if *mark == b'%' && (word.starts_with(b"if") || word.starts_with(b"for")) {
                    self.count_operator();
                } else if *mark == b'%' && word.starts_with(b"end") {
                    self.end_entry(self.at);
                }
                self.push(Open::Brackets);
                self.previous = b'{';
                2
            }
            _ => 1,
        };
    }

    fn in_quotes(&mut self) {
        match self.rest() {
            [b'\\', _, ..] => self.at += 2,
            [b'"' | b'\n', ..] => {
                self.pop();
                (self.at, self.previous) = (self.at + 1, b'"');
            }
            _ => self.in_template(),
        }
    }

    fn in_heredoc(&mut self, end: &str) {
        if self.text.as_bytes()[self.at - 1] != b'\n' || self.line().trim() != end {
            return self.in_template();
        }
        self.pop();
        // The line break after the closing word belongs to the heredoc.
        self.at = self.text.len().min(self.at + self.line().len() + 1);
        self.end_entry(self.at);
    }

    fn in_code(&mut self) {
        let (start, rest) = (self.at, self.rest());
        let is_in_for = matches!(self.open.last(), Some((Open::For, _)));
        let mut length = 1;
        match rest {
            [b' ' | b'\t', ..] => return self.at += 1,
            [b'/', b'*', ..] => {
                return self.at =
                    self.text[start + 2..].find("*/").map_or(self.text.len(), |at| start + at + 4);
            }
            [b'#', ..] | [b'/', b'/', ..] | [b'\r' | b'\n', ..] => {
                self.at += if rest[0] == b'\n' { 1 } else { self.line().len() };
                if is_in_for {
                    self.found.ignored.push(start..self.at);
                } else if rest[0] == b'\n' && !matches!(self.open.last(), Some((Open::Brackets, _))) {
                    self.end_entry(self.at);
                }
                return;
            }
            [b',', ..] => self.end_entry(start + 1),
            [b'"', ..] => self.push(Open::Quotes),
            [b'<', b'<', ..] => {
                self.push(Open::Heredoc(self.line().trim_start_matches(['<', '-']).trim()));
                length = self.line().len();
            }
            [b'(' | b'[', ..] => self.push(Open::Brackets),
            [b'{', ..] => self.push(self.brace()),
            [b')' | b']' | b'}', ..] => self.pop(),
            [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] => {
                self.count_operator();
                length = 2;
            }
            [b'=' | b':', ..] => self.end_key(),
            [b'+' | b'-' | b'*' | b'/' | b'%' | b'?' | b'!' | b'<' | b'>', ..] => self.count_operator(),
            _ => {}
        }
        (self.at, self.previous) = (start + length, rest[0]);
    }

    /// What the `{` at the present place opens.
    fn brace(&self) -> Open<'t> {
        let is_in_body = matches!(self.open.last(), Some((Open::Block, _)));
        if is_in_body && !b"=?:".contains(&self.previous) {
            return Open::Block;
        }
        let mut inside = self.text[self.at + 1..].trim_start();
        while inside.starts_with('#') || inside.starts_with("//") {
            inside = inside.split_once('\n').map_or("", |(_, next)| next.trim_start());
        }
        let after_for = inside.strip_prefix("for").filter(|rest| rest.starts_with(char::is_whitespace));
        match after_for.is_some_and(|rest| !rest.trim_start().starts_with(['=', ':'])) {
            true => Open::For,
            false => Open::Object { start: self.at + 1, key: None, entries: FxHashMap::default() },
        }
    }

    fn count_operator(&mut self) {
        self.open.last_mut().into_iter().for_each(|(_, operators)| *operators += 1);
        self.deepen();
    }

    fn end_key(&mut self) {
        if let Some((Open::Object { start, key: key @ None, .. }, _)) = self.open.last_mut() {
            *key = Some(self.text[*start..self.at].trim().trim_matches('"'));
        }
    }

    /// Ends the present expression, and the entry of an object that it is in, at `end`.
    fn end_entry(&mut self, end: usize) {
        let Some((open, operators)) = self.open.last_mut() else { return };
        self.depth -= std::mem::take(operators);
        if let Open::Object { start, key, entries } = open {
            let entry = std::mem::replace(start, end)..end;
            self.found.ignored.extend(key.take().and_then(|key| entries.insert(key, entry)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mended(text: &str) -> Option<String> {
        Obstacles::find(text).blank(text)
    }

    #[test]
    fn only_breaks_directly_in_a_for_are_blanked() {
        let text = "a = {\n for k in x : # é }\n k => {\n b = \"}#\"\n }\n}\nc = 1\n";
        assert_eq!(mended(text).unwrap(), "a = {  for k in x :         k => {\n b = \"}#\"\n } }\nc = 1\n");
    }

    #[test]
    fn the_last_of_two_entries_with_one_key_stays() {
        assert_eq!(mended("a = {k = 1, j = 2, \"k\" = 3}\n").unwrap(), "a = {       j = 2, \"k\" = 3}\n");
    }

    #[test]
    fn blocks_strings_and_heredocs_are_left_alone() {
        for text in [
            "b {\n k = 1\n k = 2\n}\n",
            "a = \"{ for x\"\n",
            "a = <<E\n{ for x in\n y }\nE\n",
            "a = {\n for = 1\n}\n",
        ] {
            assert_eq!(mended(text), None, "{text}");
        }
    }
}
