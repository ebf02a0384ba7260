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

#[test]
fn a_secret_is_in_no_fix_and_is_still_fixed() {
    let manifests = |number: &str, typo: &str| {
        [
            grant("ops", "viewer"),
            object(
                "SQLUser",
                "admin",
                &format!("spec:\n  instanceRef: {{name: db}}\n  password:\n    value: {number}"),
            ),
            object(
                "SQLUser",
                "typo",
                &format!("spec:\n  instanceRef: {{name: db}}\n  {typo}: {{value: PLANTED}}"),
            ),
            object(
                "ConfigMap",
                "app",
                &format!("  annotations: {{acme.example/api-key: {number}}}\n  labels: {{db-pin: {number}}}"),
            ),
        ]
        .concat()
    };
    let folder = Folder::with([
        ("old/a.yaml", grant("ops", "viewer")),
        ("new/a.yaml", manifests("0908172635", "pasword")),
    ]);
    for (command, output) in everything(&folder) {
        assert!(!output.contains("908172635") && !output.contains("PLANTED"), "{command}: {output}");
    }
    assert!(folder.run(&["check", "new"]).stdout.contains("value: \"**********\""));
    assert!(folder.run(&["check", "new", "--fix", "--unsafe-fixes"]).stderr.starts_with("Fixed 4 findings"));
    assert_eq!(folder.read("new/a.yaml"), manifests("\"0908172635\"", "password"));
}

#[test]
fn a_secret_is_not_in_the_context_of_a_diff() {
    let neighbours = [
        "apiKey: PLANTED",
        "api_key: PLANTED",
        "passwd: PLANTED",
        "secret: PLANTED",
        "secretKey: PLANTED",
        "AWS_SECRET_ACCESS_KEY: PLANTED",
        "credentials: {user: shop, value: PLANTED}",
        "auth: PLANTED",
        "url: postgres://shop:PLANTED@db/orders",
        "db: 'Server=db;Password=PLANTED'",
        "env: [{name: STRIPE_KEY, value: PLANTED}, {name: DB, value: 'redis://:PLANTED@cache'}]",
        "environment: [DB_PASS=PLANTED]",
        "args: [--token, PLANTED, --api-key=PLANTED]",
        "file: |\n    api_key = PLANTED",
        "values: |\n    - name: API_KEY\n      value: PLANTED",
        "note: ghp_PLANTED0123456789012345",
        "a: 1 # password: PLANTED",
    ];
    let references =
        ["secretName: SHOWN", "existingSecret: SHOWN", "password: {secretKeyRef: {name: SHOWN, key: SHOWN}}"];
    let document = |(at, line)| {
        format!(
            "---\napiVersion: acme.example/v1\nkind: App\nmetadata: {{name: a{at}, labels: {{year: 2030}}}}\nspec:\n  {line}\n"
        )
    };
    let all = neighbours.iter().chain(&references).enumerate().map(document).collect::<String>();
    let diff =
        Folder::with([("a.yaml", all + &grant("ops", "viewer"))]).run(&["check", "--diff", "a.yaml"]).stdout;
    assert_eq!(diff.matches("\"2030\"").count(), neighbours.len() + references.len(), "{diff}");
    assert!(!diff.contains("PLANTED") && diff.matches("SHOWN").count() == 4, "{diff}");
}

#[test]
fn a_sensitive_variable_is_masked_in_a_variable_file() {
    let configuration = "variable \"role\" {}\nvariable \"seed\" { sensitive = true }\nvariable \"more\" { sensitive = true }\n\
        resource \"google_project_iam_member\" \"a\" {\n  project = \"acme\"\n  role = var.role\n  member = \"group:a@acme.example\"\n}\n";
    let native = "# seed = \"PLANTED\"\nseed = \"PLANTED\"\nrole = \"roles/storage.objectVeiwer\"\nmore = { a = [908172635] }\napi_key = \"PLANTED\"\n";
    let json = r#"{"seed": "PLANTED", "role": "roles/storage.objectVeiwer", "more": {"a": [908172635]}}"#;
    for (name, values) in [("new/terraform.tfvars", native), ("new/envs/prod.tfvars.json", json)] {
        let folder = Folder::with([
            ("old/a.yaml", &*grant("ops", "viewer")),
            ("new/a.yaml", &grant("ops", "viewer")),
            ("new/main.tf", configuration),
            (name, values),
        ]);
        for (command, output) in everything(&folder) {
            assert!(!output.contains("908172635") && !output.contains("PLANTED"), "{command}: {output}");
        }
        folder.run(&["check", "new", "--fix", "--unsafe-fixes"]);
        assert_eq!(folder.read(name), values.replace("Veiwer", "Viewer"));
    }
}

#[test]
fn a_message_does_not_quote_a_secret_that_a_replacement_copies() {
    let kustomization = "resources: [a.yaml]\nreplacements:\n- source: {kind: Secret, fieldPath: stringData.a}\n  \
        targets: [{select: {name: ops}, fieldPaths: [spec.member]}]";
    let objects =
        object("Secret", "login", "stringData: {a: 'user:Planted@acme.example'}") + &grant("ops", "viewer");
    let report =
        Folder::with([("a.yaml", &*objects), ("kustomization.yaml", kustomization)]).check(&[]).to_string();
    assert!(report.contains("has capitals") && !report.to_uppercase().contains("PLANTED"), "{report}");
}

#[cfg(unix)]
#[test]
fn a_path_or_a_line_of_a_file_starts_no_workflow_command() {
    let text = object("ConfigMap", "a", "  labels: {a: 1} # ##[error]b\ndata:\n  a: |\n    ::error::b");
    let names = [
        "::error::b.yaml",
        "  ::error::b/a.yaml",
        "\u{a0}::error::b.yml",
        "a/##[error]b.yaml",
        "b/##vso[task.complete]b.yaml",
    ];
    let folder = Folder::with(names.map(|name| (name, &text)));
    for line in [
        "check --format concise -v",
        "check",
        "check --format markdown",
        "check --format github",
        "check --diff",
        "graph --order",
    ] {
        let ran = folder.run(&line.split(' ').collect::<Vec<_>>());
        let output = ran.stdout + &ran.stderr;
        let acts = |line: &str| {
            line.trim_start().starts_with("::error::b") || line.contains("##[") || line.contains("##vso[")
        };
        assert!(ran.status < 2 && !output.lines().any(acts), "{line}: {output}");
    }
}
