//! What `kubectl get -o json` prints: keys, accounts, and any other object that may hold a key.

use serde_json::Value;

use crate::Evidence;
use crate::evidence::{AccountObject, KeyName, KeyObject, items, time};

const PROJECT: &str = "cnrm.cloud.google.com/project-id";

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Evidence {
    /// The API's own lists do not repeat the kind on each item, and `implied` is then the kind.
    pub(crate) fn kubernetes(&mut self, path: &str, object: &Value, implied: &str) {
        let (kind, metadata) = (object["kind"].as_str().unwrap_or(implied), &object["metadata"]);
        let (namespace, name) = (text(&metadata["namespace"]), text(&metadata["name"]));
        let label = if namespace.is_empty() {
            format!("{kind} {name}")
        } else {
            format!("{kind} {namespace}/{name}")
        };
        let fields = object.as_object().into_iter().flatten();
        // A list's items are holders of their own.
        let is_list = object["items"].as_array().is_some_and(|items| items.iter().all(Value::is_object));
        let own = fields.filter(|(field, _)| !(is_list && *field == "items"));
        self.holder(&label, own.map(|(field, value)| format!("{field}:{value},")).collect());
        match kind {
            "IAMServiceAccountKey" => self.key_object(label, object),
            "IAMServiceAccount" => {
                self.account(&object["status"]["email"], &object["status"]["uniqueId"]);
                self.account_objects.push(AccountObject { namespace: namespace.into(), name: name.into() });
            }
            _ => {
                if !text(&metadata["continue"]).is_empty()
                    || metadata["remainingItemCount"].as_u64() > Some(0)
                {
                    self.doubts.push(format!("{path} is one page of a longer list"));
                }
                items(&object["items"])
                    .iter()
                    .for_each(|item| self.kubernetes(path, item, kind.trim_end_matches("List")));
            }
        }
    }

    fn key_object(&mut self, label: String, object: &Value) {
        let (metadata, status, reference) =
            (&object["metadata"], &object["status"], &object["spec"]["serviceAccountRef"]);
        let key = KeyName::parse(text(&status["name"]));
        key.iter().for_each(|key| self.track(&label, key));
        self.mentioned.extend(
            reference["external"].as_str().and_then(|it| it.rsplit('/').next()).map(str::to_lowercase),
        );
        if status.is_null() {
            self.doubts.push(format!(
                "{label} has no status, so its key is not known; give objects from the cluster"
            ));
        }

        let namespace = reference["namespace"].as_str().unwrap_or(text(&metadata["namespace"]));
        let project = metadata["annotations"][PROJECT].as_str().unwrap_or(namespace);
        let ready =
            items(&status["conditions"]).iter().find(|it| it["type"] == "Ready").unwrap_or(&Value::Null);
        self.key_objects.push(KeyObject {
            label,
            key,
            account_ref: reference["name"]
                .as_str()
                .map(|name| (namespace.into(), name.into(), project.into())),
            is_ready: ready["status"] == "True",
            reason: text(&ready["reason"]).into(),
            since: time(&ready["lastTransitionTime"]).or(time(&metadata["creationTimestamp"])),
        });
    }
}
