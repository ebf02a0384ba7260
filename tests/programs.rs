//! What is said when Helm or kustomize fails: the cause, and none of the values that they quote.

use serde_json::json;

use crate::changes::object;
use crate::support::{Folder, run};

/// Every secret here has one of these in it. The last is the first in base64.
const PLANTED: [&str; 5] = ["PLANTED", "planted", "908172", "80 76 65 78", "UExBTlRFR"];

fn assert_tells_only(output: &str, cause: &str) {
    assert!(
        output.contains(cause) && !PLANTED.iter().any(|secret| output.contains(secret)),
        "{cause}: {output}"
    );
}

/// What the Argo CD plugin says of `folder`.
fn generate(folder: &Folder, parameters: serde_json::Value) -> String {
    let mut plugin = folder.iamgate_with_tools(&["argocd", "generate"]);
    let ran = run(plugin.env("ARGOCD_APP_PARAMETERS", parameters.to_string()), "");
    assert!(ran.status != 0 && ran.stdout.is_empty(), "{}", ran.stdout);
    ran.stderr
}

fn chart(action: &str, values: &str) -> Folder {
    let template = object("Secret", "login", &format!("stringData:\n  a: {{{{ {action} }}}}"))
        + &object("IAMServiceAccount", "checkout", "");
    Folder::with([
        ("Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}"),
        ("values.yaml", values),
        ("templates/a.yaml", &template),
    ])
}

#[test]
#[ignore = "needs Helm: run `cargo xtask test`"]
fn helm_quotes_no_value() {
    for (action, value, cause) in [
        (
            ".Values.a",
            "*planted",
            "shop/templates/a.yaml: error converting YAML to JSON: yaml: unknown anchor",
        ),
        (".Values.a", "!!int plan`ted planted", "cannot decode !!str *** as a !!int"),
        (".Values.a", "{{planted}}", "invalid map key"),
        (".Values.a", "[planted", "line 7: did not find expected ',' or ']'"),
        (
            "required \"db.password: set it, see 'Logins'\" .Values.b",
            "planted",
            "a.yaml:8:8): db.password: set it, see 'Logins'",
        ),
        (
            "fail (printf \"\\n\\nToo short: %s (%s)\" .Values.a (b64enc .Values.a))",
            "PLANTED",
            "Too short: *** (***",
        ),
        ("fail (cat \"bad\" (upper .Values.a))", "planted", "bad ***"),
        ("range .Values.a }}{{ end", "planted", "<.Values.a>: range can't iterate over"),
        ("b64enc .Values", "planted", "wrong type for value; expected string"),
        (".Values.b.c", "planted", "<.Values.b.c>: nil pointer evaluating"),
        ("include \"shop.name\" .", "planted", "no template \"shop.name\""),
        ("include .Values.a .", "planted", "no template ***"),
        ("nothing 1", "planted", "function \"nothing\" not defined"),
        ("tpl .Values.a .", "a \"planted\" {{ planted }}", "cannot parse template"),
        ("tpl .Values.a .", "planted {{ .planted.planted }}", "error calling tpl"),
        ("semverCompare .Values.a \"1\"", "planted", "error calling semverCompare"),
        ("mustRegexMatch .Values.a \"a\"", "`planted`(planted", "missing closing )"),
        ("mustToDate \"2006\" (b64dec .Values.a)", "UExBTlRFRA==", "parsing time"),
        ("eq .Values .Values", "planted", "non-comparable type"),
    ] {
        let values = json!({"a": value}).to_string();
        assert_tells_only(&generate(&chart(action, &values), json!([])), cause);
        assert_tells_only(
            &generate(&chart(action, ""), json!([{"name": "values", "string": values}])),
            cause,
        );
    }

    let folder = chart(".Values.a", "a: '*PLANTED'");
    for command in [&["check", "--verbose", "--notes"][..], &["check", "--format", "json"], &["render"]] {
        folder.write("account.yaml", object("IAMServiceAccount", "reports", ""));
        let ran = run(&mut folder.iamgate_with_tools(command), "");
        assert_tells_only(&(ran.stdout + &ran.stderr), "unknown anchor");
    }
    let set = |value: &str| json!([{"name": "helmParameters", "map": {"a": value}}]);
    assert_tells_only(&generate(&chart("fail (cat \"bad\" .Values.a)", ""), set("908172")), "bad ***");
    assert_tells_only(&generate(&chart("1", ""), set("{a},planted,{b}")), "failed parsing --set data");
    assert_tells_only(&generate(&chart("1", "a: *planted"), json!([])), "values.yaml");

    let folder = chart("1", "{a: \"it's planted\", b: 908172, c: planted}");
    let schema = json!({"required": ["host"], "properties": {"a": {"pattern": "^a$"}, "b": {"maximum": 3}, "c": {"enum": ["x", "y"]}}});
    folder.write("values.schema.json", schema.to_string());
    for cause in ["host", "^a$"] {
        assert_tells_only(&generate(&folder, json!([])).replace(',', ""), cause);
    }
    folder.write(
        "Chart.yaml",
        "{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: redis, version: 1.0.0}]}",
    );
    assert_tells_only(&generate(&folder, json!([])), "missing in charts/ directory: redis");
}

