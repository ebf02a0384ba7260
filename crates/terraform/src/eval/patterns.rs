//! Regular expressions. Go's syntax is near enough to Rust's that only ASCII text needs to be taken.

use iamgate_syntax::Span;
use regex::{Captures, Regex, RegexBuilder};

use crate::types::Type;
use crate::value::{Data, Val};

const LARGEST_PROGRAM: usize = 1 << 20;

fn compile(pattern: &str, text: &str) -> Option<Regex> {
    // Rust reads these as operations on classes, and Go as characters.
    let differs = ["&&", "--", "~~"].iter().any(|mark| pattern.contains(mark) && pattern.contains('['));
    (text.is_ascii() && !differs)
        .then(|| RegexBuilder::new(pattern).size_limit(LARGEST_PROGRAM).build().ok())?
}

/// `regex`, or with `all`, `regexall`.
pub fn find(pattern: &str, text: &str, all: bool, span: Span) -> Option<Val> {
    let regex = compile(pattern, text)?;
    let names = Vec::from_iter(regex.capture_names().skip(1));
    let value = |captures: Captures<'_>| {
        let group = |at| match captures.get(at) {
            Some(found) => Val::of_text(found.as_str(), span),
            None => Val::new(Data::Null, span).typed(Type::String),
        };
        let groups = (1..=names.len()).map(group);
        match names.iter().flatten().count() {
            _ if names.is_empty() => group(0),
            0 => Val::list(groups, span),
            named if named == names.len() => Val::object(names.iter().flatten().copied().zip(groups), span),
            _ => Val::new(Data::Failed, span),
        }
    };
    let mut found = regex.captures_iter(text).map(value);
    Some(match all {
        true => Val::list(found, span).typed(Type::list(if names.is_empty() {
            Type::String
        } else {
            Type::Unknown
        })),
        false => found.next().unwrap_or_else(|| Val::new(Data::Failed, span)),
    })
}

pub fn replace(pattern: &str, text: &str, with: &str) -> Option<String> {
    Some(compile(pattern, text)?.replace_all(text, with).into())
}
