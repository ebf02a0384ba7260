//! Takes out the findings that the baseline holds.

use iamgate_syntax::path;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{fingerprint, key};
use crate::baseline::{Baseline, Key, use_up};
use crate::examination::Examination;
use crate::finding::Finding;
use crate::mask::Masks;
use crate::snapshot::Loosenings;

/// Takes the known occurrences out of `findings`, which are sorted.
pub(super) fn take_known(
    cx: &Examination<'_, '_>,
    masks: &Masks,
    findings: &mut Vec<(Finding, Key)>,
) -> Vec<Finding> {
    let baseline = &cx.request.baseline;
    let mut is_known = match baseline.lines.is_empty() {
        true => known_by_key(baseline, cx, findings),
        false => known_by_line(baseline, cx, masks, findings),
    };
    // A change could otherwise accept its own loosening.
    for ((finding, _), is_known) in findings.iter().zip(&mut is_known) {
        *is_known &= finding.rule != Loosenings::RULE;
    }
    super::take(findings, is_known)
}

fn known_by_key(baseline: &Baseline, cx: &Examination<'_, '_>, findings: &[(Finding, Key)]) -> Vec<bool> {
    let mut left: FxHashMap<Key, usize> = baseline.keys.clone().into_iter().collect();
    let mut is_known: Vec<bool> = findings.iter().map(|(_, key)| use_up(&mut left, key)).collect();
    left.retain(|_, count| *count > 0);
    if left.is_empty() || !is_known.contains(&false) {
        return is_known;
    }

    // A loose object that has left its file for another in the same folder keeps its entries.
    let loose = cx.objects.iter().filter(|object| cx.input.unit(object.unit).is_loose());
    let present: FxHashSet<_> = loose.map(|it| (key::place(cx, cx.file_of(it.id)), it.to_string())).collect();
    let units: FxHashSet<_> = cx.input.units.iter().map(|unit| key::place(cx, &unit.path)).collect();
    let by_folder = |key: &Key| Key { unit: path::parent(&key.unit).into(), ..key.clone() };
    let mut moved = FxHashMap::<Key, usize>::default();
    for (key, count) in left {
        if !units.contains(&key.unit) && !present.contains(&(key.unit.clone(), key.resource.clone())) {
            *moved.entry(by_folder(&key)).or_default() += count;
        }
    }
    for ((finding, key), is_known) in findings.iter().zip(&mut is_known).filter(|(_, known)| !**known) {
        let unit = finding.object.map(|object| cx.unit_of(object));
        *is_known = unit.is_some_and(|unit| unit.is_loose() && !unit.is_strict)
            && use_up(&mut moved, &by_folder(key));
    }
    is_known
}

/// An entry of version 1 stands for the first message that each unit has at one place, or the second, and so on.
fn known_by_line(
    baseline: &Baseline,
    cx: &Examination<'_, '_>,
    masks: &Masks,
    findings: &[(Finding, Key)],
) -> Vec<bool> {
    let mut left = baseline.line_counts();
    let mut use_up_entry = |finding: &Finding| {
        // A value may have been taken for a secret only since the entry was written.
        let unmasked = || fingerprint::line_in(cx, finding, &cx.input.source(finding.anchor().span).text);
        use_up(&mut left, &fingerprint::line(cx, masks, finding))
            || (!finding.location.in_base && use_up(&mut left, &unmasked()))
    };
    let mut is_known = vec![false; findings.len()];
    let mut numbered = Vec::from_iter(findings.iter().map(|(finding, _)| finding).zip(0..));
    numbered.sort_by_key(|(finding, _)| (finding.anchor(), finding.rule));
    for place in numbered.chunk_by(|(a, _), (b, _)| (a.anchor(), a.rule) == (b.anchor(), b.rule)) {
        let mut messages = FxHashMap::<_, FxHashMap<&str, usize>>::default();
        let mut ranks = Vec::with_capacity(place.len());
        for (finding, _) in place {
            let of_unit = messages.entry(finding.basis.unit).or_default();
            let next = of_unit.len();
            ranks.push(*of_unit.entry(&finding.message).or_insert(next));
        }
        let mut known = FxHashSet::default();
        for ((finding, _), rank) in place.iter().zip(&ranks) {
            if !known.contains(rank) && use_up_entry(finding) {
                known.insert(*rank);
            }
        }
        place.iter().zip(&ranks).for_each(|((_, at), rank)| is_known[*at] = known.contains(rank));
    }
    is_known
}
