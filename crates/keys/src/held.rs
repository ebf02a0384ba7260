//! Searches the input for the ids of keys, through any encodings that wrap them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use aho_corasick::AhoCorasick;

use crate::encodings;

/// Google's ids have 40 characters. A much shorter one could be in any text by chance, so it counts
/// only in a key file or in a key's full name.
const SHORTEST_BARE_ID: usize = 16;
/// A Helm release's Secret has three encodings, and a registry's password in one of its manifests three more.
const MOST_ENCODINGS: usize = 24;
/// The bytes that may be searched in all: this many, and [`GROWTH`] for each byte of the input.
const ALLOWANCE: usize = 256 << 20;
const GROWTH: usize = 200;
/// What starting to unpack a stream counts as, in bytes.
const COST_OF_A_STREAM: usize = 64 << 10;

/// A part of the input that may hold a key.
pub(crate) struct Holder {
    /// What a report calls it.
    pub label: String,
    pub text: String,
}

impl fmt::Debug for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

#[derive(Default)]
pub(crate) struct Held {
    /// By a key's id, the holders of its key file.
    pub key_files: BTreeMap<String, BTreeSet<String>>,
    /// The accounts of those key files.
    pub emails: BTreeSet<String>,
    /// By a key's id, the first holder that has the id in any form.
    pub mentions: BTreeMap<String, String>,
    /// The first holder that could not be searched to its end.
    pub unsearched: Option<String>,
}

pub(crate) fn find(holders: &[Holder], ids: &[&String]) -> Result<Held, String> {
    let patterns = ids
        .iter()
        .map(|id| if id.len() < SHORTEST_BARE_ID { format!("/keys/{id}\"") } else { id.to_string() });
    let matcher = AhoCorasick::builder().ascii_case_insensitive(true).build(patterns);
    let matcher = matcher.map_err(|error| format!("there are too many keys to search for: {error}"))?;
    let size: usize = holders.iter().map(|holder| holder.text.len()).sum();
    let room = size.saturating_mul(GROWTH).saturating_add(ALLOWANCE);
    let mut search = Search { ids, matcher, room, held: Held::default() };
    for holder in holders {
        if search.layer(&holder.label, holder.text.as_bytes(), 0).is_none() {
            search.held.unsearched.get_or_insert_with(|| holder.label.clone());
        }
    }
    Ok(search.held)
}

struct Search<'s> {
    ids: &'s [&'s String],
    /// It has one pattern for each of `ids`.
    matcher: AhoCorasick,
    /// How many more bytes may be searched.
    room: usize,
    held: Held,
}

impl Search<'_> {
    /// Searches `bytes`, which were under `depth` encodings, and all that they encode. `None` is a limit.
    fn layer(&mut self, holder: &str, bytes: &[u8], depth: usize) -> Option<()> {
        self.room = self.room.checked_sub(bytes.len()).filter(|_| depth <= MOST_ENCODINGS)?;
        let joined = encodings::joined(bytes);
        for found in [bytes, &joined].into_iter().flat_map(|text| self.matcher.find_overlapping_iter(text)) {
            self.held.mentions.entry(self.ids[found.pattern()].clone()).or_insert_with(|| holder.into());
        }
        if memchr::memmem::find(&joined, b"private_key_id").is_some() {
            // UTF-16, as PowerShell writes files, is ASCII between zeros.
            self.key_files(holder, &String::from_utf8_lossy(bytes).replace('\0', ""));
        }
        for start in encodings::compressed_starts(bytes) {
            self.room = self.room.checked_sub(COST_OF_A_STREAM)?;
            let Some(inflated) = encodings::inflated(&bytes[start..]) else {
                self.room = self.room.saturating_sub(encodings::LARGEST_INFLATED);
                return None;
            };
            self.layer(holder, &inflated, depth + 1)?;
        }
        for decoded in encodings::base64_readings(&joined).chain(encodings::hex_readings(&joined)) {
            self.layer(holder, &decoded, depth + 1)?;
        }
        Some(())
    }

    fn key_files(&mut self, holder: &str, text: &str) {
        for id in values(text, "private_key_id") {
            self.held.key_files.entry(id.into()).or_default().insert(holder.into());
        }
        self.held.emails.extend(values(text, "client_email").map(str::to_lowercase));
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
