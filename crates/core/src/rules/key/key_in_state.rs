use iamgate_model::KeyRisk;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "key-in-state",
    family: Family::Key,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("key_in_state.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for key in &model.keys {
        let KeyRisk::InState { is_encrypted } = key.risk else { continue };
        let maker = model.describe(key.resource);
        out.report(key.resource, maker.kind_span, format!("{maker} keeps its private key in Terraform's state"))
            .severity(if is_encrypted { Severity::Note } else { Severity::Warning })
            .note("whoever can read the state or a saved plan can act as the account")
            .help("use Workload Identity or its federation, or upload your own key's public half as `public_key_data`");
    }
}
