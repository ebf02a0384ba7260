//! Changes to the settings: each revision is read with its own, and none can hide a change.

use serde_json::Value;

use crate::changes::{grant, object};
use crate::real_git::{commit, found, git, iamgate, repository};
use crate::support::{Folder, faults};

const LOOSENED: &str = "warning: settings-loosened";
const DELETED: &str = "error: resource-deleted";

/// Two revisions with the same topic.
fn revisions(old: &str, new: &str) -> Folder {
    let topic = object("PubSubTopic", "events", "");
    Folder::with([
        ("old/a.yaml", &*topic),
        ("new/a.yaml", &topic),
        ("old/.iamgate.yaml", old),
        ("new/.iamgate.yaml", new),
    ])
}

fn compare(folder: &Folder, flags: &[&str]) -> Value {
    folder.check(&[&["--base", "old", "new"], flags].concat())
}

/// `file:line what` for each loosening.
fn loosenings(report: &Value) -> Vec<String> {
    let findings =
        report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "settings-loosened");
    let line =
        |it: &Value| format!("{}:{} {}", it["location"]["file"], it["location"]["line"], it["message"]);
    findings
        .map(|it| line(it).replace('"', "").replace("this change ", "").replace("/.iamgate.yaml", ""))
        .collect()
}

#[test]
fn each_loosening_is_reported_at_its_line() {
    let off = |paths| format!("overrides:\n- paths: [{paths}]\n  rules: {{basic-role: 'off'}}");
    let required = |it| format!("guardrails: {{requiredAnnotations: {{{it}}}}}");
    for (old, new, expected) in [
        ("exclude: [docs/]", "exclude:\n- docs/\n- '[ab]*.json'", "new:3 excludes `[ab]*.json`"),
        ("exclude: [/docs/]", "exclude: [docs/]", "new:1 excludes `docs/`"),
        ("exclude:\n- docs/*\n- '!docs/live'", "exclude: [docs/*]", "old:3 excludes `docs/live`"),
        ("", "rules:\n  unknown-field: note", "new:2 lowers `unknown-field` to a note"),
        ("rules:\n  basic-role: error", "", "old:2 lowers `basic-role` to a note"),
        (&off("dev"), &off("dev, prod"), "new:3 turns off `basic-role` for `prod`"),
        ("", "rules: {settings-loosened: 'off'}", "new:1 turns off `settings-loosened`"),
        ("failOn: warning", "\nfailOn: error", "new:2 no longer fails on a warning"),
        ("profile: strict", "profile: strict\nfailOn: error", "new:2 no longer fails on a warning"),
        ("profile: keyless", "profile: default", "new:1 no longer forbids keys"),
        ("complete: true", "", "old:1 drops `complete`"),
        (
            "guardrails: {forbiddenRoles: ['*.admin']}",
            "guardrails: {forbiddenRoles: [roles/iam.admin]}",
            "new:1 no longer forbids `*.admin`",
        ),
        (
            "guardrails: {allowedProjects: [acme-a]}",
            "guardrails: {allowedProjects: [acme-*]}",
            "new:1 adds `acme-*` to `allowedProjects`",
        ),
        ("guardrails: {allowedDomains: []}", "guardrails: {}", "old:1 drops `allowedDomains`"),
        (
            &required("SQLInstance: [team=a]"),
            &required("SQLInstance: [team]"),
            "new:1 no longer requires `team=a` on `SQLInstance`",
        ),
    ] {
        assert_eq!(loosenings(&compare(&revisions(old, new), &[])), [expected], "{old} to {new}");
    }
    for (old, new) in [
        ("exclude: [docs/, b]", "# why\nexclude: [b, docs/examples/]"),
        ("", "profile: strict\ncomplete: true\nrules: {basic-role: error}"),
        (&off("dev"), &off("dev/one")),
        ("guardrails: {noKeys: true}", "profile: keyless"),
        ("guardrails: {allowedProjects: [acme-*]}", "guardrails: {allowedProjects: [acme-a]}"),
        (&required("SQLInstance: [team]"), &required("'*': [team=a]")),
    ] {
        assert_eq!(loosenings(&compare(&revisions(old, new), &[])), [""; 0], "{old} to {new}");
    }
    let folder = revisions("profile: strict", "");
    assert_eq!(loosenings(&compare(&folder, &[])).len(), 1);
    std::fs::remove_file(folder.path("new/.iamgate.yaml")).unwrap();
    assert!(loosenings(&compare(&folder, &[]))[0].starts_with("old:1 deletes the settings file, and lowers"));
}

#[test]
fn a_change_cannot_silence_the_warning_about_its_settings() {
    let new = "# iamgate: ignore[settings-loosened] fine\nexclude: ['*']\nrules: {change: 'off'}\nbaseline: known.json";
    let folder = revisions("", new);
    folder.run(&["check", "--base", "old", "new", "--write-baseline"]);
    assert_eq!(faults(&compare(&folder, &["--new-only"])), [LOOSENED; 3]);

    let folder = revisions("rules: {settings-loosened: error}", "rules: {settings-loosened: note}");
    assert_eq!(faults(&compare(&folder, &[])), ["error: settings-loosened"]);
    let folder =
        revisions("rules: {settings-loosened: 'off'}", "rules: {settings-loosened: 'off', iam: 'off'}");
    assert_eq!(faults(&compare(&folder, &[])), [""; 0]);
}

