//! From what the rules found to what is reported.

use iamgate_model::UnitId;
use rustc_hash::FxHashMap;

use crate::baseline::{Identity, digest};
use crate::change::novelty;
use crate::context::Context;
use crate::fix::offer;
use crate::mask::Masks;
use crate::{Finding, UnitKind, rules};

pub(crate) struct Triage {
    pub findings: Vec<Finding>,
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
    let hidden = all.extract_if(.., |finding| cx.suppressions.cover(finding)).collect();
    all.extend(rules::run_last(cx));
    all.retain_mut(|finding| configure(cx, finding));
    (hidden, all)
}

pub(crate) fn run(cx: &Context<'_>, masks: &Masks) -> Triage {
    let (hidden, mut findings) = find(cx);
    let suppressed = merge(cx, hidden).len();
    let in_base = merge(cx, novelty::take_old(cx, &mut findings)).len();

    let mut findings = merge(cx, findings);
    offer::review(cx, masks, &mut findings);
    let mut seen = FxHashMap::<Identity, usize>::default();
    for finding in &mut findings {
        let span = finding.location.span;
        let text = match cx.change.as_ref().filter(|_| finding.location.in_base) {
            Some(diff) => diff.base.text(span),
            None => masks.text(span.file, cx.input.source(span)),
        };
        let text = text[span.range()].split_whitespace().collect::<Vec<_>>().join(" ");
        let resource = finding.resource.as_ref().map_or(String::new(), |resource| resource.id.clone());
        let identity = Identity {
            file: cx.settings.relative(file_of(cx, finding)),
            rule: finding.rule.into(),
            resource,
            text: digest(&text),
        };
        let ordinal = seen.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
        finding.fingerprint = digest(&format!(
            "{} {} {} {} {ordinal}",
            identity.file, identity.rule, identity.resource, identity.text
        ));
        finding.identity = identity;
    }
    let baselined = cx.settings.baseline.remove_from(&mut findings);
    Triage { findings, suppressed, baselined, in_base }
}

/// Applies the settings, by the finding's own file or else by its overlay. Tells whether it stays.
pub(crate) fn configure(cx: &Context<'_>, finding: &mut Finding) -> bool {
    let overlay = unit_of(cx, finding)
        .map(|unit| cx.input.unit(unit))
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

fn unit_of(cx: &Context<'_>, finding: &Finding) -> Option<UnitId> {
    finding.object.map(|object| cx.object(object).unit)
}

/// Sorts, and reports once a fault that several units share through one file.
fn merge(cx: &Context<'_>, mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by(|a, b| {
        (&a.location, a.rule, b.severity, unit_of(cx, a), &a.message).cmp(&(
            &b.location,
            b.rule,
            a.severity,
            unit_of(cx, b),
            &b.message,
        ))
    });
    findings.dedup_by(|a, b| {
        let same = (&a.location, a.rule, unit_of(cx, a), &a.message)
            == (&b.location, b.rule, unit_of(cx, b), &b.message);
        if same {
            b.overlays.append(&mut a.overlays);
        }
        same
    });
    let readers = offer::Readers::count(cx, &findings);

    let mut merged = Vec::with_capacity(findings.len());
    for same_place in
        findings.chunk_by(|a, b| (&a.location, a.rule, a.severity) == (&b.location, b.rule, b.severity))
    {
        let by_unit: Vec<&[Finding]> = same_place.chunk_by(|a, b| unit_of(cx, a) == unit_of(cx, b)).collect();
        for ordinal in 0..by_unit.iter().map(|findings| findings.len()).max().unwrap_or(0) {
            let copies: Vec<&Finding> = by_unit.iter().filter_map(|findings| findings.get(ordinal)).collect();
            let mut finding = copies[0].clone();
            let units = copies.iter().filter_map(|copy| unit_of(cx, copy)).map(|unit| cx.input.unit(unit));
            let overlays = units.filter(|unit| unit.kind == UnitKind::Kustomization);
            finding.overlays.extend(overlays.map(|unit| unit.path.clone()));
            finding.overlays.dedup();
            finding.fix = readers.agreed_fix(&copies);
            merged.push(finding);
        }
    }
    merged
}
