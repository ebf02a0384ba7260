//! Each folder of the table, rendered by the repo-server itself and through the plugin.

use serde_json::{Value, json};

use super::application::APPLICATIONS;
use super::http::{ARGOCD, KUBERNETES, wait_for};
use super::installation::{Installation, object};
use super::repository::Repository;
use crate::argocd_table::{CASES, Case, MULTIPLE_SOURCES, NAME, NAMESPACE, Outcome, PATH};

/// The objects, or the refusal.
type Rendered = Result<Vec<Value>, String>;

/// Returns the names of the cases that fail. They run one by one, since they share an Application's name.
pub fn compare(installation: &Installation, wanted: &str) -> Vec<String> {
    let mut failed = Vec::new();
    for case in CASES.iter().filter(|case| case.name.contains(wanted)) {
        let (own, plugin) = render_both_ways(installation, case);
        let own_has = |expected: &[&str]| own.as_ref().is_ok_and(|objects| names(objects) == expected);
        let plugin_says = |cause: &str| plugin.as_ref().is_err_and(|refusal| refusal.contains(cause));
        let is_right = match case.outcome {
            Outcome::Same(expected) => own_has(expected) && plugin == own,
            Outcome::Refused(cause) => plugin_says(cause),
            Outcome::RefusedByArgoCd(expected) => own_has(expected) && plugin_says(MULTIPLE_SOURCES),
        };
        if !is_right {
            eprintln!("=== {} failed.\nArgo CD: {}\nplugin:  {}", case.name, json!(own), json!(plugin));
            failed.push(case.name.into());
        }
    }
    failed
}

fn render_both_ways(installation: &Installation, case: &Case) -> (Rendered, Rendered) {
    let repository = Repository::create();
    let revision = repository.commit(case.files());
    let render_with = |mut source: Value| {
        source["repoURL"] = json!(repository.url());
        source["targetRevision"] = json!(revision);
        source["path"] = json!(PATH);
        render(case, &source)
    };
    let plugin = |name: &str| json!({"plugin": {"name": name, "parameters": case.parameters()}});

    if case.build_options.is_empty() {
        return (render_with(case.source()), render_with(plugin("iamgate")));
    }
    let _server = installation.plugin_server(case.name, &["--kustomize-build-options", case.build_options]);
    set_build_options(case.build_options);
    let own = render_with(case.source());
    set_build_options("");
    (own, render_with(plugin(case.name)))
}

/// Sets `kustomize.buildOptions`, for Argo CD's own renderer.
fn set_build_options(options: &str) {
    let patch = json!({"data": {"kustomize.buildOptions": options}});
    KUBERNETES.patch("/api/v1/namespaces/argocd/configmaps/argocd-cm", &patch).unwrap();
    wait_for("Argo CD to read its settings", || {
        let settings = ARGOCD.get("/api/v1/settings")?;
        let present = settings["kustomizeOptions"]["BuildOptions"].as_str().unwrap_or_default();
        if present == options { Ok(()) } else { Err(settings.to_string()) }
    });
}

/// What `argocd app manifests` gives for an Application with this source.
fn render(case: &Case, source: &Value) -> Rendered {
    let mut application = object("argoproj.io/v1alpha1", "Application", NAME);
    application["metadata"]["annotations"] = json!({
        "argocd.argoproj.io/skip-reconcile": "true",
        "argocd.argoproj.io/manifest-generate-paths": case.generate_paths,
    });
    application["spec"] = json!({"project": "default", "source": source, "destination": {"name": "test", "namespace": NAMESPACE}});
    // Argo CD's API drops empty options, as its controller would.
    let created = ARGOCD.create("/api/v1/applications?validate=false", &application);
    // Argo CD's API answers from a cache, which may still hold the previous Application of this name.
    wait_for("Argo CD to see the Application", || {
        let cached = ARGOCD.get(&format!("/api/v1/applications?name={NAME}"))?;
        let is_new = cached["items"][0]["metadata"]["uid"] == created["metadata"]["uid"];
        if is_new { Ok(()) } else { Err(cached.to_string()) }
    });
    let reply = ARGOCD.get(&format!("/api/v1/applications/{NAME}/manifests"));
    KUBERNETES.delete(&format!("{APPLICATIONS}/{NAME}"));

    let mut objects = Vec::new();
    for manifest in reply?["manifests"].as_array().into_iter().flatten() {
        let mut object: Value = serde_json::from_str(manifest.as_str().unwrap()).unwrap();
        if let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
            annotations.remove("argocd.argoproj.io/sync-wave");
        }
        objects.push(object);
    }
    objects.sort_by_key(Value::to_string);
    Ok(objects)
}

fn names(objects: &[Value]) -> Vec<&str> {
    let mut names: Vec<&str> =
        objects.iter().map(|object| object["metadata"]["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    names
}
