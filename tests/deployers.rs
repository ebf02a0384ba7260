//! What a change to a deployer deletes, and where following deployers stops.

use crate::support::{Folder, faults};

const BUCKET: &str = "apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata: {name: receipts, annotations: {cnrm.cloud.google.com/project-id: acme-prod}}
";
const OTHER: &str = "{apiVersion: v1, kind: Namespace, metadata: {name: other}}";
const FINALIZER: &str = "finalizers: [resources-finalizer.argocd.argoproj.io]";
const PRUNES: &str = "syncPolicy: {automated: {prune: true}}";

fn application(name: &str, path: &str, metadata: &str, spec: &str) -> String {
    format!(
        "{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: {name}, {metadata}}}, spec: {{source: {{path: {path}}}, {spec}}}}}"
    )
}

fn kustomization(path: &str, spec: &str) -> String {
    format!(
        "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: shop}}, spec: {{path: {path}, {spec}}}}}"
    )
}

fn set(generator: &str, spec: &str) -> String {
    let template = "{metadata: {name: '{{app}}'}, spec: {source: {path: '{{app}}'}}}";
    format!(
        "{{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {{name: all}}, spec: {{generators: [{generator}], template: {template}, {spec}}}}}"
    )
}

/// The faults of a change to the deployers. The folders `shop` and `other` stay as they are.
fn change(before: &[(&str, String)], after: &[(&str, String)]) -> Vec<String> {
    let folder = Folder::empty();
    for (revision, files) in [("old", before), ("new", after)] {
        folder.write(&format!("{revision}/shop/bucket.yaml"), BUCKET);
        folder.write(&format!("{revision}/other/namespace.yaml"), OTHER);
        files.iter().for_each(|(path, text)| folder.write(&format!("{revision}/{path}"), text));
    }
    faults(&folder.check(&["new", "--base", "old"]))
}

const DELETED: [&str; 1] = ["error: resource-deleted"];
const MAY_BE_DELETED: [&str; 1] = ["warning: resource-deleted"];
const KEPT: [&str; 0] = [];

#[test]
fn an_application_deletes_its_objects_only_with_the_finalizer() {
    assert_eq!(change(&[("a.yaml", application("shop", "shop", FINALIZER, ""))], &[]), DELETED);
    assert_eq!(change(&[("a.yaml", application("shop", "shop", "", PRUNES))], &[]), KEPT);
}

#[test]
fn a_new_path_or_name_lets_go_of_the_old_objects() {
    let before = [("a.yaml", application("shop", "shop", FINALIZER, PRUNES))];
    assert_eq!(change(&before, &[("a.yaml", application("shop", "other", FINALIZER, PRUNES))]), DELETED);
    assert_eq!(
        change(&before, &[("a.yaml", application("store", "shop", FINALIZER, PRUNES))]),
        MAY_BE_DELETED
    );
    assert_eq!(change(&before, &[("moved/b.yaml", before[0].1.clone())]), KEPT);
}

#[test]
fn a_child_goes_as_its_parent_says() {
    let child = ("apps/shop.yaml", application("shop", "shop", FINALIZER, ""));
    let stays = ("apps/namespace.yaml", OTHER.replace("other", "apps"));
    let parent = |metadata, spec| ("root.yaml", application("root", "apps", metadata, spec));
    for (spec, expected) in [(PRUNES, DELETED), ("", MAY_BE_DELETED)] {
        assert_eq!(
            change(&[parent("", spec), child.clone(), stays.clone()], &[parent("", spec), stays.clone()]),
            expected
        );
    }
    assert_eq!(change(&[parent(FINALIZER, ""), child.clone()], std::slice::from_ref(&child)), DELETED);
    assert_eq!(change(&[parent("", ""), child.clone()], std::slice::from_ref(&child)), KEPT);
}

#[test]
fn a_deployer_that_its_kustomization_drops_is_gone() {
    let child = ("apps/shop.yaml", application("shop", "shop", FINALIZER, ""));
    let listing = |files: &str| ("apps/kustomization.yaml", format!("resources: [{files}]"));
    assert_eq!(change(&[listing("shop.yaml"), child.clone()], &[listing(""), child]), DELETED);
}

