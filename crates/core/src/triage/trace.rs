//! Moves a finding about what a chart prints from the template to the value that its owner would edit.

use crate::examination::Examination;
use crate::finding::{Finding, Location, Related};

/// Other rules point at an object's name only for want of a better place.
const ABOUT_NAMES: [&str; 5] =
    ["invalid-resource-id", "invalid-metadata", "text-too-long", "shared-resource", "leftover-placeholder"];

/// These are about how a text is put together. If no one value is all of that text, the template does it.
const ABOUT_FORM: [&str; 3] = ["invalid-member", "invalid-account-annotation", "invalid-external"];

pub(super) fn to_values(cx: &Examination<'_, '_>, finding: &mut Finding) {
    for related in finding.related.iter_mut().filter(|it| !it.location.in_base) {
        related.location = cx.locate(cx.input.whole_source(related.span));
    }
    let span = finding.basis.span;
    if finding.location.in_base || finding.basis.anchor.is_some() || !cx.input.is_rendered(span.file) {
        return;
    }
    let object = finding.object.and_then(|id| cx.as_object(id));
    if object.is_some_and(|it| it.name.span == span) && !ABOUT_NAMES.contains(&finding.rule) {
        return;
    }
    let mut sources = cx.input.sources(span).into_iter().peekable();
    let is_plain_word =
        |text: &str| text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    let is_to_blame = |source: &iamgate_load::Contribution| {
        source.is_whole
            || !ABOUT_FORM.contains(&finding.rule)
            || !is_plain_word(cx.input.source(source.span).slice(source.span))
    };
    let resource = finding.resource.clone();
    let related = |location: Location, message: &str| Related {
        message: message.into(),
        resource: resource.clone(),
        span: location.span,
        location,
        object: None,
    };
    if let Some(source) = sources.next_if(is_to_blame) {
        let template = std::mem::replace(&mut finding.location, cx.locate(source.span));
        finding.related.push(related(template.clone(), "the template puts it here"));
        finding.basis.anchor = Some(Box::new(template));
    }
    finding
        .related
        .extend(sources.map(|source| related(cx.locate(source.span), "this value has a part in it")));
}
