//! Members, roles, targets, and policies that fight.

mod authoritative_policy;
mod basic_role;
mod competing_policies;
mod custom_role_mismatch;
mod duplicate_grant;
mod federated_member_mismatch;
mod forbidden_access;
mod forbidden_member;
mod forbidden_role;
mod invalid_custom_role;
mod invalid_federation;
mod invalid_iam_target;
mod invalid_member;
mod invalid_role;
mod invalid_sql_user;
mod misspelt_account;
mod policy_too_large;
mod project_wide_impersonation;
mod public_member;
mod refused_condition;
mod service_agent_dropped;
mod unknown_role;
mod unsupported_iam_feature;
mod unsupported_iam_target;
mod wrong_principal_type;

use iamgate_model::{Condition, Grant, Principal};

use super::prelude::*;

pub(super) const RULES: &[Rule] = &[
    invalid_member::RULE,
    wrong_principal_type::RULE,
    misspelt_account::RULE,
    invalid_role::RULE,
    unknown_role::RULE,
    custom_role_mismatch::RULE,
    unsupported_iam_target::RULE,
    unsupported_iam_feature::RULE,
    policy_too_large::RULE,
    authoritative_policy::RULE,
    competing_policies::RULE,
    duplicate_grant::RULE,
    basic_role::RULE,
    public_member::RULE,
    forbidden_role::RULE,
    forbidden_member::RULE,
    invalid_iam_target::RULE,
    forbidden_access::RULE,
    invalid_custom_role::RULE,
    refused_condition::RULE,
    project_wide_impersonation::RULE,
    invalid_federation::RULE,
    federated_member_mismatch::RULE,
    service_agent_dropped::RULE,
    invalid_sql_user::RULE,
];

/// Equal for two grants of the same role to the same member under the same condition.
fn signature(grant: &Grant) -> (&str, String, Option<[&str; 3]>) {
    let member = match &grant.member.principal {
        Principal::Account(email) => {
            email.known().or(email.declared.map(|account| format!("#{}", account.0)))
        }
        Principal::Of(resource) => resource.map(|resource| format!("#{}", resource.0)),
        Principal::People(_) => Some(grant.member.value.text().to_lowercase()),
        _ => None,
    };
    let condition = grant.condition.as_deref().map(Condition::key);
    (grant.role.text(), member.unwrap_or_else(|| grant.member.value.to_string()), condition)
}
