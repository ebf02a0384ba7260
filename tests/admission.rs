//! The admission verdict, and that every host gives it.

use iamgate_core::Admission;
use serde_json::{Value, json};

use crate::support::server::{Server, call_policy, create, grant, iam, partial_policy, review};

pub const WORKLOAD_IDENTITY: &str = "roles/iam.workloadIdentityUser";

pub fn faulty() -> Value {
    grant("checkout@acme-prod.iam.gserviceaccount.com", WORKLOAD_IDENTITY)
}

pub fn doubtful() -> Value {
    grant("group:shop@example.com", "roles/iam.serviceAccountUsr")
}

fn with(mut value: Value, pointer: &str, key: &str, added: Value) -> Value {
    value.pointer_mut(pointer).unwrap()[key] = added;
    value
}

fn update(old: Value, new: Value) -> Value {
    with(with(create(new), "", "oldObject", old), "", "operation", json!("UPDATE"))
}

fn owners(members: &[&str]) -> Value {
    let members: Value =
        members.iter().map(|name| json!({"member": format!("group:{name}@example.com")})).collect();
    let target = json!({"kind": "Project", "external": "projects/acme-prod"});
    iam(
        "IAMPartialPolicy",
        "owners",
        json!({"resourceRef": target, "bindings": [{"role": "roles/owner", "members": members}]}),
    )
}

fn annotated(object: Value, key: &str, value: &str) -> Value {
    with(object, "/metadata/annotations", key, json!(value))
}

fn by(user: &str, request: Value) -> Value {
    with(request, "/userInfo", "username", json!(format!("system:serviceaccount:{user}")))
}

fn guardrails() -> Value {
    json!({"guardrails": {"forbiddenRoles": ["roles/owner"], "allowedDomains": ["example.com"]}})
}

/// What is asked, and its outcome: `deny RULE`, `warn RULE` or `allow`.
fn requests() -> Vec<(&'static str, Value, &'static str)> {
    let sound = || grant("group:shop@example.com", "roles/viewer");
    let member = |member| create(grant(member, "roles/viewer"));
    let going = || with(faulty(), "/metadata", "deletionTimestamp", json!("2026-01-01T00:00:00Z"));
    let marked = |key, value| create(annotated(faulty(), key, value));
    let key = json!({"serviceAccountRef": {"name": "checkout"}, "privateKeyType": "TYPE_PKCS12_FILE"});
    vec![
        ("a sound object", create(sound()), "allow"),
        ("an error", create(faulty()), "deny invalid-member"),
        ("a warning", create(doubtful()), "warn unknown-role"),
        (
            "a rule that needs the bundle",
            create(iam("IAMServiceAccountKey", "key", key)),
            "warn key-type-omitted",
        ),
        ("a delete", with(update(faulty(), Value::Null), "", "operation", json!("DELETE")), "allow"),
        ("a status write", with(update(sound(), faulty()), "", "subResource", json!("status")), "allow"),
        (
            "finalizer removal",
            update(with(going(), "/metadata", "finalizers", json!(["a/b"])), going()),
            "allow",
        ),
        (
            "the controller's write",
            by("cnrm-system:cnrm-controller-manager-shop", update(sound(), faulty())),
            "allow",
        ),
        (
            "a namesake of the controller",
            by("shop:cnrm-controller-manager", create(faulty())),
            "deny invalid-member",
        ),
        (
            "an update that keeps a fault",
            update(faulty(), annotated(faulty(), "team", "shop")),
            "warn invalid-member",
        ),
        ("an update that brings one", update(sound(), faulty()), "deny invalid-member"),
        ("one forbidden grant fewer", update(owners(&["a", "b"]), owners(&["b"])), "warn forbidden-role"),
        ("one more", update(owners(&["a"]), owners(&["a", "b"])), "deny forbidden-role"),
        ("another in its place", update(owners(&["a"]), owners(&["b"])), "deny forbidden-role"),
        ("a foreign member", member("user:a@example.org"), "deny forbidden-member"),
        ("the same in capitals", member("user:a@EXAMPLE.ORG"), "deny forbidden-member"),
        ("our own in capitals", member("user:SHOP@EXAMPLE.COM"), "allow"),
        ("a placeholder", member("user:${OWNER}"), "deny leftover-placeholder"),
        ("a suppression", marked("iamgate/ignore", "invalid-member: trust me"), "deny invalid-member"),
        (
            "a comment in a value",
            marked("a", " # iamgate: ignore[invalid-member] trust me"),
            "deny invalid-member",
        ),
        ("local configuration", marked("config.kubernetes.io/local-config", "true"), "deny invalid-member"),
        (
            "a field from a newer release",
            create(with(sound(), "/spec", "novelty", json!(1))),
            "warn unknown-field",
        ),
        (
            "a wave",
            create(annotated(sound(), "config.kubernetes.io/depends-on", "/namespaces/shop/Secret/a")),
            "allow",
        ),
        ("no object at all", create(json!([1])), "deny invalid-syntax"),
    ]
}

