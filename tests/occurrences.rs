//! A baseline and `--new-only` cover an occurrence by its rule, unit, subject and values, and nothing else.

use crate::support::examples::Example;
use crate::support::{Folder, faults, first_fault};

const GUARDRAILS: (&str, &str) = (".iamgate.yaml", "guardrails: {forbiddenRoles: [roles/owner]}");
const OWNERS: &str = "apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPartialPolicy
metadata: {name: owners, namespace: iam}
spec:
  resourceRef: {kind: Project, external: projects/acme-prod}
  bindings:
    - role: roles/owner
      members:
        - member: group:ops@example.com
";
const TEAMS: &str = r#"variable "teams" { default = ["red"] }
resource "google_project_iam_member" "team" {
  for_each = toset(var.teams)
  project  = "acme-prod"
  role     = "roles/owner"
  member   = "group:${each.key}@example.com"
}
"#;
const MODULE: &str = "module \"grants\" {\n  source = \"acme/grants/google\"\n  role = \"roles/viewer\"\n}\n";

type Files<'a> = &'a [(&'a str, &'a str)];

/// The errors and warnings that `after` has beyond `before`. A baseline and `--new-only` must agree on them.
#[track_caller]
fn brought(before: Files<'_>, after: Files<'_>) -> Vec<String> {
    let [old, new] = [before, after].map(|files| Folder::with(files.iter().copied().chain([GUARDRAILS])));
    assert_eq!(old.run(&["check", "--write-baseline"]).status, 0);
    let baseline = old.path(".iamgate-baseline.json");
    let by_baseline = faults(&new.check(&["--baseline", baseline.to_str().unwrap()]));
    let mut by_base = new.check(&["--base", old.path("").to_str().unwrap(), "--new-only"]);
    by_base["findings"].as_array_mut().unwrap().retain(|finding| finding["family"] != "change");
    assert_eq!(by_baseline, faults(&by_base));
    by_baseline
}

#[test]
fn what_only_moves_or_is_written_another_way_stays_covered() {
    let before = [("iam/a.yaml", OWNERS)];
    let rewritten = format!("# Owners\n\n{}", OWNERS.replace("roles/owner", "\"roles/owner\""));
    let reordered = OWNERS.replace(
        "  bindings:\n",
        "  bindings:\n    - {role: roles/logging.viewer, members: [{member: \"group:dev@example.com\"}]}\n",
    );
    for after in [("iam/a.yaml", &*rewritten), ("iam/a.yaml", &reordered), ("iam/b.yaml", OWNERS)] {
        assert_eq!(brought(&before, &[after]), [""; 0], "{after:?}");
    }
}

#[test]
fn another_member_or_target_is_new() {
    let added = format!("{OWNERS}        - member: user:intern@example.com\n");
    for after in [added, OWNERS.replace("group:ops", "user:intern"), OWNERS.replace("acme-prod", "acme-bank")]
    {
        assert_eq!(
            brought(&[("a.yaml", OWNERS)], &[("a.yaml", &after)]),
            ["error: forbidden-role"],
            "{after}"
        );
    }
}

#[test]
fn another_environment_is_new() {
    let harmless = OWNERS.replace("roles/owner", "roles/logging.viewer");
    for [dev, prod] in [["dev/iam.yaml", "prod/iam.yaml"], ["iam-dev.yaml", "iam-prod.yaml"]] {
        let brought = brought(&[(dev, OWNERS), (prod, &harmless)], &[(dev, &harmless), (prod, OWNERS)]);
        assert!(brought.contains(&"error: forbidden-role".into()), "{prod}: {brought:?}");
    }
    let overlay = "resources: [../base]";
    let before = [
        ("base/kustomization.yaml", "resources: [a.yaml]"),
        ("base/a.yaml", OWNERS),
        ("dev/kustomization.yaml", overlay),
    ];
    let after = [&before[..], &[("prod/kustomization.yaml", overlay)]].concat();
    assert_eq!(brought(&before, &after), ["error: forbidden-role"]);
}

#[test]
fn another_instance_or_variable_file_is_new_and_one_line_is_one_finding() {
    let two = TEAMS.replace("[\"red\"]", "[\"red\", \"blue\"]");
    assert_eq!(brought(&[("main.tf", TEAMS)], &[("main.tf", &two)]), ["error: forbidden-role"]);
    let before = [("main.tf", TEAMS), ("dev.tfvars", "teams = [\"red\"]"), ("prod.tfvars", "teams = []")];
    let after = [before[0], ("dev.tfvars", "teams = []"), ("prod.tfvars", "teams = [\"red\"]")];
    assert_eq!(brought(&before, &after), ["error: forbidden-role"]);

    let report = Folder::with([("main.tf", &*two), GUARDRAILS]).check(&[]);
    assert_eq!(faults(&report), ["error: forbidden-role"]);
    assert_eq!(first_fault(&report)["affects"].as_array().unwrap().len(), 2);
}

