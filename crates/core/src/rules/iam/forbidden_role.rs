use iamgate_syntax::words::matches_pattern;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "forbidden-role",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("forbidden_role.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    let forbidden = || cx.settings.all_guardrails().flat_map(|guardrails| &guardrails.forbidden_roles);
    for grant in &cx.graph.grants {
        if let Some(pattern) = forbidden().find(|pattern| matches_pattern(pattern, grant.role.text())) {
            out.report_grant(cx, grant, grant.role.span, format!("{} must not be granted", grant.role))
                .related(cx.graph.owner(grant), grant.member.value.span, "to this member")
                .note(format!("`guardrails.forbiddenRoles` has `{pattern}`"))
                .help("grant a narrower role");
        }
    }
}