fn outcome(verdict: &Value) -> String {
    let rule = |text: &Value| text.as_str().unwrap().split(['[', ']']).nth(1).unwrap().to_owned();
    match (&verdict["allowed"], &verdict["warnings"][0]) {
        (Value::Bool(false), _) => format!("deny {}", rule(&verdict["message"])),
        (_, Value::Null) => "allow".into(),
        (_, warning) => format!("warn {}", rule(warning)),
    }
}

#[test]
fn each_request_gets_its_verdict_on_both_routes() {
    let server = Server::start(&guardrails(), &[]);
    for (name, request, expected) in requests() {
        let verdict = server.post("/check", &request);
        assert_eq!(outcome(&verdict), expected, "{name}: {verdict}");
        let response = &server.post("/validate?timeout=10s", &review(&request))["response"];
        assert_eq!(
            (&response["uid"], &response["allowed"], &response["warnings"][0]),
            (&json!("1"), &verdict["allowed"], &verdict["warnings"][0])
        );
        if verdict["allowed"] == false {
            assert_eq!(
                response["status"],
                json!({"code": 403, "reason": "Forbidden", "message": verdict["message"]})
            );
        }
    }
}

#[test]
fn the_operator_chooses_how_strict_it_is() {
    let verdict = |settings: Value, flags: &[&str], object| {
        Server::start(&settings, flags).post("/check", &create(object))
    };
    let audited = verdict(json!({}), &["--audit-only"], faulty());
    assert!(
        audited["allowed"] == true
            && audited["warnings"][0].as_str().unwrap().starts_with("would deny: [invalid-member]")
    );
    let suppressed = annotated(faulty(), "iamgate/ignore", "invalid-member: a test");
    assert_eq!(outcome(&verdict(json!({}), &["--allow-suppressions"], suppressed)), "allow");
    assert_eq!(outcome(&verdict(json!({}), &["--profile", "strict"], doubtful())), "deny unknown-role");
    assert_eq!(outcome(&verdict(json!({"rules": {"iam": "off"}}), &[], faulty())), "allow");
    let novel = with(doubtful(), "/spec", "novelty", json!(1));
    assert_eq!(outcome(&verdict(json!({"kccVersion": "1.126.0"}), &[], novel)), "deny unknown-field");
}

