//! Sync waves for Argo CD.
//!
//! An object takes the wave of its [rank](super::ranks), and most stay in wave 0, which stays the
//! last and so is not waited for. An object leaves its rank only where the sync would otherwise hang.
//! Keys, and objects that the user has placed, never move.

use iamgate_model::ResourceId;
use rustc_hash::FxHashSet;

use super::links::is_inert;
use super::ranks::Ranks;
use super::{Link, Plan, Scope, Strength, Table, Turn};
use crate::adapters::KEY;
use crate::object::Object;
use crate::order::argo::{self, Phase, Stage};

/// The wave that stands for the PreSync phase.
const BEFORE_ALL: i64 = i64::MIN;
/// The wave that stands for PostSync, and for what a sync does not apply.
const AFTER_ALL: i64 = i64::MAX;

pub(super) fn assign(scope: &Scope<'_, '_>, ranks: &Ranks, plan: &mut Plan) {
    let earliest = earliest_waves(scope);
    let has_cluster = scope.objects.iter().any(|object| object.is("ContainerCluster"));
    // For each object and group, the wave that it must have to come before all that need it.
    let mut latest = Table::<i64>::default();
    for &id in scope.sequence.iter().rev() {
        let asked = latest.get(&id).copied().unwrap_or(0);
        let before = match scope.object(id) {
            None => asked,
            Some(object) => {
                let wave = fixed_wave(object).unwrap_or_else(|| {
                    // A binding needs the pool of a cluster, and no workload should wait for one.
                    let needs_cluster = has_cluster && ranks.is_binding(object);
                    let rank = if needs_cluster { 0 } else { ranks.wave(scope.cx, object) };
                    rank.min(asked).max(earliest[&id])
                });
                plan.place(object, wave);
                if is_early(wave) { wave - 1 } else { 0 }
            }
        };
        for link in scope.links.of(id) {
            let asked = latest.entry(link.to).or_default();
            *asked = before.min(*asked);
        }
    }
    for key in scope.objects {
        let Some(account) = scope.account_of(key) else { continue };
        if let Some(why) = why_pruned_late(scope, plan, key, account) {
            let risk = "which leaves the key valid if the account is abandoned";
            plan.unmet.push((key.id, format!("a prune may delete {account} before {key}, {risk}: {why}")));
        }
    }
}

impl Plan {
    fn place(&mut self, object: &Object<'_>, wave: i64) {
        if fixed_wave(object).is_some() || wave == 0 {
            self.turns[object.id.index()] = argo::stage(object).map_or(Turn::Never, Turn::Wave);
        } else {
            self.turns[object.id.index()] = Turn::Wave(Stage { phase: Phase::Sync, wave });
            self.annotations.push((object.id, (argo::WAVE, Some(wave.to_string()))));
        }
    }
}

/// The wave of an object that may not be moved.
fn fixed_wave(object: &Object<'_>) -> Option<i64> {
    (argo::is_placed(object) || object.is(KEY)).then(|| match argo::stage(object) {
        Some(Stage { phase: Phase::Sync, wave }) => wave,
        Some(Stage { phase: Phase::PreSync, .. }) => BEFORE_ALL,
        _ => AFTER_ALL,
    })
}

/// Whether `wave` is a wave of the Sync phase before wave 0.
fn is_early(wave: i64) -> bool {
    BEFORE_ALL < wave && wave < 0
}

/// For each object and group, the earliest wave in which it is certain to become healthy, or 0 if none
/// before that is. It is above 0 only for an object that waits for one which the user has put there.
fn earliest_waves(scope: &Scope<'_, '_>) -> Table<i64> {
    let (preparation, exempt) = (last_preparation(scope), needed_early(scope));
    let mut earliest = Table::<i64>::default();
    for &id in scope.sequence {
        let links = scope.links.of(id).iter().filter(|link| link.strength != Strength::Namespace);
        let last_need = links.clone().map(|link| earliest[&link.to]).max().unwrap_or(BEFORE_ALL);
        let Some(object) = scope.object(id) else {
            earliest.insert(id, last_need);
            continue;
        };
        let awaited = links.filter(|link| waits(object, link)).map(|link| earliest[&link.to]);
        let wave = match awaited.filter(|wave| (1..AFTER_ALL).contains(wave)).max() {
            Some(wave) => wave,
            None if scope.links.unsettled(id).is_some() => 0,
            None if is_inert(object) || exempt.contains(&id) => last_need.min(-1) + 1,
            None => last_need.max(preparation).min(-1) + 1,
        };
        earliest.insert(id, fixed_wave(object).unwrap_or(wave));
    }
    earliest
}

/// Whether `link` keeps `object` from being healthy.
fn waits(object: &Object<'_>, link: &Link) -> bool {
    link.strength == Strength::Hard && (object.is_config_connector() || argo::waits_for(object, None))
}

/// The last early wave in which the user runs or installs something of unknown effect, such as a Job.
/// It may prepare for what is in wave 0, so nothing is moved ahead of it for its rank alone.
fn last_preparation(scope: &Scope<'_, '_>) -> i64 {
    let is_known =
        |object: &Object<'_>| is_inert(object) || object.is_config_connector() || object.group == "apps";
    let waves = scope.objects.iter().filter(|object| !is_known(object)).filter_map(fixed_wave);
    waves.filter(|&wave| is_early(wave)).max().unwrap_or(BEFORE_ALL)
}

/// All that is needed, directly or not, by the objects that the user has put in early waves.
fn needed_early(scope: &Scope<'_, '_>) -> FxHashSet<ResourceId> {
    let mut needed = FxHashSet::default();
    for &id in scope.sequence.iter().rev() {
        if scope.object(id).and_then(fixed_wave).map_or(needed.contains(&id), is_early) {
            needed.extend(scope.links.of(id).iter().map(|link| link.to));
        }
    }
    needed
}

/// Why a prune does not delete `key` before `account`, if it does not.
fn why_pruned_late(
    scope: &Scope<'_, '_>,
    plan: &Plan,
    key: &Object<'_>,
    account: &Object<'_>,
) -> Option<String> {
    let is_later = plan.turns[key.id.index()] > plan.turns[account.id.index()];
    if argo::has_option(key, "PruneLast=true") {
        Some("the key has `PruneLast=true`".into())
    } else if is_later || argo::has_option(account, "PruneLast=true") {
        None
    } else if argo::is_placed(account) {
        Some("the account's own wave is not before the key's".into())
    } else {
        let why = scope.links.unsettled(account.id);
        Some(format!(
            "the account cannot go first: {}",
            why.unwrap_or("the waves that are set leave no room")
        ))
    }
}
