//! `depends-on` for Config Sync and kpt.
//!
//! They apply in rounds and wait for each. So nothing is made to depend on an object that may not
//! settle, and all such objects are put in the last round together.

use std::collections::BTreeMap;

use iamgate_model::ResourceId;
use rustc_hash::FxHashSet;

use super::{Links, Plan, Strength};
use crate::context::Context;
use crate::graph::{KEY, pod_template};
use crate::inventory::Address;
use crate::object::Object;
use crate::order::depends_on::{ANNOTATION, item_for};

#[derive(Clone, Default)]
struct Slot {
    round: usize,
    /// What the object is made to depend on.
    added: Vec<ResourceId>,
}

struct Rounds<'r, 'a> {
    links: &'r Links,
    members: &'r [Object<'a>],
    slots: Vec<Slot>,
}

pub(super) fn assign(cx: &Context<'_>, links: &Links, members: &[Object<'_>], plan: &mut Plan) {
    let mut rounds = Rounds { links, members, slots: vec![Slot::default(); members.len()] };
    let needed = members.iter().flat_map(|object| links.of(object.id)).map(|link| cx.object(link.to));
    // Half an order is worse than none: it puts referents behind the objects that wait for them.
    match needed.into_iter().find(|to| item_for(to).is_none()) {
        Some(nameless) => {
            rounds.link(cx, false);
            let why = "whose namespace is not known; give --namespace";
            let message = format!("nothing was ordered: `depends-on` cannot name {nameless}, {why}");
            plan.unmet.push((nameless.id, message));
        }
        None => {
            rounds.link(cx, true);
            rounds.postpone(cx);
        }
    }

    for (object, slot) in members.iter().zip(&rounds.slots) {
        plan.stages[object.id.index()] = ((0, slot.round as i64), format!("round {}", slot.round + 1));
        let added = slot.added.iter().filter_map(|&to| item_for(cx.object(to)));
        plan.annotations.extend(extended(object, added.collect()).map(|text| (object.id, ANNOTATION, text)));
        for link in links.of(object.id).iter().filter(|link| link.strength != Strength::Stated) {
            let account = cx.object(link.to);
            if let Some(why) = links.unsettled(link.to)
                && object.is(KEY)
                && account.is("IAMServiceAccount")
            {
                let risk = "so a prune may delete the account first";
                let message = format!("{object} was not made to depend on {account}, {risk}: {why}");
                plan.unmet.push((object.id, message));
            }
        }
    }
}

impl Rounds<'_, '_> {
    fn at(&self, id: ResourceId) -> usize {
        id.index() - self.members[0].id.index()
    }

    fn round(&self, id: ResourceId) -> usize {
        self.slots[self.at(id)].round
    }

    /// Puts each object after what it already depends on and, if `may_add`, after what it needs.
    fn link(&mut self, cx: &Context<'_>, may_add: bool) {
        for id in self.links.sequence_of(self.members) {
            let mut links = self.links.of(id).to_vec();
            links.sort_by_key(|link| (link.strength == Strength::Possible, link.to));
            let mut slot = Slot::default();
            for link in links {
                let given = matches!(link.strength, Strength::Stated | Strength::Namespace);
                // What is merely possible is named only if it would otherwise come later.
                let wanted = link.strength != Strength::Possible || self.round(link.to) > slot.round;
                let add = !given && wanted && may_add && self.links.unsettled(link.to).is_none();
                if given || add {
                    slot.round = slot.round.max(self.round(link.to) + 1);
                    slot.added.extend(add.then_some(link.to));
                }
            }
            let at = self.at(id);
            self.slots[at] = slot;
        }
        // The deployer also puts objects that have no part in the order after their Namespace.
        for (at, object) in self.members.iter().enumerate() {
            let namespace = cx.namespace_of(object).filter(|namespace| namespace.unit == object.unit);
            if let Some(namespace) = namespace.filter(|_| self.links.of(object.id).is_empty()) {
                self.slots[at].round = self.round(namespace.id) + 1;
            }
        }
    }

    /// Moves what may not settle to the last round, and each claim to the round of its first pod,
    /// without which it may never be bound. Either is done by naming an object of the round before.
    fn postpone(&mut self, cx: &Context<'_>) {
        let last = self.slots.iter().map(|slot| slot.round).max().unwrap_or(0);
        let links = || self.members.iter().flat_map(|object| self.links.of(object.id));
        let needed: FxHashSet<ResourceId> = links().map(|link| link.to).collect();
        let pinned: FxHashSet<ResourceId> =
            links().filter(|link| link.strength == Strength::Stated).map(|link| link.to).collect();
        let mut anchors = vec![None; last + 1];
        for object in self.members.iter().rev() {
            if needed.contains(&object.id) && self.links.unsettled(object.id).is_none() {
                anchors[self.round(object.id)] = Some(object.id);
            }
        }
        let delay = |this: &mut Self, id: ResourceId, round: usize| {
            let at = this.at(id);
            if this.slots[at].round < round
                && !pinned.contains(&id)
                && let Some(anchor) = anchors[round - 1]
            {
                this.slots[at].round = round;
                this.slots[at].added.push(anchor);
            }
        };

        let mut first_uses = BTreeMap::<ResourceId, usize>::new();
        for object in self.members {
            if self.links.unsettled(object.id).is_some() {
                delay(self, object.id, last);
            }
            for claim in claims(cx, object).filter(|claim| claim.unit == object.unit) {
                let first = first_uses.entry(claim.id).or_insert(last);
                *first = self.round(object.id).min(*first);
            }
        }
        first_uses.into_iter().for_each(|(claim, round)| delay(self, claim, round));
    }
}

/// `object`'s annotation with those of `items` that it lacks, if there are any.
fn extended(object: &Object<'_>, mut items: Vec<String>) -> Option<String> {
    let present = object.annotation_text(ANNOTATION).unwrap_or_default().trim();
    items.retain(|item| !present.split(',').any(|stated| stated.trim() == item));
    items.sort();
    items.dedup();
    let separator = if present.is_empty() { "" } else { "," };
    (!items.is_empty()).then(|| format!("{present}{separator}{}", items.join(",")))
}

fn claims<'a>(cx: &Context<'a>, workload: &Object<'_>) -> impl Iterator<Item = &'a Object<'a>> {
    let volumes = pod_template(workload).map_or(&[][..], |template| template.items_at(&["spec", "volumes"]));
    volumes.iter().filter_map(|volume| {
        let name = iamgate_model::Value::of(volume.at(&["persistentVolumeClaim", "claimName"])?);
        cx.find(
            workload.id,
            Address { group: "", kind: "PersistentVolumeClaim", namespace: &workload.namespace, name: &name },
        )
    })
}
