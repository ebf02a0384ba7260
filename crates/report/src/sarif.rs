//! SARIF 2.1.0, as GitHub's code scanning takes it.

use iamgate_core::{Analysis, Finding, Location, Rule};
use serde_json::{Value, json};

use crate::json::pretty;
use crate::{printable, prose, rule_page, shown};

pub fn sarif(analysis: &Analysis, notes: bool) -> String {
    let mut rules: Vec<&Rule> = iamgate_core::rules().collect();
    rules.sort_by_key(|rule| rule.name);
    let result = |finding: &Finding| {
        let related = finding.related.iter().zip(1..).map(|(related, id)| {
            json!({"id": id, "message": text(&printable(&related.message)), "physicalLocation": physical(&related.location)})
        });
        let change = |edit: &iamgate_core::Replacement| {
            let replacement =
                json!({"deletedRegion": region(&edit.location), "insertedContent": {"text": edit.text}});
            json!({"artifactLocation": {"uri": uri(&edit.location.file)}, "replacements": [replacement]})
        };
        let fixes = finding.fix.iter().map(|fix| json!({"artifactChanges": fix.edits.iter().map(change).collect::<Value>(), "properties": {"safe": fix.safe}}));
        json!({
            "ruleId": finding.rule,
            "ruleIndex": rules.partition_point(|rule| rule.name < finding.rule),
            "level": finding.severity,
            "message": text(&prose(finding)),
            "locations": [{"physicalLocation": physical(&finding.location)}],
            "relatedLocations": related.collect::<Value>(),
            "partialFingerprints": {"iamgate/v1": finding.fingerprint},
            "fixes": fixes.collect::<Value>(),
        })
    };
    let notifications = analysis.summary.unchecked_without_finding.iter().map(|unchecked| {
        json!({"level": "warning", "message": text(&printable(&format!("not checked: {}: {}", unchecked.file, unchecked.reason)))})
    });
    let run = json!({
        "tool": {"driver": {"name": "iamgate", "version": env!("CARGO_PKG_VERSION"), "rules": rules.iter().map(|rule| descriptor(rule)).collect::<Value>()}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notifications.collect::<Value>()}],
        "results": shown(analysis, notes).map(result).collect::<Value>(),
    });
    pretty(
        &json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}),
    )
}

fn descriptor(rule: &Rule) -> Value {
    let page = rule_page(rule);
    json!({
        "id": rule.name,
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": rule.summary()},
        "help": {"text": page, "markdown": page},
        "defaultConfiguration": {"level": rule.severity},
        "properties": {"tags": [rule.family]},
    })
}

/// In a SARIF message `[text](target)` is a link.
fn text(message: &str) -> Value {
    json!({"text": message.replace("](", "] (")})
}

fn physical(location: &Location) -> Value {
    json!({"artifactLocation": {"uri": uri(&location.file)}, "region": region(location)})
}

fn region(location: &Location) -> Value {
    json!({"startLine": location.line, "startColumn": location.column, "endLine": location.end_line, "endColumn": location.end_column})
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            char::from(byte).into()
        } else {
            format!("%{byte:02X}")
        }
    };
    format!(
        "{}{}",
        if path.starts_with('/') { "file://" } else { "" },
        path.bytes().map(encode).collect::<String>()
    )
}
