//! The verdict on one write to a cluster, for every admission host.

mod cost;
mod live;
mod request;
mod verdict;

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use iamgate_load::Input;
use iamgate_syntax::{Node, SourceFile};
pub use request::{AdmissionRequest, Lookup};
use serde_json::Value;
use verdict::Objections;
pub use verdict::{Objection, Verdict};

use crate::examination::{Examination, examine};
use crate::finding::{Family, Finding, Severity};
use crate::request::Request;
use crate::rules::{self, Needs, Rule};
use crate::triage;

/// With more related objects than this, a verdict would take too long, and they are not used.
const MOST_RELATED: usize = 3000;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Admission {
    asked: Request,
    /// Allow everything, and give what would have been denied as warnings.
    pub audit_only: bool,
    /// Honour `iamgate/ignore`, which anyone who can write the object can set.
    pub allow_suppressions: bool,
}

impl Admission {
    /// An object whose [cost](Self::cost) is greater is denied unread.
    pub const GREATEST_COST: usize = 512 << 20;

    /// The most bytes of memory that a review of the objects in `json` takes. Its time is in proportion.
    pub fn cost(json: &[u8]) -> usize {
        cost::of(json)
    }

    /// The settings that are about paths do not apply, and nor does `complete`.
    pub fn new(asked: impl Into<Request>) -> Self {
        let mut asked = asked.into();
        asked.settings.complete = false;
        asked.settings.overrides.clear();
        Self { asked, audit_only: false, allow_suppressions: false }
    }

    /// `related` is asked for other objects, or lists of them, only if they could matter. It gives
    /// none if it cannot give all.
    pub fn review(
        &self,
        request: &AdmissionRequest,
        related: impl FnOnce(&[Lookup]) -> Vec<Value>,
    ) -> Verdict {
        let mut objections = Objections::default();
        let Some(object) = request.checked_object() else { return objections.verdict() };
        let mut tolerated = self.old_faults(request);
        let subject = match live::read(object, request, self.allow_suppressions) {
            Ok(subject) => subject,
            Err(why) => {
                objections.add(Objection::unreadable(why, !self.audit_only));
                return objections.verdict();
            }
        };
        let lookups = request::lookups(&subject.1);
        let others = live::others(related(&lookups), &subject.1, MOST_RELATED);
        let with_others = (!others.is_empty()).then(|| live::copy(&subject));

        // Only the object itself can get it denied: the others may be about to change.
        self.find(subject, Vec::new(), |cx, rule, finding| {
            if self.is_fatal(rule, &finding) {
                let is_new = tolerated.is_empty() || !take_one(&mut tolerated, &identity(cx, &finding));
                objections.add(Objection::new(&finding, is_new, self.audit_only));
            } else if with_others.is_none() && finding.severity > Severity::Note {
                objections.add(Objection::new(&finding, false, self.audit_only));
            }
        });
        if let Some(subject) = with_others {
            self.find(subject, others, |_, _, finding| {
                if finding.severity > Severity::Note {
                    objections.add(Objection::new(&finding, false, self.audit_only));
                }
            });
        }
        objections.verdict()
    }

    /// How often the stored object has each fault that would deny. An update may keep those.
    fn old_faults(&self, request: &AdmissionRequest) -> HashMap<Identity, usize> {
        let mut faults = HashMap::new();
        if let Some(Ok(old)) =
            request.old_object().map(|old| live::read(old, request, self.allow_suppressions))
        {
            self.find(old, Vec::new(), |cx, rule, finding| {
                if self.is_fatal(rule, &finding) {
                    *faults.entry(identity(cx, &finding)).or_default() += 1;
                }
            });
        }
        faults
    }

    /// Hands each finding that involves `subject` to `take` as it is made, since there can be very many.
    fn find(
        &self,
        subject: (SourceFile, Node),
        others: Vec<(SourceFile, Node)>,
        mut take: impl FnMut(&Examination<'_, '_>, &Rule, Finding),
    ) {
        // A cluster is not applied as one unit, and its other objects' suppressions are not in question.
        let applies = |rule: &&Rule| {
            rule.name != rules::LAST && !(rule.family == Family::Order && rule.needs == Needs::Bundle)
        };
        let input = Input::of_live_objects([subject].into_iter().chain(others), &self.asked);
        examine(&input, &self.asked, |cx| {
            for rule in rules::rules().filter(applies) {
                rule.for_each_finding(cx, &mut |mut finding| {
                    let mut objects =
                        finding.related.iter().map(|related| related.object).chain([finding.object]);
                    if objects.any(|object| object == Some(live::SUBJECT))
                        && !cx.suppressions.cover(&finding)
                        && triage::configure(cx, &mut finding)
                    {
                        take(cx, rule, finding);
                    }
                });
            }
        });
    }

    fn is_fatal(&self, rule: &Rule, finding: &Finding) -> bool {
        self.needs(rule) == Needs::Object && finding.severity >= self.asked.settings.threshold()
    }

    /// The API server has taken the object. So with no release stated, a name that the catalog lacks
    /// more likely means a newer cluster than a fault, and must not deny.
    fn needs(&self, rule: &Rule) -> Needs {
        let is_about_names = matches!(
            rule.name,
            "unknown-field" | "unknown-kind" | "field-not-in-release" | "kind-not-in-release"
        );
        let settings = &self.asked.settings;
        let chosen = settings.clusters.iter().find(|it| Some(&it.name) == self.asked.cluster.as_ref());
        let release = chosen.and_then(|it| it.kcc_version).or(settings.kcc_version);
        if is_about_names && release.is_none() { Needs::Bundle } else { rule.needs }
    }
}

/// A hash of what tells a finding from another when the object's lines have moved. It has 128 bits, so
/// that a new fault cannot be made to pass for an old one.
type Identity = [u64; 2];

fn identity(cx: &Examination<'_, '_>, finding: &Finding) -> Identity {
    let places = finding.related.iter().map(|related| &related.location).chain([&finding.location]);
    let texts = places.map(|place| cx.input.source(place.span).slice(place.span));
    // A map or a list changes with anything in it.
    let texts: Vec<&str> = texts.filter(|text| !text.starts_with(['{', '['])).collect();
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    [0, 1].map(|half| hasher.hash_one((half, finding.rule, &finding.message, &texts)))
}

fn take_one(counts: &mut HashMap<Identity, usize>, identity: &Identity) -> bool {
    let left = counts.get_mut(identity).filter(|left| **left > 0);
    left.map(|left| *left -= 1).is_some()
}
