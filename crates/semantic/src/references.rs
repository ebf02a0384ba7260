//! The references that Config Connector objects make, and what they resolve to.

use std::sync::OnceLock;

use iamgate_load::parallel;
use iamgate_model::{ResourceId, Value};
use iamgate_syntax::Node;
use rustc_hash::FxHashMap;

use crate::inventory::{Address, Inventory};
use crate::object::Object;
use crate::schema;

#[derive(Debug)]
pub struct Reference<'a> {
    pub from: ResourceId,
    /// The field's own name, such as `topicRef`.
    pub field: &'a str,
    pub node: &'a Node,
    pub shape: &'a iamgate_catalog::Reference,
    /// The kind that it points at, if that is known.
    pub kind: Option<&'a str>,
    pub takes_external: bool,
    pub target: Option<ResourceId>,
    /// `target` is only one of several objects that it may mean.
    pub is_ambiguous: bool,
}

impl<'a> Reference<'a> {
    /// Its target, if it has one reading.
    pub fn only_target(&self) -> Option<ResourceId> {
        self.target.filter(|_| !self.is_ambiguous)
    }

    pub fn name(&self) -> Option<Value> {
        self.node.get("name").map(Value::of)
    }

    pub fn external(&self) -> Option<Value> {
        self.node.get("external").map(Value::of)
    }

    /// Where the referent is looked for.
    pub fn namespace(&self, from: &Object<'_>) -> Value {
        let stated = self.node.get("namespace").filter(|namespace| namespace.as_str() != Some(""));
        stated.map_or_else(|| from.namespace.clone(), Value::of)
    }

    /// Whether this is the target of one of the IAM policy kinds.
    pub fn is_iam_target(&self, from: &Object<'_>) -> bool {
        self.field == "resourceRef"
            && from.facts.is_some_and(|facts| facts.controller == iamgate_catalog::Controller::Iam)
    }
}

/// Every reference, in the order of the objects that make them.
#[derive(Debug)]
pub struct References<'a> {
    all: Vec<Reference<'a>>,
    /// Positions in `all`, by the object and the address of the node. Only an object with many needs it.
    positions: OnceLock<FxHashMap<(ResourceId, usize), usize>>,
}

impl<'a> References<'a> {
    pub fn resolve(inventory: &Inventory<'a>) -> Self {
        let all = parallel::gather(inventory.objects, |object, found| {
            if object.managed().is_none() {
                return;
            }
            schema::walk_spec(object, &mut |field, node, schema| {
                if let Some(shape) = schema.reference.as_ref().filter(|_| node.is_map()) {
                    let kind = node.str_at(&["kind"]).or(shape.kind.as_deref());
                    let takes_external = schema.fields.contains_key("external");
                    let mut reference = Reference {
                        from: object.id,
                        field,
                        node,
                        shape,
                        kind,
                        takes_external,
                        target: None,
                        is_ambiguous: false,
                    };
                    if let (Some(kind), Some(name)) = (kind, reference.name()) {
                        let address = Address {
                            group: inventory.kinds.group(kind),
                            kind,
                            namespace: &reference.namespace(object),
                            name: &name,
                        };
                        if let Some(readings) = inventory.readings(object.id, address) {
                            (reference.target, reference.is_ambiguous) =
                                (Some(*readings.shown), readings.count() > 1);
                        }
                    }
                    found.push(reference);
                }
            });
        });
        Self { all, positions: OnceLock::new() }
    }

    pub fn all(&self) -> &[Reference<'a>] {
        &self.all
    }

    pub fn from(&self, object: ResourceId) -> &[Reference<'a>] {
        let rest = &self.all[self.all.partition_point(|reference| reference.from < object)..];
        &rest[..rest.partition_point(|reference| reference.from == object)]
    }

    /// The reference that `object` makes at `node`.
    pub fn at(&self, object: ResourceId, node: &Node) -> Option<&Reference<'a>> {
        let own = self.from(object);
        if own.len() < 64 {
            return own.iter().find(|reference| std::ptr::eq(reference.node, node));
        }
        let key = |object, node: &Node| (object, std::ptr::from_ref(node).addr());
        let positions = self.positions.get_or_init(|| {
            self.all.iter().map(|reference| key(reference.from, reference.node)).zip(0..).collect()
        });
        Some(&self.all[*positions.get(&key(object, node))?])
    }
}
