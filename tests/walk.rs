//! Which files a walk finds: tracked and ignored ones, links, and names that are not UTF-8.
#![cfg(unix)]

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::Value;

use crate::changes::object;
use crate::real_git::{commit, found, git, iamgate};
use crate::support::{Folder, faults};

/// An object with one error.
fn bad(name: &str) -> String {
    object("PubSubTopic", name, "spec: {typo: 1}")
}

/// The files that have an error.
fn faulty(report: &Value) -> Vec<&str> {
    let errors = report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "unknown-field");
    errors.map(|it| it["location"]["file"].as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs git"]
fn gitignore_has_no_say_over_a_tracked_file() {
    let terraform = "variable \"role\" {}\nresource \"google_project_iam_member\" \"a\" {\n  project = \"acme-media\"\n  role = var.role\n  member = \"group:ops@acme.example\"\n}\n";
    let folder = Folder::with([
        (".gitignore", "out/\n*.tfvars\n".to_owned()),
        (".iamgateignore", "draft.yaml\n".into()),
        ("out/deep/kept.yaml", bad("kept")),
        ("out/draft.yaml", bad("draft")),
        ("out/bucket.yaml", object("StorageBucket", "photos", "")),
        ("infra/main.tf", terraform.into()),
        ("infra/prod.tfvars", "role = \"roles/run.viewer\"".into()),
    ]);
    git(&folder, "init -q -b main");
    git(&folder, "add -f .");
    commit(&folder);
    folder.write("out/deep/built.yaml", bad("built"));

    assert_eq!(faulty(&iamgate(&folder, "", "check --format json").json()), ["out/deep/kept.yaml"]);
    assert!(iamgate(&folder, "", "graph").stdout.contains("roles/run.viewer"));
    let rendered = iamgate(&folder, "", "render --report-only").stdout;
    assert!(rendered.contains("photos") && !rendered.contains("built"), "{rendered}");
    assert_eq!(found(&folder, "", "main --new-only"), [""; 0]);
    git(&folder, "rm -q --cached out/bucket.yaml");
    assert_eq!(found(&folder, "", "main --new-only"), ["error: resource-deleted"]);

    // Without git, any of them may be tracked.
    let ran = folder.run(&["check", "--format", "json"]);
    assert_eq!(faulty(&ran.json()), ["out/deep/built.yaml", "out/deep/kept.yaml"]);
    assert!(ran.stderr.contains("git is not installed"));
}

#[test]
#[ignore = "needs git"]
fn a_repositorys_configuration_starts_no_program() {
    let folder =
        Folder::with([("a.yaml", bad("events")), (".gitattributes", "* filter=mark diff=mark".into())]);
    git(&folder, "init -q -b main");
    commit(&folder);
    folder.write(".gitignore", "*.yaml\n");
    folder.write("mark", format!("#!/bin/sh\ntouch {}\n", folder.path("marked").display()));
    std::fs::set_permissions(folder.path("mark"), PermissionsExt::from_mode(0o755)).unwrap();
    for key in
        ["core.fsmonitor", "core.pager", "filter.mark.clean", "filter.mark.smudge", "diff.mark.textconv"]
    {
        git(&folder, &format!("config {key} {}", folder.path("mark").display()));
    }
    assert_eq!(found(&folder, "", "main"), ["error: unknown-field"]);
    assert!(!folder.path("marked").exists());
    git(&folder, "ls-files");
    assert!(folder.path("marked").exists(), "plain git would have started it");
}

#[test]
fn a_linked_folder_is_read_once() {
    let folder = Folder::with([
        ("repo/.git/HEAD", String::new()),
        ("repo/app/own.yaml", bad("own")),
        ("repo/shared/a.yaml", bad("shared")),
        ("repo/.store/b.yaml", bad("stored")),
        ("elsewhere/c.yaml", bad("outside")),
    ]);
    for (target, link) in [
        ("../shared", "app/one"),
        ("../shared", "app/two"),
        ("../.store", "app/store"),
        ("../app", "shared/back"),
        ("..", "app/up"),
        ("own.yaml", "app/alias.yaml"),
        ("../../elsewhere", "app/out"),
    ] {
        symlink(target, folder.path(&format!("repo/{link}"))).unwrap();
    }
    let report = folder.check(&["repo/app"]);
    assert_eq!(faulty(&report), ["repo/app/one/a.yaml", "repo/app/own.yaml", "repo/app/store/b.yaml"]);
    assert!(!faults(&report).contains(&"error: duplicate-object".into()));
    assert!(report.to_string().contains("a link that leaves the repository"));
    assert_eq!(
        faulty(&folder.check(&["repo"])),
        ["repo/app/own.yaml", "repo/app/store/b.yaml", "repo/shared/a.yaml"]
    );
}

#[test]
fn links_that_multiply_are_followed_once_each() {
    let folder = Folder::with([("level-30/a.yaml", bad("events"))]);
    for level in 0..30 {
        std::fs::create_dir(folder.path(&format!("level-{level}"))).unwrap();
        for name in ["a", "b"] {
            symlink(format!("../level-{}", level + 1), folder.path(&format!("level-{level}/{name}")))
                .unwrap();
        }
    }
    assert_eq!(faulty(&folder.check(&["level-0"])).len(), 1);
}

#[test]
fn a_linked_overlay_finds_its_base() {
    let folder = Folder::with([
        ("apps/base/kustomization.yaml", "resources: [a.yaml]".to_owned()),
        ("apps/base/a.yaml", bad("events")),
        ("apps/prod/kustomization.yaml", "resources: [../base]".into()),
        ("clusters/prod/README", String::new()),
    ]);
    symlink("../../apps/prod", folder.path("clusters/prod/app")).unwrap();
    assert_eq!(faults(&folder.check(&["clusters/prod"])), ["error: unknown-field"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs git"]
fn names_that_are_not_utf_8_stay_apart() {
    use std::os::unix::ffi::OsStrExt;
    let folder = Folder::empty();
    let path = |name: &[u8]| folder.path("").join(std::ffi::OsStr::from_bytes(name));
    std::fs::create_dir(path(b"caf\xe9")).unwrap();
    for (name, text) in [
        (&b"\xfe.yaml"[..], object("StorageBucket", "first", "")),
        (b"\xff.yaml", object("StorageBucket", "second", "")),
        ("\u{FFFD}FF.yaml".as_bytes(), object("StorageBucket", "third", "")),
        (b"caf\xe9/kustomization.yaml", "resources: [topic.txt]".into()),
        (b"caf\xe9/topic.txt", object("PubSubTopic", "events", "")),
    ] {
        std::fs::write(path(name), text).unwrap();
    }
    assert_eq!(folder.check(&[])["summary"]["resources"], 4);
    git(&folder, "init -q -b main");
    commit(&folder);
    std::fs::remove_file(path(b"\xfe.yaml")).unwrap();
    let plan = iamgate(&folder, "", "plan --base main").stdout;
    assert!(plan.starts_with("Deleted\n  - StorageBucket/first") && plan.contains("3 unchanged"), "{plan}");
}

#[test]
fn a_pattern_with_an_exclamation_mark_takes_files_back() {
    let files = ["docs/a.yaml", "docs/live/b.yaml", "top.yaml"];
    let folder =
        Folder::with(files.iter().zip(["one", "two", "three"]).map(|(file, name)| (file, bad(name))));
    folder.write("ok.yml", object("PubSubTopic", "events", ""));
    for (patterns, expected) in [
        ("docs/*, '!docs/live/'", &files[1..]),
        ("docs/**, '!docs/a.yaml'", &[files[0], files[2]]),
        ("docs/, '!docs/live/b.yaml'", &files[1..]),
        ("'*.yaml', '!b.yaml'", &files[1..2]),
        ("'!b.yaml', '*.yaml'", &[]),
        ("'*.yaml', '!*/'", &[]),
        ("docs/, '!*.yaml'", &files[2..]),
    ] {
        folder.write(".iamgate.yaml", format!("exclude: [{patterns}]"));
        assert_eq!(faulty(&folder.check(&[])), expected, "{patterns}");
    }
    folder.write(
        ".iamgate.yaml",
        "overrides: [{paths: [docs/*, '!docs/live'], rules: {unknown-field: 'off'}}]",
    );
    assert_eq!(faulty(&folder.check(&[])), files[1..]);
}
