//! A pass means that what bears on Google Cloud was checked, and an error is about Google Cloud.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Folder, faults, first_fault, run};

const TOPIC: &str = "apiVersion: pubsub.cnrm.cloud.google.com/v1beta1\nkind: PubSubTopic\nmetadata: {name: orders, namespace: shop}\n";
const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n";
const CHART: &str = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";
const ACCOUNT: &str = "apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop
  annotations:
    iam.gke.io/gcp-service-account: {{ required \"set account\" .Values.account }}
";
const VALUES: &str = "account: checkout@acme-prod.iam.gserviceaccount.com\n";

fn with_tools(folder: &Folder, args: &[&str]) -> Value {
    run(&mut folder.iamgate_with_tools(&[&["check", "--format", "json"], args].concat()), "").json()
}

fn application(helm: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: shop}}\nspec:\n  source: {{path: chart, helm: {helm}}}\n"
    )
}

#[test]
fn a_broken_overlay_is_an_error_only_if_it_may_deploy_an_identity() {
    let severity = |kustomization: &str, beside: &str| {
        let folder = Folder::with([
            ("app/prod/kustomization.yaml", kustomization),
            ("app/prod/settings.yaml", beside),
            ("app/base/kustomization.yaml", "resources: [topic.yaml]"),
            ("app/base/topic.yaml", TOPIC),
        ]);
        let report = folder.check(&[]);
        let mut findings = report["findings"].as_array().unwrap().iter();
        findings.find(|it| it["location"]["file"] == "app/prod/kustomization.yaml").unwrap()["severity"]
            .clone()
    };
    assert_eq!(severity("resources: [settings.yaml, gone.yaml]", SETTINGS), "note");
    assert_eq!(severity("resources: [../dashboards]", SETTINGS), "note");
    assert_eq!(severity("resources: [../base, gone.yaml]", SETTINGS), "error");
    assert_eq!(severity("resources: [setings.yaml]", TOPIC), "error");
    assert_eq!(severity("resources: [../bsae]", SETTINGS), "error");
    assert_eq!(severity("resource: [../base]", SETTINGS), "error");
    assert_eq!(severity("resources:\n  - ../base\n namespace: a", SETTINGS), "error");
}

#[test]
fn a_change_that_breaks_an_overlay_is_judged_by_what_it_held() {
    let folder = Folder::with([
        ("old/prod/kustomization.yaml", "resources: [../iam]"),
        ("old/iam/kustomization.yaml", "resources: [topic.yaml]"),
        ("old/iam/topic.yaml", TOPIC),
        ("new/prod/kustomization.yaml", "resources: [../somewhere-else]"),
        ("new/iam/kustomization.yaml", "resources: [topic.yaml]"),
        ("new/iam/topic.yaml", TOPIC),
    ]);
    assert_eq!(faults(&folder.check(&["new"])), [""; 0]);
    assert!(faults(&folder.check(&["new", "--base", "old"])).contains(&"error: missing-file".into()));
}

#[test]
fn what_is_named_or_piped_stays_strict_and_so_does_a_rule_that_is_set() {
    let faulty = SETTINGS.replace("settings", "Settings");
    let folder = Folder::with([("a.yaml", &faulty)]);
    assert_eq!(faults(&folder.check(&[])), [""; 0]);
    assert_eq!(faults(&folder.check(&["a.yaml"])), ["error: invalid-metadata"]);
    assert_eq!(run(&mut folder.iamgate(&["check", "-"]), &faulty).status, 1);
    assert_eq!(folder.run(&["render", "."]).status, 1);
    folder.write(".iamgate.yaml", "rules: {invalid-metadata: error}");
    assert_eq!(faults(&folder.check(&[])), ["error: invalid-metadata"]);
}

