//! A collection with an unknown operand still shows the elements that are written out.

use std::collections::BTreeSet;

use crate::support::{Folder, faults};

const VARIABLES: &str =
    "variable \"list\" {}\nvariable \"map\" {}\nvariable \"flag\" {}\nvariable \"env\" {}\n";
const GIVEN: [&str; 2] = [
    "list = []\nmap = {}\nflag = true\nenv = \"dev\"",
    "list = [\"z\", \"a\"]\nmap = { a = \"z\", y = \"y\" }\nflag = false\nenv = \"prod\"",
];

/// The name of each group that is granted a role, with `?` after one that only may be.
fn groups(folder: &Folder) -> BTreeSet<String> {
    let graph = folder.run(&["graph", "--format", "json"]).json();
    let group = |link: &serde_json::Value| {
        let label = graph["nodes"][link["from"].as_u64().unwrap() as usize]["label"].as_str().unwrap();
        let name =
            label.strip_prefix("group:")?.strip_suffix("@acme.example").filter(|it| !it.contains('$'))?;
        Some(format!("{name}{}", if link["state"] == "holds" { "" } else { "?" }))
    };
    graph["links"].as_array().unwrap().iter().filter_map(group).collect()
}

/// `expected` are seen while the variables are unset, and those that are sure are there whatever the values.
fn assert_seen(configuration: &str, expected: &str) {
    // There is no graph of nothing.
    let account = "resource \"google_service_account\" \"any\" { account_id = \"anything\" }\n";
    let folder = Folder::with([("main.tf", [VARIABLES, account, configuration].concat())]);
    let seen = groups(&folder);
    assert_eq!(Vec::from_iter(seen.iter().map(String::as_str)).join(" "), expected, "{configuration}");
    for values in GIVEN {
        folder.write("terraform.tfvars", values);
        let all = groups(&folder);
        assert!(seen.iter().all(|it| it.ends_with('?') || all.contains(it)), "{configuration}: {all:?}");
    }
}

