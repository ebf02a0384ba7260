//! `depends-on` for Config Sync and kpt.
//!
//! They apply in rounds and wait for each. So only a key is made to depend on an object that may not
//! settle, and all such objects are put in the last round together. A key depends on its account
//! whatever else the unit holds, and on nothing more.

use iamgate_model::ResourceId;
use rustc_hash::FxHashSet;

use super::{Plan, Scope, Strength, Table, Turn, record};
use crate::adapters::{KEY, pod_template};
use crate::inventory::Address;
use crate::object::Object;
use crate::order::depends_on::item_for;
use crate::revision::Revision;

#[derive(Default)]
struct Slot {
    round: usize,
    /// An object of the round before, on which this one depends.
    after: Option<ResourceId>,
    /// What the object is made to depend on.
    added: Vec<ResourceId>,
}

struct Rounds<'r, 'a> {
    scope: &'r Scope<'r, 'a>,
    /// The objects that the user's own `depends-on` puts before others, and all that they need.
    pinned: FxHashSet<ResourceId>,
    slots: Table<Slot>,
}

/// How much to order.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    /// Each object comes after what it needs, and what may not settle comes after this object too.
    Whole(Option<ResourceId>),
    /// Keys come after their accounts, and nothing is left in a round before what it needs.
    Keys,
}

pub(super) fn assign(scope: &Scope<'_, '_>, plan: &mut Plan) {
    let slots = scope.sequence.iter().map(|&id| (id, Slot::default())).collect();
    let mut rounds = Rounds { scope, pinned: pinned(scope), slots };
    // The first pass finds the last round. What is certain to settle keeps its round in the second.
    rounds.link(Extent::Whole(None));
    let anchor = rounds.last_awaited();
    rounds.link(Extent::Whole(anchor));
    // Half an order is worse than none: it puts referents behind the objects that wait for them.
    if let Some((id, why)) = nameless(scope).or_else(|| rounds.stranded_key(anchor)) {
        plan.unmet.push((id, why));
        rounds.link(Extent::Keys);
    }
    rounds.place_claims();

    for object in scope.objects {
        let slot = &rounds.slots[&object.id];
        plan.turns[object.id.index()] = Turn::Round(slot.round);
        let items: Vec<String> = slot.added.iter().filter_map(|&to| item_for(scope.cx.object(to))).collect();
        plan.annotations
            .extend(record::changes(object, &items).into_iter().map(|change| (object.id, change)));
    }
}

impl Rounds<'_, '_> {
    fn round(&self, id: ResourceId) -> usize {
        self.slots[&id].round
    }

    /// Notes that `slot` comes after `to`.
    fn follow(&self, slot: &mut Slot, to: ResourceId) {
        if self.round(to) >= slot.round {
            (slot.round, slot.after) = (self.round(to) + 1, Some(to));
        }
    }

    fn add(&self, slot: &mut Slot, to: ResourceId) {
        if item_for(self.scope.cx.object(to)).is_some() {
            self.follow(slot, to);
            slot.added.push(to);
        }
    }

    /// Moves `slot` up to the round of `other`, without waiting for it.
    fn join(&self, slot: &mut Slot, other: ResourceId) {
        if let Some(after) = self.slots[&other].after.filter(|_| self.round(other) > slot.round) {
            self.add(slot, after);
        }
    }

    fn link(&mut self, extent: Extent) {
        let Scope { cx, links, .. } = self.scope;
        // Each group stands for its last member.
        let mut last_members = Table::<ResourceId>::default();
        for &id in self.scope.sequence {
            let Some(object) = self.scope.object(id) else {
                let last = links.of(id).iter().map(|link| link.to).max_by_key(|&member| self.round(member));
                last_members.extend(last.map(|last| (id, last)));
                continue;
            };
            let mut slot = Slot::default();
            // The deployer puts an object after its Namespace by itself.
            let namespace = cx.namespace_of(object).filter(|namespace| namespace.unit == object.unit);
            let stated = links.of(id).iter().filter(|link| link.strength == Strength::Stated);
            for to in stated.map(|link| link.to).chain(namespace.map(|namespace| namespace.id)) {
                self.follow(&mut slot, to);
            }
            if !object.is(KEY) {
                self.add_needs(&mut slot, id, extent, &last_members);
            } else if let Some(account) = self.scope.account_of(object) {
                self.add(&mut slot, account.id);
            }
            self.slots.insert(id, slot);
        }
    }

