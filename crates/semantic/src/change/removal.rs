//! Objects that a change removes, and what takes their place.

use iamgate_syntax::Entry;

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

pub(super) fn all<'a>(before: &Revision<'a>, after: &Revision<'a>, pairing: &Pairing) -> Vec<Removal<'a>> {
    let successors = std::cell::LazyCell::new(|| Successors::new(before, after, pairing));
    let removal = |old: &'a Object<'a>| {
        let same = successors.of_resource(old);
        let successor = same.or_else(|| successors.within_unit(old));
        Removal { old, kept_by: kept_by(old), successor, same_resource: same.is_some() }
    };
    before.objects.iter().filter(|old| pairing.is_removed(old.id)).map(removal).collect()
}

fn kept_by<'a>(old: &Object<'a>) -> Option<&'a Entry> {
    let not_pruned = NOT_PRUNED.iter().find_map(|(key, value)| {
        old.annotation(key)
            .filter(|entry| entry.value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(value)))
    });
    let by_argo = old.annotation(argo::OPTIONS).filter(|_| argo::has_option(old, "Prune=false"));
    old.abandoned().filter(|_| old.managed().is_some()).or(not_pruned).or(by_argo)
}
