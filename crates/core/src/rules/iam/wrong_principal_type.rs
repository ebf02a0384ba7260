use iamgate_model::Principal;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "wrong-principal-type",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("wrong_principal_type.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for grant in &model.grants {
        let (owner, value) = (model.owner(grant), &grant.member.value);
        match &grant.member.principal {
            Principal::People(email) if value.text().ends_with(".gserviceaccount.com") => {
                out.report_grant(
                    model,
                    grant,
                    value.span,
                    format!("{email} is a service account, not a user or a group"),
                )
                .against_grant(model, grant)
                .note(model.policy(grant).refusal())
                .suggest(value.text(), Some(format!("serviceAccount:{email}")));
            }
            Principal::Account(email) if email.declared.is_none() => {
                let Some(problem) = email.domain_problem() else { continue };
                let declared =
                    model.accounts_with_id(email.id.text(), owner).find_map(|account| account.email.known());
                out.report_grant(model, grant, value.span, format!("{email} is not the address of a service account"))
                    .label(problem)
                    .against_grant(model, grant)
.note(model.policy(grant).refusal())
                    .help("use `user:` or `group:` for people; an account is `NAME@PROJECT.iam.gserviceaccount.com`")
                    .suggest(value.text(), declared.map(|email| format!("serviceAccount:{email}")));
            }
            _ => {}
        }
    }
}