#[test]
fn a_baseline_that_grows_is_a_loosening() {
    let folder = revisions("baseline: known.json", "baseline: known.json");
    let twice = object("PubSubTopic", "events", "spec: {typo: 1, other: 2}");
    let record = |side| folder.run(&["check", side, "--write-baseline"]);
    record("old");
    record("new");
    assert_eq!(faults(&compare(&folder, &[])), [""; 0]);
    folder.write("new/a.yaml", twice);
    record("new");
    assert_eq!(loosenings(&compare(&folder, &[])), ["new:1 adds 2 findings to the baseline new/known.json"]);

    folder.write("old/.iamgate.yaml", "");
    folder.write("new/.iamgate.yaml", "");
    let report = compare(&folder, &["--baseline", "new/known.json"]);
    assert_eq!(loosenings(&report), ["new/known.json:1 adds 2 findings to the baseline new/known.json"]);
}

#[test]
fn excluding_files_hides_no_change_to_them_and_is_none_itself() {
    let guardrail = "guardrails: {forbiddenRoles: [roles/owner]}";
    for file in [".iamgate.yaml", ".iamgateignore", ".ignore", ".gitignore"] {
        let folder = revisions(guardrail, guardrail);
        let kept = object("StorageBucket", "kept", "spec: {typo: 1}");
        folder.write("old/data/kept.yaml", &kept);
        folder.write("new/data/kept.yaml", &kept);
        let exclusion =
            if file == ".iamgate.yaml" { format!("{guardrail}\nexclude: [data]") } else { "data".into() };
        folder.write(&format!("new/{file}"), exclusion);
        assert_eq!(faults(&compare(&folder, &[])), [LOOSENED], "{file}");

        folder.write("old/data/gone.yaml", object("StorageBucket", "gone", ""));
        folder.write("new/data/owner.yaml", grant("ops", "owner"));
        assert_eq!(faults(&compare(&folder, &[])), [LOOSENED, "error: forbidden-role", DELETED], "{file}");
        let plan = folder.run(&["plan", "--base", "old", "new"]).stdout;
        assert!(
            plan.contains("gets roles/owner") && plan.contains("1 created, 1 deleted; 2 unchanged"),
            "{plan}"
        );

        folder.write(&format!("old/{file}"), folder.read(&format!("new/{file}")));
        assert_eq!(faults(&compare(&folder, &[])), [""; 0], "{file}");
    }
}

#[test]
fn each_revision_has_its_own_default_namespace_unless_a_flag_gives_one() {
    let folder = revisions("namespace: media", "overrides: [{paths: [b.yaml], namespace: video}]");
    let bucket = object("StorageBucket", "photos", "").replace("  namespace: media\n", "");
    folder.write("old/b.yaml", &bucket);
    folder.write("new/b.yaml", &bucket);
    assert_eq!(faults(&compare(&folder, &[])), [DELETED]);
    assert_eq!(faults(&compare(&folder, &["--namespace", "media"])), [""; 0]);
    folder.write("old/.iamgate.yaml", "");
    assert_eq!(faults(&compare(&folder, &[])), [""; 0]);
}

#[test]
fn broken_settings_in_the_base_are_said_and_stop_nothing() {
    let folder = revisions("exclud: [data]", "exclude: [data]");
    let ran = folder.run(&["check", "--base", "old", "new", "--fail-on", "warning"]);
    assert!(ran.status == 0 && ran.stdout.contains("in old: the settings cannot be read"), "{}", ran.stdout);
    folder.write("old/data/gone.yaml", object("StorageBucket", "gone", ""));
    assert_eq!(faults(&compare(&folder, &[])), [DELETED]);
}

#[test]
#[ignore = "needs git"]
fn settings_and_ignore_files_above_the_checked_folder_are_compared() {
    let folder = repository();
    folder.write(".iamgate.yaml", "exclude: [archive/]\n");
    folder.write(".ignore", "bucket.yaml\n");
    folder.write(".gitignore", "*.log\n");
    assert_eq!(found(&folder, "archive", "main"), [LOOSENED; 2]);
    git(&folder, "rm -q archive/bucket.yaml");
    assert_eq!(found(&folder, "", "main"), [LOOSENED, LOOSENED, DELETED]);
    commit(&folder);
    assert_eq!(found(&folder, "", "HEAD"), [""; 0]);
}

#[test]
#[ignore = "needs git and helm"]
fn each_revision_renders_the_charts_that_it_lists() {
    let folder = repository();
    folder.write("chart/Chart.yaml", "{apiVersion: v2, name: media, version: 1.0.0}");
    folder.write(
        "chart/templates/a.yaml",
        object("StorageBucket", "{{ .Release.Name }}-{{ .Values.use }}", ""),
    );
    folder.write("chart/values.yaml", "use: sample");
    folder.write("scans.yaml", "use: scans");
    commit(&folder);
    let entry = |release| format!("- {{path: chart, values: [scans.yaml], release: {release}}}\n");
    folder.write(".iamgate.yaml", format!("charts:\n{}{}", entry("north"), entry("south")));
    assert_eq!(found(&folder, "", "HEAD"), [""; 0]);
    commit(&folder);
    folder.write(".iamgate.yaml", format!("charts:\n{}", entry("north")));
    assert_eq!(found(&folder, "", "HEAD"), [DELETED]);
    assert!(iamgate(&folder, "chart", "plan --base HEAD").stdout.contains("- StorageBucket/south-scans"));
}
