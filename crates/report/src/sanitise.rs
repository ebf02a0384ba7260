//! Keeps users' text from acting on a terminal, or on the CI runner that reads a log.
//!
//! GitHub's runner obeys a line that starts with `::`, after any white space, and `##[` anywhere in a
//! line. Azure's obeys `##vso[`.

use std::borrow::Cow;

fn acts(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

fn starts_command(line: &str) -> bool {
    line.trim_start().starts_with("::")
}

fn holds_command(text: &str) -> bool {
    text.contains("##[") || text.contains("##vso[")
}

/// `text` on one line, with control and direction characters escaped, and the start of a runner's command too.
pub fn printable(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    if text.contains(acts) {
        text = text
            .chars()
            .map(|c| if acts(c) { c.escape_default().to_string() } else { c.to_string() })
            .collect();
    }
    if starts_command(&text) {
        text = text.replacen("::", r"\:\:", 1).into();
    }
    if holds_command(&text) {
        text = text.replace("##[", r"##\[").replace("##vso[", r"##vso\[").into();
    }
    text
}

/// Lines of a file, with a mark of the same length for each such character but tabs and line ends.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_replaced = |c: char| acts(c) && !matches!(c, '\t' | '\n' | '\r');
    let mut text = Cow::Borrowed(text);
    if text.contains(is_replaced) {
        text = text
            .chars()
            .map(|c| if is_replaced(c) { ['?', '¿', '\u{FFFD}'][c.len_utf8() - 1] } else { c })
            .collect();
    }
    if text.split(['\n', '\r']).any(starts_command) {
        let disarm =
            |line: &str| if starts_command(line) { line.replacen("::", "?:", 1) } else { line.into() };
        text = text.split_inclusive(['\n', '\r']).map(disarm).collect();
    }
    if holds_command(&text) {
        text = text.replace("##[", "#?[").replace("##vso[", "#?vso[").into();
    }
    text
}
