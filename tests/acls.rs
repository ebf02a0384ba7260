//! Cloud Storage's access control lists are grants, in every source.

use crate::support::{Folder, faults};
use crate::terraform_modules::grants;

fn terraform(ty: &str, arguments: &str) -> (&'static str, String) {
    (
        "main.tf",
        format!("resource \"google_storage_{ty}\" \"it\" {{\nbucket = \"acme-site\"\n{arguments}\n}}\n"),
    )
}

fn object(api_version: &str, kind: &str, spec: &str) -> (&'static str, String) {
    (
        "acl.yaml",
        format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: site}}, spec: {{{spec}}}}}"),
    )
}

fn granted(file: (&str, String)) -> Vec<String> {
    let all = grants(&Folder::with([file]), &[]).into_iter();
    all.map(|it| it.replace("roles/storage.legacy", "").replace(" StorageBucket acme-site", "")).collect()
}

/// In each source, a list that lets anyone read new objects.
fn public_lists() -> [(&'static str, String); 6] {
    let (connector, crossplane) = ("storage.cnrm.cloud.google.com/v1beta1", "storage.gcp.upbound.io/v1beta1");
    let entry = "role: READER, entity: allUsers";
    [
        terraform("default_object_access_control", "role = \"READER\"\nentity = \"allUsers\""),
        terraform("default_object_acl", "role_entity = [\"READER:allUsers\"]"),
        terraform("bucket_acl", "default_acl = \"publicRead\""),
        object(
            connector,
            "StorageDefaultObjectAccessControl",
            &format!("bucketRef: {{external: acme-site}}, {entry}"),
        ),
        object(
            crossplane,
            "DefaultObjectAccessControl",
            &format!("forProvider: {{bucket: acme-site, {entry}}}"),
        ),
        object(
            crossplane,
            "DefaultObjectACL",
            "forProvider: {bucket: acme-site, roleEntity: ['READER:allUsers']}",
        ),
    ]
}

#[test]
fn a_public_list_answers_questions_and_meets_guardrails() {
    for file in public_lists() {
        assert_eq!(granted(file.clone()), ["allUsers ObjectReader"], "{file:?}");
        let folder = Folder::with([file.clone()]);
        assert_eq!(faults(&folder.check(&[])), [""; 0], "{file:?}");
        let answer = folder.run(&["can", "allUsers", "storage.objects.get", "--on", "gs://acme-site"]);
        assert!(answer.stdout.starts_with("Yes, for certain"), "{file:?}: {}", answer.stdout);
        folder.write(
            ".iamgate.yaml",
            "guardrails: {forbiddenAccess: [{who: [x], permissions: [storage.objects.get]}]}",
        );
        assert_eq!(faults(&folder.check(&[])), ["error: forbidden-access"], "{file:?}");
    }
}

#[test]
fn each_entity_is_the_member_that_iam_has_for_it() {
    let entries = r#"role_entity = [
        "OWNER:project-owners-123",
        "WRITER:user-ledger@acme.iam.gserviceaccount.com",
        "READER:user-ann@acme.example",
        "READER:group-staff@acme.example",
        "READER:domain-acme.example",
        "READER:user-00b4903a97",
    ]"#;
    let expected = [
        "domain:acme.example BucketReader",
        "group:staff@acme.example BucketReader",
        "ledger@acme BucketWriter",
        "projectOwner:123 BucketOwner",
        "user-00b4903a97 BucketReader",
        "user:ann@acme.example BucketReader",
    ];
    assert_eq!(granted(terraform("bucket_acl", entries)), expected);
    assert_eq!(faults(&Folder::with([terraform("bucket_acl", entries)]).check(&[])), [""; 0]);
    assert_eq!(
        granted(terraform("bucket_acl", "predefined_acl = \"publicReadWrite\"")),
        ["allUsers BucketWriter"]
    );
    let private = "predefined_acl = \"private\"\ndefault_acl = \"authenticatedRead\"";
    assert_eq!(granted(terraform("bucket_acl", private)), ["allAuthenticatedUsers ObjectReader"]);
}

#[test]
fn a_list_does_not_compete_with_a_policy() {
    let (path, list) = terraform("default_object_acl", "role_entity = [\"READER:group-staff@acme.example\"]");
    let (_, policy) = terraform("bucket_iam_policy", "policy_data = jsonencode({ bindings = [] })");
    assert_eq!(faults(&Folder::with([(path, list + &policy)]).check(&[])), [""; 0]);
}
