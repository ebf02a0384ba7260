//! iamgate's results in each output format. Every function returns text; none prints.

mod answer;
mod catalog;
mod ci;
mod circumstances;
mod graph;
mod json;
mod keys;
mod markdown;
mod order;
mod plan;
mod sanitise;
mod sarif;
mod summary;
mod text;
mod units;
mod why;

pub use answer::{answer_json, answer_mermaid, answer_text, entitlement};
pub use catalog::{description, rule_list, rule_page};
pub use ci::{github, gitlab, junit, policy_report};
pub use graph::{graph_dot, graph_json, graph_mermaid, graph_tree};
pub use json::{json, rules_json};
pub use keys::{keys_json, keys_text};
pub use markdown::markdown;
pub use order::{order_dot, order_json, order_mermaid, order_tree, unmet};
pub use plan::{plan_json, plan_markdown, plan_text};
pub use sanitise::{inert, printable};
pub use sarif::sarif;
pub use summary::summary;
pub use text::{TextOptions, concise, text};
pub use units::units;
pub use why::{why_json, why_text};

/// What a report shows.
fn shown(analysis: &iamgate_core::Analysis, notes: bool) -> impl Iterator<Item = &iamgate_core::Finding> {
    analysis.findings.iter().filter(move |finding| notes || finding.severity > iamgate_core::Severity::Note)
}

/// A finding's message for formats that have no place for its help, with the caveat on its fix.
fn headline(finding: &iamgate_core::Finding) -> String {
    match finding.fix.as_ref().and_then(|fix| fix.caveat.as_ref()) {
        Some(caveat) => format!("{} ({caveat})", finding.message),
        None => finding.message.clone(),
    }
}

/// All that a finding says, as lines of plain text, for formats that have no snippets.
fn prose(finding: &iamgate_core::Finding) -> String {
    let related = finding.related.iter().map(|related| {
        format!("{}:{}: {}", related.location.source(), related.location.line, related.message)
    });
    let title = finding
        .label
        .as_ref()
        .map_or_else(|| finding.message.clone(), |label| format!("{} ({label})", finding.message));
    let rest = [
        finding.note.as_ref().map(|note| format!("note: {note}")),
        finding.help.as_ref().map(|help| format!("help: {help}")),
    ];
    let lines = [title]
        .into_iter()
        .chain(related)
        .chain(circumstances::circumstances(finding))
        .chain(rest.into_iter().flatten());
    lines.map(|line| printable(&line).into_owned()).collect::<Vec<_>>().join("\n")
}
