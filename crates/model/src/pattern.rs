//! What is known of a value's text, to hold against the patterns of guardrails.

use std::fmt;

use iamgate_syntax::words::matches_pattern;

use crate::Value;

/// Text with a gap for each unknown part.
#[derive(Debug, PartialEq, Eq)]
pub struct Pattern(String);

impl Pattern {
    pub(crate) const GAP: char = '\0';

    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// Bare capitals are a gap only with an underscore. Without one, Google could take them as they stand.
    pub fn of(value: &Value) -> Self {
        let (written, mut text, mut done) = (value.text(), String::new(), 0);
        for range in value.placeholders() {
            if !written[range.clone()].bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                text += &written[done..range.start];
                text.push(Self::GAP);
                done = range.end;
            }
        }
        Self(text + &written[done..])
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// Whether it fits `pattern`, in which `*` stands for any text, whatever fills its gaps.
    pub fn must_match(&self, pattern: &str) -> bool {
        matches_pattern(pattern, &self.0)
    }

    /// Whether its gaps can be filled so that it fits `pattern`.
    pub fn may_match(&self, pattern: &str) -> bool {
        let Some((start, end)) = ends(&self.0, Self::GAP) else { return self.must_match(pattern) };
        match ends(pattern, '*') {
            // Each one's wildcard can take all that the other has in its middle.
            Some((first, last)) => {
                (start.starts_with(first) || first.starts_with(start))
                    && (end.ends_with(last) || last.ends_with(end))
            }
            None => matches_pattern(&self.to_string(), pattern),
        }
    }
}

/// What comes before the first wildcard and after the last.
fn ends(text: &str, wildcard: char) -> Option<(&str, &str)> {
    Some((text.split_once(wildcard)?.0, text.rsplit_once(wildcard)?.1))
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.replace(Self::GAP, "*"))
    }
}
