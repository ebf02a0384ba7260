use iamgate_syntax::words::count;

use crate::rules::prelude::*;
use crate::snapshot::Loosenings;

pub(super) const RULE: Rule = Rule {
    name: Loosenings::RULE,
    family: Family::Change,
    severity: Severity::Warning,
    needs: Needs::Base,
    doc: include_str!("settings_loosened.md"),
    check: Check::Settings(check),
};

/// One line can give up a whole family of rules, or a profile.
const EFFECTS_SHOWN: usize = 4;

fn check(loosenings: &Loosenings, out: &mut Findings<'_>) {
    for (&place, effects) in &loosenings.by_place {
        let (shown, rest) = effects.split_at(effects.len().min(EFFECTS_SHOWN));
        let mut message = format!("this change {}", shown.join(", and "));
        if !rest.is_empty() {
            message += &format!(", and loosens {}", count(rest.len(), "more setting"));
        }
        let is_present = loosenings.present_files.contains(&place.file);
        out.report_settings(place, message)
            .label(if is_present { "this asks for less than the base does" } else { "this no longer holds" })
            .note("once it is merged, later changes are checked for less too")
            .help("have whoever owns the settings review it");
    }
}
