//! Comparisons with the real OpenTofu and the real Google provider, against a stand-in for Google.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use iamgate_core::Version;
use iamgate_terraform::constraint::{Constraint, Dialect};
use serde_json::{Value, json};

use crate::support::expressions::{self, Generator};
use crate::support::{Folder, Run, run};

const ACCOUNT: &str = "projects/acme-prod/serviceAccounts/checkout@acme-prod.iam.gserviceaccount.com";

/// Answers every request with one account. It is the provider's endpoint, proxy and metadata host.
fn stand_in() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let body = json!({"name": ACCOUNT, "projectId": "acme-prod", "email": ACCOUNT.rsplit('/').next(), "uniqueId": "1", "access": []}).to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<String> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let status =
                if head.first().is_some_and(|line| line.starts_with("GET /v1/")) { 200 } else { 403 };
            _ = write!(
                stream,
                "HTTP/1.1 {status} .\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
                body.len()
            );
        }
    });
    address
}

fn tofu(folder: &Folder, address: &str, args: &[&str]) -> Run {
    let mut command = folder.command("tofu", args);
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", folder.path(""))
        .env("TF_CLI_ARGS", "-no-color");
    command.envs([("HTTPS_PROXY", format!("http://{address}")), ("HTTP_PROXY", format!("http://{address}"))]);
    for service in ["IAM_BETA", "BIG_QUERY"] {
        command.env(format!("GOOGLE_{service}_CUSTOM_ENDPOINT"), format!("http://{address}/v1/"));
    }
    run(command.envs([("GCE_METADATA_HOST", address), ("GOOGLE_OAUTH_ACCESS_TOKEN", "none")]), "")
}

fn succeeds(done: Run) -> Run {
    assert_eq!(done.status, 0, "{}{}", done.stdout, done.stderr);
    done
}

#[test]
#[ignore = "needs OpenTofu: run `cargo xtask test`"]
fn constraints_select_what_opentofu_selects() {
    let releases = ["4.84.0", "5.0.0", "5.11.0", "5.12.0", "5.12.3", "5.13.0", "5.45.1", "6.0.0", "6.7.0"];
    let (folder, address) = (Folder::empty(), stand_in());
    let platform =
        tofu(&folder, &address, &["version", "-json"]).json()["platform"].as_str().unwrap().to_owned();
    for release in releases.into_iter().chain(["7.0.0-rc1"]) {
        folder.write(
            &format!("mirror/example.com/acme/cloud/{release}/{platform}/terraform-provider-cloud"),
            "",
        );
    }
    let constraints = "5.12.0|5.12|= 5.12|5|~> 5.12|~> 5.12.0|~>5|~> 5.0|> 5.12|> 5.12, < 5.13|<= 5.12|< 6|!= 6.7|>= 7.0.0-rc1|< 6.0.0-rc1|\
        >= 3.39.0, < 7|>= 6, < 5|5.12.0, != 5.12.0|~> 4.0, ~> 5.0|^5.12|~5.12|5.*|5.x|v5.12.0|>=5.0 <6|>= 5,|=> 5|5.1.2.3";
    for text in constraints.split('|') {
        let requirement = json!({"source": "example.com/acme/cloud", "version": text});
        folder.write(
            "main.tf.json",
            json!({"terraform": {"required_providers": {"cloud": requirement}}}).to_string(),
        );
        let done = tofu(&folder, &address, &["init", "-upgrade", "-plugin-dir", "mirror"]);
        let theirs = (done.status == 0)
            .then(|| folder.read(".terraform.lock.hcl").split('"').nth(5).unwrap().to_owned());
        let allowed = Constraint::parse(text, Dialect::Provider).ok();
        let ours = allowed.and_then(|allowed| {
            releases.into_iter().rfind(|release| allowed.allows(release.parse::<Version>().unwrap()))
        });
        assert_eq!(ours, theirs.as_deref(), "{text}: {}", done.stderr);
    }
}