#[test]
fn a_generator_that_loses_an_element_deletes_unless_told_not_to() {
    let with =
        |elements: &str, spec| [("set.yaml", set(&format!("{{list: {{elements: [{elements}]}}}}"), spec))];
    for (spec, expected) in [
        ("", &DELETED[..]),
        ("syncPolicy: {preserveResourcesOnDeletion: true}", &KEPT),
        ("syncPolicy: {applicationsSync: create-update}", &KEPT),
    ] {
        assert_eq!(
            change(&with("{app: shop}, {app: other}", spec), &with("{app: other}", spec)),
            expected,
            "{spec}"
        );
    }
    // What a set that cannot be expanded would generate is not known.
    let unknown = change(&with("{app: shop}", ""), &[("set.yaml", set("{plugin: {}}", ""))]);
    assert!(!unknown.iter().any(|fault| fault.contains("resource-deleted")), "{unknown:?}");
}

#[test]
fn flux_deletes_as_its_prune_settings_say() {
    for (spec, expected) in [
        ("prune: true", &DELETED[..]),
        ("prune: false", &KEPT),
        ("prune: false, deletionPolicy: Delete", &DELETED),
        ("prune: true, deletionPolicy: Orphan", &KEPT),
        ("prune: true, suspend: true", &KEPT),
    ] {
        assert_eq!(change(&[("flux.yaml", kustomization("shop", spec))], &[]), expected, "{spec}");
    }
    let moved = |spec| {
        change(&[("flux.yaml", kustomization("shop", spec))], &[("flux.yaml", kustomization("other", spec))])
    };
    assert_eq!((moved("prune: true"), moved("prune: false").len()), (DELETED.map(String::from).into(), 0));
}

#[test]
fn deployers_that_apply_each_other_are_followed_once() {
    let folder = Folder::with([
        ("a/b.yaml", application("b", "b", "", "")),
        ("b/a.yaml", application("a", "a", "", "")),
        ("b/bucket.yaml", BUCKET.into()),
    ]);
    let report = folder.check(&[]);
    assert_eq!((faults(&report).len(), report["summary"]["resources"].as_u64()), (0, Some(3)));
}

#[test]
fn a_generator_past_the_limit_is_refused() {
    let list = |key: &str| {
        format!(
            "{{list: {{elements: [{}]}}}}",
            Vec::from_iter((0..101).map(|n| format!("{{{key}: n{n}}}"))).join(", ")
        )
    };
    let folder = Folder::with([(
        "set.yaml",
        set(&format!("{{matrix: {{generators: [{}, {}]}}}}", list("app"), list("env")), ""),
    )]);
    let report = folder.check(&[]);
    assert_eq!(faults(&report), ["error: not-checked"]);
    assert!(report["findings"][0]["message"].as_str().unwrap().ends_with("more than 10000 Applications"));
}

#[test]
fn a_patch_on_a_remote_base_is_judged_only_for_what_it_sets() {
    let patches = "resources: [https://example.invalid/install.yaml]
helmCharts:
  - name: cert-manager
    repo: https://charts.example.com
    valuesInline: {serviceAccount: {annotations: {iam.gke.io/gcp-service-account: certificates}}}
patches:
  - target: {kind: ServiceAccount, name: till}
    patch: '[{op: add, path: /metadata/annotations/iam.gke.io~1gcp-service-account, value: till}]'
  - patch: |
      apiVersion: iam.cnrm.cloud.google.com/v1beta1
      kind: IAMPolicyMember
      metadata: {name: orders}
      spec: {role: roles/pubsub.viewr}
";
    assert_eq!(
        crate::support::placed_faults(&Folder::with([("kustomization.yaml", patches)]).check(&[])),
        [
            "kustomization.yaml:1 warning: not-checked",
            "kustomization.yaml:5 error: invalid-account-annotation",
            "kustomization.yaml:8 error: invalid-account-annotation",
            "kustomization.yaml:13 warning: unknown-role",
        ]
    );
}
