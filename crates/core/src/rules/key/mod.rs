//! Service account keys and their Secrets.

mod forbidden_key;
mod invalid_key_type;
mod key_abandoned;
mod key_beside_workload_identity;
mod key_in_state;
mod key_outlives_account;
mod key_recreated;
mod key_rotated_late;
mod key_secret_clash;
mod key_secret_mismatch;
mod key_type_omitted;
mod service_account_key;
mod too_many_keys;

use iamgate_catalog::annotations::CREATE_KEY_SECRET;
use iamgate_syntax::Span;

use super::prelude::*;

pub(super) const RULES: &[Rule] = &[
    service_account_key::RULE,
    key_beside_workload_identity::RULE,
    invalid_key_type::RULE,
    key_type_omitted::RULE,
    key_outlives_account::RULE,
    key_abandoned::RULE,
    key_recreated::RULE,
    too_many_keys::RULE,
    key_secret_clash::RULE,
    key_secret_mismatch::RULE,
    forbidden_key::RULE,
    key_in_state::RULE,
    key_rotated_late::RULE,
];

/// Where `key` says that it generates no Secret, and why.
fn without_secret(key: &Object<'_>) -> Option<(Span, &'static str)> {
    let disabled = key
        .annotation(CREATE_KEY_SECRET)
        .filter(|entry| entry.value.scalar_text().as_deref() == Some("false"));
    let uploaded = || {
        Some((key.node.get("spec")?.entry("publicKeyData")?.key_span, "an uploaded key has no private half"))
    };
    disabled.map(|entry| (entry.value.span, "its Secret is turned off")).or_else(uploaded)
}
