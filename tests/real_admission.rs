//! The shipped webhook configuration, between a real API server and `iamgate serve`.

use base64::Engine;
use serde_json::{Value, json};

use crate::admission::{doubtful, faulty};
use crate::support::cluster::{Cluster, open_crd};
use crate::support::server::{Server, grant};
use crate::support::{Folder, documents, repository, run};

#[test]
#[ignore = "needs kube-apiserver, etcd, kubectl and kustomize: run `cargo xtask test`"]
fn a_real_api_server_calls_the_webhook() {
    let cluster = Cluster::start();
    let crds = [
        ("iam.cnrm.cloud.google.com", "IAMPolicyMember", "v1beta1"),
        ("cert-manager.io", "Issuer", "v1"),
        ("cert-manager.io", "Certificate", "v1"),
        ("policies.kubewarden.io", "ClusterAdmissionPolicy", "v1"),
        ("policies.kyverno.io", "ValidatingPolicy", "v1"),
        ("kyverno.io", "ClusterPolicy", "v1"),
    ];
    cluster.install(&crds.map(|(group, kind, version)| open_crd(group, kind, version)).concat());
    let kubectl = |line: &str, object: &Value| {
        cluster.kubectl(&line.split(' ').collect::<Vec<_>>(), &object.to_string())
    };
    let succeeds = |line: &str, object: &Value| {
        let done = kubectl(line, object);
        assert_eq!(done.status, 0, "{line}: {}", done.stderr);
        done
    };
    let named = |name: &str, mut object: Value| {
        object["metadata"]["name"] = json!(name);
        object
    };
    succeeds("create namespace shop", &Value::Null);
    let mut old = named("old", faulty());
    old["metadata"]["finalizers"] = json!(["cnrm.cloud.google.com/finalizer"]);
    succeeds("apply -f -", &old);

    // Every shipped manifest is valid, and the pod meets the restricted standard or there would be a warning.
    let policies = repository().join("policies");
    for folder in ["kubewarden", "kyverno"] {
        succeeds(&format!("apply --dry-run=server -f {}", policies.join(folder).display()), &Value::Null);
    }
    let built = run(
        Folder::empty().iamgate_with_tools(&["render", "--fail-on", "warning"]).arg(policies.join("webhook")),
        "",
    );
    let mut objects = documents(&built.stdout);
    let server = Server::start(&json!({}), &[]);
    let webhook = objects.iter_mut().find_map(|object| object.get_mut("webhooks")).expect(&built.stderr);
    let authority = base64::engine::general_purpose::STANDARD.encode(&server.certificate);
    webhook[0]["clientConfig"] =
        json!({"url": format!("https://{}/validate", server.address), "caBundle": authority});
    webhook[0]["timeoutSeconds"] = json!(30);
    let applied = succeeds("apply -f -", &json!({"apiVersion": "v1", "kind": "List", "items": objects}));
    assert!(!applied.stderr.contains("PodSecurity"), "{}", applied.stderr);
    let is_in_force = || kubectl("apply --dry-run=server -f -", &faulty()).status != 0;
    assert!((0..200).any(|_| is_in_force()));

    let denied = kubectl("apply -f -", &faulty());
    assert!(
        denied.stderr.contains("(Forbidden)")
            && denied.stderr.contains("denied the request: [invalid-member]"),
        "{}",
        denied.stderr
    );
    assert!(
        succeeds("apply -f -", &named("doubtful", doubtful())).stderr.starts_with("Warning: [unknown-role]")
    );

    let uid = || succeeds("get -f - -o jsonpath={.metadata.uid}", &faulty()).stdout;
    succeeds("apply -f -", &grant("group:shop@example.com", "roles/viewer"));
    let before = uid();
    assert!(kubectl("apply --force -f -", &faulty()).stderr.contains("denied the request"));
    assert_eq!(uid(), before);

    assert!(succeeds("label -f - team=shop", &old).stderr.contains("Warning: [invalid-member]"));
    succeeds("delete --wait=false -f -", &old);
    succeeds(r#"patch -f - --type merge -p {"metadata":{"finalizers":null}}"#, &old);
    assert!(kubectl("get -f -", &old).stderr.contains("NotFound"));

    let mut account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "a", "annotations": {"iam.gke.io/gcp-service-account": "a"}}});
    assert!(kubectl("apply -n shop -f -", &account).stderr.contains("[invalid-account-annotation]"));

    // An outage stops what the webhook covers, and nothing else.
    drop(server);
    assert!(kubectl("apply -f -", &named("new", doubtful())).stderr.contains("failed calling webhook"));
    succeeds("apply -n kube-system -f -", &account);
    account["metadata"]["annotations"] = Value::Null;
    succeeds("create -n shop -f -", &account);
    succeeds("create configmap -n shop unrelated", &Value::Null);
    succeeds("rollout restart -n iamgate deployment/iamgate", &Value::Null);
    succeeds("delete -f -", &faulty());
}
