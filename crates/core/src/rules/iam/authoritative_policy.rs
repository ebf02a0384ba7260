use iamgate_model::Authority;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "authoritative-policy",
    family: Family::Iam,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("authoritative_policy.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for policy in model.policies.iter().filter(|policy| matches!(policy.authority, Authority::Whole)) {
        let (target, idiom) = (&policy.target, policy.idiom);
        if target.name.is_in_hierarchy() || target.name.is_above_projects() {
            let owner = model.describe(policy.resource);
            out.report(policy.resource, owner.kind_span, format!("{owner} replaces every grant on {target}"))
                // Where someone reviews each apply, they see what it would remove.
                .severity(if idiom.is_reconciled { Severity::Warning } else { Severity::Note })
                .values([target])
                .label("owns the whole policy")
                .related(policy.resource, target.value.span, "of this")
                .note(idiom.risk_of_owning_all)
                .help(idiom.to_own_less);
        }
    }
}
