//! Undoes one encoding at a time, wherever in a text it starts. A wrong guess only gives noise.

use std::io::Read;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use flate2::bufread::{GzDecoder, ZlibDecoder};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);
/// A shorter stretch has no room for a key's id.
const SHORTEST_ENCODED: usize = 20;
const GZIP: &[u8] = b"\x1f\x8b\x08";
/// An object in a cluster has at most about 1.5 MiB, and text compresses to about a tenth.
pub(crate) const LARGEST_INFLATED: usize = 64 << 20;

/// `text` without what may interrupt an id or its encoding: white space, the zeros of UTF-16, and the
/// escapes of JSON and of URLs, however often they were applied.
pub(crate) fn joined(text: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(text.len());
    let mut rest = text;
    while let [first, after @ ..] = rest {
        let (byte, unread) = match (first, after) {
            (b'\\', [b'n' | b'r' | b't', unread @ ..]) => (b' ', unread),
            (b'\\', [b'u', b'0', b'0', digits @ ..]) => hex_byte(digits).unwrap_or((b' ', after)),
            (b'\\', _) => (b' ', after),
            (b'%', _) => percent_escape(after),
            _ => (*first, after),
        };
        if byte != 0 && !byte.is_ascii_whitespace() {
            joined.push(byte);
        }
        rest = unread;
    }
    joined
}

/// The byte that the text after a `%` stands for, and the rest. `%252F` is `%2F` escaped again.
fn percent_escape(mut rest: &[u8]) -> (u8, &[u8]) {
    loop {
        match hex_byte(rest) {
            Some((b'%', unread)) => rest = unread,
            other => return other.unwrap_or((b'%', rest)),
        }
    }
}

fn hex_byte(text: &[u8]) -> Option<(u8, &[u8])> {
    let [high, low, rest @ ..] = text else { return None };
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    Some(((digit(high)? * 16 + digit(low)?) as u8, rest))
}

/// Each stretch of base64, in either alphabet, read from each of its first four characters: other
/// words may run into its start.
pub(crate) fn base64_readings(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let stretches = text.split(|byte| !(byte.is_ascii_alphanumeric() || b"+/-_".contains(byte)));
    stretches.filter(|stretch| stretch.len() >= SHORTEST_ENCODED).flat_map(|stretch| {
        let standard = |&byte: &u8| match byte {
            b'-' => b'+',
            b'_' => b'/',
            other => other,
        };
        let stretch: Vec<u8> = stretch.iter().map(standard).collect();
        (0..4).filter_map(move |start| {
            let digits = &stretch[start..];
            // One digit alone is less than a byte.
            BASE64.decode(&digits[..digits.len() - usize::from(digits.len() % 4 == 1)]).ok()
        })
    })
}

/// Each stretch of hexadecimal digits, read from its first and from its second.
pub(crate) fn hex_readings(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let stretches =
        text.split(|byte| !byte.is_ascii_hexdigit()).filter(|stretch| stretch.len() >= SHORTEST_ENCODED);
    let decode = |digits: &[u8]| digits.chunks(2).filter_map(|pair| Some(hex_byte(pair)?.0)).collect();
    stretches.flat_map(move |stretch| [decode(stretch), decode(&stretch[1..])])
}

/// Where a gzip stream may start, and the very start if that is a zlib header.
pub(crate) fn compressed_starts(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let is_zlib = matches!(bytes, [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..]);
    is_zlib.then_some(0).into_iter().chain(memchr::memmem::find_iter(bytes, GZIP))
}

/// As much of a compressed stream as is sound, or `None` if that is more than [`LARGEST_INFLATED`].
pub(crate) fn inflated(stream: &[u8]) -> Option<Vec<u8>> {
    let decoder: Box<dyn Read> = if stream.starts_with(GZIP) {
        Box::new(GzDecoder::new(stream))
    } else {
        Box::new(ZlibDecoder::new(stream))
    };
    let mut bytes = Vec::new();
    // What came before a fault is kept.
    _ = decoder.take(LARGEST_INFLATED as u64 + 1).read_to_end(&mut bytes);
    (bytes.len() <= LARGEST_INFLATED).then_some(bytes)
}
