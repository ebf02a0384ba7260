//! Objects that a change removes, and what takes their place.

use super::deployers::{Deployers, Fate};
use super::pairing::Pairing;
use super::successors::Successors;
use crate::object::Object;
use crate::order::argo;
use crate::revision::Revision;

/// Annotations that stop Config Sync, kpt, Flux and Helm from pruning an object.
const NOT_PRUNED: [(&str, &str); 5] = [
    ("client.lifecycle.config.k8s.io/deletion", "detach"),
    ("configmanagement.gke.io/managed", "disabled"),
    ("cli-utils.sigs.k8s.io/on-remove", "keep"),
    ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
    ("helm.sh/resource-policy", "keep"),
];

pub struct Removal<'a> {
    pub old: &'a Object<'a>,
    /// Why its Google resource stays.
    pub kept_by: Option<String>,
    pub fate: Fate,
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

    /// Whether the object is deleted unless someone steps in.
    pub fn is_certain(&self) -> bool {
        !self.is_handover() && !matches!(self.fate, Fate::AwaitsPruning(_))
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

pub(super) fn all<'a>(
    before: &Revision<'a>,
    after: &Revision<'a>,
    pairing: &Pairing,
    deployers: &Deployers<'_>,
) -> Vec<Removal<'a>> {
    let successors = std::cell::LazyCell::new(|| Successors::new(before, after, pairing));
    let removal = |old: &'a Object<'a>| {
        let same = successors.of_resource(old);
        let successor = same.or_else(|| successors.within_unit(old));
        let fate = deployers.fate(before.unit_of(old.id));
        Removal { old, kept_by: kept_by(old, &fate), fate, successor, same_resource: same.is_some() }
    };
    before.objects.iter().filter(|old| pairing.is_removed(old.id)).map(removal).collect()
}

fn kept_by(old: &Object<'_>, fate: &Fate) -> Option<String> {
    if let Some(entry) = old.abandoned().filter(|_| old.managed().is_some()) {
        return Some(format!("{} keeps the Google resource", entry.key));
    }
    let not_pruned = NOT_PRUNED.iter().find_map(|(key, value)| {
        old.annotation(key)
            .filter(|entry| entry.value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(value)))
    });
    let option = if *fate == Fate::Pruned { "Prune=false" } else { "Delete=false" };
    match (not_pruned.or(old.annotation(argo::OPTIONS).filter(|_| argo::has_option(old, option))), fate) {
        (Some(entry), _) => Some(format!("{} keeps the object", entry.key)),
        (None, Fate::Stays(why)) => Some(format!("{why}, so the object stays")),
        (None, _) => None,
    }
}
