//! Reads manifests into the identity graph.

mod policies;
mod roles;
mod terraform;
mod workloads;

use iamgate_model::placeholder::Forms;
use iamgate_model::{Email, GoogleAccount, Graph, Key, KubernetesAccount, Parts, ResourceId, Value};
use iamgate_syntax::Node;
pub(crate) use roles::{CustomRole, custom_role_name};
pub(crate) use terraform::condition;
pub(crate) use workloads::{containers, pod_template};

use crate::inventory::{CONTEXT, INSTALLATION, Inventory};
use crate::object::Object;
use crate::references::References;

pub(crate) const ACCOUNT_ANNOTATION: &str = "iam.gke.io/gcp-service-account";
pub(crate) const KEY: &str = "IAMServiceAccountKey";

pub(crate) fn build<'a>(inventory: &'a Inventory<'a>, references: &References<'a>) -> Graph<'a> {
    let reader = Reader { inventory, references };
    let mut parts = Parts::default();
    // The lists are large, and growing one leaves its earlier copies in memory.
    let policies = ["IAMPolicy", "IAMPartialPolicy", "IAMPolicyMember"]
        .map(|kind| inventory.count(inventory.kinds.group(kind), kind));
    parts.policies.reserve(policies.iter().sum());
    parts.grants.reserve(policies.iter().sum());
    parts
        .google_accounts
        .reserve(inventory.count(inventory.kinds.group("IAMServiceAccount"), "IAMServiceAccount"));
    parts.kubernetes_accounts.reserve(inventory.count("", "ServiceAccount"));
    for object in inventory.objects {
        if object.is_config_connector() {
            match object.kind {
                "IAMServiceAccount" => parts.google_accounts.push(GoogleAccount {
                    resource: object.id,
                    label: object.name.text().into(),
                    email: reader.email(object),
                }),
                KEY => parts.keys.extend(reader.key(object)),
                CONTEXT | INSTALLATION => parts.kubernetes_accounts.extend(controller_account(object)),
                "IAMPolicy" | "IAMPartialPolicy" | "IAMPolicyMember" | "IAMAuditConfig" => {
                    reader.policy(object, &mut parts)
                }
                _ => {}
            }
        } else if object.is_core("ServiceAccount") {
            parts.kubernetes_accounts.push(kubernetes_account(object));
        } else if let Some(resource) = object.terraform {
            reader.terraform(object, resource, &mut parts);
        } else {
            parts.workloads.extend(reader.workload(object));
        }
    }
    Graph::new(&inventory.places, parts)
}

fn kubernetes_account(object: &Object<'_>) -> KubernetesAccount {
    let annotation = object.annotation(ACCOUNT_ANNOTATION).map(|entry| &entry.value);
    let annotation =
        annotation.filter(|value| value.templated || value.as_str().is_some_and(|text| !text.is_empty()));
    // In Terraform only what could not be worked out is a placeholder.
    let forms = if object.terraform.is_some() { Forms::Symbols } else { Forms::All };
    let annotation = annotation
        .map(|node| Value::of(node).with_forms(forms))
        .map(|value| (value.clone(), Email::parse(&value)));
    KubernetesAccount {
        resource: object.id,
        namespace: object.namespace.clone().with_forms(forms),
        name: object.name.clone().with_forms(forms),
        annotation,
        of_operator: false,
    }
}

/// The account that the operator runs a controller as.
fn controller_account(object: &Object<'_>) -> Option<KubernetesAccount> {
    const NAME: &str = "cnrm-controller-manager";
    let account = Value::of(object.spec("googleServiceAccount")?);
    let system = Value::derived("cnrm-system", object.name.span);
    let (namespace, name) = match object.kind {
        CONTEXT => {
            let suffix = if object.namespace.is_stated() { object.namespace.text() } else { "NAMESPACE" };
            (
                object.spec("managerNamespace").map_or(system, Value::of),
                object.namespace.respelt(format!("{NAME}-{suffix}")),
            )
        }
        _ if object.node.str_at(&["spec", "mode"]) == Some("cluster") => {
            (system, Value::derived(NAME, object.span_of("kind")))
        }
        _ => return None,
    };
    let email = Email::parse(&account);
    Some(KubernetesAccount {
        resource: object.id,
        namespace,
        name,
        annotation: Some((account, email)),
        of_operator: true,
    })
}

struct Reader<'r, 'a> {
    inventory: &'a Inventory<'a>,
    references: &'r References<'a>,
}

impl<'a> Reader<'_, 'a> {
    fn email(&self, account: &Object<'_>) -> Email {
        Email::new(account.resource_id(), &self.inventory.project(account), Some(account.id))
    }

    fn referent(&self, from: ResourceId, reference: &Node) -> Option<&'a Object<'a>> {
        Some(self.inventory.object(self.references.at(from, reference)?.target?))
    }

    /// The account that a reference names.
    fn account(&self, from: &Object<'_>, reference: &Node) -> Email {
        let unstated = Value::unstated(reference.span);
        match (self.referent(from.id, reference), reference.get("external")) {
            (Some(account), _) if self.inventory.places.is_tied(from.id, account.id) => {
                Email::new(account.resource_id(), &unstated, Some(account.id))
            }
            (Some(account), _) => self.email(account),
            (None, Some(external)) => Email::parse(&Value::of(external)),
            // The object's name is the account's id, unless a `resourceID` that we cannot see differs.
            (None, None) => {
                Email::new(unstated.respelt(reference.str_at(&["name"]).unwrap_or_default()), &unstated, None)
            }
        }
    }

    fn key(&self, object: &Object<'_>) -> Option<Key> {
        let reference = object.spec("serviceAccountRef")?;
        let span = reference.get("name").or(reference.get("external"))?.span;
        Some(Key { resource: object.id, account: self.account(object, reference), span })
    }
}
