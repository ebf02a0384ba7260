//! Keeps users' text from acting on a terminal.

use std::borrow::Cow;

fn acts(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line, with control and direction characters escaped.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(acts) {
        return text.into();
    }
    text.chars().map(|c| if acts(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Lines of a file, with a mark of the same length for each such character but tabs and line ends.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_replaced = |c: char| acts(c) && !matches!(c, '\t' | '\n' | '\r');
    if !text.contains(is_replaced) {
        return text.into();
    }
    text.chars().map(|c| if is_replaced(c) { ['?', '¿', '\u{FFFD}'][c.len_utf8() - 1] } else { c }).collect()
}
