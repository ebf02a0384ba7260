//! `--base` with a folder, `plan`, and `--upgrade-to`.

use crate::support::{Folder, faults, first_fault, run};

/// An object in the namespace `media`, whose `rest` continues its metadata in flow style.
pub fn object(kind: &str, name: &str, rest: &str) -> String {
    let group =
        ["IAM", "Storage", "PubSub", "SQL", "Compute", "Workflows"].iter().find(|it| kind.starts_with(*it));
    let api_version = match group {
        Some(group) => format!("{}.cnrm.cloud.google.com/v1beta1", group.to_lowercase()),
        None => "v1".into(),
    };
    format!(
        "---\napiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: {name}\n  namespace: media\n{rest}\n"
    )
}

fn annotated(pair: &str) -> String {
    format!("  annotations: {{cnrm.cloud.google.com/{pair}}}")
}

pub fn grant(name: &str, role: &str) -> String {
    let spec = format!(
        "spec: {{member: 'group:ops@acme.example', role: roles/{role}, resourceRef: {{kind: Project, external: acme-media}}}}"
    );
    object("IAMPolicyMember", name, &spec)
}

fn compare(old: &str, new: &str, flags: &[&str]) -> Vec<String> {
    let report = Folder::with([("old/a.yaml", old), ("new/b.yaml", new)])
        .check(&[&["--base", "old", "new"], flags].concat());
    let is_change = |fault: &String| {
        iamgate_core::find_rule(fault.split(' ').nth(1).unwrap()).unwrap().family
            == iamgate_core::Family::Change
    };
    faults(&report).into_iter().filter(is_change).collect()
}

#[test]
fn edits_are_judged_as_the_cluster_judges_them() {
    const FIELD: &[&str] = &["error: immutable-field-changed"];
    const LIKELY: &[&str] = &["warning: immutable-field-changed"];
    const ANNOTATION: &[&str] = &["error: immutable-annotation-changed"];
    const NONE: &[&str] = &[];
    let (project, absent, merge) = (
        annotated("project-id: acme-a"),
        annotated("state-into-spec: absent"),
        annotated("state-into-spec: merge"),
    );
    let member = "spec: {member: 'user:a@acme.example', role: roles/browser, resourceRef: {kind: Project, external: acme-a}";
    let (plain, conditional) =
        (format!("{member}}}"), format!("{member}, condition: {{title: t, expression: 'true'}}}}"));
    let typed = plain.replace("kind:", "apiVersion: resourcemanager.cnrm.cloud.google.com/v1beta1, kind:");
    let cases: &[(&str, &str, &str, &str, &[&str])] = &[
        ("StorageBucket", "spec: {location: EU}", "spec: {location: US}", "1.155.1", LIKELY),
        (
            "StorageBucket",
            "spec: {location: EU}",
            "spec: {\"location\": 'EU', storageClass: COLDLINE}",
            "1.155.1",
            NONE,
        ),
        ("StorageBucket", "spec: {location: EU}", "spec: {location: '${LOCATION}'}", "1.155.1", NONE),
        ("StorageBucket", "", "spec: {resourceID: thing-one}", "1.155.1", NONE),
        ("StorageBucket", "", "spec: {resourceID: thing-two}", "1.155.1", FIELD),
        ("PubSubSubscription", "spec: {filter: a}", "spec: {}", "1.155.1", FIELD),
        ("PubSubSubscription", "spec: {}", "spec: {filter: a}", "1.155.1", FIELD),
        ("PubSubSubscription", "spec: {}", "spec: {filter: a}", "1.120.1", LIKELY),
        (
            "IAMServiceAccountKey",
            "spec: {serviceAccountRef: {name: a}}",
            "spec: {serviceAccountRef: {external: a}}",
            "1.126.0",
            FIELD,
        ),
        ("SQLInstance", "spec: {region: europe-west1}", "spec: {region: us-east1}", "1.110.0", FIELD),
        ("SQLInstance", "spec: {region: europe-west1}", "spec: {region: us-east1}", "1.155.1", LIKELY),
        ("IAMPolicyMember", &plain, &conditional, "1.135.0", FIELD),
        ("IAMPolicyMember", &conditional, &plain, "1.136.1", &["warning: grant-left-behind"]),
        ("IAMPolicyMember", &plain, &typed, "1.155.1", NONE),
        ("IAMPolicyMember", &project, &annotated("project-id: acme-b"), "1.155.1", NONE),
        ("PubSubTopic", &project, "", "1.155.1", ANNOTATION),
        ("PubSubTopic", "", &project, "1.155.1", NONE),
        ("PubSubTopic", &merge, &absent, "1.155.1", ANNOTATION),
        ("PubSubTopic", "", &absent, "1.155.1", NONE),
        ("PubSubTopic", "", &absent, "1.120.1", ANNOTATION),
        ("PubSubTopic", "", &annotated("deletion-policy: abandon"), "1.155.1", NONE),
    ];
    for (kind, old, new, release, expected) in cases {
        let found = compare(
            &object(kind, "thing-one", old),
            &object(kind, "thing-one", new),
            &["--kcc-version", release],
        );
        assert_eq!(found, *expected, "{kind} in {release}: {old} to {new}");
    }
}

