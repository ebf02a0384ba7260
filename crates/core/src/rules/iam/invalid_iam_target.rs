use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-iam-target",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_iam_target.md"),
    check: Check::Model(check),
};

/// Services that have no permission on a service account.
const ELSEWHERE: [&str; 6] = ["bigquery.", "cloudsql.", "logging.", "pubsub.", "secretmanager.", "storage."];

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for policy in &model.policies {
        let Some(flaw) = &policy.target.flaw else { continue };
        let finding = out
            .report(policy.resource, policy.target.value.span, &flaw.reason)
            .against(LinkId::Naming(policy.resource, policy.target.value.span))
            .note(policy.refusal());
        if let Some((help, edit)) = flaw.remedy.as_deref() {
            finding.help(*help).safe_fix(edit.clone());
        }
    }
    for grant in &model.grants {
        let (policy, role) =
            (model.policy(grant), grant.role.known().and_then(|role| role.strip_prefix("roles/")));
        if policy.target.account.is_some()
            && role.is_some_and(|role| ELSEWHERE.iter().any(|service| role.starts_with(service)))
        {
            out.report(
                policy.resource,
                grant.role.span,
                format!("{} cannot be granted on a service account", grant.role),
            )
            .severity(Severity::Warning)
            .against_grant(model, grant)
            .related(
                policy.resource,
                policy.target.value.span,
                "this sets who may use the account, not what it may do",
            )
            .note(model.policy(grant).refusal())
            .help("grant the role on the project or the resource, with the account as the member");
        }
    }
}