#[test]
#[ignore = "needs OpenTofu: run `cargo xtask test`"]
fn expressions_have_the_values_that_opentofu_gives() {
    let expressions: Vec<&str> = include_str!("data/expressions.txt").lines().collect();
    let values: String = expressions.iter().map(|expression| format!("    {expression},\n")).collect();
    let types = r#"variable "teams" {
  type    = map(object({ size = optional(number, 3), tags = optional(set(string), []), lead = optional(string) }))
  default = { shop = { tags = ["b", "a", "b"] }, bank = { size = "7", lead = "x" } }
}"#;
    let folder = Folder::with([(
        "main.tf",
        format!(
            "{types}\nlocals {{\n  all = [\n{values}  ]\n}}\noutput \"all\" {{ value = [for one in local.all : tostring(one)] }}"
        ),
    )]);
    let address = stand_in();
    succeeds(tofu(&folder, &address, &["apply", "-auto-approve"]));
    let theirs = tofu(&folder, &address, &["output", "-json", "all"]).json();

    let grant = "resource \"google_project_iam_member\" \"a\" {\n count = length(local.all)\n member = \"allUsers\"\n role = \"=${local.all[count.index]}\"\n}";
    folder.write("grants.tf", grant);
    let graph = folder.run(&["graph", "--format", "json"]).json();
    for (at, expression) in expressions.iter().enumerate() {
        assert_eq!(graph["links"][at]["label"], format!("={}", theirs[at].as_str().unwrap()), "{expression}");
    }
}

#[test]
#[ignore = "needs OpenTofu: run `cargo xtask test`"]
fn what_is_known_of_generated_expressions_is_what_opentofu_gives() {
    const COUNT: usize = 4000;
    let seed = std::env::var("IAMGATE_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut generator = Generator::new(seed);
    let all: Vec<String> = (0..COUNT).map(|_| generator.observation()).collect();
    let tried: String = all.iter().map(|one| format!("try(\"=${{{one}}}\", null),\n")).collect();
    let output = format!("output \"all\" {{\n value = [\n{tried}]\n}}");
    let folder = Folder::with([("main.tf", expressions::declarations()), ("output.tf", output)]);
    let address = stand_in();
    succeeds(tofu(
        &folder,
        &address,
        &[&["apply", "-auto-approve"][..], &expressions::HIDDEN_INPUTS].concat(),
    ));
    let state: Value = folder.read("terraform.tfstate").parse().unwrap();
    let theirs = &state["outputs"]["all"]["value"];

    let grant = |(at, one)| {
        format!(
            "resource \"google_project_iam_member\" \"g{at}\" {{\n member = \"allUsers\"\n role = \"{at}=${{{one}}}\"\n}}\n"
        )
    };
    let grants: String = all.iter().enumerate().map(grant).collect();
    let folder = Folder::with([("main.tf", expressions::declarations()), ("grants.tf", grants)]);
    let graph = folder.run(&["graph", "--format", "json"]).json();
    let (mut known, mut wrong) = (0, Vec::new());
    for link in graph["links"].as_array().unwrap() {
        let Some((at, ours)) = link["label"].as_str().unwrap().split_once('=') else { continue };
        let at: usize = at.parse().unwrap();
        let Some(theirs) = theirs[at].as_str().map(|text| &text[1..]) else { continue };
        // The text before the first unknown part is a claim too.
        let agrees = ours.split_once("${").map_or(ours == theirs, |(start, _)| theirs.starts_with(start));
        known += usize::from(!ours.contains("${"));
        if !agrees {
            wrong.push(format!("{} is {theirs}, not {ours}", all[at]));
        }
    }
    wrong.sort_by_key(String::len);
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong.join("\n"));
    let valid = theirs.as_array().unwrap().iter().filter(|value| !value.is_null()).count();
    assert!(valid > COUNT / 2 && known > valid * 2 / 3, "{known} known of {valid}");
}

/// A folder whose root requires the real Google provider, and has it installed.
fn with_provider(address: &str) -> Folder {
    let (plugins, source) = provider();
    let requirement = json!({"terraform": {"required_providers": {"google": {"source": source}}}});
    let folder = Folder::with([("versions.tf.json", requirement.to_string())]);
    succeeds(tofu(&folder, address, &["init", "-plugin-dir", plugins.to_str().unwrap()]));
    folder
}

