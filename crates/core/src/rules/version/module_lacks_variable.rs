use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "module-lacks-variable",
    family: Family::Version,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("module_lacks_variable.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for (unit, input) in cx.input.in_roots(|root| &root.unknown_inputs) {
        let finding = out
            .report_place(
                &input.place,
                format!(
                    "release {} of the workload-identity module has no variable `{}`",
                    input.release, input.name
                ),
            )
            .unit(unit)
            .note("`validate` fails")
            .suggest(cx, &input.name, input.meant);
        input.since.into_iter().for_each(|since| _ = finding.help(format!("use release {since} or later")));
    }
}
