//! A fault gets the same rule in YAML, in Terraform, and split between them.

use std::collections::BTreeSet;

use iamgate_core::{Settings, Severity, Source, check};

use crate::support::parts::{Part, Target, faults};

const PROJECT: &str = "acme-prod";

/// The files for `parts`, with those in Terraform whose bit is set in `split`.
fn sources(parts: &[Part], split: usize) -> Vec<Source> {
    let (mut yaml, mut terraform) = (String::new(), String::new());
    for (number, part) in parts.iter().enumerate() {
        match split >> number & 1 {
            0 => yaml += &part.yaml(PROJECT, number),
            _ => terraform += &part.terraform(PROJECT, number),
        }
    }
    vec![Source::found("", "apps/all.yaml", yaml), Source::found("", "infra/main.tf", terraform)]
}

/// The splits of `parts` that do not give `rule`, or that give a warning or an error of another.
/// `rule` can be several, parted by spaces and in order.
fn deviations(rule: &str, parts: &[Part], settings: &Settings) -> Vec<String> {
    let deviation = |split| {
        let findings = check(sources(parts, split), settings).findings;
        // Only Terraform has a state.
        let counted = findings
            .iter()
            .filter(|it| it.rule == rule || (it.severity > Severity::Note && it.rule != "key-in-state"));
        let rules: BTreeSet<&str> = counted.map(|finding| finding.rule).collect();
        (!rules.iter().copied().eq(rule.split_whitespace()))
            .then(|| format!("{rule} {split:b}: {rules:?} for {parts:?}"))
    };
    (0..1 << parts.len()).filter_map(deviation).collect()
}

#[test]
fn each_fault_gets_one_rule_however_it_is_split() {
    let wrong: Vec<String> = faults(PROJECT)
        .iter()
        .flat_map(|(rule, parts)| deviations(rule, parts, &Settings::default()))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn guardrails_hold_in_both_languages() {
    let text = "guardrails: {forbiddenRoles: [roles/viewer], allowedDomains: [example.com], noKeys: true}";
    let settings = Settings::parse(".iamgate.yaml", text.into()).unwrap();
    let grant = |role: &str, member: &str| Part::Grant(Target::Secret, role.into(), member.into());
    for (rule, part) in [
        ("forbidden-role", grant("roles/viewer", "group:team@example.com")),
        ("forbidden-member", grant("roles/browser", "user:someone@example.org")),
        ("forbidden-key", Part::Key("checkout")),
    ] {
        assert_eq!(deviations(rule, &[part], &settings), [""; 0]);
    }
}
