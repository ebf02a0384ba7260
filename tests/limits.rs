//! Input that is too much, and a machine that misbehaves. Each run has a cap on memory and on CPU time.
#![cfg(unix)]

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::changes::object;
use crate::support::{Folder, Run, run};

/// Runs `script` in a shell, where `iamgate` is the program and `bin/` is first on PATH.
fn capped(folder: &Folder, script: &str) -> Run {
    let script = format!(
        "ulimit -v 3000000; ulimit -t 60; PATH=$PWD/bin:$PATH; iamgate() {{ \"$0\" \"$@\"; }}; {script}"
    );
    let mut shell = folder.command("sh", &["-c", &script, env!("CARGO_BIN_EXE_iamgate")]);
    // The cap is on address space, which the allocator would otherwise reserve a gibibyte at a time.
    run(shell.env("RAYON_NUM_THREADS", "2").env("MIMALLOC_ARENA_RESERVE", "128MiB"), "")
}

#[track_caller]
fn expect(folder: &Folder, script: &str, status: i32, message: &str) {
    let ran = capped(folder, script);
    let said = ran.stdout + &ran.stderr;
    assert!(ran.status == status && said.contains(message), "{script}: exit {}: {said:.2000}", ran.status);
}

fn topic() -> String {
    object("PubSubTopic", "events", "spec: {}")
}

