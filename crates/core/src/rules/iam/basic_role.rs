use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "basic-role",
    family: Family::Iam,
    severity: Severity::Note,
    needs: Needs::Object,
    doc: include_str!("basic_role.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for grant in model.grants.iter().filter(|grant| {
        matches!(grant.role.text(), "roles/owner" | "roles/editor" | "roles/admin" | "roles/writer")
    }) {
        let target = &model.policy(grant).target;
        out.report_grant(
            model,
            grant,
            grant.role.span,
            format!("{} gets the basic role {} on {target}", grant.member, grant.role),
        )
        .note("basic roles hold thousands of permissions across every service")
        .help("grant predefined roles for what the member needs");
    }
}
