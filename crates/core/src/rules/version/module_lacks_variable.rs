use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "module-lacks-variable",
    family: Family::Version,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("module_lacks_variable.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for (unit, unknown) in input.in_roots(|root| &root.unknown_inputs) {
        let finding = out
            .report_place(
                &unknown.place,
                format!(
                    "release {} of the workload-identity module has no variable `{}`",
                    unknown.release, unknown.name
                ),
            )
            .unit(unit)
            .note("`validate` fails")
            .suggest(&unknown.name, unknown.meant);
        unknown.since.into_iter().for_each(|since| _ = finding.help(format!("use release {since} or later")));
    }
}
