//! Objects that a change removes, and what takes their place.

use iamgate_model::Answer;
use iamgate_syntax::{Entry, Node};
use rustc_hash::FxHashMap;

use super::fields;
use super::pairing::Pairing;
use crate::context::Context;
use crate::object::Object;
use crate::order::argo;

/// How many objects are tried as the successor of each, so that the work stays linear.
const CANDIDATES: usize = 32;

/// Annotations that stop Config Sync, kpt, Flux and Helm from pruning an object.
const NOT_PRUNED: [(&str, &str); 5] = [
    ("client.lifecycle.config.k8s.io/deletion", "detach"),
    ("configmanagement.gke.io/managed", "disabled"),
    ("cli-utils.sigs.k8s.io/on-remove", "keep"),
    ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
    ("helm.sh/resource-policy", "keep"),
];

pub(crate) struct Removal<'a> {
    pub old: &'a Object<'a>,
    /// The annotation that keeps its Google resource.
    pub kept_by: Option<&'a Entry>,
    /// What it was evidently renamed or moved to.
    pub successor: Option<&'a Object<'a>>,
    /// The successor names the same Google resource.
    pub same_resource: bool,
}

impl Removal<'_> {
    /// Whether only its unit has changed, so that the new deployer may take it over before the old one prunes it.
    pub fn is_handover(&self) -> bool {
        self.successor.is_some_and(|new| {
            (new.name.text(), new.namespace.text()) == (self.old.name.text(), self.old.namespace.text())
        })
    }

    /// "removing", "renaming" or "moving".
    pub fn verb(&self) -> &'static str {
        match self.successor {
            None => "removing",
            Some(new) if new.name.text() == self.old.name.text() => "moving",
            Some(_) => "renaming",
        }
    }
}

pub(super) fn all<'a>(before: &Context<'a>, after: &Context<'a>, pairing: &Pairing) -> Vec<Removal<'a>> {
    let removed: Vec<&Object<'_>> = before.objects.iter().filter(|old| pairing.is_removed(old.id)).collect();
    let mut index = FxHashMap::<_, Vec<&'a Object<'a>>>::default();
    for new in after.objects.iter().filter(|new| !removed.is_empty() && new.managed().is_some()) {
        let clues = clues(new).into_iter().take(if pairing.is_created(new.id) { 3 } else { 1 });
        clues.for_each(|clue| index.entry((new.kind, clue)).or_default().push(new));
    }
    let removal = |old: &'a Object<'a>| {
        let is_near = |new: &Object<'_>| before.input.unit(old.unit).path == after.input.unit(new.unit).path;
        // A base that its overlay no longer lists is a unit of its own, though nothing has moved.
        let has_moved = |new: &&Object<'_>| is_near(new) || before.file_of(old) != after.file_of(new);
        let [by_id, by_name, by_spec] = clues(old).map(|clue| {
            index.get(&(old.kind, clue)).into_iter().flatten().copied().take(CANDIDATES).filter(has_moved)
        });
        let same = by_id.into_iter().find(|new| match is_same_resource(old, new, before, after) {
            Answer::Unknown => pairing.is_created(new.id) && old.namespace.text() == new.namespace.text(),
            answer => {
                answer == Answer::Yes && (pairing.is_created(new.id) || old.name.text() != new.name.text())
            }
        });
        let successor = same.or_else(|| by_name.chain(by_spec).find(|new| is_near(new)));
        Removal { old, kept_by: kept_by(old), successor, same_resource: same.is_some() }
    };
    removed.into_iter().map(removal).collect()
}

#[derive(PartialEq, Eq, Hash)]
enum Clue {
    ResourceId(String),
    Name(String),
    Spec(Option<String>),
}

fn clues(object: &Object<'_>) -> [Clue; 3] {
    [
        Clue::ResourceId(object.resource_id().to_string()),
        Clue::Name(object.name.to_string()),
        Clue::Spec(object.node.get("spec").map(|spec| Node::to_json(spec).to_string())),
    ]
}

/// For two objects of one kind with the same resource id.
fn is_same_resource(old: &Object<'_>, new: &Object<'_>, before: &Context<'_>, after: &Context<'_>) -> Answer {
    let (Some(facts), Some(schema)) = (new.managed(), new.spec_schema()) else { return Answer::No };
    let has_id = schema.fields.contains_key("resourceID")
        && (!facts.mapping.generated_id || new.spec("resourceID").is_some());
    let parents = schema
        .required
        .iter()
        .map(String::as_str)
        .filter(|field| field.ends_with("Ref") && *field != "projectRef");
    match new.kind {
        _ if !has_id => Answer::No,
        "StorageBucket" | "Project" => Answer::Yes,
        _ if parents
            .chain(["location", "region", "zone"])
            .any(|field| fields::differ(old.spec(field), new.spec(field))) =>
        {
            Answer::No
        }
        _ => before.project(old).equals(&after.project(new)),
    }
}

fn kept_by<'a>(old: &Object<'a>) -> Option<&'a Entry> {
    let not_pruned = NOT_PRUNED.iter().find_map(|(key, value)| {
        old.annotation(key)
            .filter(|entry| entry.value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(value)))
    });
    let by_argo = old.annotation(argo::OPTIONS).filter(|_| argo::has_option(old, "Prune=false"));
    old.abandoned().filter(|_| old.managed().is_some()).or(not_pruned).or(by_argo)
}
