//! `--base` on real git repositories.

use crate::changes::{grant, object};
use crate::support::{Folder, Run, faults, first_fault, run};

pub fn git(folder: &Folder, line: &str) -> String {
    let mut git = folder.command("git", &["-c", "user.name=Test", "-c", "user.email=test@acme.example"]);
    let ran = run(
        git.args(line.split(' '))
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env_remove("GIT_DIR")
            .env_remove("GIT_INDEX_FILE"),
        "",
    );
    assert_eq!(ran.status, 0, "git {line}: {}", ran.stderr);
    ran.stdout
}

pub fn commit(folder: &Folder) {
    git(folder, "add -A");
    git(folder, "commit -qm change");
}

pub fn iamgate(folder: &Folder, within: &str, line: &str) -> Run {
    run(folder.iamgate_with_tools(&line.split(' ').collect::<Vec<_>>()).current_dir(folder.path(within)), "")
}

pub fn found(folder: &Folder, within: &str, args: &str) -> Vec<String> {
    faults(&iamgate(folder, within, &format!("check --format json --base {args}")).json())
}

/// On the branch `work`, just made from `main`.
pub fn repository() -> Folder {
    let folder = Folder::with([
        ("iam/grants.yaml", grant("ops", "browser")),
        ("archive/bucket.yaml", object("StorageBucket", "archive", "")),
        ("app/base/bucket.yaml", object("StorageBucket", "photos", "spec: {location: EU}")),
        ("app/base/topic.yaml", object("PubSubTopic", "events", "")),
        ("app/base/kustomization.yaml", "resources: [bucket.yaml, topic.yaml]\n".into()),
        ("app/dev/kustomization.yaml", "resources: [../base]\nnamePrefix: dev-\n".into()),
        ("app/prod/kustomization.yaml", "resources: [../base]\nnamePrefix: prod-\n".into()),
        (".gitattributes", "archive/** export-ignore\n".into()),
    ]);
    git(&folder, "init -q -b main");
    commit(&folder);
    git(&folder, "checkout -qb work");
    folder
}

#[test]
#[ignore = "needs git"]
fn a_branch_is_compared_with_where_it_began_and_nothing_is_touched() {
    let folder = repository();
    git(&folder, "checkout -q main");
    folder.write("later.yaml", object("StorageBucket", "later", ""));
    commit(&folder);
    git(&folder, "checkout -q work");
    folder.write("iam/grants.yaml", grant("ops", "logging.viewer"));
    git(&folder, "add -A");
    folder.write("untracked.txt", "");

    let state = || {
        (
            std::fs::read(folder.path(".git/index")).unwrap(),
            git(&folder, "--no-optional-locks status --short"),
        )
    };
    let before = state();
    let ran = iamgate(&folder, "", "check --base main");
    assert!(
        ran.stdout.contains("main:iam/grants.yaml:") && ran.stderr.contains("where this branch left main"),
        "{}",
        ran.stdout
    );
    assert_eq!(found(&folder, "", "main"), ["error: immutable-field-changed"]);
    assert_eq!(found(&folder, "iam", "main"), ["error: immutable-field-changed"]);
    assert_eq!(found(&folder, "app", "HEAD ../iam/grants.yaml"), ["error: immutable-field-changed"]);
    assert_eq!(state(), before);
    assert!(iamgate(&folder, "", "check --base mian").stderr.contains("neither a path nor a revision"));
}

#[test]
#[ignore = "needs git"]
fn moving_renaming_and_ignoring_files_is_no_change() {
    let folder = repository();
    git(&folder, "mv iam/grants.yaml archive/access.yml");
    git(&folder, "mv app/prod app/production");
    folder.write(".iamgateignore", "archive/bucket.yaml\n");
    commit(&folder);
    assert_eq!(found(&folder, "", "main"), ["warning: settings-loosened"]);
    assert!(
        iamgate(&folder, "", "plan --base main")
            .stdout
            .starts_with("Against main: no object changes; 6 unchanged")
    );
}

