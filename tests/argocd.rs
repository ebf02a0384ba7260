//! The Argo CD plugin, and the manifests that install it.

use serde_json::{Value, json};

use crate::support::cluster::{Cluster, open_crd};
use crate::support::{Folder, Run, documents, repository, run};

const BUNDLE: &str = include_str!("data/bundle.yaml");

fn render(args: &[&str], text: &str) -> Run {
    run(Folder::empty().iamgate(&["render", "-"]).args(args), text)
}

fn faulty() -> String {
    BUNDLE.replace("  role:", "  rol:")
}

/// Checks that `printed` is the bundle, with the waves that `render` gives it.
fn assert_is_ordered(printed: &Run) {
    let sorted = |run: &Run| {
        let mut objects = documents(&run.stdout);
        objects.sort_by_key(|object| object["kind"].to_string());
        objects
    };
    assert!(printed.stdout.contains("sync-wave"), "{}", printed.stderr);
    assert_eq!(sorted(printed), sorted(&render(&["--orderer", "argocd"], BUNDLE)));
}

/// Runs the plugin as Argo CD would for the Application `till` at `path`.
fn generate(folder: &Folder, path: &str, parameters: Value, args: &[&str]) -> Run {
    let environment = [
        ("NAME", "till"),
        ("NAMESPACE", "shop"),
        ("SOURCE_PATH", path),
        ("PARAMETERS", &parameters.to_string()),
    ];
    let mut plugin = folder.iamgate_with_tools(&[&["argocd", "generate"], args].concat());
    plugin.envs(environment.map(|(name, value)| (format!("ARGOCD_APP_{name}"), value)));
    run(plugin.env("KUBE_VERSION", "1.34").current_dir(folder.path(path)), "")
}

fn strings(pairs: &[(&str, &str)]) -> Value {
    pairs.iter().map(|(name, value)| json!({"name": name, "string": value})).collect()
}

#[test]
fn the_plugin_picks_files_as_a_directory_source_does() {
    let map = |name: &str| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n");
    let folder = Folder::with([
        ("app/a.yaml", map("a")),
        ("app/.b.yml", map("b")),
        ("app/c.YAML", map("c")),
        ("app/d.yaml", map("d") + "# +argocd:skip-file-rendering\n"),
        ("app/values.yaml", "replicas: {{ x }}\n".into()),
        ("app/inner/e.yaml", map("e")),
        ("app/inner/old/f.yaml", map("f")),
    ]);
    let names = |parameters| {
        documents(&generate(&folder, "app", parameters, &[]).stdout)
            .iter()
            .map(|object| object["metadata"]["name"].as_str().unwrap().to_owned())
            .collect::<String>()
    };
    assert_eq!(names(Value::Null), "ba");
    assert_eq!(names(strings(&[("recurse", "true")])), "baef");
    assert_eq!(
        names(strings(&[("recurse", "true"), ("include", "{a.yaml,inner/*}"), ("exclude", "*/old/*")])),
        "ae"
    );
    assert!(
        generate(&folder, "app", strings(&[("recurs", "true")]), &[])
            .stderr
            .contains("did you mean `recurse`")
    );
    assert!(generate(&folder, "app", strings(&[("include", "none")]), &[]).stderr.contains("allowEmpty"));
}

#[test]
fn the_plugins_refusal_is_one_readable_line_and_the_operator_has_the_last_word() {
    let folder = Folder::with([("apps/shop/a.yaml", faulty())]);
    let refused = generate(&folder, "apps/shop", Value::Null, &[]);
    assert_eq!((refused.status, &*refused.stdout), (1, ""));
    insta::assert_snapshot!(refused.stderr);

    folder.write(".iamgate.yaml", "overrides: [{paths: [apps], rules: {unknown-field: warning}}]");
    folder.write("operator.yaml", "rules: {schema: error}");
    assert_eq!(generate(&folder, "apps/shop", Value::Null, &[]).status, 0);
    assert_eq!(generate(&folder, "apps/shop", Value::Null, &["--config", "../../operator.yaml"]).status, 1);
    assert_eq!(generate(&folder, "apps/shop", strings(&[("reportOnly", "true")]), &["--enforce"]).status, 1);
}

#[test]
fn warnings_can_be_annotations_but_never_on_a_key() {
    let key = "---\napiVersion: iam.cnrm.cloud.google.com/v1beta1\nkind: IAMServiceAccountKey\nmetadata: {name: k}\nspec: {serviceAccountRef: {name: checkout}}\n";
    let folder = Folder::with([("app/a.yaml", BUNDLE.replace("[shop/", "[store/") + key)]);
    let parameters = strings(&[("annotateWarnings", "true"), ("reportOnly", "true")]);
    let objects = documents(&generate(&folder, "app", parameters, &[]).stdout);
    let warned: Vec<&Value> = objects
        .iter()
        .filter(|object| object["metadata"]["annotations"]["iamgate/warnings"].is_string())
        .map(|object| &object["kind"])
        .collect();
    assert_eq!(warned, ["IAMPolicyMember"]);
}

