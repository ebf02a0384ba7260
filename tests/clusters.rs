//! Clusters: where they come from, how one is chosen, and what the graph says of links.

use serde_json::{Value, json};

use crate::support::examples::{Example, cases};
use crate::support::parts::{Part, Target, email};
use crate::support::{Folder, faults, first_fault};

fn yaml(project: &str, parts: &[Part]) -> String {
    parts.iter().enumerate().map(|(number, part)| part.yaml(project, number)).collect()
}

/// A whole chain in `project`, whose binding admits the pool of `host`.
fn chain(project: &str, host: &str) -> String {
    let member = format!("serviceAccount:{host}.svc.id.goog[shop/checkout]");
    let binding = Part::Grant(Target::Account("checkout"), "roles/iam.workloadIdentityUser".into(), member);
    yaml(project, &[Part::Account("checkout"), Part::Pods(Some(email("checkout", project))), binding])
}

fn application(name: &str, url: &str, cluster: &str) -> String {
    format!(
        "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\nspec:\n  source: {{repoURL: '{url}', path: envs/{name}}}\n  destination: {{name: {cluster}}}\n"
    )
}

const CLUSTERS: &str = "clusters:\n  - {name: dev, paths: [envs/dev/], project: acme-dev}\n  - {name: prod, paths: [envs/prod/], project: acme-prod}\n";

fn prod_admits_devs_pool() -> Folder {
    Folder::with([
        (".iamgate.yaml", CLUSTERS.into()),
        ("envs/dev/all.yaml", chain("acme-dev", "acme-dev")),
        ("envs/prod/all.yaml", chain("acme-prod", "acme-dev")),
    ])
}

#[test]
fn a_finding_names_its_cluster_and_one_cluster_can_be_chosen() {
    let folder = prod_admits_devs_pool();
    let report = folder.check(&[]);
    assert_eq!(faults(&report), ["error: workload-pool-mismatch"]);
    assert_eq!(first_fault(&report)["clusters"], json!(["prod"]));
    assert!(folder.run(&["check"]).stdout.contains("in the cluster prod"));
    assert_eq!(folder.run(&["check", "--cluster", "prod"]).status, 1);

    let dev = folder.check(&["--cluster", "dev"]);
    assert_eq!(faults(&dev), [""; 0]);
    assert_eq!(dev["summary"]["identities"], json!({"holds": 1, "broken": 0, "unconfirmed": 0}));
}

#[test]
fn a_cluster_that_does_not_exist_is_refused() {
    let folder = prod_admits_devs_pool();
    for command in [
        &["check"][..],
        &["graph"],
        &["graph", "--order"],
        &["render", "envs/dev"],
        &["serve"],
        &["plan", "--base", "."],
    ] {
        let run = folder.run(&[command, &["--cluster", "prd"]].concat());
        assert_eq!((run.status, &*run.stdout), (2, ""), "{command:?}");
        assert!(run.stderr.contains("there is no cluster `prd`"), "{}", run.stderr);
    }
}

#[test]
fn a_cluster_brings_its_release_and_its_guardrails() {
    let settings = "clusters:\n  - {name: dev, paths: [envs/dev/]}\n  - {name: prod, paths: [envs/prod/], kccVersion: '1.100.0', guardrails: {noKeys: true}}\n";
    let key = |project| yaml(project, &[Part::Key("checkout")]);
    let folder = Folder::with([
        (".iamgate.yaml", settings.into()),
        ("envs/dev/a.yaml", key("acme-dev")),
        ("envs/prod/a.yaml", key("acme-prod")),
    ]);
    let report = folder.check(&[]);
    assert_eq!(faults(&report), ["error: forbidden-key"]);
    assert_eq!(first_fault(&report)["location"]["file"], "envs/prod/a.yaml");
    assert_eq!(report["summary"]["notices"], json!(["Config Connector 1.100.0 is used for `prod`"]));
    assert_eq!(["dev", "prod"].map(|it| folder.run(&["render", &format!("envs/{it}")]).status), [0, 1]);
}

#[test]
#[ignore = "needs git: run `cargo xtask test`"]
fn an_application_of_another_repository_captures_no_folder() {
    let applications = application("dev", "git@example.com:fork/shop.git", "dev")
        + &application("prod", "https://example.com/acme/other", "prod");
    let folder = Folder::with([
        ("apps.yaml", applications),
        ("envs/dev/all.yaml", chain("acme-dev", "acme-dev")),
        ("envs/prod/all.yaml", chain("acme-prod", "acme-prod")),
    ]);
    let summary = || {
        crate::support::run(&mut folder.iamgate_with_tools(&["check", "--format", "json"]), "").json()["summary"].take()
    };
    assert_eq!(summary()["clusters"], json!(["dev", "prod"]));

    for args in [&["init", "-q"][..], &["remote", "add", "upstream", "https://example.com/acme/shop"]] {
        assert!(folder.command("git", args).status().unwrap().success());
    }
    assert_eq!(summary()["clusters"], json!(["dev"]));
    assert!(summary()["notices"].to_string().contains("envs/prod"), "{}", summary());
}

