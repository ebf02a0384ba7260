//! Properties of `render`, against a model of Argo CD's sync that shares no code with it.

use std::collections::{BTreeMap, BTreeSet};

use iamgate_core::{Bundle, Orderer, RenderOptions, Rendered, Settings, Source};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

pub const WAVE: &str = "argocd.argoproj.io/sync-wave";
const HOOK: &str = "argocd.argoproj.io/hook";
const OPTIONS: &str = "argocd.argoproj.io/sync-options";
pub const DEPENDS_ON: &str = "config.kubernetes.io/depends-on";
const ADDED: &str = "iamgate/added-depends-on";

/// A name, the type, the spec, and what the object truly needs.
pub type Part = (&'static str, &'static str, Value, &'static str);

/// The objects that bundles are drawn from.
/// `!x` is waited for by name, and never comes if the bundle lacks it. Any other need is taken to
/// exist already if the bundle lacks it. `+x` needs only that x is applied.
pub fn parts() -> Vec<Part> {
    let on = |kind: &str, name: &str| json!({"kind": kind, "name": name});
    let key = |account: Value| json!({"serviceAccountRef": account, "publicKeyType": "TYPE_X509_PEM_FILE", "privateKeyType": "TYPE_PKCS12_FILE"});
    let pods = |account: &str, volumes: Value| json!({"template": {"spec": {"serviceAccountName": account, "containers": [{"name": "a"}], "volumes": volumes}}});
    let agent = "serviceAccount:service-1@gs-project-accounts.iam.gserviceaccount.com";
    vec![
        ("shop", "v1/Namespace", Value::Null, ""),
        (
            "teams",
            "resourcemanager/Folder",
            json!({"displayName": "T", "organizationRef": {"external": "1"}}),
            "",
        ),
        (
            "acme-prod",
            "resourcemanager/Project",
            json!({"name": "Prod", "folderRef": {"name": "teams"}}),
            "!teams",
        ),
        ("iam.googleapis.com", "serviceusage/Service", json!({}), "acme-prod"),
        ("checkout", "iam/IAMServiceAccount", json!({}), "acme-prod iam.googleapis.com"),
        (
            "reader",
            "iam/IAMCustomRole",
            json!({"title": "R", "permissions": ["a.b.c"]}),
            "acme-prod iam.googleapis.com",
        ),
        ("key", "iam/IAMServiceAccountKey", key(json!({"name": "checkout"})), "!checkout"),
        (
            "mailed-key",
            "iam/IAMServiceAccountKey",
            key(json!({"external": "checkout@acme-prod.iam.gserviceaccount.com"})),
            "checkout acme-prod iam.googleapis.com",
        ),
        ("ring", "kms/KMSKeyRing", json!({"location": "eu"}), "acme-prod"),
        ("cipher", "kms/KMSCryptoKey", json!({"keyRingRef": {"name": "ring"}}), "!ring"),
        (
            "may-encrypt",
            "iam/IAMPolicyMember",
            json!({"member": agent, "role": "roles/cloudkms.admin", "resourceRef": on("KMSCryptoKey", "cipher")}),
            "!cipher",
        ),
        (
            "receipts",
            "storage/StorageBucket",
            json!({"encryption": {"kmsKeyRef": {"name": "cipher"}}}),
            "!cipher may-encrypt acme-prod",
        ),
        (
            "reads",
            "iam/IAMPolicyMember",
            json!({"member": "serviceAccount:checkout@acme-prod.iam.gserviceaccount.com", "role": "projects/acme-prod/roles/reader", "resourceRef": on("StorageBucket", "receipts")}),
            "!receipts checkout reader",
        ),
        (
            "binding",
            "iam/IAMPolicyMember",
            json!({"member": "serviceAccount:acme-prod.svc.id.goog[shop/pods]", "role": "roles/iam.workloadIdentityUser", "resourceRef": on("IAMServiceAccount", "checkout")}),
            "!checkout",
        ),
        ("pods", "v1/ServiceAccount", Value::Null, ""),
        (
            "web",
            "apps/v1/Deployment",
            pods("pods", json!([{"name": "d", "persistentVolumeClaim": {"claimName": "disk"}}])),
            "pods +disk",
        ),
        (
            "uploader",
            "batch/v1/Job",
            pods("default", json!([{"name": "k", "secret": {"secretName": "key"}}])),
            "key",
        ),
        ("disk", "v1/PersistentVolumeClaim", json!({}), "+web"),
        ("stray", "pubsub/PubSubSubscription", json!({"topicRef": {"name": "elsewhere"}}), "!elsewhere"),
        ("settings", "v1/ConfigMap", Value::Null, ""),
    ]
}

pub fn object((name, ty, spec, _): Part, wave: Option<i8>, hook: Option<&str>, last: bool) -> Value {
    let (group, kind) = ty.rsplit_once('/').unwrap();
    let mut object =
        json!({"apiVersion": group, "kind": kind, "metadata": {"name": name, "namespace": "shop"}});
    let mut annotations = BTreeMap::new();
    if !group.ends_with("v1") {
        object["apiVersion"] = json!(format!("{group}.cnrm.cloud.google.com/v1beta1"));
        annotations.insert("cnrm.cloud.google.com/project-id", "acme-prod".to_owned());
    }
    if name == "pods" {
        annotations
            .insert("iam.gke.io/gcp-service-account", "checkout@acme-prod.iam.gserviceaccount.com".into());
    }
    annotations.extend(wave.map(|wave| (WAVE, wave.to_string())));
    annotations.extend(hook.map(|hook| (HOOK, hook.into())));
    annotations.extend(last.then(|| (OPTIONS, "PruneLast=true".into())));
    (!annotations.is_empty()).then(|| object["metadata"]["annotations"] = json!(annotations));
    (!spec.is_null()).then(|| object["spec"] = spec);
    object
}

fn bundle() -> impl Strategy<Value = Vec<Value>> {
    let hook = prop::sample::select(vec!["PreSync", "Sync", "PostSync"]);
    let choices =
        (0.0..1.0, 0.0..1.0, -2..3_i8, prop::option::weighted(0.02, hook), prop::bool::weighted(0.03));
    let densities = (0.2..1.0, prop::sample::select(vec![0.0, 0.1, 0.3]));
    (densities, prop::collection::vec(choices, parts().len()))
        .prop_map(move |((full, placed), choices)| {
            let chosen = parts().into_iter().zip(choices).filter(|(_, choice)| choice.0 < full);
            chosen
                .map(|(part, (_, draw, wave, hook, last))| {
                    object(part, (draw < placed).then_some(wave), hook, last)
                })
                .collect::<Vec<_>>()
        })
        .prop_shuffle()
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

pub fn annotation<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][key].as_str()
}

