//! Text that cannot be read as it was meant.

mod dropped_document;
mod duplicate_key;
mod duplicate_object;
mod invalid_syntax;
mod leftover_placeholder;
mod not_an_object;

use super::Rule;

pub(super) const RULES: &[Rule] = &[
    invalid_syntax::RULE,
    duplicate_key::RULE,
    dropped_document::RULE,
    not_an_object::RULE,
    duplicate_object::RULE,
    leftover_placeholder::RULE,
];
