//! Objects as a cluster has them. Unlike files they are final, and none is passed over.

use iamgate_model::ResourceId;
use iamgate_model::placeholder::{self, Forms};
use iamgate_syntax::{Data, Dialect, FileId, Node, SourceFile};
use serde_json::Value;

use super::{Admission, AdmissionRequest};
use crate::suppress;

/// The object under review is the first.
pub(super) const SUBJECT: ResourceId = ResourceId(0);

/// No API server names a longer one in a request, and an object's cost does not allow for it.
const LONGEST_NAMESPACE: usize = 253;

pub(super) fn read(
    json: &str,
    request: &AdmissionRequest,
    allow_suppressions: bool,
) -> Result<(SourceFile, Node), String> {
    if Admission::cost(json.as_bytes()) > Admission::GREATEST_COST {
        return Err("it has too many values, or too long a name for so many; split it".into());
    }
    let (file, mut node) = parse(json.into(), FileId(0))?;
    let span = node.span;
    if let Some(metadata) = node.get_mut("metadata") {
        if let Some(namespace) = request.namespace.as_deref().filter(|name| {
            (1..=LONGEST_NAMESPACE).contains(&name.len()) && metadata.get("namespace").is_none()
        }) {
            metadata.set("namespace", span, Node::derived(namespace, span));
        }
        if let Some(annotations) = metadata.get_mut("annotations").filter(|_| !allow_suppressions) {
            annotations.remove(suppress::ANNOTATION);
        }
    }
    Ok((file, node))
}

pub(super) fn copy((file, node): &(SourceFile, Node)) -> (SourceFile, Node) {
    (SourceFile::decode("", file.text.clone().into()), node.clone())
}

fn parse(json: String, id: FileId) -> Result<(SourceFile, Node), String> {
    let file = SourceFile::decode("", json.into());
    let mut document = iamgate_syntax::read(id, &file, Dialect::Kubectl).pop().ok_or("it is empty")?;
    if let Some(problem) = document.problems.pop() {
        return Err(problem.message);
    }
    let is_typed = |node: &Node| node.str_at(&["apiVersion"]).and(node.str_at(&["kind"])).is_some();
    let mut node = document.root.filter(is_typed).ok_or("it has no `apiVersion` and `kind`")?;
    node.get_mut("spec").into_iter().for_each(lower_addresses);
    Ok((file, node))
}

/// Google ignores the case of an address. In capitals it would pass for a placeholder, and so past the guardrails.
fn lower_addresses(node: &mut Node) {
    let is_address =
        |text: &&str| ["user:", "group:", "domain:"].iter().any(|prefix| text.starts_with(prefix));
    if let Some(text) = node
        .as_str()
        .filter(is_address)
        .filter(|text| text.contains('.') && !placeholder::any(text, Forms::Marked))
    {
        node.data = Data::String(text.to_ascii_lowercase().into());
    }
    node.items_mut().iter_mut().for_each(lower_addresses);
    node.entries_mut().iter_mut().for_each(|entry| lower_addresses(&mut entry.value));
}

/// The objects among `related`, without the stored version of `subject` and those that are being deleted.
pub(super) fn others(related: Vec<Value>, subject: &Node, most: usize) -> Vec<(SourceFile, Node)> {
    let mut objects: Vec<Value> = related.into_iter().flat_map(items).collect();
    let identity = [&["kind"][..], &["metadata", "name"], &["metadata", "namespace"]]
        .map(|path| (path, subject.str_at(path)));
    objects.retain(|object| {
        let is_subject = identity
            .iter()
            .all(|(path, text)| path.iter().fold(object, |value, key| &value[key]).as_str() == *text);
        !is_subject && object["metadata"]["deletionTimestamp"].is_null()
    });
    if objects.len() > most {
        return Vec::new();
    }
    let read = |(mut object, id): (Value, u32)| {
        // Another object's suppressions must not hide what is wrong with this one.
        for (parent, key) in
            [("/metadata", "managedFields"), ("/metadata/annotations", suppress::ANNOTATION), ("", "status")]
        {
            object.pointer_mut(parent).and_then(Value::as_object_mut).and_then(|map| map.remove(key));
        }
        parse(object.to_string(), FileId(id)).ok()
    };
    objects.into_iter().zip(1..).map(read).collect::<Option<_>>().unwrap_or_default()
}

/// The items of a list, each with its type, or else the object itself.
fn items(mut value: Value) -> Vec<Value> {
    let Some(Value::Array(mut items)) = value.get_mut("items").map(Value::take) else { return vec![value] };
    let kind = value["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).unwrap_or_default();
    for item in items.iter_mut().filter_map(Value::as_object_mut) {
        item.entry("apiVersion").or_insert_with(|| value["apiVersion"].as_str().into());
        item.entry("kind").or_insert_with(|| kind.into());
    }
    items
}
