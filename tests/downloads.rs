//! Downloaded modules and built chart dependencies, which no commit holds, in a comparison.

use serde_json::json;

use crate::changes::object;
use crate::real_git::{commit, found, git, iamgate, repository};
use crate::support::{Folder, run};

#[test]
fn a_downloaded_module_serves_a_base_that_asks_for_the_same() {
    let call = |name: &str, version: &str, role: &str| {
        format!(
            "module \"{name}\" {{\n  source = \"acme/access/google\"\n  version = \"{version}\"\n  role = \"roles/{role}\"\n}}\n"
        )
    };
    let outer =
        "variable \"role\" {}\nmodule \"inner\" {\n  source = \"acme/grant/google\"\n  role = var.role\n}\n";
    let inner = "variable \"role\" {}\nresource \"google_project_iam_member\" \"a\" {\n  project = \"acme-media\"\n  role = var.role\n  member = \"group:ops@acme.example\"\n}\n";
    let entry = |key: &str| json!({"Key": key, "Dir": format!(".terraform/modules/{key}")});
    let record = json!({"Modules": [entry("ops"), entry("ops.inner")]}).to_string();
    let folder = Folder::with([
        ("new/main.tf", &*call("ops", "2.0.0", "run.viewer")),
        ("new/.terraform/modules/modules.json", &record),
        ("new/.terraform/modules/ops/main.tf", outer),
        ("new/.terraform/modules/ops.inner/main.tf", inner),
    ]);
    let plan = |old: String| {
        folder.write("old/main.tf", old);
        folder.run(&["plan", "--base", "old", "new"]).stdout
    };
    assert!(plan(call("ops", "2.0.0", "run.viewer")).starts_with("Against old: no object changes"));
    let renamed = plan(call("team", "2.0.0", "browser"));
    assert!(
        renamed.contains("gets roles/run.viewer") && renamed.contains("loses roles/browser"),
        "{renamed}"
    );
    let own = "resource \"google_project_iam_member\" \"b\" {\n  project = \"acme-media\"\n  role = \"roles/browser\"\n  member = \"user:a@acme.example\"\n}\n";
    let upgraded = plan(call("ops", "1.0.0", "run.viewer") + own);
    assert!(upgraded.contains("loses roles/browser"), "{upgraded}");
    assert!(
        upgraded.starts_with("Not compared\n") && upgraded.contains("module `ops` are not downloaded"),
        "{upgraded}"
    );
}

/// A repository whose chart `app` has the dependency `store` from `source`, built and not committed.
fn with_dependency(source: &str) -> Folder {
    let folder = repository();
    let dependencies = json!([{"name": "store", "version": "1.0.0", "repository": source}]);
    let chart = json!({"apiVersion": "v2", "name": "app", "version": "1.0.0", "dependencies": dependencies});
    folder.write(".gitignore", "*.tgz\n");
    folder.write("helm/app/Chart.yaml", chart.to_string());
    folder.write("helm/app/values.yaml", "store: {location: EU}");
    folder.write("helm/store/Chart.yaml", "{apiVersion: v2, name: store, version: 1.0.0}");
    let bucket = object("StorageBucket", "scans", "spec:\n  location: {{ .Values.location }}");
    folder.write("helm/store/templates/a.yaml", bucket);
    build(&folder);
    commit(&folder);
    folder
}

fn build(folder: &Folder) {
    let ran = run(&mut folder.command("helm", &["package", "helm/store", "-d", "helm/app/charts"]), "");
    assert_eq!(ran.status, 0, "{}", ran.stderr);
}

#[test]
#[ignore = "needs git and helm"]
fn a_built_dependency_serves_a_base_that_asks_for_the_same() {
    let folder = with_dependency("https://charts.acme.example");
    let plan = || iamgate(&folder, "", "plan --base HEAD helm/app").stdout;
    assert!(plan().starts_with("Against HEAD: no object changes; 1 unchanged"), "{}", plan());
    folder.write("helm/app/values.yaml", "store: {location: US}");
    assert_eq!(found(&folder, "", "HEAD helm/app"), ["warning: immutable-field-changed"]);

    git(&folder, "checkout -q .");
    folder.write(
        "helm/app/Chart.yaml",
        folder.read("helm/app/Chart.yaml").replace("charts.acme", "mirror.acme"),
    );
    assert!(
        plan().starts_with("Not compared\n") && plan().contains("store 1.0.0 is not built"),
        "{}",
        plan()
    );
    assert!(!plan().contains("Created"));
}

#[test]
#[ignore = "needs git and helm"]
fn a_local_dependency_is_taken_from_the_base() {
    let folder = with_dependency("file://../store");
    assert_eq!(found(&folder, "", "HEAD helm/app"), [""; 0]);
    folder.write("helm/store/templates/a.yaml", object("PubSubTopic", "scans", ""));
    build(&folder);
    assert_eq!(found(&folder, "", "HEAD helm/app"), ["error: resource-deleted"]);
}
