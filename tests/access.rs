//! `who-can`, `can`, and the consequences in a plan.

use crate::support::{Folder, Run, placed_faults, repository};

const READ: &str = "secretmanager.versions.access";
const SECRET: &str = "projects/acme-prod/secrets/db";
const LEDGER: &str = "ledger@acme-prod.iam.gserviceaccount.com";

/// A Terraform resource on lines of its own, from arguments that `;` separates.
fn resource(ty: &str, name: &str, arguments: &str) -> String {
    format!(
        "resource \"google_{ty}\" \"{name}\" {{\n{}\n}}\n",
        arguments.replace('\'', "\"").replace("; ", "\n")
    )
}

fn on_secret(name: &str, member: &str, role: &str) -> String {
    let arguments = format!("secret_id = '{SECRET}'; role = '{role}'; member = '{member}'");
    resource("secret_manager_secret_iam_member", name, &arguments)
}

fn ledger_reads() -> String {
    on_secret("ledger", &format!("serviceAccount:{LEDGER}"), "roles/secretmanager.secretAccessor")
}

fn on_ledger(name: &str, member: &str, role: &str) -> String {
    let arguments = format!(
        "service_account_id = 'projects/acme-prod/serviceAccounts/{LEDGER}'; role = 'roles/iam.{role}'; member = '{member}'"
    );
    resource("service_account_iam_member", name, &arguments)
}

fn can(files: &Folder, who: &str) -> Run {
    files.run(&["can", who, READ, "--on", SECRET])
}

fn principals(files: &Folder) -> Vec<String> {
    let answer = files.run(&["who-can", READ, "--on", SECRET, "--format", "json"]).json();
    let entry = |it: &serde_json::Value| format!("{} {}", it["principal"], it["certainty"]).replace('"', "");
    answer["principals"].as_array().unwrap().iter().map(entry).collect()
}

#[test]
fn the_readme_shows_the_answer_for_its_example() {
    let command =
        "who-can secretmanager.versions.access --on projects/acme-prod/secrets/db-password examples/who-can";
    let mut iamgate = Folder::empty().iamgate(&Vec::from_iter(command.split(' ')));
    let ran = crate::support::run(iamgate.current_dir(repository()), "");
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    assert!(readme.contains(&format!("$ iamgate {command}\n{}```", ran.stdout)), "{}", ran.stdout);
}

#[test]
fn a_path_in_json_has_a_line_for_every_hop() {
    let devs = on_ledger("devs", "group:devs@acme.example", "serviceAccountTokenCreator");
    let files = Folder::with([("a.tf", ledger_reads()), ("b.tf", devs)]);
    let answer = files.run(&["who-can", READ, "--on", SECRET, "--format", "json"]).json();
    let devs = &answer["principals"][1];
    assert_eq!((&devs["principal"], &devs["certain"]), (&"group:devs@acme.example".into(), &true.into()));
    let places = devs["path"].as_array().unwrap().iter().map(|it| it["location"]["file"].as_str().unwrap());
    assert_eq!(Vec::from_iter(places), ["b.tf", "a.tf"]);
}

#[test]
fn a_pod_is_found_under_each_of_its_names() {
    let workload = format!(
        "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: reports\n  namespace: dev\n  \
         annotations: {{iam.gke.io/gcp-service-account: {LEDGER}}}\n---\n\
         apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: nightly, namespace: dev}}\n\
         spec: {{template: {{spec: {{serviceAccountName: reports}}}}}}\n"
    );
    let member = "serviceAccount:acme-dev.svc.id.goog[dev/reports]";
    let grants = ledger_reads() + &on_ledger("pods", member, "workloadIdentityUser");
    let files = Folder::with([("main.tf", grants), ("app.yaml", workload)]);
    for who in [member, "dev/reports", "Deployment/nightly", LEDGER] {
        let ran = can(&files, who);
        assert!(ran.status == 0 && ran.stdout.contains("main.tf:"), "{who}: {}{}", ran.stdout, ran.stderr);
    }
}

#[test]
fn a_misspelt_name_gets_a_suggestion_and_no_answer() {
    let files = Folder::with([("main.tf", ledger_reads())]);
    let misspelt = LEDGER.replace("ledger", "ledgre");
    for (args, meant) in [
        (&["who-can", "secretmanager.versions.acess", "--on", SECRET][..], READ),
        (&["who-can", READ, "--on", "projects/acme-prdo/secrets/db"], SECRET),
        (&["can", &misspelt, READ, "--on", SECRET], LEDGER),
        (&["describe", "roles/storage.objectVeiwer"], "roles/storage.objectViewer"),
    ] {
        let ran = files.run(args);
        assert!(ran.status == 2 && ran.stderr.contains(meant), "{args:?}: {}{}", ran.stdout, ran.stderr);
    }
}

