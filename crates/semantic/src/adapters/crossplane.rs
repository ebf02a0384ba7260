//! The adapter for Crossplane's Google provider, whose fields are Terraform's in camel case.

use iamgate_catalog::resources::{self, ResourceType};
use iamgate_model::{
    Answer, Asset, Authority, Condition, CustomRole, Email, GkeCluster, GoogleAccount, Grant, Idiom, Key,
    KeyRisk, Member, Named, Parts, Policy, Pool, Principal, ResourceName, RoleName, RoleParent, SqlUser,
    Target, Value,
};
use iamgate_syntax::{Dialect, Node, embedded};

use super::acl::{Acl, Setter};
use super::estate::{self, only};
use crate::inventory::{Address, Inventory};
use crate::object::Object;

/// What the groups of the cluster-scoped kinds and of the namespaced ones end in.
const GROUPS: [&str; 2] = ["gcp.upbound.io", "gcp.m.upbound.io"];
const ACCOUNT: &str = "IAMServiceAccount";

static IDIOM: Idiom = Idiom {
    is_reconciled: true,
    refusal_of_one: "the grant never applies",
    refusal_of_many: "none of this object's grants apply",
    to_bind_on_account: "make it a ServiceAccountIAMMember",
    risk_of_owning_all: "owners and Google's service agents lose any role that is not listed",
    to_own_less: "use the `IAMMember` kinds, unless this is meant",
    to_stop_competing: "use the `IAMMember` kinds only, or keep every member in the authoritative object",
    to_remove_safely: "keep one; to remove the other safely, first take `Delete` out of its `managementPolicies`",
};

/// The service of one of the provider's objects, such as `storage`.
pub(super) fn service_of<'a>(object: &Object<'a>) -> Option<&'a str> {
    GROUPS.iter().find_map(|group| object.group.strip_suffix(group)?.strip_suffix('.'))
}

pub(super) fn read<'a>(inventory: &Inventory<'a>, object: &'a Object<'a>, service: &str, parts: &mut Parts) {
    let (it, resource, label) = (Managed { inventory, object }, object.id, || object.name.text().into());
    match (service, object.kind) {
        ("cloudplatform", "ServiceAccount") => {
            parts.google_accounts.push(GoogleAccount { resource, label: label(), email: it.email() })
        }
        ("cloudplatform", "ServiceAccountKey") => {
            let (account, written) = it.account();
            parts.keys.push(Key {
                resource,
                account,
                span: written.span,
                risk: KeyRisk::Usual,
                rotation: None,
            });
        }
        ("cloudplatform", "ProjectIAMCustomRole" | "OrganizationIAMCustomRole") => {
            let parent = it.field("orgId").map_or_else(
                || RoleParent::Project(it.project()),
                |id| RoleParent::Organization(Value::of(id)),
            );
            let id = it.field("roleId").map_or_else(|| it.external_name().last_segment(), Value::of);
            parts.custom_roles.push(CustomRole {
                resource,
                label: label(),
                name: RoleName { parent, id },
                permissions: estate::values(it.field("permissions")),
                is_disabled: it.value("stage").text() == "DISABLED",
            });
        }
        ("container", "Cluster") => {
            let pool = it.field("workloadIdentityConfig").and_then(|config| only(config).get("workloadPool"));
            parts.gke_clusters.extend(pool.map(|pool| GkeCluster { resource, pool: Value::of(pool) }));
        }
        ("iam", "WorkloadIdentityPool") => {
            parts.pools.push(Pool { resource, id: it.external_name().last_segment() })
        }
        ("iam", "WorkloadIdentityPoolProvider") => {
            let pool = it
                .referent("workloadIdentityPoolId", service, "WorkloadIdentityPool")
                .map(|pool| pool.external_name());
            let names = [
                it.project(),
                pool.unwrap_or_else(|| it.value("workloadIdentityPoolId")),
                it.external_name().last_segment(),
            ];
            parts
                .providers
                .extend(object.spec("forProvider").map(|fields| estate::provider(object, fields, names)));
        }
        ("iam", "DenyPolicy") => {
            let on = estate::container(&it.value("parent"), "Project");
            parts.deny_rules.extend(
                object
                    .spec("forProvider")
                    .into_iter()
                    .flat_map(|fields| estate::deny_rules(object, fields, &on)),
            );
        }
        ("sql", "User") if it.value("type").text() == estate::FOR_ACCOUNTS => {
            let database_version =
                it.referent("instance", service, "DatabaseInstance").map(|it| it.value("databaseVersion"));
            parts.sql_users.push(SqlUser { resource, name: it.external_name(), database_version });
        }
        _ if it.manages("Create") => {
            if let Some((target, form @ ("Member" | "Binding" | "Policy"))) = object.kind.rsplit_once("IAM") {
                it.policy(service, target, form, parts);
            } else if let Some(list) = Acl::of(object.kind).filter(|_| service == "storage") {
                let (bucket, outlives_removal) = (it.target(service, "Bucket"), it.outlives_removal());
                let field = |name: &str| match it.field(&camel_case(name)) {
                    Some(one) if name != "role_entity" => vec![Value::of(one)],
                    list => estate::values(list),
                };
                list.read(Setter { resource, bucket, idiom: &IDIOM, outlives_removal }, &field, parts);
            }
        }
        _ => {}
    }
}