/// The folder that holds the Google provider, and the provider's address there.
fn provider() -> (std::path::PathBuf, String) {
    let plugins =
        std::path::PathBuf::from(std::env::var_os("IAMGATE_PROVIDERS").expect("`cargo xtask` sets this"));
    let host = std::fs::read_dir(&plugins).unwrap().next().unwrap().unwrap().file_name();
    (plugins, format!("{}/hashicorp/google", host.display()))
}

/// The lines of the findings of `rule`.
fn lines_of(folder: &Folder, rule: &str) -> BTreeSet<u64> {
    let report = folder.check(&[]);
    let found = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == rule);
    found.map(|finding| finding["location"]["line"].as_u64().unwrap()).collect()
}

#[test]
#[ignore = "needs OpenTofu and the Google provider: run `cargo xtask test`"]
fn bindings_in_two_regions_compete_only_where_the_providers_schema_has_no_place() {
    let address = stand_in();
    let folder = with_provider(&address);
    let schema = succeeds(tofu(&folder, &address, &["providers", "schema", "-json"])).json();
    let types = schema["provider_schemas"][provider().1]["resource_schemas"].as_object().unwrap();
    let mut lines = Vec::from(["east", "west"].map(|alias| {
        format!("provider \"google\" {{\n alias = \"{alias}\"\n project = \"acme\"\n region = \"us-{alias}1\"\n zone = \"us-{alias}1-b\"\n}}")
    }));
    let mut global = BTreeSet::new();
    for (name, resource) in types.iter().filter(|(name, _)| name.ends_with("_iam_binding")) {
        let attributes = resource["block"]["attributes"].as_object().unwrap();
        let is_required =
            |(key, attribute): &(&String, &Value)| attribute["required"] == true && *key != "members";
        let required: Vec<&String> = attributes.iter().filter(is_required).map(|(key, _)| key).collect();
        let listed = iamgate_catalog::resources::granted_by(name)
            .unwrap_or_else(|| panic!("{name} is not in the catalog"));
        let unlisted =
            required.iter().filter(|key| **key != "role" && listed.parts().all(|part| part != **key));
        assert_eq!(unlisted.count(), 0, "{name} has an argument that is no part of its name");
        // Two types can stand for one resource, so each gets its own. One with no argument for its place takes a path.
        let has_place = !listed.format.contains("{location}") || attributes.contains_key("location");
        let value = |key: &str| match listed.format.split_once(&format!("{{{key}}}")) {
            Some((start, _)) if !has_place => format!("{}{name}", start.replace(['{', '}'], "")),
            _ => name.clone(),
        };
        let arguments: String = required.iter().map(|key| format!("{key} = \"{}\"\n", value(key))).collect();
        for alias in ["east", "west"] {
            lines.push(format!("resource \"{name}\" \"{alias}\" {{\nprovider = google.{alias}\n{arguments}members = [\"group:{alias}@example.com\"]\n}}"));
        }
        if !["location", "region", "zone"]
            .iter()
            .any(|place| attributes.get(*place).is_some_and(|it| it["optional"] == true))
        {
            global.insert(format!("{name}.west"));
        }
    }
    folder.write("main.tf", lines.join("\n"));
    let report = folder.check(&[]);
    let competing =
        report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "competing-policies");
    let competing: BTreeSet<String> =
        competing.map(|it| it["resource"]["id"].as_str().unwrap().into()).collect();
    assert!(global.len() > 50);
    assert_eq!(competing, global);
}