#[test]
#[ignore = "needs Helm: run `cargo xtask test`"]
fn a_packed_dependency_keeps_its_message() {
    let dependency = chart("fail (cat \"Choose another word than\" .Values.a)", "a: planted");
    let folder = Folder::with([("Chart.yaml", "{apiVersion: v2, name: all, version: 1.0.0}")]);
    let mut package = dependency.command("helm", &["package", ".", "--destination"]);
    assert_eq!(run(package.arg(folder.path("charts")), "").status, 0);
    assert_tells_only(&generate(&folder, json!([])), "Choose another word than ***");
}

#[test]
#[ignore = "needs kustomize: run `cargo xtask test`"]
fn kustomize_quotes_no_value() {
    let secret = |value: &str| object("Secret", "login", &format!("stringData:\n  a: {value}")).into_bytes();
    let generator = |source: &str| format!("secretGenerator: [{{name: db, {source}}}]\n");
    let copy = |options: &str, field: &str| {
        format!(
            "resources: [a]\n{}replacements:\n- source: {{name: db, fieldPath: data.a, options: {{{options}}}}}\n  \
             targets: [{{select: {{name: login}}, fieldPaths: [{field}]}}]",
            generator("literals: [a=PLANTED]")
        )
    };
    let listed = || "resources: [a]\n".to_owned();
    let patch = |text: &str| format!("resources: [a]\npatches: [{{patch: \"{text}\"}}]");
    for (kustomization, file, cause) in [
        (generator("literals: ['a=planted]: b', planted]"), vec![], "literal is invalid, expected key=value"),
        (
            generator("envs: [a]"),
            b"a=PLANTED\xff\n".to_vec(),
            "env source files: [a]: a line has invalid utf8",
        ),
        (generator("envs: [a]"), b"planted\nplanted\n".to_vec(), "db illegally repeats the key"),
        (generator("envs: [a=planted]"), vec![], "no such file"),
        (generator("files: [key.json]"), vec![], "key.json': no such file"),
        ("resources: [gone.yaml]".into(), vec![], "gone.yaml': no such file"),
        (listed(), secret("*planted"), "from 'a': MalformedYAMLError: yaml: unknown anchor"),
        (listed(), secret("!!int planted"), "cannot decode"),
        (listed(), secret("{{planted}}"), "invalid map key"),
        (listed(), secret("planted\n  a: planted"), "line 8: mapping key \"a\" already defined"),
        (listed(), secret("a\n--- planted"), "invalid document separator"),
        (
            listed(),
            b"{kind: Secret, metadata: {annotations: {a: planted}}}".to_vec(),
            "missing metadata.name",
        ),
        (patch("stringData: {a: planted`: planted}\\n\\nb: planted"), secret("a"), "PatchTransformer"),
        (
            patch(
                "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: media}, stringData: [planted]}",
            ),
            secret("a"),
            "wrong node kind",
        ),
        ("patchesStrategicMerge: ['stringData: {a: planted}']".into(), vec![], "no such file"),
        ("helmCharts: [{name: a, valuesInline: {a: planted}}]".into(), vec![], "must specify --enable-helm"),
        (copy("delimiter: /, index: 4", "stringData.a"), secret("a"), "options.index 4 is out of bounds"),
        (copy("", "stringData.a"), secret("1"), "cannot decode"),
        (copy("", "stringData.a.b"), secret("planted"), "unable to find field \"stringData.a.b\""),
    ] {
        let folder = Folder::with([("kustomization.yaml", kustomization.into_bytes()), ("a", file)]);
        assert_tells_only(&generate(&folder, json!([])), cause);
    }
}

#[test]
fn a_time_limit_is_honoured_or_refused() {
    let folder = Folder::empty();
    let with = |limit: &str| run(folder.iamgate(&["rules"]).env("IAMGATE_TIMEOUT", limit), "");
    for limit in ["90", "0.5", "90s", "2m", "99999999999999"] {
        assert_eq!(with(limit).status, 0, "{limit}");
    }
    for limit in ["", "0", "0s", "-5", "soon", "inf", "NaN"] {
        let ran = with(limit);
        assert!(
            ran.status == 2 && ran.stderr.contains("IAMGATE_TIMEOUT must be a positive number"),
            "{limit}"
        );
    }
}

#[cfg(unix)]
#[test]
fn only_a_program_that_ran_to_its_end_has_failed() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::with([("Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")]);
    let render = |limit| {
        run(folder.iamgate(&["render"]).env("PATH", folder.path("bin")).env("IAMGATE_TIMEOUT", limit), "")
            .stderr
    };
    assert_tells_only(&render("1m"), "helm is not installed");
    for (body, mode, limit, message) in [
        ("exit 3", 0o755, "1m", "helm failed: exit status: 3"),
        (
            "echo 'Error: \"planted\" at https://a:planted@b is new' >&2; exit 1",
            0o755,
            "1m",
            "helm failed: *** at https://a:*******@b is new",
        ),
        ("exec /bin/sleep 600", 0o755, "200ms", "helm did not finish: no answer in 0.2 s"),
        ("exit 0", 0o644, "1m", "helm did not finish: Permission denied"),
    ] {
        folder.write("bin/helm", format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(folder.path("bin/helm"), PermissionsExt::from_mode(mode)).unwrap();
        assert_tells_only(&render(limit), message);
    }
}
