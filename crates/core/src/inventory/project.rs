//! Which project a resource lives in.

use iamgate_catalog::Parent;
use iamgate_catalog::annotations::PROJECT_ID;
use iamgate_model::Value;
use iamgate_syntax::Node;

use super::{Address, Inventory};
use crate::object::Object;

impl<'a> Inventory<'a> {
    /// The project, unstated if it would come from the namespace's name: that fallback is too often
    /// overridden outside the input to prove anything.
    pub fn project(&self, object: &Object<'_>) -> Value {
        self.stated_project(object).unwrap_or_else(|| Value::unstated(object.name.span))
    }

    pub fn stated_project(&self, object: &Object<'_>) -> Option<Value> {
        if object.is("Project") {
            return Some(object.resource_id());
        }
        if let Some(reference) = object.spec("projectRef") {
            return Some(self.referenced_project(object, reference));
        }
        let annotated = |object: &Object<'_>| {
            let entry = object.annotation(PROJECT_ID)?;
            (entry.value.as_str() != Some("")).then(|| Value::of(&entry.value))
        };
        if let Some(project) = annotated(object).filter(|_| reads_project_annotation(object)) {
            return Some(project);
        }
        let inherited = self.namespace_of(object).and_then(|namespace| {
            let project = annotated(namespace)?;
            Some(if self.places.is_tied(object.id, namespace.id) {
                Value::unstated(project.span)
            } else {
                project
            })
        });
        inherited.or_else(|| Some(Value::derived(self.default_project(object)?, object.name.span)))
    }

    /// The project that the settings give.
    pub fn default_project(&self, object: &Object<'_>) -> Option<&'a str> {
        self.input.manifests[object.id.index()].context.project.as_deref()
    }

    fn referenced_project(&self, object: &Object<'_>, reference: &Node) -> Value {
        if let Some(external) = reference.get("external") {
            return last_segment(&Value::of(external));
        }
        let unstated = Value::unstated(reference.span);
        let Some(name) = reference.get("name").map(Value::of) else { return unstated };
        let namespace = reference.get("namespace").map_or_else(|| object.namespace.clone(), Value::of);
        let address = Address {
            group: self.kinds.group("Project"),
            kind: "Project",
            namespace: &namespace,
            name: &name,
        };
        let project =
            self.find(object.id, address).filter(|project| !self.places.is_tied(object.id, project.id));
        project.map_or(unstated, Object::resource_id)
    }
}

/// Whether the object's own `project-id` annotation counts.
pub(crate) fn reads_project_annotation(object: &Object<'_>) -> bool {
    object
        .facts
        .is_none_or(|facts| facts.mapping.containers.contains(&Parent::Project) || !facts.inherits_parent)
}

/// The id in `projects/ID`, or a bare id.
pub(crate) fn last_segment(path: &Value) -> Value {
    let text = iamgate_model::placeholder::masked(path.text());
    path.part(text.rfind('/').map_or(0, |slash| slash + 1)..text.len())
}