    fn add_needs(&self, slot: &mut Slot, id: ResourceId, extent: Extent, last_members: &Table<ResourceId>) {
        let links = self.scope.links;
        let may_await = |to| extent != Extent::Keys && links.unsettled(to).is_none();
        for link in links.of(id) {
            if matches!(link.strength, Strength::Hard | Strength::Implied) && may_await(link.to) {
                self.add(slot, link.to);
            }
        }
        if let Extent::Whole(Some(anchor)) = extent
            && links.unsettled(id).is_some()
            && !self.pinned.contains(&id)
            && slot.round <= self.round(anchor)
        {
            self.add(slot, anchor);
        }
        // Whatever else it needs, or may need, must not be left for a later round.
        for link in links.of(id) {
            let to = last_members.get(&link.to).copied().unwrap_or(link.to);
            if !may_await(to) {
                self.join(slot, to);
            } else if self.round(to) > slot.round {
                self.add(slot, to);
            }
        }
    }

    /// Of the objects that are certain to settle and that others come after, one in the latest round.
    fn last_awaited(&self) -> Option<ResourceId> {
        let awaited = self.scope.objects.iter().filter_map(|object| self.slots[&object.id].after);
        awaited
            .filter(|&id| self.scope.links.unsettled(id).is_none())
            .max_by_key(|&id| (self.round(id), std::cmp::Reverse(id)))
    }

    /// A key that would hold up a round, since it cannot be moved to the one where it belongs.
    fn stranded_key(&self, anchor: Option<ResourceId>) -> Option<(ResourceId, String)> {
        let links = self.scope.links;
        let mut rounds = Table::<usize>::default();
        for &id in self.scope.sequence {
            let last_need = links.of(id).iter().map(|link| rounds[&link.to]).max().unwrap_or(0);
            let Some(object) = self.scope.object(id) else {
                rounds.insert(id, last_need);
                continue;
            };
            let round = self.round(id);
            rounds.insert(id, round);
            let is_awaited = anchor.is_some_and(|anchor| round <= self.round(anchor));
            let why = match links.unsettled(id) {
                _ if !object.is(KEY) || self.pinned.contains(&id) => continue,
                Some(why) if is_awaited => why,
                _ if last_need > round => "it needs more than its account",
                _ => continue,
            };
            return Some((
                id,
                format!("only keys were ordered, since {object} could hold up the rest: {why}"),
            ));
        }
        None
    }

    /// Moves each volume claim to the round of its first pod, without which it may never be bound.
    fn place_claims(&mut self) {
        let mut pods: Vec<&Object<'_>> = self.scope.objects.iter().collect();
        pods.sort_by_key(|pod| self.round(pod.id));
        let mut placed = self.pinned.clone();
        for pod in pods {
            for claim in claims(self.scope.cx, pod).filter(|claim| claim.unit == pod.unit) {
                if placed.insert(claim.id) {
                    let mut slot = self.slots.remove(&claim.id).unwrap_or_default();
                    self.join(&mut slot, pod.id);
                    self.slots.insert(claim.id, slot);
                }
            }
        }
    }
}

fn pinned(scope: &Scope<'_, '_>) -> FxHashSet<ResourceId> {
    let mut pinned = FxHashSet::default();
    for &id in scope.sequence.iter().rev() {
        let is_pinned = pinned.contains(&id);
        let links = scope.links.of(id).iter().filter(|link| is_pinned || link.strength == Strength::Stated);
        pinned.extend(links.map(|link| link.to));
    }
    pinned
}

/// An object that another needs, and that `depends-on` has no way to name.
fn nameless(scope: &Scope<'_, '_>) -> Option<(ResourceId, String)> {
    let links = scope.sequence.iter().flat_map(|&id| scope.links.of(id));
    let needed = links.filter_map(|link| scope.object(link.to));
    let object = needed.into_iter().find(|object| item_for(object).is_none())?;
    let why = "whose namespace is not known; give --namespace";
    Some((object.id, format!("the order is incomplete: `depends-on` cannot name {object}, {why}")))
}

fn claims<'a>(cx: &Revision<'a>, workload: &Object<'_>) -> impl Iterator<Item = &'a Object<'a>> {
    let volumes = pod_template(workload).map_or(&[][..], |template| template.items_at(&["spec", "volumes"]));
    volumes.iter().filter_map(|volume| {
        let name = iamgate_model::Value::of(volume.at(&["persistentVolumeClaim", "claimName"])?);
        cx.find(
            workload.id,
            Address { group: "", kind: "PersistentVolumeClaim", namespace: &workload.namespace, name: &name },
        )
    })
}
