//! The releases that deployers make of local charts, through the real Helm.

use serde_json::Value;

use crate::support::{Folder, placed_faults, run};

const CHART: [(&str, &str); 3] = [
    ("team/Chart.yaml", "{apiVersion: v2, name: team, version: 1.0.0}"),
    (
        "team/values.yaml",
        "id: sample\nproject: sample-project\nrole: roles/logging.viewer\nannotations: {}\n",
    ),
    (
        "team/templates/all.yaml",
        "apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata:
  name: {{ .Values.id }}
spec:
  member: serviceAccount:{{ .Values.id }}@{{ .Values.project }}.iam.gserviceaccount.com
  role: {{ .Values.role | quote }}
  resourceRef: {kind: Project, external: projects/{{ .Values.project }}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Values.id }}
  annotations:
    {{- toYaml .Values.annotations | nindent 4 }}
",
    ),
];

fn repository(files: &[(&str, &str)]) -> Folder {
    Folder::with(CHART.iter().chain(files).copied())
}

fn check(folder: &Folder, args: &[&str]) -> Value {
    run(&mut folder.iamgate_with_tools(&[&["check", "--format", "json"], args].concat()), "").json()
}

/// An Application of the chart, with `helm` for its options.
fn application_with(helm: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: till}}
spec:
  destination: {{server: 'https://kubernetes.default.svc', namespace: shop}}
  source:
    path: team
    helm:
      {helm}
"
    )
}

const SET: &str = "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: teams}
spec:
  generators:
    - list:
        elements:
          - {team: alpha, role: roles/pubsub.viewr}
          - {team: bravo, role: roles/pubsub.viewr}
  template:
    metadata: {name: '{{team}}'}
    spec:
      destination: {name: prod, namespace: '{{team}}'}
      source:
        path: team
        helm:
          values: |
            id: {{team}}-app
            role: {{role}}
";

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn a_finding_is_at_the_value_and_the_template_is_related() {
    let report = check(&repository(&[("set.yaml", SET)]), &[]);
    assert_eq!(
        placed_faults(&report),
        ["set.yaml:8 warning: unknown-role", "set.yaml:9 warning: unknown-role"]
    );
    let template = &report["findings"][0]["related"][0]["location"];
    assert_eq!(
        (template["file"].as_str(), template["line"].as_u64()),
        (Some("team/templates/all.yaml"), Some(7))
    );

    let key =
        "id: till\nannotations:\n  iam.gke.io/gcp-service-acount: till@acme-prod.iam.gserviceaccount.com\n";
    let report =
        check(&repository(&[("team/values-dev.yaml", "id: desk\n"), ("team/values-prod.yaml", key)]), &[]);
    assert_eq!(placed_faults(&report), ["team/values-prod.yaml:3 warning: misplaced-account-annotation"]);
}

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn a_slip_in_the_template_is_one_finding_there() {
    let folder = repository(&[("set.yaml", &SET.replace("viewr", "viewer"))]);
    folder.write(CHART[2].0, CHART[2].1.replace("serviceAccount:", "serviceaccount:"));
    assert_eq!(placed_faults(&check(&folder, &[])), ["team/templates/all.yaml:6 error: invalid-member"]);
}

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn a_baseline_and_a_suppression_at_the_template_still_hold() {
    let folder = repository(&[("set.yaml", SET)]);
    folder.write(
        CHART[2].0,
        CHART[2].1.replace("  role:", "  # iamgate: ignore[unknown-role] it is new\n  role:"),
    );
    assert_eq!(placed_faults(&check(&folder, &[])), [""; 0]);

    let folder = repository(&[("set.yaml", SET)]);
    folder.write(".iamgate.yaml", "overrides: [{paths: [team/], rules: {unknown-role: off}}]");
    assert_eq!(placed_faults(&check(&folder, &[])), [""; 0]);
}

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn each_render_of_a_chart_of_applications_is_a_root() {
    let application =
        &application_with("parameters:\n        - name: role\n          value: {{ .Values.access }}");
    let folder = repository(&[
        ("apps/Chart.yaml", "{apiVersion: v2, name: apps, version: 1.0.0}"),
        ("apps/templates/till.yaml", application),
        ("apps/values-dev.yaml", "access: roles/pubsub.viewer\n"),
        ("apps/values-prod.yaml", "\naccess: roles/pubsub.viewr\n"),
    ]);
    assert_eq!(placed_faults(&check(&folder, &[])), ["apps/values-prod.yaml:2 warning: unknown-role"]);
    let tree = run(&mut folder.iamgate_with_tools(&["check", "--verbose"]), "").stderr;
    let branch = "Application/till in apps/templates/till.yaml (apps apps/values-prod.yaml)\n  unit team (chart): 2 resources\n";
    assert!(tree.contains(branch), "{tree}");
}

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn dependencies_need_no_download_and_nothing_is_written() {
    let dependencies = "[{name: team, alias: crew, version: 1.0.0, repository: 'file://../team'}, \
        {name: vault, version: 0.34.0, repository: 'https://charts.example.com'}, \
        {name: velero, version: 12.1.0, repository: 'https://charts.example.com', condition: backups}]";
    let values = "crew: {role: roles/pubsub.viewr}
vault: {server: {serviceAccount: {annotations: {iam.gke.io/gcp-service-account: vault}}}}
velero: {serviceAccount: {server: {annotations: {iam.gke.io/gcp-service-account: velero}}}}
backups: false
";
    let definition = format!("{{apiVersion: v2, name: all, version: 1.0.0, dependencies: {dependencies}}}");
    let folder = repository(&[("all/Chart.yaml", &definition), ("all/values.yaml", values)]);
    let expected =
        ["all/values.yaml:1 warning: unknown-role", "all/values.yaml:2 error: invalid-account-annotation"];
    assert_eq!(placed_faults(&check(&folder, &[])), expected);
    assert!(!folder.path("all/charts").exists());
}

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn a_helm_release_renders_a_chart_of_the_repository() {
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: till, namespace: shop}
spec:
  chart: {spec: {chart: ./team, sourceRef: {kind: GitRepository, name: flux-system}}}
  valuesFrom: [{kind: ConfigMap, name: shared}]
  values: {id: till}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: shared, namespace: shop}
