//! `render`, `graph --order` and `fn`.

use serde_json::{Value, json};

use crate::support::{Folder, Run, documents, repository, run};

const BUNDLE: &str = include_str!("data/bundle.yaml");
const WAVE: &str = "argocd.argoproj.io/sync-wave";

fn render(args: &[&str], text: &str) -> Run {
    run(Folder::empty().iamgate(&["render", "-"]).args(args), text)
}

fn faulty() -> String {
    BUNDLE.replace("  role:", "  rol:")
}

/// `Kind=wave` for each object.
fn waves(objects: &[Value]) -> String {
    let wave = |object: &Value| {
        format!("{}={}", object["kind"], object["metadata"]["annotations"][WAVE])
            .replace('"', "")
            .replace("=null", "")
    };
    let mut waves: Vec<String> = objects.iter().map(wave).collect();
    waves.sort();
    waves.join(" ")
}

const ORDERED: &str =
    "ConfigMap Deployment IAMPolicyMember=-1 IAMServiceAccount=-2 Namespace=-3 ServiceAccount=-1";

#[test]
fn each_deployer_gets_its_own_kind_of_order() {
    insta::assert_snapshot!("argocd", render(&["--orderer", "argocd"], BUNDLE).stdout);
    insta::assert_snapshot!("kpt", render(&["--orderer", "kpt", "--format", "json"], BUNDLE).stdout);
    let kinds: Vec<Value> =
        documents(&render(&[], BUNDLE).stdout).iter().map(|object| object["kind"].clone()).collect();
    assert_eq!(
        kinds,
        ["Namespace", "IAMServiceAccount", "IAMPolicyMember", "ServiceAccount", "Deployment", "ConfigMap"]
    );
    assert_eq!(documents(&render(&["--orderer", "argocd", "--no-order"], BUNDLE).stdout), documents(BUNDLE));
}

#[test]
fn graph_shows_the_stages_and_why() {
    let folder = Folder::with([("a.yaml", BUNDLE)]);
    insta::assert_snapshot!(
        ["tree", "mermaid"]
            .map(|format| folder.run(&["graph", "--order", "--orderer", "argocd", "--format", format]).stdout)
            .join("\n")
    );
}

#[test]
fn it_prints_all_or_nothing() {
    let refused = render(&[], &faulty());
    assert!(
        refused.status == 1 && refused.stdout.is_empty() && refused.stderr.contains("did you mean `role`")
    );
    let passed = render(&["--report-only"], &faulty());
    assert!(
        passed.status == 0 && documents(&passed.stdout).len() == 6 && passed.stderr.contains("unknown-field")
    );

    for lossy in [
        "---\nkind: [\n",
        "---\n# iamgate: ignore[not-an-object] no matter\nname: a\n",
        "...\nkind: Secret\n",
    ] {
        let run = render(&["--report-only"], &format!("{BUNDLE}{lossy}"));
        assert!(run.status == 1 && run.stdout.is_empty() && !run.stderr.is_empty(), "{lossy}");
    }
    assert_eq!(render(&[], "# nothing\n").status, 2);
    let folder = Folder::with([("a.yaml", BUNDLE), ("inner/kustomization.yaml", "resources: []")]);
    assert!(folder.run(&["render"]).stderr.contains("by its own folder"));
}

#[test]
fn the_users_waves_are_constraints_and_a_contradiction_is_explained() {
    let place = |text: &str, before: &str, wave: &str| {
        text.replace(before, &format!("  annotations: {{{WAVE}: \"{wave}\"}}\n{before}"))
    };
    let early_binding = place(BUNDLE, "spec:\n  member:", "-5");
    assert!(
        waves(&documents(&render(&[], &early_binding).stdout))
            .contains("IAMPolicyMember=-5 IAMServiceAccount=-6")
    );

    let contradiction = render(&[], &place(&early_binding, "---\napiVersion: v1\nkind: ConfigMap", "1"));
    assert!(
        contradiction.stdout.is_empty() && contradiction.stderr.contains("never gets past wave -5"),
        "{}",
        contradiction.stderr
    );
}

