//! Markdown, for a pull request or a job summary.

use iamgate_core::Analysis;

use crate::{printable, prose, shown};

pub fn markdown(analysis: &Analysis, notes: bool) -> String {
    let mut out = format!("### iamgate\n\n{}\n", escape(&crate::summary::summary(analysis, notes)));
    for finding in shown(analysis, notes) {
        let place = code(&format!("{}:{}", finding.location.source(), finding.location.line));
        let lines: Vec<String> = prose(finding).lines().map(escape).collect();
        out += &format!(
            "\n- **{}** `{}` at {place}\\\n  {}\n",
            finding.severity,
            finding.rule,
            lines.join("\\\n  ")
        );
    }
    for unchecked in &analysis.summary.unchecked_without_finding {
        out += &format!(
            "\n- **not checked** {}: {}\n",
            code(&unchecked.file),
            escape(&printable(&unchecked.reason))
        );
    }
    out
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
