use iamgate_model::Principal;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "public-member",
    family: Family::Iam,
    severity: Severity::Note,
    needs: Needs::Object,
    doc: include_str!("public_member.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for grant in model.grants.iter().filter(|grant| matches!(grant.member.principal, Principal::Public)) {
        let policy = model.policy(grant);
        let finding = out.report_grant(
            model,
            grant,
            grant.member.value.span,
            format!("anyone on the internet gets {} on {}", grant.role, policy.target),
        );
        if policy.target.name.is_in_hierarchy() {
            finding.severity(Severity::Warning).note(format!(
                "Google does not allow public members on {}",
                article(policy.target.name.kind())
            ));
        } else if grant.member.value.text() == "allAuthenticatedUsers" {
            finding.note("`allAuthenticatedUsers` is every Google account, not only your organization's");
        }
        finding.help("name the members, unless the resource is meant to be public");
    }
}
