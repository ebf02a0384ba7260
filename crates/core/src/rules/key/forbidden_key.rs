use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "forbidden-key",
    family: Family::Key,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("forbidden_key.md"),
    check: Check::GuardedModel(check),
};

fn check(model: &Model<'_>, guardrails: &InForce<'_>, out: &mut Findings<'_>) {
    for key in model.keys.iter().filter(|key| guardrails.on(model, key.resource).any(|it| it.no_keys)) {
        let maker = model.describe(key.resource);
        out.report(
            key.resource,
            maker.kind_span,
            format!("{maker} is a service account key, which the guardrails forbid"),
        )
        .values([&key.account])
        .help("use Workload Identity, or Workload Identity Federation outside GKE");
    }
}
