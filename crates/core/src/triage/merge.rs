//! One line to mend is one finding, however many units and instances have the fault.

use std::cmp::Reverse;

use iamgate_load::UnitKind;
use rustc_hash::FxHashMap;

use super::offer::Readers;
use crate::examination::Examination;
use crate::finding::{Finding, Occurrence, Related};

/// How many places a finding shows once those of its other occurrences are added.
const MOST_RELATED: usize = 8;

/// The unit and the resource of one occurrence.
fn subject(finding: &Finding) -> impl Ord {
    (finding.basis.unit, &finding.basis.unloaded, &finding.resource)
}

pub(super) fn sort(findings: &mut [Finding]) {
    fn order(it: &Finding) -> impl Ord {
        (&it.location, it.rule, Reverse(it.severity), subject(it), &it.message, &it.basis.values)
    }
    findings.sort_by(|a, b| order(a).cmp(&order(b)));
}

/// The result is sorted.
pub(super) fn merge(cx: &Examination<'_, '_>, mut findings: Vec<Finding>) -> Vec<Finding> {
    sort(&mut findings);
    findings.dedup_by(|again, first| {
        let is_same = (&again.location, again.rule, subject(again), &again.message)
            == (&first.location, first.rule, subject(first), &first.message);
        if is_same {
            show_too(first, std::mem::take(&mut again.related));
        }
        is_same
    });
    let readers = Readers::count(cx, &findings);
    let mut merged = Vec::with_capacity(findings.len());
    for same_place in
        findings.chunk_by(|a, b| (&a.location, a.rule, a.severity) == (&b.location, b.rule, b.severity))
    {
        // One subject can have several faults at one place, such as two fields that are missing.
        let mut by_subject: Vec<&[Finding]> = same_place.chunk_by(|a, b| subject(a) == subject(b)).collect();
        while !by_subject.is_empty() {
            let copies: Vec<&Finding> =
                by_subject.iter_mut().filter_map(|rest| rest.split_off_first()).collect();
            by_subject.retain(|rest| !rest.is_empty());
            merged.push(combine(cx, &copies, &readers));
        }
    }
    fold_causes(merged)
}

fn combine(cx: &Examination<'_, '_>, copies: &[&Finding], readers: &Readers) -> Finding {
    let mut finding = copies[0].clone();
    // The object may be new in one unit and live in another, where the fix has a caveat.
    if let Some(live) = copies.iter().find(|copy| copy.fix.as_ref().is_some_and(|fix| fix.caveat.is_some())) {
        (finding.fix, finding.help) = (live.fix.clone(), live.help.clone());
    }
    finding.fix = finding.fix.filter(|_| readers.agree_on_fix(copies));
    for copy in copies {
        let overlay = super::unit_of(cx, copy).filter(|unit| unit.kind == UnitKind::Kustomization);
        finding.overlays.extend(overlay.map(|unit| unit.path.clone()));
        let unit = super::unit_name(cx, copy);
        let cluster = super::unit_of(cx, copy).and_then(|unit| super::input_of(cx, copy).cluster_name(unit));
        finding.affects.push(Occurrence {
            unit: unit.map(|(path, _)| path.into()),
            deployer: unit.and_then(|(_, deployer)| deployer).map(String::from),
            cluster: cluster.map(String::from),
            resource: copy.resource.clone(),
            message: copy.message.clone(),
        });
    }
    finding.overlays.dedup();
    add_clusters(&mut finding, copies.iter().flat_map(|copy| copy.clusters.iter().cloned()));
    finding
}

/// Makes one finding of those that have the same cause.
fn fold_causes(findings: Vec<Finding>) -> Vec<Finding> {
    let (mut folded, mut firsts) = (Vec::<Finding>::with_capacity(findings.len()), FxHashMap::default());
    for finding in findings {
        let cause = finding.basis.cause.clone().map(|cause| (finding.rule, finding.severity, cause));
        let at = cause.map_or(folded.len(), |cause| *firsts.entry(cause).or_insert(folded.len()));
        let Some(first) = folded.get_mut(at) else {
            folded.push(finding);
            continue;
        };
        let Finding { resource, location, object, affects, clusters, .. } = finding;
        show_too(
            first,
            [Related { message: "and here".into(), resource, span: location.span, location, object }],
        );
        first.affects.extend(affects);
        add_clusters(first, clusters);
    }
    folded
}

fn add_clusters(finding: &mut Finding, clusters: impl IntoIterator<Item = String>) {
    finding.clusters.extend(clusters);
    finding.clusters.sort();
    finding.clusters.dedup();
}

fn show_too(finding: &mut Finding, places: impl IntoIterator<Item = Related>) {
    for place in places {
        let is_shown = finding.related.iter().any(|shown| shown.location == place.location);
        if !is_shown && place.location != finding.location && finding.related.len() < MOST_RELATED {
            finding.related.push(place);
        }
    }
}
