use iamgate_catalog::permissions::{Permission, Role};
use iamgate_model::{Principal, RoleName};
use rustc_hash::FxHashMap;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "project-wide-impersonation",
    family: Family::Iam,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("project_wide_impersonation.md"),
    check: Check::Model(check),
};

const TO_BECOME: [&str; 3] =
    ["iam.serviceAccounts.getAccessToken", "iam.serviceAccounts.signBlob", "iam.serviceAccounts.signJwt"];

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    let to_become = std::cell::LazyCell::new(|| TO_BECOME.map(Permission::named));
    let mut custom = FxHashMap::<_, Vec<&RoleName>>::default();
    for role in
        model.custom_roles.iter().filter(|it| it.permissions.iter().any(|it| TO_BECOME.contains(&it.text())))
    {
        custom.entry(role.name.id.text()).or_default().push(&role.name);
    }
    for grant in model.grants.iter().filter(|it| model.policy(it).target.name.is_in_hierarchy()) {
        let can_become = match (Role::named(grant.role.text()), RoleName::parse(&grant.role)) {
            (Some(role), _) => {
                !role.is_for_service_agent() && to_become.iter().flatten().any(|&it| role.has(it))
            }
            (_, Some(name)) => {
                custom.get(name.id.text()).is_some_and(|all| all.iter().any(|it| it.may_share_parent(&name)))
            }
            _ => false,
        };
        // Google asks for this grant to some of its own agents.
        let is_agent = matches!(&grant.member.principal, Principal::Account(email) if email.id.text().starts_with("service-") && email.id.masked()["service-".len()..].chars().all(|c| c.is_ascii_digit() || c == 'x'));
        let (verb, severity) = match grant.role.text() {
            _ if is_agent => continue,
            _ if can_become => ("act", Severity::Warning),
            "roles/iam.serviceAccountUser" => ("run workloads", Severity::Note),
            _ => continue,
        };
        let (policy, target) = (model.policy(grant), &model.policy(grant).target);
        out.report_grant(
            model,
            grant,
            grant.role.span,
            format!("{} can {verb} as every service account in {target}", grant.member),
        )
        .severity(severity)
        .related(policy.resource, target.value.span, "the role is granted here, and not on one account")
        .note("that includes every account that is made there later, with whatever roles it gets")
        .help(format!("grant it on each account that is meant: {}", policy.idiom.to_bind_on_account));
    }
}
