//! `--fix` and `--diff`.

use iamgate_core::{Fixes, Settings, Source};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::changes::object;
use crate::support::examples::Example;
use crate::support::{Folder, documents, faults, first_fault};

const BUCKET: &str = "# Previews\napiVersion: storage.cnrm.cloud.google.com/v1beta1\nkind: StorageBucket\nmetadata:\n  name: 'acme-previews'\n  annotations:\n    cnrm.cloud.google.com/force-destroy: true   # né\n    cnrm.cloud.google.com/deletion-policy: 'Retain'\n";

#[test]
fn unsafe_fixes_need_their_flag_and_diff_changes_nothing() {
    let folder = Folder::with([("a.yaml", BUCKET)]);
    let diff = folder.run(&["check", "--diff"]);
    assert_eq!((diff.status, folder.read("a.yaml")), (1, BUCKET.into()));
    insta::assert_snapshot!(diff.stdout);

    let quoted = BUCKET.replace("true", "\"true\"");
    assert_eq!((folder.run(&["check", "--fix"]).status, folder.read("a.yaml")), (1, quoted.clone()));
    assert_eq!(
        (folder.run(&["check", "--fix", "--unsafe-fixes"]).status, folder.read("a.yaml")),
        (0, quoted.replace("Retain", "abandon"))
    );
    assert_eq!(folder.run(&["check", "--fix", "-"]).status, 2);
}

