//! `iamgate keys`.

use base64::Engine;
use serde_json::{Value, json};

use crate::support::{Folder, Run, repository, run};

const EMAIL: &str = "exporter@acme.iam.gserviceaccount.com";
const PLANTED: &str = "MIIplantedPrivateKey";

fn listed(email: &str, id: &str, more: Value) -> Value {
    let mut key = json!({
        "name": format!("projects/acme/serviceAccounts/{email}/keys/{id}"), "keyOrigin": "GOOGLE_PROVIDED",
        "keyType": "USER_MANAGED", "validAfterTime": "2026-01-01T00:00:00Z",
    });
    key.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    key
}

fn key(id: &str) -> Value {
    listed(EMAIL, id, json!({}))
}

fn encoded(text: impl ToString) -> String {
    base64::engine::general_purpose::STANDARD.encode(text.to_string())
}

fn key_file(id: &str) -> Value {
    json!({"type": "service_account", "private_key_id": id, "private_key": PLANTED, "client_email": EMAIL})
}

fn object(name: &str, id: Option<&str>, ready: &str, reason: &str, since: &str) -> Value {
    json!({
        "kind": "IAMServiceAccountKey", "metadata": {"name": name, "namespace": "acme"},
        "spec": {"serviceAccountRef": {"name": "exporter"}},
        "status": {
            "name": id.map(|id| format!("projects/-/serviceAccounts/{EMAIL}/keys/{id}")),
            "privateKey": id.map(|id| encoded(key_file(id))),
            "conditions": [{"type": "Ready", "status": ready, "reason": reason, "lastTransitionTime": since}],
        },
    })
}

fn healthy(id: &str) -> Value {
    object(id, Some(id), "True", "UpToDate", "2026-01-01T00:00:00Z")
}

fn list(items: &[Value]) -> Value {
    json!({"kind": "List", "items": items, "metadata": {"resourceVersion": ""}})
}

fn keys(inputs: &[Value], flags: &[&str]) -> Run {
    let names: Vec<String> = (0..inputs.len()).map(|at| format!("{at}.json")).collect();
    let folder = Folder::with(names.iter().zip(inputs.iter().map(Value::to_string)));
    let args = ["keys", "--now", "2026-03-01T12:00:00Z"].into_iter().chain(flags.iter().copied());
    let ran = folder.run(&args.chain(names.iter().map(String::as_str)).collect::<Vec<_>>());
    let output = format!("{}{}", ran.stdout, ran.stderr);
    assert!(!output.contains(PLANTED) && !output.contains("eyJ"), "{output}");
    ran
}

fn proposed(ran: &Run) -> Vec<&str> {
    ran.stdout.lines().map(|line| line.split(' ').nth(5).unwrap()).collect()
}

#[test]
fn only_keys_that_are_safe_to_lose_are_proposed() {
    let listing = json!({"keys": [
        key("tracked"), key("leaked"), key("in-secret"), key("in-registry-secret"), key("in-state"), key("in-show"),
        listed(EMAIL, "disabled", json!({"disabled": true})),
        listed(EMAIL, "system", json!({"keyType": "SYSTEM_MANAGED"})),
        listed(EMAIL, "uploaded", json!({"keyOrigin": "USER_PROVIDED"})),
        listed(EMAIL, "recent", json!({"validAfterTime": "2026-03-01T11:00:00Z"})),
        listed(EMAIL, "ageless", json!({"validAfterTime": null})),
        listed("exporter@other.iam.gserviceaccount.com", "strangers", json!({})),
    ]});
    let secret =
        |entry: String| json!({"kind": "Secret", "metadata": {"name": "s"}, "data": {"entry": entry}});
    let docker = json!({"auths": {"registry": {"auth": encoded(format!("_json_key:{}", key_file("in-registry-secret")))}}});
    let cluster =
        list(&[healthy("tracked"), secret(encoded(key_file("in-secret"))), secret(encoded(docker))]);
    let values = |id| json!({"name": key(id)["name"], "private_key": encoded(key_file(id))});
    let state = json!({"version": 4, "terraform_version": "1.9.0", "resources": [
        {"type": "google_service_account_key", "name": "a", "instances": [{"attributes": values("in-state")}]}]});
    let shown = json!({"format_version": "1.0", "values": {"root_module": {"child_modules": [{"resources": [
        {"address": "module.m.google_service_account_key.b", "type": "google_service_account_key", "values": values("in-show")}]}]}}});
    let inputs = [cluster, listing, state, shown];

    let report = keys(&inputs, &[]);
    assert_eq!(report.status, 1);
    insta::assert_snapshot!(report.stdout);
    assert_eq!(proposed(&keys(&inputs, &["--commands"])), ["leaked"]);
    assert_eq!(proposed(&keys(&inputs, &["--commands", "--delete"])), ["disabled", "leaked"]);
    assert_eq!(proposed(&keys(&inputs, &["--commands", "--grace", "30m"])), ["leaked", "recent"]);
    let json = keys(&inputs, &["--format", "json", "--commands"]).json();
    assert_eq!((&json["accounts"][0]["used"], &json["accounts"][0]["room"]), (&json!(10), &json!(0)));
    assert_eq!(
        json["commands"],
        json!([format!(
            "gcloud iam service-accounts keys disable leaked --iam-account={EMAIL} --project=acme"
        )])
    );
}

