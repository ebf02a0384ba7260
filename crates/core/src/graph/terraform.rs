//! Reads Terraform's resources into the identity graph.

use iamgate_model::{
    Authority, Email, GoogleAccount, Grant, Key, Member, Parts, Policy, Principal, Target, Value,
};
use iamgate_terraform::{Kind, Resource, Val};

use super::Reader;
use super::policies::project_of_path;
use crate::inventory::last_segment;
use crate::object::Object;

/// Targets that Config Connector has too: the type, its kind there, its argument, and its collection in a project.
const TARGETS: [(&str, &str, &str, Option<&str>); 11] = [
    ("service_account", "IAMServiceAccount", "service_account_id", None),
    ("project", "Project", "project", None),
    ("folder", "Folder", "folder", None),
    ("organization", "Organization", "org_id", None),
    ("billing_account", "BillingAccount", "billing_account_id", None),
    ("storage_bucket", "StorageBucket", "bucket", None),
    ("kms_key_ring", "KMSKeyRing", "key_ring_id", None),
    ("kms_crypto_key", "KMSCryptoKey", "crypto_key_id", None),
    ("pubsub_topic", "PubSubTopic", "topic", Some("topics")),
    ("pubsub_subscription", "PubSubSubscription", "subscription", Some("subscriptions")),
    ("secret_manager_secret", "SecretManagerSecret", "secret_id", Some("secrets")),
];

fn text(holder: &Val, name: &str) -> Value {
    holder.get(name).map_or_else(|| Value::unstated(holder.span), Val::value)
}

/// The title and the expression of a binding's condition.
pub(crate) fn condition(binding: &Val) -> Option<Box<(Value, Value)>> {
    let condition = binding.block("condition")?;
    Some(Box::new(if condition.is_opaque() {
        (condition.value(), condition.value())
    } else {
        (text(condition, "title"), text(condition, "expression"))
    }))
}

impl Reader<'_, '_> {
    pub(super) fn terraform(&self, object: &Object<'_>, resource: &Resource, parts: &mut Parts) {
        let arguments = &resource.arguments;
        let authority = match resource.kind {
            Kind::Account => {
                let id = text(arguments, "account_id");
                let email = Email::new(id.clone(), &resource.project.value(), Some(object.id));
                return parts.google_accounts.push(GoogleAccount {
                    resource: object.id,
                    label: id.text().into(),
                    email,
                });
            }
            Kind::Key => {
                let account = Email::parse(&text(arguments, "service_account_id"));
                return parts.keys.push(Key {
                    resource: object.id,
                    account,
                    span: resource.span_of("service_account_id"),
                });
            }
            Kind::Member => Authority::Members,
            Kind::Binding => Authority::Role,
            Kind::Policy => Authority::Whole,
            _ => return,
        };
        let policy = parts.policies.len();
        parts.policies.push(Policy { resource: object.id, authority, target: target(object, resource) });
        let unknown = |span| Member { value: Value::unstated(span), principal: Principal::Unknown };
        let bindings = match arguments.get("policy_data") {
            Some(data) => data.get("bindings").and_then(Val::items).unwrap_or(std::slice::from_ref(data)),
            None => std::slice::from_ref(arguments),
        };
        for binding in bindings {
            let members = match binding.get("members").or(binding.get("member")) {
                Some(members) if resource.kind == Kind::Member => vec![self.terraform_member(members)],
                Some(members) => members.items().map_or_else(
                    || vec![unknown(members.span)],
                    |all| all.iter().map(|one| self.terraform_member(one)).collect(),
                ),
                None => vec![unknown(binding.span)],
            };
            parts.grants.extend(members.into_iter().map(|member| Grant {
                policy,
                role: text(binding, "role"),
                member,
                condition: condition(binding),
            }));
        }
    }

    fn terraform_member(&self, member: &Val) -> Member {
        let mut parsed = Member::parse(member.value());
        // An unknown start may bring the type with it, unless it is an account's id.
        let is_email = self.inventory.input.source(member.span).slice(member.span).ends_with(".email");
        if matches!(parsed.principal, Principal::Invalid(_))
            && parsed.value.text().starts_with("${")
            && !is_email
        {
            parsed.principal = Principal::Unknown;
        }
        parsed
    }
}

fn target(object: &Object<'_>, resource: &Resource) -> Target {
    let arguments = &resource.arguments;
    let base = resource
        .resource_type
        .trim_start_matches("google_")
        .rsplit_once("_iam_")
        .map_or("", |(base, _)| base);
    let scoped = |identity: String, known: bool| {
        if known { identity } else { format!("{} {identity}", object.unit.0) }
    };
    let Some(&(_, kind, argument, collection)) = TARGETS.iter().find(|target| target.0 == base) else {
        let is_target = |name: &str| {
            !matches!(name, "role" | "member" | "members" | "condition" | "policy_data" | "project")
        };
        let parts: Vec<Value> = arguments
            .entries()
            .into_iter()
            .flatten()
            .filter(|(name, value)| is_target(name) && !value.is_null())
            .map(|(_, value)| value.value())
            .collect();
        let project = resource.project.value();
        let identity =
            parts.iter().fold(format!("{base} {project}"), |identity, part| format!("{identity} {part}"));
        let key = parts
            .iter()
            .all(Value::is_stated)
            .then(|| scoped(identity, parts.iter().chain([&project]).all(|part| part.known().is_some())));
        let value = parts.last().cloned().unwrap_or_else(|| project.clone());
        let value = Value::assembled(value.text(), resource.place.span, &[]);
        return Target {
            kind: base.replace('_', " ").into(),
            value,
            key,
            account: None,
            project: Value::unstated(resource.place.span),
        };
    };
    let value = if kind == "Project" { resource.project.value() } else { text(arguments, argument) };
    let account = (kind == "IAMServiceAccount").then(|| Email::parse(&value));
    let is_short = collection.is_some() && !value.text().starts_with("projects/") && !value.is_opaque();
    let (project, id) = match (&account, collection) {
        (Some(account), _) => (account.project.clone(), account.to_string()),
        (_, Some(collection)) if is_short => {
            (resource.project.value(), format!("projects/{}/{collection}/{value}", resource.project.value()))
        }
        (_, Some(_)) if value.is_opaque() => {
            (Value::unstated(value.span), format!("{} {value}", resource.project.value()))
        }
        _ if kind == "Project" => (last_segment(&value), last_segment(&value).to_string()),
        _ if matches!(kind, "Folder" | "Organization" | "BillingAccount" | "StorageBucket") => {
            (Value::unstated(value.span), last_segment(&value).to_string())
        }
        _ => (project_of_path(&value), value.to_string()),
    };
    let known = Value::derived(id.as_str(), value.span).known().is_some();
    let key = value.is_stated().then(|| scoped(format!("{kind} {id}"), known));
    // The argument is where a reader looks for the target, wherever its value was written.
    let value = Value::assembled(value.text(), resource.span_of(argument), &[]);
    Target { kind: kind.into(), value, key, account, project }
}
