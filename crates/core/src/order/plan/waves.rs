//! Sync waves for Argo CD.
//!
//! Argo CD waits for every wave but the last. So what others need is pulled into negative waves, and
//! all else stays in wave 0, which stays the last. An object goes later only to follow one that the
//! user has placed.

use iamgate_model::ResourceId;

use super::links::is_inert;
use super::{Link, Links, Plan, Strength};
use crate::context::Context;
use crate::graph::KEY;
use crate::object::Object;
use crate::order::argo::{self, Phase, Stage};

struct Slot {
    /// `None` if a sync does not apply the object, or a placeholder decides when.
    stage: Option<Stage>,
    /// It has a wave of its own, from the user or from an earlier pass.
    placed: bool,
    /// The links from those that need it.
    dependents: Vec<Link>,
}

struct Waves<'w, 'a> {
    links: &'w Links,
    members: &'w [Object<'a>],
    sequence: Vec<ResourceId>,
    slots: Vec<Slot>,
}

pub(super) fn assign(cx: &Context<'_>, links: &Links, members: &[Object<'_>], plan: &mut Plan) {
    let slots = members
        .iter()
        .map(|object| Slot {
            stage: argo::stage(object),
            placed: argo::is_placed(object),
            dependents: Vec::new(),
        })
        .collect();
    let mut waves = Waves { links, members, sequence: links.sequence_of(members), slots };
    for link in members.iter().flat_map(|object| links.of(object.id)) {
        waves.slot_mut(link.to).dependents.push(*link);
    }
    // A second run over the output takes our waves for the user's. Doing that here until nothing
    // moves is what makes the result stable.
    loop {
        waves.follow();
        waves.split();
        waves.pull();
        let moved = waves
            .slots
            .iter_mut()
            .filter(|slot| !slot.placed && slot.stage.is_some_and(|stage| stage.wave != 0));
        if moved.map(|slot| slot.placed = true).count() == 0 {
            break;
        }
    }

    for (object, slot) in members.iter().zip(&waves.slots) {
        plan.stages[object.id.index()] = slot.stage.map_or(((u8::MAX, 0), "not in a sync".into()), |stage| {
            ((stage.phase as u8, stage.wave), stage.to_string())
        });
        if let Some(stage) = slot.stage.filter(|_| slot.placed && !argo::is_placed(object)) {
            plan.annotations.push((object.id, argo::WAVE, stage.wave.to_string()));
        }
    }
    for key in members.iter().filter(|object| object.is(KEY)) {
        links
            .of(key.id)
            .iter()
            .filter(|link| cx.object(link.to).is("IAMServiceAccount"))
            .for_each(|link| plan.check_pruning(cx, links, link));
    }
}

impl Waves<'_, '_> {
    fn at(&self, id: ResourceId) -> usize {
        id.index() - self.members[0].id.index()
    }

    fn slot(&self, id: ResourceId) -> &Slot {
        &self.slots[self.at(id)]
    }

    fn slot_mut(&mut self, id: ResourceId) -> &mut Slot {
        let at = self.at(id);
        &mut self.slots[at]
    }

    /// The wave of an object in the Sync phase. PreSync is before them all, and anything else after.
    fn wave(&self, id: ResourceId) -> i64 {
        match self.slot(id).stage {
            Some(Stage { phase: Phase::Sync, wave }) => wave,
            Some(Stage { phase: Phase::PreSync, .. }) => i64::MIN,
            _ => i64::MAX,
        }
    }

    fn set(&mut self, id: ResourceId, wave: i64) {
        self.slot_mut(id).stage = Some(Stage { phase: Phase::Sync, wave });
    }

    /// Whether `link` keeps its object from being Ready, or orders a key's deletion.
    fn binds(&self, link: &Link) -> bool {
        let from = &self.members[self.at(link.from)];
        let to_account = from.is(KEY) && self.members[self.at(link.to)].is("IAMServiceAccount");
        to_account
            || (link.strength == Strength::Hard
                && (from.is_config_connector() || argo::waits_for(from, None)))
    }

