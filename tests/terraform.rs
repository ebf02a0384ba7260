//! Terraform through the CLI: what `tests/cases/terraform.md` cannot show.

use serde_json::json;

use crate::support::{Folder, faults};

const GRANT: &str = r#"
variable "member" {}
resource "google_project_iam_member" "logs" {
  project = "acme-prod"
  role    = "roles/logging.logWriter"
  member  = var.member
}"#;

fn call(name: &str, source: &str, rest: &str) -> String {
    format!("module \"{name}\" {{\n  source = \"{source}\"\n  {rest}\n}}\n")
}

#[test]
fn modules_are_read_from_outside_the_path_and_from_downloads() {
    let record = json!({"Modules": [{"Key": "remote", "Dir": ".terraform/modules/remote"}]}).to_string();
    let calls = call("local", "../shared", "member = \"shop\"")
        + &call("remote", "acme/grant/google", "member = \"bank\"")
        + &call("other", "git::https://a:planted@example.com/x", "");
    let folder = Folder::with([
        ("prod/main.tf", &*calls),
        ("shared/main.tf", GRANT),
        ("prod/.terraform/modules/modules.json", &record),
        ("prod/.terraform/modules/remote/main.tf", GRANT),
    ]);
    for path in ["prod", "prod/main.tf"] {
        let report = folder.check(&[path]);
        let ids: Vec<_> = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|found| (&found["resource"]["id"], &found["location"]["file"]))
            .collect();
        assert_eq!(
            json!(ids),
            json!([
                ["module.local.google_project_iam_member.logs", "prod/main.tf"],
                ["module.remote.google_project_iam_member.logs", "prod/main.tf"]
            ])
        );
        assert_eq!(report["summary"]["unrelated"], 1);
    }
}

#[test]
fn fixes_edit_the_value_where_it_is_written() {
    let identity = include_str!("../examples/terraform-and-yaml/identity.tf");
    let versions = include_str!("../examples/provider-floor/versions.tf");
    let folder = Folder::with([
        ("a/identity.tf", &*identity.replace('\n', "\r\n")),
        ("a/account.yaml", include_str!("../examples/terraform-and-yaml/account.yaml")),
        ("b/versions.tf", versions),
        ("b/main.tf", include_str!("../examples/provider-floor/main.tf")),
    ]);
    folder.run(&["check", "--fix", "--unsafe-fixes"]);
    assert_eq!(folder.read("a/identity.tf"), identity.replace("\"store\"", "\"shop\"").replace('\n', "\r\n"));
    assert_eq!(folder.read("b/versions.tf"), versions.replace("3.39.0", "5.12.0"));
    assert_eq!(faults(&folder.check(&[])), [""; 0]);
}

#[test]
fn secrets_beside_a_finding_are_masked() {
    let text = r#"
variable "who" {
  sensitive = true
  default   = "planted"
}
resource "google_project_iam_member" "a" { member = var.who }
resource "google_project_iam_member" "b" { member = { password = "planted", who = "shop" }.who }"#;
    let folder = Folder::with([
        ("a/main.tf", text),
        ("b/main.tf", "provider \"google\" {\n  access_token = \"planted\" }{\n"),
        ("c/plan.json", r#"{"format_version": "1.2", "terraform_version": "1", "a": "planted", planted"#),
    ]);
    let run = folder.run(&["check"]);
    assert!(run.stdout.contains("3 errors") && !run.stdout.contains("planted"), "{}", run.stdout);
}

#[test]
fn runaway_configurations_are_cut_short_and_said_to_be() {
    let locals = |each: &dyn Fn(usize) -> String| {
        format!(
            "locals {{\n a0 = \"x\"\n{}}}",
            (1..=400).map(|at| format!(" a{at} = {}\n", each(at - 1))).collect::<String>()
        )
    };
    let cases = [
        locals(&|before| format!("local.a{before}")),
        locals(&|before| format!("\"${{local.a{before}}}${{local.a{before}}}\"")),
        locals(&|before| format!("[local.a{before}, local.a{before}]")),
        "locals { a400 = [for a in range(1000) : [for b in range(1000) : [for c in range(1000) : c]]] }"
            .into(),
        "locals { a400 = \"roles/logging.viewer\" }\nresource \"google_service_account\" \"a\" { count = 1000000000 }".into(),
    ];
    for text in cases {
        let folder = Folder::with([(
            "main.tf",
            text + "\nresource \"google_project_iam_member\" \"a\" { role = local.a400 }",
        )]);
        let report = folder.check(&[]);
        assert!(
            faults(&report) == ["error: not-checked"]
                && report["summary"]["unchecked"].to_string().contains("reached its limits"),
            "{report:#}"
        );
    }
}
