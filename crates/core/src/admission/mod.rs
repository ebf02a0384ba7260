//! The verdict on one write to a cluster, for every admission host.

mod live;
mod request;
mod verdict;

use std::collections::HashMap;

use iamgate_syntax::{Node, SourceFile};
pub use request::{AdmissionRequest, Lookup};
use serde_json::Value;
pub use verdict::{Objection, Verdict};

use crate::analysis::examine;
use crate::{Family, Finding, Needs, Settings, Severity, rules, triage};

/// With more related objects than this, a verdict would take too long, and they are not used.
const MOST_RELATED: usize = 3000;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Admission {
    settings: Settings,
    /// Allow everything, and give what would have been denied as warnings.
    pub audit_only: bool,
    /// Honour `iamgate/ignore`, which anyone who can write the object can set.
    pub allow_suppressions: bool,
}

/// A finding, and what tells it from another when the object's lines have moved.
struct Found {
    finding: Finding,
    needs: Needs,
    texts: Vec<String>,
}

impl Admission {
    /// The settings that are about paths do not apply, and nor does `complete`.
    pub fn new(mut settings: Settings) -> Self {
        settings.complete = false;
        settings.overrides.clear();
        Self { settings, audit_only: false, allow_suppressions: false }
    }

    /// `related` is asked for other objects, or lists of them, only if they could matter. It gives
    /// none if it cannot give all.
    pub fn review(
        &self,
        request: &AdmissionRequest,
        related: impl FnOnce(&[Lookup]) -> Vec<Value>,
    ) -> Verdict {
        let Some(object) = request.checked_object() else { return Verdict::new(Vec::new()) };
        let subject = match live::read(object, request, self.allow_suppressions) {
            Ok(subject) => subject,
            Err(why) => return Verdict::new(vec![Objection::unreadable(why, !self.audit_only)]),
        };
        let lookups = request::lookups(&subject.1);
        let others = live::others(related(&lookups), &subject.1, MOST_RELATED);
        let with_others = (!others.is_empty()).then(|| self.find(live::copy(&subject), others));
        let alone = self.find(subject, Vec::new());

        // Only the object itself can get it denied: the others may be about to change.
        let is_fatal = |found: &&Found| {
            found.needs == Needs::Object && found.finding.severity >= self.settings.threshold()
        };
        let fatal: Vec<&Found> = alone.iter().filter(is_fatal).collect();
        let old = request.old_object().filter(|_| !fatal.is_empty());
        let old = old.and_then(|old| live::read(old, request, self.allow_suppressions).ok());
        let old = old.map(|old| self.find(old, Vec::new())).unwrap_or_default();
        let mut tolerated = HashMap::<_, usize>::new();
        old.iter().for_each(|found| *tolerated.entry(found.key()).or_default() += 1);

        let mut objections = Vec::new();
        for found in fatal {
            let is_new =
                tolerated.get_mut(&found.key()).filter(|left| **left > 0).map(|left| *left -= 1).is_none();
            objections.push(Objection::new(&found.finding, is_new, self.audit_only));
        }
        let lesser = with_others
            .as_ref()
            .unwrap_or(&alone)
            .iter()
            .filter(|found| found.finding.severity > Severity::Note);
        objections.extend(lesser.map(|found| Objection::new(&found.finding, false, self.audit_only)));
        Verdict::new(objections)
    }

    /// The findings that involve `subject`.
    fn find(&self, subject: (SourceFile, Node), others: Vec<(SourceFile, Node)>) -> Vec<Found> {
        // A cluster is not applied as one unit, and its other objects' suppressions are not in question.
        let applies = |rule: &&crate::Rule| {
            rule.name != rules::LAST && !(rule.family == Family::Order && rule.needs == Needs::Bundle)
        };
        examine(&live::input(subject, others, &self.settings), &self.settings, |cx| {
            let mut all = Vec::new();
            for rule in crate::rules().filter(applies) {
                for mut finding in rule.run(cx) {
                    let places = || {
                        finding
                            .related
                            .iter()
                            .map(|related| (related.object, &related.location))
                            .chain([(finding.object, &finding.location)])
                    };
                    let texts = places().map(|(_, place)| cx.input.source(place.span).slice(place.span));
                    // A map or a list changes with anything in it.
                    let texts =
                        texts.filter(|text| !text.starts_with(['{', '['])).map(String::from).collect();
                    if places().any(|(object, _)| object == Some(live::SUBJECT))
                        && !cx.suppressions.cover(&finding)
                        && triage::configure(cx, &mut finding)
                    {
                        all.push(Found { needs: self.needs(rule), finding, texts });
                    }
                }
            }
            all
        })
    }

    /// The API server has taken the object. So with no release stated, a name that the catalog lacks
    /// more likely means a newer cluster than a fault, and must not deny.
    fn needs(&self, rule: &crate::Rule) -> Needs {
        let is_about_names = matches!(
            rule.name,
            "unknown-field" | "unknown-kind" | "field-not-in-release" | "kind-not-in-release"
        );
        if is_about_names && self.settings.kcc_version.is_none() { Needs::Bundle } else { rule.needs }
    }
}

impl Found {
    fn key(&self) -> (&str, &str, &[String]) {
        (self.finding.rule, &self.finding.message, &self.texts)
    }
}
