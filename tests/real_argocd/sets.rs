//! Each ApplicationSet of the table, expanded by Argo CD and by iamgate.
//!
//! Each Application hands a remote chart a ServiceAccount with a bad annotation, and with the text under test for its
//! name. So iamgate's one finding lists every Application that it generated.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::http::ARGOCD;
use super::repository::Repository;
use crate::support::documents;

struct Set {
    name: &'static str,
    is_go: bool,
    /// `URL` stands for the repository's.
    generators: &'static str,
    application: &'static str,
    probe: &'static str,
    /// More fields of the spec.
    rest: &'static str,
    /// How many Applications there are. With none, both must refuse the set.
    count: usize,
}

const fn set(
    name: &'static str,
    is_go: bool,
    generators: &'static str,
    application: &'static str,
    probe: &'static str,
    count: usize,
) -> Set {
    Set { name, is_go, generators, application, probe, rest: "{}", count }
}

const FILES: [(&str, &str); 8] = [
    ("apps/Mail_Room/values.yaml", "{}"),
    ("apps/till/values.yaml", "{}"),
    ("apps/till/deep/values.yaml", "{}"),
    ("apps/.hidden/values.yaml", "{}"),
    ("envs/dev/config.json", r#"{"env": {"name": "dev", "size": 2}, "teams": ["a", "b"]}"#),
    ("envs/eu/prod/config.json", r#"{"env": {"name": "prod", "size": 5}, "teams": ["c"]}"#),
    ("lists/all.yaml", "- {team: red, tier: gold}\n- {team: blue, tier: tin}\n"),
    // The cluster that the installation has.
    (
        "cluster.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: cluster, labels: {argocd.argoproj.io/secret-type: cluster}}, stringData: {name: test, server: 'https://test'}}",
    ),
];

#[rustfmt::skip]
const SETS: &[Set] = &[
    set("list", false, "[{list: {elements: [{a: x, values: {v: one}}, {a: z, values: {v: two}}]}}]", "{{a}}", "{{ values.v }}-{{other}}", 2),
    set("list-of-numbers", false, "[{list: {elements: [{a: 1}]}}]", "{{a}}", "p", 0),
    set("elements-yaml", true, "[{list: {elements: [{a: x}], elementsYaml: '[{a: z}]'}}]", "{{.a}}", "{{.b}}", 2),
    set("directories", false, "[{git: {repoURL: URL, revision: HEAD, directories: [{path: 'apps/*'}]}}]", "{{path.basenameNormalized}}", "{{path}}|{{path[0]}}|{{path.basename}}", 2),
    set("directories-excluded", true, "[{git: {repoURL: URL, revision: HEAD, pathParamPrefix: p, directories: [{path: 'apps/M*', exclude: true}, {path: 'apps/*'}, {path: 'apps/**/*'}]}}]", "{{.p.path.basename}}", "{{index .p.path.segments 1}}|{{.p.path.path}}", 2),
    set("files", false, "[{git: {repoURL: URL, revision: HEAD, files: [{path: 'envs/*.json'}], values: {v: 'v{{env.size}}'}}}]", "{{env.name}}", "{{teams.0}}|{{path}}|{{path.filename}}|{{values.v}}", 2),
    set("files-excluded", true, "[{git: {repoURL: URL, revision: HEAD, files: [{path: 'envs/**/config.json'}, {path: 'envs/dev/*', exclude: true}]}}]", "{{.env.name}}", "{{.env.size}}|{{.path.filenameNormalized}}|{{join \"+\" .teams}}", 1),
    set("file-of-a-list", true, "[{git: {repoURL: URL, revision: HEAD, files: [{path: lists/all.yaml}]}, selector: {matchExpressions: [{key: tier, operator: NotIn, values: [tin]}]}}]", "{{.team}}", "{{.tier}}", 1),
    set("clusters", true, "[{clusters: {values: {v: '{{.name}}!'}}}]", "{{.nameNormalized}}", "{{.values.v}}", 2),
    set("clusters-selected", false, "[{clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}}]", "{{name}}", "{{metadata.labels.argocd.argoproj.io/secret-type}}", 1),
    set("matrix", true, "[{matrix: {generators: [{list: {elements: [{d: apps, k: first}, {d: envs, k: first}]}}, {git: {repoURL: URL, revision: HEAD, directories: [{path: '{{.d}}/*'}]}}]}}]", "{{.d}}-{{.path.basenameNormalized}}", "{{.k}}", 4),
    set("matrix-first-wins", true, "[{matrix: {generators: [{list: {elements: [{k: first, m: {a: a}}]}}, {list: {elements: [{k: second, m: {b: b}}]}}]}}]", "app", "{{.k}}{{.m.a}}{{.m.b}}", 1),
    set("matrix-clash", false, "[{matrix: {generators: [{list: {elements: [{k: first}]}}, {list: {elements: [{k: second}]}}]}}]", "app", "p", 0),
    set("matrix-of-a-file", true, "[{matrix: {generators: [{git: {repoURL: URL, revision: HEAD, files: [{path: envs/dev/config.json}]}}, {list: {elements: [], elementsYaml: '[{{range .teams}}{t: {{.}}},{{end}}]'}}]}}]", "{{.t}}", "{{.env.name}}", 2),
    set("merge", false, "[{merge: {mergeKeys: [k], generators: [{list: {elements: [{k: a, v: old}, {k: b, v: old}]}}, {list: {elements: [{k: b, v: new}, {k: c, v: new}]}}]}}]", "{{k}}", "{{v}}", 2),
    set("merge-repeats", false, "[{merge: {mergeKeys: [k], generators: [{list: {elements: [{k: a}, {k: a}]}}, {list: {elements: [{k: a}]}}]}}]", "{{k}}", "p", 0),
    set("own-template", false, "[{list: {elements: [{a: x}], template: {metadata: {name: 'own-{{a}}'}, spec: {project: '', destination: {}}}}}, {list: {elements: [{a: z}]}}]", "{{a}}", "p", 2),
    set("text-functions", true, "[{list: {elements: [{a: My_App.Name}]}}]", "{{normalize .a}}", r#"{{.a | lower | replace "_" "-" | trunc 6}}|{{trunc -4 .a}}|{{trimSuffix ".Name" .a | upper}}|{{quote .a}}|{{splitList "." .a | last}}|{{(split "_" .a)._0}}|{{regexReplaceAll "[A-Z]" .a "${0}x"}}|{{printf "%s/%d" .a 3}}|{{b64enc .a}}"#, 1),
    set("data-functions", true, "[{list: {elements: [{m: {k: v, l: [1, 2]}}]}}]", "app", r#"{{default "d" .none}}|{{dig "m" "x" "fall" .}}|{{hasKey .m "k"}}|{{toJson .m}}|{{ternary "y" "n" (eq .m.k "v")}}|{{coalesce .none .m.k}}|{{get .m "z"}}|{{has "a" (list "a")}}|{{(fromYaml "a: b").a}}"#, 1),
    Set { rest: "{goTemplateOptions: [missingkey=error]}", ..set("missing-key", true, "[{list: {elements: [{a: x}]}}]", "{{.a}}", "{{.b}}", 0) },
    Set {
        rest: r#"{templatePatch: "{{if .big}}\nspec: {destination: {namespace: big-{{.a}}}}\n{{else}}\nspec: {}\n{{end}}"}"#,
        ..set("patch", true, "[{list: {elements: [{a: x, big: true}, {a: z}]}}]", "{{.a}}", "p", 2)
    },
];

/// Returns the names of the sets on which the two differ.
pub fn compare(wanted: &str) -> Vec<String> {
    let repository = Repository::create();
    repository.commit(FILES);
    let mut failed = Vec::new();
    for set in SETS.iter().filter(|set| set.name.contains(wanted)) {
        let object = set.object(&repository.url());
        let reply = ARGOCD.post("/api/v1/applicationsets/generate", &json!({"applicationSet": object}));
        let theirs: BTreeSet<String> =
            reply.iter().flat_map(|it| it["applications"].as_array()).flatten().map(describe).collect();

        repository.0.write("set.json", object.to_string());
        let report = repository.0.check(&[]);
        let findings = report["findings"].as_array().unwrap().iter();
        let occurrences = findings
            .filter(|it| it["rule"] == "invalid-account-annotation")
            .flat_map(|it| it["affects"].as_array().unwrap());
        let ours: BTreeSet<String> = occurrences
            .map(|it| line(&it["deployer"], &it["resource"]["namespace"], &it["resource"]["id"]))
            .collect();
        let is_refused = report["summary"]["uncheckedUnits"] != 0;
        if ours != theirs || ours.len() != set.count || is_refused != reply.is_err() {
            eprintln!(
                "=== {} failed.\nArgo CD: {theirs:?} {:?}\niamgate: {ours:?} {}",
                set.name,
                reply.err(),
                report["summary"]["unchecked"]
            );
            failed.push(set.name.into());
        }
    }
    failed
}

impl Set {
    fn object(&self, url: &str) -> Value {
        let account =
            json!({"name": self.probe, "annotations": {"iam.gke.io/gcp-service-account": "nobody"}});
        let source = json!({"repoURL": "https://charts.example.com", "chart": "probe", "targetRevision": "1.0.0", "helm": {"valuesObject": {"serviceAccount": account}}});
        let mut spec = documents(self.rest).remove(0);
        spec["goTemplate"] = json!(self.is_go);
        spec["generators"] = documents(&self.generators.replace("URL,", &format!("'{url}',"))).remove(0);
        spec["template"] = json!({
            "metadata": {"name": self.application},
            "spec": {"project": "default", "source": source, "destination": {"name": "test", "namespace": "shop"}},
        });
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": self.name, "namespace": "argocd"}, "spec": spec})
    }
}

fn describe(application: &Value) -> String {
    let account = &application["spec"]["source"]["helm"]["valuesObject"]["serviceAccount"]["name"];
    line(&application["metadata"]["name"], &application["spec"]["destination"]["namespace"], account)
}

fn line(application: &Value, namespace: &Value, account: &Value) -> String {
    let [application, namespace, account] = [application, namespace, account].map(|it| it.as_str().unwrap());
    format!(
        "{} {namespace} {}",
        application.trim_start_matches("Application/"),
        account.trim_start_matches("ServiceAccount/")
    )
}
