//! The adapter for Kubernetes' own objects: ServiceAccounts, and anything that runs pods.

use iamgate_load::{ACCOUNT_ANNOTATION, bearing};
use iamgate_model::{Email, KubernetesAccount, Parts, ResourceId, SecretUse, Value, Workload};
use iamgate_syntax::{Entry, Node};

use super::config_connector::KEY;
use crate::inventory::{Address, Inventory};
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
pub fn pod_template<'a>(object: &Object<'a>) -> Option<&'a Node> {
    let runs_pods = |template: &&Node| {
        ["containers", "serviceAccountName"].iter().any(|f| template.at(&["spec", f]).is_some())
    };
    if object.is_config_connector() {
        return None;
    }
    TEMPLATES.iter().filter_map(|path| object.node.at(path)).find(runs_pods)
}

pub fn containers(pod: &Node) -> impl Iterator<Item = &Node> {
    pod.items_at(&["containers"]).iter().chain(pod.items_at(&["initContainers"]))
}

/// The entry of a ServiceAccount that was meant to be its Workload Identity annotation, and is not. Beside the real
/// one it counts only if it names another account, as when a patch was meant to replace a base's.
pub fn stray_annotation<'a>(account: &Object<'a>) -> Option<&'a Entry> {
    let own = account.annotation(ACCOUNT_ANNOTATION).map(|entry| entry.value.as_str());
    let is_other_account = |entry: &&Entry| {
        let address = entry.value.as_str().filter(|text| text.ends_with(".gserviceaccount.com"));
        own.is_none_or(|own| address.is_some() && address != own)
    };
    let misspelt = account
        .annotations
        .iter()
        .filter(|it| it.key != ACCOUNT_ANNOTATION && bearing::is_meant_as_annotation(it));
    misspelt
        .chain(account.labels().iter().filter(|label| label.key == ACCOUNT_ANNOTATION))
        .find(is_other_account)
}

pub(super) fn read(inventory: &Inventory<'_>, object: &Object<'_>, parts: &mut Parts) {
    if object.is_core("ServiceAccount") {
        parts.kubernetes_accounts.push(account(object));
    } else {
        parts.workloads.extend(workload(inventory, object));
    }
}

/// Whether `node` holds text, or will.
fn is_given(node: &&Node) -> bool {
    node.templated || node.as_str().is_some_and(|text| !text.is_empty())
}

/// The annotation as the resource that makes `account` has it, which knows where each of its pieces is written.
fn in_terraform(account: &Object<'_>) -> Option<Value> {
    let arguments = &account.made_by?.arguments;
    let stated = arguments.get("annotations").or_else(|| arguments.block("metadata")?.get("annotations"))?;
    Some(stated.sure_entry(ACCOUNT_ANNOTATION)?.value())
}

fn account(object: &Object<'_>) -> KubernetesAccount {
    let annotation = object.annotation(ACCOUNT_ANNOTATION).map(|entry| &entry.value).filter(is_given);
    let with_email = |value: Value| {
        let email = Email::parse(&value);
        (in_terraform(object).filter(|it| it.text() == value.text()).unwrap_or(value), email)
    };
    KubernetesAccount {
        resource: object.id,
        namespace: object.namespace.clone(),
        name: object.name.clone(),
        annotation: annotation.map(|node| object.value(node)).map(with_email),
        has_stray_annotation: stray_annotation(object).is_some(),
        of_operator: false,
    }
}

fn workload(inventory: &Inventory<'_>, object: &Object<'_>) -> Option<Workload> {
    let pod = pod_template(object)?.get("spec")?;
    let mut named =
        ["serviceAccountName", "serviceAccount"].iter().filter_map(|field| Some(&pod.entry(field)?.value));
    let account_name = named.find(is_given).map(|name| object.value(name));
    let default = Value::derived("default", object.name.span);
    let name = account_name.as_ref().unwrap_or(&default);
    let address = Address::of_account(&object.namespace, name);
    let (account, is_ambiguous) =
        inventory.readings(object.id, address).map(|all| (*all.shown, all.count() > 1)).unzip();
    Some(Workload {
        resource: object.id,
        namespace: object.namespace.clone(),
        account_name,
        account,
        is_ambiguous: is_ambiguous == Some(true),
        secrets: secrets(inventory, object, pod),
    })
}

/// The key that Terraform puts into the Secret at `address`.
fn terraformed_key(inventory: &Inventory<'_>, user: &Object<'_>, address: Address<'_>) -> Option<ResourceId> {
    let secret = inventory.find(user.id, address).filter(|_| !inventory.input.roots.is_empty())?;
    let (_, root) = inventory.input.roots.iter().find(|(unit, _)| *unit == secret.unit)?;
    let key = root.key_in(secret.made_by?)?;
    inventory
        .terraform()
        .find(|(_, it)| it.unit == secret.unit && it.resource().is_some_and(|it| std::ptr::eq(it, key)))
        .map(|(id, _)| id)
}

fn secrets(inventory: &Inventory<'_>, object: &Object<'_>, pod: &Node) -> Vec<SecretUse> {
    let mut secrets = Vec::new();
    let mut add = |source: Option<&Node>, name_field: &str| {
        let Some((source, name)) = source.and_then(|it| Some((it, Value::of(it.get(name_field)?)))) else {
            return;
        };
        let address = Address {
            group: inventory.kinds.group(KEY),
            kind: KEY,
            namespace: &object.namespace,
            name: &name,
        };
        let key = inventory.find(object.id, address).map(|key| key.id);
        let key = key
            .or_else(|| terraformed_key(inventory, object, Address { group: "", kind: "Secret", ..address }));
        let optional = source.get("optional").is_some_and(Node::is_true);
        let entries = source.items_at(&["items"]).iter().chain([source]).filter_map(|item| item.get("key"));
        let mut entries: Vec<Option<Value>> = entries.map(|entry| Some(Value::of(entry))).collect();
        if entries.is_empty() {
            entries.push(None);
        }
        secrets.extend(entries.into_iter().map(|entry| SecretUse {
            secret: name.clone(),
            entry,
            optional,
            key,
        }));
    };
    for volume in pod.items_at(&["volumes"]) {
        add(volume.get("secret"), "secretName");
        for source in volume.items_at(&["projected", "sources"]) {
            add(source.get("secret"), "name");
        }
    }
    for container in containers(pod) {
        for variable in container.items_at(&["env"]) {
            add(variable.at(&["valueFrom", "secretKeyRef"]), "name");
        }
        for source in container.items_at(&["envFrom"]) {
            add(source.get("secretRef"), "name");
        }
    }
    secrets
}