#[test]
fn only_a_chart_with_something_of_googles_needs_helm() {
    let folder = Folder::with([
        ("chart/Chart.yaml", CHART),
        ("chart/templates/settings.yaml", SETTINGS),
        ("chart/values.yaml", "# iam.gke.io/gcp-service-account: you\n"),
    ]);
    let done = folder.run(&["check"]);
    assert!(done.status == 0 && done.stdout.starts_with("No faults"), "{}{}", done.stdout, done.stderr);

    let mut archive = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    archive.write_all(TOPIC.as_bytes()).unwrap();
    let bearing = [
        ("chart/templates/_helpers.tpl", ACCOUNT.into()),
        ("chart/values-prod.yaml", VALUES.into()),
        ("chart/charts/inner/templates/topic.yaml", TOPIC.into()),
        ("chart/charts/inner-1.0.0.tgz", archive.finish().unwrap()),
        ("shop.yaml", application(&format!("{{values: {VALUES:?}}}")).into()),
    ];
    for (path, content) in bearing {
        folder.write(path, content);
        let report = folder.check(&[]);
        assert_eq!(faults(&report), ["error: not-checked"], "{path}");
        assert!(first_fault(&report)["message"].as_str().unwrap().ends_with("helm is not installed"));
        std::fs::remove_file(folder.path(path)).unwrap();
    }
}

#[test]
#[ignore = "needs Helm"]
fn a_chart_that_fails_is_an_error_only_if_all_its_values_were_read() {
    let check = |extra: &[(&str, &str)], args: &[&str]| {
        let folder = Folder::with([("chart/Chart.yaml", CHART), ("chart/templates/account.yaml", ACCOUNT)]);
        extra.iter().for_each(|(path, content)| folder.write(path, content));
        faults(&with_tools(&folder, args))
    };
    let (warning, error) = (["warning: not-checked"], ["error: not-checked"]);
    assert_eq!(check(&[], &[]), warning);
    assert_eq!(check(&[], &["--complete"]), error);
    assert_eq!(check(&[], &["--profile", "keyless"]), error);
    assert_eq!(check(&[("shop.yaml", &application("{}"))], &[]), error);
    assert_eq!(check(&[("shop.yaml", &application("{valueFiles: [$values/prod.yaml]}"))], &[]), warning);
    assert_eq!(
        check(&[("shop.yaml", &application("{valueFiles: [/v.yaml]}")), ("v.yaml", VALUES)], &[]),
        [""; 0]
    );
    let with_dependency = format!("{CHART}dependencies: [{{name: redis, version: 1.0.0}}]\n");
    assert_eq!(
        check(&[("shop.yaml", &application("{}")), ("chart/Chart.yaml", &with_dependency)], &[]),
        warning
    );
}

#[test]
#[ignore = "needs Helm"]
fn a_chart_that_renders_without_its_identity_is_not_checked() {
    let template = format!("{{{{ if .Values.account }}}}\n{ACCOUNT}{{{{ end }}}}\n");
    let folder = Folder::with([
        ("chart/Chart.yaml", CHART),
        ("chart/templates/settings.yaml", SETTINGS),
        ("chart/templates/account.yaml", &template),
    ]);
    let message = || first_fault(&with_tools(&folder, &[]))["message"].as_str().unwrap().to_owned();
    assert!(message().contains("leave out what templates/account.yaml has"), "{}", message());
    folder.write("chart/values-prod.yaml", VALUES);
    assert_eq!(faults(&with_tools(&folder, &[])), [""; 0]);
    folder.write(".iamgate.yaml", "charts: [{path: chart, release: shop}]");
    assert!(message().contains("nothing renders it with the Google identity in values-prod.yaml"));
    folder.write(".iamgate.yaml", "charts: [{path: chart, values: [chart/values-prod.yaml]}]");
    assert_eq!(faults(&with_tools(&folder, &[])), [""; 0]);
}

