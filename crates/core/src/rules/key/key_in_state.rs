use iamgate_terraform::Kind;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "key-in-state",
    family: Family::Key,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("key_in_state.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for (unit, root) in &cx.input.roots {
        for key in root.resources.iter().filter(|resource| {
            resource.kind == Kind::Key && resource.arguments.get("public_key_data").is_none()
        }) {
            out.report_place(&key.place, format!("{} keeps its private key in Terraform's state", key.place.address)).unit(*unit)
                .severity(if root.encrypted { Severity::Note } else { Severity::Warning })
                .note("whoever can read the state or a saved plan can act as the account")
                .help("use Workload Identity or its federation, or upload your own key's public half as `public_key_data`");
        }
    }
}