#[test]
#[ignore = "needs OpenTofu and the Google provider: run `cargo xtask test`"]
fn a_dataset_takes_the_members_that_the_provider_takes() {
    let members = [
        "projectOwners",
        "projectWriters",
        "projectReaders",
        "allAuthenticatedUsers",
        "allUsers",
        "user:ann@example.com",
        "group:shop@example.com",
        "domain:example.com",
        "serviceAccount:checkout@acme-prod.iam.gserviceaccount.com",
        "projectViewer:acme-prod",
        "principal://iam.googleapis.com/locations/global/workforcePools/staff/subject/ann",
        "principalSet://iam.googleapis.com/locations/global/workforcePools/staff/*",
        "iamMember:allUsers",
        "iamMember:principal://iam.googleapis.com/locations/global/workforcePools/staff/subject/Ann Lee",
    ];
    let address = stand_in();
    let folder = with_provider(&address);
    let binding = |(at, member)| {
        format!(
            "resource \"google_bigquery_dataset_iam_binding\" \"b{at}\" {{\n project = \"acme\"\n dataset_id = \"d{at}\"\n role = \"roles/bigquery.dataViewer\"\n members = [\"{member}\"]\n}}\n"
        )
    };
    folder.write("main.tf", members.iter().enumerate().map(binding).collect::<String>());
    // Every grant fails: in the provider, or else when the stand-in refuses the write.
    let errors = tofu(&folder, &address, &["apply", "-auto-approve"]).stderr;
    let is_refused = |at: &u64| errors.contains(&format!("acme/d{at}: Failed to parse"));
    let refused: BTreeSet<u64> = (0..members.len() as u64).filter(is_refused).map(|at| 6 * at + 5).collect();
    assert_eq!(refused.len(), 4, "{errors}");
    assert_eq!(lines_of(&folder, "invalid-member"), refused);
}

