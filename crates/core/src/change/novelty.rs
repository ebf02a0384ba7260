//! Tells the findings that are new from those that another run has too.

use std::hash::Hash;

use iamgate_model::ResourceId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::Context;
use crate::finding::Novelty;
use crate::triage::{self, Key, Keys};
use crate::{Family, Finding, Severity, Version, analysis, rules};

/// Drops from `items` one for each of `known` with the same `key`, and from `known` those that were matched.
pub(super) fn cancel<T, K: Hash + Eq>(items: &mut Vec<T>, known: &mut Vec<T>, key: impl Fn(&T) -> K) {
    let mut counts = FxHashMap::<K, (usize, usize)>::default();
    known.iter().for_each(|item| counts.entry(key(item)).or_default().0 += 1);
    items.retain(|item| match counts.get_mut(&key(item)) {
        Some((total, matched)) if *matched < *total => {
            *matched += 1;
            false
        }
        _ => true,
    });
    known.retain(|item| match counts.get_mut(&key(item)) {
        Some((_, matched @ 1..)) => {
            *matched -= 1;
            false
        }
        _ => true,
    });
}

/// Takes out the occurrences that the base has too, wherever their files have moved, and returns them.
pub(crate) fn take_old(cx: &Context<'_>, findings: &mut Vec<(Finding, Key)>) -> Vec<Finding> {
    let only_new = |finding: &Finding| cx.settings.new_only || super::is_newly_excluded(cx, finding);
    let Some(diff) = cx.change.as_deref().filter(|_| findings.iter().any(|(it, _)| only_new(it))) else {
        return Vec::new();
    };
    let (_, earlier) = triage::find(&diff.before);
    let mut keys = Keys::new(&diff.before, diff.base.masks());
    let (places_before, places_after) = (places(&diff.before), places(cx));

    let mut known = Vec::new();
    for finding in earlier.iter().filter(|finding| finding.basis.novelty != Novelty::Always) {
        let object = finding.object.and_then(|old| diff.new_of(old));
        known.push((Likeness::new(finding, &keys.of(finding), object, &places_after), 0));
    }
    let mut new = Vec::new();
    for (at, (finding, key)) in findings.iter().enumerate() {
        let object = finding.object.filter(|&new| diff.is_created(new) || diff.pairing.old(new).is_some());
        new.push((Likeness::new(finding, key, object, &places_before), at));
    }
    cancel(&mut new, &mut known, |(likeness, _)| likeness.clone());
    let mut is_old: Vec<bool> = findings.iter().map(|(finding, _)| only_new(finding)).collect();
    new.iter().for_each(|&(_, at)| is_old[at] = false);
    triage::take(findings, is_old)
}

/// What an occurrence shares with the same one in the other revision.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Likeness {
    key: Key,
    severity: Severity,
    /// Its object in the later revision, if that takes part in the comparison.
    object: Option<ResourceId>,
    novelty: Novelty,
}

impl Likeness {
    /// `elsewhere` are the places of the other revision.
    fn new(finding: &Finding, key: &Key, object: Option<ResourceId>, elsewhere: &FxHashSet<String>) -> Self {
        let mut key = key.clone();
        // The pairing knows where an object went. Of anything else, only a place that one revision lacks can have moved.
        if object.is_some() {
            (key.unit, key.deployer, key.namespace) = Default::default();
        } else if !elsewhere.contains(&key.unit) {
            key.unit.clear();
        }
        Self { key, severity: finding.severity, object, novelty: finding.basis.novelty.clone() }
    }
}

/// The paths of a revision's units and files, as keys have them.
fn places(cx: &Context<'_>) -> FxHashSet<String> {
    let units = cx.input.units.iter().map(|unit| &unit.path);
    let units = units.chain(cx.input.gaps.iter().map(|gap| &gap.path));
    units.chain(cx.input.files.iter().map(|file| &file.path)).map(|path| Key::place(cx, path)).collect()
}

/// The findings that release `to` adds to `present`.
pub(crate) fn of_upgrade(cx: &Context<'_>, to: Version, present: &[Finding]) -> Vec<Finding> {
    let mut settings = cx.settings.clone();
    (settings.kcc_version, settings.upgrade_to, settings.base) = (Some(to), None, None);
    let mut later = analysis::examine(cx.input, &settings, rules::run);
    let key = |finding: &Finding| (finding.rule, finding.object, finding.location.span);
    let known: FxHashMap<_, _> = present.iter().map(|finding| (key(finding), finding.severity)).collect();
    later.retain(|it| {
        it.family != Family::Syntax && known.get(&key(it)).is_none_or(|&known| known < it.severity)
    });
    for finding in &mut later {
        finding.upgrade = Some(to);
        // The manifests must go on working until then.
        finding.fix.iter_mut().for_each(|fix| fix.safe = false);
    }
    later
}
