//! Anything that runs pods.

use iamgate_model::{SecretUse, Value, Workload};
use iamgate_syntax::Node;

use super::{KEY, Reader};
use crate::inventory::Address;
use crate::object::Object;

/// Where kinds keep their pod template: the built-in ones, KEDA's ScaledJob, a PodTemplate, a Pod.
/// Rollouts, Knative services and most operators use one of these.
const TEMPLATES: [&[&str]; 5] = [
    &["spec", "template"],
    &["spec", "jobTemplate", "spec", "template"],
    &["spec", "jobTargetRef", "template"],
    &["template"],
    &[],
];

/// The map that holds the pods' `metadata` and `spec`.
pub(crate) fn pod_template<'a>(object: &Object<'a>) -> Option<&'a Node> {
    let runs_pods = |template: &&Node| {
        ["containers", "serviceAccountName"].iter().any(|f| template.at(&["spec", f]).is_some())
    };
    if object.is_config_connector() {
        return None;
    }
    TEMPLATES.iter().filter_map(|path| object.node.at(path)).find(runs_pods)
}

pub(crate) fn containers(pod: &Node) -> impl Iterator<Item = &Node> {
    pod.items_at(&["containers"]).iter().chain(pod.items_at(&["initContainers"]))
}

impl Reader<'_, '_> {
    pub(super) fn workload(&self, object: &Object<'_>) -> Option<Workload> {
        let pod = pod_template(object)?.get("spec")?;
        let named = ["serviceAccountName", "serviceAccount"]
            .iter()
            .filter_map(|field| Some(&pod.entry(field)?.value));
        let account_name = named
            .filter(|name| name.templated || name.as_str().is_some_and(|name| !name.is_empty()))
            .map(Value::of)
            .next();
        let find = |group, kind, name: &Value| {
            self.inventory
                .find(object.id, Address { group, kind, namespace: &object.namespace, name })
                .map(|found| found.id)
        };
        let default = Value::derived("default", object.name.span);
        let account = find("", "ServiceAccount", account_name.as_ref().unwrap_or(&default));

        let mut secrets = Vec::new();
        let mut uses = |source: Option<&Node>, name_field: &str| {
            let Some((source, secret)) =
                source.and_then(|source| Some((source, Value::of(source.get(name_field)?))))
            else {
                return;
            };
            let key = find(self.inventory.kinds.group(KEY), KEY, &secret);
            let optional = source.get("optional").is_some_and(Node::is_true);
            let entries =
                source.items_at(&["items"]).iter().chain([source]).filter_map(|item| item.get("key"));
            let mut entries: Vec<Option<Value>> = entries.map(|entry| Some(Value::of(entry))).collect();
            entries.resize(entries.len().max(1), None);
            secrets.extend(entries.into_iter().map(|entry| SecretUse {
                secret: secret.clone(),
                entry,
                optional,
                key,
            }));
        };
        for volume in pod.items_at(&["volumes"]) {
            uses(volume.get("secret"), "secretName");
            volume
                .items_at(&["projected", "sources"])
                .iter()
                .for_each(|source| uses(source.get("secret"), "name"));
        }
        for container in containers(pod) {
            container
                .items_at(&["env"])
                .iter()
                .for_each(|env| uses(env.at(&["valueFrom", "secretKeyRef"]), "name"));
            container.items_at(&["envFrom"]).iter().for_each(|source| uses(source.get("secretRef"), "name"));
        }
        Some(Workload {
            resource: object.id,
            namespace: object.namespace.clone(),
            account_name,
            account,
            secrets,
        })
    }
}
