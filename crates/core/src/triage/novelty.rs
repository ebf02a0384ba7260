//! Tells the findings that are new from those that another run has too.

use std::hash::Hash;

use iamgate_catalog::Version;
use iamgate_model::ResourceId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::key::{self, Keys};
use crate::baseline::Key;
use crate::context::Comparison;
use crate::examination::{Examination, examine_at};
use crate::finding::{Family, Finding, Novelty, Severity};
use crate::rules;

/// Drops from `items` one for each of `known` with the same `key`, and from `known` those that were matched.
pub(crate) fn cancel<T, K: Hash + Eq>(items: &mut Vec<T>, known: &mut Vec<T>, key: impl Fn(&T) -> K) {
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
pub(super) fn take_old(cx: &Examination<'_, '_>, findings: &mut Vec<(Finding, Key)>) -> Vec<Finding> {
    let only_new = |finding: &Finding| cx.request.new_only || is_newly_excluded(cx, finding);
    let compared = cx.change.zip(cx.before()).filter(|_| findings.iter().any(|(it, _)| only_new(it)));
    let Some((Comparison { diff, base, .. }, before)) = compared else {
        return Vec::new();
    };
    let (_, earlier) = super::find(&before);
    let mut keys = Keys::new(&before, &base.masks);
    let (places_before, places_after) = (places(&before), places(cx));

    let mut known = Vec::new();
    for finding in earlier.iter().filter(|finding| finding.basis.novelty != Novelty::Always) {
        let object = finding.object.and_then(|old| diff.new_of(old));
        known.push((Likeness::new(finding, &keys.of(finding), object, &places_after), 0));
    }
    let mut new = Vec::new();
    for (at, (finding, key)) in findings.iter().enumerate() {
        let object = finding.object.filter(|&new| diff.is_created(new) || diff.old_of(new).is_some());
        new.push((Likeness::new(finding, key, object, &places_before), at));
    }
    cancel(&mut new, &mut known, |(likeness, _)| likeness.clone());
    let mut is_old: Vec<bool> = findings.iter().map(|(finding, _)| only_new(finding)).collect();
    new.iter().for_each(|&(_, at)| is_old[at] = false);
    super::take(findings, is_old)
}

/// Whether `finding` is in a file that the change excludes, and that is read only so that the change cannot hide
/// there. What the base already had in such a file is not reported.
fn is_newly_excluded(cx: &Examination<'_, '_>, finding: &Finding) -> bool {
    let Some(change) = cx.change else { return false };
    let is_hidden = |path: &str| {
        change.base.newly_ignored.contains(path)
            || (cx.request.settings.excludes(path) && !cx.request.excludes(path))
    };
    is_hidden(&finding.location.file)
        || finding.object.is_some_and(|object| is_hidden(&cx.unit_of(object).path))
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
fn places(cx: &Examination<'_, '_>) -> FxHashSet<String> {
    let units = cx.input.units.iter().map(|unit| &unit.path);
    let units = units.chain(cx.input.gaps.iter().map(|gap| &gap.path));
    units.chain(cx.input.files.iter().map(|file| &file.path)).map(|path| key::place(cx, path)).collect()
}

/// The findings that release `to` adds to `present`.
pub(super) fn of_upgrade(cx: &Examination<'_, '_>, to: Version, present: &[Finding]) -> Vec<Finding> {
    let mut request = cx.request.clone();
    (request.upgrade_to, request.base) = (None, None);
    let mut later = examine_at(Some(to), cx.input, &request, |cx| rules::run(cx));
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
