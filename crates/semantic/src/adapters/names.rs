//! The resource name of what a Config Connector object manages.

use iamgate_catalog::resources::{self, ResourceType};
use iamgate_model::{ResourceName, Value};

use crate::inventory::Inventory;
use crate::object::Object;
use crate::references::References;

/// Parents nest no deeper than this in any name, while references can form a circle.
const DEEPEST: usize = 4;

pub(super) fn of_object<'a>(
    inventory: &Inventory<'a>,
    references: &References<'a>,
    object: &Object<'_>,
) -> ResourceName {
    Namer { inventory, references }.name(object, 0)
}

struct Namer<'n, 'a> {
    inventory: &'n Inventory<'a>,
    references: &'n References<'a>,
}

impl Namer<'_, '_> {
    fn name(&self, object: &Object<'_>, depth: usize) -> ResourceName {
        let location =
            ["location", "region", "zone"].iter().find_map(|field| object.spec(field)).map(Value::of);
        let unstated = Value::unstated(object.name.span);
        let Some(ty) = form_of(object.kind, location.as_ref()) else {
            return ResourceName::unlisted(object.kind, [unstated]);
        };
        let mut name = ResourceName::blank(ty, object.name.span);
        let is_generated = object.facts.is_some_and(|facts| facts.mapping.generated_id);
        if ty.format.ends_with('}') && (!is_generated || object.spec("resourceID").is_some()) {
            name.give(name.parts().len() - 1, &object.resource_id());
        }
        if let Some(parent) = self.parent(object, ty, depth) {
            name.give_parent(&parent);
        }
        for (position, part) in ty.parts().enumerate() {
            match (part, &location) {
                ("project", _) => name.give(position, &self.inventory.project(object)),
                ("location" | "region" | "zone", Some(location)) => name.give(position, location),
                _ => {}
            }
        }
        name
    }

    /// The name of what `object` refers to as its parent: a type whose path its own continues.
    fn parent(&self, object: &Object<'_>, ty: &ResourceType, depth: usize) -> Option<ResourceName> {
        let collections =
            |ty: &ResourceType| ty.format.split('/').filter(|it| !it.starts_with('{')).collect::<Vec<_>>();
        let is_parent = |kind: &str| {
            let is_above = |other: &ResourceType| other.parts().count() + 1 == ty.parts().count();
            kind != "Project"
                && resources::of_kind(kind)
                    .iter()
                    .any(|it| is_above(it) && collections(ty).starts_with(&collections(it)))
        };
        let mut references =
            self.references.from(object.id).iter().filter(|it| object.spec(it.field).is_some());
        let reference = references.find(|reference| reference.kind.is_some_and(is_parent))?;
        match (reference.only_target(), reference.external()) {
            (Some(parent), _) if depth < DEEPEST => Some(self.name(self.inventory.object(parent), depth + 1)),
            (None, Some(external)) => Some(ResourceName::parse(reference.kind?, &external)),
            _ => None,
        }
    }
}

/// The form of the names of `kind`. A zone is a region with a letter after it.
fn form_of(kind: &str, location: Option<&Value>) -> Option<&'static ResourceType> {
    let forms = resources::of_kind(kind);
    let is_regional = location.is_some_and(|it| it.text().ends_with(|c: char| c.is_ascii_digit()));
    forms.iter().find(|form| form.format.contains("/regions/") == is_regional).or(forms.first())
}