#[test]
fn removals_are_faults_only_if_something_is_lost() {
    let bucket = |name, rest: &str| object("StorageBucket", name, rest);
    let (abandon, other) = (annotated("deletion-policy: abandon"), object("PubSubTopic", "other", ""));
    let account = |name| object("IAMServiceAccount", name, "spec: {resourceID: uploader}");
    let user = object(
        "IAMPolicyMember",
        "user",
        "spec: {memberFrom: {serviceAccountRef: {name: uploader}}, role: roles/browser, resourceRef: {kind: Project, external: acme-a}}",
    );
    let namespace = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: media}}\n";
    let partial = "spec: {resourceRef: {kind: Project, external: acme-media}, bindings: [{role: roles/browser, members: [{member: 'group:ops@acme.example'}]}]}";
    let forced = |id| {
        bucket(
            "photos",
            &format!(
                "  annotations: {{kustomize.toolkit.fluxcd.io/force: enabled}}\nspec: {{resourceID: {id}}}"
            ),
        )
    };
    let cases = [
        (bucket("photos", ""), String::new(), "error: resource-deleted"),
        (bucket("photos", ""), bucket("photos", "").replace("media", "video"), "error: resource-deleted"),
        (bucket("photos", ""), bucket("photos", "").replace("  namespace: media\n", ""), ""),
        (bucket("photos", &abandon), bucket("pictures", ""), ""),
        (
            bucket("photos", "  annotations: {argocd.argoproj.io/sync-options: Prune=false}"),
            String::new(),
            "",
        ),
        (
            bucket("photos", "  annotations: {iamgate/ignore: 'resource-deleted: it is empty'}"),
            String::new(),
            "",
        ),
        (bucket("photos", ""), bucket("pictures", &abandon), "error: abandon-too-late"),
        (forced("photos-eu"), forced("photos-us"), "error: resource-deleted"),
        (bucket("photos", "") + namespace, bucket("photos", ""), "error: resource-deleted"),
        (object("PubSubTopic", "events", ""), String::new(), ""),
        (account("uploader"), String::new(), ""),
        (account("uploader") + &user, user.clone(), "error: account-deleted-in-use"),
        (account("uploader") + &user, String::new(), ""),
        (account("uploader"), account("media-uploader"), "error: account-deleted-in-use"),
        (grant("ops", "browser"), object("IAMPartialPolicy", "all", partial), "warning: grant-renamed"),
        (grant("ops", "browser"), grant("ops-two", "logging.viewer"), ""),
    ];
    for (old, new, expected) in cases {
        assert_eq!(
            compare(&(other.clone() + &old), &(other.clone() + &new), &[]).join(", "),
            expected,
            "{old} to {new}"
        );
    }
}