data:
  values.yaml: |
    id: overridden
    role: roles/pubsub.viewr
";
    let folder = repository(&[("release.yaml", release)]);
    let report = check(&folder, &[]);
    assert_eq!(placed_faults(&report), ["release.yaml:15 warning: unknown-role"]);
    assert_eq!(report["findings"][0]["resource"]["id"], "IAMPolicyMember/till");

    // This fails only once the annotation is set.
    folder.write(CHART[2].0, CHART[2].1.replace("nindent 4", "indent 4"));
    folder.write(
        "release.yaml",
        release.replace(
            "{id: till}",
            "{annotations: {a: b, iam.gke.io/gcp-service-account: a@b.iam.gserviceaccount.com}}",
        ),
    );
    assert_eq!(placed_faults(&check(&folder, &[])), ["team/Chart.yaml:1 error: not-checked"]);
}

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn a_slip_in_a_rendered_destination_is_one_finding_at_its_template() {
    let application = "apiVersion: v1
kind: Namespace
metadata: {name: billing}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: billing}
spec:
  source: {path: till}
  destination:
    server: https://kubernetes.default.svc
    namespace: biling
";
    let objects = "apiVersion: v1
kind: ServiceAccount
metadata:
  name: till
  namespace: {{ .Release.Namespace }}
  annotations: {iam.gke.io/gcp-service-account: till-pods@acme-prod.iam.gserviceaccount.com}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: till
  namespace: {{ .Release.Namespace }}
";
    let folder = Folder::with([
        ("apps/Chart.yaml", "{apiVersion: v2, name: apps, version: 1.0.0}"),
        ("apps/templates/till.yaml", application),
        ("apps/values-dev.yaml", "name: dev\n"),
        ("apps/values-prod.yaml", "name: prod\n"),
        ("till/Chart.yaml", "{apiVersion: v2, name: till, version: 1.0.0}"),
        ("till/templates/all.yaml", objects),
    ]);
    assert_eq!(
        placed_faults(&check(&folder, &[])),
        ["apps/templates/till.yaml:12 warning: misspelt-namespace"]
    );
    folder.write("apps/templates/till.yaml", application.replace("biling", "billing"));
    assert_eq!(placed_faults(&check(&folder, &[])), [""; 0]);
}

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn what_a_charts_defaults_leave_empty_is_unknown_in_the_charts_that_it_deploys() {
    let application = &application_with("values: |\n        project: {{ .Values.project }}");
    let definition = ("apps/Chart.yaml", "{apiVersion: v2, name: apps, version: 1.0.0}");
    let folder = repository(&[definition, ("apps/templates/till.yaml", application)]);
    assert_eq!(placed_faults(&check(&folder, &[])), [""; 0]);

    let written = application.replace("{{ .Values.project }}", "''");
    let faults = placed_faults(&check(&repository(&[("till.yaml", &written)]), &[]));
    assert!(faults.iter().any(|it| it.ends_with("error: invalid-member")), "{faults:?}");
}

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn an_annotation_that_a_charts_defaults_leave_out_is_not_missing() {
    let account = "apiVersion: v1
kind: ServiceAccount
metadata:
  name: till
  namespace: shop
  {{- with .Values.account }}
  annotations: {iam.gke.io/gcp-service-account: {{ . }} }
  {{- end }}
";
    let binding = r#"resource "google_service_account_iam_member" "pods" {
        service_account_id = "projects/acme/serviceAccounts/checkout@acme.iam.gserviceaccount.com"
        role               = "roles/iam.workloadIdentityUser"
        member             = "serviceAccount:acme.svc.id.goog[shop/till]"
    }"#;
    let folder = Folder::with([
        ("till/Chart.yaml", "{apiVersion: v2, name: till, version: 1.0.0}"),
        ("till/templates/account.yaml", account),
        ("main.tf", binding),
    ]);
    assert_eq!(placed_faults(&check(&folder, &[])), ["till/Chart.yaml:1 warning: not-checked"]);
    folder.write("till/values-prod.yaml", "replicas: 2");
    let faults = placed_faults(&check(&folder, &[]));
    assert!(
        faults.contains(&"till/templates/account.yaml:4 warning: missing-account-annotation".into()),
        "{faults:?}"
    );
}
