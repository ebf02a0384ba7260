use rustc_hash::FxHashSet;

use crate::rules::prelude::*;
use crate::suppress::{Suppression, Suppressions};

pub(super) const RULE: Rule = Rule {
    name: "unused-suppression",
    family: Family::Syntax,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("unused_suppression.md"),
    check: Check::Suppressions(check),
};

/// A rule about a change or an upgrade has nothing to find in most runs.
fn is_occasional(rule: &str) -> bool {
    rule == "upgrade-changes-behaviour"
        || crate::rules::find_rule(rule).is_ok_and(|rule| rule.needs == Needs::Base)
}

fn check(suppressions: &Suppressions, input: &Input, out: &mut Findings<'_>) {
    // An annotation in a base is in use if any overlay needs it.
    let key =
        |suppression: &Suppression| Some((input.origin(suppression.span), *suppression.rule.as_ref().ok()?));
    let used: FxHashSet<_> =
        suppressions.all.iter().filter(|suppression| suppression.was_used()).filter_map(key).collect();
    for suppression in &suppressions.all {
        if let Some((_, rule)) = key(suppression).filter(|key| !used.contains(key) && !is_occasional(key.1)) {
            out.report_at(
                suppression.object,
                suppression.span,
                format!("`{rule}` finds nothing here to suppress"),
            )
            .always_counts()
            .help("remove the suppression");
        }
    }
}
