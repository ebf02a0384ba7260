use iamgate_model::placeholder::{self, Forms};
use iamgate_syntax::{Data, Entry, Node, edit};

use super::names::{self, Grammar};
use crate::rules::prelude::*;
use iamgate_semantic::schema::is_placeholder;

pub(super) const RULE: Rule = Rule {
    name: "invalid-metadata",
    family: Family::Schema,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_metadata.md"),
    check: Check::Manifests(check),
};

const STRINGS: [&str; 8] = [
    "name",
    "namespace",
    "generateName",
    "uid",
    "resourceVersion",
    "selfLink",
    "creationTimestamp",
    "deletionTimestamp",
];
const NUMBERS: [&str; 2] = ["generation", "deletionGracePeriodSeconds"];
const MAPS: [&str; 2] = ["labels", "annotations"];
const LISTS: [&str; 3] = ["finalizers", "ownerReferences", "managedFields"];
const MAX_ANNOTATION_BYTES: usize = 256 << 10;

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    let mut valid = ValidKeys::default();
    for object in cx.objects.iter().filter(|object| object.is_written() || object.is_core("ServiceAccount")) {
        let metadata = object.node.get("metadata");
        if let Some(metadata) =
            metadata.filter(|metadata| !metadata.is_map() && !is_placeholder(metadata, Forms::Marked))
        {
            out.report(
                object.id,
                metadata.span,
                format!("`metadata` must be a map, but it is {}", metadata.describe()),
            );
            continue;
        }
        let entries = metadata.map_or(&[][..], Node::entries);
        let is_name = |entry: &Entry| match entry.key.as_str() {
            "name" | "generateName" => {
                entry.value.templated || !(entry.value.is_null() || entry.value.as_str() == Some(""))
            }
            key => key != "namespace" && closest(key, ["name"]).is_some(),
        };
        if !entries.iter().any(is_name) {
            out.report(
                object.id,
                object.span_of("kind"),
                format!("this {} has no `metadata.name`", object.kind),
            );
        }
        for entry in entries.iter().filter(|entry| !entry.value.is_null() && !entry.value.templated) {
            field(cx, out, object, entry);
        }
        for entry in object.labels() {
            key(out, object, entry, "a label", &mut valid);
            label_value(cx, out, object, entry);
        }
        object.annotations.iter().for_each(|entry| key(out, object, entry, "an annotation", &mut valid));
    }
}

fn field(cx: &Manifests<'_>, out: &mut Findings<'_>, object: &Object<'_>, entry: &Entry) {
    let (name, value) = (entry.key.as_str(), &entry.value);
    let (wanted, fits) = match name {
        _ if STRINGS.contains(&name) => ("a string", value.as_str().is_some()),
        _ if NUMBERS.contains(&name) => ("a number", matches!(value.data, Data::Int(_))),
        _ if MAPS.contains(&name) => ("a map", value.is_map()),
        "finalizers" => {
            ("a list of strings", value.is_list() && value.items().iter().all(|item| item.as_str().is_some()))
        }
        _ if LISTS.contains(&name) => {
            ("a list of maps", value.is_list() && value.items().iter().all(Node::is_map))
        }
        _ if placeholder::any(name, Forms::Marked) => return,
        _ => {
            let finding = out.report(object.id, entry.key_span, format!("`metadata` has no field `{name}`"));
            if name.contains('/') {
                finding.help("indent it under `annotations` or `labels`");
            }
            finding.suggest(name, closest(name, STRINGS.into_iter().chain(MAPS).chain(LISTS)));
            return;
        }
    };
    if !fits && !is_placeholder(value, Forms::Marked) {
        let finding = out.report(
            object.id,
            value.span,
            format!("`metadata.{name}` must be {wanted}, but it is {}", value.describe()),
        );
        if let Some(edit) =
            edit::quote(cx.input.source(value.span), value).filter(|_| STRINGS.contains(&name))
        {
            finding.help("put it in quotes").safe_fix(Some(edit));
        }
    }
    let text = value.as_str().filter(|text| !text.is_empty()).map(|text| placeholder::filled(text, "x"));
    let problem = match (name, text) {
        ("name", Some(text)) => Grammar::of(object.group, object.kind).problem(&text),
        ("generateName", Some(text)) => Grammar::of(object.group, object.kind).problem(&format!("{text}x")),
        ("namespace", Some(text)) if !object.cluster_scoped => Grammar::Label.problem(&text),
        ("annotations", _) => {
            let size = |entry: &Entry| entry.key.len() + entry.value.as_str().map_or(0, str::len);
            (value.entries().iter().map(size).sum::<usize>() > MAX_ANNOTATION_BYTES)
                .then(|| "may total at most 256 KiB".into())
        }
        _ => None,
    };
    if let Some(problem) = problem {
        let span = if value.is_map() { entry.key_span } else { value.span };
        let finding = out.report(object.id, span, format!("`metadata.{name}` {problem}"));
        if name == "name" && object.spec_schema().is_some_and(|spec| spec.fields.contains_key("resourceID")) {
            finding.help("rename the object, and give Google's name for the resource in `spec.resourceID`");
        }
    }
}

/// A few keys are on most objects.
type ValidKeys<'a> = rustc_hash::FxHashSet<(&'a str, &'static str)>;

fn key<'a>(
    out: &mut Findings<'_>,
    object: &Object<'_>,
    entry: &'a Entry,
    of: &'static str,
    valid: &mut ValidKeys<'a>,
) {
    if valid.contains(&(&entry.key, of)) {
        return;
    }
    // Only annotations may have capitals in their prefix.
    let judge = |key: &str| names::qualified_name_problem(key, of == "an annotation");
    if judge(&entry.key).is_some()
        && let Some(problem) = judge(&placeholder::filled(&entry.key, "x"))
    {
        out.report(object.id, entry.key_span, format!("`{}` cannot be {of}'s key: {problem}", entry.key));
    } else {
        valid.insert((&entry.key, of));
    }
}

fn label_value(cx: &Manifests<'_>, out: &mut Findings<'_>, object: &Object<'_>, entry: &Entry) {
    let (key, value) = (&entry.key, &entry.value);
    match value.as_str() {
        _ if value.is_null() || value.templated => {}
        Some(text) => {
            let marked = if placeholder::any(text, Forms::Marked) {
                placeholder::filled(text, "x")
            } else {
                text.into()
            };
            if let Some(problem) = Grammar::LabelValue.problem(&marked).filter(|_| !text.is_empty()) {
                out.report(object.id, value.span, format!("the value of the label `{key}` {problem}"));
            }
        }
        None => {
            out.report(
                object.id,
                value.span,
                format!("the label `{key}` must be a string, but it is {}", value.describe()),
            )
            .help("put it in quotes")
            .safe_fix(edit::quote(cx.input.source(value.span), value));
        }
    }
}