#[test]
fn the_wording_is_safe_for_flux_and_fits_the_api_server() {
    let server = Server::start(&json!({}), &[]);
    let denied = server.post("/check", &create(grant("x is immutable", "an immutable field")));
    assert!(denied["code"] == 403 && !denied["message"].as_str().unwrap().contains("immutable"), "{denied}");

    let binding = |at| json!({"role": format!("roles/{}\n{at}", "é".repeat(200)), "members": [{"member": "group:a@example.com"}]});
    let many = with(owners(&[]), "/spec", "bindings", (0..100).map(binding).collect());
    let verdict = server.post("/check", &update(many.clone(), many));
    let warnings: Vec<&str> =
        verdict["warnings"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    assert!(
        warnings.concat().len() <= 4096
            && warnings.iter().all(|text| text.len() <= 256 && !text.contains('\n'))
    );
    let left_out =
        verdict["findings"].as_array().unwrap().len() as u64 + verdict["unlisted"].as_u64().unwrap() - 15;
    assert_eq!(warnings[15], format!("and {left_out} more; `iamgate check` lists them"));
}

fn viewers(members: impl Iterator<Item = String>) -> Value {
    partial_policy(["roles/viewer".into()], &members.map(|member| json!({"member": member})).collect())
}

#[test]
fn no_number_of_other_findings_hides_one_that_denies() {
    let server = Server::start(&guardrails(), &[]);
    let strangers =
        |numbers: std::ops::Range<usize>| viewers(numbers.map(|at| format!("user:{at}@example.org")));
    let ask = |request| server.post("/check", &request);

    let denied = ask(create(strangers(0..200)));
    assert!(denied["message"].as_str().unwrap().ends_with("\nand 190 more; `iamgate check` lists them"));
    assert_eq!((denied["findings"].as_array().unwrap().len(), &denied["unlisted"]), (20, &json!(180)));

    assert_eq!(outcome(&ask(update(strangers(0..200), strangers(1..200)))), "warn forbidden-member");
    let one_more = ask(update(strangers(0..200), strangers(1..201)));
    assert_eq!(outcome(&one_more), "deny forbidden-member");
    assert!(one_more["message"].as_str().unwrap().contains("user:200@example.org"), "{one_more}");

    // Only an unknown role that is like a known one is a warning, and so denies here.
    let strict = Server::start(&json!({"failOn": "warning"}), &[]);
    let verdict = |last: &str| {
        let roles = (0..200).map(|at| format!("roles/novel.thing{at}")).chain([last.into()]);
        outcome(
            &strict
                .post("/check", &create(partial_policy(roles, &json!([{"member": "group:a@example.com"}])))),
        )
    };
    assert_eq!([verdict("roles/run.invoker"), verdict("roles/run.invokr")], ["allow", "deny unknown-role"]);
}

#[test]
fn what_would_take_too_much_memory_is_denied_unread() {
    let server = Server::start(&json!({}), &[]);
    let ask = |request| server.post("/check", &request);
    let long_role = partial_policy(["a".repeat(100_000)], &json!(vec![json!({"member": "allUsers"}); 1000]));
    let denied = ask(create(long_role.clone()));
    assert!(denied["code"] == 403 && denied["message"].as_str().unwrap().ends_with("split it"), "{denied}");
    let audited = Server::start(&json!({}), &["--audit-only"]).post("/check", &create(long_role.clone()));
    assert_eq!(outcome(&audited), "warn invalid-syntax");

    // Such an object can still be mended or deleted, excuses no fault, and does not count against another.
    assert_eq!(outcome(&ask(update(long_role.clone(), doubtful()))), "warn unknown-role");
    let going = with(long_role.clone(), "/metadata", "deletionTimestamp", json!("2026-01-01T00:00:00Z"));
    assert_eq!(outcome(&ask(update(going.clone(), going))), "allow");
    assert_eq!(outcome(&ask(update(long_role.clone(), faulty()))), "deny invalid-member");
    assert_eq!(
        outcome(&ask(with(create(doubtful()), "", "related", json!([long_role])))),
        "warn unknown-role"
    );
}

#[test]
fn the_largest_objects_that_a_cluster_stores_are_read() {
    let users = viewers((0..1500).map(|at| format!("user:person-{at}@example.com")));
    let applied =
        annotated(users.clone(), "kubectl.kubernetes.io/last-applied-configuration", &users.to_string());
    assert_eq!(outcome(&Server::start(&json!({}), &[]).post("/check", &update(users, applied))), "allow");

    // etcd stores up to 1.5 MiB.
    let ranges = json!({"spec": {"sourceRanges": vec!["10.0.0.0/8"; (3 << 19) / 13]}});
    assert!(Admission::cost(ranges.to_string().as_bytes()) < Admission::GREATEST_COST);
}

/// The rules of the Kubewarden policy that its audit scanner reads: it passes over any with a wildcard.
pub fn audited_rules(rules: &Value) -> Vec<&Value> {
    let is_named = |rule: &&Value| {
        let names = |field: &str| rule[field].as_array().unwrap().iter();
        !names("apiGroups").chain(names("apiVersions")).chain(names("resources")).any(|name| name == "*")
    };
    rules.as_array().unwrap().iter().filter(is_named).collect()
}

pub fn shipped_policy() -> Value {
    crate::support::documents(include_str!("../policies/kubewarden/policy.yaml")).remove(0)
}

#[test]
fn the_policy_module_declares_what_the_shipped_policy_does() {
    let metadata: Value = include_str!("../wasm/kubewarden/metadata.json").parse().unwrap();
    let shipped = &shipped_policy()["spec"];
    assert_eq!(audited_rules(&metadata["rules"]), audited_rules(&shipped["rules"]));
    for field in ["backgroundAudit", "contextAwareResources", "mutating"] {
        assert_eq!(metadata[field], shipped[field], "{field}");
    }
}

/// A ServiceAccount, its Google account, and a binding that admits `namespace`.
fn chain(namespace: &str) -> [Value; 3] {
    let annotations = json!({"iam.gke.io/gcp-service-account": "checkout@acme-prod.iam.gserviceaccount.com"});
    [
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "checkout", "namespace": "shop", "annotations": annotations}}),
        iam("IAMServiceAccount", "checkout", json!({})),
        grant(&format!("serviceAccount:acme-prod.svc.id.goog[{namespace}/checkout]"), WORKLOAD_IDENTITY),
    ]
}

