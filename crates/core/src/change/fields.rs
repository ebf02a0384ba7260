//! Compares values by what they mean: the order of keys and the way of writing do not count.

use iamgate_syntax::{Data, Node};

/// The fields of an object that differ, such as `spec.role`. A list counts as one field.
pub(crate) fn changed(old: &Node, new: &Node) -> Vec<String> {
    fn walk(old: Option<&Node>, new: Option<&Node>, path: &mut Vec<String>, found: &mut Vec<String>) {
        if !differ(old, new) {
            return;
        }
        if ![old, new].iter().flatten().all(|node| node.is_map()) {
            return found.push(path.join("."));
        }
        for key in keys(old, new) {
            let is_ignored =
                matches!((&path[..], key), ([], "status")) || (key == "namespace" && *path == ["metadata"]);
            if !is_ignored {
                path.push(key.into());
                walk(child(old, key), child(new, key), path, found);
                path.pop();
            }
        }
    }
    let mut found = Vec::new();
    walk(Some(old), Some(new), &mut Vec::new(), &mut found);
    found
}

pub(crate) fn child<'a>(node: Option<&'a Node>, key: &str) -> Option<&'a Node> {
    node?.get(key)
}

/// The keys of either map, each once.
pub(crate) fn keys<'a>(old: Option<&'a Node>, new: Option<&'a Node>) -> Vec<&'a str> {
    let mut keys: Vec<&str> =
        [old, new].into_iter().flatten().flat_map(Node::entries).map(|entry| &*entry.key).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

pub(crate) fn differ(old: Option<&Node>, new: Option<&Node>) -> bool {
    match (old, new) {
        (Some(old), Some(new)) => !same(old, new),
        _ => old.is_some() != new.is_some(),
    }
}

pub(crate) fn same(old: &Node, new: &Node) -> bool {
    match (&old.data, &new.data) {
        (Data::Null, Data::Null) => true,
        (Data::Bool(a), Data::Bool(b)) => a == b,
        (Data::Int(a), Data::Int(b)) => a == b,
        (Data::Float(a), Data::Float(b)) => a.total_cmp(b).is_eq(),
        (Data::Int(a), Data::Float(b)) | (Data::Float(b), Data::Int(a)) => *a as f64 == *b,
        (Data::String(a), Data::String(b)) => a == b,
        (Data::List(a), Data::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same(a, b))
        }
        (Data::Map(a), Data::Map(b))
            if a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.key == b.key) =>
        {
            a.iter().zip(b.iter()).all(|(a, b)| same(&a.value, &b.value))
        }
        (Data::Map(_), Data::Map(_)) => {
            keys(Some(old), Some(new)).into_iter().all(|key| !differ(old.get(key), new.get(key)))
        }
        _ => false,
    }
}