#[test]
#[ignore = "needs git"]
fn an_overlays_edit_counts_for_what_it_builds() {
    let folder = repository();
    let patch = "patches:\n  - target: {kind: StorageBucket}\n    patch: '[{op: replace, path: /spec/location, value: US}]'\n";
    folder.write("app/prod/kustomization.yaml", folder.read("app/prod/kustomization.yaml") + patch);
    for (within, file) in [("", "app/prod/kustomization.yaml"), ("app/prod", "kustomization.yaml")] {
        let report = iamgate(&folder, within, "check --format json --base main").json();
        assert_eq!(faults(&report), ["warning: immutable-field-changed"]);
        assert_eq!(first_fault(&report)["location"]["file"], file);
    }

    folder.write("app/prod/kustomization.yaml", "resources: [../base]\nnamePrefix: live-\n");
    assert_eq!(found(&folder, "", "main"), ["error: resource-deleted"]);

    // The file stays, and no overlay builds it any more.
    git(&folder, "checkout -q .");
    folder.write("app/base/kustomization.yaml", "resources: [topic.yaml]\n");
    insta::assert_snapshot!(
        iamgate(&folder, "", "check --base main").stdout + &iamgate(&folder, "", "plan --base main").stdout
    );
}

#[test]
#[ignore = "needs git"]
fn a_fault_in_an_overlay_hides_only_what_it_may_have_cost() {
    let folder = repository();
    folder.write("legacy/kustomization.yaml", "resources: [gone.yaml, scans.yaml]\n");
    folder.write("legacy/scans.yaml", object("StorageBucket", "scans", ""));
    commit(&folder);
    let deleted = || {
        let report = iamgate(&folder, "", "check --base HEAD --format json").json();
        let findings =
            report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "resource-deleted");
        findings.map(|it| it["affects"].as_array().unwrap().len()).sum::<usize>()
    };

    folder.write("app/base/kustomization.yaml", "resources: [topic.yaml]\n");
    assert_eq!(deleted(), 2);
    folder.write("legacy/kustomization.yaml", "\nresources: [gone.yaml]\n");
    assert_eq!(deleted(), 3);
    // The file that is missing may be where the bucket has gone.
    folder.write("legacy/kustomization.yaml", "resources: [gone.yaml, moved.yaml]\n");
    assert_eq!(deleted(), 2);
    folder.write("app/base/kustomization.yaml", "resources: [topic.yaml, moved.yaml]\n");
    assert_eq!(deleted(), 0);
}

#[test]
#[ignore = "needs git"]
fn a_submodule_is_compared_at_the_bases_commit() {
    let (folder, shared) = (repository(), Folder::with([("a.yaml", object("StorageBucket", "shared", ""))]));
    git(&shared, "init -q -b main");
    commit(&shared);
    let submodule = |line: &str| git(&folder, &format!("-c protocol.file.allow=always submodule -q {line}"));
    submodule(&format!("add {} platform", shared.path("").display()));
    commit(&folder);
    let plan = || iamgate(&folder, "", "plan --base HEAD").stdout;
    assert!(plan().starts_with("Against HEAD: no object changes; 7 unchanged"), "{}", plan());

    git(&folder, "-C platform rm -q a.yaml");
    git(&folder, "-C platform commit -qm gone");
    assert_eq!(found(&folder, "", "HEAD"), ["error: resource-deleted"]);

    submodule("deinit -f platform");
    assert!(
        plan().starts_with("Not compared\n  ? platform: a submodule that is not checked out"),
        "{}",
        plan()
    );
    assert!(!plan().contains("Deleted"));

    git(&folder, "rm -q platform");
    assert_eq!(found(&folder, "", "HEAD"), ["error: resource-deleted"]);

    git(&folder, "reset -q --hard");
    submodule("update --init");
    git(&folder, &format!("update-index --cacheinfo 160000,{},platform", "1".repeat(40)));
    git(&folder, "commit -qm elsewhere");
    assert!(plan().contains("lacks the base's commit 1111") && !plan().contains("Created"), "{}", plan());
}

