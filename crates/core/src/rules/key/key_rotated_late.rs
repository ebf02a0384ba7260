use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "key-rotated-late",
    family: Family::Key,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("key_rotated_late.md"),
    check: Check::Model(check),
};

const LONGEST_DAYS: u32 = 90;

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for (key, (days, span)) in
        model.keys.iter().filter_map(|it| Some((it, it.rotation.filter(|(days, _)| *days > LONGEST_DAYS)?)))
    {
        out.report(
            key.resource,
            span,
            format!("{} is replaced only every {days} days", model.describe(key.resource)),
        )
        .note("a key that leaks works until it is replaced")
        .help(format!("rotate it within {LONGEST_DAYS} days, or use Workload Identity"));
    }
}