pub fn stage(object: &Value) -> (usize, i64) {
    let phase = ["PreSync", "Sync", "PostSync"]
        .iter()
        .position(|phase| *phase == annotation(object, HOOK).unwrap_or("Sync"));
    (phase.unwrap(), annotation(object, WAVE).map_or(0, |wave| wave.parse().unwrap()))
}

pub fn needs(object: &Value) -> Vec<&'static str> {
    parts().into_iter().find(|part| part.0 == name(object)).unwrap().3.split_whitespace().collect()
}

pub fn is_key(object: &Value) -> bool {
    object["kind"] == "IAMServiceAccountKey"
}

/// The objects that become healthy once `applied` are. One with a `status` never does.
fn healthy<'a>(all: &'a [Value], applied: &[&'a Value]) -> BTreeSet<&'a str> {
    let absent = |wanted: &str| all.iter().all(|object| name(object) != wanted);
    let (mut healthy, needs) =
        (BTreeSet::new(), applied.iter().map(|object| needs(object)).collect::<Vec<_>>());
    loop {
        let met = |need: &&str| match need.split_at(1) {
            ("!", wanted) => healthy.contains(wanted),
            ("+", wanted) => absent(wanted) || applied.iter().any(|object| name(object) == wanted),
            _ => absent(need) || healthy.contains(need),
        };
        let now: BTreeSet<&str> = applied
            .iter()
            .zip(&needs)
            .filter(|(object, needs)| object["status"].is_null() && needs.iter().all(met))
            .map(|(object, _)| name(object))
            .collect();
        if now == std::mem::replace(&mut healthy, now.clone()) {
            return healthy;
        }
    }
}

/// `None` if a first install fails or hangs. Otherwise the objects that race a referent in an awaited wave.
fn sync(all: &[Value], checks_every_kind: bool) -> Option<BTreeSet<&str>> {
    let checked = |object: &Value| match object["kind"].as_str().unwrap() {
        "Deployment"
        | "Job"
        | "PersistentVolumeClaim"
        | "IAMServiceAccount"
        | "IAMPolicyMember"
        | "Project"
        | "StorageBucket"
        | "PubSubSubscription" => true,
        _ => checks_every_kind && object["apiVersion"].as_str().unwrap().contains("cnrm"),
    };
    let stages: BTreeSet<_> = all.iter().map(stage).collect();
    let mut races = BTreeSet::new();
    // The last wave is not waited for.
    for &current in stages.iter().rev().skip(1) {
        let healthy = healthy(all, &all.iter().filter(|object| stage(object) <= current).collect::<Vec<_>>());
        for object in all.iter().filter(|object| stage(object) == current && checked(object)) {
            if !healthy.contains(name(object)) {
                return None;
            }
            let beside = |need: &&str| {
                all.iter().any(|other| need.strip_prefix('!') == Some(name(other)) && stage(other) == current)
            };
            races.extend(needs(object).iter().any(beside).then(|| name(object)));
        }
    }
    Some(races)
}

pub fn render(text: &str, orderer: Orderer) -> (Vec<Value>, String, Rendered) {
    let (mut settings, mut options) = (Settings::default(), RenderOptions::default());
    (settings.orderer, options.report_only) = (Some(orderer), true);
    let rendered =
        iamgate_core::render(Bundle::Files(vec![Source::stdin(text)]), &settings.into(), &(), options)
            .unwrap();
    let text = rendered.yaml().unwrap();
    (crate::support::documents(&text), text, rendered)
}

pub fn as_text(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("{object}\n")).collect()
}

