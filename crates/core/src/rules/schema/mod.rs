//! What the API server refuses in one object.

mod invalid_combination;
mod invalid_metadata;
mod invalid_value;
mod missing_field;
pub(super) mod names;
mod unknown_field;
mod unknown_kind;
mod wrong_type;

use super::Rule;

pub(super) const RULES: &[Rule] = &[
    unknown_kind::RULE,
    unknown_field::RULE,
    missing_field::RULE,
    wrong_type::RULE,
    invalid_value::RULE,
    invalid_combination::RULE,
    invalid_metadata::RULE,
];
