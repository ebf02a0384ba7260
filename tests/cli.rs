//! The command line's contract.

use crate::support::{Folder, faults, repository, run};

const BAD_NAME: &str = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: Checkout\n";
const WARNING: &str = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: a\n  annotations: {iam.gke.io/gcp-serviceaccount: x}\n";

fn topic(spec: &str) -> String {
    format!(
        "{{apiVersion: pubsub.cnrm.cloud.google.com/v1beta1, kind: PubSubTopic, metadata: {{name: orders}}, spec: {spec}}}"
    )
}

#[test]
fn the_readme_example_prints_its_findings() {
    let run = run(Folder::empty().iamgate(&["check", "examples/checkout"]).current_dir(repository()), "");
    assert_eq!(run.status, 1);
    insta::assert_snapshot!(run.stdout);
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let shown = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(run.stdout.contains(shown), "the README shows a diagnostic that the example does not give");
}

#[test]
fn exit_status_follows_fail_on() {
    let folder = Folder::with([("bad.yaml", BAD_NAME), ("warn.yaml", WARNING)]);
    assert_eq!(folder.run(&["check", "bad.yaml"]).status, 1);
    assert_eq!(folder.run(&["check", "warn.yaml"]).status, 0);
    assert_eq!(folder.run(&["check", "warn.yaml", "--fail-on", "warning"]).status, 1);
}

#[test]
fn a_job_that_cannot_be_done_exits_2_and_says_why() {
    let folder = Folder::with([("ci/build.yaml", "steps: []\n"), ("a.yaml", WARNING)]);
    for (args, why) in [
        (&["check", "missing.yaml"][..], "cannot read missing.yaml"),
        (&["check", "ci"], "ci/build.yaml: not a manifest"),
        (&["check", "-"], "nothing to check"),
        (&["check", "--kcc-version", "latest"], "not a release number"),
        (&["check", "--crds", "a.yaml"], "a.yaml holds no CustomResourceDefinition"),
        (&["explain", "unknown-feld"], "did you mean `unknown-field`"),
        (&["describe", "IAMPolicyMember.spec.rol"], "did you mean `role`"),
    ] {
        let run = folder.run(args);
        assert!(
            run.status == 2 && run.stdout.is_empty() && run.stderr.contains(why),
            "{args:?}: {}",
            run.stderr
        );
    }
}

#[test]
fn json_has_the_documented_shape() {
    insta::assert_snapshot!(
        run(&mut Folder::empty().iamgate(&["check", "--format", "json", "-"]), WARNING).stdout
    );
}

#[test]
fn colour_follows_the_flag_and_the_environment() {
    let folder = Folder::with([("a.yaml", WARNING)]);
    let coloured = |args: &[&str], env: &[(&str, &str)]| {
        run(folder.iamgate(args).envs(env.iter().copied()), "").stdout.contains('\x1b')
    };
    assert!(!coloured(&["check"], &[]));
    assert!(coloured(&["check", "--color", "always"], &[("NO_COLOR", "1")]));
    assert!(coloured(&["check"], &[("CLICOLOR_FORCE", "1")]));
    assert!(!coloured(&["check"], &[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn describe_tells_type_immutability_releases_references_and_iam() {
    let queries = [
        "IAMPolicyMember.spec.role",
        "IAMServiceAccountKey",
        "pubsubsubscription.topicRef",
        "StorageBucket.spec.softDeletePolicy",
        "KMSKeyRing",
    ];
    insta::assert_snapshot!(queries.map(|query| Folder::empty().run(&["describe", query]).stdout).join("\n"));
}

#[test]
fn crds_override_the_built_in_schema() {
    let crd = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: pubsub.cnrm.cloud.google.com
  names: {kind: PubSubTopic}
  versions:
    - name: v1beta1
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties: {shards: {type: integer}}
              x-kubernetes-validations: [{rule: self.shards > 0}]
";
    let folder = Folder::with([
        ("crd.yaml", crd),
        ("new.yaml", &topic("{shards: 2}")),
        ("old.yaml", &topic("{resourceID: orders}")),
    ]);
    assert_eq!(faults(&folder.check(&["new.yaml"])), ["error: unknown-field"]);
    assert_eq!(faults(&folder.check(&["old.yaml", "--crds", "crd.yaml"])), ["error: unknown-field"]);
    let report = folder.check(&["new.yaml", "--crds", "crd.yaml"]);
    assert!(faults(&report).is_empty());
    assert!(report["summary"]["unchecked"][0]["reason"].as_str().unwrap().contains("self.shards > 0"));
}

#[test]
fn a_release_outside_the_catalog_is_announced() {
    let folder = Folder::with([("a.yaml", topic("{shards: 2}"))]);
    let untagged = folder.check(&["--kcc-version", "1.126.1"]);
    assert_eq!(
        (&untagged["summary"]["kccVersion"], faults(&untagged)),
        (&"1.126.0".into(), vec!["error: unknown-field".into()])
    );
    let ahead = folder.run(&["check", "--kcc-version", "1.999.0"]);
    assert!(
        ahead.status == 0
            && ahead.stdout.contains("warning[unknown-field]")
            && ahead.stdout.contains("outside the catalog")
    );
}

#[test]
fn secrets_stay_out_of_snippets() {
    let key = "apiVersion: iam.cnrm.cloud.google.com/v1beta1, kind: IAMServiceAccountKey";
    for document in [
        "{apiVersion: v1, kind: Secret, metadata: {name: Bad}, stringData: {a: hunter2}}",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata:\n  a: hunter2\n  a: hunter2\n",
        "apiVersion: v1\nkind: Secret\nstringData:\n  a: \"hunter2\n",
        &format!("{{{key}, metadata: {{name: a}}, spec: {{}}, status: {{privateKey: hunter2}}}}"),
    ] {
        let run = run(&mut Folder::empty().iamgate(&["check", "-"]), document);
        assert!(
            run.status == 1 && run.stdout.contains("***") && !run.stdout.contains("hunter2"),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn control_characters_in_names_stay_text() {
    let run = run(&mut Folder::empty().iamgate(&["check", "-"]), topic(r#"{"\e[31m\n::error::x": 1}"#));
    assert!(
        run.status == 1 && !run.stdout.contains('\x1b') && !run.stdout.contains("\n::error"),
        "{}",
        run.stdout
    );
}
