//! The hierarchy, deny policies, federation and SQL users, from Terraform's resources.

use iamgate_model::{
    Answer, Asset, DenyRule, Named, Parts, Pool, Provider, ResourceId, ResourceName, SqlUser, UnitId, Value,
};
use iamgate_terraform::{Kind, Resource, Val};

use super::estate::{FOR_ACCOUNTS, container};
use super::terraform::text;

/// The items of a list. One that is unknown is one unknown item.
pub(super) fn values(list: Option<&Val>) -> Vec<Value> {
    let Some(list) = list else { return Vec::new() };
    let sure = list.elements().into_iter().filter(|it| it.is_sure).map(|it| it.value.value());
    sure.chain(list.items().is_none().then(|| Value::unstated(list.span))).collect()
}

pub(super) fn read(id: ResourceId, resource: &Resource, parts: &mut Parts) {
    let arguments = &resource.arguments;
    match resource.kind {
        Kind::Pool if resource.resource_type.ends_with("_provider") => {
            parts.providers.push(provider(id, resource))
        }
        Kind::Pool => {
            parts.pools.push(Pool { resource: id, id: text(arguments, "workload_identity_pool_id") })
        }
        Kind::Deny => {
            let on = container(&text(arguments, "parent"), "Project");
            let rules = arguments.get("rules").and_then(Val::items).unwrap_or_default();
            parts.deny_rules.extend(rules.iter().filter_map(|it| it.block("deny_rule")).map(|rule| {
                DenyRule {
                    resource: id,
                    on: on.clone(),
                    principals: values(rule.get("denied_principals")),
                    excepted_principals: values(rule.get("exception_principals")),
                    permissions: values(rule.get("denied_permissions")),
                    excepted_permissions: values(rule.get("exception_permissions")),
                    is_conditional: rule.block("denial_condition").is_some() || !resource.certain,
                }
            }));
        }
        Kind::SqlUser if text(arguments, "type").text() == FOR_ACCOUNTS => {
            let database_version =
                resource.tied.as_ref().and_then(|instance| instance.get("database_version")).map(Val::value);
            parts.sql_users.push(SqlUser { resource: id, name: text(arguments, "name"), database_version });
        }
        _ => {}
    }
}

fn provider(id: ResourceId, resource: &Resource) -> Provider {
    let arguments = &resource.arguments;
    let mapping = arguments.get("attribute_mapping").map_or(Some(Vec::new()), |mapping| {
        let entries = mapping.entries().filter(|all| all.keys().all(|key| !key.contains("${")))?;
        Some(entries.iter().map(|(key, value)| (key.to_string(), value.value())).collect())
    });
    Provider {
        resource: id,
        project: resource.project.value(),
        pool: text(arguments, "workload_identity_pool_id").last_segment(),
        id: text(arguments, "workload_identity_pool_provider_id"),
        issuer: arguments.block("oidc").map(|oidc| text(oidc, "issuer_uri")),
        condition: arguments.get("attribute_condition").map(Val::value).filter(Value::is_stated),
        mapping,
        is_disabled: arguments.get("disabled").and_then(Val::boolean) == Some(true),
    }
}

/// The days after which a key is replaced, if a `time_rotating` says.
pub(super) fn rotation(key: &Resource) -> Option<(u32, iamgate_syntax::Span)> {
    let units = [("rotation_years", 365), ("rotation_months", 30), ("rotation_days", 1)];
    let periods = units.iter().filter_map(|(name, days)| {
        let stated = key.tied.as_ref()?.get(name)?;
        Some((stated.text()?.parse::<u32>().ok()?.saturating_mul(*days), stated.span))
    });
    periods.reduce(|(all, span), (more, _)| (all.saturating_add(more), span))
}

pub(super) fn asset(unit: UnitId, asset: &iamgate_terraform::Asset) -> Asset {
    let (facts, span) = (&asset.facts, asset.place.span);
    let mut name = ResourceName::blank(asset.ty, span);
    for (position, part) in asset.parts.iter().enumerate().rev() {
        name.give(position, &part.value());
    }
    let above =
        [("folder_id", "Folder"), ("org_id", "Organization"), ("parent", "Folder"), ("project", "Project")];
    let parent =
        above.iter().find_map(|(argument, kind)| Some(container(&facts.get(argument)?.value(), kind)));
    let has_uniform_access = match facts.get("uniform_bucket_level_access").and_then(Val::boolean) {
        Some(true) => Answer::Yes,
        Some(false) => Answer::No,
        None => Answer::Unknown,
    };
    Asset {
        parent: parent.filter(|_| name.project().is_none() || name.kind() == "Project"),
        named: Named { name, key: None, span },
        label: asset.place.address.clone(),
        unit,
        has_uniform_access,
        has_own_access: facts.get("access").is_some(),
    }
}
