use iamgate_catalog::external_only;
use iamgate_model::Authority;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "unsupported-iam-feature",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("unsupported_iam_feature.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for policy in &cx.graph.policies {
        let kind = policy.target.name.kind();
        // A dataset's own access list is a policy too, but names no target.
        let Some(object) = cx.as_object(policy.resource).filter(|it| it.kind.starts_with("IAM")) else {
            continue;
        };
        let facts = cx.kinds_at(object.id).get(kind);
        let external = external_only(kind).map(|(_, iam)| iam);
        let Some(iam) = facts.and_then(|facts| facts.mapping.iam.as_ref()).or(external.as_ref()) else {
            continue;
        };
        let Some(spec) = object.node.get("spec") else { continue };
        let severity = if object.release.is_ahead() { Severity::Warning } else { Severity::Error };
        let mut report = |span, feature: &str, help: &str| {
            out.report(object.id, span, format!("{} does not take {feature}", article(kind)))
                .severity(severity)
                .related(object.id, policy.target.value.span, "the target")
                .note("Config Connector's webhook denies the object")
                .help(help);
        };

        // For other targets than Terraform's, the webhook looks only at an IAMPolicyMember's.
        if !iam.conditions
            && (object.kind == "IAMPolicyMember" || facts.is_some_and(|facts| facts.has_terraform_iam()))
        {
            let conditions = spec
                .items_at(&["bindings"])
                .iter()
                .chain([spec])
                .filter_map(|binding| binding.entry("condition"));
            for condition in conditions.filter(|condition| !condition.value.is_null()) {
                report(
                    condition.key_span,
                    "IAM conditions",
                    "remove the condition, or make the conditional grant on the project",
                );
            }
        }
        let audits = match policy.authority {
            Authority::Audit(_) => Some(object.span_of("kind")),
            _ => spec
                .entry("auditConfigs")
                .filter(|configs| !configs.value.items().is_empty())
                .map(|configs| configs.key_span),
        };
        if let Some(span) = audits.filter(|_| !iam.audit) {
            report(span, "audit settings", "set them on a Project, a Folder or an Organization");
        }
    }
}
