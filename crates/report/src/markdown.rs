//! Markdown, for a pull request or a job summary.

use std::cmp::Reverse;

use iamgate_core::{Analysis, Finding, Severity, Unchecked};
use iamgate_syntax::words::count;

use crate::{printable, prose, shown};

/// In bytes. GitHub takes a comment of up to 65,536 characters, and a job's summary of up to 1 MiB.
pub(crate) const LONGEST_COMMENT: usize = 60_000;

/// If not all of it fits in a comment, the gravest findings stay, and the rest are counted.
pub fn markdown(analysis: &Analysis, notes: bool) -> String {
    let mut out = format!("### iamgate\n\n{}\n", escape(&crate::summary::summary(analysis, notes)));
    let mut findings = Vec::from_iter(shown(analysis, notes).enumerate());
    findings.sort_by_key(|(_, finding)| Reverse(finding.severity));
    let mut room = LONGEST_COMMENT;
    let mut fitting = |item: String| {
        room = room.checked_sub(item.len())?;
        Some(item)
    };
    let gaps = &analysis.summary.unchecked_without_finding;
    let (mut items, mut cut) = (Vec::new(), Vec::new());
    for (at, finding) in findings {
        match fitting(item(finding)) {
            Some(text) => items.push((at, text)),
            None => cut.push(finding.severity),
        }
    }
    items.sort();
    let gap_items = Vec::from_iter(gaps.iter().map(gap_item).filter_map(fitting));
    let cut_of =
        |severity: Severity| (cut.iter().filter(|it| **it == severity).count(), severity.to_string());
    let left_out = [Severity::Error, Severity::Warning, Severity::Note].map(cut_of).into_iter();
    let left_out = left_out.chain([(gaps.len() - gap_items.len(), "unchecked file".into())]);
    let left_out = Vec::from_iter(left_out.filter(|it| it.0 > 0).map(|(number, noun)| count(number, &noun)));
    if !left_out.is_empty() {
        let all = left_out.join(", ");
        out += &format!(
            "\n> Left out, to stay under GitHub's limit on a comment: {all}. `iamgate check` lists all.\n"
        );
    }
    out.extend(items.into_iter().map(|(_, text)| text).chain(gap_items));
    out
}

fn item(finding: &Finding) -> String {
    let place = code(&format!("{}:{}", finding.location.source(), finding.location.line));
    let lines: Vec<String> = prose(finding).lines().map(escape).collect();
    format!("\n- **{}** `{}` at {place}\\\n  {}\n", finding.severity, finding.rule, lines.join("\\\n  "))
}

fn gap_item(gap: &Unchecked) -> String {
    format!("\n- **not checked** {}: {}\n", code(&gap.file), escape(&printable(&gap.reason)))
}

pub(crate) fn code(text: &str) -> String {
    format!("`{}`", printable(text).replace('`', "'"))
}

/// Keeps what a message quotes as code, and makes all else plain text: no markup, links or mentions.
pub(crate) fn escape(line: &str) -> String {
    let balanced = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let plain = |text: &str| {
        let words = text.split(' ').map(|word| match word {
            _ if word.contains(['@', '#']) || word.contains("://") || word.contains("www.") => {
                format!(" {} ", code(word))
            }
            _ => word
                .chars()
                .map(|c| if "\\`*_[]<>|~&$!".contains(c) { format!("\\{c}") } else { c.into() })
                .collect(),
        });
        words.collect::<Vec<String>>().join(" ").replace("  ", " ")
    };
    let parts = line
        .split(|c| balanced && c == '`')
        .enumerate()
        .map(|(at, part)| if at % 2 == 1 { code(part) } else { plain(part) });
    let escaped = parts.collect::<String>().trim().to_owned();
    if escaped.starts_with(['-', '+', '=']) { format!("\\{escaped}") } else { escaped }
}