#[test]
fn local_configuration_and_odd_strings_pass_through_unchanged() {
    let data = json!({"yes": "no", "a": "0777", "<<": "1_000", "b": "é\u{85}\u{2028}\n\t\"\\/", "c": "2030-01-02", "": "~"});
    let metadata = json!({"name": "Any Name", "annotations": {"config.kubernetes.io/local-config": "true"}});
    let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data, "more": [[], {}, [[1.5, null]]]});
    assert_eq!(documents(&render(&[], &object.to_string()).stdout), [object]);
}

fn resource_list(items: &str, config: &str) -> String {
    let items: String =
        items.split("---\n").map(|item| format!("- {}\n", item.trim_end().replace('\n', "\n  "))).collect();
    format!(
        "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n{items}functionConfig: {{data: {config}}}\n"
    )
}

#[test]
fn the_function_orders_keeps_comments_and_needs_no_arguments() {
    let ordered = run(&mut Folder::empty().iamgate(&[]), resource_list(BUNDLE, "{orderer: argocd}"));
    assert_eq!(
        (ordered.status, waves(documents(&ordered.stdout)[0]["items"].as_array().unwrap())),
        (0, ORDERED.into())
    );
    assert!(ordered.stdout.contains("# the binding"));
}

#[test]
fn the_function_always_echoes_its_items() {
    let path = "  name: checkout-pods\n  annotations: {internal.config.kubernetes.io/path: iam.yaml, internal.config.kubernetes.io/index: '1'}\n";
    let items = faulty().replace("  name: checkout-pods\n", path);
    let refused = run(&mut Folder::empty().iamgate(&["fn"]), resource_list(&items, "{}"));
    let list = &documents(&refused.stdout)[0];
    assert!(
        refused.status == 1
            && refused.stderr.contains("unknown-field")
            && list["items"] == json!(documents(&items))
    );
    insta::assert_snapshot!(format!(
        "{:#}",
        list["results"].as_array().unwrap().iter().find(|result| result["severity"] == "error").unwrap()
    ));

    let input = resource_list(BUNDLE, "{ordrer: kpt}");
    let misconfigured = run(&mut Folder::empty().iamgate(&["fn"]), &input);
    assert!(
        misconfigured.status == 2
            && misconfigured.stdout == input
            && misconfigured.stderr.contains("did you mean `orderer`")
    );
    let empty = run(
        &mut Folder::empty().iamgate(&["fn"]),
        "{apiVersion: config.kubernetes.io/v1, kind: ResourceList, items: []}",
    );
    assert_eq!((empty.status, &documents(&empty.stdout)[0]["items"]), (0, &json!([])));
}

#[test]
#[ignore = "needs kustomize: run `cargo xtask test`"]
fn the_function_runs_under_the_real_kustomize() {
    let transformer = std::fs::read_to_string(repository().join("policies/kustomize/iamgate.yaml")).unwrap();
    let build = |bundle: &str| {
        let folder = Folder::with([
            ("a.yaml", bundle),
            ("iamgate.yaml", &transformer),
            ("kustomization.yaml", "{resources: [a.yaml], transformers: [iamgate.yaml]}"),
        ]);
        let ours = std::path::Path::new(env!("CARGO_BIN_EXE_iamgate")).parent().unwrap().to_owned();
        let path = std::env::join_paths(
            [ours].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())),
        )
        .unwrap();
        run(
            folder
                .command("kustomize", &["build", "--enable-alpha-plugins", "--enable-exec"])
                .env("PATH", path),
            "",
        )
    };
    let built = build(BUNDLE);
    assert_eq!(waves(&documents(&built.stdout)), ORDERED, "{}", built.stderr);
    let refused = build(&faulty());
    assert!(
        refused.status != 0 && refused.stdout.is_empty() && refused.stderr.contains("did you mean `role`")
    );
}
