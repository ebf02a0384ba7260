//! The shipped webhook configuration and roles, on a real API server.

use base64::Engine;
use iamgate_core::{Admission, Settings};
use serde_json::{Value, json};

use crate::admission::{audited_rules, doubtful, faulty, shipped_policy};
use crate::support::cluster::{Cluster, open_crd};
use crate::support::server::{Server, create, grant};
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

#[test]
#[ignore = "needs kube-apiserver, etcd and kubectl: run `cargo xtask test`"]
fn the_shipped_roles_allow_each_look_up_and_audit_and_no_key() {
    const IAM: &str = "iam.cnrm.cloud.google.com";
    let plural = |text: &str| text.replace("policys", "policies");
    // The audit scanner drops a policy that names a resource which the cluster lacks. So this cluster has
    // only the kinds that every release serves.
    let catalog = iamgate_catalog::Catalog::default();
    let is_always_served = |name: &&str| {
        let kind = catalog.kind(name).unwrap();
        let served = kind.releases_where(|it| it.group == IAM && it.schema("v1beta1").is_some());
        iamgate_catalog::releases().iter().all(|&release| served.contains(release))
    };
    let kinds: Vec<&str> = catalog.names().filter(is_always_served).collect();
    let cluster = Cluster::start();
    cluster.install(&kinds.iter().map(|kind| plural(&open_crd(IAM, kind, "v1beta1"))).collect::<String>());
    let kubectl = |line: String| cluster.kubectl(&line.split(' ').collect::<Vec<_>>(), "");
    let user = |account: &str| format!("--as system:serviceaccount:kubewarden:{account}");
    let may = |account: &str, verb: &str, resource: &str| {
        kubectl(format!("auth can-i {verb} {resource} --all-namespaces {}", user(account))).status == 0
    };

    assert!(!may("policy-server", "list", "serviceaccounts"));
    let roles = include_str!("../policies/kubewarden/rbac.yaml");
    assert_eq!(cluster.kubectl(&["apply", "-f", "-"], roles).status, 0);
    assert!((0..50).any(|_| may("audit-scanner", "list", "serviceaccounts")));

    let policy = shipped_policy();
    let mut lookups = Vec::new();
    let request = serde_json::from_str(&create(faulty()).to_string()).unwrap();
    Admission::new(Settings::default()).review(&request, |wanted| {
        lookups = wanted.to_vec();
        Vec::new()
    });
    let declared = policy["spec"]["contextAwareResources"].as_array().unwrap();
    assert_eq!(lookups.len(), declared.len());
    for lookup in lookups {
        assert!(declared.contains(&json!({"apiVersion": lookup.api_version, "kind": lookup.kind})));
        let resource = plural(&format!("{}s", lookup.kind.to_lowercase()));
        for verb in ["list", "watch"] {
            assert!(may("policy-server", verb, &resource), "{verb} {resource}");
        }
    }

    let mut audited = 0;
    for rule in audited_rules(&policy["spec"]["rules"]) {
        assert!(rule["operations"].as_array().unwrap().contains(&json!("CREATE")));
        let [group, version] = ["apiGroups", "apiVersions"].map(|field| rule[field][0].as_str().unwrap());
        let root = if group.is_empty() { "/api".into() } else { format!("/apis/{group}") };
        for resource in rule["resources"].as_array().unwrap().iter().filter_map(Value::as_str) {
            let path = format!("{root}/{version}/namespaces/default/{resource}");
            let listed = kubectl(format!("get --raw {path} {}", user("audit-scanner")));
            assert_eq!(listed.status, 0, "{path}: {}", listed.stderr);
            audited += 1;
        }
    }
    // All of those kinds, with ServiceAccounts in place of keys.
    assert_eq!(audited, kinds.len());
    for account in ["policy-server", "audit-scanner"] {
        assert!(!may(account, "list", "iamserviceaccountkeys") && !may(account, "list", "secrets"));
    }
}
