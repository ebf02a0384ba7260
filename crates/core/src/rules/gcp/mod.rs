//! What Kubernetes admits and Google refuses.

mod invalid_gcp_label;
mod invalid_resource_id;
mod shared_resource;
mod text_too_long;
mod unlisted_value;

use super::Rule;

pub(super) use invalid_resource_id::account_id_problem;

pub(super) const RULES: &[Rule] = &[
    invalid_resource_id::RULE,
    text_too_long::RULE,
    invalid_gcp_label::RULE,
    unlisted_value::RULE,
    shared_resource::RULE,
];