#[test]
fn objects_that_have_lost_their_key_are_named() {
    let cluster = list(&[
        healthy("fine"),
        healthy("gone"),
        object("keyless", None, "True", "UpToDate", "2026-01-01T00:00:00Z"),
        object("retrying", None, "False", "UpdateFailed", "2026-01-01T00:00:00Z"),
        object("stuck", None, "False", "Updating", "2026-03-01T10:00:00Z"),
        object("in-flight", None, "False", "Updating", "2026-03-01T11:58:00Z"),
    ]);
    let ran = keys(&[json!([key("fine")]), cluster], &["--format", "json"]);
    let kinds: Vec<Value> =
        ran.json()["troubles"].as_array().unwrap().iter().map(|it| it["kind"].clone()).collect();
    assert_eq!(
        (ran.status, json!(kinds)),
        (1, json!(["keyGone", "readyWithoutKey", "failingWithoutKey", "stuckUpdating"]))
    );
    assert_eq!(keys(&[json!([key("fine")]), healthy("fine")], &[]).status, 0);

    // It names its account only through the account's object.
    let keyless = object("keyless", None, "True", "UpToDate", "2026-01-01T00:00:00Z");
    assert_eq!(proposed(&keys(&[json!([key("lost")]), keyless], &["--commands"])), ["lost"]);
}

#[test]
fn incomplete_tracking_gets_no_commands() {
    let page = json!({"kind": "IAMServiceAccountKeyList", "metadata": {"continue": "more"}, "items": [healthy("a")]});
    let from_git =
        json!({"kind": "IAMServiceAccountKey", "spec": {"serviceAccountRef": {"external": EMAIL}}});
    for (tracking, why) in [
        (list(&[]), "nothing that tracks"),
        (json!([]), "nothing that tracks"),
        (page, "one page"),
        (from_git, "no status"),
    ] {
        let ran = keys(&[json!([key("a"), key("b")]), tracking], &["--commands"]);
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(why), "{}", ran.stderr);
    }
    let folder =
        Folder::with([("keys.json", json!([key("b")]).to_string()), ("a.json", healthy("a").to_string())]);
    let ran = run(&mut folder.iamgate(&["keys", "--commands", "keys.json", "a.json", "-"]), "");
    assert!(ran.status == 2 && ran.stderr.contains("<stdin> is empty"), "{}", ran.stderr);
}

#[test]
fn bad_input_is_named_and_not_quoted() {
    let cut_short = format!("{{\"kind\": \"Secret\",\n\"data\": {{\"a\": \"{PLANTED}");
    for (input, message) in [
        (&*cut_short, "<stdin>:2: this is not readable JSON"),
        ("[]\n{\"a\": 1}", "<stdin>:2: this is not a key list"),
        ("{\"error\": {\"code\": 403}}", "an error reply"),
        ("{\"kind\": \"List\", \"items\": []}", "none of the input is a key list"),
    ] {
        let ran = run(&mut Folder::empty().iamgate(&["keys", "-"]), input);
        assert!(
            ran.status == 2 && ran.stderr.contains(message) && !ran.stderr.contains(PLANTED),
            "{}",
            ran.stderr
        );
    }
}

#[test]
fn commands_survive_a_shell() {
    let id = "a b'$(touch owned);`c`";
    let script = keys(&[json!([key(id)]), healthy("a")], &["--commands"]).stdout;
    let folder = Folder::empty();
    let echoed =
        run(&mut folder.command("sh", &["-c", &format!("gcloud() {{ printf %s \"$5\"; }}\n{script}")]), "");
    assert!(echoed.stdout == id && !folder.path("owned").exists(), "{script}");
    assert_eq!(keys(&[json!([key("--quiet")]), healthy("a")], &["--commands"]).status, 2);
}

#[test]
fn the_page_leads_from_the_limit_to_no_keys() {
    let page = std::fs::read_to_string(repository().join("docs/keys.md")).unwrap();
    let mut transcript = String::new();
    for command in page.lines().filter(|line| line.starts_with("iamgate ")) {
        let mut args: Vec<&str> = command.split(' ').skip(1).collect();
        args.extend(if args[0] == "keys" { &["--now", "2026-03-01T12:00:00Z"][..] } else { &[] });
        let ran =
            run(Folder::empty().iamgate(&args).current_dir(repository().join("examples/leaked-keys")), "");
        transcript += &format!("$ {command}\n{}exit {}\n\n", ran.stdout, ran.status);
    }
    insta::assert_snapshot!(transcript);
}