#[test]
fn the_nearest_miss_is_a_grant_of_the_one_who_asks() {
    let viewer = "project = 'acme-prod'; role = 'roles/viewer'; member = 'group:auditors@acme.example'";
    let files =
        Folder::with([("main.tf", ledger_reads() + &resource("project_iam_member", "auditors", viewer))]);
    let ran = can(&files, "group:auditors@acme.example");
    assert_eq!(ran.status, 1);
    for words in
        ["nearest: main.tf:8: group:auditors", "that role lacks", "roles/secretmanager.secretAccessor"]
    {
        assert!(ran.stdout.contains(words), "{}", ran.stdout);
    }
}

#[test]
fn a_deny_policy_wins_over_a_grant() {
    let deny = resource(
        "iam_deny_policy",
        "secrets",
        "parent = urlencode('cloudresourcemanager.googleapis.com/projects/acme-prod'); name = 'secrets'; \
         rules {; deny_rule {; denied_principals = ['principalSet://goog/group/devs@acme.example']; \
         denied_permissions = ['secretmanager.googleapis.com/versions.access']; }; }",
    );
    let devs = on_secret("devs", "group:devs@acme.example", "roles/secretmanager.secretAccessor");
    let files = Folder::with([("main.tf", ledger_reads() + &devs + &deny)]);
    assert!(!principals(&files).concat().contains("devs"));
    let ran = can(&files, "group:devs@acme.example");
    assert!(ran.status == 1 && ran.stdout.contains("denies it"), "{}", ran.stdout);
}

#[test]
fn describe_takes_a_role_or_a_permission() {
    let describe = |name| Folder::empty().run(&["describe", name]).stdout;
    assert!(describe("roles/secretmanager.secretAccessor").contains(&format!("\n  {READ}\n")));
    assert_eq!(describe(READ).lines().nth(1), Some("  roles/secretmanager.secretAccessor"));
}

#[test]
fn an_override_forbids_more_and_dropping_it_is_a_loosening() {
    let settings = "overrides:\n- paths: [prod/]\n  guardrails:\n    forbiddenAccess:\n    \
                    - {who: ['group:*'], permissions: ['secretmanager.versions.*']}\n";
    let grant = |project| {
        on_secret("devs", "group:devs@acme.example", "roles/secretmanager.secretAccessor")
            .replace("acme-prod", project)
    };
    let files = Folder::empty();
    for side in ["old", "new"] {
        files.write(&format!("{side}/prod/main.tf"), grant("acme-prod"));
        files.write(&format!("{side}/dev/main.tf"), grant("acme-dev"));
    }
    files.write("old/.iamgate.yaml", settings);
    files.write("new/.iamgate.yaml", "version: 1");
    let faults = placed_faults(&files.check(&["old"]));
    assert!(
        matches!(&faults[..], [it] if it.starts_with("old/prod/") && it.ends_with("error: forbidden-access")),
        "{faults:?}"
    );
    assert!(placed_faults(&files.check(&["--base", "old", "new"])).concat().contains("settings-loosened"));
}

#[test]
fn the_hardened_profile_keeps_secrets_from_the_public() {
    let files = Folder::with([(
        "main.tf",
        ledger_reads() + &on_ledger("all", "allUsers", "serviceAccountTokenCreator"),
    )]);
    let forbids = |args| placed_faults(&files.check(args)).concat().contains("error: forbidden-access");
    assert_eq!((forbids(&[]), forbids(&["--profile", "hardened"])), (false, true));
}

/// `principal access` for each consequence that a change from `old` to `new` has, gained and lost.
fn consequences(old: &str, new: &str) -> [Vec<String>; 2] {
    let files = Folder::with([("old/main.tf", old), ("new/main.tf", new)]);
    let plan = files.run(&["plan", "--base", "old", "new", "--format", "json"]).json();
    let line = |it: &serde_json::Value| format!("{} {}", it["principal"], it["access"]).replace('"', "");
    ["consequencesGained", "consequencesLost"]
        .map(|key| plan[key].as_array().unwrap().iter().map(line).collect())
}

#[test]
fn a_plan_follows_a_new_hop_and_a_removed_one() {
    let with = ledger_reads() + &on_ledger("devs", "group:devs@acme.example", "serviceAccountTokenCreator");
    let gain = || vec!["group:devs@acme.example roles/secretmanager.secretAccessor".to_owned()];
    assert_eq!(consequences(&ledger_reads(), &with), [gain(), vec![]]);
    assert_eq!(consequences(&with, &ledger_reads()), [vec![], gain()]);
    assert_eq!(consequences(&with, &with), [Vec::<String>::new(), vec![]]);
}

