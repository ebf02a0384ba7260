//! The end of a report: what was found, and what was and was not checked.

use iamgate_core::{Analysis, Identities, Summary};
use iamgate_syntax::words::count;

use crate::printable;

pub(crate) fn footer(analysis: &Analysis, notes_shown: bool) -> String {
    let mut out = String::new();
    for unchecked in &analysis.summary.unchecked_without_finding {
        out += &format!("not checked: {}: {}\n", printable(&unchecked.file), printable(&unchecked.reason));
    }
    for notice in &analysis.summary.notices {
        out += &format!("note: {}\n", printable(notice));
    }
    out + &summary(analysis, notes_shown) + "\n"
}

/// One line. It says "No faults" only if nothing that bears on Google Cloud was left out.
pub fn summary(analysis: &Analysis, notes_shown: bool) -> String {
    let summary = &analysis.summary;
    let unchecked = counted(summary.unchecked_units, "unit").map(|units| format!("{units} not checked"));
    let sentences = [
        Some(found(summary, notes_shown)),
        identities(summary.identities),
        unchecked,
        Some(asides(summary, notes_shown)),
    ];
    joined(sentences, ". ") + "."
}

fn found(summary: &Summary, notes_shown: bool) -> String {
    let notes = counted(summary.notes, "note").filter(|_| notes_shown);
    let found = joined([counted(summary.errors, "error"), counted(summary.warnings, "warning"), notes], ", ");
    let resources = count(summary.resources, "resource");
    match (found.is_empty(), summary.unchecked_units) {
        (false, _) => format!("{found} in {resources}"),
        (true, 0) => format!("No faults in {resources}"),
        (true, _) => format!("Nothing found in the {resources} that could be read"),
    }
}

fn identities(Identities { holds, broken, unconfirmed, .. }: Identities) -> Option<String> {
    let verb = if holds == 1 { "holds" } else { "hold" };
    (holds + broken + unconfirmed > 0)
        .then(|| format!("Workload Identity: {holds} {verb}, {broken} broken, {unconfirmed} unconfirmed"))
}

/// What was hidden or passed over, and the release that was used.
fn asides(summary: &Summary, notes_shown: bool) -> String {
    let some = |number: usize, what: &str| (number > 0).then(|| format!("{number} {what}"));
    let parts = [
        counted(summary.notes, "note")
            .filter(|_| !notes_shown)
            .map(|notes| format!("{notes} hidden (--notes)")),
        some(summary.suppressed, "suppressed"),
        some(summary.baselined, "in the baseline"),
        some(summary.in_base.unwrap_or(0), "already in the base"),
        some(summary.without_schema, "checked without a schema"),
        counted(summary.passed_over, "file").map(|files| format!("{files} passed over")),
        Some(format!("Config Connector {}", summary.kcc_version)),
    ];
    joined(parts, "; ")
}

fn counted(number: usize, noun: &str) -> Option<String> {
    (number > 0).then(|| count(number, noun))
}

fn joined(parts: impl IntoIterator<Item = Option<String>>, separator: &str) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(separator)
}