#[test]
fn a_module_is_reported_once_for_its_source_if_it_is_googles_or_is_handed_a_grant() {
    let call = |name: &str, source: &str, input: &str| {
        format!("module \"{name}\" {{\n  source = \"{source}\"\n  {input}\n}}\n")
    };
    let private = "git::https://token@git.example.com/grants.git?ref=v1";
    let folder = Folder::with([
        ("a/main.tf", call("one", private, "role = var.role") + "variable \"role\" {}"),
        ("a/terraform.tfvars", "role = \"roles/owner\"".into()),
        (
            "b/main.tf",
            call("two", private, "who = [\"group:ops@example.com\"]") + &call("dns", "acme/dns/aws", ""),
        ),
        (
            "c/main.tf",
            call("network", "terraform-google-modules/bastion-host/google", "for_each = {a = 1, b = 2}"),
        ),
        ("d/main.tf", call("off", "terraform-google-modules/kms/google", "count = 0")),
    ]);
    let report = folder.check(&[]);
    assert_eq!(faults(&report), ["warning: not-checked"; 2]);
    let finding = first_fault(&report);
    assert!(finding["message"].as_str().unwrap().starts_with("the module git.example.com/grants.git was"));
    assert_eq!(finding["related"][0]["location"]["file"], "b/main.tf");
    assert_eq!(
        (&report["summary"]["uncheckedUnits"], &report["summary"]["unrelated"]),
        (&json!(2), &json!(1))
    );

    // One suppression covers a source, and the summary still does not say that all is well.
    for file in ["b/main.tf", "c/main.tf"] {
        folder.write(
            file,
            format!("# iamgate: ignore[not-checked] its plan is checked\n{}", folder.read(file)),
        );
    }
    let text = folder.run(&["check"]).stdout;
    assert!(
        text.starts_with("Nothing found in") && text.contains("2 units not checked. 2 suppressed"),
        "{text}"
    );
}

#[test]
fn a_remote_base_is_reported_once_where_it_is_named() {
    let folder = Folder::with([
        ("base/kustomization.yaml", "resources:\n  - topic.yaml\n  - https://example.com/install.yaml\n"),
        ("base/topic.yaml", TOPIC),
        ("dev/kustomization.yaml", "resources: [../base]"),
        ("prod/kustomization.yaml", "resources: [../base]"),
        ("tools/kustomization.yaml", "resources: [https://example.com/tools.yaml]"),
    ]);
    let report = folder.check(&[]);
    assert_eq!(faults(&report), ["warning: not-checked"]);
    assert_eq!(first_fault(&report)["location"]["line"], 3);
    assert!(folder.run(&["check"]).stdout.contains("also in prod: the kustomization prod was not checked"));
}

#[test]
fn the_summary_accounts_for_each_identity() {
    let account = |name: &str| {
        format!(
            "---\napiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n  namespace: shop\n  annotations: {{iam.gke.io/gcp-service-account: {name}@acme-prod.iam.gserviceaccount.com}}\n"
        )
    };
    let binding = |name: &str, pods: &str| {
        format!(
            "resource \"google_service_account_iam_member\" \"{name}\" {{
  service_account_id = \"projects/acme-prod/serviceAccounts/{name}@acme-prod.iam.gserviceaccount.com\"
  role = \"roles/iam.workloadIdentityUser\"
  member = \"serviceAccount:acme-prod.svc.id.goog[{pods}]\"
}}\n"
        )
    };
    let folder = Folder::with([
        ("accounts.yaml", ["checkout", "basket", "mailer", "ledger"].map(account).concat()),
        (
            "main.tf",
            binding("checkout", "shop/checkout")
                + &binding("basket", "shop/basket")
                + &binding("mailer", "post/mailer"),
        ),
    ]);
    assert_eq!(
        folder.check(&[])["summary"]["identities"],
        json!({"holds": 2, "broken": 1, "unconfirmed": 1})
    );
    let text = folder.run(&["check"]).stdout;
    assert!(
        text.contains("1 warning in 7 resources. Workload Identity: 2 hold, 1 broken, 1 unconfirmed. "),
        "{text}"
    );
}
