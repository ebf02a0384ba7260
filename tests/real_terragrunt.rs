//! Terragrunt units, as the real `terragrunt render` and iamgate read them.

use crate::support::{Folder, run};

/// Each input becomes a grant whose role is its JSON.
const MODULE: &str = r#"
variable "shown" {}
resource "google_project_iam_member" "shown" {
  project = "acme"
  member  = "allUsers"
  role    = "=${jsonencode(var.shown)}"
}"#;

const SHARED: [(&str, &str); 5] = [
    ("modules/show/main.tf", MODULE),
    ("live/prod/env.hcl", "locals {\n  name = \"prod\"\n  here = basename(get_terragrunt_dir())\n}"),
    ("live/prod/teams.yaml", "shop: [ann, bob]"),
    (
        "live/root.hcl",
        r#"
locals {
  env = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals
}
terraform {
  source = "${get_parent_terragrunt_dir()}/../modules//show"
}
inputs = {
  shown = { from = "root", list = ["a"], map = { a = 1 }, place = path_relative_to_include(), back = path_relative_from_include() }
}"#,
    ),
    ("live/second.hcl", "inputs = {\n  shown = { from = \"second\", list = [\"b\"] }\n}"),
];

#[test]
#[ignore = "needs Terragrunt: run `cargo xtask test`"]
fn inputs_are_those_that_terragrunt_renders() {
    let include = |label: &str, more: &str| {
        format!("include \"{label}\" {{\n  path = find_in_parent_folders(\"{label}.hcl\")\n  {more}\n}}\n")
    };
    let (root, deep) = (include("root", ""), "merge_strategy = \"deep\"");
    let own = "inputs = {\n  shown = { list = [\"c\"], map = { c = 3 } }\n}";
    let showing = |value: &str| format!("inputs = {{\n  shown = {value}\n}}");
    for unit in [
        root.clone(),
        root.clone() + own,
        include("root", deep) + own,
        root.clone() + &include("second", ""),
        include("root", deep) + &include("second", deep) + own,
        root.clone() + &include("second", "merge_strategy = \"no_merge\""),
        include("root", "expose = true")
            + &showing("[include.root.locals.env, include.root.inputs.shown.from]"),
        root.clone()
            + &showing(
                "[get_path_from_repo_root(), get_path_to_repo_root(), basename(dirname(get_terragrunt_dir()))]",
            ),
        root.clone()
            + &showing(
                "[yamldecode(file(\"../teams.yaml\")), fileexists(\"${get_repo_root()}/live/root.hcl\")]",
            ),
        root.clone()
            + &showing(
                "[find_in_parent_folders(\"none.hcl\", \"no\"), read_terragrunt_config(\"none.hcl\", {a = 1})]",
            ),
        root.clone()
            + &showing(
                "try(read_terragrunt_config(find_in_parent_folders(\"none.hcl\")).locals, \"fallback\")",
            ),
    ] {
        let folder = Folder::with(SHARED.into_iter().chain([("live/prod/app/terragrunt.hcl", &*unit)]));
        assert_eq!(run(&mut folder.command("git", &["init", "--quiet"]), "").status, 0);
        let arguments = ["render", "--json", "--non-interactive", "--working-dir", "live/prod/app"];
        let theirs = run(&mut folder.command("terragrunt", &arguments), "");
        assert_eq!(theirs.status, 0, "{unit}\n{}", theirs.stderr);
        let graph = folder.run(&["graph", "--format", "json"]).json();
        let ours = graph["links"][0]["label"].as_str().unwrap().trim_start_matches('=');
        assert_eq!(
            serde_json::from_str::<serde_json::Value>(ours).ok().as_ref(),
            Some(&theirs.json()["inputs"]["shown"]),
            "{unit}\n{ours}"
        );
    }
}
