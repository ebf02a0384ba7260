use iamgate_model::WORKLOAD_IDENTITY_USER;

use super::{chain, link};
use crate::rules::accounts::Accounts;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "workload-identity-unbound",
    family: Family::Identity,
    severity: Severity::Note,
    needs: Needs::Bundle,
    doc: include_str!("workload_identity_unbound.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    let accounts = Accounts::new(&cx.graph);
    for account in &cx.graph.kubernetes_accounts {
        let Some((annotation, email)) = &account.annotation else { continue };
        if !email.project.is_stated()
            || cx.graph.bindings(account).next().is_some()
            || chain::contradiction(&cx.graph, account).is_some()
        {
            continue;
        }
        if let Some(policy) = link::shut_out_by(cx, account) {
            let owner = cx.object(policy.resource);
            out.report(account.resource, annotation.span, format!("{account} cannot act as {email}"))
                .severity(Severity::Warning)
                .label("the ServiceAccount asks for this")
                .related(owner.id, policy.target.value.span, format!("{owner} owns its bindings, and leaves {account} out"))
                .note("a binding that is made elsewhere is removed again, so pods are refused when they ask for a token")
                .help(format!("add `serviceAccount:PROJECT.svc.id.goog[{account}]` to its members for `{WORKLOAD_IDENTITY_USER}`"));
            continue;
        }
        let finding = out
            .report(
                account.resource,
                annotation.span,
                format!("nothing in the input lets {account} act as {email}"),
            )
            .note("unless the binding is made elsewhere, pods are refused when they ask for a token");
        if let Some(meant) = accounts.near_miss(email, account.resource) {
            finding
                .severity(Severity::Warning)
                .related(meant.resource, meant.email.id.span, format!("this account is {}", meant.email))
                .suggest(cx, annotation.text(), meant.email.known());
            continue;
        }
        finding.help(format!(
            "grant `{WORKLOAD_IDENTITY_USER}` on it to `serviceAccount:PROJECT.svc.id.goog[{account}]`"
        ));
        let declared = cx.graph.declared(email, account.resource);
        if let Some(declared) = declared {
            finding.related(declared.resource, declared.email.id.span, "the Google account");
        }
        // An account that Config Connector makes for another of its controllers would be bound beside it.
        let beside =
            declared.is_some_and(|declared| cx.places.same_unit(declared.resource, account.resource));
        if cx.settings.complete || (account.of_operator && beside) {
            finding.severity(Severity::Warning);
        }
    }
}
