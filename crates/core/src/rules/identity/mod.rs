//! The Workload Identity chain, from a workload to its Google account.

mod chain;
mod invalid_account_annotation;
mod invalid_operator_config;
mod link;
mod misplaced_account_annotation;
mod missing_account_annotation;
mod missing_kubernetes_account;
mod namespace_without_context;
mod workload_identity_mismatch;
mod workload_identity_unbound;
mod workload_pool_mismatch;
mod workload_without_account;

use iamgate_syntax::Entry;

pub(crate) use self::link::link_state;
use super::prelude::*;
use crate::graph::ACCOUNT_ANNOTATION;

pub(super) const RULES: &[Rule] = &[
    workload_identity_mismatch::RULE,
    workload_identity_unbound::RULE,
    missing_account_annotation::RULE,
    misplaced_account_annotation::RULE,
    invalid_account_annotation::RULE,
    missing_kubernetes_account::RULE,
    workload_without_account::RULE,
    workload_pool_mismatch::RULE,
    invalid_operator_config::RULE,
    namespace_without_context::RULE,
];

/// The entry of a ServiceAccount that was meant to be its Workload Identity annotation, and is not.
fn misplaced_on_account<'a>(account: &Object<'a>) -> Option<&'a Entry> {
    let misspelt = |entry: &&Entry| {
        let name = entry.key.rsplit('/').next().unwrap_or_default();
        let names_account = entry.value.as_str().is_some_and(|value| value.ends_with(".gserviceaccount.com"));
        let similar =
            name == "gcp-service-account" || (entry.key.contains("gke.io") && name.contains("account"));
        closest(&entry.key, [ACCOUNT_ANNOTATION]).is_some() || (similar && names_account)
    };
    let as_label = || account.labels().iter().find(|label| label.key == ACCOUNT_ANNOTATION);
    account
        .annotations
        .iter()
        .find(misspelt)
        .or_else(as_label)
        .filter(|_| account.annotation(ACCOUNT_ANNOTATION).is_none())
}
