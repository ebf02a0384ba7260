//! Flux Kustomizations, built by the real `flux` and by iamgate.
//!
//! Every ServiceAccount has a bad annotation, so iamgate's findings list each one that it built.

use std::collections::BTreeSet;

use crate::support::{Folder, documents, run};

fn account(name: &str, more: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n  annotations:\n    iam.gke.io/gcp-service-account: nobody\n{more}---\n"
    )
}

const RENAME: &str =
    "patches: [{target: {name: till}, patch: '- {op: replace, path: /metadata/name, value: desk}'}]";

fn compare(options: &str, files: &[(&str, String)], count: usize) {
    let folder = Folder::with(files.iter().map(|(path, text)| (path, text)));
    let spec = format!(
        "interval: 1h, path: ./app, prune: true, sourceRef: {{kind: GitRepository, name: flux-system}}, {options}"
    );
    folder.write("flux.yaml", format!("apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: app, namespace: flux-system}}\nspec: {{{spec}}}\n"));

    let report = folder.check(&[]);
    let findings =
        report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "invalid-account-annotation");
    let occurrences = findings
        .flat_map(|it| it["affects"].as_array().unwrap())
        .filter(|it| it["deployer"] == "Kustomization/app");
    let ours: BTreeSet<String> = occurrences
        .map(|it| format!("{} {}", it["resource"]["namespace"], it["resource"]["id"].as_str().unwrap()))
        .collect();

    let arguments =
        ["build", "kustomization", "app", "--path", "app", "--kustomization-file", "flux.yaml", "--dry-run"];
    let flux = run(folder.command("flux", &arguments).env("KUBECONFIG", folder.path("none")), "");
    assert_eq!(flux.status, 0, "{}", flux.stderr);
    let built = documents(&flux.stdout).into_iter().map(|it| it["metadata"].clone());
    let theirs: BTreeSet<String> = built
        .map(|it| format!("{} ServiceAccount/{}", it["namespace"], it["name"].as_str().unwrap()))
        .collect();
    assert_eq!((&ours, ours.len()), (&theirs, count), "{options}");
}

#[test]
#[ignore = "needs flux: run `cargo xtask test`"]
fn options_edit_the_kustomization_in_place() {
    let files = [
        (
            "app/kustomization.yaml",
            "namePrefix: own-\nnameSuffix: -own\nnamespace: own\nresources: [a.yaml]\n".into(),
        ),
        ("app/a.yaml", account("till", "")),
        (
            "extra/kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [b.yaml]\n".into(),
        ),
        ("extra/b.yaml", account("extra", "")),
    ];
    compare("namePrefix: new-", &files, 1);
    compare("targetNamespace: shop, nameSuffix: -new, components: [../extra]", &files, 2);
    compare(RENAME, &files, 1);
}

#[test]
#[ignore = "needs flux: run `cargo xtask test`"]
fn a_folder_with_no_kustomization_gives_all_below_it() {
    let files = [
        ("app/a.yaml", account("till", "  namespace: stated\n")),
        ("app/deep/er/b.yml", account("deep", "")),
        ("app/unit/kustomization.yaml", "namePrefix: unit-\nresources: [c.yaml]\n".into()),
        ("app/unit/c.yaml", account("listed", "")),
        ("app/unit/unlisted.yaml", account("unlisted", "")),
    ];
    compare("", &files, 3);
    compare(&format!("targetNamespace: shop, namePrefix: all-, {RENAME}"), &files, 3);
}

#[test]
#[ignore = "needs flux: run `cargo xtask test`"]
fn variables_are_substituted_as_flux_does() {
    let names = [
        "a-${ENV}",
        "b-${NONE:=fall}-${ENV:-other}-${NONE=x}",
        "c-${NONE:=${ENV}}-${EMPTY:=empty}",
        "d-$ENV-$${ENV}",
        "e-${ENV^^}-${ENV:0:4}-${ENV#prod}-${ENV%-eu}-${ENV/eu/us}",
        "${QUOTED}",
    ];
    let exempt = account("f-${ENV}", "    kustomize.toolkit.fluxcd.io/substitute: disabled\n");
    let files = [("app/a.yaml", names.map(|name| account(name, "  namespace: ${ENV}\n")).concat() + &exempt)];
    compare(r#"postBuild: {substitute: {ENV: prod-eu, EMPTY: '', QUOTED: '"quoted"'}}"#, &files, 7);
    compare("postBuild: {substitute: {}}", &files, 7);
}
