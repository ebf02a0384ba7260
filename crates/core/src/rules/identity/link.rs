//! Whether a Kubernetes account can act as the Google account that it asks for.

use iamgate_model::{Authority, KubernetesAccount, Policy, WORKLOAD_IDENTITY_USER};

use super::{chain, invalid_account_annotation};
use crate::LinkState;
use crate::context::Context;

/// For an account that has the annotation.
pub(crate) fn link_state(cx: &Context<'_>, account: &KubernetesAccount) -> LinkState {
    if cx.graph.evident_binding(account).is_some() {
        return LinkState::Holds;
    }
    let is_broken = invalid_account_annotation::problem(account).is_some()
        || chain::contradiction(&cx.graph, account).is_some()
        || shut_out_by(cx, account).is_some();
    if is_broken { LinkState::Broken } else { LinkState::Unconfirmed }
}

/// The policy that owns the bindings of the Google account that `account` asks for, if no grant may admit it.
/// A binding that is made anywhere else is removed again.
pub(super) fn shut_out_by<'c>(cx: &'c Context<'_>, account: &'c KubernetesAccount) -> Option<&'c Policy> {
    let email = account.email().filter(|email| email.project.is_stated())?;
    if cx.graph.bindings(account).next().is_some() {
        return None;
    }
    cx.graph.owners_of(email, account.resource).find(|policy| {
        let object = cx.object(policy.resource);
        let owns_role = || {
            let arguments = object.terraform.map(|resource| &resource.arguments);
            arguments.is_some_and(|it| {
                it.block("condition").is_none()
                    && it.get("role").is_some_and(|role| role.value().text() == WORKLOAD_IDENTITY_USER)
            })
        };
        object.is_certain() && (policy.authority == Authority::Whole || owns_role())
    })
}
