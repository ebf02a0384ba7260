use iamgate_catalog::Version;
use iamgate_terraform::Usage;
use iamgate_terraform::constraint::raised;
use std::collections::BTreeMap;

use super::providers;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "provider-floor-too-low",
    family: Family::Version,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("provider_floor_too_low.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for (google, picked) in providers::google(input) {
        let Some(floor) = picked.floor else { continue };
        // For each module, the newest thing that it uses.
        let mut newest = BTreeMap::<&str, (Version, &Usage)>::new();
        for (usage, known) in providers::dated(google).filter(|(usage, _)| !usage.path.ends_with('!')) {
            if known.lacking_below.is_some_and(|lacking| floor < lacking) && !picked.is_below(known.since) {
                let entry = newest.entry(&usage.module).or_insert((known.since, usage));
                *entry = if known.since > entry.0 { (known.since, usage) } else { *entry };
            }
        }
        for (module, (since, usage)) in newest {
            let of = |module: &str| {
                google.requirements.iter().find(|requirement| requirement.place.address == module)
            };
            let editable = of(module).filter(|own| own.place.span != usage.place.span).or(of(""));
            // An unread module may raise the floor, so then only a module's own claim is judged.
            let claimed = of(module).and_then(|own| own.constraint.as_ref().ok()?.floor);
            let Some(floor) = (if google.is_partial { claimed } else { Some(floor) }) else { continue };
            let unless =
                if google.is_partial { ", unless a module that was not read asks for more" } else { "" };
            let finding = out
                .report_place(&usage.place, format!("{} needs Google provider {since}, but {floor} is allowed", providers::subject(usage)))
                .note(format!("with an older provider, as a caller or a lock file may choose, `init` passes and `validate` fails{unless}"))
                .help(match usage.model {
                    Some(_) => format!("require `>= {since}`, or use release 35.0.0 or later of the module"),
                    None => format!("require `>= {since}`"),
                });
            if let Some(requirement) = editable {
                finding.related_place(&requirement.place, "this floor is too low").safe_fix(Some(
                    Mend::rewrite(
                        requirement.place.span,
                        &requirement.text,
                        &raised(&requirement.text, since),
                    ),
                ));
            }
        }
    }
}
