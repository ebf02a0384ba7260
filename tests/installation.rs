//! The installed release, and the policy targets that depend on it.

use serde_json::json;

use crate::support::{Folder, faults};

/// The release that is taken from objects of these kinds and annotations, each in a file of its own.
fn installed(objects: &[(&str, &str)]) -> Option<String> {
    let file = |(at, (kind, annotation)): (usize, &(&str, &str))| {
        let api_version = match *kind {
            "Namespace" => "v1",
            "CustomResourceDefinition" => "apiextensions.k8s.io/v1",
            _ => "apps/v1",
        };
        let metadata = format!("{{name: part-{at}, annotations: {{cnrm.cloud.google.com/{annotation}}}}}");
        (format!("{at}.yaml"), format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {metadata}\n"))
    };
    let report = Folder::with(objects.iter().enumerate().map(file)).check(&[]);
    report["summary"]["installedVersion"].as_str().map(String::from)
}

#[test]
fn the_weightiest_witness_gives_the_release_in_any_order() {
    let ranked = [
        ("StatefulSet", "operator-version: 1.134.0"),
        ("Deployment", "version: 1.133.0"),
        ("CustomResourceDefinition", "operator-version: 1.131.0"),
        ("CustomResourceDefinition", "version: 1.140.0"),
    ];
    for first in 0..ranked.len() {
        let mut objects = ranked[first..].to_vec();
        let expected = objects[0].1.split(' ').nth(1);
        assert_eq!(installed(&objects).as_deref(), expected);
        objects.reverse();
        assert_eq!(installed(&objects).as_deref(), expected);
    }
}

#[test]
fn only_a_dispute_among_the_weightiest_leaves_the_release_unknown() {
    let [older, old] = ["version: 1.110.0", "version: 1.120.1"].map(|it| ("CustomResourceDefinition", it));
    let [dev, prod] = ["version: 1.133.0", "version: 1.134.0"].map(|it| ("Namespace", it));
    assert_eq!(installed(&[older, prod, old]).as_deref(), Some("1.134.0"));
    assert_eq!(installed(&[dev, prod, old]), None);
}

#[test]
fn each_policy_kind_takes_a_billing_account_and_an_organization_in_every_release() {
    let billing = json!({"apiVersion": "billing.cnrm.cloud.google.com/v1beta1", "kind": "BillingAccount", "external": "012345-6789AB-CDEF01"});
    let organization = json!({"apiVersion": "resourcemanager.cnrm.cloud.google.com/v1beta1", "kind": "Organization", "external": "4711"});
    let (role, member) = ("roles/billing.user", "group:buyers@example.com");
    let condition = json!({"title": "t", "expression": "true"});
    let policies = [
        ("IAMPolicyMember", json!({"role": role, "member": member, "condition": condition})),
        (
            "IAMPartialPolicy",
            json!({"bindings": [{"role": role, "members": [{"member": member}], "condition": condition}]}),
        ),
        ("IAMPolicy", json!({"bindings": [{"role": role, "members": [member], "condition": condition}]})),
    ];
    for release in ["1.90.0", "1.134.0", "1.135.0", "1.155.1"] {
        let check = |kind: &str, spec: &serde_json::Value, target: &serde_json::Value| {
            let mut object = json!({"apiVersion": "iam.cnrm.cloud.google.com/v1beta1", "kind": kind, "metadata": {"name": "buyers"}, "spec": spec});
            object["spec"]["resourceRef"] = target.clone();
            let mut found =
                faults(&Folder::with([("a.json", object.to_string())]).check(&["--kcc-version", release]));
            found.retain(|fault| fault != "warning: authoritative-policy");
            found.join(", ")
        };
        for (kind, spec) in &policies {
            assert_eq!(check(kind, spec, &billing), "", "{kind} in {release}");
            assert_eq!(check(kind, spec, &organization), "", "{kind} in {release}");
        }
        let audit = json!({"service": "allServices", "auditLogConfigs": [{"logType": "DATA_READ"}]});
        assert_eq!(check("IAMAuditConfig", &audit, &organization), "");
        assert_eq!(check("IAMAuditConfig", &audit, &billing), "error: unsupported-iam-feature");

        // From 1.135 there is a CRD, at a version that the policy kinds do not take and yet default to.
        let (kind, spec) = &policies[0];
        let mut target = billing.clone();
        target["apiVersion"] = "billing.cnrm.cloud.google.com/v1alpha1".into();
        assert_eq!(check(kind, spec, &target), "error: invalid-reference");
        target.as_object_mut().unwrap().remove("apiVersion");
        let has_crd = matches!(release, "1.135.0" | "1.155.1");
        assert_eq!(check(kind, spec, &target), if has_crd { "warning: invalid-reference" } else { "" });
    }
}
