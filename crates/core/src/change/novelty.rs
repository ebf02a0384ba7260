//! Tells the findings that are new from those that another run has too.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::{Family, Finding, Version, analysis, rules, triage};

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

/// Takes out the findings that the base has too, wherever their files have moved, and returns them.
pub(crate) fn take_old(cx: &Context<'_>, findings: &mut Vec<Finding>) -> Vec<Finding> {
    let only_new = |finding: &Finding| cx.settings.new_only || super::is_newly_excluded(cx, finding);
    let Some(diff) = cx.change.as_deref().filter(|_| findings.iter().any(only_new)) else {
        return Vec::new();
    };
    let (_, known) = triage::find(&diff.before);
    // Each with its object in the later revision, if that takes part in the comparison, and its position.
    let is_compared = |new: &_| diff.is_created(*new) || diff.pairing.old(*new).is_some();
    let mut known: Vec<_> =
        known.iter().map(|it| (it, it.object.and_then(|old| diff.new_of(old)), 0)).collect();
    let mut new: Vec<_> =
        findings.iter().zip(0..).map(|(it, at)| (it, it.object.filter(is_compared), at)).collect();
    let key = |&(it, object, _): &(&'_ Finding, _, _)| {
        (it.rule, it.severity, object, it.resource.as_ref().map(|it| it.id.clone()), it.message.clone())
    };
    cancel(&mut new, &mut known, |it| (key(it), it.0.location.file.clone()));
    cancel(&mut new, &mut known, key);
    let mut is_old = vec![true; findings.len()];
    new.iter().for_each(|&(.., at)| is_old[at] = false);
    let mut is_old = is_old.into_iter();
    findings.extract_if(.., |finding| is_old.next() == Some(true) && only_new(finding)).collect()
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
