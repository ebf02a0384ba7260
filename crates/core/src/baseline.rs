//! Findings that a team has accepted for now.

use std::collections::BTreeMap;

use iamgate_syntax::path;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use crate::context::Context;
use crate::mask::Masks;
use crate::settings::loosening;
use crate::triage::{self, Key, Line};
use crate::{Analysis, Finding};

/// Known findings, by what they are about and not by their lines.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    /// How often each occurrence is accepted.
    keys: BTreeMap<Key, usize>,
    /// The entries of a version 1 file. Each accepts a line's finding in every unit.
    lines: Vec<Line>,
}

#[derive(Deserialize)]
struct Version {
    version: u32,
}

#[derive(Deserialize)]
struct Stored<Entry> {
    findings: Vec<Entry>,
}

impl Baseline {
    /// Accepts every finding of `analysis`.
    pub fn of(analysis: &Analysis) -> Self {
        Self::from_keys(analysis.keys.iter().cloned())
    }

    /// # Errors
    /// A message with the file and line, if `content` is not a baseline.
    pub fn parse(path: &str, content: Vec<u8>) -> Result<Self, String> {
        let text = iamgate_syntax::SourceFile::decode(path, content).text;
        let invalid = |error: serde_json::Error| format!("{path}:{}: not a baseline: {error}", error.line());
        match serde_json::from_str::<Version>(&text).map_err(invalid)?.version {
            1 => {
                let Stored { findings: lines } = serde_json::from_str(&text).map_err(invalid)?;
                Ok(Self { lines, ..Self::default() })
            }
            2 => Ok(Self::from_keys(serde_json::from_str::<Stored<Key>>(&text).map_err(invalid)?.findings)),
            version => {
                Err(format!("{path}: this baseline has version {version}; this iamgate reads 1 and 2"))
            }
        }
    }

    /// The file's content, with one finding on each line so that it merges well.
    pub fn to_json(&self) -> String {
        fn json(version: u32, entries: impl Iterator<Item = impl serde::Serialize>) -> String {
            let line = |entry| format!("\n    {}", serde_json::to_string(&entry).expect("plain data"));
            let lines = entries.map(line).collect::<Vec<_>>().join(",");
            format!("{{\n  \"version\": {version},\n  \"findings\": [{lines}\n  ]\n}}\n")
        }
        match self.lines.is_empty() {
            true => json(2, self.entries()),
            false => json(1, self.lines.iter()),
        }
    }

    fn from_keys(keys: impl IntoIterator<Item = Key>) -> Self {
        let mut baseline = Self::default();
        keys.into_iter().for_each(|key| *baseline.keys.entry(key).or_default() += 1);
        baseline
    }

    /// How many findings this accepts that `earlier` does not.
    pub(crate) fn gained_since(&self, earlier: &Self) -> usize {
        let mut left: FxHashMap<Key, usize> = earlier.keys.clone().into_iter().collect();
        let mut lines_left = earlier.line_counts();
        // Writing a baseline of version 1 again gives the same findings other entries.
        let upgraded: FxHashSet<_> = earlier.lines.iter().map(|line| (&line.rule, &line.resource)).collect();
        let keys = self
            .entries()
            .filter(|key| !use_up(&mut left, key) && !upgraded.contains(&(&key.rule, &key.resource)));
        keys.count() + self.lines.iter().filter(|line| !use_up(&mut lines_left, line)).count()
    }

    fn entries(&self) -> impl Iterator<Item = &Key> {
        self.keys.iter().flat_map(|(key, &count)| std::iter::repeat_n(key, count))
    }

    fn line_counts(&self) -> FxHashMap<Line, usize> {
        let mut counts = FxHashMap::default();
        self.lines.iter().for_each(|line| *counts.entry(line.clone()).or_default() += 1);
        counts
    }

    /// Takes the known occurrences out of `findings`, which are sorted.
    pub(crate) fn take_known(
        &self,
        cx: &Context<'_>,
        masks: &Masks,
        findings: &mut Vec<(Finding, Key)>,
    ) -> Vec<Finding> {
        let mut is_known = match self.lines.is_empty() {
            true => self.known_by_key(cx, findings),
            false => self.known_by_line(cx, masks, findings),
        };
        // A change could otherwise accept its own loosening.
        for ((finding, _), is_known) in findings.iter().zip(&mut is_known) {
            *is_known &= finding.rule != loosening::RULE;
        }
        triage::take(findings, is_known)
    }

    fn known_by_key(&self, cx: &Context<'_>, findings: &[(Finding, Key)]) -> Vec<bool> {
        let mut left: FxHashMap<Key, usize> = self.keys.clone().into_iter().collect();
        let mut is_known: Vec<bool> = findings.iter().map(|(_, key)| use_up(&mut left, key)).collect();
        left.retain(|_, count| *count > 0);
        if left.is_empty() || !is_known.contains(&false) {
            return is_known;
        }

        // A loose object that has left its file for another in the same folder keeps its entries.
        let loose = cx.objects.iter().filter(|object| cx.input.unit(object.unit).is_loose());
        let present: FxHashSet<_> =
            loose.map(|it| (Key::place(cx, cx.file_of(it)), it.to_string())).collect();
        let units: FxHashSet<_> = cx.input.units.iter().map(|unit| Key::place(cx, &unit.path)).collect();
        let by_folder = |key: &Key| Key { unit: path::parent(&key.unit).into(), ..key.clone() };
        let mut moved = FxHashMap::<Key, usize>::default();
        for (key, count) in left {
            if !units.contains(&key.unit) && !present.contains(&(key.unit.clone(), key.resource.clone())) {
                *moved.entry(by_folder(&key)).or_default() += count;
            }
        }
        for ((finding, key), is_known) in findings.iter().zip(&mut is_known).filter(|(_, known)| !**known) {
            let unit = finding.object.map(|object| cx.input.unit(cx.object(object).unit));
            *is_known = unit.is_some_and(|unit| unit.is_loose() && !unit.is_strict)
                && use_up(&mut moved, &by_folder(key));
        }
        is_known
    }

    /// An entry of version 1 stands for the first message that each unit has at one place, or the second, and so on.
    fn known_by_line(&self, cx: &Context<'_>, masks: &Masks, findings: &[(Finding, Key)]) -> Vec<bool> {
        let mut left = self.line_counts();
        let mut use_up_entry = |finding: &Finding| {
            // A value may have been taken for a secret only since the entry was written.
            let unmasked = || Line::new(cx, finding, &cx.input.source(finding.location.span).text);
            use_up(&mut left, &Line::of(cx, masks, finding))
                || (!finding.location.in_base && use_up(&mut left, &unmasked()))
        };
        let mut is_known = Vec::with_capacity(findings.len());
        for place in findings.chunk_by(|(a, _), (b, _)| (&a.location, a.rule) == (&b.location, b.rule)) {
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
            is_known.extend(ranks.iter().map(|rank| known.contains(rank)));
        }
        is_known
    }
}

/// Takes one from the count of `entry`, if any is left.
fn use_up<Entry: std::hash::Hash + Eq>(left: &mut FxHashMap<Entry, usize>, entry: &Entry) -> bool {
    left.get_mut(entry).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

/// 64-bit FNV-1a, in hexadecimal. Baselines store it, so it must never change.
pub(crate) fn digest(text: &str) -> String {
    format!(
        "{:016x}",
        text.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte))
            .wrapping_mul(0x100_0000_01b3))
    )
}
