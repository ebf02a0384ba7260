//! How Config Sync and kpt order objects: by `config.kubernetes.io/depends-on`.

use iamgate_model::{ResourceId, Value, placeholder};

use super::topology::Topology;
use crate::inventory::{Address, Inventory};
use crate::object::Object;

pub const ANNOTATION: &str = "config.kubernetes.io/depends-on";

/// One item of the annotation.
pub struct Dependency {
    pub from: ResourceId,
    pub value: Value,
    /// `None` if the item is malformed.
    pub names: Option<Named>,
    pub target: Option<ResourceId>,
}

pub struct Named {
    pub group: Value,
    pub kind: Value,
    pub namespace: Value,
    pub name: Value,
}

impl Named {
    pub fn address(&self) -> Address<'_> {
        Address {
            group: self.group.text(),
            kind: self.kind.text(),
            namespace: &self.namespace,
            name: &self.name,
        }
    }
}

#[derive(Default)]
pub struct DependsOn {
    pub dependencies: Vec<Dependency>,
    /// For each object, the round in which it is applied. Empty if no object has the annotation.
    layers: Vec<u32>,
}

impl DependsOn {
    pub(super) fn new(inventory: &Inventory<'_>) -> Self {
        let mut dependencies = Vec::new();
        for object in inventory.objects {
            let Some(entry) = object.annotation(ANNOTATION).filter(|entry| entry.value.as_str().is_some())
            else {
                continue;
            };
            for value in split(&Value::of(&entry.value), ',') {
                let names = parse(&value);
                let target = names
                    .as_ref()
                    .and_then(|names| inventory.find(object.id, names.address()))
                    .map(|target| target.id);
                dependencies.push(Dependency { from: object.id, value, names, target });
            }
        }
        if dependencies.is_empty() {
            return Self::default();
        }
        let stated = dependencies.iter().filter_map(|dependency| Some((dependency.from, dependency.target?)));
        let namespaces = inventory
            .objects
            .iter()
            .filter_map(|object| Some((object.id, inventory.namespace_of(object)?.id)));
        let edges = stated.chain(namespaces).filter(|&(from, to)| inventory.places.same_unit(from, to));
        Self { layers: Topology::new(inventory.objects.len(), edges).layers(), dependencies }
    }

    /// Objects are applied in rounds: each in the one after the last of its dependencies.
    pub fn layer(&self, object: ResourceId) -> u32 {
        self.layers.get(object.index()).copied().unwrap_or(0)
    }
}

/// How the annotation names `object`, if its namespace is known.
pub fn item_for(object: &Object<'_>) -> Option<String> {
    let Object { group, kind, name, namespace, .. } = object;
    match object.cluster_scoped {
        true => Some(format!("{group}/{kind}/{name}")),
        false => namespace.is_stated().then(|| format!("{group}/namespaces/{namespace}/{kind}/{name}")),
    }
}

/// The trimmed parts of `value` between separators that are not inside a placeholder.
fn split(value: &Value, separator: char) -> Vec<Value> {
    let mut start = 0;
    let part = |text: &str| {
        let from = start + text.len() - text.trim_start().len();
        start += text.len() + 1;
        value.part(from..from + text.trim().len())
    };
    placeholder::masked(value.text()).split(separator).map(part).collect()
}

fn parse(item: &Value) -> Option<Named> {
    let named = |group: &Value, namespace: Value, kind: &Value, name: &Value| {
        (kind.is_stated() && name.is_stated()).then(|| Named {
            group: group.clone(),
            kind: kind.clone(),
            namespace,
            name: name.clone(),
        })
    };
    match &split(item, '/')[..] {
        [group, kind, name] => named(group, Value::unstated(item.span), kind, name),
        [group, word, namespace, kind, name] if word.text() == "namespaces" => {
            named(group, namespace.clone(), kind, name)
        }
        _ => None,
    }
}