#[test]
fn an_unreadable_file_has_not_lost_its_objects() {
    let bucket = object("StorageBucket", "photos", "");
    let folder = Folder::with([("old/a.yaml", bucket.clone()), ("new/a.yaml", bucket + "spec: [")]);
    assert_eq!(faults(&folder.check(&["--base", "old", "new"])), ["error: invalid-syntax"]);
}

#[test]
fn a_broken_document_that_both_revisions_have_hides_no_other() {
    let broken = object("PubSubTopic", "events", "spec: [");
    let old = object("StorageBucket", "photos", "") + &broken;
    let folder = Folder::with([("old/a.yaml", old), ("new/a.yaml", broken)]);
    assert!(faults(&folder.check(&["--base", "old", "new"])).contains(&"error: resource-deleted".into()));
}

#[test]
fn a_plan_starts_with_what_it_could_not_compare() {
    let topic = object("PubSubTopic", "events", "");
    let folder = Folder::with([
        ("old/a.yaml", topic.clone()),
        ("new/a.yaml", topic),
        ("new/b.yaml", object("StorageBucket", "photos", "spec: [")),
    ]);
    let plan = |format| folder.run(&["plan", "--base", "old", "new", "--format", format]).stdout;
    assert!(plan("text").starts_with("Not compared\n  ? new/b.yaml: "));
    assert!(plan("markdown").starts_with("### iamgate plan\n\n**Not compared**\n\n- `new/b.yaml`: "));
    assert!(plan("json").starts_with("{\n  \"unchecked\": [\n"));
    for format in ["text", "markdown"] {
        assert!(plan(format).contains("Against old, in what could be compared: no object changes"));
    }
}

#[test]
fn each_environment_is_compared_with_itself() {
    let bucket = |location| object("StorageBucket", "photos", &format!("spec: {{location: {location}}}"));
    let folder = Folder::with([
        ("old/dev/a.yaml", bucket("EU")),
        ("old/prod/a.yaml", bucket("US")),
        ("new/envs/prod/a.yaml", bucket("US")),
    ]);
    let report = folder.check(&["--base", "old", "new"]);
    assert_eq!(faults(&report), ["error: resource-deleted"]);
    assert_eq!(first_fault(&report)["location"]["file"], "old/dev/a.yaml");

    folder.write(".iamgate.yaml", "overrides: [{paths: [new/dev], rules: {resource-deleted: 'off'}}]");
    assert_eq!(faults(&folder.check(&["--base", "old", "new"])), [""; 0]);
}

#[test]
fn a_stream_is_compared_with_a_file() {
    let folder = Folder::with([("old.yaml", grant("ops", "browser"))]);
    let report = run(
        &mut folder.iamgate(&["check", "--format", "json", "--base", "old.yaml", "-"]),
        grant("ops", "logging.viewer"),
    )
    .json();
    assert_eq!(first_fault(&report)["related"][0]["location"]["file"], "old.yaml");
}

#[test]
fn new_only_leaves_out_what_the_base_has_wherever_it_moves() {
    let (old, new) = (
        object("PubSubTopic", "first", "spec: {typo: 1}"),
        object("PubSubTopic", "second", "spec: {typo: 1}"),
    );
    let folder = Folder::with([
        ("old/a.yaml", old.clone()),
        ("new/moved/z.yaml", new + &old.replace("{typo: 1}", "\n  typo: 1")),
    ]);
    let report = folder.check(&["--base", "old", "--new-only", "new"]);
    assert_eq!(faults(&report), ["error: unknown-field"]);
    assert_eq!(
        (&first_fault(&report)["resource"]["id"], &report["summary"]["inBase"]),
        (&"PubSubTopic/second".into(), &2.into())
    );
}

