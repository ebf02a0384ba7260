//! From a document to the objects in it.

use super::{Dialect, Problem};
use crate::{Data, Node, SourceFile, Style};

/// The root itself, or the items of a list of objects.
pub fn objects(root: Node, dialect: Dialect, problems: &mut Vec<Problem>) -> Vec<Node> {
    let mut found = Vec::new();
    if dialect == Dialect::Kubectl || !(root.is_map() && root.entries().is_empty()) {
        expand(root, dialect, false, &mut found, problems);
    }
    found
}

fn expand(node: Node, dialect: Dialect, nested: bool, found: &mut Vec<Node>, problems: &mut Vec<Problem>) {
    let kind = node.str_at(&["kind"]).unwrap_or_default();
    let item_kind = kind.strip_suffix("List");
    let is_list =
        |items: &&crate::Entry| items.value.is_list() || (item_kind.is_some() && items.value.is_null());
    let Some(items) = node.entry("items").filter(is_list).filter(|_| !kind.is_empty()) else {
        found.push(node);
        return;
    };
    if nested && dialect == Dialect::Kubectl {
        problems.push(Problem::invalid(items.key_span, "kubectl refuses a list inside a list"));
    } else if item_kind.is_none() {
        let message = format!("a top-level `items` makes this a list, so the {kind} itself is never applied");
        problems.push(Problem::dropped(items.key_span, message));
    }
    for mut item in items.value.items().iter().cloned() {
        // The items of a typed list may leave their type to it.
        if let (Some(kind), Some(api_version)) =
            (item_kind.filter(|kind| !kind.is_empty()), node.get("apiVersion"))
            && item.is_map()
            && item.get("kind").or(item.get("apiVersion")).is_none()
        {
            item.set("apiVersion", item.span, api_version.clone());
            item.set("kind", item.span, Node::derived(kind, item.span));
        }
        expand(item, dialect, true, found, problems);
    }
}

/// Makes each annotation's value the text that was typed, as kustomize does.
pub fn stringify_annotations(object: &mut Node, source: &SourceFile) {
    let bare = |node: &Node| node.style == Style::Plain && node.as_str() != Some(source.slice(node.span));
    let differs =
        |node: &Node| node.is_null() || (bare(node) && !source.slice(node.span).contains(['\n', '\r']));
    if !object.entries_at(&["metadata", "annotations"]).iter().any(|entry| differs(&entry.value)) {
        return;
    }
    let annotations = object.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"));
    for entry in annotations.into_iter().flat_map(Node::entries_mut).filter(|entry| differs(&entry.value)) {
        let typed = if entry.value.style == Style::Plain { source.slice(entry.value.span) } else { "" };
        entry.value.data = Data::String(typed.into());
    }
}
