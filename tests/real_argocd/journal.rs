//! What happened to the objects of a namespace, from the API server's audit log.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use serde_json::Value;

use super::connector::{IAM_KINDS, is_leaving, is_ready};
use super::http::USER_AGENT;

pub const AUDIT_POLICY: &str = "\
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
  - level: RequestResponse
    verbs: [create, update, patch, delete]
    resources:
      - {group: iam.cnrm.cloud.google.com}
      - {group: apps}
      - {group: '', resources: [serviceaccounts]}
";

/// Lines such as `create IAMServiceAccount/orders`, oldest first.
///
/// Argo CD may `create`, `change` or `delete` an object, or `reapply` it, which is a request that leaves the
/// stored object as it is. The stand-in's lines are `ready`, and `release` when it lets an object go.
pub struct Journal(Vec<String>);

impl Journal {
    pub fn read(audit_log: &Path, namespace: &str) -> Self {
        let log = std::fs::read(audit_log).unwrap();
        let log = String::from_utf8_lossy(&log);
        let path = format!("/namespaces/{namespace}/");
        // A line with no end is still being written.
        let lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n') && line.contains(&path));
        let mut requests: Vec<Value> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
        // The log is in the order of the replies, in which an effect can overtake its cause.
        requests.sort_by_key(|request| request["requestReceivedTimestamp"].as_str().unwrap().to_owned());

        let mut versions = HashSet::new();
        let mut deleted = HashSet::new();
        let mut entries = Vec::new();
        for request in &requests {
            let succeeded = request["responseStatus"]["code"].as_u64().unwrap() < 300;
            if !succeeded || request["requestURI"].as_str().unwrap().contains("dryRun=") {
                continue;
            }
            let is_new_version =
                versions.insert(request["responseObject"]["metadata"]["resourceVersion"].as_str());
            // Argo CD may ask again for a deletion that is under way.
            let uid = request["responseObject"]["metadata"]["uid"].as_str();
            if request["verb"] == "delete" && uid.is_some_and(|uid| !deleted.insert(uid)) {
                continue;
            }
            if let Some(action) = action(request, is_new_version) {
                entries.push(format!("{action} {}", subject(request)));
            }
        }
        Self(entries)
    }

    /// Leaves out what an earlier reading of the journal already held.
    pub fn since(mut self, earlier: &Self) -> Self {
        for entry in &earlier.0 {
            let index = self.0.iter().position(|later| later == entry).unwrap();
            self.0.remove(index);
        }
        self
    }

    pub fn has(&self, entry: &str) -> bool {
        self.0.iter().any(|present| present == entry)
    }

    /// The entries with this action, sorted.
    pub fn all(&self, action: &str) -> Vec<&str> {
        let mut objects: Vec<&str> =
            self.0.iter().filter_map(|entry| entry.strip_prefix(action)?.strip_prefix(' ')).collect();
        objects.sort_unstable();
        objects
    }

    /// Every time that Argo CD created, changed or deleted a key, as in `create orders-key`.
    pub fn writes_to_keys(&self) -> Vec<String> {
        let to_keys = self.0.iter().filter_map(|entry| entry.split_once(" IAMServiceAccountKey/"));
        let writes = to_keys.filter(|(action, _)| ["create", "change", "delete"].contains(action));
        writes.map(|(action, name)| format!("{action} {name}")).collect()
    }

    /// Asserts that each entry is there, and that they first appear in this order.
    #[track_caller]
    pub fn assert_order(&self, entries: &[&str]) {
        let places: Vec<Option<usize>> =
            entries.iter().map(|entry| self.0.iter().position(|present| present == entry)).collect();
        assert!(!places.contains(&None) && places.is_sorted(), "expected the order {entries:#?} in:\n{self}");
    }
}

impl fmt::Display for Journal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|entry| writeln!(f, "  {entry}"))
    }
}

fn action(request: &Value, is_new_version: bool) -> Option<&'static str> {
    let (client, object) = (request["userAgent"].as_str().unwrap(), &request["responseObject"]);
    if client.starts_with("kube-controller-manager") {
        None
    } else if client == USER_AGENT {
        if is_leaving(object) { Some("release") } else { is_ready(object).then_some("ready") }
    } else if request["verb"] == "delete" {
        Some("delete")
    } else if request["responseStatus"]["code"] == 201 {
        Some("create")
    } else {
        Some(if is_new_version { "change" } else { "reapply" })
    }
}

/// `Kind/name`.
fn subject(request: &Value) -> String {
    let target = &request["objectRef"];
    let mut kinds = IAM_KINDS.into_iter().chain(["Deployment", "ServiceAccount"]);
    let kind = kinds.find(|kind| target["resource"] == format!("{}s", kind.to_lowercase()));
    format!("{}/{}", kind.unwrap(), target["name"].as_str().unwrap())
}
