//! Compares values by what they mean: the order of keys and the way of writing do not count.

use std::collections::BTreeMap;

use iamgate_syntax::{Data, Entry, Node};

/// The fields of an object that differ, such as `spec.role`. A list counts as one field.
pub fn changed(old: &Node, new: &Node) -> Vec<String> {
    fn walk(old: Option<&Node>, new: Option<&Node>, path: &mut Vec<String>, found: &mut Vec<String>) {
        if !differ(old, new) {
            return;
        }
        // In a spec, an empty block is not the same as none.
        let is_empty_block = path.len() > 1
            && path[0] == "spec"
            && old.into_iter().chain(new).all(|node| node.entries().is_empty());
        if is_empty_block || !old.into_iter().chain(new).all(Node::is_map) {
            return found.push(path.join("."));
        }
        for (key, entries) in pairs(old, new) {
            let is_ignored =
                matches!((&path[..], key), ([], "status")) || (key == "namespace" && *path == ["metadata"]);
            if !is_ignored {
                path.push(key.into());
                let [old, new] = entries.map(value);
                walk(old, new, path, found);
                path.pop();
            }
        }
    }
    let mut found = Vec::new();
    walk(Some(old), Some(new), &mut Vec::new(), &mut found);
    found
}

pub fn child<'a>(node: Option<&'a Node>, key: &str) -> Option<&'a Node> {
    node?.get(key)
}

/// Null counts as absent, as it does for the API server.
pub fn value(entry: Option<&Entry>) -> Option<&Node> {
    entry.map(|entry| &entry.value).filter(|value| !value.is_null())
}

/// The entries of both maps, side by side under each key.
pub fn pairs<'a>(old: Option<&'a Node>, new: Option<&'a Node>) -> BTreeMap<&'a str, [Option<&'a Entry>; 2]> {
    let mut pairs = BTreeMap::<&str, [Option<&Entry>; 2]>::new();
    for (side, map) in [old, new].into_iter().enumerate() {
        for entry in map.map_or(&[][..], Node::entries) {
            pairs.entry(&entry.key).or_default()[side] = Some(entry);
        }
    }
    pairs
}

/// The keys under which two maps differ.
pub fn differing<'a>(old: Option<&'a Node>, new: Option<&'a Node>) -> Vec<&'a str> {
    let mut pairs = pairs(old, new);
    pairs.retain(|_, [old, new]| differ(value(*old), value(*new)));
    pairs.into_keys().collect()
}

pub fn differ(old: Option<&Node>, new: Option<&Node>) -> bool {
    match (old, new) {
        (Some(old), Some(new)) => !same(old, new),
        _ => old.is_some() != new.is_some(),
    }
}

pub fn same(old: &Node, new: &Node) -> bool {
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
        (Data::Map(_), Data::Map(_)) => differing(Some(old), Some(new)).is_empty(),
        _ => false,
    }
}
