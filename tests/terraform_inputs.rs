//! What a root is evaluated with: variable files, workspaces, other roots' outputs, Terragrunt and plans.

use serde_json::json;

use crate::support::{Folder, placed_faults};
use crate::terraform_modules::grants;

fn granting(role: &str) -> String {
    format!(
        "resource \"google_project_iam_member\" \"g\" {{\n  project = \"acme\"\n  member = \"group:a@acme.example\"\n  role = {role}\n}}\n"
    )
}

fn roles(folder: &Folder, flags: &[&str]) -> Vec<String> {
    grants(folder, flags)
        .iter()
        .map(|it| it.trim_start_matches("group:a@acme.example ").trim_end_matches(" Project acme").into())
        .collect()
}

#[test]
fn workspaces_come_from_the_code_the_settings_or_the_flag() {
    let by_map = "locals {\n  env = terraform.workspace\n  roles = { dev = \"roles/editor\", prod = \"roles/viewer\" }\n}\n";
    let folder = Folder::with([("main.tf", by_map.to_owned() + &granting("local.roles[local.env]"))]);
    assert_eq!(roles(&folder, &[]), ["roles/editor", "roles/viewer"]);
    folder.write(".iamgate.yaml", "terraform: [{path: ., workspace: dev}]");
    assert_eq!(roles(&folder, &[]), ["roles/editor"]);
    assert_eq!(roles(&folder, &["--workspace", "prod"]), ["roles/viewer"]);

    let compared = Folder::with([(
        "main.tf",
        granting("terraform.workspace == \"prod\" ? \"roles/viewer\" : \"roles/editor\""),
    )]);
    assert_eq!(roles(&compared, &[]), ["roles/editor", "roles/viewer"]);
}

#[test]
fn variable_files_come_from_the_settings_or_the_flag_and_later_ones_win() {
    let folder = Folder::with([
        ("infra/main.tf", "variable \"role\" {}\n".to_owned() + &granting("var.role")),
        ("env/a.tfvars", "role = \"roles/viewer\"".into()),
        ("env/b.tfvars", "role = \"roles/editor\"".into()),
        (".iamgate.yaml", "terraform: [{path: infra, varFiles: [env/b.tfvars, env/a.tfvars]}]".into()),
    ]);
    assert_eq!(roles(&folder, &[]), ["roles/viewer"]);
    assert_eq!(roles(&folder, &["--var-file", "env/b.tfvars"]), ["roles/editor"]);
    folder.write(".iamgate.yaml", "terraform: [{path: infra, varFiles: [env/c.tfvars]}]");
    assert!(folder.run(&["check"]).stdout.contains("env/c.tfvars is not in the repository"));
}

#[test]
fn a_variable_file_goes_to_the_root_that_declares_its_variables() {
    let folder = Folder::with([
        ("main.tf", "variable \"env\" { default = \"roles/viewer\" }\n".to_owned() + &granting("var.env")),
        ("sql/main.tf", "variable \"env\" {}\nvariable \"role\" {}\n".to_owned() + &granting("var.role")),
        ("env/dev.tfvars", "env = \"dev\"\nrole = \"roles/editor\"".into()),
    ]);
    assert_eq!(roles(&folder, &[]), ["roles/editor", "roles/viewer"]);
}

#[test]
fn files_outside_the_repository_are_not_read() {
    let folder = Folder::with([
        ("secret.txt", "hunter2".into()),
        ("repo/.git/HEAD", String::new()),
        ("repo/main.tf", granting("file(\"../secret.txt\")")),
    ]);
    assert!(!roles(&folder, &["repo"])[0].contains("hunter2"));
}

#[test]
fn a_project_number_and_a_random_suffix_are_the_same_in_the_root_that_reads_them() {
    let project = "terraform {\n  backend \"gcs\" {\n    bucket = \"state\"\n    prefix = \"project\"\n  }\n}\nresource \"random_id\" \"end\" {}\nresource \"google_project\" \"shop\" { project_id = \"shop-${random_id.end.hex}\" }\noutput \"project\" { value = google_project.shop }\n";
    let binding = |project: &str| {
        format!(
            "resource \"google_project_iam_binding\" \"b\" {{\n  project = {project}.project_id\n  role = \"roles/browser\"\n  members = [\"serviceAccount:${{{project}.number}}@cloudbuild.gserviceaccount.com\"]\n}}\n"
        )
    };
    let state = "data \"terraform_remote_state\" \"project\" {\n  backend = \"gcs\"\n  config = { bucket = \"state\", prefix = \"project\" }\n}\n";
    let folder = Folder::with([
        ("project/main.tf", project.to_owned() + &binding("google_project.shop")),
        ("apps/main.tf", state.to_owned() + &binding("data.terraform_remote_state.project.outputs.project")),
    ]);
    let graph = folder.run(&["graph", "--format", "json"]).json();
    let labels =
        Vec::from_iter(graph["nodes"].as_array().unwrap().iter().map(|it| it["label"].as_str().unwrap()));
    assert_eq!(
        labels,
        [
            "${number of shop-random_id.end.hex}@cloudbuild.gserviceaccount.com",
            "Project shop-${random_id.end.hex}"
        ]
    );
}

