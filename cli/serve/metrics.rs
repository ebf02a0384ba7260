//! Counters, in Prometheus's text format. No label comes from a request.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use iamgate_core::Verdict;

const BUCKETS: [f64; 7] = [0.0005, 0.001, 0.005, 0.025, 0.1, 1.0, f64::INFINITY];

#[derive(Default)]
pub struct Metrics(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    verdicts: BTreeMap<&'static str, u64>,
    findings: BTreeMap<&'static str, u64>,
    refusals: BTreeMap<&'static str, u64>,
    buckets: [u64; BUCKETS.len()],
    seconds: f64,
}

impl Metrics {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn reviewed(&self, verdict: &Verdict, took: Duration) {
        let outcome = match verdict.findings.first() {
            Some(gravest) if gravest.denies => "denied",
            Some(gravest) if gravest.audited => "would_deny",
            Some(_) => "warned",
            None => "allowed",
        };
        let (mut counts, seconds) = (self.counts(), took.as_secs_f64());
        *counts.verdicts.entry(outcome).or_default() += 1;
        verdict.findings.iter().for_each(|found| *counts.findings.entry(found.rule).or_default() += 1);
        counts.buckets.iter_mut().zip(BUCKETS).for_each(|(count, most)| *count += u64::from(seconds <= most));
        counts.seconds += seconds;
    }

    pub fn refused(&self, reason: &'static str) {
        *self.counts().refusals.entry(reason).or_default() += 1;
    }

    pub fn text(&self) -> String {
        let counts = self.counts();
        let mut text = String::new();
        for (name, help, label, values) in [
            ("iamgate_reviews_total", "Reviews, by their verdict.", "verdict", &counts.verdicts),
            ("iamgate_findings_total", "Findings, by their rule.", "rule", &counts.findings),
            (
                "iamgate_refusals_total",
                "Requests and connections that got no verdict.",
                "reason",
                &counts.refusals,
            ),
        ] {
            text += &format!("# HELP {name} {help}\n# TYPE {name} counter\n");
            text.extend(
                values.iter().map(|(value, count)| format!("{name}{{{label}=\"{value}\"}} {count}\n")),
            );
        }
        let name = "iamgate_review_duration_seconds";
        text += &format!("# HELP {name} The time that a verdict took.\n# TYPE {name} histogram\n");
        for (most, count) in BUCKETS.iter().zip(counts.buckets) {
            text += &format!("{name}_bucket{{le=\"{}\"}} {count}\n", most.to_string().replace("inf", "+Inf"));
        }
        text + &format!("{name}_sum {}\n{name}_count {}\n", counts.seconds, counts.buckets[BUCKETS.len() - 1])
    }
}
