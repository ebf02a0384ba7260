use iamgate_model::KeyRisk;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "service-account-key",
    family: Family::Key,
    severity: Severity::Note,
    needs: Needs::Object,
    doc: include_str!("service_account_key.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for key in model.keys.iter().filter(|key| key.risk == KeyRisk::Leaks) {
        let maker = model.describe(key.resource);
        out.report(key.resource, maker.kind_span, format!("{maker} can leak keys of {}", key.account))
            .values([&key.account])
            .note("Config Connector can lose track of a key while creating it, and then creates another; no release or apply order prevents that")
            .help("use Workload Identity, or Workload Identity Federation outside GKE");
    }
}
