//! Every rule's page, and the cases in `tests/cases`.

use std::collections::BTreeSet;

use crate::support::examples::{Example, cases};
use crate::support::faults;

#[test]
fn each_page_shows_a_fault_and_its_correction() {
    let mut wrong = Vec::new();
    for rule in iamgate_core::rules() {
        assert!(rule.doc.starts_with(&format!("# {}\n", rule.name)) && rule.doc.contains("## What happens"));
        let reports = |report: &serde_json::Value| {
            report["findings"].as_array().unwrap().iter().any(|f| f["rule"] == rule.name)
        };
        let (faulty, corrected) =
            (Example::parse(rule.doc, '-').report(), Example::parse(rule.doc, '+').report());
        if !reports(&faulty) || faults(&faulty).iter().any(|fault| !fault.ends_with(rule.name)) {
            wrong.push(format!("{}: the faulty example gives {:?}", rule.name, faults(&faulty)));
        }
        if reports(&corrected) || !faults(&corrected).is_empty() {
            wrong.push(format!("{}: the corrected example gives {:?}", rule.name, faults(&corrected)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_rule_reads_well() {
    let rules: Vec<_> = iamgate_core::rules().collect();
    for family in rules.chunk_by(|a, b| a.family == b.family) {
        let output = family.iter().map(|rule| {
            let example = Example::parse(rule.doc, '-');
            let notes: &[&str] = if rule.severity == iamgate_core::Severity::Note {
                &["check", "--notes"]
            } else {
                &["check"]
            };
            example.folder().run(&example.args(notes)).stdout + "\n"
        });
        insta::assert_snapshot!(family[0].family.to_string(), output.collect::<String>());
    }
}

/// A comment `# severity: rule` expects that finding on the next line that is not such a comment.
/// Any other error or warning fails the case.
#[test]
fn each_case_gives_the_findings_that_it_marks() {
    let mut wrong = Vec::new();
    for (title, example) in cases() {
        let mut expected = BTreeSet::new();
        for (path, text) in &example.files {
            let mut pending = Vec::new();
            for (line, number) in text.lines().zip(1..) {
                let marker = line
                    .trim()
                    .strip_prefix("# ")
                    .filter(|rest| ["error: ", "warning: ", "note: "].iter().any(|s| rest.starts_with(s)));
                match marker {
                    Some(marker) => pending.push(marker),
                    None => {
                        expected.extend(pending.drain(..).map(|marker| format!("{path}:{number} {marker}")))
                    }
                }
            }
        }
        let report = example.report();
        let found = report["findings"].as_array().unwrap().iter().map(|f| {
            format!("{}:{} {}: {}", f["location"]["file"], f["location"]["line"], f["severity"], f["rule"])
                .replace('"', "")
        });
        let found: BTreeSet<String> =
            found.filter(|found| !found.contains(" note: ") || expected.contains(found)).collect();
        if found != expected {
            wrong.push(format!("{title}\n  expected {expected:?}\n  found    {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
