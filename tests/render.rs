//! `render`, `graph --order`, `fn` and `argocd`.

use serde_json::{Value, json};

use crate::support::cluster::{Cluster, open_crd};
use crate::support::{Folder, Run, documents, repository, run};

const BUNDLE: &str = include_str!("data/bundle.yaml");
const WAVE: &str = "argocd.argoproj.io/sync-wave";

fn render(args: &[&str], text: &str) -> Run {
    run(Folder::empty().iamgate(&["render", "-"]).args(args), text)
}

fn faulty() -> String {
    BUNDLE.replace("  role:", "  rol:")
}

/// `Kind=wave` for each object.
fn waves(objects: &[Value]) -> String {
    let wave = |object: &Value| {
        format!("{}={}", object["kind"], object["metadata"]["annotations"][WAVE])
            .replace('"', "")
            .replace("=null", "")
    };
    let mut waves: Vec<String> = objects.iter().map(wave).collect();
    waves.sort();
    waves.join(" ")
}

const ORDERED: &str =
    "ConfigMap Deployment IAMPolicyMember=-1 IAMServiceAccount=-2 Namespace=-3 ServiceAccount=-1";

#[test]
fn each_deployer_gets_its_own_kind_of_order() {
    insta::assert_snapshot!("argocd", render(&["--orderer", "argocd"], BUNDLE).stdout);
    insta::assert_snapshot!("kpt", render(&["--orderer", "kpt", "--format", "json"], BUNDLE).stdout);
    let kinds: Vec<Value> =
        documents(&render(&[], BUNDLE).stdout).iter().map(|object| object["kind"].clone()).collect();
    assert_eq!(
        kinds,
        ["Namespace", "IAMServiceAccount", "IAMPolicyMember", "ServiceAccount", "Deployment", "ConfigMap"]
    );
    assert_eq!(documents(&render(&["--orderer", "argocd", "--no-order"], BUNDLE).stdout), documents(BUNDLE));
}

#[test]
fn graph_shows_the_stages_and_why() {
    let folder = Folder::with([("a.yaml", BUNDLE)]);
    insta::assert_snapshot!(
        ["tree", "mermaid"]
            .map(|format| folder.run(&["graph", "--order", "--orderer", "argocd", "--format", format]).stdout)
            .join("\n")
    );
}

#[test]
fn it_prints_all_or_nothing() {
    let refused = render(&[], &faulty());
    assert!(
        refused.status == 1 && refused.stdout.is_empty() && refused.stderr.contains("did you mean `role`")
    );
    let passed = render(&["--report-only"], &faulty());
    assert!(
        passed.status == 0 && documents(&passed.stdout).len() == 6 && passed.stderr.contains("unknown-field")
    );

    for lossy in [
        "---\nkind: [\n",
        "---\n# iamgate: ignore[not-an-object] no matter\nname: a\n",
        "...\nkind: Secret\n",
    ] {
        let run = render(&["--report-only"], &format!("{BUNDLE}{lossy}"));
        assert!(run.status == 1 && run.stdout.is_empty() && !run.stderr.is_empty(), "{lossy}");
    }
    assert_eq!(render(&[], "# nothing\n").status, 2);
    let folder = Folder::with([("a.yaml", BUNDLE), ("inner/kustomization.yaml", "resources: []")]);
    assert!(folder.run(&["render"]).stderr.contains("by its own folder"));
}

#[test]
fn the_users_waves_are_constraints_and_a_contradiction_is_explained() {
    let place = |text: &str, before: &str, wave: &str| {
        text.replace(before, &format!("  annotations: {{{WAVE}: \"{wave}\"}}\n{before}"))
    };
    let early_binding = place(BUNDLE, "spec:\n  member:", "-5");
    assert!(
        waves(&documents(&render(&[], &early_binding).stdout))
            .contains("IAMPolicyMember=-5 IAMServiceAccount=-6")
    );

    let contradiction = render(&[], &place(&early_binding, "---\napiVersion: v1\nkind: ConfigMap", "1"));
    assert!(
        contradiction.stdout.is_empty() && contradiction.stderr.contains("never gets past wave -5"),
        "{}",
        contradiction.stderr
    );
}

