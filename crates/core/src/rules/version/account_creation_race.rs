use iamgate_catalog::Version;
use iamgate_terraform::Place;

use super::providers;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "account-creation-race",
    family: Family::Version,
    severity: Severity::Note,
    needs: Needs::Bundle,
    doc: include_str!("account_creation_race.md"),
    check: Check::Input(check),
};

const MENDED: Version = Version::new(6, 45, 0);

fn check(input: &Input, out: &mut Findings<'_>) {
    for (google, _) in providers::google(input).filter(|(_, picked)| picked.is_below(MENDED)) {
        let Some(account) = google.usages.iter().find(|usage| usage.path == "google_service_account") else {
            continue;
        };
        let lock = google.lock.map(|(_, span)| Place { address: String::new(), span });
        let Some(limit) = lock.or(providers::lowest_ceiling(google).map(|limit| limit.place.clone())) else {
            continue;
        };
        out.report_place(
            &limit,
            format!("with a Google provider below {MENDED}, creating an account sometimes fails"),
        )
        .related_place(&account.place, "an account is created here")
        .note(
            "the provider reads the account back before Google shows it, and gives up with the account made",
        )
        .help(format!("use {MENDED} or later; 6.7.0 mends only the case of a 403"));
    }
}
