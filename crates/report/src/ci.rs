//! Formats that CI systems and policy dashboards read.

use iamgate_core::{Analysis, Finding, Location, Severity};
use serde_json::{Value, json};

use crate::json::pretty;
use crate::{headline, printable, prose, shown};

/// GitHub Actions' workflow commands.
pub fn github(analysis: &Analysis, notes: bool) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(&printable(text)).replace(':', "%3A").replace(',', "%2C");
    let command = |finding: &Finding| {
        let Location { file, line, column, end_line, end_column, .. } = &finding.location;
        let level = by_severity(finding, ["error", "warning", "notice"]);
        // GitHub drops an annotation that has columns and spans lines.
        let columns =
            if line == end_line { format!(",col={column},endColumn={end_column}") } else { String::new() };
        format!(
            "::{level} file={},line={line},endLine={end_line}{columns},title={}::{}\n",
            property(file),
            finding.rule,
            data(&prose(finding))
        )
    };
    let unchecked = analysis.summary.unchecked_without_finding.iter().map(|item| {
        format!(
            "::notice title=not checked::{}\n",
            data(&printable(&format!("{}: {}", item.file, item.reason)))
        )
    });
    shown(analysis, notes).map(command).chain(unchecked).collect::<String>()
        + &crate::summary::summary(analysis, notes)
        + "\n"
}

/// GitLab's code quality report.
pub fn gitlab(analysis: &Analysis, notes: bool) -> String {
    let issue = |finding: &Finding| {
        json!({
            "description": printable(&headline(finding)),
            "check_name": finding.rule,
            "fingerprint": finding.fingerprint,
            "severity": by_severity(finding, ["critical", "major", "info"]),
            "location": {"path": finding.location.file, "lines": {"begin": finding.location.line}},
        })
    };
    pretty(&shown(analysis, notes).map(issue).collect::<Value>())
}

/// JUnit XML. A finding below `threshold` is a test that passes, with the finding as its output.
pub fn junit(analysis: &Analysis, notes: bool, threshold: Severity) -> String {
    let xml = |text: &str| {
        let text =
            text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
        text.replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
    };
    let case = |class: &str, name: &str, file: &str, body: String| {
        let [class, name, file] = [class, name, file].map(|text| xml(&printable(text)));
        format!("    <testcase classname=\"{class}\" name=\"{name}\" file=\"{file}\">{body}</testcase>\n")
    };
    let finding = |finding: &Finding| {
        let Location { file, line, column, .. } = &finding.location;
        let body = match finding.severity >= threshold {
            true => format!(
                "<failure type=\"{}\" message=\"{}\">{}</failure>",
                finding.severity,
                xml(&printable(&finding.message)),
                xml(&prose(finding))
            ),
            false => format!("<system-out>{}: {}</system-out>", finding.severity, xml(&prose(finding))),
        };
        // GitLab drops tests that share a name.
        case(finding.rule, &format!("{file}:{line}:{column} {}", &finding.fingerprint[..8]), file, body)
    };
    let skipped = &analysis.summary.unchecked_without_finding;
    let mut cases: Vec<String> = shown(analysis, notes).map(finding).collect();
    cases.extend(skipped.iter().map(|item| {
        case(
            "not-checked",
            &item.file,
            &item.file,
            format!("<skipped message=\"{}\"/>", xml(&printable(&item.reason))),
        )
    }));
    cases.extend(
        cases
            .is_empty()
            .then(|| case("iamgate", &crate::summary::summary(analysis, notes), ".", String::new())),
    );
    let failures = shown(analysis, notes).filter(|finding| finding.severity >= threshold).count();
    let counts = format!("name=\"iamgate\" tests=\"{}\" failures=\"{failures}\" errors=\"0\"", cases.len());
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite {counts} skipped=\"{}\">\n{}  </testsuite>\n</testsuites>\n",
        skipped.len(),
        cases.concat()
    )
}

/// A ClusterPolicyReport of the Kubernetes Policy working group, as JSON.
pub fn policy_report(analysis: &Analysis, notes: bool) -> String {
    let result = |finding: &Finding| {
        let resources = finding.resource.iter().map(|resource| {
            let (kind, name) = resource.id.split_once('/').unwrap_or(("", &resource.id));
            let mut reference = json!({"kind": kind, "name": name});
            resource.namespace.iter().for_each(|namespace| reference["namespace"] = json!(namespace));
            reference
        });
        json!({
            "source": "iamgate",
            "policy": finding.rule,
            "rule": finding.rule,
            "category": finding.family,
            "message": headline(finding),
            "result": by_severity(finding, ["fail", "warn", "warn"]),
            "severity": by_severity(finding, ["high", "medium", "info"]),
            "scored": finding.severity == Severity::Error,
            "resources": resources.collect::<Value>(),
            "properties": {"file": finding.location.file, "line": finding.location.line.to_string()},
        })
    };
    let skipped = analysis.summary.unchecked_without_finding.iter().map(|item| {
        json!({"source": "iamgate", "policy": "not-checked", "result": "skip", "message": item.reason, "properties": {"file": item.file}})
    });
    let summary = &analysis.summary;
    pretty(&json!({
        "apiVersion": "wgpolicyk8s.io/v1alpha2",
        "kind": "ClusterPolicyReport",
        "metadata": {"name": "iamgate"},
        "summary": {"pass": 0, "fail": summary.errors, "warn": shown(analysis, notes).count() - summary.errors, "error": 0, "skip": summary.unchecked_without_finding.len()},
        "results": shown(analysis, notes).map(result).chain(skipped).collect::<Value>(),
    }))
}

fn by_severity(finding: &Finding, [error, warning, note]: [&'static str; 3]) -> &'static str {
    match finding.severity {
        Severity::Error => error,
        Severity::Warning => warning,
        Severity::Note => note,
    }
}