#[test]
#[ignore = "needs kustomize and helm: run `cargo xtask test`"]
fn overlays_and_charts_go_through_the_real_programs() {
    let folder = crate::real_helm::chart();
    folder.write("base/a.yaml", BUNDLE);
    folder.write("base/kustomization.yaml", "resources: [a.yaml]");
    folder.write("prod/kustomization.yaml", "resources: [../base]");
    assert_is_ordered(&generate(&folder, "prod", Value::Null, &[]));
    assert_is_ordered(&run(&mut folder.iamgate_with_tools(&["render", "prod", "--orderer", "argocd"]), ""));
    assert!(folder.run(&["render", "prod"]).stderr.contains("neither kustomize nor kubectl"));
    folder.write("base/a.yaml", faulty());
    assert!(generate(&folder, "prod", Value::Null, &[]).stderr.contains("base/a.yaml:22:"));

    let parameters = json!([{"name": "valueFiles", "array": ["/prod, eu.yaml"]}, {"name": "helmParameters", "map": {"roles": "{browser}"}}]);
    let chart = generate(&folder, "charts/shop", parameters, &[]);
    assert!(
        chart.stdout.contains("name: till-browser") && chart.stdout.contains("projects/acme-prod"),
        "{}",
        chart.stderr
    );
    let outside = Folder::with([("secret.yaml", "project: a")]);
    let escaping = json!([{"name": "valueFiles", "array": [format!("../../../..{}", outside.path("secret.yaml").display())]}]);
    assert!(generate(&folder, "charts/shop", escaping, &[]).stderr.contains("in the repository"));
}

/// The parts of Argo CD's installation that the component builds on.
const ARGO_CD: &str = "
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: argocd-repo-server}
spec:
  selector: {matchLabels: {app: repo}}
  template:
    metadata: {labels: {app: repo}}
    spec:
      containers: [{name: argocd-repo-server, image: argocd}]
      volumes: [{name: var-files, emptyDir: {}}, {name: plugins, emptyDir: {}}]
";

#[test]
#[ignore = "needs kube-apiserver, etcd, kubectl and kustomize: run `cargo xtask test`"]
fn rendered_output_and_the_shipped_manifests_apply_to_a_real_api_server() {
    let cluster = Cluster::start();
    let iam = ["IAMServiceAccount", "IAMPolicyMember"]
        .map(|kind| open_crd("iam.cnrm.cloud.google.com", kind, "v1beta1"));
    cluster.install(&(iam.concat() + &open_crd("argoproj.io", "Application", "v1alpha1")));
    let apply = |text: &str| cluster.kubectl(&["apply", "--validate=strict", "-f", "-"], text);
    assert!(apply(&BUNDLE.replace("shop", "unordered")).stderr.contains("not found"));
    for orderer in ["kubectl", "argocd", "configsync"] {
        let applied = apply(&render(&["--orderer", orderer], BUNDLE).stdout);
        assert_eq!((applied.status, applied.stdout.lines().count()), (0, 6), "{}", applied.stderr);
    }

    let folder = Folder::with([
        ("argo.yaml", ARGO_CD),
        ("namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: argocd}}"),
    ]);
    for (path, text) in policies() {
        folder.write(&path, text);
    }
    let resources = "[namespace.yaml, argo.yaml, argocd/example/application.yaml, kustomize/iamgate.yaml]";
    folder.write(
        "kustomization.yaml",
        format!("{{namespace: argocd, resources: {resources}, components: [argocd]}}"),
    );
    let built = run(&mut folder.iamgate_with_tools(&["render", "--complete", "--fail-on", "warning"]), "");
    let applied = apply(&built.stdout);
    assert!(
        applied.status == 0
            && applied.stdout.contains("configmap/iamgate-plugin-")
            && built.stdout.contains("status.name"),
        "{}{}",
        built.stderr,
        applied.stderr
    );
}

fn policies() -> Vec<(String, String)> {
    let root = repository().join("policies");
    let files = ignore::Walk::new(&root)
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "yaml"));
    files
        .map(|path| {
            (
                path.strip_prefix(&root).unwrap().to_str().unwrap().into(),
                std::fs::read_to_string(&path).unwrap(),
            )
        })
        .collect()
}

#[test]
fn the_shipped_plugin_runs_the_example_application() {
    let shipped: std::collections::BTreeMap<String, String> = policies().into_iter().collect();
    assert!(shipped.values().all(|text| !documents(text).is_empty()));
    let read = |path: &str| documents(&shipped[path]).remove(0);
    let (plugin, source) = (
        read("argocd/plugin.yaml")["spec"].take(),
        read("argocd/example/application.yaml")["spec"]["source"].take(),
    );
    assert!(
        plugin["discover"].is_null()
            && shipped["argocd/sidecar.yaml"].contains(plugin["generate"]["command"][4].as_str().unwrap())
    );

    let folder = Folder::with([
        ("apps/checkout/inner/a.yaml", BUNDLE),
        ("operator.yaml", &shipped["argocd/settings.yaml"]),
    ]);
    let generated = generate(
        &folder,
        source["path"].as_str().unwrap(),
        source["plugin"]["parameters"].clone(),
        &["--config", "../../operator.yaml"],
    );
    assert_is_ordered(&generated);
    let announce: Vec<&str> = plugin["parameters"]["dynamic"]["command"]
        .as_array()
        .unwrap()
        .iter()
        .skip(1)
        .filter_map(Value::as_str)
        .collect();
    assert!(
        folder
            .run(&announce)
            .json()
            .as_array()
            .unwrap()
            .iter()
            .any(|parameter| parameter["name"] == "valueFiles" && parameter["collectionType"] == "array")
    );
}
