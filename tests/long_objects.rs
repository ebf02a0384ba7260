//! An object with many values gets the findings that a short one gets, though by shorter ways.

use serde_json::{Value, json};

use crate::support::Folder;
use crate::support::server::{iam, partial_policy};

fn findings(rule: &str, objects: &[Value]) -> Vec<Value> {
    let text: String = objects.iter().map(|object| format!("---\n{object:#}\n")).collect();
    let report = Folder::with([("a.yaml", text)]).check(&["a.yaml"]);
    report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == rule).cloned().collect()
}

fn template(spec: Value) -> Value {
    let mut object = iam("ComputeInstanceTemplate", "workers", spec);
    object["apiVersion"] = json!("compute.cnrm.cloud.google.com/v1beta1");
    object
}

#[test]
fn each_fix_in_a_long_guarded_list_has_its_caveat() {
    let caveats = |disks: usize| -> Vec<Value> {
        let object =
            template(json!({"machineType": "e2-small", "disk": vec![json!({"autoDelet": true}); disks]}));
        findings("unknown-field", &[object]).iter().map(|finding| finding["fix"]["caveat"].clone()).collect()
    };
    let caveat = caveats(2).remove(0);
    assert!(caveat.as_str().unwrap().contains("the fix to `spec.disk`"), "{caveat}");
    assert_eq!(caveats(100), vec![caveat; 100]);
}

#[test]
fn each_fault_in_a_long_map_is_at_its_own_line() {
    let metadata: Value = (0..100).map(|at| (format!("key-{at:02}"), json!(at))).collect();
    let found = findings(
        "wrong-type",
        &[template(json!({"machineType": "e2-small", "disk": [{"labels": metadata}]}))],
    );
    let first_line = found[0]["location"]["line"].as_u64().unwrap();
    assert_eq!(found.len(), 100);
    for (finding, at) in found.iter().zip(0..) {
        assert!(finding["message"].as_str().unwrap().contains(&format!("key-{at:02}")), "{finding}");
        assert_eq!(finding["location"]["line"], first_line + at);
    }
}

#[test]
fn each_of_many_references_finds_its_own_account() {
    let from = |at| json!({"memberFrom": {"serviceAccountRef": {"name": format!("object-{at}")}}});
    let mut objects = vec![partial_policy(["roles/owner".into()], &(0..100).map(from).collect())];
    let account =
        |at| iam("IAMServiceAccount", &format!("object-{at}"), json!({"resourceID": format!("robot-{at}")}));
    objects.extend((0..100).map(account));
    let found = findings("basic-role", &objects);
    let messages: String = found.iter().filter_map(|finding| finding["message"].as_str()).collect();
    for at in 0..100 {
        assert!(messages.contains(&format!("robot-{at}@acme-prod")), "{messages}");
    }
}

#[test]
fn an_annotation_is_found_among_many() {
    let severity = |present: &str| {
        let mut account = iam("IAMServiceAccount", "checkout", json!({}));
        let others = (0..100).map(|at| format!("example.com/note-{at}"));
        for key in others.chain([present, "cnrm.cloud.google.com/deletion-polcy"].map(String::from)) {
            account["metadata"]["annotations"][key] = json!("abandon");
        }
        findings("misspelt-annotation", &[account])[0]["severity"].clone()
    };
    assert_eq!([severity("cnrm.cloud.google.com/deletion-policy"), severity("other")], ["note", "warning"]);
}
