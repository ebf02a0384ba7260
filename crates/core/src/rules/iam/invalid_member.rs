use iamgate_model::Principal;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-member",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_member.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for grant in &model.grants {
        let (owner, value) = (model.owner(grant), &grant.member.value);
        match &grant.member.principal {
            Principal::Invalid(flaw) => {
                let finding = out
                    .report_grant(
                        model,
                        grant,
                        value.span,
                        format!("{} has a member that Google refuses", model.describe(owner)),
                    )
                    .against_grant(model, grant)
                    .label(&flaw.reason)
                    .blame_piece(flaw.piece)
                    .note(model.policy(grant).refusal())
                    .suggest(value.text(), flaw.meant.as_ref());
                if let Some((help, edit)) = flaw.remedy.as_deref() {
                    finding.help(*help).unsafe_fix(edit.clone());
                }
            }
            Principal::People(_) | Principal::Account(_) | Principal::Domain(_) | Principal::Pods(_) => {
                let Some((kind, rest)) = value.known().and_then(|text| text.rsplit_once(':')) else {
                    continue;
                };
                if rest.contains(char::is_uppercase) && !rest.starts_with("//") {
                    out.report_grant(model, grant, value.span, format!("the member `{value}` has capitals"))
                        .severity(Severity::Note)
                        .note("Google may return it in lower case, and an IAMPartialPolicy then never removes it")
                        .suggest(value.text(), Some(format!("{kind}:{}", rest.to_lowercase())));
                }
            }
            _ => {}
        }
    }
}
