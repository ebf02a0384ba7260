//! Findings that a team has accepted for now.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Analysis, Finding};

/// Known findings, by what they are about and not by their lines.
#[derive(Clone, Debug, Default)]
pub struct Baseline(BTreeMap<Identity, usize>);

/// What stays the same about a finding while lines move and messages are reworded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Identity {
    /// From the settings file's folder.
    pub file: String,
    pub rule: String,
    pub resource: String,
    /// A digest of the text that the finding points at.
    pub text: String,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    findings: Vec<Identity>,
}

impl Baseline {
    /// Accepts every finding of `analysis`.
    pub fn of(analysis: &Analysis) -> Self {
        Self::from_identities(analysis.findings.iter().map(|finding| finding.identity.clone()))
    }

    /// # Errors
    /// A message with the file and line, if `content` is not a baseline.
    pub fn parse(path: &str, content: Vec<u8>) -> Result<Self, String> {
        let text = iamgate_syntax::SourceFile::decode(path, content).text;
        match serde_json::from_str(&text) {
            Ok(Stored { version: 1, findings }) => Ok(Self::from_identities(findings)),
            Ok(Stored { version, .. }) => {
                Err(format!("{path}: this baseline has version {version}; this iamgate reads version 1"))
            }
            Err(error) => Err(format!("{path}:{}: not a baseline: {error}", error.line())),
        }
    }

    /// The file's content, with one finding on each line so that it merges well.
    pub fn to_json(&self) -> String {
        let line =
            |identity: &Identity| format!("\n    {}", serde_json::to_string(identity).expect("plain data"));
        let lines: Vec<String> =
            self.0.iter().flat_map(|(identity, &count)| std::iter::repeat_n(line(identity), count)).collect();
        format!("{{\n  \"version\": 1,\n  \"findings\": [{}\n  ]\n}}\n", lines.join(","))
    }

    fn from_identities(identities: impl IntoIterator<Item = Identity>) -> Self {
        let mut counts = BTreeMap::new();
        identities.into_iter().for_each(|identity| *counts.entry(identity).or_default() += 1);
        Self(counts)
    }

    /// How many findings this accepts that `earlier` does not.
    pub(crate) fn gained_since(&self, earlier: &Self) -> usize {
        self.0.iter().map(|(it, count)| count.saturating_sub(earlier.0.get(it).copied().unwrap_or(0))).sum()
    }

    /// Takes the known findings out of `findings`, and tells how many there were.
    pub(crate) fn remove_from(&self, findings: &mut Vec<Finding>) -> usize {
        let (mut left, before) = (self.0.clone(), findings.len());
        findings.retain(|finding| {
            // A change could otherwise accept its own loosening.
            finding.rule == crate::settings::loosening::RULE
                || left.get_mut(&finding.identity).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
        });
        before - findings.len()
    }
}

/// 64-bit FNV-1a, in hexadecimal. Baselines store it, so it must never change.
pub(crate) fn digest(text: &str) -> String {
    format!(
        "{:016x}",
        text.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte))
            .wrapping_mul(0x100_0000_01b3))
    )
}
