use iamgate_model::Principal;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "public-member",
    family: Family::Iam,
    severity: Severity::Note,
    needs: Needs::Object,
    doc: include_str!("public_member.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for grant in cx.graph.grants.iter().filter(|grant| matches!(grant.member.principal, Principal::Public)) {
        let policy = cx.graph.policy(grant);
        let finding = out.report_grant(
            cx,
            grant,
            grant.member.value.span,
            format!("anyone on the internet gets {} on {}", grant.role, policy.target),
        );
        if matches!(policy.target.kind.as_str(), "Project" | "Folder" | "Organization") {
            finding
                .severity(Severity::Warning)
                .note(format!("Google does not allow public members on {}", article(&policy.target.kind)));
        } else if grant.member.value.text() == "allAuthenticatedUsers" {
            finding.note("`allAuthenticatedUsers` is every Google account, not only your organization's");
        }
        finding.help("name the members, unless the resource is meant to be public");
    }
}
