use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "basic-role",
    family: Family::Iam,
    severity: Severity::Note,
    needs: Needs::Object,
    doc: include_str!("basic_role.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for grant in cx.graph.grants.iter().filter(|grant| {
        matches!(grant.role.text(), "roles/owner" | "roles/editor" | "roles/admin" | "roles/writer")
    }) {
        let target = &cx.graph.policy(grant).target;
        out.report_grant(
            cx,
            grant,
            grant.role.span,
            format!("{} gets the basic role {} on {target}", grant.member, grant.role),
        )
        .note("basic roles hold thousands of permissions across every service")
        .help("grant predefined roles for what the member needs");
    }
}
