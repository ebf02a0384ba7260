//! What cannot change on a live object: in `--base`, in `describe`, and in the fixes that are offered.

use serde_json::Value;

use crate::support::examples::Example;
use crate::support::{Folder, faults};

/// An object of `service/Kind`, whose `rest` continues its metadata.
fn object(kind: &str, rest: &str) -> String {
    let (service, kind) = kind.split_once('/').unwrap();
    let rest = rest.replace("@@", "  annotations:\n    cnrm.cloud.google.com/");
    format!(
        "apiVersion: {service}.cnrm.cloud.google.com/v1beta1\nkind: {kind}\nmetadata:\n  name: thing-one\n  namespace: lab\n{rest}\n"
    )
}

fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().unwrap()
}

/// The gravest severity among the findings about edits to what cannot change, or "fine".
fn verdict(report: &Value) -> &'static str {
    let is_found = |severity: &&str| {
        faults(report).iter().any(|fault| fault.starts_with(&format!("{severity}: immutable-")))
    };
    ["error", "warning"].into_iter().find(is_found).unwrap_or("fine")
}

/// Each line has a kind, a release, the old text, the new text and the verdict. `@@` starts an annotation.
fn judge(table: &str) {
    for line in table.trim().lines() {
        let [kind, release, old, new, expected] = Vec::from_iter(line.split('|').map(str::trim))[..] else {
            panic!("{line}");
        };
        let folder = Folder::with([("old.yaml", object(kind, old)), ("new.yaml", object(kind, new))]);
        let report = folder.check(&["--kcc-version", release, "--base", "old.yaml", "new.yaml"]);
        assert_eq!(verdict(&report), expected, "{line}");
    }
}

#[test]
fn the_webhook_decides_and_not_the_description() {
    judge(
        "
        compute/ComputeTargetGRPCProxy | 1.155.1 | spec: {description: a} | spec: {description: b} | fine
        compute/ComputeSubnetwork | 1.155.1 | spec: {networkRef: {name: a}} | spec: {networkRef: {name: b}} | error
        compute/ComputeSubnetwork | 1.110.0 | spec: {networkRef: {name: a}} | spec: {networkRef: {name: b}} | error
        storage/StorageBucket | 1.155.1 | spec: {location: EU} | spec: {location: US} | warning
        servicedirectory/ServiceDirectoryService | 1.155.1 | spec: {namespaceRef: {name: a}} | spec: {namespaceRef: {name: b}} | warning
        sql/SQLInstance | 1.129.2 | spec: {region: us-east1} | spec: {region: us-west1} | error
        sql/SQLInstance | 1.130.2 | spec: {region: us-east1} | spec: {region: us-west1} | warning
        compute/ComputeRouterNAT | 1.155.1 | spec: {endpointTypes: [ENDPOINT_TYPE_SWG]} | spec: {} | error
        logging/LoggingLogMetric | 1.155.1 | spec: {} | spec: {metricDescriptor: {valueType: INT64}} | error
        ",
    );
}

#[test]
fn a_guarded_block_or_list_only_cannot_come_or_go() {
    judge(
        "
        compute/ComputeInstance | 1.155.1 | spec: {} | spec: {confidentialInstanceConfig: {}} | error
        compute/ComputeInstance | 1.155.1 | spec: {scheduling: {}} | spec: {} | fine
        compute/ComputeInstance | 1.155.1 | spec: {scheduling: {preemptible: true}} | spec: {} | error
        compute/ComputeInstance | 1.155.1 | spec: {scratchDisk: [{interface: NVME}]} | spec: {} | error
        compute/ComputeInstance | 1.155.1 | spec: {scratchDisk: [{interface: NVME}]} | spec: {scratchDisk: []} | warning
        ",
    );
}

#[test]
fn the_new_object_selects_the_variant() {
    judge(
        "
        compute/ComputeAddress | 1.155.1 | spec: {location: us-east1} | spec: {location: us-east1, networkTier: STANDARD} | error
        compute/ComputeAddress | 1.155.1 | spec: {location: global} | spec: {location: global, networkTier: STANDARD} | fine
        compute/ComputeDisk | 1.155.1 | spec: {location: us-east1-b} | spec: {location: us-east1-b, multiWriter: true} | error
        compute/ComputeInstance | 1.155.1 | spec: {} | spec: {instanceTemplateRef: {name: a}} | error
        compute/ComputeInstance | 1.155.1 | spec: {instanceTemplateRef: {name: a}} | spec: {} | fine
        ",
    );
}

