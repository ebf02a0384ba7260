//! What `argocd migrate` and `check` make of an Application.

use crate::support::{Folder, Run, run};

/// An Application as it is read from a cluster.
pub const SHOP: &str = "
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: till, namespace: argocd}
spec:
  destination: {name: in-cluster, namespace: shop}
  source:
    repoURL: https://git.example.com/shop/deploy.git
    path: apps/shop
    directory: {recurse: true, jsonnet: {}}
status:
  resources:
    - {version: v1, kind: Namespace, name: shop}
    - {version: v1, kind: ConfigMap, namespace: shop, name: a}
    - {group: batch, version: v1, kind: Job, namespace: shop, name: once, hook: true}
";

const OPTIONS: &str = "directory: {recurse: true, jsonnet: {}}";

fn shop() -> Folder {
    Folder::with([
        ("apps/shop/namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"),
        ("apps/shop/inner/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {b: c}}"),
    ])
}

fn migrate(folder: &Folder, application: &str, args: &[&str]) -> Run {
    run(folder.iamgate(&["argocd", "migrate", "-"]).args(args), application)
}

#[test]
fn migrate_prints_the_source_that_the_manual_shows() {
    let migrated = migrate(&shop(), SHOP, &[]);
    let manual = include_str!("../docs/argocd.md");
    assert!(migrated.status == 0 && migrated.stdout.contains("name: recurse"), "{}", migrated.stderr);
    assert!(
        manual.contains(&migrated.stdout) && manual.contains(&migrated.stderr),
        "{}{}",
        migrated.stderr,
        migrated.stdout
    );
}

#[test]
fn migrate_fails_and_prints_no_source_if_anything_would_be_pruned() {
    for (from, to, pruned) in [
        ("recurse: true", "recurse: false", "ConfigMap shop/a"),
        ("in-cluster, namespace: shop", "in-cluster, namespace: store", "ConfigMap shop/a"),
        ("version: v1, kind: ConfigMap", "group: acme.example, kind: ConfigMap", "ConfigMap shop/a"),
        (", hook: true", "", "Job shop/once"),
    ] {
        let migrated = migrate(&shop(), &SHOP.replace(from, to), &[]);
        assert_eq!((migrated.status, &*migrated.stdout), (1, ""), "{to}");
        assert!(
            migrated.stderr.contains(&format!("would prune {pruned}\nDo not switch: 1 object")),
            "{}",
            migrated.stderr
        );
    }
}

#[test]
fn with_manifests_migrate_also_tells_what_would_change() {
    let folder = shop();
    let tracked = "annotations: {argocd.argoproj.io/tracking-id: till}";
    let manifests = format!(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, namespace: shop, {tracked}}}, data: {{b: c}}}}"
    );
    for (present, changes) in [(manifests.clone(), false), (manifests.replace("b: c", "b: d"), true)] {
        folder.write("now.yaml", present);
        let migrated = migrate(&folder, SHOP, &["--manifests", "now.yaml"]);
        assert!(
            migrated.status == 0 && migrated.stderr.contains("would add Namespace shop"),
            "{}",
            migrated.stderr
        );
        assert_eq!(migrated.stderr.contains("would change ConfigMap shop/a"), changes);
    }
}

#[test]
fn migrate_refuses_what_cannot_be_carried_over_or_compared() {
    for (from, to, cause) in [
        ("jsonnet: {}", "jsonnet: {libs: [vendor]}", "Jsonnet"),
        (OPTIONS, "kustomize: {version: v4.5.7}", "`kustomize.version`"),
        (OPTIONS, "helm: {valueFiles: ['https://acme.example/a.yaml']}", "is a URL"),
        (OPTIONS, "plugin: {name: vault}", "another plugin"),
        (OPTIONS, "chart: redis", "Helm repository"),
        ("  source:", "  sources: [{path: a}, {ref: values}]\n  source:", "several sources"),
        ("apps/shop", "apps/none", "no folder apps/none"),
        ("status:", "other:", "no `status.resources`"),
        ("kind: Application", "kind: ApplicationSet", "one Application"),
    ] {
        let migrated = migrate(&shop(), &SHOP.replace(from, to), &[]);
        assert!(
            migrated.status == 2 && migrated.stdout.is_empty() && migrated.stderr.contains(cause),
            "{cause}: {}",
            migrated.stderr
        );
    }
}

/// An account with an unknown field, so that each unit that holds it shows in a finding.
fn faulty_account(name: &str) -> String {
    format!(
        "apiVersion: iam.cnrm.cloud.google.com/v1beta1\nkind: IAMServiceAccount\nmetadata:\n  name: {name}\nspec:\n  displayNam: a\n"
    )
}

/// The number of objects that `check` gives the Application, if its source has `options`.
fn deployed(folder: &Folder, options: &str) -> usize {
    folder.write("application.yaml", SHOP.replace(OPTIONS, options));
    let report = run(&mut folder.iamgate_with_tools(&["check", "--format", "json"]), "").json();
    let findings = report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "unknown-field");
    let occurrences = findings.flat_map(|finding| finding["affects"].as_array().unwrap());
    occurrences.filter(|it| it["deployer"] == "Application/till").count()
}

#[test]
fn check_picks_an_applications_files_as_the_plugin_does() {
    let folder = Folder::with([
        ("apps/shop/kustomization.yaml", "resources: [listed.yaml]".into()),
        ("apps/shop/listed.yaml", faulty_account("listed-account")),
        ("apps/shop/old.yaml", faulty_account("top-account")),
        ("apps/shop/inner/old.yaml", faulty_account("inner-account")),
    ]);
    for (options, objects) in [
        ("directory: {recurse: false}", 1),
        ("directory: {recurse: true}", 3),
        ("directory: {recurse: true, exclude: '**/old.yaml'}", 2),
        ("directory: {include: '*.yaml'}", 2),
        ("plugin: {name: iamgate, parameters: [{name: recurse, string: 'true'}]}", 3),
    ] {
        assert_eq!(deployed(&folder, options), objects, "{options}");
    }
    folder.write("apps/shop/.argocd-source-till.yaml", "directory: {exclude: 'l*'}");
    assert_eq!(deployed(&folder, "directory: {recurse: true}"), 2);

    assert_eq!(deployed(&folder, "helm: {releaseName: a}"), 0);
    assert!(folder.run(&["check"]).stdout.contains("a source has only one renderer"));
}

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn check_expands_an_applications_variables_and_globs() {
    let template = format!(
        "{{{{ range .Values.accounts }}}}\n---\n{}{{{{ end }}}}",
        faulty_account("{{ . }}-{{ $.Values.owner }}")
    );
    let folder = Folder::with([
        ("apps/shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}"),
        ("apps/shop/templates/a.yaml", &template),
        ("apps/shop/envs/till/a.yaml", "accounts: [first, second]"),
    ]);
    let options = "helm: {valueFiles: ['envs/$ARGOCD_APP_NAME/**/*.yaml'], parameters: [{name: owner, value: $ARGOCD_APP_NAMESPACE}]}";
    assert_eq!(deployed(&folder, options), 2);
    let report = run(&mut folder.iamgate_with_tools(&["check", "--format", "json"]), "").stdout;
    assert!(report.contains("first-shop"), "{report}");
}
