//! Helm and kustomize run only for what bears on Google Cloud, or leads to it.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::support::{Folder, faults, run};

const ACCOUNT: &str = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: checkout\n  namespace: shop\n  annotations:\n    iam.gke.io/gcp-service-account: checkout@acme-prod.iam.gserviceaccount.com\n";
const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: '{{ .Release.Name }}'}\nspec: {hostNetwork: true, serviceAccountName: '{{ .Values.account }}'}\n";

/// Adds a chart, and an Application that deploys it to `namespace` if one is given.
fn chart(folder: &Folder, name: &str, namespace: Option<&str>, template: &str, values: &str) {
    folder.write(&format!("{name}/Chart.yaml"), format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}"));
    folder.write(&format!("{name}/values.yaml"), values);
    folder.write(&format!("{name}/templates/all.yaml"), template);
    if let Some(namespace) = namespace {
        let spec =
            format!("{{source: {{path: {name}}}, destination: {{name: prod, namespace: {namespace}}}}}");
        let application = format!(
            "{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: {name}}}, spec: {spec}}}"
        );
        folder.write(&format!("apps/{name}.yaml"), application);
    }
}

/// The report, and the folder of each run of Helm or kustomize.
fn traced(folder: &Folder, args: &[&str]) -> (Value, Vec<String>) {
    let spies = Folder::with([("runs", "")]);
    let path = std::env::var("PATH").unwrap();
    for program in ["helm", "kustomize"] {
        let note = format!("basename \"$2\" >> {}", spies.path("runs").display());
        spies.write(program, format!("#!/bin/sh\nPATH='{path}'\n{note}\nexec {program} \"$@\"\n"));
        std::fs::set_permissions(spies.path(program), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let mut command = folder.iamgate(&[args, &["--format", "json"]].concat());
    let report = run(command.env("PATH", format!("{}:{path}", spies.path("").display())), "").json();
    let mut runs = Vec::from_iter(spies.read("runs").lines().map(String::from));
    runs.sort();
    (report, runs)
}

#[test]
#[ignore = "needs Helm: run `cargo xtask test`"]
fn a_chart_is_rendered_if_it_bears_or_is_reached() {
    let member = "principal://iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/acme-prod.svc.id.goog/subject/ns/mail/sa/sender";
    let grant = format!(
        "resource \"google_project_iam_member\" \"a\" {{\n  project = \"acme-prod\"\n  role = \"roles/browser\"\n  member = \"{member}\"\n}}\n"
    );
    let folder = Folder::with([("infra/main.tf", grant)]);
    chart(&folder, "identity", Some("shop"), ACCOUNT, "{}");
    chart(&folder, "neighbour", Some("shop"), POD, "account: checkout");
    chart(&folder, "granted", Some("mail"), POD, "account: sender");
    chart(&folder, "stranger", Some("blog"), POD, "account: writer");
    chart(&folder, "loose-user", None, POD, "account: checkout");
    chart(&folder, "loose-stranger", None, POD, "account: writer");
    let (report, runs) = traced(&folder, &["check"]);
    assert_eq!(runs, ["granted", "identity", "loose-user", "neighbour"]);
    assert_eq!(
        (&report["summary"]["unrelated"], &report["summary"]["uncheckedUnits"]),
        (&2.into(), &0.into())
    );

    let mut findings = report["findings"].as_array().unwrap().iter();
    assert!(
        findings.any(|it| it["rule"] == "pod-on-host-network" && it["resource"]["id"] == "Pod/neighbour"),
        "{report}"
    );
    assert_eq!(traced(&folder, &["check", "--complete"]).1.len(), 6);
    assert_eq!(traced(&folder, &["why", "Pod/stranger"]).0["chains"][0]["subject"], "Pod/stranger in blog");
}

#[test]
#[ignore = "needs Helm and git: run `cargo xtask test`"]
fn a_comparison_renders_again_only_what_changed() {
    let folder = Folder::empty();
    chart(&folder, "steady", Some("shop"), ACCOUNT, "{}");
    chart(&folder, "edited", Some("blog"), POD, "account: writer");
    chart(&folder, "stranger", Some("mail"), POD, "account: sender");
    let git = "git init -q -b main && git add -A && git -c user.name=Test -c user.email=test@acme.example commit -qm start";
    assert_eq!(run(&mut folder.command("sh", &["-c", git]), "").status, 0);
    folder.write("edited/values.yaml", "account: author");
    let (plan, runs) = traced(&folder, &["plan", "--base", "main"]);
    assert_eq!(runs, ["edited", "edited", "steady"]);
    assert_eq!(plan["changes"].as_array().unwrap().len(), 1, "{plan}");
    assert_eq!(plan["changes"][0]["resource"]["id"], "Pod/edited");

    // A template can read a file of any name.
    folder.write("steady/notes.txt", "new");
    assert_eq!(traced(&folder, &["check", "--base", "main"]).1, ["edited", "edited", "steady", "steady"]);
}

#[test]
#[ignore = "needs kustomize: run `cargo xtask test`"]
fn kustomize_is_run_if_a_build_bears_or_is_reached() {
    let folder = Folder::empty();
    let pod =
        |account: &str| POD.replace("{{ .Release.Name }}", "web").replace("{{ .Values.account }}", account);
    for (name, objects) in
        [("identity", ACCOUNT.into()), ("user", pod("checkout")), ("stranger", pod("writer"))]
    {
        folder.write(
            &format!("{name}/kustomization.yaml"),
            "resources: [all.yaml]\ntransformers: [label.yaml]\n",
        );
        folder.write(
            &format!("{name}/label.yaml"),
            "{apiVersion: builtin, kind: LabelTransformer, metadata: {name: a}, labels: {a: b}}",
        );
        folder.write(&format!("{name}/all.yaml"), objects);
    }
    assert_eq!(traced(&folder, &["check"]).1, ["identity", "user"]);
}

#[test]
#[ignore = "needs Helm: run `cargo xtask test`"]
fn init_changes_no_finding() {
    let folder = Folder::with([("mailer/values-prod.yaml", "account: mailer@acme-prod.gserviceaccount.com")]);
    let template = ACCOUNT.replace("checkout@acme-prod.iam.gserviceaccount.com", "'{{ .Values.account }}'");
    chart(&folder, "mailer", None, &template, "{}");
    let before = faults(&traced(&folder, &["check"]).0);
    assert!(before[0].contains("invalid-account-annotation"));
    assert_eq!(run(&mut folder.iamgate_with_tools(&["init"]), "").status, 0);
    assert_eq!(faults(&traced(&folder, &["check"]).0), before);
    assert!(folder.read(".iamgate.yaml").contains("#     values: [mailer/values-prod.yaml]"));
}
