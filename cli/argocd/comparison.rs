//! Compares the objects that Argo CD has now with those that the plugin would give it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use iamgate_syntax::{Node, words};
use serde_json::Value;

use super::yaml;
use crate::files;

/// What Argo CD or the plugin adds to an object, by its place in `metadata`.
const ADDED: [(&str, &str); 6] = [
    ("annotations", "argocd.argoproj.io/tracking-id"),
    ("annotations", "argocd.argoproj.io/installation-id"),
    ("annotations", "argocd.argoproj.io/sync-wave"),
    ("annotations", "argocd.argoproj.io/sync-options"),
    ("annotations", "iamgate/warnings"),
    ("labels", "app.kubernetes.io/instance"),
];

/// What Argo CD knows an object by.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    group: String,
    kind: String,
    name: String,
    namespace: String,
}

impl Key {
    fn of(object: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Self {
            group: text(&object["apiVersion"]).split_once('/').map_or("", |(group, _)| group).into(),
            kind: text(&object["kind"]),
            name: text(&object["metadata"]["name"]),
            namespace: text(&object["metadata"]["namespace"]),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

/// The objects that Argo CD has, each with its manifest if that is known.
pub struct Present(BTreeMap<Key, Option<Value>>);

#[derive(Default)]
pub struct Comparison {
    pub pruned: Vec<Key>,
    added: Vec<Key>,
    changed: Vec<Key>,
    kept: usize,
}

impl Present {
    pub fn of_status(application: &Node) -> Result<Self> {
        let mut all = BTreeMap::new();
        for resource in application.items_at(&["status", "resources"]) {
            let text = |field| resource.str_at(&[field]).unwrap_or_default().to_owned();
            if !resource.get("hook").is_some_and(Node::is_true) {
                all.insert(
                    Key {
                        group: text("group"),
                        kind: text("kind"),
                        name: text("name"),
                        namespace: text("namespace"),
                    },
                    None,
                );
            }
        }
        ensure!(
            !all.is_empty(),
            "the Application has no `status.resources` to compare with; read it from the cluster, or give --manifests"
        );
        Ok(Self(all))
    }

    pub fn of_manifests(file: &Path) -> Result<Self> {
        let mut all = BTreeMap::new();
        for document in yaml::read(file)? {
            let objects = document.get("items").map_or(std::slice::from_ref(&document), Node::items);
            for object in objects {
                object.str_at(&["kind"]).with_context(|| {
                    format!("{} holds something that is not an object", files::shown(file))
                })?;
                let object = object.to_json();
                all.insert(Key::of(&object), Some(object));
            }
        }
        ensure!(!all.is_empty(), "{} has no objects to compare with", files::shown(file));
        Ok(Self(all))
    }

    /// `destination` is the namespace of the objects that state none.
    pub fn compare<'o>(mut self, objects: impl Iterator<Item = &'o Value>, destination: &str) -> Comparison {
        let mut comparison = Comparison::default();
        for object in objects {
            let stated = Key::of(object);
            let namespace = if stated.namespace.is_empty() { destination } else { &stated.namespace };
            // Argo CD gives a cluster-scoped object no namespace, whatever it states.
            let keys = [namespace, ""].map(|namespace| Key { namespace: namespace.into(), ..stated.clone() });
            let is_hook = ["argocd.argoproj.io/hook", "helm.sh/hook"]
                .iter()
                .any(|it| object["metadata"]["annotations"][it].is_string());
            match keys.iter().find_map(|key| self.0.remove_entry(key)) {
                // Argo CD masks a Secret's data.
                Some((key, Some(present)))
                    if key.kind != "Secret" && own_part(&present) != own_part(object) =>
                {
                    comparison.changed.push(key)
                }
                Some(_) => comparison.kept += 1,
                None if is_hook => {}
                None => comparison.added.push(stated),
            }
        }
        comparison.pruned = self.0.into_keys().collect();
        comparison
    }
}

/// An object without its namespace, and without what was added to it.
fn own_part(object: &Value) -> Value {
    let mut object = object.clone();
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.remove("namespace");
        for (field, name) in ADDED {
            metadata.get_mut(field).and_then(Value::as_object_mut).and_then(|map| map.remove(name));
        }
        metadata.retain(|_, value| !value.is_null() && value.as_object().is_none_or(|map| !map.is_empty()));
    }
    object
}

impl Comparison {
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (verb, keys) in [("add", &self.added), ("change", &self.changed), ("prune", &self.pruned)] {
            lines.extend(keys.iter().map(|key| format!("would {verb} {key}")));
        }
        let staying = self.kept + self.changed.len();
        lines.push(match self.pruned.len() {
            0 => format!(
                "Nothing would be pruned: the plugin gives {} that Argo CD has.",
                if staying == 1 { "the one object".into() } else { format!("all {staying} objects") }
            ),
            pruned => format!(
                "Do not switch: {} would be pruned. Is this checkout at the revision that is synced?",
                words::count(pruned, "object")
            ),
        });
        lines
    }
}