/// The type that Terraform calls by the service's name and the kind's.
fn type_of(service: &str, kind: &str) -> Option<&'static ResourceType> {
    let squeezed =
        format!("{}{kind}", if service == "cloudplatform" { "" } else { service }).to_ascii_lowercase();
    resources::all()
        .iter()
        .find(|ty| ty.terraform.is_some_and(|name| name.split('_').flat_map(str::chars).eq(squeezed.chars())))
}

pub(super) fn asset<'a>(inventory: &Inventory<'a>, object: &'a Object<'a>, service: &str) -> Option<Asset> {
    let (it, ty) =
        (Managed { inventory, object }, type_of(service, object.kind).filter(|ty| ty.kind != ACCOUNT)?);
    let mut name = ResourceName::blank(ty, object.name.span);
    name.give(
        name.parts().len() - 1,
        &if ty.kind == "Project" { it.id("projectId") } else { it.external_name() },
    );
    for (position, part) in ty.parts().enumerate() {
        name.give(position, &if part == "project" { it.project() } else { it.value(&camel_case(part)) });
    }
    let above = [("folderId", "Folder"), ("orgId", "Organization"), ("parent", "Folder")];
    let parent = match name.is_in_hierarchy() {
        true => {
            above.iter().find_map(|(field, kind)| Some(estate::container(&Value::of(it.field(field)?), kind)))
        }
        false => name.project().is_none().then(|| estate::container(&it.project(), "Project")),
    };
    let has_uniform_access = match it.field("uniformBucketLevelAccess").and_then(Node::scalar_text).as_deref()
    {
        Some("true") => Answer::Yes,
        Some("false") => Answer::No,
        _ => Answer::Unknown,
    };
    let (named, has_own_access) =
        (Named { name, key: None, span: object.name.span }, it.field("access").is_some());
    Some(Asset {
        named,
        label: object.to_string(),
        unit: object.unit,
        parent,
        has_uniform_access,
        has_own_access,
    })
}

#[derive(Clone, Copy)]
struct Managed<'m, 'a> {
    inventory: &'m Inventory<'a>,
    object: &'a Object<'a>,
}

