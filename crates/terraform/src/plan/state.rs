//! The accounts, keys, roles and grants that a plan finds, or leaves behind.

use std::sync::Arc;

use iamgate_catalog::resources;
use iamgate_syntax::{Data as Json, Node, Span};

use crate::value::{Data, Val};
use crate::{Kind, Place, Resource, datasets};

/// The arguments that are read, besides those that name a grant's target. None of them holds a secret.
const IDENTITY: [&str; 31] = [
    "bucket",
    "default_acl",
    "entity",
    "predefined_acl",
    "role_entity",
    "oidc",
    "parent",
    "rules",
    "stage",
    "disabled",
    "access",
    "account_id",
    "attribute_condition",
    "attribute_mapping",
    "condition",
    "dataset_id",
    "domain",
    "group_by_email",
    "iam_member",
    "member",
    "members",
    "org_id",
    "permissions",
    "policy_data",
    "project",
    "public_key_data",
    "role",
    "role_id",
    "service_account_id",
    "special_group",
    "user_by_email",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

pub fn resources(plan: &Node, side: Side) -> Vec<Arc<Resource>> {
    let changes =
        plan.items_at(&["resource_changes"]).iter().filter(|it| it.str_at(&["mode"]) == Some("managed"));
    changes.filter_map(|change| of_change(change, side)).flatten().map(Arc::new).collect()
}

fn of_change(change: &Node, side: Side) -> Option<Vec<Resource>> {
    let (resource_type, address) = (change.str_at(&["type"])?, change.get("address")?);
    let is_googles = Kind::of(resource_type).is_some_and(|kind| !kind.is_in_cluster());
    (is_googles || datasets::has_access(resource_type)).then_some(())?;
    let part = |name| change.at(&["change", name]);
    let (values, hidden) = match side {
        Side::Before => (part("before"), [part("before_sensitive"), None]),
        Side::After => (part("after"), [part("after_sensitive"), part("after_unknown")]),
    };
    let place = Place { address: address.as_str()?.into(), span: address.span };
    let all = value(Some(values.filter(|it| it.is_map())?), hidden, &place.address, place.span);
    let target = Vec::from_iter(resources::granted_by(resource_type).into_iter().flat_map(|ty| ty.parts()));
    let is_read = |name: &str| {
        IDENTITY.contains(&name) || target.contains(&name) || name.starts_with("workload_identity_pool_")
    };
    let arguments =
        Val::map(all.entries()?.clone().into_iter().filter(|(name, _)| is_read(name)), place.span);
    let project = arguments
        .get("project")
        .cloned()
        .unwrap_or_else(|| Val::unknown("provider.google.project", place.span));
    Some(Resource::all(place, resource_type, arguments, &project))
}

/// `hidden` have the shape of `node`, with `true` for what is sensitive or not known yet.
fn value(node: Option<&Node>, hidden: [Option<&Node>; 2], address: &str, near: Span) -> Val {
    let span = node.map_or(near, |node| node.span);
    if hidden.iter().flatten().any(|mark| mark.is_true()) {
        return Val::unknown(address, span);
    }
    let Some(node) = node else { return Val::new(Data::Null, span) };
    match &node.data {
        Json::List(items) => {
            let item = |(at, item)| {
                value(Some(item), hidden.map(|it| it?.items().get(at)), &format!("{address}[{at}]"), span)
            };
            Val::list(items.iter().enumerate().map(item), span)
        }
        Json::Map(entries) => {
            let keys =
                entries.iter().chain(hidden.iter().flatten().flat_map(|it| it.entries())).map(|it| &it.key);
            let entry = |key: &iamgate_syntax::Str| {
                (
                    key.clone(),
                    value(node.get(key), hidden.map(|it| it?.get(key)), &format!("{address}.{key}"), span),
                )
            };
            Val::map(keys.map(entry), span)
        }
        _ => node
            .scalar_text()
            .filter(|text| !text.is_empty())
            .map_or(Val::new(Data::Null, span), |text| Val::of_text(text, span)),
    }
}