pub fn picture(objects: &[Value]) -> Vec<(&str, (usize, i64))> {
    objects.iter().map(|object| (name(object), stage(object))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_synced_before_syncs_after(before in bundle()) {
        let (after, ..) = render(&as_text(&before), Orderer::ArgoCd);
        for checks_every_kind in [false, true] {
            let Some(raced) = sync(&before, checks_every_kind) else { continue };
            let races = sync(&after, checks_every_kind);
            prop_assert!(races.as_ref().is_some_and(|races| races.is_subset(&raced)), "3.3: {checks_every_kind}, {races:?}\n{:?}\n{:?}", picture(&before), picture(&after));
        }
    }

    #[test]
    fn a_key_that_cannot_be_created_stops_no_sync_that_it_did_not_stop_before(before in bundle()) {
        let (after, ..) = render(&as_text(&before), Orderer::ArgoCd);
        let [before, after] = [before, after].map(|mut objects| {
            objects.iter_mut().filter(|object| is_key(object)).for_each(|key| key["status"] = json!("refused"));
            objects
        });
        for checks_every_kind in [false, true] {
            let harmed = sync(&before, checks_every_kind).is_some() && sync(&after, checks_every_kind).is_none();
            prop_assert!(!harmed, "3.3: {checks_every_kind}\n{:?}\n{:?}", picture(&before), picture(&after));
        }
    }

    #[test]
    fn each_key_is_pruned_before_its_account_or_that_is_reported(before in bundle()) {
        let (after, _, rendered) = render(&as_text(&before), Orderer::ArgoCd);
        let Some(account) = after.iter().find(|object| name(object) == "checkout") else { return Ok(()) };
        // The greatest goes first.
        let turn = |object: &Value| if annotation(object, OPTIONS).is_some() { None } else { Some(stage(object)) };
        for key in after.iter().filter(|object| is_key(object)) {
            let reported = rendered.unmet.iter().any(|unmet| unmet.message.contains(&format!("before IAMServiceAccountKey/{},", name(key))));
            prop_assert_eq!(turn(key) <= turn(account), reported, "{:?}", picture(&after));
            let constrained = before.iter().any(|object| [WAVE, HOOK, OPTIONS].iter().any(|key| annotation(object, key).is_some()));
            let can_go_first = healthy(&before, &before.iter().collect::<Vec<_>>()).contains("checkout");
            prop_assert!(!reported || constrained || !can_go_first, "{:?}", picture(&after));
        }
    }

    #[test]
    fn only_the_order_changes_and_only_once(before in bundle(), orderer in prop::sample::select(Orderer::NAMES.to_vec())) {
        let orderer = orderer.parse().unwrap();
        let (after, text, _) = render(&as_text(&before), orderer);
        prop_assert_eq!(&render(&text, orderer).1, &text);

        let without_order = |objects: &[Value]| -> BTreeSet<String> {
            let strip = |mut object: Value| {
                let stated = before.iter().any(|other| name(other) == name(&object) && annotation(other, WAVE).is_some());
                [DEPENDS_ON, ADDED].into_iter().chain((!stated).then_some(WAVE)).for_each(|key| object["metadata"]["annotations"][key] = Value::Null);
                object.to_string()
            };
            objects.iter().cloned().map(strip).collect()
        };
        prop_assert_eq!((after.len(), without_order(&after)), (before.len(), without_order(&before)));
        let unrelated = |objects: &[Value]| objects.iter().find(|object| name(object) == "settings").cloned();
        prop_assert_eq!(unrelated(&after), unrelated(&before));
    }

    /// kpt waits for every round, so an object that never settles must not keep others from being applied.
    /// The exception is a key whose account never settles, and what needs that key: neither could work.
    #[test]
    fn under_kpt_everything_is_still_applied(before in bundle()) {
        let (after, ..) = render(&as_text(&before), Orderer::Kpt);
        let mut applied: Vec<&Value> = Vec::new();
        while applied.len() < after.len() {
            let healthy = healthy(&after, &applied);
            let left: Vec<&Value> = after.iter().filter(|object| !applied.contains(object)).collect();
            let account_is_stuck = applied.iter().any(|object| name(object) == "checkout") && !healthy.contains("checkout");
            if account_is_stuck && left.iter().all(|object| is_key(object) || needs(object).contains(&"key")) {
                break;
            }
            prop_assert!(applied.iter().all(|object| healthy.contains(name(object))), "stuck at {:?} of {:?}", picture(&after), applied.iter().map(|object| name(object)).collect::<Vec<_>>());
            let is_ready = |object: &&Value| {
                let stated = annotation(object, DEPENDS_ON).into_iter().flat_map(|items| items.split(',')).filter_map(|item| item.rsplit('/').next());
                let namespace = after.iter().map(name).filter(|other| *other == "shop" && name(object) != "shop");
                !healthy.contains(name(object)) && stated.chain(namespace).all(|wanted| healthy.contains(wanted))
            };
            let round: Vec<&Value> = after.iter().filter(is_ready).collect();
            prop_assert!(!round.is_empty());
            applied.extend(round);
        }
    }
}