    /// Moves each object up to the wave of what it waits for. It could not be Ready sooner.
    fn follow(&mut self) {
        for id in self.sequence.clone() {
            let needed =
                self.links.of(id).iter().filter(|link| self.binds(link)).map(|link| self.wave(link.to));
            if let Some(wave) = needed
                .filter(|&wave| wave < i64::MAX)
                .max()
                .filter(|&wave| !self.slot(id).placed && wave > self.wave(id))
            {
                self.set(id, wave);
            }
        }
    }

    /// Where objects share a wave with a placed one that they wait for, moves them to the next.
    fn split(&mut self) {
        let mut waves = std::collections::BTreeMap::<i64, Vec<ResourceId>>::new();
        self.sequence.iter().for_each(|&id| waves.entry(self.wave(id)).or_default().push(id));
        while let Some((wave, members)) = waves.pop_first() {
            if !(0..i64::MAX - 1).contains(&wave) {
                continue;
            }
            let mut leaving = rustc_hash::FxHashSet::default();
            for &id in members.iter().filter(|&&id| !self.slot(id).placed) {
                let held = |link: &Link| {
                    self.binds(link) && self.wave(link.to) == wave && (self.slot(link.to).placed || wave > 0)
                };
                let follows =
                    |link: &Link| leaving.contains(&link.to) && !is_inert(&self.members[self.at(id)]);
                if self.links.of(id).iter().any(|link| held(link) || follows(link)) {
                    leaving.insert(id);
                }
            }
            // Those that stay will be waited for, and those that leave must not pass what needs them.
            let can_stay = |&id: &ResourceId| {
                let object = &self.members[self.at(id)];
                let races = |link: &Link| {
                    self.wave(link.to) > wave
                        || (self.wave(link.to) == wave
                            && !is_inert(&self.members[self.at(link.to)])
                            && !self.can_go_first(link.to))
                };
                let needs = || self.links.of(id).iter().filter(|link| link.strength != Strength::Namespace);
                is_inert(object)
                    || (object.is_config_connector()
                        && self.links.unsettled(id).is_none()
                        && !needs().any(races))
            };
            let can_leave = |&id: &ResourceId| {
                self.slot(id)
                    .dependents
                    .iter()
                    .all(|link| leaving.contains(&link.from) || self.wave(link.from) > wave + 1)
            };
            if !leaving.is_empty()
                && members.iter().all(|id| if leaving.contains(id) { can_leave(id) } else { can_stay(id) })
            {
                let moved: Vec<ResourceId> = members.into_iter().filter(|id| leaving.contains(id)).collect();
                moved.iter().for_each(|&id| self.set(id, wave + 1));
                let next = waves.entry(wave + 1).or_default();
                next.splice(0..0, moved);
            }
        }
    }

    /// Whether `id` is free to be pulled ahead, and needs nothing that could hold it back.
    fn can_go_first(&self, id: ResourceId) -> bool {
        !self.slot(id).placed
            && self.wave(id) == 0
            && self.links.unsettled(id).is_none()
            && self.links.of(id).iter().all(|link| link.strength == Strength::Namespace)
    }

    /// Moves what others need ahead of them, as far as it is certain to become healthy there.
    fn pull(&mut self) {
        // The earliest wave that each object can have. One that cannot move has its own.
        let mut earliest = vec![0; self.slots.len()];
        for &id in &self.sequence {
            let needs = self.links.of(id).iter().filter(|link| link.strength != Strength::Namespace);
            let after = needs
                .map(|link| i64::saturating_add(earliest[self.at(link.to)], 1))
                .max()
                .unwrap_or(i64::MIN);
            let movable = !self.slot(id).placed && self.wave(id) == 0 && self.links.unsettled(id).is_none();
            earliest[self.at(id)] = if movable { after.min(0) } else { self.wave(id) };
        }
        for id in self.sequence.clone().into_iter().rev() {
            let waves = self.slot(id).dependents.iter().map(|link| (self.wave(link.from), link.strength));
            let pulling = waves
                .filter(|&(wave, strength)| wave != i64::MIN && (strength != Strength::Possible || wave < 0));
            if let Some(wave) = pulling
                .map(|(wave, _)| (wave - 1).max(earliest[self.at(id)]))
                .min()
                .filter(|&wave| wave < self.wave(id) && !self.slot(id).placed)
            {
                self.set(id, wave);
            }
        }
    }
}