#[test]
fn a_stamped_value_can_be_spelt_out_but_not_removed() {
    judge(
        "
        pubsub/PubSubTopic | 1.155.1 | spec: {} | spec: {resourceID: thing-one} | fine
        pubsub/PubSubTopic | 1.155.1 | spec: {resourceID: thing-one} | spec: {} | error
        monitoring/MonitoringGroup | 1.155.1 | spec: {} | spec: {resourceID: '4711'} | fine
        bigquery/BigQueryDataset | 1.155.1 | @@project-id: lab-one | spec: {projectRef: {external: lab-one}} | fine
        bigquery/BigQueryDataset | 1.155.1 | @@project-id: lab-one | spec: {projectRef: {external: projects/lab-one}} | error
        bigquery/BigQueryDataset | 1.155.1 | | spec: {projectRef: {name: lab-one}} | error
        bigquery/BigQueryDataset | 1.155.1 | spec: {projectRef: {external: lab-one}} | | error
        bigquery/BigQueryDataset | 1.155.1 | | @@project-id: lab-one | error
        iam/IAMPolicy | 1.155.1 | spec: {resourceRef: {apiVersion: a/v1, kind: Project}} | spec: {resourceRef: {kind: Project}} | error
        redis/RedisCluster | 1.155.1 | spec: {resourceID: thing-one} | spec: {} | fine
        redis/RedisCluster | 1.155.1 | | @@state-into-spec: absent | error
        sql/SQLInstance | 1.155.1 | | @@state-into-spec: absent | warning
        iap/IAPSettings | 1.155.1 | | @@state-into-spec: absent | fine
        ",
    );
}

#[test]
fn mending_a_value_that_the_api_server_refuses_changes_no_live_object() {
    judge(
        "
        pubsub/PubSubSchema | 1.155.1 | spec: {resourceID: 12} | spec: {resourceID: '12'} | fine
        iam/IAMPolicyMember | 1.155.1 | spec: {role: browser} | spec: {role: roles/browser} | fine
        ",
    );
}

#[test]
fn asking_for_the_direct_controller_lifts_nothing() {
    let subscription = |filter| {
        let rest = format!(
            "  annotations: {{alpha.cnrm.cloud.google.com/reconciler: direct}}\nspec: {{filter: {filter}}}"
        );
        object("pubsub/PubSubSubscription", &rest)
    };
    let folder = Folder::with([("old.yaml", subscription("a")), ("new.yaml", subscription("b"))]);
    assert_eq!(verdict(&folder.check(&["--base", "old.yaml", "new.yaml"])), "error");
}

#[test]
fn describe_tells_what_stands_in_the_way() {
    const WEBHOOK: &str = "Config Connector's webhook";
    for (query, enforced_by, only) in [
        ("ContainerNodePool.nodeConfig.labels", None, None),
        ("ComputeSubnetwork.networkRef.name", Some(WEBHOOK), None),
        ("ComputeInstance.bootDisk", Some(WEBHOOK), Some("adding or removing it")),
        ("ComputeInstance.networkInterface.accessConfig", None, None),
        ("ComputeAddress.networkTier", Some(WEBHOOK), Some("a change on a regional resource")),
        ("StorageBucket.location", Some("Google's API"), None),
        ("IAMPolicyMember.condition.title", Some("the API server"), None),
    ] {
        let field = &Folder::empty().run(&["describe", query, "--format", "json"]).json()["field"];
        assert_eq!((field["enforcedBy"].as_str(), field["only"].as_str()), (enforced_by, only), "{query}");
    }
}

/// The verdict that a finding's help foretells for its fix.
fn foretold(finding: &Value) -> &'static str {
    match finding["help"].as_str().unwrap_or_default() {
        help if help.contains("must be replaced") => "error",
        help if help.contains("must then be replaced") => "warning",
        _ => "fine",
    }
}

/// `text` with the one edit of a finding's fix.
fn with_fix(text: &str, edit: &Value) -> String {
    let offset = |line: &str, column: &str| {
        let [line, column] = [line, column].map(|key| edit["location"][key].as_u64().unwrap() as usize - 1);
        let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        start + text[start..].chars().take(column).map(char::len_utf8).sum::<usize>()
    };
    [
        &text[..offset("line", "column")],
        edit["text"].as_str().unwrap(),
        &text[offset("endLine", "endColumn")..],
    ]
    .concat()
}

/// Makes each fix alone, holds its help against `--base`, and gives the verdicts.
fn verdicts_on_fixes(title: &str, example: &Example) -> Vec<&'static str> {
    let mut verdicts = Vec::new();
    for finding in findings(&example.report()).iter().filter(|finding| !finding["fix"].is_null()) {
        let edit = &finding["fix"]["edits"][0];
        let (base, fixed) = (example.folder(), example.folder());
        let file = edit["location"]["file"].as_str().unwrap();
        fixed.write(file, with_fix(&base.read(file), edit));
        let report = fixed.check(&example.args(&["--base", base.path("").to_str().unwrap()]));
        assert_eq!(foretold(finding), verdict(&report), "{title}: {finding:#}");
        assert!(verdict(&report) == "fine" || finding["fix"]["safe"] == false, "{title}: {finding:#}");
        verdicts.push(verdict(&report));
    }
    verdicts
}