#[test]
#[ignore = "needs git"]
fn a_nested_work_tree_or_clone_is_no_part_of_the_change() {
    let folder = repository();
    git(&folder, "worktree add -q trees/main main");
    git(&folder, "clone -q . scratch");
    let ran = iamgate(&folder, "", "plan --base main");
    assert!(ran.stdout.starts_with("Against main: no object changes; 6 unchanged"), "{}", ran.stdout);
    assert!(ran.stderr.contains("scratch is another work tree or clone"));
    assert!(iamgate(&folder, "", "plan --base trees/main").stdout.contains("no object changes; 6 unchanged"));
    assert_eq!(found(&folder, "trees/main", "main"), [""; 0]);
}

#[test]
#[ignore = "needs git"]
fn large_files_do_not_stop_a_comparison() {
    let folder = repository();
    for (name, size) in
        [("data.json", 257 << 20), ("app/base/dump.bin", 257 << 20), ("app/base/a.json", 7 << 20)]
    {
        std::fs::File::create(folder.path(name)).unwrap().set_len(size).unwrap();
    }
    let list = serde_json::json!({"padding": " ".repeat(9 << 20), "apiVersion": "v1", "kind": "List", "items": [
        crate::support::documents(&object("StorageBucket", "listed", ""))[0]
    ]});
    folder.write("list.json", list.to_string());
    git(&folder, "-c core.compression=1 add -A");
    commit(&folder);
    git(&folder, "rm -q list.json");
    let report = iamgate(&folder, "", "check --format json --base HEAD").json();
    assert_eq!(faults(&report), ["error: resource-deleted"]);
    assert_eq!(report["summary"]["unchecked"], serde_json::json!([]));
}

#[test]
#[ignore = "needs git"]
fn a_deleted_folder_deletes_what_it_held() {
    let folder = repository();
    git(&folder, "rm -qr archive app/dev");
    assert_eq!(found(&folder, "", "main"), ["error: resource-deleted"; 2]);
    assert_eq!(found(&folder, "", "main archive"), ["error: resource-deleted"]);
    assert_eq!(iamgate(&folder, "", "check --base main nowhere").status, 2);
}

#[test]
#[ignore = "needs git"]
fn a_shallow_clone_is_told_what_it_lacks() {
    let origin = repository();
    origin.write("iam/grants.yaml", grant("ops", "logging.viewer"));
    commit(&origin);
    let clone = Folder::empty();
    git(&clone, &format!("clone -q --depth 1 file://{} .", origin.path("").display()));
    let ran = iamgate(&clone, "", "plan --base origin/main");
    assert!(
        ran.status == 2 && ran.stderr.contains("shallow clone") && ran.stderr.contains("fetch-depth"),
        "{}",
        ran.stderr
    );

    git(&clone, "fetch -q --depth 1 origin main:main");
    assert_eq!(found(&clone, "", "main"), ["error: immutable-field-changed"]);
}

#[test]
#[ignore = "needs git and helm"]
fn a_charts_values_are_compared_as_rendered() {
    let folder = repository();
    folder.write("chart/Chart.yaml", "{apiVersion: v2, name: media, version: 1.0.0}");
    folder.write("chart/templates/_name.tpl", "{{ define \"name\" }}scans{{ end }}");
    folder.write(
        "chart/templates/a.yaml",
        object("StorageBucket", "{{ include \"name\" . }}", "spec:\n  location: {{ .Values.location }}"),
    );
    folder.write("chart/values.yaml", "location: EU");
    commit(&folder);
    folder.write("chart/values.yaml", "location: US");
    assert_eq!(found(&folder, "", "HEAD"), ["warning: immutable-field-changed"]);
}