#[cfg(unix)]
#[test]
fn encoding_line_ends_mode_and_links_are_kept() {
    use std::os::unix::fs::PermissionsExt;
    let utf16 = |text: &str| {
        format!("\u{FEFF}{}", text.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>()
    };
    let folder = Folder::with([("real.txt", utf16(BUCKET))]);
    std::fs::set_permissions(folder.path("real.txt"), std::fs::Permissions::from_mode(0o751)).unwrap();
    std::os::unix::fs::symlink("real.txt", folder.path("a.yaml")).unwrap();
    folder.run(&["check", "--fix"]);
    assert_eq!(std::fs::read(folder.path("real.txt")).unwrap(), utf16(&BUCKET.replace("true", "\"true\"")));
    assert_eq!(std::fs::metadata(folder.path("real.txt")).unwrap().permissions().mode() & 0o777, 0o751);
    assert!(folder.path("a.yaml").is_symlink());
}

#[test]
fn each_offered_fix_removes_its_finding_and_brings_no_other() {
    let mut fixed = 0;
    for rule in iamgate_core::rules() {
        let example = Example::parse(rule.doc, '-');
        if example.report()["findings"]
            .as_array()
            .unwrap()
            .iter()
            .any(|f| f["rule"] == rule.name && !f["fix"].is_null())
        {
            let left = faults(&example.folder().check(&example.args(&["--fix", "--unsafe-fixes"])));
            assert!(left.is_empty(), "{}: {left:?}", rule.name);
            fixed += 1;
        }
    }
    assert!(fixed > 25);
}

#[test]
fn a_base_is_not_edited_for_one_overlay_nor_an_anchor_for_one_use() {
    let base = Example::parse(iamgate_core::find_rule("workload-identity-mismatch").unwrap().doc, '+')
        .files
        .remove(0)
        .1;
    let aliased = BUCKET.replace("annotations:", "annotations: &all") + "  labels: *all\n";
    let folder = Folder::with([
        ("base/kustomization.yaml", "resources: [a.yaml]"),
        ("base/a.yaml", &base),
        ("right/kustomization.yaml", "{resources: [../base], namespace: shop}"),
        ("wrong/kustomization.yaml", "{resources: [../base], namespace: store}"),
        ("aliased.yaml", &aliased),
    ]);
    assert!(
        faults(&folder.check(&["--fix", "--unsafe-fixes"]))
            .contains(&"error: workload-identity-mismatch".into())
    );
    assert_eq!((folder.read("base/a.yaml"), folder.read("aliased.yaml")), (base, aliased));
}

const WAVE: &str = "argocd.argoproj.io/sync-wave";

/// A folder that may refer to an earlier one, in one of several layouts.
fn folder(at: usize, parent: usize, wave: Option<i8>, bare: bool, layout: u8) -> String {
    let parent = if parent < at { format!("{{name: f{parent}}}") } else { "{external: '1'}".into() };
    let wave = wave.map(|wave| if bare { format!("{WAVE}: {wave}") } else { format!("{WAVE}: '{wave}'") });
    let metadata = match (layout, wave) {
        (0, None) => format!(" {{name: f{at}}} # flow"),
        (0, Some(wave)) => format!(" {{name: f{at}, annotations: {{ {wave} }}}}"),
        (1, None) => format!("\n    # é\n    name: f{at}"),
        (_, None) => format!("\n  annotations:\n    note: |+\n      kept\n\n  name: \"f{at}\""),
        (_, Some(wave)) => format!("\n  name: f{at} # name\n  annotations:\n    {wave} # wave"),
    };
    format!(
        "apiVersion: resourcemanager.cnrm.cloud.google.com/v1beta1\nkind: Folder\nspec: {{displayName: F, folderRef: {parent}}}\nmetadata:{metadata}"
    )
}

fn without_waves(text: &str) -> Vec<Value> {
    let strip = |mut object: Value| {
        object["metadata"]["annotations"][WAVE] = json!(null);
        object
    };
    documents(text).into_iter().map(strip).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn fixes_converge_and_change_nothing_else(
        objects in prop::collection::vec((0..6_usize, prop::option::of(-2..3_i8), any::<bool>(), 0..3_u8), 1..7),
        crlf: bool,
    ) {
        let documents = objects.iter().enumerate().map(|(at, &(parent, wave, bare, layout))| folder(at, parent, wave, bare, layout));
        let before = documents.collect::<Vec<_>>().join("\n---\n").replace('\n', if crlf { "\r\n" } else { "\n" });
        let fixed = iamgate_core::fix(vec![Source::file("a.yaml", &*before)], &Settings::default().into(), &(), Fixes::Safe);
        let after = fixed.changes.first().map_or(before.clone(), |change| String::from_utf8(change.after.clone()).unwrap());

        prop_assert_eq!(fixed.analysis.summary.errors, 0, "{}", after);
        prop_assert_eq!(without_waves(&after), without_waves(&before));
        let comments = |text: &str| text.lines().filter_map(|line| Some(line.split_once('#')?.1.to_owned())).collect::<Vec<_>>();
        prop_assert_eq!(comments(&after), comments(&before));
        prop_assert_eq!(after.matches("\r\n").count(), if crlf { after.matches('\n').count() } else { 0 });
    }
}

#[cfg(unix)]
#[test]
fn a_file_under_two_paths_is_written_once() {
    let folder = Folder::with([("shared/a.yaml", BUCKET), ("prod/.keep", "")]);
    std::os::unix::fs::symlink("../shared/a.yaml", folder.path("prod/a.yaml")).unwrap();
    std::os::unix::fs::symlink("shared", folder.path("linked")).unwrap();
    let paths = ["prod", "shared", "linked/a.yaml"];

    let diff = folder.run(&[&["check", "--diff"], &paths[..]].concat()).stdout;
    assert!(diff.starts_with("--- a/shared/a.yaml") && diff.matches("+++").count() == 1, "{diff}");
    let ran = folder.run(&[&["check", "--fix"], &paths[..]].concat());
    assert_eq!((ran.status, &*ran.stderr), (1, "Fixed 1 finding in 1 file\n"));
    assert_eq!(folder.read("shared/a.yaml"), BUCKET.replace("true", "\"true\""));
    assert!(folder.path("prod/a.yaml").is_symlink() && folder.path("linked").is_symlink());
}

#[test]
fn an_encoding_that_rules_a_fix_out_is_named() {
    let latin1 = Vec::from_iter(BUCKET.chars().map(|c| c as u8));
    let folder = Folder::with([("a.yaml", &latin1)]);
    let ran = folder.run(&["check", "--fix"]);
    assert!(
        ran.stderr.contains("Cannot fix a.yaml:7: the file has bytes that are not valid text"),
        "{}",
        ran.stderr
    );
    assert!(ran.stdout.contains("put it in quotes (no fix is offered: the file has bytes"), "{}", ran.stdout);
    assert_eq!(std::fs::read(folder.path("a.yaml")).unwrap(), latin1);
}

#[test]
fn a_value_that_is_copied_is_not_edited() {
    let vars =
        "  annotations: {config.kubernetes.io/local-config: 'true'}\ndata: {flag: 'true', policy: Retain}";
    let objects = [
        object("ConfigMap", "vars", vars),
        object("StorageBucket", "acme-a", "spec: {uniformBucketLevelAccess: unset}"),
        object("StorageBucket", "acme-b", "  labels: {year: 2030}\nspec: {location: EU}"),
        object("StorageBucket", "acme-c", "spec: {location: 12}"),
    ]
    .concat();
    let copy = |from: &str, field: &str, to: &str| {
        format!(
            "- source: {{name: {from}, fieldPath: {field}}}\n  targets: [{{select: {{name: acme-a}}, fieldPaths: ['{to}'], options: {{create: true}}}}]\n"
        )
    };
    let kustomization = [
        "resources: [a.yaml]\npatches:\n- target: {name: acme-c}\n  patch: '- {op: copy, from: /spec/location, path: /spec/lifecycleRule}'\nreplacements:\n".into(),
        copy("vars", "data.flag", "spec.uniformBucketLevelAccess"),
        copy("vars", "data.policy", "metadata.annotations.[cnrm.cloud.google.com/deletion-policy]"),
        copy("acme-b", "metadata.labels", "metadata.labels"),
    ]
    .concat();
    let terraform = "locals { role = \"roles/storage.objectVeiwer\" }\noutput \"role\" { value = local.role }\n\
        resource \"google_project_iam_member\" \"a\" {\n  project = \"acme\"\n  role = local.role\n  member = \"group:a@acme.example\"\n}\n";
    let folder = Folder::with([
        ("base/a.yaml", &*objects),
        ("base/kustomization.yaml", &kustomization),
        ("prod/kustomization.yaml", "resources: [../base]"),
        ("twice/main.tf", terraform),
        ("once/main.tf", &terraform.replace("value = local.role", "value = 1")),
    ]);
    let left = faults(&folder.check(&["--fix", "--unsafe-fixes"]));
    for rule in ["wrong-type", "invalid-annotation-value", "invalid-metadata", "unknown-role"] {
        assert!(left.iter().any(|fault| fault.ends_with(rule)), "{rule}: {left:?}");
    }
    assert_eq!((folder.read("base/a.yaml"), folder.read("twice/main.tf")), (objects, terraform.into()));
    assert!(folder.read("once/main.tf").contains("objectViewer"));
}

#[test]
fn a_value_that_a_setter_writes_is_not_edited() {
    let topic = |name: &str, annotations: &str| {
        format!(
            "---\napiVersion: pubsub.cnrm.cloud.google.com/v1beta1\nkind: PubSubTopic\nmetadata:\n  name: {name}\n  namespace: shop\n{annotations}"
        )
    };
    let after = |name: &str, comment: &str| {
        let item = format!("pubsub.cnrm.cloud.google.com/namespaces/shop/PubSubTopic/{name}");
        format!("  annotations:\n    config.kubernetes.io/depends-on: {item}{comment}\n")
    };
    let fix = |comment: &str| {
        let subscription =
            topic("billing", &after("first", comment)).replacen("PubSubTopic", "PubSubSubscription", 1);
        let all = [
            topic("first", ""),
            topic("second", &after("first", "")),
            topic("orders", &after("second", "")),
            subscription,
        ];
        let report =
            Folder::with([("a.yaml", all.concat() + "spec: {topicRef: {name: orders}}\n")]).check(&[]);
        assert_eq!(faults(&report), ["warning: depends-on-inversion"]);
        first_fault(&report)["fix"].clone()
    };
    assert!(fix("").is_object());
    assert!(fix(" # kpt-set: ${needs}").is_null());
}
