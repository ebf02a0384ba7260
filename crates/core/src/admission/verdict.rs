//! A verdict, worded so that no client does harm on reading it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use crate::{Finding, Severity};

/// The API server cuts each warning to this once all of them exceed `ALL_WARNINGS`.
const ONE_WARNING: usize = 256;
const ALL_WARNINGS: usize = 4096;
const SHOWN_DENIALS: usize = 10;
const ONE_DENIAL: usize = 600;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    pub allowed: bool,
    /// 200 or 403. On a 409 or a 422, `kubectl apply --force` and Flux delete the live object.
    pub code: u16,
    /// Why it is denied; empty if it is allowed.
    pub message: String,
    pub warnings: Vec<String>,
    pub findings: Vec<Objection>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Objection {
    pub rule: &'static str,
    pub severity: Severity,
    /// What is wrong, and the remedy.
    pub message: String,
    /// It denies the request.
    pub denies: bool,
    /// It would, but for the audit-only mode.
    pub audited: bool,
}

impl Objection {
    pub(super) fn new(finding: &Finding, is_fatal: bool, audit_only: bool) -> Self {
        let parts =
            [Some(&finding.message), finding.label.as_ref(), finding.help.as_ref().or(finding.note.as_ref())];
        let message =
            harmless(&parts.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join("; "));
        Self {
            rule: finding.rule,
            severity: finding.severity,
            message,
            denies: is_fatal && !audit_only,
            audited: is_fatal && audit_only,
        }
    }

    pub(super) fn unreadable(why: String, denies: bool) -> Self {
        let message = harmless(&format!("the object cannot be read: {why}"));
        Self { rule: "invalid-syntax", severity: Severity::Error, message, denies, audited: !denies }
    }

    fn line(&self, most: usize) -> String {
        let start = format!("{}[{}] ", if self.audited { "would deny: " } else { "" }, self.rule);
        let room = most - start.len();
        match self.message.len() <= room {
            true => start + &self.message,
            false => {
                let end = (0..=room - 3).rfind(|&end| self.message.is_char_boundary(end)).unwrap_or(0);
                start + &self.message[..end] + "..."
            }
        }
    }
}

impl Verdict {
    pub(super) fn new(mut findings: Vec<Objection>) -> Self {
        findings.sort_by_key(|found| std::cmp::Reverse((found.denies, found.audited, found.severity)));
        let mut seen = HashSet::new();
        findings.retain(|found| seen.insert((found.rule, found.message.clone())));
        let (denials, lesser) = findings.split_at(findings.partition_point(|found| found.denies));
        let lines = |found: &[Objection], shown: usize, most: usize| -> Vec<String> {
            let rest = (found.len() > shown)
                .then(|| format!("and {} more; `iamgate check` lists them", found.len() - shown));
            found.iter().take(shown).map(|found| found.line(most)).chain(rest).collect()
        };
        Self {
            allowed: denials.is_empty(),
            code: if denials.is_empty() { 200 } else { 403 },
            message: lines(denials, SHOWN_DENIALS, ONE_DENIAL).join("\n"),
            warnings: lines(lesser, ALL_WARNINGS / ONE_WARNING - 1, ONE_WARNING),
            findings,
        }
    }

    /// For the API server's audit log: the rules that deny, or would.
    pub fn audit_annotations(&self) -> BTreeMap<&'static str, String> {
        let fatal = self.findings.iter().filter(|found| found.denies || found.audited);
        let rules = Vec::from_iter(fatal.map(|found| found.rule).collect::<BTreeSet<_>>()).join(",");
        let key = if self.allowed { "would-deny" } else { "denied" };
        (!rules.is_empty()).then_some((key, rules)).into_iter().collect()
    }
}

/// Flux deletes a live object if a refusal says "is immutable" or "immutable field", even inside one of
/// the user's own values. The API server drops a warning that has a control character.
fn harmless(text: &str) -> String {
    text.replace(char::is_control, " ").replace("mmutable", "mmovable").replace("immovable", "unchangeable")
}
