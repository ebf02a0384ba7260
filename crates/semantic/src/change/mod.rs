//! What a change does to each object, against an earlier revision.

mod deployers;
mod doubt;
mod edited;
pub mod fields;
mod fix_caveat;
pub mod immutable;
mod pairing;
mod removal;
mod side;
mod successors;
mod terms;

pub use deployers::Fate;
pub use fix_caveat::Caveats;
use iamgate_load::{Unchecked, parallel};
use iamgate_model::ResourceId;
pub use removal::Removal;
pub use terms::Terms;

use self::deployers::Deployers;
use self::immutable::Breach;
use self::pairing::Pairing;
use crate::object::Object;
use crate::order::argo;
use crate::revision::Revision;

/// An id or a span belongs to one revision. `old` and `before` mark those of the earlier one.
pub struct Diff<'a> {
    pub before: Revision<'a>,
    pairing: Pairing,
    /// Sorted by the new object.
    pub updates: Vec<Update<'a>>,
    /// Sorted by the old object.
    pub removals: Vec<Removal<'a>>,
}

/// An object that both revisions have, and that differs.
pub struct Update<'a> {
    pub old: &'a Object<'a>,
    pub new: &'a Object<'a>,
    /// Its edits to what cannot change.
    pub breaches: Vec<Breach>,
    /// The deployer deletes the object and creates it again.
    pub recreates: bool,
}

impl<'a> Diff<'a> {
    /// `gaps` are what the host could not read of either revision.
    pub(crate) fn new(before: Revision<'a>, after: &Revision<'a>, gaps: &[Unchecked]) -> Self {
        let deployers = Deployers::new(before.input, after.input);
        let pairing = Pairing::new(&before, after, &deployers, gaps);
        let updates = parallel::gather(after.objects, |new, updates| {
            let old = pairing.old(new.id).map(|old| before.object(old));
            if let Some(old) = old.filter(|old| !fields::changed(old.node, new.node).is_empty()) {
                updates.push(Update::new(old, new, &before, after));
            }
        });
        let removals = removal::all(&before, after, &pairing, &deployers);
        Self { before, pairing, updates, removals }
    }

    /// What `old` has become.
    pub fn new_of(&self, old: ResourceId) -> Option<ResourceId> {
        self.pairing.new_of(old)
    }

    /// What `new` was.
    pub fn old_of(&self, new: ResourceId) -> Option<ResourceId> {
        self.pairing.old(new)
    }

    /// Whether the later revision certainly lacks `old`.
    pub fn is_removed(&self, old: ResourceId) -> bool {
        self.pairing.is_removed(old)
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
    fn new(old: &'a Object<'a>, new: &'a Object<'a>, before: &Revision<'_>, after: &Revision<'_>) -> Self {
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
