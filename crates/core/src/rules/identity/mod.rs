//! The Workload Identity chain, from a workload to its Google account.

mod add_on_without_identity;
mod ambient_credentials_forbidden;
mod cluster_without_workload_pool;
mod gates;
mod invalid_account_annotation;
mod invalid_operator_config;
mod login_in_other_namespace;
mod misplaced_account_annotation;
mod missing_account_annotation;
mod missing_kubernetes_account;
mod missing_permission;
mod misspelt_namespace;
mod namespace_without_context;
mod workload_identity_mismatch;
mod workload_identity_unbound;
mod workload_pool_mismatch;
mod workload_without_account;

use iamgate_model::{Answer, Email, Grant, KubernetesAccount, Value};

use super::prelude::*;

pub(super) const RULES: &[Rule] = &[
    workload_identity_mismatch::RULE,
    workload_identity_unbound::RULE,
    missing_account_annotation::RULE,
    misplaced_account_annotation::RULE,
    invalid_account_annotation::RULE,
    missing_kubernetes_account::RULE,
    misspelt_namespace::RULE,
    workload_without_account::RULE,
    workload_pool_mismatch::RULE,
    cluster_without_workload_pool::RULE,
    gates::NODE,
    gates::HOST_NETWORK,
    gates::EGRESS,
    gates::CREDENTIALS,
    add_on_without_identity::RULE,
    ambient_credentials_forbidden::RULE,
    login_in_other_namespace::RULE,
    missing_permission::RULE,
    invalid_operator_config::RULE,
    namespace_without_context::RULE,
];

const REFUSED: &str = "everything turns Ready; pods are refused when they ask for a token";

/// What the annotation of `account` is, for a label.
fn asks(account: &KubernetesAccount) -> &'static str {
    match account.of_operator {
        true => "Config Connector's controller is to act as this",
        false => "the ServiceAccount asks for this",
    }
}

/// Whether the login of `client` in `namespace` is only its store's again. An ExternalSecret's is, unless it depends
/// on the ExternalSecret's own namespace.
fn repeats_its_store(client: &Object<'_>, namespace: &Value) -> bool {
    client.kind == "ExternalSecret" && namespace.span != client.namespace.span
}

/// The severity of a fault in `grant`, which was meant to bind `account`. Another binding may be made elsewhere, so
/// it is an error only if the input makes the Google account and leaves nothing open at either end of the link.
fn severity_of_slip(
    model: &Model<'_>,
    account: &KubernetesAccount,
    email: &Email,
    grant: &Grant,
) -> Severity {
    let declared = model.declared(email, account.resource);
    let is_declared =
        declared.is_some_and(|it| it.email.equals(email) == Answer::Yes && model.is_certain(it.resource));
    let names = [Some(&account.namespace), Some(&account.name), Some(&email.id)];
    let admitted = grant.member.pods().map_or([None; 2], |pods| [Some(&pods.namespace), pods.name.as_ref()]);
    let is_certain = is_declared
        && names.into_iter().chain(admitted).flatten().all(|name| name.known().is_some())
        && model.is_certain(account.resource)
        && model.is_certain(model.owner(grant));
    let is_beside_operator =
        account.of_operator && model.places.same_unit(account.resource, model.owner(grant));
    if is_certain || is_beside_operator { Severity::Error } else { Severity::Warning }
}

/// The account that the operator runs a controller as, for the end of a link.
fn controller(namespace: Option<&str>) -> End {
    let suffix = namespace.map(|namespace| format!("-{namespace}")).unwrap_or_default();
    End::KubernetesAccount(format!("cnrm-system/cnrm-controller-manager{suffix}"))
}
