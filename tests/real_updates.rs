//! `change` errors against a real API server's answer to the same updates.

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::{Folder, faults};

/// Has `self == oldSelf` in each position that Config Connector's CRDs do, and with a default.
const CRD: &str = r#"
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: vaults.acme.example}
spec:
  group: acme.example
  scope: Namespaced
  names: {kind: Vault, plural: vaults}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                note: {type: string}
                location: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                tier: {type: string, default: basic, x-kubernetes-validations: [{rule: self == oldSelf}]}
                zones: {type: array, items: {type: string}, x-kubernetes-validations: [{rule: self == oldSelf}]}
                keyRef:
                  type: object
                  properties: {name: {type: string}, external: {type: string}}
                  x-kubernetes-validations: [{rule: self == oldSelf}]
                network:
                  type: object
                  properties:
                    label: {type: string}
                    size: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}
"#;

/// Each spec is updated to each other one, and iamgate must give an error exactly when the server refuses.
fn compare(cluster: &Cluster, flags: &[&str], api_version: &str, kind: &str, specs: &[Value]) {
    let pairs = specs.iter().flat_map(|old| specs.iter().map(move |new| (old, new))).enumerate();
    let object = |at: usize, spec: &Value| {
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": format!("pair-{at}"), "namespace": "default"}, "spec": spec}).to_string() + "\n"
    };
    let (old, new): (String, String) =
        pairs.clone().map(|(at, (old, new))| (object(at, old), object(at, new))).unzip();
    let created = cluster.kubectl(&["apply", "-f", "-"], &old);
    assert_eq!(created.status, 0, "{}", created.stderr);
    let updated = cluster.kubectl(&["apply", "-o", "name", "-f", "-"], &new);
    assert!(updated.status != 0 && !updated.stdout.is_empty(), "{}", updated.stderr);

    let report = Folder::with([("old/a.json", &*old), ("new/a.json", &*new), ("crd.yaml", CRD)])
        .check(&[&["--base", "old", "new"], flags].concat());
    for (at, (old, new)) in pairs {
        let is_refusal = |it: &Value| {
            it["family"] == "change"
                && it["severity"] == "error"
                && it["resource"]["id"] == format!("{kind}/pair-{at}")
        };
        let refused = !updated.stdout.contains(&format!("/pair-{at}\n"));
        assert_eq!(
            report["findings"].as_array().unwrap().iter().any(is_refusal),
            refused,
            "{kind}: {old} to {new}: {:?}",
            faults(&report)
        );
    }
}

/// `spec`, and `spec` with each of `edits`. A null removes a field.
fn variants(spec: Value, edits: &[Value]) -> Vec<Value> {
    let edited = |edit: &Value| {
        let mut fields = spec.as_object().unwrap().clone();
        fields.extend(edit.as_object().unwrap().clone());
        fields.retain(|_, value| !value.is_null());
        Value::Object(fields)
    };
    edits.iter().map(edited).chain([spec.clone()]).collect()
}

#[test]
#[ignore = "needs kube-apiserver, etcd and kubectl"]
fn cel_rules_refuse_what_iamgate_calls_an_error() {
    let cluster = Cluster::start();
    cluster.install(CRD);
    let vault =
        json!({"location": "eu", "zones": ["a", "b"], "keyRef": {"name": "k"}, "network": {"size": 1}});
    let edits = [
        json!({"note": "n", "tier": "basic", "network": {"size": 1, "label": "l"}}),
        json!({"location": "us"}),
        json!({"location": null, "keyRef": null, "network": null}),
        json!({"tier": "gold"}),
        json!({"zones": ["b", "a"]}),
        json!({"keyRef": {"external": "k"}}),
        json!({"network": {"size": 2}}),
    ];
    compare(&cluster, &["--crds", "crd.yaml"], "acme.example/v1", "Vault", &variants(vault, &edits));

    // `.ci/run` has the released CRDs, which the embedded catalog is then held against.
    let Some(releases) = std::env::var_os("IAMGATE_RELEASES") else { return };
    let project = |id: &str| json!({"apiVersion": "resourcemanager.cnrm.cloud.google.com/v1beta1", "kind": "Project", "external": id});
    let kinds = [
        (
            "iam.cnrm.cloud.google.com/v1beta1",
            "IAMPolicyMember",
            json!({"member": "user:a@acme.example", "role": "roles/browser", "resourceRef": project("acme-a")}),
            vec![
                json!({"role": "roles/viewer"}),
                json!({"member": "user:b@acme.example"}),
                json!({"member": null, "memberFrom": {"serviceAccountRef": {"name": "a"}}}),
                json!({"member": null, "memberFrom": {"serviceAccountRef": {"name": "a", "namespace": "default"}}}),
                json!({"condition": {"title": "a", "expression": "true"}}),
                json!({"condition": {"title": "b", "expression": "true"}}),
                json!({"resourceRef": project("acme-b")}),
            ],
        ),
        (
            "iam.cnrm.cloud.google.com/v1beta1",
            "IAMPartialPolicy",
            json!({"resourceRef": project("acme-a")}),
            vec![json!({"resourceRef": project("acme-b")}), json!({"bindings": [{"role": "roles/browser"}]})],
        ),
        (
            "certificatemanager.cnrm.cloud.google.com/v1beta1",
            "CertificateManagerDNSAuthorization",
            json!({"domain": "a.example", "projectRef": {"external": "acme-a"}}),
            vec![
                json!({"domain": "b.example"}),
                json!({"type": "FIXED_RECORD"}),
                json!({"type": "PER_PROJECT_RECORD"}),
                json!({"description": "d"}),
            ],
        ),
    ];
    for (api_version, kind, spec, edits) in kinds {
        cluster.install(&released_crd(releases.as_ref(), kind));
        compare(&cluster, &["--kcc-version", "1.155.1"], api_version, kind, &variants(spec, &edits));
    }
}

fn released_crd(releases: &std::path::Path, kind: &str) -> String {
    let files = std::fs::read_dir(releases.join("1.155.1/crds")).unwrap();
    let mut texts = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    texts.find(|text| text.contains(&format!("\n    kind: {kind}\n"))).unwrap()
}
