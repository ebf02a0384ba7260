//! Which project a resource lives in.

use iamgate_catalog::Parent;
use iamgate_catalog::annotations::PROJECT_ID;
use iamgate_model::{Readings, ResourceId, Value};
use iamgate_syntax::Node;

use super::{Address, Inventory};
use crate::object::Object;

impl<'a> Inventory<'a> {
    /// The Namespace that `object` lives in, unless the input has several that give it different parents.
    pub fn namespace_of(&self, object: &Object<'_>) -> Option<&'a Object<'a>> {
        let all = self.namespaces_of(object)?;
        self.agree(&all, "parents", parents).then(|| self.object(*all.shown))
    }

    /// The Namespaces that `object` may live in.
    pub fn namespaces_of(&self, object: &Object<'_>) -> Option<Readings<'_, ResourceId>> {
        let named = self.shelf("", "Namespace")?.by_name.get(object.namespace.text())?;
        self.places.in_reach(object.id, named).filter(|_| object.namespace.is_stated())
    }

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
        let inherited =
            self.namespaces_of(object).and_then(|all| match self.agree(&all, "parents", parents) {
                true => annotated(self.object(*all.shown)),
                false => Some(Value::unstated(object.name.span)),
            });
        inherited.or_else(|| Some(Value::derived(self.default_project(object)?, object.name.span)))
    }

    /// The project that the settings give.
    pub fn default_project(&self, object: &Object<'_>) -> Option<&'a str> {
        self.input.manifests[object.id.index()].context.project.as_deref()
    }

    fn referenced_project(&self, object: &Object<'_>, reference: &Node) -> Value {
        if let Some(external) = reference.get("external") {
            return Value::of(external).last_segment();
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
        let projects = self.readings(object.id, address);
        let agreed =
            projects.filter(|all| self.agree(all, "id", |project| project.resource_id().to_string()));
        agreed.map_or(unstated, |all| self.object(*all.shown).resource_id())
    }
}

/// Whether the object's own `project-id` annotation counts.
pub fn reads_project_annotation(object: &Object<'_>) -> bool {
    object
        .facts
        .is_none_or(|facts| facts.mapping.containers.contains(&Parent::Project) || !facts.inherits_parent)
}

/// What a Namespace gives its objects as their project, folder and organization.
fn parents<'a>(namespace: &Object<'a>) -> [Option<&'a str>; 4] {
    Parent::ALL.map(|parent| namespace.annotation_text(parent.annotation()?))
}