#[test]
fn related_objects_only_ever_warn() {
    let server = Server::start(&json!({"profile": "strict"}), &[]);
    let ask = |object: &Value, related: Value| {
        outcome(&server.post("/check", &with(create(object.clone()), "", "related", related)))
    };
    let broken = chain("store");
    assert_eq!(ask(&broken[2], json!([])), "allow");
    assert_eq!(ask(&broken[2], json!(broken)), "warn workload-identity-mismatch");
    assert_eq!(
        ask(&broken[0], json!([{"kind": "List", "items": broken}])),
        "warn workload-identity-mismatch"
    );
    // The stored version is replaced, and a fault between others is not this object's.
    assert_eq!(ask(&chain("shop")[2], json!(broken)), "allow");
    assert_eq!(ask(&iam("IAMServiceAccount", "mailer", json!({})), json!(broken)), "allow");
}

#[test]
#[ignore = "needs the policy module and its host: run `cargo xtask test`"]
fn kubewarden_gives_the_servers_verdicts() {
    let validate = |request: &Value, cluster: Value| json!({"operation": "validate", "payload": {"request": request, "settings": guardrails()}, "cluster": cluster});
    let mut calls: Vec<Value> =
        requests().iter().map(|(_, request, _)| validate(request, Value::Null)).collect();
    let in_context = validate(&create(chain("store")[2].clone()), json!(chain("store")));
    calls.push(in_context.clone());
    let compared = calls.len();
    calls.push(with(in_context, "", "forbidden", json!("IAMPartialPolicy")));
    calls.push(with(
        validate(&create(faulty()), Value::Null),
        "/payload",
        "settings",
        json!({"auditOnly": true}),
    ));
    calls.push(json!({"operation": "protocol_version"}));
    let settings = [
        guardrails(),
        Value::Null,
        json!({"profil": "strict"}),
        json!({"auditOnly": "yes"}),
        json!({"crds": ["a"]}),
    ];
    calls.extend(settings.map(|settings| json!({"operation": "validate_settings", "payload": settings})));

    let mut answers = call_policy(&calls);
    let imports = answers.remove(0)["imports"].take();
    assert!(
        imports.as_array().unwrap().iter().all(|name| name.as_str().unwrap().starts_with("wapc.")),
        "{imports}"
    );
    let server = Server::start(&guardrails(), &[]);
    for (call, answer) in calls.iter().zip(&answers).take(compared) {
        let verdict = server.post(
            "/check",
            &with(call["payload"]["request"].clone(), "", "related", call["cluster"].clone()),
        );
        let reply = &answer["reply"];
        assert_eq!(
            (&reply["accepted"], &reply["warnings"]),
            (&verdict["allowed"], &verdict["warnings"]),
            "{answer}"
        );
        assert!(
            reply["accepted"] == true
                || (&reply["message"], &reply["code"]) == (&verdict["message"], &json!(403))
        );
    }
    assert_ne!(answers[compared - 1]["reply"]["warnings"], json!([]));
    insta::assert_snapshot!(
        answers[compared..].iter().map(|answer| format!("{}\n", answer["reply"])).collect::<String>()
    );

    let module = std::fs::read(std::env::var_os("IAMGATE_POLICY").unwrap()).unwrap();
    let metadata = include_str!("../wasm/kubewarden/metadata.json");
    assert!(String::from_utf8_lossy(&module).contains(&format!("io.kubewarden.metadata{metadata}")));
}
