//! One named test for each rule's page, and for each case in `tests/cases`.
#![allow(clippy::disallowed_methods)]

#[allow(dead_code, reason = "the other test program uses the rest")]
mod support;

use std::collections::BTreeSet;

use iamgate_core::Rule;
use libtest_mimic::{Arguments, Trial};
use serde_json::Value;

use crate::support::examples::{Example, cases};
use crate::support::faults;

fn main() {
    let pages = iamgate_core::rules().map(|rule| trial(format!("page: {}", rule.name), move || page(rule)));
    let cases = cases().into_iter().map(|(title, example)| trial(title, move || case(&example)));
    libtest_mimic::run(&Arguments::from_args(), pages.chain(cases).collect()).exit();
}

fn trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().unwrap()
}

/// The page shows a fault and its correction.
fn page(rule: &Rule) {
    assert!(rule.doc.starts_with(&format!("# {}\n", rule.name)) && rule.doc.contains("## What happens"));
    let has_rule = |report: &Value| findings(report).iter().any(|finding| finding["rule"] == rule.name);
    let [faulty, corrected] = ['-', '+'].map(|side| Example::parse(rule.doc, side).report());
    assert!(
        has_rule(&faulty) && faults(&faulty).iter().all(|it| it.ends_with(rule.name)),
        "{:?}",
        faults(&faulty)
    );
    assert!(!has_rule(&corrected) && faults(&corrected).is_empty(), "corrected: {:?}", faults(&corrected));
}

/// A comment `# severity: rule` expects that finding on the next line that is not such a comment.
/// Any other error or warning fails the case.
fn case(example: &Example) {
    let mut expected = BTreeSet::new();
    for (path, text) in &example.files {
        let mut pending = Vec::new();
        for (line, number) in text.lines().zip(1..) {
            let comment = line.trim().strip_prefix("# ");
            match comment
                .filter(|it| ["error: ", "warning: ", "note: "].iter().any(|start| it.starts_with(start)))
            {
                Some(marker) => pending.push(marker),
                None => expected.extend(pending.drain(..).map(|marker| format!("{path}:{number} {marker}"))),
            }
        }
    }
    let report = example.report();
    let found = findings(&report).iter().map(|it| {
        format!("{}:{} {}: {}", it["location"]["file"], it["location"]["line"], it["severity"], it["rule"])
            .replace('"', "")
    });
    let found: BTreeSet<String> =
        found.filter(|it| !it.contains(" note: ") || expected.contains(it)).collect();
    assert_eq!(found, expected);
}
