//! Findings that a team has accepted for now.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

/// Known findings, by what they are about and not by their lines.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    /// How often each occurrence is accepted.
    pub(crate) keys: BTreeMap<Key, usize>,
    /// The entries of a version 1 file. Each accepts a line's finding in every unit.
    pub(crate) lines: Vec<Line>,
}

/// What identifies one occurrence of a fault. Baselines store it, so what goes into it must stay the same from one release to the next.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Key {
    /// From the settings file's folder. A file that no unit takes is a unit of its own here, since the
    /// file beside it may be another environment's.
    pub unit: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub deployer: String,
    pub rule: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    pub resource: String,
    /// A digest.
    pub values: String,
}

/// A finding by the text that it points at. It is also an entry of a version 1 baseline.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Line {
    /// From the settings file's folder.
    pub file: String,
    pub rule: String,
    pub resource: String,
    /// A digest.
    pub text: String,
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

    pub(crate) fn from_keys(keys: impl IntoIterator<Item = Key>) -> Self {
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

    pub(crate) fn line_counts(&self) -> FxHashMap<Line, usize> {
        let mut counts = FxHashMap::default();
        self.lines.iter().for_each(|line| *counts.entry(line.clone()).or_default() += 1);
        counts
    }
}

/// Takes one from the count of `entry`, if any is left.
pub(crate) fn use_up<Entry: std::hash::Hash + Eq>(left: &mut FxHashMap<Entry, usize>, entry: &Entry) -> bool {
    left.get_mut(entry).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}
