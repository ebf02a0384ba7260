use iamgate_catalog::provider;
use iamgate_terraform::Place;

use super::providers;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "provider-lacks-argument",
    family: Family::Version,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("provider_lacks_argument.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for (google, picked) in providers::google(input) {
        let lock = google.lock.map(|(version, span)| {
            (Place { address: String::new(), span }, format!("the provider is locked to {version}"))
        });
        for (usage, known) in providers::dated(google) {
            let subject = providers::subject(usage);
            let is_past = |version| picked.floor.is_some_and(|floor| floor >= version);
            let (message, is_sure, help, limit) = match (known.lacking_below, known.removed) {
                (_, None)
                    if usage.path.ends_with('!') && known.lacking_below.is_some() && is_past(known.since) =>
                {
                    (
                        format!("{subject} is required from provider {}", known.since),
                        true,
                        "set it".into(),
                        providers::highest_floor(google),
                    )
                }
                _ if usage.path.ends_with('!') => continue,
                (Some(lacking), _) if picked.is_below(lacking) => {
                    let help = format!("allow {} or later, and run `terraform init -upgrade`", known.since);
                    (
                        format!("{subject} needs Google provider {}", known.since),
                        true,
                        help,
                        providers::lowest_ceiling(google),
                    )
                }
                // With nothing to hold it back, `init` picks the newest.
                (_, Some(removed)) if !picked.is_below(removed) => (
                    format!("{subject} is gone from Google provider {removed} on"),
                    is_past(removed),
                    "use what replaced it".into(),
                    providers::highest_floor(google),
                ),
                _ => continue,
            };
            let finding = out
                .report_place(&usage.place, message)
                .severity(if is_sure { Severity::Error } else { Severity::Warning })
                .note("`init` passes and `validate` fails, even if the value is null or the resource has `count = 0`")
                .help(help);
            let limit = lock.clone().or(limit
                .map(|limit| (limit.place.clone(), format!("but the provider is held to `{}`", limit.text))));
            limit.into_iter().for_each(|(place, label)| _ = finding.related_place(&place, label));
        }
        for usage in google.usages.iter().filter(|usage| provider::availability(&usage.path).is_none()) {
            let Some((parent, name)) =
                usage.path.rsplit_once('.').filter(|(parent, _)| provider::availability(parent).is_some())
            else {
                continue;
            };
            let (meant, is_known) =
                (closest(name, provider::names_in(parent)), !picked.reaches_past(provider::newest()));
            if is_known || meant.is_some() {
                out.report_place(
                    &usage.place,
                    format!("`{parent}` has no `{name}` in any Google provider up to {}", provider::newest()),
                )
                .severity(if is_known { Severity::Error } else { Severity::Warning })
                .suggest(name, meant);
            }
        }
    }
}