#[test]
fn roots_that_read_each_others_state_are_both_checked() {
    let root = |other: &str| {
        format!(
            "data \"terraform_remote_state\" \"o\" {{\n  backend = \"local\"\n  config = {{ path = \"../{other}/terraform.tfstate\" }}\n}}\noutput \"role\" {{ value = \"roles/viewer\" }}\n"
        ) + &granting("data.terraform_remote_state.o.outputs.role")
    };
    let found = roles(&Folder::with([("a/main.tf", root("b")), ("b/main.tf", root("a"))]), &[]);
    assert_eq!(found, ["${data.terraform_remote_state.o.outputs.role}", "roles/viewer"]);
}

fn plan(before: serde_json::Value, after: serde_json::Value, sensitive: serde_json::Value) -> String {
    let change = json!({"actions": ["delete", "create"], "before": before, "after": after, "after_sensitive": sensitive});
    let resource = json!({"address": "google_project_iam_member.g", "mode": "managed", "type": "google_project_iam_member", "change": change});
    json!({"format_version": "1.2", "terraform_version": "1.9.0", "resource_changes": [resource]}).to_string()
}

#[test]
fn a_plan_shows_the_grants_that_it_changes_and_no_sensitive_value() {
    let grant = |role| json!({"project": "acme", "role": role, "member": "user:hidden@acme.example"});
    let folder = Folder::with([
        ("old/keep.yaml", String::new()),
        ("new/plan.json", plan(grant("roles/viewer"), grant("roles/owner"), json!({}))),
    ]);
    let shown = folder.run(&["plan", "--base", "old", "new"]).stdout;
    assert!(shown.contains("gets roles/owner") && shown.contains("loses roles/viewer"), "{shown}");

    folder.write("new/plan.json", plan(json!(null), grant("roles/owner"), json!({"member": true})));
    folder.write(".iamgate.yaml", "guardrails: {forbiddenRoles: [roles/owner]}");
    assert_eq!(placed_faults(&folder.check(&["new"])).len(), 1);
    for command in [&["check", "--notes", "new"][..], &["graph", "new"], &["plan", "--base", "old", "new"]] {
        assert!(!folder.run(command).stdout.contains("hidden"), "{command:?}");
    }
}

#[test]
#[ignore = "needs Helm: run `cargo xtask test`"]
fn a_local_chart_is_rendered_with_the_values_of_its_helm_release() {
    let folder = Folder::with([
        ("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0"),
        (
            "chart/templates/account.yaml",
            "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {{ .Release.Name }}\n  annotations:\n    iam.gke.io/gcp-service-account: {{ required \"an account\" .Values.google.account }}",
        ),
        (
            "infra/main.tf",
            "resource \"helm_release\" \"shop\" {\n  name = \"shop\"\n  chart = \"${path.module}/../chart\"\n  set {\n    name = \"google.account\"\n    value = \"shop@acme.gserviceaccount.com\"\n  }\n}",
        ),
    ]);
    let report =
        crate::support::run(&mut folder.iamgate_with_tools(&["check", "--format", "json"]), "").json();
    let found = placed_faults(&report);
    assert!(
        matches!(&found[..], [only] if only.contains("infra/main.tf:6") && only.contains("invalid-account-annotation")),
        "{found:?}"
    );
}

#[test]
fn merging_no_maps_gives_an_empty_one() {
    let role = "length(merge([for it in [] : { (it) = it }]...)) == 0 ? \"roles/viewer\" : \"roles/editor\"";
    assert_eq!(roles(&Folder::with([("main.tf", granting(role))]), &[]), ["roles/viewer"]);
}

#[test]
fn a_fault_in_a_table_is_found_in_its_row() {
    let grants = r#"resource "google_project_iam_member" "each" {
        for_each = { for row in csvdecode(file("access.csv")) : "${row.team} ${row.role}" => row }
        project  = "acme"
        role     = each.value.role
        member   = "group:${each.value.team}@acme.example"
    }"#;
    let table = "team,role\nshop,roles/logging.viewer\n\n\"till\",\"roles/logging.veiwer\"\n";
    for table in [table.to_owned(), format!("\u{FEFF}{}", table.replace('\n', "\r\n"))] {
        let folder = Folder::with([("main.tf", grants), ("access.csv", &table)]);
        assert_eq!(placed_faults(&folder.check(&[])), ["access.csv:4 warning: unknown-role"]);
    }
}
