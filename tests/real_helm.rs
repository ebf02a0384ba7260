//! Charts, through the real Helm.

use serde_json::Value;

use crate::support::{Folder, run};

const TEMPLATE: &str = r#"{{- if .Values.enabled }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  annotations:
    iam.gke.io/gcp-service-account: checkout@{{ .Values.project }}.iam.gserviceaccount.com
{{- range .Values.roles }}
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata:
  name: {{ $.Release.Name }}-{{ . | lower }}
  labels:
    {{- toYaml $.Values.labels | nindent 4 }}
spec:
  member: serviceAccount:checkout@{{ $.Values.project }}.iam.gserviceaccount.com
  role: roles/{{ . }}
  resourceRef: {kind: Project, external: "projects/{{ $.Values.project }}"}
{{- end }}
{{- end }}
"#;

pub fn chart() -> Folder {
    Folder::with([
        ("charts/shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"),
        (
            "charts/shop/values.yaml",
            "enabled: true\nproject: ''\nlabels: {a: b, c: d}\nroles: [logging.viewer]\n",
        ),
        ("charts/shop/templates/identity.yaml", TEMPLATE),
        ("prod, eu.yaml", "project: acme-prod\nroles: [logging.viewer, pubsub.viewr]\n"),
    ])
}

fn places(report: &Value) -> Vec<String> {
    let findings =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "note");
    findings
        .map(|f| {
            format!("{} {}:{} {}", f["rule"], f["location"]["file"], f["location"]["line"], f["fix"])
                .replace('"', "")
        })
        .collect()
}

fn check(folder: &Folder, args: &[&str], stdin: &str) -> Value {
    run(&mut folder.iamgate_with_tools(&[&["check", "--format", "json"], args].concat()), stdin).json()
}

const AT_THE_VALUES: [&str; 1] = ["unknown-role prod, eu.yaml:2 null"];
const AT_THE_TEMPLATE: [&str; 1] = ["unknown-role charts/shop/templates/identity.yaml:18 null"];

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn values_come_from_flags_settings_or_an_application() {
    let defaults = check(&chart(), &[], "");
    assert!(places(&defaults).is_empty() && defaults["summary"]["resources"] == 2, "{defaults}");
    assert_eq!(places(&check(&chart(), &["--values", "prod, eu.yaml"], "")), AT_THE_VALUES);

    let configured = chart();
    configured.write(".iamgate.yaml", "charts: [{path: charts/shop, values: ['prod, eu.yaml']}]");
    assert_eq!(places(&check(&configured, &[], "")), AT_THE_VALUES);

    let deployed = chart();
    let source = "{path: charts/shop, helm: {valuesObject: {roles: [pubsub.viewr]}, parameters: [{name: project, value: acme-prod}]}}";
    deployed.write("app.yaml", format!("{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: till}}, spec: {{source: {source}}}}}"));
    let report = check(&deployed, &[], "");
    assert_eq!(places(&report), ["unknown-role app.yaml:1 null"]);
    assert!(report.to_string().contains("IAMPolicyMember/till-pubsub.viewr"));
}

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn piped_output_is_attributed_and_a_saved_file_keeps_its_lines() {
    let folder = chart();
    let rendered =
        run(&mut folder.command("helm", &["template", "charts/shop", "--values", "\"prod, eu.yaml\""]), "")
            .stdout;
    assert_eq!(places(&check(&folder, &["-"], &rendered)), AT_THE_TEMPLATE);

    let elsewhere = Folder::with([("saved.yaml", &rendered)]);
    assert!(
        places(&check(&elsewhere, &["-"], &rendered))[0]
            .starts_with("unknown-role shop/templates/identity.yaml:")
    );
    let line = rendered.lines().position(|line| line.contains("roles/pubsub.viewr")).unwrap() + 1;
    assert!(
        places(&check(&elsewhere, &["saved.yaml"], ""))[0]
            .starts_with(&format!("unknown-role saved.yaml:{line} "))
    );
}

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn a_chart_that_cannot_be_rendered_is_unchecked() {
    let folder = chart();
    folder.write("charts/shop/templates/guard.yaml", "{{ required \"name a project\" .Values.project }}");
    folder.write("other.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}");
    assert!(
        check(&folder, &[], "")["summary"]["unchecked"][0]["reason"]
            .as_str()
            .unwrap()
            .contains("name a project")
    );
    assert_eq!(folder.check(&[])["summary"]["unchecked"][0]["reason"], "helm is not installed");
}
