//! A stand-in for Config Connector and for the controller of Deployments. It reports status and holds finalizers.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::http::KUBERNETES;

pub const IAM_GROUP: &str = "iam.cnrm.cloud.google.com";
pub const IAM_KINDS: [&str; 3] = ["IAMServiceAccount", "IAMServiceAccountKey", "IAMPolicyMember"];
const FINALIZER: &str = "cnrm.cloud.google.com/finalizer";

/// How long Google takes to make or delete something. It exceeds Argo CD's two seconds between waves, so
/// that an Argo CD which did not wait would be seen to run ahead.
const LATENCY: Duration = Duration::from_millis(2500);

#[derive(Clone, Copy)]
pub enum Fault {
    /// Google refuses the resource.
    Refused,
    /// Its creation or deletion does not end.
    Unfinished,
    /// A key is reported Ready, but its id was lost.
    Lost,
}

#[derive(Clone, Default)]
pub struct Connector(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    objects: BTreeMap<Id, Seen>,
    faults: HashMap<Id, Fault>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Id {
    namespace: String,
    kind: String,
    name: String,
}

struct Seen {
    object: Value,
    /// When the object was created, or its deletion began.
    since: Instant,
}

impl Connector {
    pub fn start(&self) {
        for kind in IAM_KINDS.into_iter().chain(["Deployment"]) {
            let events = KUBERNETES.watch(&format!("{}/{}", api_of(kind), plural(kind)));
            let connector = self.clone();
            thread::spawn(move || events.for_each(|event| connector.0.lock().unwrap().observe(&event)));
        }
        let connector = self.clone();
        thread::spawn(move || {
            loop {
                let patches = connector.0.lock().unwrap().patches();
                for (path, patch) in patches {
                    // It is refused if the object has changed since. The next round then tries again.
                    _ = KUBERNETES.patch(&path, &patch);
                }
                thread::sleep(Duration::from_millis(100));
            }
        });
    }

    /// Makes an object fail from now on, or with `None` lets it recover. `object` is `Kind/name`.
    pub fn set_fault(&self, namespace: &str, object: &str, fault: Option<Fault>) {
        let (kind, name) = object.split_once('/').unwrap();
        let id = Id { namespace: namespace.into(), kind: kind.into(), name: name.into() };
        let faults = &mut self.0.lock().unwrap().faults;
        match fault {
            Some(fault) => faults.insert(id, fault),
            None => faults.remove(&id),
        };
    }
}

impl State {
    fn observe(&mut self, event: &Value) {
        assert_ne!(event["type"], "ERROR", "{event}");
        let object = event["object"].clone();
        let text = |pointer| object.pointer(pointer).and_then(Value::as_str).unwrap().to_owned();
        let id =
            Id { namespace: text("/metadata/namespace"), kind: text("/kind"), name: text("/metadata/name") };
        let since = match self.objects.remove(&id) {
            Some(before) if is_leaving(&before.object) == is_leaving(&object) => before.since,
            _ => Instant::now(),
        };
        if event["type"] != "DELETED" {
            self.objects.insert(id, Seen { object, since });
        }
    }

    /// The next write to each object that needs one, with its path.
    fn patches(&self) -> Vec<(String, Value)> {
        let mut patches = Vec::new();
        for (id, seen) in &self.objects {
            let (subresource, mut patch) = match (self.finalizers_due(id, seen), self.status_due(id, seen)) {
                (Some(finalizers), _) => ("", json!({"metadata": {"finalizers": finalizers}})),
                (None, Some(status)) => ("/status", json!({"status": status})),
                (None, None) => continue,
            };
            patch["metadata"]["resourceVersion"] = seen.object["metadata"]["resourceVersion"].clone();
            let Id { namespace, kind, name } = id;
            let path =
                format!("{}/namespaces/{namespace}/{}/{name}{subresource}", api_of(kind), plural(kind));
            patches.push((path, patch));
        }
        patches
    }

    fn finalizers_due(&self, id: &Id, Seen { object, since }: &Seen) -> Option<Vec<Value>> {
        let is_stuck = matches!(self.faults.get(id), Some(Fault::Unfinished));
        let is_deleted = is_leaving(object) && since.elapsed() >= LATENCY && !is_stuck;
        let mut finalizers = object["metadata"]["finalizers"].as_array().cloned().unwrap_or_default();
        match finalizers.iter().position(|finalizer| finalizer == FINALIZER) {
            None if id.kind != "Deployment" && !is_leaving(object) => finalizers.push(json!(FINALIZER)),
            Some(held) if is_deleted => _ = finalizers.remove(held),
            _ => return None,
        }
        Some(finalizers)
    }

    fn status_due(&self, id: &Id, Seen { object, since }: &Seen) -> Option<Value> {
        if is_leaving(object) || since.elapsed() < LATENCY {
            return None;
        }
        let mut status = if id.kind == "Deployment" {
            self.workload_status(id, object)
        } else {
            self.iam_status(id, object)
        };
        status["observedGeneration"] = object["metadata"]["generation"].clone();
        let mut fields = status.as_object().unwrap().iter();
        fields.any(|(field, value)| object["status"][field] != *value).then_some(status)
    }

    fn iam_status(&self, id: &Id, object: &Value) -> Value {
        let spec = &object["spec"];
        let account = spec["serviceAccountRef"]["name"].as_str().or(spec["resourceRef"]["name"].as_str());
        let account = account.map(|name| self.beside(id, "IAMServiceAccount", name));
        let fault = self.faults.get(id);
        let reason = match (account, fault) {
            (Some(None), _) => "DependencyNotFound",
            (Some(Some(account)), _) if !is_ready(account) => "DependencyNotReady",
            (_, Some(Fault::Refused)) => "UpdateFailed",
            (_, Some(Fault::Unfinished)) => "Updating",
            (_, Some(Fault::Lost) | None) => "UpToDate",
        };
        let ready = if reason == "UpToDate" { "True" } else { "False" };
        let mut status =
            json!({"conditions": [{"type": "Ready", "status": ready, "reason": reason, "message": reason}]});
        if reason == "UpToDate" && fault.is_none() {
            status["name"] = json!(format!("projects/acme-prod/{}", id.name));
        }
        status
    }

    /// A pod starts once each Secret that it mounts exists, and a key has a Secret once it has an id.
    fn workload_status(&self, id: &Id, object: &Value) -> Value {
        let volumes = object["spec"]["template"]["spec"]["volumes"].as_array().into_iter().flatten();
        let runs = volumes.filter_map(|volume| volume["secret"]["secretName"].as_str()).all(|secret| {
            self.beside(id, "IAMServiceAccountKey", secret)
                .is_some_and(|key| key["status"]["name"].is_string())
        });
        let running = runs.then_some(1);
        json!({"replicas": 1, "updatedReplicas": 1, "readyReplicas": running, "availableReplicas": running})
    }

    /// Another object of the namespace of `id`.
    fn beside(&self, id: &Id, kind: &str, name: &str) -> Option<&Value> {
        let other = Id { namespace: id.namespace.clone(), kind: kind.into(), name: name.into() };
        Some(&self.objects.get(&other)?.object)
    }
}

pub fn is_leaving(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

pub fn is_ready(object: &Value) -> bool {
    object["status"]["conditions"][0]["reason"] == "UpToDate" || object["status"]["availableReplicas"] == 1
}

fn api_of(kind: &str) -> String {
    if kind == "Deployment" { "/apis/apps/v1".into() } else { format!("/apis/{IAM_GROUP}/v1beta1") }
}

fn plural(kind: &str) -> String {
    format!("{}s", kind.to_lowercase())
}