#[test]
fn init_proposes_clusters_that_work_once_uncommented() {
    let folder = Folder::with([
        ("envs/dev/all.yaml", chain("acme-dev", "acme-dev")),
        ("envs/prod/all.yaml", chain("acme-prod", "acme-prod")),
    ]);
    assert_eq!(folder.run(&["init"]).status, 0);
    let written = folder.read(".iamgate.yaml");
    let proposal =
        written[written.find("# clusters:").unwrap()..].lines().take_while(|line| !line.is_empty());
    folder.write(".iamgate.yaml", proposal.map(|line| format!("{}\n", &line[2..])).collect::<String>());
    assert_eq!(folder.check(&[])["summary"]["clusters"], json!(["acme-dev", "acme-prod"]));

    folder.write("envs/prod/all.yaml", chain("acme-prod", "acme-dev"));
    assert_eq!(first_fault(&folder.check(&[]))["clusters"], json!(["acme-prod"]));
}

#[test]
fn init_lists_the_clusters_that_deployers_name() {
    let folder = Folder::with([
        ("apps.yaml", application("prod", "x", "live")),
        ("envs/prod/all.yaml", chain("acme-prod", "acme-host")),
    ]);
    assert_eq!(folder.run(&["init"]).status, 0);
    assert!(folder.read(".iamgate.yaml").contains("clusters:\n  - name: live\n    # project: acme-host\n"));
    assert_eq!(folder.run(&["check", "--cluster", "live"]).status, 0);
}

#[test]
fn identity_findings_and_links_that_do_not_hold_agree() {
    let pages = iamgate_core::rules().filter(|rule| rule.family == iamgate_core::Family::Identity);
    let pages = pages.map(|rule| (rule.name.to_owned(), Example::parse(rule.doc, '-')));
    let (mut wrong, mut compared) = (Vec::new(), 0);
    for (title, example) in
        pages.chain(cases()).filter(|(_, it)| !it.flags.iter().any(|flag| flag == "--base"))
    {
        let folder = example.folder();
        let drawn = folder.run(&example.args(&["graph", "--format", "json"]));
        let graph = if drawn.status == 0 { drawn.json() } else { json!({"links": []}) };
        let report = folder.check(&example.args(&[]));
        let [links, findings] = [&graph["links"], &report["findings"]].map(|it| it.as_array().unwrap());
        let explains = |finding: &Value, link: &Value| {
            let messages = finding["affects"].as_array().unwrap().iter().chain([finding]);
            let reason = link["reason"].as_str().unwrap_or_default();
            messages.filter_map(|it| it["message"].as_str()).any(|message| reason.starts_with(message))
        };
        // Of two findings about one link, it shows the graver.
        let is_outweighed =
            |finding: &Value| finding["severity"] == "note" && links.iter().any(|it| it["state"] == "broken");
        for finding in findings.iter().filter(|it| it["family"] == "identity" && !is_outweighed(it)) {
            compared += 1;
            wrong.extend(
                (!links.iter().any(|link| explains(finding, link)))
                    .then(|| format!("{title}: no link for {}", finding["message"])),
            );
        }
        for link in links {
            let is_sound = match link["state"].as_str().unwrap() {
                "holds" => link["reason"].is_null(),
                "unconfirmed" => link["reason"].is_string(),
                _ => {
                    findings.iter().any(|finding| explains(finding, link))
                        || report["summary"]["suppressed"] != 0
                }
            };
            wrong.extend((!is_sound).then(|| format!("{title}: {link}")));
        }
        let shown = drawn.stdout + &report.to_string();
        wrong.extend(
            ["~#", "${each(", "merge(if("]
                .into_iter()
                .filter(|it| shown.contains(it))
                .map(|it| format!("{title}: {it}")),
        );
    }
    assert!(wrong.is_empty() && compared > 20, "{}", wrong.join("\n"));
}

#[test]
fn accounts_with_one_id_in_unknown_projects_stay_two() {
    let account = "resource \"google_service_account\" \"a\" {\n  project = var.project\n  account_id = \"checkout\"\n}\nvariable \"project\" {}\n";
    let graph = Folder::with([("dev/main.tf", account), ("prod/main.tf", account)])
        .run(&["graph", "--format", "json"])
        .json();
    assert_eq!(graph["nodes"].as_array().unwrap().len(), 2);
}

#[test]
fn a_grant_on_a_missing_account_is_broken_only_with_a_near_miss_or_a_complete_input() {
    let grant = |name: &str| {
        format!(
            "---\napiVersion: iam.cnrm.cloud.google.com/v1beta1\nkind: IAMPolicyMember\nmetadata: {{name: use, namespace: shop}}\nspec:\n  role: roles/iam.serviceAccountUser\n  member: group:team@example.com\n  resourceRef: {{kind: IAMServiceAccount, name: {name}}}\n"
        )
    };
    for (name, flags, state) in [
        ("billing", &[][..], "unconfirmed"),
        ("billing", &["--complete"], "broken"),
        ("chekout", &[], "broken"),
    ] {
        let folder =
            Folder::with([("a.yaml", yaml("acme-prod", &[Part::Account("checkout")]) + &grant(name))]);
        assert_eq!(
            folder.run(&[&["graph", "--format", "json"], flags].concat()).json()["links"][0]["state"],
            state,
            "{name}"
        );
    }
}