fn program(folder: &Folder, name: &str, body: &str) {
    folder.write(&format!("bin/{name}"), format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(folder.path(&format!("bin/{name}")), PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn a_file_or_a_stream_that_is_too_large() {
    let folder = Folder::with([("a.yaml", topic())]);
    std::fs::File::create(folder.path("huge.yaml")).unwrap().set_len(40 << 30).unwrap();
    expect(&folder, "iamgate check", 0, "huge.yaml was not checked: it is larger than 256 MiB");
    expect(&folder, "iamgate render", 1, "it is larger than 256 MiB");
    for script in [
        "check huge.yaml",
        "argocd",
        "keys huge.yaml",
        "check /dev/zero",
        "check - < /dev/zero",
        "fn < /dev/zero",
    ] {
        expect(&folder, &format!("iamgate {script}"), 2, "larger than 256 MiB");
    }
}

#[test]
fn a_file_that_is_too_large_is_an_error_only_if_it_bears_on_google_cloud() {
    for (text, status, message) in
        [("kind: Data\n".into(), 0, "No faults"), (topic(), 1, "error[not-checked]")]
    {
        let folder = Folder::with([("a.yaml", topic()), ("large.yaml", text)]);
        std::fs::File::options()
            .write(true)
            .open(folder.path("large.yaml"))
            .unwrap()
            .set_len(257 << 20)
            .unwrap();
        expect(&folder, "iamgate check", status, message);
    }
}

#[test]
fn documents_that_nest_expand_or_go_on() {
    let aliases: String = (0..40).map(|n| format!("a{}: &a{0} [*a{n}, *a{n}]\n", n + 1)).collect();
    for (text, message) in [
        (topic() + "x: " + &"[".repeat(200_000), "nest"),
        (topic() + "a0: &a0 x\n" + &aliases, "aliases expand"),
        (format!("{{\"apiVersion\": \"v1\", \"kind\": \"A\", \"x\": {}", "[".repeat(200_000)), "nest"),
    ] {
        let folder = Folder::with([("a.yaml", text)]);
        expect(&folder, "iamgate check a.yaml", 1, message);
        expect(&folder, "iamgate render a.yaml", 1, message);
    }
    let folder = Folder::with([("a.yaml", topic() + &"---\n".repeat(3_000_000))]);
    expect(&folder, "iamgate check a.yaml", 1, "more than 1000000 documents");
    let list = format!("{{\"apiVersion\": \"v1\", \"kind\": \"A\", \"x\": [{}1]}}", "1,".repeat(6_000_000));
    expect(&Folder::with([("a.json", list)]), "iamgate check a.json", 1, "more than 4000000 keys and values");
}

#[test]
fn more_objects_than_a_run_takes() {
    let items = vec!["*a"; 1000].join(",");
    let list = format!(
        "---\n{{apiVersion: v1, kind: List, x: &a {{apiVersion: v1, kind: A, metadata: {{name: a}}}}, items: [{items}]}}\n"
    );
    expect(
        &Folder::with([("a.yaml", list.repeat(1001))]),
        "iamgate check a.yaml",
        1,
        "more than 1000000 objects",
    );
}

#[test]
fn overlays_that_multiply() {
    for (field, kind, message) in
        [("resources", "Kustomization", "grows past 100000 objects"), ("components", "Component", "in all")]
    {
        let level =
            |at: usize| json!({"kind": kind, field: [format!("../{}", at + 1), format!("../{}", at + 1)]});
        let folder =
            Folder::with((1..60).map(|at| (format!("{at}/kustomization.yaml"), level(at).to_string())));
        folder.write("0/kustomization.yaml", json!({field: ["../1"]}).to_string());
        folder.write("60/kustomization.yaml", json!({"kind": kind, "resources": ["a.yaml"]}).to_string());
        folder.write("60/a.yaml", topic());
        expect(&folder, "iamgate check", 1, message);
    }
    let copies: Vec<_> =
        (0..64).map(|at| json!({"op": "copy", "from": "/spec", "path": format!("/spec/{at}")})).collect();
    let patches = json!({"resources": ["a.yaml"], "patches": [{"target": {"kind": "ConfigMap"}, "patch": json!(copies).to_string()}]});
    let map = object("ConfigMap", "a", &format!("spec: {{a: {}}}", "x".repeat(1000)));
    let doubling = |at: usize| json!({"source": {"fieldPath": "spec"}, "targets": [{"select": {"kind": "ConfigMap"}, "fieldPaths": [format!("spec.k{at}")], "options": {"create": true}}]});
    for kustomization in
        [patches, json!({"resources": ["a.yaml"], "replacements": Vec::from_iter((0..64).map(doubling))})]
    {
        let folder =
            Folder::with([("a.yaml", map.clone()), ("kustomization.yaml", kustomization.to_string())]);
        expect(&folder, "iamgate check kustomization.yaml", 1, "would grow past 16 MiB");
    }
}

#[test]
fn terraform_that_nests_without_end() {
    let deep = |open: &str, middle: &str, close: &str| open.repeat(50_000) + middle + &close.repeat(50_000);
    let values = [
        deep("(", "1", ")"),
        deep("[", "1", "]"),
        deep("\"${", "1", "}\""),
        deep("!", "true", ""),
        deep("1 + ", "1", ""),
        deep("a ? 1 :\n", "1", ""),
        deep("", "a", "[*]"),
    ];
    let templates = format!("\"{}\"", deep("%{ if a }", "", "%{ endif }"));
    let bodies = values
        .iter()
        .chain([&templates])
        .map(|value| format!("resource \"google_service_account\" \"a\" {{\n account_id = ({value})\n}}\n"));
    for body in bodies.chain(["provider \"google\" {}\n".to_owned() + &deep("a {\n", "", "}\n")]) {
        expect(
            &Folder::with([("a.yaml", topic()), ("main.tf", body)]),
            "iamgate check",
            1,
            "error[not-checked]",
        );
    }
    let json = json!({"locals": {"a": format!("${{{}}}", values[0])}, "resource": {"google_service_account": {"a": {"account_id": "${local.a}"}}}});
    expect(&Folder::with([("main.tf.json", json.to_string())]), "iamgate check", 0, "No faults");
}

#[test]
fn cycles_of_links_kustomizations_and_modules() {
    let folder = Folder::with([("a.yaml", topic())]);
    symlink(".", folder.path("again")).unwrap();
    symlink("loop.yaml", folder.path("loop.yaml")).unwrap();
    expect(&folder, "iamgate check", 0, "loop.yaml was not checked: it is a link that leads nowhere");
    folder.write("kustomization.yaml", "resources: [again]");
    expect(&folder, "iamgate check kustomization.yaml", 1, "no such");

    let folder = Folder::with([
        ("a/kustomization.yaml", "resources: [../b]"),
        ("b/kustomization.yaml", "resources: [../a]"),
    ]);
    expect(&folder, "iamgate check --notes", 0, "lists itself");
    let call = |to| {
        format!("module \"one\" {{ source = \"../{to}\" }}\nmodule \"two\" {{ source = \"../{to}\" }}\n")
    };
    let folder =
        Folder::with([("root/main.tf", call("a")), ("a/main.tf", call("b")), ("b/main.tf", call("a"))]);
    expect(&folder, "iamgate check --notes", 0, "calls itself");
}

#[test]
fn nothing_outside_the_repository_is_read() {
    let outside = object("PubSubTopic", "outsider", "spec: {outsider: 1}");
    let folder = Folder::with([
        ("secret.yaml", &*outside),
        ("infra/main.tf", "outsider"),
        ("repo/.git/HEAD", ""),
        ("repo/a.yaml", &topic()),
    ]);
    folder.write(
        "repo/app/kustomization.yaml",
        format!("resources: [../../secret.yaml, '{}', link.yaml]", folder.path("secret.yaml").display()),
    );
    folder.write("repo/main.tf", "module \"a\" { source = \"../infra\" }");
    symlink("../../secret.yaml", folder.path("repo/app/link.yaml")).unwrap();
    let ran = capped(&folder, "cd repo && iamgate check --notes");
    assert!(
        ran.stdout.matches("[missing-file]").count() == 3
            && !ran.stdout.contains("outsider")
            && ran.stdout.contains("a link that leaves the repository"),
        "{}",
        ran.stdout
    );
}

#[test]
fn special_and_unreadable_files() {
    let folder = Folder::with([("a.yaml", topic())]);
    expect(
        &folder,
        "mkfifo pipe.yaml && iamgate check",
        0,
        "pipe.yaml was not checked: it is not a regular file",
    );
    folder.write("app/kustomization.yaml", "resources: [../pipe.yaml]");
    expect(&folder, "iamgate check app/kustomization.yaml", 1, "missing-file");
    // Not even root can read this.
    #[cfg(target_os = "linux")]
    expect(
        &folder,
        "rm -r app && ln -s /proc/self/mem memory.yaml && iamgate check",
        2,
        "cannot read ./memory.yaml",
    );
}

#[test]
fn a_program_that_hangs_fails_or_never_stops_printing() {
    let folder = Folder::with([("kustomization.yaml", "resources: []")]);
    for (body, seconds, message) in [
        ("exec sleep 600", 1, "no answer in 1 s"),
        ("exec sleep 600 >&- 2>&-", 1, "no answer in 1 s"),
        ("echo 'kind: Half'; echo 'Error: it broke' >&2; exit 3", 50, "kustomize failed: it broke"),
        ("kill -9 $$", 50, "kustomize did not finish: signal: 9"),
        ("exec cat /dev/zero", 50, "its output is larger than 256 MiB"),
    ] {
        program(&folder, "kustomize", body);
        let ran = capped(&folder, &format!("export IAMGATE_TIMEOUT={seconds}; iamgate render"));
        assert!(
            ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(message),
            "{body}: {}",
            ran.stderr
        );
    }
}

#[test]
fn a_closed_pipe_is_quiet_for_a_report_and_a_failure_for_manifests() {
    let many: String = (0..3000).map(|at| object("PubSubTopic", &format!("events-{at}"), "")).collect();
    let folder = Folder::with([("a.yaml", many)]);
    let status = |command| {
        capped(&folder, &format!("{{ iamgate {command}; echo status $? >&2; }} | head -c 1")).stderr
    };
    assert_eq!(status("check --format json"), "status 0\n");
    assert!(status("render").ends_with("status 2\n"));
    #[cfg(target_os = "linux")]
    expect(&folder, "iamgate check > /dev/full", 2, "cannot write to standard output");
}

/// A limit on the size of files fails a write part of the way, as a full disk does, or kills the writer there.
#[test]
fn a_fix_that_is_cut_short_damages_nothing() {
    let text = object("PubSubTopic", "events", "  labels: {version: 1}") + &"# padding\n".repeat(2000);
    let folder = Folder::with([("a.yaml", &text), ("known.json", &text)]);
    expect(&folder, "trap '' XFSZ; ulimit -f 4; iamgate check --fix a.yaml", 2, "cannot write a.yaml");
    expect(
        &folder,
        "trap '' XFSZ; ulimit -f 0; iamgate check a.yaml --write-baseline --baseline known.json",
        2,
        "cannot write",
    );
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
    assert!(capped(&folder, "ulimit -c 0; ulimit -f 4; iamgate check --fix a.yaml; exit $?").status > 128);
    assert_eq!([folder.read("a.yaml"), folder.read("known.json")], [&*text; 2]);
    expect(&folder, "iamgate check --fix a.yaml", 0, "Fixed 1 finding");
}
