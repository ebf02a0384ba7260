//! What tells one reported finding from another for a program that tracks them, such as code scanning.

use rustc_hash::FxHashMap;

use crate::baseline::Line;
use crate::digest::digest;
use crate::examination::Examination;
use crate::finding::Finding;
use crate::mask::Masks;

/// `text` is that of the finding's file.
pub(super) fn line_in(cx: &Examination<'_, '_>, finding: &Finding, text: &str) -> Line {
    Line {
        file: cx.request.settings.relative(super::file_of(cx, finding)),
        rule: finding.rule.into(),
        resource: finding.resource.as_ref().map_or(String::new(), |resource| resource.id.clone()),
        text: digest(&text[finding.anchor().bytes()].split_whitespace().collect::<Vec<_>>().join(" ")),
    }
}

/// With secrets masked, so that none can be guessed from the digest.
pub(super) fn line(cx: &Examination<'_, '_>, masks: &Masks, finding: &Finding) -> Line {
    let span = finding.anchor().span;
    let text = match cx.change.filter(|_| finding.location.in_base) {
        Some(change) => change.base.text(span),
        None => masks.text(span.file, cx.input.source(span)),
    };
    line_in(cx, finding, text)
}

pub(super) fn add(cx: &Examination<'_, '_>, masks: &Masks, findings: &mut [Finding]) {
    let mut seen = FxHashMap::<Line, usize>::default();
    for finding in findings {
        let line = line(cx, masks, finding);
        let text = format!("{} {} {} {}", line.file, line.rule, line.resource, line.text);
        let ordinal = seen.entry(line).and_modify(|count| *count += 1).or_default();
        finding.fingerprint = digest(&format!("{text} {ordinal}"));
    }
}
