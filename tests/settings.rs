//! Settings files, baselines, `init`, and which files are read.

use crate::support::{Folder, faults, run};

const BAD: &str = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: Checkout\n";
const GOOD: &str = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}";

#[test]
fn a_mistake_in_the_settings_names_its_line_and_what_was_meant() {
    for (settings, expected) in [
        (
            "version: 1\nkccversion: 1.126.0\n",
            ".iamgate.yaml:2: unknown field `kccversion`; did you mean `kccVersion`?",
        ),
        (
            "rules:\n  gcp: note\n  basic-rol: error\n",
            ".iamgate.yaml:3: rules: there is no rule `basic-rol`; did you mean `basic-role`?",
        ),
        ("guardrails:\n  nokey: true\n", "did you mean `noKeys`?"),
        ("profile: strikt\n", "did you mean `strict`?"),
        ("exclude: []\nexclude: []\n", ".iamgate.yaml:2: `exclude` is set twice"),
        ("version: 2\n", "this iamgate reads version 1"),
        ("baseline: known.json\n", "--write-baseline"),
    ] {
        let run = Folder::with([(".iamgate.yaml", settings), ("a.yaml", GOOD)]).run(&["check"]);
        assert!(run.status == 2 && run.stderr.contains(expected), "{}", run.stderr);
    }
}

#[test]
fn settings_are_found_upwards_and_flags_win() {
    let folder = Folder::with([
        (".iamgate.yaml", "kccVersion: 1.120\nexclude: [/apps/old]\n"),
        ("apps/old/a.yaml", BAD),
        ("apps/a.yaml", GOOD),
    ]);
    let inside = |args: &[&str]| {
        run(folder.iamgate(&["check", "--format", "json"]).args(args).current_dir(folder.path("apps")), "")
            .json()
    };
    assert!(inside(&[])["summary"]["kccVersion"] == "1.120.0" && faults(&inside(&[])).is_empty());
    assert_eq!(inside(&["--kcc-version", "1.126.0"])["summary"]["kccVersion"], "1.126.0");
    assert_eq!(faults(&inside(&["old/a.yaml"])), ["error: invalid-metadata"]);
}

#[test]
fn the_profiles_and_the_manual_fit_the_schema() {
    let validator = jsonschema::validator_for(&iamgate_core::Settings::json_schema()).unwrap();
    let manual =
        include_str!("../docs/settings.md").split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let profiles = iamgate_core::Profile::NAMES.map(|name| {
        std::fs::read_to_string(crate::support::repository().join(format!("policies/profiles/{name}.yaml")))
            .unwrap()
    });
    for text in profiles.iter().map(String::as_str).chain([manual]) {
        iamgate_core::Settings::parse("settings", text.into()).unwrap();
        assert_eq!(
            validator.validate(&crate::support::documents(text)[0]).map_err(|error| error.to_string()),
            Ok(())
        );
    }
    assert!(!validator.is_valid(&serde_json::json!({"rules": {"no-such-rule": "off"}})));
}

#[test]
fn a_baseline_survives_moved_lines_and_fails_on_what_is_new() {
    let folder = Folder::with([(".iamgate.yaml", "baseline: known.json\n"), ("apps/a.yaml", BAD)]);
    assert_eq!(folder.run(&["check", "--write-baseline"]).status, 0);
    insta::assert_snapshot!(folder.read("known.json"));

    folder.write("apps/a.yaml", format!("{GOOD}\n---\n# moved\n{BAD}"));
    let moved = run(folder.iamgate(&["check"]).current_dir(folder.path("apps")), "");
    assert!(moved.status == 0 && moved.stdout.contains("1 in the baseline"), "{}", moved.stdout);
    folder.write("apps/a.yaml", format!("{BAD}---\n{}", BAD.replace("Checkout", "Billing")));
    assert_eq!(folder.check(&[])["findings"][0]["resource"]["id"], "ServiceAccount/Billing");
}

#[test]
fn init_writes_what_it_finds_and_overwrites_nothing() {
    let installer = "{apiVersion: v1, kind: Namespace, metadata: {name: cnrm-system, annotations: {cnrm.cloud.google.com/version: 1.126.0}}}";
    let folder = crate::real_helm::chart();
    folder.write("install.yaml", installer);
    folder.write("a.yaml", BAD);
    assert_eq!(folder.check(&[])["summary"]["kccVersion"], "1.126.0");
    assert_eq!(folder.run(&["init"]).status, 0);
    insta::assert_snapshot!(folder.read(".iamgate.yaml"));
    assert_eq!(folder.run(&["check"]).status, 1);
    assert!(folder.run(&["init"]).stderr.contains("already exists"));
}

#[test]
fn ignore_files_are_honoured_and_verbose_explains_the_rest() {
    let folder = Folder::with([
        (".gitignore", "/out\n"),
        ("apps/.iamgateignore", "draft.yaml\n"),
        ("out/a.yaml", BAD),
        ("apps/draft.yaml", BAD),
        ("apps/a b.YML", GOOD),
        ("apps/values.yaml", "replicas: 1\n"),
        ("package/Kptfile", "{apiVersion: kpt.dev/v1, kind: Kptfile}"),
        ("package/a.yaml", GOOD),
        ("overlay/kustomization.yaml", "resources: [a.yaml]"),
        ("overlay/a.yaml", GOOD),
    ]);
    let run = folder.run(&["check", "--verbose"]);
    assert_eq!(run.status, 0);
    insta::assert_snapshot!(run.stderr + &run.stdout);
}

#[test]
fn a_base_outside_the_path_is_read_but_nothing_outside_the_repository() {
    let folder = Folder::with([
        ("outside.yaml", BAD),
        ("repo/.git/HEAD", ""),
        ("repo/base/kustomization.yaml", "resources: [a.yaml]"),
        ("repo/base/a.yaml", BAD),
        ("repo/prod/kustomization.yaml", "resources: [../base, ../../outside.yaml]"),
    ]);
    let report = folder.check(&["repo/prod/kustomization.yaml"]);
    assert_eq!(faults(&report), ["error: invalid-metadata", "error: missing-file"]);
    assert_eq!(
        (&report["findings"][0]["location"]["file"], &report["findings"][0]["overlays"][0]),
        (&"repo/base/a.yaml".into(), &"repo/prod".into())
    );
}
