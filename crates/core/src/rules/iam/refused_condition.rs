use iamgate_model::{Answer, Principal};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "refused-condition",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("refused_condition.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for (grant, condition) in model.grants.iter().filter_map(|it| Some((it, it.condition.as_ref()?))) {
        let policy = model.policy(grant);
        // Blocks that are not known may be none.
        if condition.expression.is_opaque() && condition.title.is_opaque() {
            continue;
        }
        let lacks_uniform_access = || {
            let is_it = |it: &&iamgate_model::Asset| {
                policy.target.key.is_some()
                    && [it.named.name.settled_key(), it.named.key].contains(&policy.target.key)
            };
            model.assets().iter().find(is_it).is_some_and(|it| it.has_uniform_access == Answer::No)
        };
        let (what, severity, help) = match (grant.role.text(), policy.target.name.kind()) {
            (role @ ("roles/owner" | "roles/editor" | "roles/viewer"), _) => {
                (role, Severity::Error, "grant a predefined role, or remove the condition")
            }
            _ if matches!(grant.member.principal, Principal::Public) => {
                (grant.member.value.text(), Severity::Error, "remove the condition")
            }
            (_, "StorageBucket") if lacks_uniform_access() => {
                ("a bucket without uniform access", Severity::Warning, "turn on uniform bucket-level access")
            }
            // `unsupported-iam-feature` says it of what a controller applies.
            (_, "PubSubTopic" | "PubSubSubscription") if !policy.idiom.is_reconciled => {
                ("Pub/Sub's resources", Severity::Warning, "remove the condition")
            }
            _ => continue,
        };
        let span = if condition.title.is_stated() { condition.title.span } else { condition.expression.span };
        out.report(
            policy.resource,
            span,
            format!("{} has a condition, and Google takes none for {what}", model.describe(policy.resource)),
        )
        .severity(severity)
        .against_grant(model, grant)
        .related(policy.resource, grant.role.span, "the grant")
        .note(policy.refusal())
        .help(help);
    }
}