#[test]
fn local_configuration_and_odd_strings_pass_through_unchanged() {
    let data = json!({"yes": "no", "a": "0777", "<<": "1_000", "b": "é\u{85}\u{2028}\n\t\"\\/", "c": "2030-01-02", "": "~"});
    let metadata = json!({"name": "Any Name", "annotations": {"config.kubernetes.io/local-config": "true"}});
    let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data, "more": [[], {}, [[1.5, null]]]});
    assert_eq!(documents(&render(&[], &object.to_string()).stdout), [object]);
}

fn resource_list(items: &str, config: &str) -> String {
    let items: String =
        items.split("---\n").map(|item| format!("- {}\n", item.trim_end().replace('\n', "\n  "))).collect();
    format!(
        "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n{items}functionConfig: {{data: {config}}}\n"
    )
}

#[test]
fn the_function_orders_keeps_comments_and_needs_no_arguments() {
    let ordered = run(&mut Folder::empty().iamgate(&[]), resource_list(BUNDLE, "{orderer: argocd}"));
    assert_eq!(
        (ordered.status, waves(documents(&ordered.stdout)[0]["items"].as_array().unwrap())),
        (0, ORDERED.into())
    );
    assert!(ordered.stdout.contains("# the binding"));
}

#[test]
fn the_function_always_echoes_its_items() {
    let path = "  name: checkout-pods\n  annotations: {internal.config.kubernetes.io/path: iam.yaml, internal.config.kubernetes.io/index: '1'}\n";
    let items = faulty().replace("  name: checkout-pods\n", path);
    let refused = run(&mut Folder::empty().iamgate(&["fn"]), resource_list(&items, "{}"));
    let list = &documents(&refused.stdout)[0];
    assert!(
        refused.status == 1
            && refused.stderr.contains("unknown-field")
            && list["items"] == json!(documents(&items))
    );
    insta::assert_snapshot!(format!(
        "{:#}",
        list["results"].as_array().unwrap().iter().find(|result| result["severity"] == "error").unwrap()
    ));

    let input = resource_list(BUNDLE, "{ordrer: kpt}");
    let misconfigured = run(&mut Folder::empty().iamgate(&["fn"]), &input);
    assert!(
        misconfigured.status == 2
            && misconfigured.stdout == input
            && misconfigured.stderr.contains("did you mean `orderer`")
    );
    let empty = run(
        &mut Folder::empty().iamgate(&["fn"]),
        "{apiVersion: config.kubernetes.io/v1, kind: ResourceList, items: []}",
    );
    assert_eq!((empty.status, &documents(&empty.stdout)[0]["items"]), (0, &json!([])));
}

#[test]
#[ignore = "needs kustomize: run `cargo xtask test`"]
fn the_function_runs_under_the_real_kustomize() {
    let transformer = std::fs::read_to_string(repository().join("policies/kustomize/iamgate.yaml")).unwrap();
    let build = |bundle: &str| {
        let folder = Folder::with([
            ("a.yaml", bundle),
            ("iamgate.yaml", &transformer),
            ("kustomization.yaml", "{resources: [a.yaml], transformers: [iamgate.yaml]}"),
        ]);
        let ours = std::path::Path::new(env!("CARGO_BIN_EXE_iamgate")).parent().unwrap().to_owned();
        let path = std::env::join_paths(
            [ours].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())),
        )
        .unwrap();
        run(
            folder
                .command("kustomize", &["build", "--enable-alpha-plugins", "--enable-exec"])
                .env("PATH", path),
            "",
        )
    };
    let built = build(BUNDLE);
    assert_eq!(waves(&documents(&built.stdout)), ORDERED, "{}", built.stderr);
    let refused = build(&faulty());
    assert!(
        refused.status != 0 && refused.stdout.is_empty() && refused.stderr.contains("did you mean `role`")
    );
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
    assert_eq!(waves(&documents(&generate(&folder, "prod", Value::Null, &[]).stdout)), ORDERED);
    assert_eq!(
        waves(&documents(
            &run(&mut folder.iamgate_with_tools(&["render", "prod", "--orderer", "argocd"]), "").stdout
        )),
        ORDERED
    );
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
    assert_eq!(waves(&documents(&generated.stdout)), ORDERED);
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
