//! From what the rules found to what is reported.
//!
//! Each unit's occurrence of a fault is judged by itself: by suppressions, by whether it bears on Google
//! Cloud, by the settings, by the base and by the baseline. Those that remain are merged last.

mod fingerprint;
mod key;
mod merge;
mod relevance;

use rustc_hash::FxHashSet;

pub(crate) use self::fingerprint::Line;
pub(crate) use self::key::{Key, Keys};
use self::merge::merge;
use crate::change::novelty;
use crate::context::Context;
use crate::fix::offer;
use crate::mask::Masks;
use crate::{Finding, Unit, UnitKind, rules};

pub(crate) struct Triage {
    pub findings: Vec<Finding>,
    /// The key of each occurrence among `findings`.
    pub keys: Vec<Key>,
    pub suppressed: usize,
    pub baselined: usize,
    pub in_base: usize,
}

/// What the rules find: the findings that are suppressed, and the others as the settings leave them.
pub(crate) fn find(cx: &Context<'_>) -> (Vec<Finding>, Vec<Finding>) {
    let mut all = rules::run(cx);
    if let Some(target) = cx.settings.upgrade_to {
        all.extend(novelty::of_upgrade(cx, target, &all));
    }
    let mut hidden: Vec<Finding> = all.extract_if(.., |finding| cx.suppressions.cover(finding)).collect();
    // Findings with one cause are shown as one, so one suppression covers them.
    let cause = |finding: &Finding| Some((finding.rule, finding.basis.cause.clone()?));
    let causes: FxHashSet<_> = hidden.iter().filter_map(cause).collect();
    hidden.extend(all.extract_if(.., |finding| cause(finding).is_some_and(|cause| causes.contains(&cause))));
    all.extend(rules::run_last(cx));
    relevance::lower_unrelated(cx, &mut all);
    all.retain_mut(|finding| configure(cx, finding));
    (hidden, all)
}

pub(crate) fn run(cx: &Context<'_>, masks: &Masks) -> Triage {
    let (hidden, mut findings) = find(cx);
    merge::sort(&mut findings);
    let mut keys = Keys::new(cx, masks);
    let mut findings: Vec<(Finding, Key)> = (findings.into_iter())
        .map(|finding| {
            let key = keys.of(&finding);
            (finding, key)
        })
        .collect();
    let in_base = novelty::take_old(cx, &mut findings);
    let baselined = cx.settings.baseline.take_known(cx, masks, &mut findings);

    let (findings, keys) = findings.into_iter().unzip();
    let mut findings = merge(cx, findings);
    offer::review(cx, masks, &mut findings);
    fingerprint::add(cx, masks, &mut findings);
    let [suppressed, in_base, baselined] = [hidden, in_base, baselined].map(|all| merge(cx, all).len());
    Triage { findings, keys, suppressed, baselined, in_base }
}

/// Takes out the findings whose position `is_taken`, without their keys.
pub(crate) fn take(findings: &mut Vec<(Finding, Key)>, is_taken: Vec<bool>) -> Vec<Finding> {
    let mut is_taken = is_taken.into_iter();
    findings.extract_if(.., |_| is_taken.next() == Some(true)).map(|(finding, _)| finding).collect()
}

/// Applies the settings, by the finding's own file or else by its overlay. Tells whether it stays.
pub(crate) fn configure(cx: &Context<'_>, finding: &mut Finding) -> bool {
    let overlay = finding
        .object
        .map(|object| cx.input.unit(cx.object(object).unit))
        .filter(|unit| unit.kind == UnitKind::Kustomization);
    let place = overlay
        .filter(|unit| cx.settings.has_override(&unit.path))
        .map_or(file_of(cx, finding), |unit| &unit.path);
    let level = cx.settings.level(finding.rule, finding.family, place);
    let Some(severity) = level.map_or(Some(finding.severity), crate::Level::severity) else { return false };
    finding.severity = severity;
    // An overlay or a Terraform module reads a file though it is excluded.
    let is_pulled_in = overlay.is_some() || iamgate_terraform::FileKind::of(&finding.location.file).is_some();
    !(is_pulled_in && cx.settings.excludes(&finding.location.file))
}

/// Its file by the path that the present revision has for it, wherever a copy of the base lies.
fn file_of<'f>(cx: &'f Context<'_>, finding: &'f Finding) -> &'f str {
    let base = cx.change.as_ref().filter(|_| finding.location.in_base);
    base.map_or(&finding.location.file, |diff| &diff.base.input.source(finding.location.span).path)
}

/// Its unit, in whichever revision that is.
fn unit_of<'c>(cx: &'c Context<'_>, finding: &Finding) -> Option<&'c Unit> {
    let base = cx.change.as_ref().filter(|_| finding.location.in_base);
    finding.basis.unit.map(|unit| base.map_or(cx.input, |diff| &diff.base.input).unit(unit))
}

/// The path and the deployer of its unit, unless it is in a file that no unit takes.
fn unit_name<'c>(cx: &'c Context<'_>, finding: &'c Finding) -> Option<(&'c str, Option<&'c str>)> {
    match &finding.basis.unloaded {
        Some((path, deployer)) => Some((path, deployer.as_deref())),
        None => {
            unit_of(cx, finding).filter(|unit| !unit.is_loose()).map(|unit| (&*unit.path, unit.deployer()))
        }
    }
}
