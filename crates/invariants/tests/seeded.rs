//! Each invariant, on its seeds and on seeded changes to them.
#![allow(clippy::disallowed_methods)]

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

const PIECES: &[&str] = &[
    "",
    "\n",
    "\r\n",
    " ",
    "\t",
    "é",
    "\u{1b}",
    "\u{9b}",
    "\"",
    "'",
    "\\",
    "#",
    ":",
    "- ",
    ",",
    "[",
    "]",
    "{",
    "}",
    "(",
    ")",
    "${",
    "&a ",
    "*a",
    "|",
    "---\n",
    "null",
    "-1",
    "99999999999999999999",
    "/",
    "@",
    ".",
    "~>",
    "..",
];

/// Each change replaces a few bytes of a seed with a piece, or with other bytes of it.
fn hold(target: &str, invariant: fn(&[u8]), cases: u32) {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(target);
    let mut seeds: Vec<Vec<u8>> =
        folder.read_dir().unwrap().map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    seeds.sort();
    seeds.iter().for_each(|seed| invariant(seed));

    let change = (
        any::<Index>(),
        0..6_usize,
        prop::sample::select(PIECES),
        prop::option::weighted(0.3, any::<Index>()),
    );
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let outcome = TestRunner::new(config).run(
        &(any::<Index>(), prop::collection::vec(change, 1..4)),
        |(seed, changes)| {
            let mut data = seed.get(&seeds).clone();
            for (at, length, piece, other) in changes {
                let at = at.index(data.len() + 1);
                let other =
                    other.map(|other| data[other.index(data.len() + 1)..].iter().copied().take(24).collect());
                data.splice(at..data.len().min(at + length), other.unwrap_or(Vec::from(piece)));
            }
            invariant(&data);
            Ok(())
        },
    );
    outcome.unwrap();
}

#[test]
fn reader() {
    hold("reader", iamgate_invariants::reader, 3000);
}

#[test]
fn edits() {
    hold("edits", iamgate_invariants::edits, 300);
}

#[test]
fn overlays() {
    hold("overlays", iamgate_invariants::repository, 400);
}

#[test]
fn hcl() {
    hold("hcl", iamgate_invariants::repository, 400);
}

#[test]
fn members() {
    hold("members", iamgate_invariants::members, 5000);
}

#[test]
fn constraints() {
    hold("constraints", iamgate_invariants::constraints, 5000);
}