#[test]
fn a_file_that_its_kustomization_does_not_list_brings_nothing_new() {
    let spare = object("StorageBucket", "photos", "spec: {typo: 1}");
    let side = |name| {
        [("kustomization.yaml", "resources: []"), ("a.yaml", &*spare)]
            .map(|(file, text)| (format!("{name}/{file}"), text))
    };
    let folder = Folder::with([side("old"), side("new")].concat());
    assert_eq!(faults(&folder.check(&["--base", "old", "new"])), ["error: unknown-field"]);
    assert_eq!(faults(&folder.check(&["--base", "old", "--new-only", "new"])), [""; 0]);
}

#[test]
fn a_fix_that_a_live_object_would_refuse_is_safe_for_a_new_one() {
    let key = |name| object("IAMServiceAccountKey", name, "spec:\n  serviceAccountRef: {name: uploader}");
    let folder = Folder::with([
        ("old/a.yaml", key("live")),
        ("new/a.yaml", key("live")),
        ("new/b.yaml", key("fresh")),
    ]);
    folder.run(&["check", "--fix", "--base", "old", "new"]);
    assert_eq!(folder.read("new/a.yaml"), key("live"));
    assert!(folder.read("new/b.yaml").contains("publicKeyType: TYPE_X509_PEM_FILE"));
}

#[test]
fn a_plan_tells_objects_and_access_apart() {
    let secret = |value| object("Secret", "login", &format!("stringData: {{password: {value}}}"));
    let kept = grant("kept", "monitoring.viewer")
        .replace("spec:", &(annotated("deletion-policy: abandon") + "\nspec:"));
    let old = [
        grant("refused", "browser"),
        grant("removed", "logging.viewer"),
        kept,
        secret("hunter2"),
        object("StorageBucket", "photos", ""),
    ];
    let pods = object(
        "ServiceAccount",
        "app",
        "  annotations: {iam.gke.io/gcp-service-account: uploader@acme-media.iam.gserviceaccount.com}",
    );
    let new = [grant("refused", "owner"), grant("added", "pubsub.viewer"), secret("hunter3"), pods];
    let terraform = "resource \"google_project_iam_member\" \"a\" {\n  project = \"acme-media\"\n  role = \"roles/run.viewer\"\n  member = \"user:a@acme.example\"\n}\n";
    let folder = Folder::with([
        ("old/a.yaml", old.concat()),
        ("new/a.yaml", new.concat()),
        ("new/main.tf", terraform.into()),
    ]);
    let plan = |format| folder.run(&["plan", "--base", "old", "new", "--format", format]);
    let (text, markdown, json) = (plan("text").stdout, plan("markdown").stdout, plan("json"));
    assert!(![&text, &markdown, &json.stdout].iter().any(|output| output.contains("hunter")));
    assert_eq!(json.json()["accessLost"][0]["location"]["file"], "old/a.yaml");
    insta::assert_snapshot!(text + "\n" + &markdown);
}

#[test]
fn an_upgrade_reports_only_what_it_brings() {
    let key = object(
        "IAMServiceAccountKey",
        "key",
        "spec: {serviceAccountRef: {name: uploader}, privateKeyType: TYPE_PKCS12_FILE}",
    );
    let folder = Folder::with([("a.yaml", key + &object("PubSubTopic", "events", "spec: {typo: 1}"))]);
    let report = folder.check(&["--kcc-version", "1.120.1", "--upgrade-to", "1.126.0"]);
    assert_eq!(
        faults(&report),
        ["warning: upgrade-changes-behaviour", "error: key-type-omitted", "error: unknown-field"]
    );
    let marked = report["findings"].as_array().unwrap().iter().filter(|it| it["upgrade"] == "1.126.0");
    assert_eq!(marked.map(|it| &it["rule"]).collect::<Vec<_>>(), ["key-type-omitted"]);
    assert_eq!(report["summary"]["acceptedBy"], serde_json::json!([]));
    assert_eq!(folder.run(&["check", "--upgrade-to", "1.126.0"]).status, 2);

    folder.write(
        "a.yaml",
        object("StorageBucket", "photos", "spec: {softDeletePolicy: {retentionDurationSeconds: 0}}"),
    );
    insta::assert_snapshot!(folder.run(&["check", "--releases"]).stdout);
}
