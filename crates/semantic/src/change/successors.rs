//! Finds the object that a removed one was evidently renamed or moved to.

use std::collections::BTreeMap;

use iamgate_model::digest;
use iamgate_syntax::Node;
use rustc_hash::FxHashMap;

use super::pairing::Pairing;
use crate::object::Object;
use crate::revision::Revision;

/// The managed objects of the later revision, by each sign that one takes the place of a removed object.
pub(super) struct Successors<'r, 'a> {
    before: &'r Revision<'a>,
    after: &'r Revision<'a>,
    /// New objects, by a digest of a [`Sign`].
    created: FxHashMap<u64, Vec<&'a Object<'a>>>,
    /// Objects that both revisions have, by the Google resource that they certainly manage, and then by name.
    kept: FxHashMap<u64, BTreeMap<&'a str, Vec<&'a Object<'a>>>>,
}

#[derive(Hash)]
enum Sign<'s> {
    /// It manages this Google resource: the rest of its name, and its project.
    Resource(u64, &'s str),
    /// It manages a resource of this name in this namespace. It does so in a project that is known, or is not.
    ResourceInNamespace(u64, &'s str, bool),
    /// It has this name, in the unit at this path.
    Name(&'s str, &'s str),
    /// It has this spec, in the unit at this path.
    Spec(Option<String>, &'s str),
}

impl<'r, 'a> Successors<'r, 'a> {
    pub fn new(before: &'r Revision<'a>, after: &'r Revision<'a>, pairing: &Pairing) -> Self {
        let mut all = Self { before, after, created: FxHashMap::default(), kept: FxHashMap::default() };
        for new in after.objects.iter().filter(|new| new.managed().is_some()) {
            let (name, project) = (name_without_project(new), project_of(after, new));
            let certain = name.zip(project.as_deref()).map(|(name, project)| Sign::Resource(name, project));
            if !pairing.is_created(new.id) {
                if let Some(sign) = certain {
                    all.kept
                        .entry(digest((new.kind, sign)))
                        .or_default()
                        .entry(new.name.text())
                        .or_default()
                        .push(new);
                }
                continue;
            }
            let likely =
                name.map(|name| Sign::ResourceInNamespace(name, new.namespace.text(), project.is_some()));
            for sign in certain.into_iter().chain(likely).chain(signs_within_unit(after, new)) {
                all.created.entry(digest((new.kind, sign))).or_default().push(new);
            }
        }
        all
    }

    /// The object that manages the same Google resource as `old` did.
    pub fn of_resource(&self, old: &Object<'_>) -> Option<&'a Object<'a>> {
        let (name, project) = (name_without_project(old)?, project_of(self.before, old));
        let certain = project.as_deref().map(|project| Sign::Resource(name, project));
        let kept = certain.as_ref().and_then(|sign| self.kept.get(&digest((old.kind, sign))));
        let renamed =
            kept.into_iter().flatten().filter(|(name, _)| **name != old.name.text()).flat_map(|(_, all)| all);
        // Two projects that are both known are the same only if they are equal.
        let likely = [false, true].into_iter().filter(|&is_known| !is_known || project.is_none());
        let likely = likely.map(|is_known| Sign::ResourceInNamespace(name, old.namespace.text(), is_known));
        // A base that its overlay no longer lists is a unit of its own, though nothing has moved.
        let has_moved = |new: &&Object<'_>| {
            self.before.unit_of(old.id).path == self.after.unit_of(new.id).path
                || self.before.file_of(old.id) != self.after.file_of(new.id)
        };
        let created = certain.into_iter().chain(likely).flat_map(|sign| self.created(old, sign));
        created.chain(renamed.copied()).find(has_moved)
    }

    /// A new object in the unit of `old` that has its name, or else its spec.
    pub fn within_unit(&self, old: &Object<'_>) -> Option<&'a Object<'a>> {
        signs_within_unit(self.before, old).into_iter().find_map(|sign| self.created(old, sign).next())
    }

    fn created(
        &self,
        old: &Object<'_>,
        sign: Sign<'_>,
    ) -> impl Iterator<Item = &'a Object<'a>> + use<'_, 'a> {
        self.created.get(&digest((old.kind, sign))).into_iter().flatten().copied()
    }
}

fn signs_within_unit<'s>(revision: &'s Revision<'_>, object: &'s Object<'_>) -> [Sign<'s>; 2] {
    let unit = &revision.unit_of(object.id).path;
    [Sign::Name(object.name.text(), unit), Sign::Spec(object.node.get("spec").map(json), unit)]
}

fn json(node: &Node) -> String {
    node.to_json().to_string()
}

/// The text of the project, if it is stated. A bucket's name and a project's id are unique without one.
fn project_of(revision: &Revision<'_>, object: &Object<'_>) -> Option<String> {
    if matches!(object.kind, "StorageBucket" | "Project") {
        return Some(String::new());
    }
    revision.project(object).known().map(String::from)
}

/// A digest of the id, the location and the parents of what `object` manages. `None` if Google chooses the id.
fn name_without_project(object: &Object<'_>) -> Option<u64> {
    let (facts, schema) = object.managed().zip(object.spec_schema())?;
    if !schema.fields.contains_key("resourceID")
        || (facts.mapping.generated_id && object.spec("resourceID").is_none())
    {
        return None;
    }
    let parents =
        schema.required.iter().map(String::as_str).filter(|it| it.ends_with("Ref") && *it != "projectRef");
    let fields = parents
        .chain(["location", "region", "zone"])
        .filter(|_| !matches!(object.kind, "StorageBucket" | "Project"));
    Some(digest((
        object.resource_id().text(),
        Vec::from_iter(fields.map(|field| object.spec(field).map(json))),
    )))
}
