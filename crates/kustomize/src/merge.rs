//! Strategic merge. Lists of built-in kinds merge by a key; all others are replaced.

use iamgate_syntax::{Data, Node};

use crate::Resource;
use crate::kustomization::Fields;
use crate::resource::is_built_in;

/// Applies `patch`, and tells whether the object still exists.
pub(crate) fn object(resource: &mut Resource, patch: &Node, options: Option<&Node>) -> bool {
    if directive(patch) == Some("delete") {
        return false;
    }
    let allows = |option| options.is_some_and(|options| options.flag(option));
    // kustomize has no schema of the workloads' retired versions, and without one it replaces lists whole.
    let keyed = match resource.group_and_version() {
        ("apps" | "extensions", "v1beta1" | "v1beta2") => false,
        (group, _) => is_built_in(group),
    };
    let before = resource.node.clone();
    if allows("allowNameChange") || allows("allowKindChange") {
        resource.remember();
    }
    resource.node = merged(Some(&before), patch, "", keyed).unwrap_or_else(|| before.clone());

    // The patch's own identity only says what it is for.
    let restore =
        |node: &mut Node, old: Option<&Node>, field: &str| match old.and_then(|old| old.entry(field)) {
            Some(entry) => node.set(field, entry.key_span, entry.value.clone()),
            None => _ = node.remove(field),
        };
    restore(&mut resource.node, Some(&before), "apiVersion");
    if !allows("allowKindChange") {
        restore(&mut resource.node, Some(&before), "kind");
    }
    if let Some(metadata) = resource.node.get_mut("metadata") {
        restore(metadata, before.get("metadata"), "namespace");
        if !allows("allowNameChange") {
            restore(metadata, before.get("metadata"), "name");
        }
    }
    true
}

fn directive(node: &Node) -> Option<&str> {
    node.str_at(&["$patch"])
}

/// `None` removes the field.
fn merged(base: Option<&Node>, patch: &Node, field: &str, keyed: bool) -> Option<Node> {
    match &patch.data {
        Data::Null => None,
        Data::Map(_) if directive(patch) == Some("delete") => None,
        Data::Map(entries) => {
            let base = base.filter(|base| base.is_map() && directive(patch) != Some("replace"));
            let mut result =
                base.cloned().unwrap_or_else(|| Node { data: Data::Map([].into()), ..patch.clone() });
            for entry in entries.iter().filter(|entry| entry.key != "$patch") {
                match merged(base.and_then(|base| base.get(&entry.key)), &entry.value, &entry.key, keyed) {
                    Some(value) => result.set(&entry.key, entry.key_span, value),
                    None => _ = result.remove(&entry.key),
                }
            }
            Some(result)
        }
        Data::List(items) if keyed => Some(merged_list(base.map_or(&[], Node::items), patch, items, field)),
        _ => Some(patch.clone()),
    }
}

fn merged_list(base: &[Node], patch: &Node, items: &[Node], field: &str) -> Node {
    let key = match field {
        "containers"
        | "initContainers"
        | "ephemeralContainers"
        | "env"
        | "volumes"
        | "imagePullSecrets"
        | "secrets"
        | "webhooks" => "name",
        "volumeMounts" => "mountPath",
        "volumeDevices" => "devicePath",
        "hostAliases" => "ip",
        "ownerReferences" => "uid",
        "topologySpreadConstraints" => "topologyKey",
        "ports" if items.iter().chain(base).any(|port| port.get("containerPort").is_some()) => {
            "containerPort"
        }
        "ports" if items.iter().chain(base).all(|port| port.get("port").is_some()) => "port",
        "finalizers" => "",
        _ => return patch.clone(),
    };
    let is_marker = |item: &Node| item.entries().len() == 1 && directive(item).is_some();
    let base = if items.iter().any(|item| is_marker(item) && directive(item) == Some("replace")) {
        &[]
    } else {
        base
    };
    let identity =
        |item: &Node| if key.is_empty() { item.scalar_text() } else { item.get(key)?.scalar_text() };
    let same = |a: &Node, b: &Node| identity(a) == identity(b);
    // The patch's items come first.
    let patched = items
        .iter()
        .filter(|item| !is_marker(item))
        .filter_map(|item| merged(base.iter().find(|old| same(old, item)), item, "", true));
    let untouched = base.iter().filter(|old| !items.iter().any(|item| same(old, item))).cloned();
    Node { data: Data::List(patched.chain(untouched).collect()), ..patch.clone() }
}
