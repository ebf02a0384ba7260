//! What a change does to each object, against an earlier revision.

pub(crate) mod access;
mod base;
mod doubt;
mod edited;
pub(crate) mod fields;
mod fix_caveat;
pub(crate) mod immutable;
pub(crate) mod novelty;
mod pairing;
mod plan;
mod removal;

pub use base::Base;
pub(crate) use fix_caveat::Caveats;
use iamgate_model::ResourceId;
pub use plan::{Action, ObjectChange, Plan, plan};
pub(crate) use removal::Removal;

use self::immutable::Breach;
use self::pairing::Pairing;
use crate::context::Context;
use crate::object::Object;
use crate::order::argo;
use crate::{Finding, parallel};

/// An id or a span belongs to one revision. `old` and `before` mark those of the earlier one.
pub(crate) struct Diff<'a> {
    pub base: &'a Base,
    pub before: Context<'a>,
    pairing: Pairing,
    /// Sorted by the new object.
    pub updates: Vec<Update<'a>>,
    /// Sorted by the old object.
    pub removals: Vec<Removal<'a>>,
}

/// Whether `finding` is in a file that the change excludes, and that is read only so that the change cannot hide
/// there. What the base already had in such a file is not reported.
fn is_newly_excluded(cx: &Context<'_>, finding: &Finding) -> bool {
    let Some(diff) = &cx.change else { return false };
    let is_hidden = |path: &str| {
        diff.base.newly_ignored.contains(path)
            || (cx.settings.lists_as_excluded(path) && !cx.settings.excludes(path))
    };
    let unit = finding.object.map(|object| cx.input.unit(cx.object(object).unit));
    is_hidden(&finding.location.file) || unit.is_some_and(|unit| is_hidden(&unit.path))
}

/// An object that both revisions have, and that differs.
pub(crate) struct Update<'a> {
    pub old: &'a Object<'a>,
    pub new: &'a Object<'a>,
    /// Its edits to what cannot change.
    pub breaches: Vec<Breach>,
    /// The deployer deletes the object and creates it again.
    pub recreates: bool,
}

impl<'a> Diff<'a> {
    pub fn new(base: &'a Base, before: Context<'a>, after: &Context<'a>) -> Self {
        let pairing = Pairing::new(&before, after, &base.gaps);
        let updates = parallel::gather(after.objects, |new, updates| {
            let old = pairing.old(new.id).map(|old| before.object(old));
            if let Some(old) = old.filter(|old| !fields::changed(old.node, new.node).is_empty()) {
                updates.push(Update::new(old, new, &before, after));
            }
        });
        let removals = removal::all(&before, after, &pairing);
        Self { base, before, pairing, updates, removals }
    }

    /// What `old` has become.
    pub fn new_of(&self, old: ResourceId) -> Option<ResourceId> {
        self.pairing.new_of(old)
    }

    /// Whether the earlier revision certainly lacks `new`.
    pub fn is_created(&self, new: ResourceId) -> bool {
        self.pairing.is_created(new)
    }

    pub fn update(&self, new: ResourceId) -> Option<&Update<'a>> {
        self.updates.binary_search_by_key(&new, |update| update.new.id).ok().map(|at| &self.updates[at])
    }

    pub fn removal(&self, old: ResourceId) -> Option<&Removal<'a>> {
        self.removals.binary_search_by_key(&old, |removal| removal.old.id).ok().map(|at| &self.removals[at])
    }

    /// The removals that delete a Google resource.
    pub fn deletions(&self) -> impl Iterator<Item = &Removal<'a>> {
        self.removals.iter().filter(|removal| removal.kept_by.is_none() && removal.old.managed().is_some())
    }

    /// The updates that delete a Google resource to make it again.
    pub fn replacements(&self) -> impl Iterator<Item = &Update<'a>> {
        self.updates.iter().filter(|update| {
            update.recreates && update.old.abandoned().is_none() && update.old.managed().is_some()
        })
    }
}

impl<'a> Update<'a> {
    fn new(old: &'a Object<'a>, new: &'a Object<'a>, before: &Context<'_>, after: &Context<'_>) -> Self {
        let breaches = immutable::breaches(old, new, before, after);
        let by_argo = after.order.uses_hooks(new.unit) && argo::recreation(new).is_some();
        // Flux forces an object only when the update is refused.
        let by_flux = new
            .annotation_text("kustomize.toolkit.fluxcd.io/force")
            .is_some_and(|value| value.eq_ignore_ascii_case("enabled"))
            && breaches.iter().any(Breach::is_refused);
        Self { old, new, breaches, recreates: by_argo || by_flux }
    }

    /// The edits that the live object stands in the way of.
    pub fn obstacles(&self) -> &[Breach] {
        if self.recreates { &[] } else { &self.breaches }
    }

    pub fn is_refused(&self) -> bool {
        self.obstacles().iter().any(Breach::is_refused)
    }
}
