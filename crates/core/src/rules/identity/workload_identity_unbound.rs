use iamgate_model::{Cause, LinkState, WORKLOAD_IDENTITY_USER};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "workload-identity-unbound",
    family: Family::Identity,
    severity: Severity::Note,
    needs: Needs::Bundle,
    doc: include_str!("workload_identity_unbound.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for (account, link) in model.links() {
        let (Some((annotation, email)), Some(cause)) = (&account.annotation, &link.cause) else { continue };
        let message = match cause {
            Cause::ShutOut(_) => format!("{account} cannot act as {email}"),
            Cause::Misspelt(_) | Cause::OnlyInOtherCluster(_) | Cause::NoBinding => {
                format!("nothing in the input lets {account} act as {email}")
            }
            _ => continue,
        };
        let member = format!(
            "`serviceAccount:{}[{account}]`",
            model.pool_of(account).unwrap_or("PROJECT.svc.id.goog")
        );
        let finding = out
            .report(account.resource, annotation.span, message)
            .against(LinkId::ActsAs(account.resource))
            .severity(if link.state == LinkState::Broken { Severity::Warning } else { Severity::Note })
            .note("unless the binding is made elsewhere, pods are refused when they ask for a token")
            .help(format!("grant `{WORKLOAD_IDENTITY_USER}` on it to {member}"));
        match *cause {
            Cause::ShutOut(owner) => {
                let label = format!("{} owns its bindings, and leaves {account} out", model.describe(owner));
                let span =
                    model.policy_of(owner).map_or(model.describe(owner).name_span, |it| it.target.value.span);
                finding
                    .label(super::asks(account))
                    .related(owner, span, label)
                    .note("a binding that is made elsewhere is removed again, so pods are refused when they ask for a token")
                    .help(format!("add {member} to its members for `{WORKLOAD_IDENTITY_USER}`"));
            }
            Cause::Misspelt(meant) => {
                let Some(meant) = model.google_account(meant) else { continue };
                finding
                    .related(meant.resource, meant.email.id.span, format!("this account is {}", meant.email))
                    .suggest(annotation.text(), meant.email.known());
            }
            Cause::OnlyInOtherCluster(at) => {
                let (grant, owner) = (&model.grants[at], model.owner(&model.grants[at]));
                let label = format!("only {} has a binding", model.places.other_cluster(owner));
                finding.related(owner, grant.member.value.span, label);
            }
            _ => {
                if let Some(declared) = model.declared(email, account.resource) {
                    finding.related(declared.resource, declared.email.id.span, "the Google account");
                }
            }
        }
    }
}
