//! Text that cannot be read as it was meant.

mod dropped_document;
mod duplicate_key;
mod duplicate_object;
mod invalid_kustomization;
mod invalid_suppression;
mod invalid_syntax;
mod leftover_placeholder;
mod missing_file;
mod not_an_object;
mod unmatched_patch;
mod unused_suppression;

use super::Rule;

pub(super) const RULES: &[Rule] = &[
    invalid_syntax::RULE,
    duplicate_key::RULE,
    dropped_document::RULE,
    not_an_object::RULE,
    duplicate_object::RULE,
    leftover_placeholder::RULE,
    missing_file::RULE,
    unmatched_patch::RULE,
    invalid_kustomization::RULE,
    invalid_suppression::RULE,
    unused_suppression::RULE,
];
