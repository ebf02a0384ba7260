//! The hierarchy, deny policies, federation and SQL users, from objects. Config Connector and Crossplane have the same
//! field names for most of them.

use iamgate_catalog::{Parent, resources};
use iamgate_model::{
    Answer, Asset, DenyRule, NameKey, Named, Parts, Pool, Provider, ResourceName, SqlUser, Value,
};
use iamgate_syntax::Node;

use super::names;
use crate::inventory::Inventory;
use crate::object::Object;
use crate::references::References;

pub(super) const FOR_ACCOUNTS: &str = "CLOUD_IAM_SERVICE_ACCOUNT";

/// A block is a list of one in Crossplane's `v1beta1`, and a map elsewhere.
pub(super) fn only(block: &Node) -> &Node {
    block.items().first().unwrap_or(block)
}

/// The items of a list. What may become a list is one unknown item.
pub(super) fn values(list: Option<&Node>) -> Vec<Value> {
    match list {
        Some(list) if list.is_list() => list.items().iter().map(Value::of).collect(),
        Some(other) if !other.is_null() => vec![Value::unstated(other.span)],
        _ => Vec::new(),
    }
}

pub(super) fn provider(object: &Object<'_>, fields: &Node, [project, pool, id]: [Value; 3]) -> Provider {
    let mapping = match fields.get("attributeMapping") {
        Some(mapping) if !mapping.is_map() => None,
        None if object.is_fragment => None,
        stated => Some(
            stated
                .map_or(&[][..], Node::entries)
                .iter()
                .map(|it| (it.key.to_string(), Value::of(&it.value)))
                .collect(),
        ),
    };
    let condition =
        fields.get("attributeCondition").filter(|it| it.templated || it.as_str() != Some("")).map(Value::of);
    Provider {
        resource: object.id,
        project,
        pool,
        id,
        issuer: fields
            .get("oidc")
            .map(|oidc| only(oidc).get("issuerUri").map_or_else(|| Value::unstated(oidc.span), Value::of)),
        condition: condition.or(object.is_fragment.then(|| Value::unstated(object.name.span))),
        mapping,
        is_disabled: fields.get("disabled").is_some_and(Node::is_true),
    }
}

pub(super) fn deny_rules(object: &Object<'_>, fields: &Node, on: &Named) -> Vec<DenyRule> {
    let rule = |rule: &Node| DenyRule {
        resource: object.id,
        on: on.clone(),
        principals: values(rule.get("deniedPrincipals")),
        excepted_principals: values(rule.get("exceptionPrincipals")),
        permissions: values(rule.get("deniedPermissions")),
        excepted_permissions: values(rule.get("exceptionPermissions")),
        is_conditional: rule.get("denialCondition").is_some(),
    };
    fields.items_at(&["rules"]).iter().filter_map(|it| it.get("denyRule")).map(only).map(rule).collect()
}

/// A project, folder or organization, as a path names it. A deny policy's `parent` has its slashes escaped.
pub(super) fn container(written: &Value, usual: &str) -> Named {
    let written = if written.text().contains("%2F") {
        written.respelt(written.text().replace("%2F", "/"))
    } else {
        written.clone()
    };
    let kinds = [("projects/", "Project"), ("folders/", "Folder"), ("organizations/", "Organization")];
    let kind = kinds.iter().find(|(mark, _)| written.text().contains(mark)).map_or(usual, |(_, kind)| kind);
    Named { name: ResourceName::parse(kind, &written.last_segment()), key: None, span: written.span }
}

/// For Config Connector's objects.
pub(super) struct Reader<'r, 'a> {
    pub inventory: &'r Inventory<'a>,
    pub references: &'r References<'a>,
}

impl Reader<'_, '_> {
    pub fn read(&self, object: &Object<'_>, parts: &mut Parts) {
        let (resource, Some(spec)) = (object.id, object.node.get("spec")) else { return };
        match object.kind {
            "IAMWorkloadIdentityPool" => parts.pools.push(Pool { resource, id: object.resource_id() }),
            "IAMWorkloadIdentityPoolProvider" => {
                let reference = spec.get("workloadIdentityPoolRef");
                let external = || Some(Value::of(reference?.get("external")?).last_segment());
                let pool = self.referent(object, reference).map(Object::resource_id).or_else(external);
                let pool = pool.unwrap_or_else(|| Value::unstated(spec.span));
                parts.providers.push(provider(
                    object,
                    spec,
                    [self.inventory.project(object), pool, object.resource_id()],
                ));
            }
            "IAMDenyPolicy" => {
                let on = self
                    .above(object)
                    .unwrap_or_else(|| container(&self.inventory.project(object), "Project"));
                parts.deny_rules.extend(deny_rules(object, spec, &on));
            }
            "SQLUser" if spec.str_at(&["type"]) == Some(FOR_ACCOUNTS) => {
                let version =
                    self.referent(object, spec.get("instanceRef")).and_then(|it| it.spec("databaseVersion"));
                parts.sql_users.push(SqlUser {
                    resource,
                    name: object.resource_id(),
                    database_version: version.map(Value::of),
                });
            }
            _ => {}
        }
    }

    fn referent(&self, object: &Object<'_>, reference: Option<&Node>) -> Option<&Object<'_>> {
        Some(self.inventory.object(self.references.at(object.id, reference?)?.only_target()?))
    }

    fn named(&self, object: &Object<'_>) -> Named {
        let name = names::of_object(self.inventory, self.references, object);
        Named { name, key: Some(NameKey::declared(object.id)), span: object.name.span }
    }

    /// The folder or the organization that `object` names as its parent.
    fn above(&self, object: &Object<'_>) -> Option<Named> {
        let parents = [
            ("Folder", "folderRef", Parent::Folder),
            ("Organization", "organizationRef", Parent::Organization),
        ];
        let by_reference = parents.iter().find_map(|(kind, field, _)| {
            let reference = object.spec(field)?;
            let referent = self
                .referent(object, Some(reference))
                .map(|it| Named { span: reference.span, ..self.named(it) });
            referent.or_else(|| Some(container(&Value::of(reference.get("external")?), kind)))
        });
        let annotated = |holder: &Object<'_>| {
            parents.iter().find_map(|(kind, _, parent)| {
                Some(container(&Value::of(&holder.annotation(parent.annotation()?)?.value), kind))
            })
        };
        let states_one = parents.iter().any(|(_, field, _)| object.spec(field).is_some())
            || object.spec("projectRef").is_some();
        by_reference.or_else(|| {
            annotated(object)
                .or_else(|| annotated(self.inventory.namespace_of(object)?))
                .filter(|_| !states_one)
        })
    }

    pub fn asset(&self, object: &Object<'_>) -> Option<Asset> {
        (!resources::of_kind(object.kind).is_empty() && object.kind != "IAMServiceAccount").then_some(())?;
        let named = self.named(object);
        let parent = match object.kind {
            "Project" | "Folder" => self.above(object),
            _ => {
                named.name.project().is_none().then(|| container(&self.inventory.project(object), "Project"))
            }
        };
        let has_uniform_access = match object.spec("uniformBucketLevelAccess") {
            Some(flag) if flag.is_true() => Answer::Yes,
            Some(flag) if flag.scalar_text().is_some_and(|it| it == "false") => Answer::No,
            _ => Answer::Unknown,
        };
        let has_own_access = object.spec("access").is_some();
        Some(Asset {
            named,
            label: object.to_string(),
            unit: object.unit,
            parent,
            has_uniform_access,
            has_own_access,
        })
    }
}
