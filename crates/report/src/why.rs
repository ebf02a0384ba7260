//! The chain from a pod to its token.

use iamgate_core::{Explanation, LinkState};
use iamgate_syntax::words::count;

use crate::printable;

const PRIMER: &str = "A pod runs as a Kubernetes ServiceAccount. It asks the metadata server on its node for a Google token, and gets one\n\
                      for the Google account that the ServiceAccount names, if that account allows it. Every step must hold.\n";

pub fn why_text(explanation: &Explanation) -> String {
    let mut lines = Vec::new();
    for chain in &explanation.chains {
        let cluster = chain.cluster.as_ref().map(|it| format!(", in the cluster {it}")).unwrap_or_default();
        let unit = if explanation.chains.len() > 1 { format!(" ({})", chain.unit) } else { String::new() };
        lines.extend([String::new(), format!("{}{cluster}{unit}", chain.subject)]);
        for step in &chain.steps {
            let state = match step.state {
                LinkState::Holds => "holds",
                LinkState::Broken => "BROKEN",
                _ => "unconfirmed",
            };
            lines.push(format!("  {state:11}  {}: {}", step.gate, step.reason));
            let look = Vec::from_iter(step.command.iter().map(|it| quoted(it))).join(" ");
            let details = [
                step.location.as_ref().map(|it| format!("at {}:{}", it.source(), it.line)),
                step.remedy.as_ref().map(|it| format!("to mend it: {it}")),
                (!look.is_empty()).then(|| format!("to see it: {look}")),
            ];
            lines.extend(details.into_iter().flatten().map(|it| format!("{:15}  {it}", "")));
        }
    }
    let steps =
        |state| explanation.chains.iter().flat_map(|it| &it.steps).filter(|it| it.state == state).count();
    lines.push(String::new());
    lines.extend(explanation.gaps.iter().map(|gap| format!("not read: {}: {}", gap.file, gap.reason)));
    lines.push(format!(
        "{} broken, {} unconfirmed.",
        count(steps(LinkState::Broken), "step"),
        steps(LinkState::Unconfirmed)
    ));
    lines.iter().fold(PRIMER.into(), |all, line| all + &printable(line) + "\n")
}

/// One word for a shell.
fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:@=".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

pub fn why_json(explanation: &Explanation) -> String {
    crate::json::pretty(
        &serde_json::json!({"version": 1, "chains": explanation.chains, "gaps": explanation.gaps}),
    )
}
