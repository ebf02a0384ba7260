//! What each rule prints for its page's example.

use crate::support::examples::Example;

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
