//! Decoded files and places in them.

use std::ops::Range;
use std::sync::OnceLock;

/// The index of a file among the files of one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A range of bytes in the decoded text of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The part of this span at `range`, counted from its start.
    pub fn part(self, range: Range<usize>) -> Self {
        Self { file: self.file, start: self.start + range.start as u32, end: self.start + range.end as u32 }
    }

    pub fn contains(self, other: Self) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }
}

/// A line and a column in characters, both from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// How a file's text was stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
}

/// A file's text, without its byte order mark.
#[derive(Debug)]
pub struct SourceFile {
    pub path: String,
    pub text: String,
    pub encoding: Encoding,
    /// Offsets at which U+FFFD stands for bytes that did not decode.
    pub undecodable: Vec<usize>,
    line_starts: OnceLock<Vec<u32>>,
    /// How many characters start before each multiple of `STRIDE`, for columns in very long lines.
    characters: OnceLock<Vec<usize>>,
}

const STRIDE: usize = 1024;

impl SourceFile {
    pub fn decode(path: impl Into<String>, mut bytes: Vec<u8>) -> Self {
        let (encoding, decoded) = match bytes.as_slice() {
            [0xFF, 0xFE, rest @ ..] => (Encoding::Utf16Le, utf16(rest, u16::from_le_bytes)),
            [0xFE, 0xFF, rest @ ..] => (Encoding::Utf16Be, utf16(rest, u16::from_be_bytes)),
            [0xEF, 0xBB, 0xBF, ..] => (Encoding::Utf8Bom, utf8(bytes.split_off(3))),
            _ => (Encoding::Utf8, utf8(bytes)),
        };
        let replaced = decoded
            .as_ref()
            .err()
            .into_iter()
            .flat_map(|text| text.match_indices(char::REPLACEMENT_CHARACTER));
        let undecodable = replaced.map(|(at, _)| at).collect();
        let (Ok(text) | Err(text)) = decoded;
        Self {
            path: path.into(),
            text,
            encoding,
            undecodable,
            line_starts: OnceLock::new(),
            characters: OnceLock::new(),
        }
    }

    /// `text` in this file's encoding.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let units = || std::iter::once(0xFEFF).chain(text.encode_utf16());
        match self.encoding {
            Encoding::Utf8 => text.into(),
            Encoding::Utf8Bom => format!("\u{FEFF}{text}").into(),
            Encoding::Utf16Le => units().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Be => units().flat_map(u16::to_be_bytes).collect(),
        }
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_of(offset);
        let (start, end) = (self.lines()[line - 1] as usize, self.text.len().min(offset as usize));
        let count = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
        let bytes = self.text.as_bytes();
        if end - start <= STRIDE {
            return Position { line, column: count(&bytes[start..end]) + 1 };
        }
        let totals = self.characters.get_or_init(|| {
            let sums =
                bytes.chunks(STRIDE).scan(0, |sum, chunk| Some(std::mem::replace(sum, *sum + count(chunk))));
            sums.chain([count(bytes)]).collect()
        });
        let before = |at: usize| totals[at / STRIDE] + count(&bytes[at - at % STRIDE..at]);
        Position { line, column: before(end) - before(start) + 1 }
    }

    /// Much faster than `str::contains` on a whole file.
    pub fn contains(&self, text: &str) -> bool {
        memchr::memmem::find(self.text.as_bytes(), text.as_bytes()).is_some()
    }

    /// The line, from 1, that holds `offset`.
    pub fn line_of(&self, offset: u32) -> usize {
        self.lines().partition_point(|&start| start <= offset)
    }

    /// The bytes of a line, without its line end.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start_of =
            |index: usize| self.lines().get(index).map_or(self.text.len(), |&start| start as usize);
        let start = start_of(line - 1);
        start..start + self.text[start..start_of(line)].trim_end_matches(['\n', '\r']).len()
    }

    fn lines(&self) -> &[u32] {
        self.line_starts.get_or_init(|| line_starts(&self.text))
    }
}

/// Where each line starts. LF, CRLF and a lone CR all end a line.
pub(crate) fn line_starts(text: &str) -> Vec<u32> {
    let bytes = text.as_bytes();
    let mut starts = Vec::with_capacity(bytes.len() / 16 + 1);
    starts.push(0);
    for at in memchr::memchr2_iter(b'\n', b'\r', bytes) {
        if bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n') {
            starts.push(at as u32 + 1);
        }
    }
    starts
}

/// The text, as an error if some of it had to be replaced.
fn utf8(bytes: Vec<u8>) -> Result<String, String> {
    String::from_utf8(bytes).map_err(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    const LONE_SURROGATE: u16 = 0xDC00;
    let units: Vec<u16> = bytes.chunks(2).map(|pair| pair.try_into().map_or(LONE_SURROGATE, unit)).collect();
    String::from_utf16(&units).map_err(|_| String::from_utf16_lossy(&units))
}
