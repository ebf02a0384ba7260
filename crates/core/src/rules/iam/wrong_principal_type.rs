use iamgate_model::Principal;

use crate::rules::accounts;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "wrong-principal-type",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("wrong_principal_type.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for grant in &cx.graph.grants {
        let (owner, value) = (cx.graph.owner(grant), &grant.member.value);
        match &grant.member.principal {
            Principal::People(email) if value.text().ends_with(".gserviceaccount.com") => {
                out.report_grant(
                    cx,
                    grant,
                    value.span,
                    format!("{email} is a service account, not a user or a group"),
                )
                .note(super::refused(cx.object(owner)))
                .suggest(cx, value.text(), Some(format!("serviceAccount:{email}")));
            }
            Principal::Account(email) if email.declared.is_none() => {
                let Some(problem) = accounts::domain_problem(email) else { continue };
                let declared = cx
                    .graph
                    .accounts_with_id(email.id.text(), owner)
                    .find_map(|account| account.email.known());
                out.report_grant(cx, grant, value.span, format!("{email} is not the address of a service account"))
                    .label(problem)
                    .note(super::refused(cx.object(owner)))
                    .help("use `user:` or `group:` for people; an account is `NAME@PROJECT.iam.gserviceaccount.com`")
                    .suggest(cx, value.text(), declared.map(|email| format!("serviceAccount:{email}")));
            }
            _ => {}
        }
    }
}
