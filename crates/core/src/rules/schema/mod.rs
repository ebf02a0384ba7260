//! What the API server refuses in one object.

mod invalid_combination;
mod invalid_metadata;
mod invalid_value;
mod missing_field;
pub(super) mod names;
mod unknown_field;
mod unknown_kind;
mod wrong_type;

use iamgate_semantic::schema::Violation;

use super::prelude::*;

pub(super) const RULES: &[Rule] = &[
    unknown_kind::RULE,
    unknown_field::RULE,
    missing_field::RULE,
    wrong_type::RULE,
    invalid_value::RULE,
    invalid_combination::RULE,
    invalid_metadata::RULE,
];

fn severity(cx: &Manifests<'_>, violation: &Violation<'_>) -> Severity {
    if violation.is_uncertain(cx.object(violation.object)) { Severity::Warning } else { Severity::Error }
}
