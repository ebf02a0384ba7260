//! Reads Terraform's resources into the identity graph.

use std::collections::BTreeMap;

use iamgate_model::placeholder::{self, Forms};
use iamgate_model::{
    Authority, Condition, Email, Flaw, GoogleAccount, Grant, Key, Member, Parts, Policy, Principal, Target,
    Value,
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

pub(crate) fn condition(binding: &Val) -> Option<Box<Condition>> {
    let condition = binding.block("condition")?;
    let part = |name| if condition.is_opaque() { condition.value() } else { text(condition, name) };
    Some(Box::new(Condition {
        title: part("title"),
        description: part("description"),
        expression: part("expression"),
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
        let is_dataset = resource.resource_type.starts_with("google_bigquery_dataset_iam_");
        let read = |member: &Val| self.terraform_member(member, is_dataset);
        let decoded = arguments.get("policy_data").and_then(Val::decoded);
        let bindings = match decoded.as_ref().or(arguments.get("policy_data")) {
            Some(data) => data.get("bindings").and_then(Val::items).unwrap_or(std::slice::from_ref(data)),
            None => std::slice::from_ref(arguments),
        };
        for binding in bindings {
            let members = match binding.get("members").or(binding.get("member")) {
                Some(members) if resource.kind == Kind::Member => vec![read(members)],
                Some(members) => members
                    .items()
                    .map_or_else(|| vec![unknown(members.span)], |all| all.iter().map(read).collect()),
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

    fn terraform_member(&self, member: &Val, is_dataset: bool) -> Member {
        let mut parsed =
            if is_dataset { dataset_member(member.value()) } else { Member::parse(member.value()) };
        // An unknown start may bring the type with it, unless it is an account's id.
        let is_email = self.inventory.input.source(member.span).slice(member.span).ends_with(".email");
        if matches!(parsed.principal, Principal::Invalid(_))
            && parsed.value.placeholders().next().is_some_and(|range| range.start == 0)
            && !is_email
        {
            parsed.principal = Principal::Unknown;
        }
        parsed
    }
}

/// The provider turns a dataset's members into entries of its access list, and has none for these.
fn dataset_member(value: Value) -> Member {
    const UNWRAPPED: [&str; 7] = [
        "allUsers",
        "principal",
        "principalSet",
        "principalHierarchy",
        "projectOwner",
        "projectEditor",
        "projectViewer",
    ];
    let mut member = Member::parse_for_dataset(value);
    let kind = member.value.text().split(':').next().unwrap_or_default();
    if UNWRAPPED.contains(&kind) && !matches!(member.principal, Principal::Invalid(_)) {
        member.principal = Principal::Invalid(Flaw {
            reason: format!("on a BigQuery dataset, the provider takes `{kind}` only after `iamMember:`"),
            meant: Some(format!("iamMember:{}", member.value)),
        });
    }
    member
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
        let stated = arguments
            .entries()
            .into_iter()
            .flatten()
            .filter(|(name, value)| is_target(name) && !value.is_null());
        let mut parts: BTreeMap<&str, Value> =
            stated.map(|(name, value)| (name.as_str(), value.value())).collect();
        let value = parts
            .values()
            .last()
            .cloned()
            .unwrap_or_else(|| resource.project.value())
            .at(resource.place.span);
        // A full name says where the target lies, whatever the provider's settings are.
        if !parts.values().any(|part| part.text().starts_with("projects/")) {
            parts.insert("project", resource.project.value());
            parts.extend(resource.default_location.iter().map(|(name, location)| (*name, location.value())));
        }
        let identity = parts.values().fold(base.to_owned(), |identity, part| format!("{identity} {part}"));
        let is_known = parts.values().all(|part| part.known().is_some());
        let key = parts.values().all(Value::is_stated).then(|| scoped(identity, is_known));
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
        // `LOCATION/RING` and `LOCATION/RING/KEY` lie in the provider's project.
        _ if matches!((kind, value.masked().split('/').count()), ("KMSKeyRing", 2) | ("KMSCryptoKey", 3)) => {
            (Value::unstated(value.span), format!("{}/{value}", resource.project.value()))
        }
        _ => (project_of_path(&value), value.to_string()),
    };
    let known = !placeholder::any(&id, Forms::Symbols);
    let key = value.is_stated().then(|| scoped(format!("{kind} {id}"), known));
    // The argument is where a reader looks for the target, wherever its value was written.
    let value = value.at(resource.span_of(argument));
    Target { kind: kind.into(), value, key, account, project }
}