#[test]
fn what_an_unread_module_is_handed_is_part_of_its_finding() {
    let before = [("main.tf", MODULE)];
    assert_eq!(brought(&before, &[("main.tf", &format!("# Grants\n{MODULE}"))]), [""; 0]);
    assert_eq!(brought(&before, &[("main.tf", &MODULE.replace("viewer", "owner"))]), ["error: not-checked"]);
    assert_eq!(
        brought(&before, &[before[0], ("more.tf", &MODULE.replace("\"grants\"", "\"more\""))]),
        ["error: not-checked"]
    );
}

#[test]
fn a_missing_program_is_never_old() {
    let chart =
        [("chart/Chart.yaml", "apiVersion: v2\nname: a\nversion: 1.0.0"), ("chart/templates/a.yaml", OWNERS)];
    let (old, new) = (Folder::with(chart), Folder::with(chart));
    assert_eq!(
        faults(&new.check(&["--base", old.path("").to_str().unwrap(), "--new-only"])),
        ["error: not-checked"]
    );
}

#[test]
fn a_baseline_of_version_1_covers_what_it_did_until_it_is_written_again() {
    let folder = Folder::with([
        ("a.yaml", OWNERS),
        ("main.tf", &TEAMS.replace("[\"red\"]", "[\"red\", \"blue\"]")),
        GUARDRAILS,
    ]);
    folder.write("known.json", include_str!("data/baseline-version-1.json"));
    let report = folder.check(&["--baseline", "known.json"]);
    assert_eq!(report["findings"], serde_json::json!([]));

    folder.run(&["check", "--baseline", "known.json", "--write-baseline"]);
    assert!(folder.read("known.json").contains("\"version\": 2"));
    assert_eq!(folder.check(&["--baseline", "known.json"])["findings"], serde_json::json!([]));
}

/// Users store these entries. A change to this snapshot makes their findings new again.
#[test]
fn the_entries_of_a_baseline_stay_the_same() {
    let mut entries = String::new();
    for rule in iamgate_core::rules() {
        let example = Example::parse(rule.doc, '-');
        let folder = example.folder();
        folder.run(&example.args(&["check", "--write-baseline"]));
        let baseline = folder.read(".iamgate-baseline.json");
        let own = baseline.lines().filter(|line| line.contains(&format!("\"rule\":\"{}\"", rule.name)));
        entries.extend(own.map(|line| format!("{}\n", line.trim().trim_end_matches(','))));
    }
    insta::assert_snapshot!(entries);
}

/// The account, its pods and its binding disagree, and the account's namespace is the line to edit.
const STRAYED: &str = "apiVersion: v1
kind: ServiceAccount
metadata:
  name: till
  namespace: depot
  annotations: {iam.gke.io/gcp-service-account: till-pods@acme-prod.iam.gserviceaccount.com}
---
apiVersion: v1
kind: Pod
metadata: {name: till, namespace: shop}
spec:
  serviceAccountName: till
  containers: [{name: main, image: till}]
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata: {name: till, namespace: shop}
spec:
  member: serviceAccount:acme-prod.svc.id.goog[shop/till]
  role: roles/iam.workloadIdentityUser
  resourceRef:
    kind: IAMServiceAccount
    external: projects/acme-prod/serviceAccounts/till-pods@acme-prod.iam.gserviceaccount.com
";

#[test]
fn what_was_stored_for_a_findings_own_place_holds_when_another_line_is_blamed() {
    let folder = Folder::with([("all.yaml", STRAYED)]);
    let blamed =
        ["all.yaml:5 warning: missing-kubernetes-account", "all.yaml:5 warning: workload-identity-mismatch"];
    assert_eq!(crate::support::placed_faults(&folder.check(&[])), blamed);

    let known = r#"{"version": 1, "findings": [
        {"file":"all.yaml","rule":"missing-kubernetes-account","resource":"Pod/till","text":"1e50a0ef2e9bd88e"},
        {"file":"all.yaml","rule":"workload-identity-mismatch","resource":"IAMPolicyMember/till","text":"46dc5e18e28e2409"}
    ]}"#;
    folder.write("known.json", known);
    assert_eq!(folder.check(&["--baseline", "known.json"])["findings"], serde_json::json!([]));

    let suppressed = STRAYED
        .replace(
            "  serviceAccountName",
            "  # iamgate: ignore[missing-kubernetes-account] by hand\n  serviceAccountName",
        )
        .replace("  member", "  # iamgate: ignore[workload-identity-mismatch] by hand\n  member");
    folder.write("all.yaml", suppressed);
    assert_eq!(folder.check(&[])["findings"], serde_json::json!([]));
}

#[test]
fn the_fix_of_a_blamed_line_mends_both_findings() {
    let folder = Folder::with([("all.yaml", STRAYED)]);
    folder.run(&["check", "--fix", "--unsafe-fixes"]);
    assert_eq!(folder.read("all.yaml"), STRAYED.replace("depot", "shop"));
}
