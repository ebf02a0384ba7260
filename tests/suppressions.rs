//! Which text is a suppression, and which only looks like one.

use crate::changes::object;
use crate::support::{Folder, faults, run};

const GRANT: &str = "resource \"google_project_iam_member\" \"a\" {\n  project = \"acme\"\n  member = \"group:a@acme.example\"\n";

fn found(name: &str, text: &str) -> Vec<String> {
    let report = Folder::with([(name, text)]).check(&[name]);
    let rules =
        report["findings"].as_array().unwrap().iter().map(|finding| finding["rule"].as_str().unwrap());
    rules
        .filter(|rule| {
            rule.contains("suppression")
                || ["invalid-metadata", "invalid-syntax", "unknown-role"].contains(rule)
        })
        .map(String::from)
        .collect()
}

#[test]
fn text_in_a_string_is_no_comment() {
    for rest in [
        "  labels: {a: 1, b: ''}\n  annotations: {a: 'see # iamgate: ignore[nothing]'}",
        "  annotations: {a: \"é # iamgate: ignore[basic-role] unused\"}\n  labels: {a: 1}",
        "  annotations:\n    a: |\n      # iamgate: ignore[invalid-metadata] an example\n  labels: {a: 1}",
        "  annotations:\n    a: \"one\n      # iamgate: ignore[invalid-metadata] two\"\n  labels: {a: 1}",
    ] {
        assert_eq!(found("a.yaml", &object("ServiceAccount", "a", rest)), ["invalid-metadata"], "{rest}");
    }
    for string in [
        "\"see # iamgate: ignore[nothing]\"",
        "\"${1} // iamgate: ignore[basic-role] unused\"",
        "<<-EOT\n    # iamgate: ignore[nothing]\n    ${1}\n    # iamgate: ignore[unknown-role] an example\n  EOT",
    ] {
        let text = format!("{GRANT}  etag = {string}\n  role = \"roles/storage.objectVeiwer\"\n}}\n");
        assert_eq!(found("main.tf", &text), ["unknown-role"], "{string}");
    }
}

#[test]
fn a_comment_beside_a_string_still_counts() {
    let comment = "# iamgate: ignore[invalid-metadata] it is rewritten";
    for rest in [
        format!("  labels: {{a: 1, b: c}} {comment}"),
        format!("  annotations:\n    a: |\n      {comment}\n  {comment}\n  labels: {{a: 1}}"),
        format!("  labels:\n    a: | {comment}\n      not a label"),
        "  labels: {a: b}} # iamgate: ignore[invalid-syntax] a scaffold".into(),
    ] {
        assert_eq!(found("a.yaml", &object("ServiceAccount", "a", &rest)), [""; 0], "{rest}");
    }
    let text = format!(
        "{GRANT}  role = \"roles/storage.objectVeiwer\" // iamgate: ignore[unknown-role] it is new\n}}\n"
    );
    assert_eq!(found("main.tf", &text), [""; 0]);

    let patch = format!(
        "resources: [a.yaml]\npatches:\n- patch: |-\n    apiVersion: v1\n    kind: ServiceAccount\n    metadata:\n      name: a\n      namespace: media\n      labels: {{a: 1}} {comment}\n"
    );
    let report = Folder::with([("a.yaml", object("ServiceAccount", "a", "")), ("kustomization.yaml", patch)])
        .check(&[]);
    assert_eq!((faults(&report), &report["summary"]["suppressed"]), (vec![], &1.into()));
}

#[test]
fn a_template_has_both_comments_and_strings() {
    let body = "  labels: {a: 1} # iamgate: ignore[invalid-metadata] it is rewritten\n  annotations:\n    a: |\n      # iamgate: ignore[nothing]";
    let template = format!(
        "{{{{- if .Values.on }}}}\n{}{{{{- end }}}}\n",
        &object("ServiceAccount", "{{ .Values.name }}", body)[4..]
    );
    let folder = Folder::with([("shop/templates/a.yaml", template)]);
    let rendered =
        format!("---\n# Source: shop/templates/a.yaml\n{}", &object("ServiceAccount", "a", body)[4..]);
    let report = run(&mut folder.iamgate(&["check", "--format", "json", "-"]), rendered).json();
    assert_eq!((faults(&report), &report["summary"]["suppressed"]), (vec![], &1.into()), "{report:#}");
}
