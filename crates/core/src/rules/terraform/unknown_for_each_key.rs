use iamgate_catalog::provider::PLANS_EMAILS;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "unknown-for-each-key",
    family: Family::Terraform,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("unknown_for_each_key.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for (unit, root) in input.roots.iter().filter(|(_, root)| !root.late_keys.is_empty()) {
        let runs = input.roots.iter().filter(|(_, other)| other.folder == root.folder);
        let google = runs.flat_map(|(_, run)| &run.providers).find(|it| it.name == "hashicorp/google");
        let is_old = google.is_some_and(|it| {
            it.lock.map_or_else(|| it.allowed().is_below(PLANS_EMAILS), |(locked, _)| locked < PLANS_EMAILS)
        });
        for (keys, computed) in root.late_keys.iter().filter(|(_, computed)| is_old || !computed.is_email) {
            let (made, attribute) = (&computed.place.address, &computed.attribute);
            out.report_place(
                keys,
                format!(
                    "the keys of {} hold the `{attribute}` of {made}, which is unknown until apply",
                    keys.address
                ),
            )
            .unit(*unit)
            .related_place(&computed.place, "this is known only once the resource exists")
            .note(format!("any plan that makes or replaces {made} fails with `Invalid for_each argument`"))
            .help(match computed.is_email {
                true => format!(
                    "use Google provider {PLANS_EMAILS} or later, which knows an account's email beforehand"
                ),
                false => {
                    "make the keys from what the configuration states, and use the attribute in values only"
                        .into()
                }
            });
        }
    }
}