#[test]
fn a_fix_says_so_exactly_when_the_comparison_with_the_base_would_refuse_it() {
    let pages = iamgate_core::rules().map(|rule| (rule.name.to_owned(), Example::parse(rule.doc, '-')));
    let mut verdicts = Vec::new();
    for (title, example) in pages.chain(crate::support::examples::cases()) {
        if !example.flags.iter().any(|flag| flag == "--base") {
            verdicts.extend(verdicts_on_fixes(&title, &example));
        }
    }
    let count = |wanted| verdicts.iter().filter(|&&verdict| verdict == wanted).count();
    assert!(count("error") >= 8 && count("fine") >= 15, "{verdicts:?}");
}

fn grant(role: &str) -> String {
    let target = "resourceRef: {kind: Project, external: lab-one}";
    object(
        "iam/IAMPolicyMember",
        &format!("spec:\n  member: group:lab@example.com\n  {target}\n  role: {role}"),
    )
}

#[test]
fn a_fix_is_judged_in_a_patch_a_list_and_json_too() {
    let key = object(
        "iam/IAMServiceAccountKey",
        "spec:\n  privateKeyType: TYPE_GOOGLE_CREDENTIALS_FILE\n  serviceAccountRef: {name: robot}\n  keyAlgorithm: KEY_ALG_RSA_2048 # last",
    );
    let patch = "patches: [{target: {kind: IAMPolicyMember}, path: role.yaml}]\nresources: [a.yaml]";
    let layouts = [
        vec![
            ("kustomization.yaml", patch.into()),
            ("a.yaml", grant("roles/browser")),
            ("role.yaml", "- {op: replace, path: /spec/role, value: roles/loging.viewer}".into()),
        ],
        vec![
            ("kustomization.yaml", "{namePrefix: dev-, resources: [a.yaml]}".into()),
            ("a.yaml", key.clone()),
        ],
        vec![(
            "a.yaml",
            format!("apiVersion: v1\nkind: List\nitems:\n- {}\n", key.trim().replace('\n', "\n  ")),
        )],
        vec![("a.json", crate::support::documents(&key)[0].to_string())],
    ];
    for files in layouts {
        let files = Vec::from_iter(files.into_iter().map(|(path, text)| (path.to_owned(), text)));
        let title = format!("{files:?}");
        assert_eq!(verdicts_on_fixes(&title, &Example { flags: Vec::new(), files }), ["error"], "{title}");
    }
}

#[test]
fn the_base_tells_what_the_live_object_is() {
    let typo = grant("roles/loging.viewer");
    for (old, expected) in [
        (typo.clone(), "error"),
        (grant("roles/browser"), "error"),
        (grant("roles/logging.viewer"), "fine"),
        (grant("roles/logging.viewer").replace("lab@", "ops@"), "fine"),
        (typo.replace("thing-one", "thing-two"), "fine"),
    ] {
        let report = Folder::with([("old.yaml", &old), ("new.yaml", &typo)])
            .check(&["--base", "old.yaml", "new.yaml"]);
        let finding = findings(&report).iter().find(|finding| finding["rule"] == "unknown-role").unwrap();
        assert_eq!(foretold(finding), expected, "{old}");
    }
}

#[test]
fn a_fix_to_a_shared_file_is_unsafe_if_any_overlay_is_live() {
    let key = object("iam/IAMServiceAccountKey", "spec:\n  serviceAccountRef: {name: robot}");
    let folder = Folder::empty();
    for (revision, overlay) in [("old", "prod"), ("new", "prod"), ("new", "dev")] {
        folder.write(&format!("{revision}/base/a.yaml"), &key);
        folder.write(&format!("{revision}/base/kustomization.yaml"), "resources: [a.yaml]");
        let kustomization = format!("{{namespace: {overlay}, resources: [../base]}}");
        folder.write(&format!("{revision}/{overlay}/kustomization.yaml"), kustomization);
    }
    let report = folder.check(&["--fix", "--base", "old", "new"]);
    assert_eq!(folder.read("new/base/a.yaml"), key);
    assert!(findings(&report).iter().any(|finding| foretold(finding) == "error"), "{report:#}");
}

#[test]
fn every_format_tells_of_the_replacement() {
    let folder = Folder::with([("a.yaml", grant("roles/loging.viewer"))]);
    for format in
        ["text", "concise", "json", "sarif", "github", "gitlab", "junit", "markdown", "policy-report"]
    {
        let report = folder.run(&["check", "--format", format]).stdout;
        assert!(report.contains("must be replaced"), "{format}: {report}");
    }
}
