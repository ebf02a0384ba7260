use iamgate_model::Authority;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "authoritative-policy",
    family: Family::Iam,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("authoritative_policy.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for policy in cx.graph.policies.iter().filter(|policy| policy.authority == Authority::Whole) {
        if matches!(policy.target.kind.as_str(), "Project" | "Folder" | "Organization" | "BillingAccount") {
            let object = cx.object(policy.resource);
            let finding = out.report(object.id, object.span_of("kind"), format!("{object} replaces every grant on {}", policy.target)).values([&policy.target])
                .label("owns the whole policy")
                .related(object.id, policy.target.value.span, "of this")
                .note("owners, Google's service agents and Config Connector itself lose any role that is not listed; deleting the object empties the policy")
                .help("use an IAMPartialPolicy, which manages only the members that it lists");
            if object.terraform.is_some() {
                finding
        .severity(Severity::Note)
        .note("owners and Google's service agents lose any role that is not listed; destroying it can lock everyone out")
        .help("use `_iam_member` resources, unless this is meant");
            }
        }
    }
}
