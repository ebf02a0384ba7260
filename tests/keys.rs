//! `iamgate keys`.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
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
    STANDARD.encode(text.to_string())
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

const HELD: &str = "3f9a61c07be24d58a0c1e7f2b6d94c835a17e0fb";
const LOST: &str = "c41d7e09a6b3f852d0e94a17c6b28f35e7a0d1b9";

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn secret(entry: impl AsRef<[u8]>) -> Value {
    json!({"kind": "Secret", "metadata": {"name": "s"}, "data": {"entry": STANDARD.encode(entry)}})
}

fn commands_beside(holder: Value) -> Run {
    keys(&[holder, json!([key(HELD), key(LOST)]), healthy("a")], &["--commands"])
}

#[test]
fn a_key_is_spared_in_whatever_form_the_input_holds_its_id() {
    let file = format!("{:#}", key_file(HELD));
    let wrapped = |end: &str| {
        let lines = encoded(&file).into_bytes();
        Vec::from_iter(lines.chunks(19).map(String::from_utf8_lossy)).join(end)
    };
    let escaped = |text: &str| text.bytes().map(|byte| format!("%{byte:02X}")).collect::<String>();
    let release = json!({"manifest": format!("kind: Secret\ndata:\n  key.json: {}\n", encoded(&file))});
    let state = |field: &str, value: Value| json!({"terraform_version": "1.9.0", "outputs": {"region": {"value": "eu"}}, field: value});
    let mut holders = vec![
        json!({"kind": "ServiceAccountKey", "status": {"atProvider": {"id": key(HELD)["name"]}}}),
        json!({"kind": "ConfigMap", "metadata": {"annotations": {"rotated-to": HELD.to_uppercase()}}}),
        json!({"kind": "Inventory", "items": [HELD]}),
        list(&[json!({"kind": "Pod", "spec": {"env": [{"name": "KEY", "value": encoded(&file)}]}})]),
        secret(HELD),
        secret(format!("A=1\nKEY={}\nDEBUG=1\n", encoded(&file))),
        secret(format!("bigquery://acme?credentials={}&a=1", escaped(&encoded(&file)))),
        secret(escaped(&file).replace('%', "%25")),
        secret(escaped(&file).replace('%', "")),
        secret(wrapped("\r\n    ")),
        secret(json!({"nested": json!({"key": wrapped("\n")}).to_string()}).to_string()),
        secret(Vec::from_iter(file.encode_utf16().flat_map(u16::to_le_bytes))),
        secret((0..6).fold(file.clone(), |text, _| encoded(text))),
        secret(STANDARD.encode(gzipped(release.to_string().as_bytes()))),
        state("outputs", json!({"key": {"value": encoded(&file), "sensitive": true}})),
        state("values", json!({"outputs": {"id": {"value": HELD}}})),
        state("variables", json!({"key": {"value": file}})),
        json!({"name": key(HELD)["name"], "privateKeyData": encoded(&file)}),
    ];
    for lead in ["", "a", "ab", "abc"] {
        holders.push(secret(format!("{lead}{}", URL_SAFE_NO_PAD.encode(format!("{lead}???>>>{HELD}")))));
        holders.push(secret(format!("{lead}{}", URL_SAFE_NO_PAD.encode(gzipped(file.as_bytes())))));
    }
    for holder in holders {
        assert_eq!(proposed(&commands_beside(holder.clone())), [LOST], "{holder}");
    }
    assert_eq!(proposed(&commands_beside(secret(&HELD[1..]))), [HELD, LOST]);
}

#[test]
fn what_cannot_be_searched_to_its_end_gets_no_commands() {
    let nested = (0..30).fold(HELD.as_bytes().to_vec(), |bytes, _| gzipped(&bytes));
    for entry in [nested, gzipped(&vec![0; 65 << 20])] {
        let ran = commands_beside(secret(entry));
        assert!(ran.status == 2 && ran.stdout.is_empty(), "{}", ran.stdout);
        assert!(ran.stderr.contains("Secret s unpacks to more than can be searched"), "{}", ran.stderr);
    }
}

#[test]
fn an_empty_state_gets_no_commands() {
    for state in [
        json!({"format_version": "1.0"}),
        json!({"format_version": "1.0", "values": {"root_module": {}}}),
        json!({"version": 4, "terraform_version": "1.9.0", "outputs": {}, "resources": []}),
        json!({"lineage": "a", "resources": [{"type": "google_project", "name": "a", "instances": []}]}),
    ] {
        let ran = commands_beside(state);
        assert!(ran.status == 2 && ran.stderr.contains("0.json is an empty state"), "{}", ran.stderr);
    }
}

#[test]
fn a_tracked_key_fails_the_audit_only_past_the_age_asked_for() {
    let inputs = [json!([key("a1")]), list(&[healthy("a1")])];
    let codes =
        [&[][..], &["--max-age", "90d"], &["--max-age", "30d"]].map(|flags| keys(&inputs, flags).status);
    assert_eq!(codes, [0, 0, 1]);
}
