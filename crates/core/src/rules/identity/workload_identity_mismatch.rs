use iamgate_model::{Answer, Email, Grant, KubernetesAccount, WORKLOAD_IDENTITY_USER};

use super::chain::{self, Break};
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "workload-identity-mismatch",
    family: Family::Identity,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("workload_identity_mismatch.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for account in &cx.graph.kubernetes_accounts {
        let Some((annotation, email)) = &account.annotation else { continue };
        let Some((grant, broken)) = chain::contradiction(&cx.graph, account) else { continue };
        let (owner, target) = (cx.graph.owner(grant), &cx.graph.policy(grant).target);
        let message = format!("{account} cannot act as {email}");
        let asks = if account.of_operator {
            "Config Connector's controller is to act as this"
        } else {
            "the ServiceAccount asks for this"
        };
        let finding = match broken {
            Break::Namespace(admitted) => out
                .report(owner, admitted.span, message)
                .label(format!("admits namespace `{admitted}`"))
                .related(
                    account.resource,
                    account.namespace.span,
                    format!("but the account lives in `{}`", account.namespace),
                )
                .related(account.resource, annotation.span, asks)
                .help(format!("admit `{}` instead", account.namespace))
                .unsafe_fix(cx.replace(admitted, account.namespace.text())),
            Break::Name(admitted) => out
                .report(owner, admitted.span, message)
                .label(format!("admits the account `{admitted}`"))
                .related(
                    account.resource,
                    account.name.span,
                    format!("but the account is called `{}`", account.name),
                )
                .related(account.resource, annotation.span, asks)
                .help(format!("admit `{}` instead", account.name))
                .unsafe_fix(cx.replace(admitted, account.name.text())),
            Break::Swapped(pods) => out
                .report(owner, grant.member.value.span, message)
                .label(format!("admits `{pods}`, but the namespace comes first"))
                .related(account.resource, annotation.span, asks)
                .help(format!("admit `{account}` instead")),
            Break::Account(bound) => out
                .report(account.resource, annotation.span, message)
                .label(asks)
                .related(owner, target.value.span, format!("but its binding is on {bound}"))
                .help("name the same Google account in both")
                .unsafe_fix(bound.known().and_then(|bound| cx.replace(annotation, &bound))),
            Break::Role => out
                .report(owner, grant.role.span, message)
                .label("this role does not let pods get tokens")
                .related(account.resource, annotation.span, asks)
                .help(format!("grant `{WORKLOAD_IDENTITY_USER}`"))
                .unsafe_fix(
                    cx.replace(&grant.role, WORKLOAD_IDENTITY_USER)
                        .filter(|_| cx.object(owner).is("IAMPolicyMember")),
                ),
            Break::Target => out
                .report(owner, target.value.span, message)
                .label("the binding is set on this, not on the Google account")
                .related(account.resource, annotation.span, asks)
                .help(match cx.object(owner).terraform {
                    Some(_) => "make it a `google_service_account_iam_member`",
                    None => "point `resourceRef` at the IAMServiceAccount",
                }),
            Break::Member => out
                .report(owner, grant.member.value.span, message)
                .label("admits the Google account itself")
                .related(account.resource, annotation.span, asks)
                .help(format!(
                    "admit `serviceAccount:PROJECT.svc.id.goog[{account}]`, where PROJECT holds the cluster"
                )),
        };
        finding.grant(cx, grant).values([account.to_string(), email.to_string()]).note(
            match account.of_operator {
                true => "every object that this controller manages fails with a 403",
                false => "everything turns Ready; pods are refused when they ask for a token",
            },
        );
        let is_beside_operator = account.of_operator && cx.places.same_unit(account.resource, owner);
        if !is_beside_operator && !is_certain(cx, account, email, grant) {
            finding.severity(Severity::Warning);
        }
    }
}

/// Whether the input makes the Google account, and leaves nothing open at either end of the link.
fn is_certain(cx: &Context<'_>, account: &KubernetesAccount, email: &Email, grant: &Grant) -> bool {
    let declared = cx.graph.declared(email, account.resource);
    let is_declared = declared.is_some_and(|declared| {
        declared.email.equals(email) == Answer::Yes && cx.object(declared.resource).is_certain()
    });
    let names = [Some(&account.namespace), Some(&account.name), Some(&email.id)];
    let admitted = grant.member.pods().map_or([None; 2], |pods| [Some(&pods.namespace), pods.name.as_ref()]);
    is_declared
        && names.into_iter().chain(admitted).flatten().all(|name| name.known().is_some())
        && [account.resource, cx.graph.owner(grant)].iter().all(|&id| cx.object(id).is_certain())
}