impl<'a> Managed<'_, 'a> {
    fn field(&self, name: &str) -> Option<&'a Node> {
        ["forProvider", "initProvider"].iter().find_map(|block| self.object.spec(block)?.get(name))
    }

    fn value(&self, name: &str) -> Value {
        self.field(name).map_or_else(|| Value::unstated(self.object.name.span), Value::of)
    }

    fn manages(&self, action: &str) -> bool {
        let allows = |it: &Node| it.as_str().is_some_and(|it| it == "*" || it == action);
        self.object.spec("managementPolicies").is_none_or(|listed| listed.items().iter().any(allows))
    }

    fn outlives_removal(&self) -> bool {
        self.object.node.str_at(&["spec", "deletionPolicy"]) == Some("Orphan") || !self.manages("Delete")
    }

    fn external_name(&self) -> Value {
        let stated = self.object.annotation("crossplane.io/external-name");
        stated.map_or_else(|| self.object.name.clone(), |entry| Value::of(&entry.value))
    }

    /// Its own project, or else that of its provider's configuration.
    fn project(&self) -> Value {
        let configured = || {
            let (object, reference) = (self.object, self.object.spec("providerConfigRef"));
            let group = GROUPS.into_iter().find(|group| object.group.ends_with(group))?;
            let usual = if group == GROUPS[0] { "ProviderConfig" } else { "ClusterProviderConfig" };
            let kind = reference.and_then(|it| it.str_at(&["kind"])).unwrap_or(usual);
            let name = reference
                .and_then(|it| it.get("name"))
                .map_or(Value::derived("default", object.name.span), Value::of);
            Some(Value::of(self.named(group, kind, &name, kind != usual)?.object.spec("projectID")?))
        };
        let referent = || Some(self.referent("project", "cloudplatform", "Project")?.id("projectId"));
        self.field("project")
            .map(Value::of)
            .or_else(referent)
            .or_else(configured)
            .unwrap_or_else(|| Value::unstated(self.object.name.span))
    }

    /// The id that it has in Google Cloud, which some kinds state in `field`.
    fn id(&self, field: &str) -> Value {
        self.field(field).map_or_else(|| self.external_name(), Value::of)
    }

    fn email(&self) -> Email {
        Email::new(self.external_name(), &self.project(), Some(self.object.id))
    }

    /// The one object that a name can mean.
    fn named(&self, group: &str, kind: &str, name: &Value, is_namespaced: bool) -> Option<Self> {
        let anywhere = Value::unstated(name.span);
        let namespace = if is_namespaced { &self.object.namespace } else { &anywhere };
        let readings = self.inventory.readings(self.object.id, Address { group, kind, namespace, name })?;
        (readings.count() == 1).then(|| Self { object: self.inventory.object(*readings.shown), ..*self })
    }

    /// The object that the reference or the selector beside `field` picks.
    fn referent(&self, field: &str, service: &str, kind: &str) -> Option<Self> {
        let scope = GROUPS.into_iter().find(|group| self.object.group.ends_with(group))?;
        let group = format!("{service}.{scope}");
        if let Some(name) = self.field(&format!("{field}Ref")).and_then(|it| it.get("name")) {
            return self.named(&group, kind, &Value::of(name), scope == GROUPS[1]);
        }
        let wanted = self.field(&format!("{field}Selector"))?.get("matchLabels")?.entries();
        let label = self.inventory.labelled(&group, kind, wanted.first()?);
        let has_all = |it: &Object<'_>| {
            wanted.iter().all(|label| {
                it.labels()
                    .iter()
                    .any(|own| own.key == label.key && own.value.as_str() == label.value.as_str())
            })
        };
        let matching = Vec::from_iter(label.into_iter().filter(|&id| has_all(self.inventory.object(id))));
        let readings = self.inventory.places.in_reach(self.object.id, &matching)?;
        (readings.count() == 1).then(|| Self { object: self.inventory.object(*readings.shown), ..*self })
    }

    /// Where `field` is given: as a literal, by a reference or by a selector.
    fn written(&self, field: &str) -> Value {
        let by_reference = || self.field(&format!("{field}Ref"))?.get("name");
        let node =
            self.field(field).or_else(by_reference).or_else(|| self.field(&format!("{field}Selector")));
        node.map_or_else(|| Value::unstated(self.object.name.span), Value::of)
    }

    fn account(&self) -> (Email, Value) {
        let written = self.written("serviceAccountId");
        let email = match (
            self.field("serviceAccountId"),
            self.referent("serviceAccountId", "cloudplatform", "ServiceAccount"),
        ) {
            (Some(_), _) => Email::parse(&written),
            (None, Some(account)) => account.email(),
            (None, None) => Email::dangling(&written),
        };
        (email, written)
    }

    fn target(&self, service: &str, kind: &str) -> Target {
        let (account, name, value) = match type_of(service, kind) {
            Some(ty) if ty.kind == ACCOUNT => {
                let (email, written) = self.account();
                (Some(email.clone()), ResourceName::parse(ACCOUNT, &email.to_value()), written)
            }
            Some(ty) => {
                let fields = Vec::from_iter(ty.parts().map(camel_case));
                let name = self.name_of(ty, &fields, service, kind);
                let written = Some(self.written(&fields[fields.len() - 1])).filter(Value::is_stated);
                let value = written.or(name.parts().last().cloned()).unwrap_or_else(|| self.project());
                (None, name, value)
            }
            None => (
                None,
                ResourceName::unlisted(kind, [Value::unstated(self.object.name.span)]),
                self.value("name"),
            ),
        };
        let project = account.as_ref().map(|it| &it.project).or(name.project()).cloned();
        let project = project.unwrap_or_else(|| Value::unstated(value.span));
        let by_text = || value.is_stated().then(|| name.key_within((self.object.unit, value.text())));
        Target {
            key: name.settled_key().or_else(by_text),
            name,
            value,
            account,
            project,
            is_dangling: false,
            flaw: None,
        }
    }

    /// Each part comes from its field, from the object that it refers to, or from a path in a later field.
    fn name_of(
        &self,
        ty: &'static ResourceType,
        fields: &[String],
        service: &str,
        kind: &str,
    ) -> ResourceName {
        let mut name = ResourceName::blank(ty, self.object.name.span);
        let referent = self.referent(&fields[fields.len() - 1], service, kind);
        for (position, field) in fields.iter().enumerate().rev() {
            let value = match (self.field(field), referent) {
                (Some(literal), _) => Value::of(literal),
                (None, _) if field == "project" => {
                    referent.filter(|_| fields.len() > 1).unwrap_or(*self).project()
                }
                (None, Some(referent)) if position + 1 == fields.len() => referent.external_name(),
                (None, referent) => referent.unwrap_or(*self).value(field),
            };
            name.give(position, &value);
        }
        name
    }

    fn policy(&self, service: &str, target: &str, form: &str, parts: &mut Parts) {
        let span = self.object.name.span;
        let condition = |block: Option<&Node>| {
            let block = only(block?);
            let [title, description, expression] = ["title", "description", "expression"]
                .map(|field| block.get(field).map_or_else(|| Value::unstated(block.span), Value::of));
            Some(Condition { title, description, expression })
        };
        let (target, policy) = (self.target(service, target), parts.policies.len());
        let parse =
            if target.name.kind() == "BigQueryDataset" { Member::parse_for_dataset } else { Member::parse };
        let mut grant = |role: Value, members: Option<&Node>, condition: Option<Condition>| {
            let members = match members {
                Some(list) if list.is_list() => list.items().iter().map(|it| parse(Value::of(it))).collect(),
                Some(one) if form == "Member" => vec![parse(Value::of(one))],
                _ => vec![Member { value: Value::unstated(span), principal: Principal::Unknown }],
            };
            let condition = condition.map(Box::new);
            parts.grants.extend(members.into_iter().map(|member| Grant {
                policy,
                role: role.clone(),
                member,
                condition: condition.clone(),
            }));
        };
        let own_condition = condition(self.field("condition"));
        let authority = if form == "Policy" {
            let text = self.field("policyData");
            let data = text.and_then(|it| {
                embedded::documents(it, self.inventory.input.source(it.span), Dialect::Kubectl).ok()?.pop()
            });
            for binding in data.iter().flat_map(|data| data.items_at(&["bindings"])) {
                let role = binding.get("role").map_or_else(|| Value::unstated(span), Value::of);
                grant(role, binding.get("members"), condition(binding.get("condition")));
            }
            if data.is_none() {
                grant(Value::unstated(span), None, None);
            }
            Authority::Whole
        } else {
            let role = self.referent("role", "cloudplatform", "ProjectIAMCustomRole").and_then(|role| {
                let name = RoleName { parent: RoleParent::Project(role.project()), id: role.external_name() };
                Some(Value::derived(name.known()?, self.written("role").span))
            });
            let role = role.filter(|_| self.field("role").is_none()).unwrap_or_else(|| self.value("role"));
            grant(role.clone(), self.field("member").or(self.field("members")), own_condition.clone());
            if form == "Member" {
                Authority::Member
            } else {
                Authority::Role(Box::new((role, own_condition)))
            }
        };
        parts.policies.push(Policy {
            resource: self.object.id,
            authority,
            target,
            idiom: &IDIOM,
            outlives_removal: self.outlives_removal(),
            empty_bindings: Box::default(),
        });
    }
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |all, word| format!("{all}{}{}", word[..1].to_ascii_uppercase(), &word[1..]))
}
