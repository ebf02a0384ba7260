//! The public JSON format. Fields may be added, never removed or renamed.

use iamgate_core::{Analysis, Finding, Summary};
use serde::Serialize;
use serde_json::json;

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    findings: &'a [Finding],
    summary: &'a Summary,
}

pub fn json(analysis: &Analysis) -> String {
    pretty(&Report { version: 1, findings: &analysis.findings, summary: &analysis.summary })
}

/// Every rule, with its page.
pub fn rules_json() -> String {
    let rule = |rule: &iamgate_core::Rule| {
        json!({
            "name": rule.name, "family": rule.family, "severity": rule.severity, "needs": rule.needs,
            "summary": rule.summary(), "doc": rule.doc,
        })
    };
    pretty(&iamgate_core::rules().map(rule).collect::<Vec<_>>())
}

pub(crate) fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("plain data") + "\n"
}