/// Each row of the matrix: a name, and what its lookup holds beside the project.
const LOOKUPS: [(&str, &str); 13] = [
    ("alone", r#"account_id = "checkout""#),
    ("direct", "account_id = terraform_data.pending.input.id"),
    ("untaken", r#"account_id = true ? "checkout" : terraform_data.pending.input.id"#),
    ("sibling", r#"account_id = terraform_data.pair["quiet"].input.id"#),
    ("local", "account_id = local.id"),
    ("output", "account_id = module.changing.id"),
    (
        "condition",
        "account_id = local.id\n lifecycle {\n postcondition {\n condition = self.email != \"\"\n error_message = \"No.\"\n }\n }",
    ),
    ("on_resource", "account_id = \"checkout\"\n depends_on = [terraform_data.pending]"),
    ("on_module", "account_id = \"checkout\"\n depends_on = [module.changing]"),
    ("on_lookup", "account_id = \"checkout\"\n depends_on = [data.google_service_account.direct]"),
    ("configured", "account_id = data.google_service_account.direct.account_id"),
    ("feeder", "account_id = \"checkout\"\n depends_on = [terraform_data.pair]"),
    ("computed", "account_id = data.google_service_account.feeder.email"),
];

const CHANGING: &str = r#"
variable "turn" {
  type    = number
  default = 1
}
locals { id = terraform_data.pending.input.id }
resource "terraform_data" "pending" { input = { id = "checkout", turn = var.turn } }
resource "terraform_data" "quiet" { depends_on = [terraform_data.pending] }
resource "terraform_data" "pair" {
  for_each = { quiet = 1, pending = var.turn }
  input    = { id = "checkout", turn = each.value }
}
output "id" { value = terraform_data.pending.input.id }
"#;

fn row(name: &str, lookup: &str) -> String {
    format!(
        r#"
data "google_service_account" "{name}" {{
  project = "acme-prod"
  {lookup}
}}
resource "google_service_account_iam_member" "{name}" {{
  service_account_id = data.google_service_account.{name}.name
  role               = "roles/iam.serviceAccountUser"
  member             = "group:{name}@example.com"
}}"#
    )
}

#[test]
#[ignore = "needs OpenTofu and the Google provider: run `cargo xtask test`"]
fn the_deferral_matrix_and_its_plan_agree_with_opentofu() {
    let (plugins, source) = provider();
    let provider =
        format!("terraform {{\n required_providers {{\n google = {{ source = \"{source}\" }}\n }}\n}}\n");
    let call = |name: &str, source: &str, rest: &str| {
        format!("\nmodule \"{name}\" {{\n source = \"{source}\"\n {rest}\n}}")
    };
    let folder = Folder::with([
        ("main.tf", format!("{CHANGING}{}", call("changing", "./changing", "turn = var.turn"))),
        ("changing/main.tf", CHANGING.into()),
    ]);
    let address = stand_in();
    let tofu = |args: &[&str]| succeeds(tofu(&folder, &address, args));
    tofu(&["init"]);
    tofu(&["apply", "-auto-approve"]);

    let calls = [
        call("free", "./inner", "id = local.id"),
        call("nested", "./outer", "depends_on = [terraform_data.pending]"),
        call("behind", "./inner", "depends_on = [terraform_data.quiet]"),
    ];
    folder.write(
        "rows.tf",
        provider.clone() + &LOOKUPS.map(|(name, lookup)| row(name, lookup)).concat() + &calls.concat(),
    );
    folder.write("outer/main.tf", call("inner", "../inner", ""));
    folder.write(
        "inner/main.tf",
        format!(
            "{provider}variable \"id\" {{ default = \"checkout\" }}{}",
            row("inside", "account_id = var.id")
        ),
    );
    let mut state: Value = folder.read("terraform.tfstate").parse().unwrap();
    let inside =
        ["module.free", "module.nested.module.inner", "module.behind"].map(|module| (module, "inside"));
    for (module, name) in LOOKUPS.map(|(name, _)| ("", name)).into_iter().chain(inside) {
        let attributes = json!({"id": name, "etag": "planted", "condition": [], "service_account_id": ACCOUNT, "role": "roles/iam.serviceAccountUser", "member": format!("group:{name}@example.com")});
        state["resources"].as_array_mut().unwrap().push(json!({
            "module": module, "mode": "managed", "type": "google_service_account_iam_member", "name": name,
            "provider": format!("provider[\"{source}\"]"), "instances": [{"attributes": attributes}],
        }));
    }
    folder.write("terraform.tfstate", state.to_string());
    tofu(&["init", "-plugin-dir", plugins.to_str().unwrap()]);
    let plan = |turn: &str| {
        tofu(&["plan", "-refresh=false", "-out", "plan", "-var", turn]);
        tofu(&["show", "-json", "plan"])
    };
    let grants = |report: Value, rule: &str| -> BTreeSet<String> {
        let findings =
            report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == rule);
        let places =
            findings.flat_map(|finding| finding["related"].as_array().unwrap().iter().chain([finding]));
        places
            .filter_map(|place| place["resource"]["id"].as_str())
            .filter(|id| id.contains("_iam_member."))
            .map(String::from)
            .collect()
    };
    let check =
        |plan: &Run, format| run(&mut folder.iamgate(&["check", "--format", format, "-"]), &plan.stdout);

    let busy = plan("turn=2");
    let changes = busy.json()["resource_changes"].take();
    let replaced = changes
        .as_array()
        .unwrap()
        .iter()
        .filter(|change| change["change"]["actions"] == json!(["delete", "create"]));
    let replaced: BTreeSet<String> =
        replaced.map(|change| change["address"].as_str().unwrap().into()).collect();
    assert_eq!(replaced.len(), 10, "{replaced:?}");
    assert_eq!(grants(folder.check(&[]), "deferred-lookup"), replaced);
    let report = check(&busy, "json").json();
    let counted = |finding: &Value| {
        finding["note"].as_str().unwrap().rsplit(' ').nth(1).unwrap().parse::<usize>().unwrap()
    };
    assert_eq!(
        report["findings"].as_array().unwrap().iter().map(counted).sum::<usize>(),
        replaced.len(),
        "{report:#}"
    );
    assert!(grants(report, "needless-replacement").is_subset(&replaced));
    let text = check(&busy, "text").stdout;
    assert!(text.contains("the change to terraform_data.pending") && !text.contains("planted"), "{text}");

    // With nothing pending the plan is clean, and hides the fault.
    let idle = check(&plan("turn=1"), "json").json();
    assert!(idle["findings"].as_array().unwrap().iter().all(|it| it["family"] != "terraform"), "{idle:#}");
}
