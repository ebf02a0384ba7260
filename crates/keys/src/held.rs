//! Finds key files inside other text, such as a Secret's entry or a Docker configuration in one.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);
/// A registry's password can be a key in base64, in an `auth` in base64, in a Secret in base64.
const MOST_ENCODINGS: usize = 4;
const SHORTEST_ENCODED: usize = 32;

#[derive(Default)]
pub(crate) struct Held {
    pub ids: Vec<String>,
    pub emails: Vec<String>,
}

pub(crate) fn find(text: &str) -> Held {
    let mut held = Held::default();
    search(text, MOST_ENCODINGS, &mut held);
    held
}

fn search(text: &str, encodings: usize, held: &mut Held) {
    held.ids.extend(values(text, "private_key_id").map(String::from));
    held.emails.extend(values(text, "client_email").map(str::to_lowercase));
    if encodings == 0 {
        return;
    }
    // `base64` wraps its lines.
    let unwrapped = text.replace(['\r', '\n'], "");
    let words = unwrapped.split(|c: char| !(c.is_ascii_alphanumeric() || c == '+' || c == '/'));
    for decoded in
        words.filter(|word| word.len() >= SHORTEST_ENCODED).filter_map(|word| BASE64.decode(word).ok())
    {
        // UTF-16, as PowerShell writes files, is ASCII between zeros.
        search(&String::from_utf8_lossy(&decoded).replace('\0', ""), encodings - 1, held);
    }
}

/// What follows each `field`, however the JSON around it is quoted or escaped.
fn values<'a>(text: &'a str, field: &'a str) -> impl Iterator<Item = &'a str> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "@.-_".contains(c);
    let value = move |rest: &'a str| {
        rest.trim_start_matches(|c: char| "\\\"':= \t".contains(c)).split(|c| !is_part(c)).next()
    };
    text.split(field).skip(1).filter_map(value).filter(|value| !value.is_empty())
}