#[test]
fn a_plan_tells_who_gains_by_a_custom_role_or_a_key() {
    let role = |permissions: &str| {
        let arguments =
            format!("project = 'acme-prod'; role_id = 'peek'; title = 'Peek'; permissions = [{permissions}]");
        resource("project_iam_custom_role", "peek", &arguments)
            + &on_secret("devs", "group:devs@acme.example", "projects/acme-prod/roles/peek")
    };
    let [gained, lost] = consequences(
        &role("'secretmanager.secrets.get'"),
        &role(&format!("'secretmanager.secrets.get', '{READ}'")),
    );
    assert_eq!((gained, lost), (vec![format!("group:devs@acme.example {READ}")], vec![]));

    let key = resource("service_account_key", "laptop", &format!("service_account_id = '{LEDGER}'"));
    let [gained, _] = consequences(&ledger_reads(), &(ledger_reads() + &key));
    assert!(
        matches!(&gained[..], [it] if it.contains("laptop") && it.ends_with("secretAccessor")),
        "{gained:?}"
    );
}

#[test]
fn a_plan_tells_a_loosened_federation_from_a_tightened_one() {
    let federation = |condition: &str| {
        let pool = "project = 'acme-prod'; workload_identity_pool_id = 'github'";
        let provider = format!(
            "{pool}; workload_identity_pool_provider_id = 'actions'; attribute_condition = '{condition}'; \
             attribute_mapping = {{ 'google.subject' = 'assertion.sub' }}; \
             oidc {{; issuer_uri = 'https://token.actions.githubusercontent.com'; }}"
        );
        let member = "principalSet://iam.googleapis.com/${google_iam_workload_identity_pool.ci.name}/*";
        resource("iam_workload_identity_pool", "ci", pool)
            + &resource("iam_workload_identity_pool_provider", "ci", &provider)
            + &on_ledger("ci", member, "workloadIdentityUser")
            + &ledger_reads()
    };
    let (wide, narrow) =
        (federation("assertion.owner == 7"), federation("assertion.owner == 7 && assertion.run == 1"));
    let [gained, lost] = consequences(&narrow, &wide);
    assert!(
        gained.iter().any(|it| it.starts_with("tokens of ") && it.ends_with("secretAccessor")),
        "{gained:?}"
    );
    assert_eq!((lost, &consequences(&wide, &narrow)[0]), (vec![], &vec![]));
}

#[test]
fn a_plan_for_one_cluster_leaves_out_what_follows_only_in_another() {
    let grant = |env: &str, member: &str, role: &str, target: &str| {
        format!(
            "---\napiVersion: iam.cnrm.cloud.google.com/v1beta1\nkind: IAMPolicyMember\n\
             metadata: {{name: {}, namespace: {env}}}\nspec: {{member: '{member}', role: roles/{role}, resourceRef: {target}}}\n",
            role.to_lowercase()
        )
    };
    let settings = "clusters: [{name: dev, paths: [dev/]}, {name: prod, paths: [prod/]}]";
    let files = Folder::with([("old/.iamgate.yaml", settings), ("new/.iamgate.yaml", settings)]);
    for env in ["dev", "prod"] {
        let email = format!("ledger@acme-{env}.iam.gserviceaccount.com");
        let project = format!("{{kind: Project, external: projects/acme-{env}}}");
        let account =
            format!("{{kind: IAMServiceAccount, external: projects/acme-{env}/serviceAccounts/{email}}}");
        let reads = grant(env, &format!("serviceAccount:{email}"), "secretmanager.secretAccessor", &project);
        let hop =
            grant(env, &format!("group:{env}@acme.example"), "iam.serviceAccountTokenCreator", &account);
        files.write(&format!("old/{env}/all.yaml"), &reads);
        files.write(&format!("new/{env}/all.yaml"), reads + &hop);
    }
    let gaining = |flags: &[&str]| {
        let plan = files.run(&[&["plan", "--base", "old", "new", "--format", "json"], flags].concat()).json();
        Vec::from_iter(
            plan["consequencesGained"].as_array().unwrap().iter().map(|it| it["principal"].clone()),
        )
    };
    assert_eq!(gaining(&[]), ["group:dev@acme.example", "group:prod@acme.example"]);
    assert_eq!(gaining(&["--cluster", "prod"]), ["group:prod@acme.example"]);
}

#[test]
fn an_answer_about_a_project_names_the_resources_in_it_that_give_more() {
    let files = Folder::with([("a.tf", ledger_reads())]);
    let notices = |question: &[&str], on| {
        files.run(&[question, &[READ, "--on", on, "--format", "json"]].concat()).json()["notices"].to_string()
    };
    for question in [&["who-can"][..], &["can", LEDGER]] {
        assert!(notices(question, "projects/acme-prod").contains(&format!("ask about `{SECRET}`")));
        assert_eq!(notices(question, SECRET), "[]");
    }
}

#[test]
fn a_member_that_cannot_be_worked_out_is_called_unknown() {
    let arguments =
        "project = 'acme'; role = 'roles/iam.serviceAccountTokenCreator'; member = 'user:${var.who}'";
    let text =
        "variable \"who\" { default = null }\n".to_owned() + &resource("project_iam_member", "a", arguments);
    let report = Folder::with([("a.tf", text)]).check(&[]);
    let message = report["findings"][0]["message"].as_str().unwrap();
    assert!(message.starts_with("an unknown member can act as"), "{message}");
}
