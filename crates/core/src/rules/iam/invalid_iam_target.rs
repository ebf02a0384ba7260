use iamgate_syntax::edit::Edit;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-iam-target",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_iam_target.md"),
    check,
};

/// Services that have no permission on a service account.
const ELSEWHERE: [&str; 6] = ["bigquery.", "cloudsql.", "logging.", "pubsub.", "secretmanager.", "storage."];

fn check(cx: &Context<'_>, out: &mut Findings) {
    for policy in cx.graph.policies.iter().filter(|policy| cx.object(policy.resource).terraform.is_some()) {
        let (value, source) = (&policy.target.value, cx.input.source(policy.target.value.span));
        let written = source.slice(value.span);
        let is_bare = value.text().contains('@')
            && !value.text().contains('/')
            && (!value.text().starts_with("${") || written.ends_with(".email"));
        if policy.target.account.is_some() && is_bare {
            let meant = written.strip_suffix(".email").map(|account| format!("{account}.name"));
            out.report(
                policy.resource,
                value.span,
                "`service_account_id` takes an account's full name, and not its email",
            )
            .note("`validate` passes, and the plan or the apply fails")
            .help("use the account's `name`, which is `projects/PROJECT/serviceAccounts/EMAIL`")
            .safe_fix(
                meant
                    .filter(|meant| meant.starts_with("google_service_account."))
                    .map(|text| Edit { span: value.span, text }),
            );
        }
    }
    for grant in &cx.graph.grants {
        let (policy, role) =
            (cx.graph.policy(grant), grant.role.known().and_then(|role| role.strip_prefix("roles/")));
        if policy.target.account.is_some()
            && role.is_some_and(|role| ELSEWHERE.iter().any(|service| role.starts_with(service)))
        {
            out.report(
                policy.resource,
                grant.role.span,
                format!("{} cannot be granted on a service account", grant.role),
            )
            .severity(Severity::Warning)
            .related(
                policy.resource,
                policy.target.value.span,
                "this sets who may use the account, not what it may do",
            )
            .note(super::refused(cx.object(policy.resource)))
            .help("grant the role on the project or the resource, with the account as the member");
        }
    }
}
