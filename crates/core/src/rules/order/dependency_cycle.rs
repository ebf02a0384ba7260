use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "dependency-cycle",
    family: Family::Order,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("dependency_cycle.md"),
    check: Check::Manifests(check),
};

/// How many links of a long cycle are shown.
const SHOWN: usize = 8;

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for cycle in &cx.order.cycles {
        let first = cx.object(cycle[0].from);
        let names: Vec<String> =
            cycle.iter().take(SHOWN).map(|link| cx.object(link.to).to_string()).collect();
        let rest = if cycle.len() > SHOWN {
            format!(", and so on through {} objects", cycle.len())
        } else {
            String::new()
        };
        let finding = out
            .report(
                first.id,
                cycle[0].span,
                format!("{first} waits for {}{rest}", names.join(", which waits for ")),
            )
            .note("none of them can go first, so on a first install none becomes Ready")
            .help("remove one dependency, or replace a `name` with `external`");
        for link in cycle.iter().take(SHOWN).skip(1) {
            finding.related(link.from, link.span, format!("waits for {}", cx.object(link.to)));
        }
    }
}
