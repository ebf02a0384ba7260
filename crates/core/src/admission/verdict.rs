//! A verdict, worded so that no client does harm on reading it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use crate::finding::{Finding, Severity};

/// The API server cuts each warning to this once all of them exceed `ALL_WARNINGS`.
const ONE_WARNING: usize = 256;
const ALL_WARNINGS: usize = 4096;
const SHOWN_DENIALS: usize = 10;
const ONE_DENIAL: usize = 600;
/// How many findings of one rule and gravity are listed. It is more than a message or the warnings show.
const LISTED: usize = 20;
const ONE_FINDING: usize = 1024;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    pub allowed: bool,
    /// 200 or 403. On a 409 or a 422, `kubectl apply --force` and Flux delete the live object.
    pub code: u16,
    /// Why it is denied; empty if it is allowed.
    pub message: String,
    pub warnings: Vec<String>,
    /// The gravest first. Of a rule that has many, only the first are listed.
    pub findings: Vec<Objection>,
    /// How many findings are not listed.
    pub unlisted: usize,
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
        start + &cut(&self.message, room)
    }

    fn gravity(&self) -> Gravity {
        Gravity { denies: self.denies, audited: self.audited, severity: self.severity }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Gravity {
    denies: bool,
    audited: bool,
    severity: Severity,
}

/// Counts every objection, and keeps those that a verdict lists.
#[derive(Default)]
pub(super) struct Objections {
    /// By a hash of the rule and the message, the gravest objection that has them.
    seen: FxHashMap<u64, Gravity>,
    counts: FxHashMap<(&'static str, Gravity), usize>,
    listed: Vec<(u64, Objection)>,
}

impl Objections {
    pub fn add(&mut self, objection: Objection) {
        let (hash, gravity) =
            (FxBuildHasher.hash_one((objection.rule, &objection.message)), objection.gravity());
        if self.seen.get(&hash).is_some_and(|&earlier| earlier >= gravity) {
            return;
        }
        self.seen.insert(hash, gravity);
        let count = self.counts.entry((objection.rule, gravity)).or_default();
        *count += 1;
        if *count <= LISTED {
            let message = cut(&objection.message, ONE_FINDING);
            self.listed.push((hash, Objection { message, ..objection }));
        }
    }

    pub fn verdict(mut self) -> Verdict {
        self.listed.sort_by_key(|(_, found)| std::cmp::Reverse(found.gravity()));
        let mut hashes = HashSet::new();
        self.listed.retain(|(hash, _)| hashes.insert(*hash));
        let findings: Vec<Objection> = self.listed.into_iter().map(|(_, found)| found).collect();
        let (denials, lesser) = findings.split_at(findings.partition_point(|found| found.denies));
        let all_denials = self.seen.values().filter(|gravity| gravity.denies).count();
        let all_lesser = self.seen.len() - all_denials;
        Verdict {
            allowed: denials.is_empty(),
            code: if denials.is_empty() { 200 } else { 403 },
            message: lines(denials, all_denials, SHOWN_DENIALS, ONE_DENIAL).join("\n"),
            warnings: lines(lesser, all_lesser, ALL_WARNINGS / ONE_WARNING - 1, ONE_WARNING),
            unlisted: self.seen.len() - findings.len(),
            findings,
        }
    }
}

/// A line of at most `width` bytes for each of the first `most` objections, and one that counts the rest of `all`.
fn lines(objections: &[Objection], all: usize, most: usize, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = objections.iter().take(most).map(|found| found.line(width)).collect();
    if all > lines.len() {
        lines.push(format!("and {} more; `iamgate check` lists them", all - lines.len()));
    }
    lines
}

fn cut(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.into();
    }
    let end = (0..=most - 3).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
    format!("{}...", &text[..end])
}

impl Verdict {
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
