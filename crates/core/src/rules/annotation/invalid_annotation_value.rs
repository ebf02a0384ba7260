use iamgate_catalog::Controller;
use iamgate_catalog::annotations::{self, Annotation, Values};
use iamgate_model::placeholder::{self, Forms};

use super::{applies, is_project_id};
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-annotation-value",
    family: Family::Annotation,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_annotation_value.md"),
    check: Check::Manifests(check),
};

const BOOLEANS: [&str; 12] =
    ["true", "false", "True", "False", "TRUE", "FALSE", "t", "f", "T", "F", "1", "0"];

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in cx.objects {
        for entry in object.annotations.iter().filter(|entry| !entry.value.templated) {
            let Some(annotation) =
                annotations::find(&entry.key).filter(|annotation| applies(annotation, object))
            else {
                continue;
            };
            let Some(text) = entry.value.as_str().or(entry.value.is_null().then_some("")) else { continue };
            if !annotation.is_read(object.kind, object.release.running()) {
                continue;
            }
            if let Some(wanted) = wanted(annotation, object, text) {
                let (severity, consequence) = consequence(annotation, object, text);
                out.report(
                    object.id,
                    entry.value.span,
                    format!("`{}` must be {wanted}, not `{text}`", annotation.name()),
                )
                .severity(severity)
                .note(consequence)
                .suggest(text, meant(annotation, text));
            } else if let Some((severity, problem)) = unsupported(annotation, object, text) {
                out.report(
                    object.id,
                    entry.value.span,
                    format!("{} does not support `{}: {text}`", object.kind, annotation.name()),
                )
                .severity(severity)
                .note(problem)
                .help("remove the annotation");
            }
        }
    }
}

/// What the value should be, if it is not.
fn wanted(annotation: &Annotation, object: &Object<'_>, text: &str) -> Option<String> {
    let is_id = matches!(annotation.values, Values::ProjectId | Values::Number);
    if placeholder::any(text, if is_id { Forms::All } else { Forms::Marked }) {
        let bare = !placeholder::masked(text).contains('/');
        return (is_id && !bare).then(|| "a bare id".into());
    }
    let (valid, wanted) = match annotation.values {
        Values::OneOf(values) => (values.contains(&text), list(values, "or")),
        Values::Boolean => (BOOLEANS.contains(&text), "`true` or `false`".into()),
        Values::Seconds => {
            (text.parse::<i32>().is_ok_and(|seconds| seconds >= 0), "a whole number of seconds".into())
        }
        Values::ProjectId => (is_project_id(text, 1) || text.parse::<u64>().is_ok(), "a project's id".into()),
        Values::Number => (text.parse::<u64>().is_ok(), "a bare number".into()),
        Values::Fields => {
            let fields = annotations::unmanaged_fields(object.kind);
            (
                text.split(',').all(|field| fields.contains(&field)),
                "a list of the fields that can be left unmanaged, with commas and no spaces".into(),
            )
        }
    };
    (!valid).then_some(wanted)
}

fn consequence(annotation: &Annotation, object: &Object<'_>, text: &str) -> (Severity, &'static str) {
    let direct = object.controller() == Some(Controller::Direct);
    let unchecked = direct || object.controller() == Some(Controller::Iam);
    match annotation.key {
        annotations::DELETION_POLICY if means_delete(text) => {
            (Severity::Note, "it is ignored, and the default is to delete")
        }
        annotations::DELETION_POLICY => {
            (Severity::Error, "it is ignored, so deleting the object deletes the Google resource")
        }
        annotations::CREATE_KEY_SECRET => {
            (Severity::Error, "it is ignored, so the private key is written to a Secret")
        }
        annotations::RECONCILER => {
            (Severity::Warning, "it is ignored, and the kind keeps its default controller")
        }
        annotations::STATE_INTO_SPEC if direct => (Severity::Note, "this kind's controller ignores it"),
        annotations::CONFLICT_POLICY if unchecked => (Severity::Note, "this kind's controller ignores it"),
        annotations::CONFLICT_POLICY => (Severity::Error, "Config Connector's webhook denies the object"),
        _ if direct && annotation.values == Values::Boolean => {
            (Severity::Warning, "it may not be read as it was meant")
        }
        _ if object.is_core("Namespace") => (Severity::Error, "objects that inherit it never become Ready"),
        _ => (Severity::Error, "the object never becomes Ready"),
    }
}

fn means_delete(text: &str) -> bool {
    matches!(text, "" | "none" | "deletion" | "destroy") || closest(text, ["delete"]).is_some()
}

fn meant(annotation: &Annotation, text: &str) -> Option<String> {
    match annotation.values {
        Values::OneOf(_) if annotation.key == annotations::DELETION_POLICY => {
            Some(if means_delete(text) { "delete" } else { "abandon" }.into())
        }
        Values::OneOf(values) => closest(text, values.iter().copied()).map(String::from),
        Values::ProjectId | Values::Number => {
            let bare = ["projects/", "folders/", "organizations/"]
                .iter()
                .find_map(|prefix| text.strip_prefix(prefix));
            bare.or((text.trim() != text).then(|| text.trim())).map(String::from)
        }
        Values::Fields => text.contains(' ').then(|| text.replace(' ', "")),
        Values::Boolean | Values::Seconds => None,
    }
}

/// A value that is valid, but not on this kind.
fn unsupported(annotation: &Annotation, object: &Object<'_>, text: &str) -> Option<(Severity, &'static str)> {
    let (facts, controller) = (object.facts?, object.controller()?);
    match (annotation.key, text) {
        (annotations::STATE_INTO_SPEC, "merge")
            if controller != Controller::Direct && !facts.allows_merge() =>
        {
            Some((Severity::Error, "the object is admitted, and fails before it gets any status"))
        }
        (annotations::CONFLICT_POLICY, "resource")
            if matches!(controller, Controller::Terraform | Controller::Dcl) && !facts.mapping.labels =>
        {
            Some((
                Severity::Error,
                "the lease is kept in labels, which this resource lacks, so the webhook denies the object",
            ))
        }
        (annotations::RECONCILER, "direct") if controller != Controller::Direct => {
            Some((Severity::Note, "the kind has no direct controller and keeps its default one"))
        }
        _ => None,
    }
}
