//! What must never reach any output: secrets, and the user's text as anything but text.

use serde_json::json;

use crate::changes::{grant, object};
use crate::support::Folder;

const FORMATS: [&str; 9] =
    ["text", "concise", "json", "sarif", "github", "gitlab", "junit", "markdown", "policy-report"];

/// Each command that reports on `new` or on the change from `old`, with all that it prints.
fn everything(folder: &Folder) -> Vec<(String, String)> {
    let checks = FORMATS.map(|format| format!("check new --base old --notes --verbose --format {format}"));
    let plans = ["text", "json", "markdown"].map(|format| format!("plan new --base old --format {format}"));
    let graphs = ["tree", "mermaid", "dot", "json"]
        .into_iter()
        .flat_map(|it| [format!("graph new --format {it}"), format!("graph new --order --format {it}")]);
    let rest = [
        "check new --diff --unsafe-fixes",
        "check new --write-baseline --baseline /dev/stdout",
        "render new",
    ]
    .map(String::from);
    let print = |line: String| {
        let ran = folder.run(&line.split(' ').collect::<Vec<_>>());
        assert!(ran.status < 2, "{line}: {}", ran.stderr);
        (line, ran.stdout + &ran.stderr)
    };
    checks.into_iter().chain(plans).chain(graphs).chain(rest).map(print).collect()
}

#[test]
fn a_planted_secret_is_in_no_report() {
    let revision = |secret: &str| {
        [
            object("Secret", "Login", &format!("stringData: {{password: {secret}, password: {secret}2}}\ndata:\n  key.json: {secret}")),
            object("Secret", "broken", &format!("stringData: {{token: \"{secret}")),
            format!("---\n{{\"apiVersion\": \"v1\", \"kind\": \"Secret\", \"data\": {{\"a\": \"{secret}\"}}, \"metadata\": {{\"name\": \"One_Line\"}}}}\n"),
            object("IAMServiceAccountKey", "key", &format!("spec: {{serviceAccountRef: {{name: {}}}}}\nstatus: {{privateKey: {secret}, typo: 1}}", secret.len())),
            object("SQLUser", "admin", &format!("spec: {{instanceRef: {{name: db}}, password: {{value: {secret}}}, typo: 1}}")),
            object("SQLUser", "bare", &format!("spec: {{instanceRef: {{name: db}}, password: {secret}}}")),
            object("SQLInstance", "replica", &format!("spec: {{settings: {{tier: a}}, replicaConfiguration: {{clientKey: {secret}}}}}")),
            grant("ops", "owner"),
        ]
        .concat()
    };
    let terraform =
        "resource \"google_service_account\" \"a\" {\n  account_id = \"a\"\n  token = \"PLANTEDtf\"\n}\n";
    let folder = Folder::with([
        ("old/a.yaml", revision("PLANTEDold")),
        ("new/a.yaml", revision("PLANTEDnewer")),
        ("new/main.tf", terraform.into()),
    ]);
    for (command, output) in everything(&folder) {
        assert!(output.len() > 100 && !output.contains("PLANTED"), "{command}: {output}");
    }
}

#[test]
fn markup_control_characters_and_workflow_commands_stay_text() {
    let text = json!(
        "a\n::error::b\r##[error]c </b><img/src=x> [d](http://e) @team `f \u{1b}[1m \u{9b}1m \u{202e} \"]]>"
    )
    .to_string()
    .replace('\u{9b}', "\\u009b");
    let spec = format!(
        "spec: {{member: {text}, role: {text}, resourceRef: {{kind: Project, external: {text}}}, condition: {{title: {text}, expression: a}}, {text}: 1}}"
    );
    let revision = |name: &str| {
        object("IAMPolicyMember", name, &spec)
            + &object("StorageBucket", name, "")
            + "  labels: {a: 1}\n# ::error::b \u{202e}\n"
    };
    let folder = Folder::with([
        ("old/a.yaml", revision("\"<img/src=old>\"")),
        ("new/::error::b\n<img src=x>\u{1b}[1m.yaml", revision(&text)),
    ]);
    folder.write("new/raw.yaml", object("PubSubTopic", "\u{1b}[1m\u{9b}", ""));
    for (command, output) in everything(&folder) {
        let is_data = ["json", "sarif", "gitlab", "policy-report", "stdout"]
            .iter()
            .any(|format| command.ends_with(format));
        let acts = |c: char| {
            (c.is_control() && c != '\n' && (c.is_ascii() || !is_data)) || (c == '\u{202e}' && !is_data)
        };
        assert!(!output.contains(acts), "{command}: {output:?}");
        assert!(
            !output.lines().any(|line| line.trim_start().starts_with("::error::b")),
            "{command}: {output}"
        );
        let outside_code: String = output
            .replace("\\`", "")
            .split('`')
            .step_by(2)
            .collect::<String>()
            .replace("\\<", "")
            .replace("\\]", "");
        match command.rsplit(' ').next() {
            Some("markdown") => assert!(
                !["<img", "](http", "@team"].iter().any(|markup| outside_code.contains(markup)),
                "{output}"
            ),
            Some("junit" | "mermaid") => assert!(!output.contains("<img"), "{command}: {output}"),
            _ => {}
        }
    }
}