const LISTS: [(&str, &str); 19] = [
    (r#"concat(["a", "b"], var.list)"#, "a b"),
    (r#"flatten([["a"], var.list, "b"])"#, "a b"),
    (r#"sort(distinct(compact(concat(["a", ""], var.list))))"#, "a"),
    (r#"setunion(["a"], var.list)"#, "a"),
    (r#"setsubtract(["a"], var.list)"#, "a?"),
    (r#"concat(["a"], var.flag ? ["b"] : ["c"])"#, "a b? c?"),
    (r#"try(concat(["a"], var.list), [])"#, "a?"),
    (r#"[for it in concat(["a", "b"], var.list) : upper(it) if it != "b"]"#, "A"),
    (r#"[for it in ["a", "b"] : it if it == "b" || var.flag]"#, "a? b"),
    (r#"values(merge({ a = "a" }, var.map))"#, "a?"),
    (r#"values(merge(var.map, { a = "a" }))"#, "a"),
    (r#"keys({ for at, it in concat(["a"], var.list) : it => at if at != 5 })"#, "a?"),
    (r#"{ dev = ["a"], prod = ["b"] }[var.env]"#, "a? b?"),
    (r#"{ dev = { on = ["a"], off = ["x"] }, prod = { on = ["b"], off = [] } }[var.env].on"#, "a? b?"),
    (r#"lookup({ dev = ["a"] }, var.env, ["b"])"#, "a? b?"),
    (r#"values(merge({ one = "a" }, var.flag ? { one = "b" } : {}))"#, "a? b?"),
    (r#"true ? concat(["a"], var.list) : []"#, "a"),
    (r#"var.flag ? ["a"] : [""]"#, "a?"),
    ("var.list", ""),
];

#[test]
fn for_each_makes_an_instance_of_each() {
    for (list, expected) in LISTS {
        let grant = format!(
            r#"resource "google_project_iam_member" "each" {{
                 for_each = toset({list})
                 project  = "acme"
                 role     = "roles/browser"
                 member   = "group:${{each.value}}@acme.example"
               }}"#
        );
        assert_seen(&grant, expected);
    }
}

#[test]
fn a_binding_has_each_as_a_member() {
    for (list, expected) in LISTS {
        let binding = format!(
            r#"resource "google_project_iam_binding" "all" {{
                 project = "acme"
                 role    = "roles/browser"
                 members = [for name in {list} : "group:${{name}}@acme.example"]
               }}"#
        );
        assert_seen(&binding, expected);
    }
}

#[test]
fn a_dynamic_block_is_made_of_each_and_hides_no_other_block() {
    let blocks = |name: &str, field: &str, value: &str| {
        let [fixed, each] =
            ["fixed", "${it.value}"].map(|who| format!("{field} = {}", value.replace("WHO", who)));
        format!(
            r#"{name} {{
                 role = "roles/bigquery.dataViewer"
                 {fixed}
               }}
               dynamic "{name}" {{
                 for_each = concat(["a"], var.flag ? ["b"] : [], var.list)
                 iterator = it
                 content {{
                   role = "roles/bigquery.dataEditor"
                   {each}
                 }}
               }}"#
        )
    };
    let policy = format!(
        r#"data "google_iam_policy" "all" {{
             {}
           }}
           resource "google_bigquery_dataset_iam_policy" "sales" {{
             project     = "acme"
             dataset_id  = "sales"
             policy_data = data.google_iam_policy.all.policy_data
           }}"#,
        blocks("binding", "members", r#"["group:WHO@acme.example"]"#)
    );
    assert_seen(&policy, "a b? fixed");
    let dataset = format!(
        "resource \"google_bigquery_dataset\" \"sales\" {{\nproject = \"acme\"\ndataset_id = \"sales\"\n{}\n}}",
        blocks("access", "group_by_email", r#""WHO@acme.example""#)
    );
    assert_seen(&dataset, "a b? fixed");
}

#[test]
fn a_modelled_module_takes_those_that_are_sure() {
    let call = r#"module "iam" {
        source   = "terraform-google-modules/iam/google//modules/projects_iam"
        projects = ["acme"]
        bindings = { "roles/browser" = concat(["group:a@acme.example"], var.list) }
    }"#;
    assert_seen(call, "a");
}

#[test]
fn they_pass_through_a_modules_variable_and_name_its_instances() {
    let call = r#"module "teams" {
        source = "./teams"
        teams  = merge(var.map, { shop = { id = "checkout" } })
    }"#;
    let module = r#"variable "teams" { type = map(object({ id = string, role = optional(string, "roles/owner") })) }
        resource "google_service_account" "team" {
          for_each   = var.teams
          project    = "acme"
          account_id = each.value.id
        }
        resource "google_project_iam_member" "team" {
          for_each = var.teams
          project  = "acme"
          role     = each.value.role
          member   = google_service_account.team[each.key].member
        }"#;
    let folder = Folder::with([("main.tf", VARIABLES.to_owned() + call), ("teams/main.tf", module.into())]);
    let grants = crate::terraform_modules::grants(&folder, &[]);
    assert!(grants.contains(&"checkout@acme roles/owner Project acme".into()), "{grants:?}");
    folder.write(".iamgate.yaml", "guardrails: {forbiddenRoles: [roles/owner]}");
    assert_eq!(faults(&folder.check(&[])), ["error: forbidden-role"]);
}

#[test]
fn they_pass_through_remote_state() {
    let backend = "terraform {\n backend \"gcs\" {\n bucket = \"state\"\n prefix = \"teams\"\n }\n}\n";
    let output = "output \"groups\" { value = concat([\"group:a@acme.example\"], var.list) }";
    let reader = r#"data "terraform_remote_state" "teams" {
          backend = "gcs"
          config  = { bucket = "state", prefix = "teams" }
        }
        resource "google_project_iam_binding" "all" {
          project = "acme"
          role    = "roles/browser"
          members = data.terraform_remote_state.teams.outputs.groups
        }"#;
    let folder = Folder::with([
        ("teams/main.tf", [VARIABLES, backend, output].concat()),
        ("iam/main.tf", reader.into()),
    ]);
    assert_eq!(Vec::from_iter(groups(&folder)), ["a"]);
}

#[test]
fn each_value_that_an_unknown_may_choose_for_one_key_is_seen() {
    let grant = r#"resource "google_project_iam_member" "each" {
        for_each = { dev = { owners = "a" }, prod = { owners = "b" } }[var.env]
        project  = "acme"
        role     = "roles/browser"
        member   = "group:${each.value}@acme.example"
    }"#;
    assert_seen(grant, "a? b?");
}

#[test]
fn terragrunts_inputs_keep_what_is_merged_over_an_unknown() {
    let module = r#"variable "group" { default = "default" }
        resource "google_project_iam_member" "one" {
          project = "acme"
          role    = "roles/browser"
          member  = "group:${var.group}@acme.example"
        }"#;
    let inputs = r#"inputs = merge(jsondecode(get_env("MORE")), { group = "a" })"#;
    let include = "include {\n path = find_in_parent_folders(\"root.hcl\")\n}\n";
    for (root, unit) in [("", inputs), (inputs, "inputs = {}")] {
        let unit = [include, unit].concat();
        let folder =
            Folder::with([("root.hcl", root), ("iam/terragrunt.hcl", &unit), ("iam/main.tf", module)]);
        assert_eq!(Vec::from_iter(groups(&folder)), ["a"], "{unit}");
    }
}

#[test]
fn a_role_or_a_member_that_an_unknown_chooses_is_seen_with_each_candidate() {
    let grant = |arguments: &str| {
        format!(
            "resource \"google_project_iam_member\" \"one\" {{\nproject = \"acme\"\n{}\n}}",
            arguments.replace("; ", "\n")
        )
    };
    let list = r#"concat(["group:a@acme.example"], var.list)"#;
    assert_seen(
        &grant(&format!(r#"count = length({list}); role = "roles/browser"; member = {list}[count.index]"#)),
        "a?",
    );
    assert_seen(
        &grant(r#"role = "roles/browser"; member = var.flag ? "group:a@acme.example" : "none""#),
        "a?",
    );

    let chosen =
        grant(r#"role = { dev = "roles/owner", prod = "none" }[var.env]; member = "group:a@acme.example""#);
    let folder = Folder::with([("main.tf", VARIABLES.to_owned() + &chosen)]);
    assert_eq!(faults(&folder.check(&[])), [""; 0]);
    let answer = folder.run(&[
        "can",
        "group:a@acme.example",
        "resourcemanager.projects.delete",
        "--on",
        "projects/acme",
    ]);
    assert!(answer.stdout.starts_with("Yes, on a condition"), "{}", answer.stdout);
    folder.write(".iamgate.yaml", "guardrails: {forbiddenRoles: [roles/owner]}");
    assert_eq!(faults(&folder.check(&[])), ["error: forbidden-role"]);
}
