//! What tells one reported finding from another for a program that tracks them, such as code scanning.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Finding;
use crate::baseline::digest;
use crate::context::Context;
use crate::mask::Masks;

/// A finding by the text that it points at. It is also an entry of a version 1 baseline.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Line {
    /// From the settings file's folder.
    file: String,
    pub rule: String,
    pub resource: String,
    /// A digest.
    text: String,
}

impl Line {
    /// `text` is that of the finding's file.
    pub fn new(cx: &Context<'_>, finding: &Finding, text: &str) -> Self {
        Self {
            file: cx.settings.relative(super::file_of(cx, finding)),
            rule: finding.rule.into(),
            resource: finding.resource.as_ref().map_or(String::new(), |resource| resource.id.clone()),
            text: digest(&text[finding.location.bytes()].split_whitespace().collect::<Vec<_>>().join(" ")),
        }
    }

    /// With secrets masked, so that none can be guessed from the digest.
    pub fn of(cx: &Context<'_>, masks: &Masks, finding: &Finding) -> Self {
        let span = finding.location.span;
        let text = match cx.change.as_ref().filter(|_| finding.location.in_base) {
            Some(diff) => diff.base.text(span),
            None => masks.text(span.file, cx.input.source(span)),
        };
        Self::new(cx, finding, text)
    }
}

pub(super) fn add(cx: &Context<'_>, masks: &Masks, findings: &mut [Finding]) {
    let mut seen = FxHashMap::<Line, usize>::default();
    for finding in findings {
        let line = Line::of(cx, masks, finding);
        let text = format!("{} {} {} {}", line.file, line.rule, line.resource, line.text);
        let ordinal = seen.entry(line).and_modify(|count| *count += 1).or_default();
        finding.fingerprint = digest(&format!("{text} {ordinal}"));
    }
}
