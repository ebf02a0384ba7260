//! From what the rules found to what is reported.
//!
//! Each unit's occurrence of a fault is judged by itself: by suppressions, by whether it bears on Google
//! Cloud, by the settings, by the base and by the baseline. Those that remain are merged last.

mod conceal;
mod fingerprint;
mod key;
mod known;
mod merge;
mod novelty;
mod offer;
mod relevance;
mod shared;
mod trace;

use iamgate_load::{Input, Layout, Unit, UnitKind};
pub(crate) use novelty::cancel;
pub(crate) use offer::encoding_obstacles;
pub(crate) use relevance::lower_unrelated;
use rustc_hash::FxHashSet;

use self::key::Keys;
use self::merge::merge;
use crate::baseline::Key;
use crate::examination::Examination;
use crate::finding::Finding;
use crate::mask::Masks;
use crate::rules;
use crate::settings::Level;

pub(crate) struct Triage {
    pub findings: Vec<Finding>,
    /// The key of each occurrence among `findings`.
    pub keys: Vec<Key>,
    pub suppressed: usize,
    pub baselined: usize,
    pub in_base: usize,
}

/// What the rules find: the findings that are suppressed, and the others as the settings leave them.
fn find(cx: &Examination<'_, '_>) -> (Vec<Finding>, Vec<Finding>) {
    let mut all = rules::run(cx);
    if let Some(target) = cx.request.upgrade_to {
        all.extend(novelty::of_upgrade(cx, target, &all));
    }
    all.retain(|finding| !is_about_what_is_unseen(cx, finding));
    all.iter_mut().for_each(|finding| trace::to_values(cx, finding));
    let mut hidden: Vec<Finding> = all.extract_if(.., |finding| cx.suppressions.cover(finding)).collect();
    // Findings with one cause are shown as one, so one suppression covers them.
    let cause = |finding: &Finding| Some((finding.rule, finding.basis.cause.clone()?));
    let causes: FxHashSet<_> = hidden.iter().filter_map(cause).collect();
    hidden.extend(all.extract_if(.., |finding| cause(finding).is_some_and(|cause| causes.contains(&cause))));
    all.extend(rules::run_last(cx));
    relevance::lower_unrelated(cx, &mut all);
    all.retain_mut(|finding| configure(cx, finding));
    for findings in [&mut hidden, &mut all] {
        findings.iter_mut().for_each(|finding| place_in_clusters(cx, finding));
        findings.retain(|it| {
            it.clusters.is_empty() || it.clusters.iter().any(|name| cx.request.covers(Some(name)))
        });
    }
    (hidden, all)
}

/// Whether it faults an object that only patches show for what those do not set.
fn is_about_what_is_unseen(cx: &Examination<'_, '_>, finding: &Finding) -> bool {
    let Some(object) = finding.object.and_then(|id| cx.as_object(id)).filter(|it| it.is_fragment) else {
        return false;
    };
    matches!(finding.rule, "missing-field" | "invalid-combination" | "invalid-reference")
        || ["kind", "apiVersion"].iter().any(|field| object.span_of(field).contains(finding.basis.span))
        || object.node.span.contains(finding.basis.span)
}

pub(crate) fn run(cx: &Examination<'_, '_>, masks: &Masks) -> Triage {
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
    let baselined = known::take_known(cx, masks, &mut findings);

    let (findings, keys) = findings.into_iter().unzip();
    let mut findings = merge(cx, findings);
    offer::review(cx, masks, &mut findings);
    fingerprint::add(cx, masks, &mut findings);
    let [suppressed, in_base, baselined] = [hidden, in_base, baselined].map(|all| merge(cx, all).len());
    Triage { findings, keys, suppressed, baselined, in_base }
}

/// A finding about a file that became no unit goes by the clusters that the settings give its path.
fn place_in_clusters(cx: &Examination<'_, '_>, finding: &mut Finding) {
    if finding.basis.unit.is_none() && !cx.request.settings.clusters.is_empty() {
        let path = finding.basis.unloaded.as_ref().map_or(file_of(cx, finding), |(path, _)| path);
        let listed =
            cx.request.clusters_at(path).into_iter().map(|at| cx.request.settings.clusters[at].name.clone());
        finding.clusters = listed.collect();
    }
}

/// Takes out the findings whose position `is_taken`, without their keys.
fn take(findings: &mut Vec<(Finding, Key)>, is_taken: Vec<bool>) -> Vec<Finding> {
    let mut is_taken = is_taken.into_iter();
    findings.extract_if(.., |_| is_taken.next() == Some(true)).map(|(finding, _)| finding).collect()
}

/// Applies the settings, by the finding's overlay, or else its value file, or else its own file. Tells whether it stays.
pub(crate) fn configure(cx: &Examination<'_, '_>, finding: &mut Finding) -> bool {
    let overlay =
        finding.object.map(|object| cx.unit_of(object)).filter(|unit| unit.kind == UnitKind::Kustomization);
    let places = overlay
        .map(|unit| &*unit.path)
        .into_iter()
        .chain(finding.basis.anchor.is_some().then_some(&*finding.location.file));
    let overridden =
        places.into_iter().find(|place| cx.request.settings.overrides_for(place).next().is_some());
    let place = overridden.unwrap_or(file_of(cx, finding));
    let level = cx.request.level(finding.rule, finding.family, place);
    let Some(severity) = level.map_or(Some(finding.severity), Level::severity) else { return false };
    finding.severity = severity;
    // An overlay or a Terraform module reads a file though it is excluded.
    let is_pulled_in = overlay.is_some() || iamgate_terraform::FileKind::of(&finding.location.file).is_some();
    !(is_pulled_in && cx.request.excludes(&finding.location.file))
}

/// Its file by the path that the present revision has for it, wherever a copy of the base lies.
fn file_of<'f>(cx: &'f Examination<'_, '_>, finding: &'f Finding) -> &'f str {
    let base = cx.change.filter(|_| finding.location.in_base);
    base.map_or(&finding.anchor().file, |change| &change.base.input.source(finding.location.span).path)
}

/// Its unit, in whichever revision that is.
fn unit_of<'c>(cx: &'c Examination<'_, '_>, finding: &Finding) -> Option<&'c Unit> {
    finding.basis.unit.map(|unit| input_of(cx, finding).unit(unit))
}

/// The revision that its location is in.
fn input_of<'c>(cx: &'c Examination<'_, '_>, finding: &Finding) -> &'c Input {
    cx.change.filter(|_| finding.location.in_base).map_or(cx.input, |change| &change.base.input)
}

/// The path and the deployer of its unit, unless it is in a file that no unit takes.
fn unit_name<'c>(cx: &'c Examination<'_, '_>, finding: &'c Finding) -> Option<(&'c str, Option<&'c str>)> {
    match &finding.basis.unloaded {
        Some((path, deployer)) => Some((path, deployer.as_deref())),
        None => {
            unit_of(cx, finding).filter(|unit| !unit.is_loose()).map(|unit| (&*unit.path, unit.deployer()))
        }
    }
}
