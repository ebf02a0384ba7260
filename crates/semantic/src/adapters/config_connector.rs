//! The adapter for Config Connector's objects.

use iamgate_catalog::Parent;
use iamgate_catalog::annotations::PROJECT_ID;
use iamgate_model::{
    Authority, Condition, CustomRole, Email, Flaw, GkeCluster, GoogleAccount, Grant, Idiom, Key, KeyRisk,
    KubernetesAccount, Member, NameKey, Parts, Policy, Principal, ResourceName, RoleName, RoleParent, Target,
    Value,
};
use iamgate_syntax::{Node, Span};

use super::acl::{Acl, Setter};
use super::{estate, names};
use crate::inventory::{CONTEXT, INSTALLATION, Inventory};
use crate::object::Object;
use crate::references::{Reference, References};

pub const KEY: &str = "IAMServiceAccountKey";
const ACCOUNT: &str = "IAMServiceAccount";

/// A grant on one of these by `external` never turns Ready.
const ONLY_BY_NAME: [&str; 2] = ["GKEHubScope", "PrivateCACAPool"];

static IDIOM: Idiom = Idiom {
    is_reconciled: true,
    refusal_of_one: "the grant never applies",
    refusal_of_many: "none of this object's grants apply",
    to_bind_on_account: "point `resourceRef` at the IAMServiceAccount",
    risk_of_owning_all: "owners, Google's service agents and Config Connector itself lose any role that is not listed; deleting the object empties the policy",
    to_own_less: "use an IAMPartialPolicy, which manages only the members that it lists",
    to_stop_competing: "make the IAMPolicy an IAMPartialPolicy, or keep everything in it",
    to_remove_safely: "keep one; to remove the other safely, first give it `cnrm.cloud.google.com/deletion-policy: abandon`",
};

/// The lists can be large, and growing one leaves its earlier copies in memory.
pub(super) fn reserve(inventory: &Inventory<'_>, parts: &mut Parts) {
    let count = |kind| inventory.count(inventory.kinds.group(kind), kind);
    let policies = count("IAMPolicy") + count("IAMPartialPolicy") + count("IAMPolicyMember");
    parts.policies.reserve(policies);
    parts.grants.reserve(policies);
    parts.google_accounts.reserve(count(ACCOUNT));
    parts.kubernetes_accounts.reserve(inventory.count("", "ServiceAccount"));
}

pub(super) struct Reader<'r, 'a> {
    pub inventory: &'a Inventory<'a>,
    pub references: &'r References<'a>,
}

impl<'a> Reader<'_, 'a> {
    pub fn read(&self, object: &Object<'_>, parts: &mut Parts) {
        let (resource, label) = (object.id, || object.name.text().into());
        match object.kind {
            ACCOUNT => parts.google_accounts.push(GoogleAccount {
                resource,
                label: label(),
                email: self.email(object),
            }),
            "IAMCustomRole" => parts.custom_roles.push(CustomRole {
                resource,
                label: label(),
                name: self.role(object),
                permissions: estate::values(object.spec("permissions")),
                is_disabled: object.node.str_at(&["spec", "stage"]) == Some("DISABLED"),
            }),
            KEY => parts.keys.push(self.key(object)),
            CONTEXT | INSTALLATION => parts.kubernetes_accounts.extend(controller_account(object)),
            "ContainerCluster" => {
                parts.gke_clusters.extend(self.pool(object).map(|pool| GkeCluster { resource, pool }))
            }
            "IAMPolicy" | "IAMPartialPolicy" | "IAMPolicyMember" | "IAMAuditConfig" => {
                self.policy(object, parts)
            }
            "BigQueryDataset" => self.dataset_list(object, parts),
            "StorageBucketAccessControl" => self.bucket_list(object, Acl::Bucket, parts),
            "StorageDefaultObjectAccessControl" => self.bucket_list(object, Acl::NewObjects, parts),
            _ => {}
        }
    }

    fn bucket_list(&self, object: &Object<'_>, list: Acl, parts: &mut Parts) {
        let Some(reference) = object.spec("bucketRef") else { return };
        let (bucket, outlives_removal) =
            (self.target(object, reference, "StorageBucket"), object.abandoned().is_some());
        let setter = Setter { resource: object.id, bucket, idiom: &IDIOM, outlives_removal };
        list.read(setter, &|name| Vec::from_iter(object.spec(name).map(Value::of)), parts);
    }

    /// The entries of a dataset's access list are grants.
    fn dataset_list(&self, dataset: &Object<'_>, parts: &mut Parts) {
        let policy = parts.policies.len();
        let grant = |entry: &Node| {
            let kinds = [
                ("groupByEmail", "group:"),
                ("domain", "domain:"),
                ("specialGroup", ""),
                ("iamMember", "iamMember:"),
                ("userByEmail", "user:"),
            ];
            let (written, prefix) =
                kinds.iter().find_map(|(name, prefix)| Some((Value::of(entry.get(name)?), *prefix)))?;
            let prefix = if prefix == "user:" && written.text().ends_with(".gserviceaccount.com") {
                "serviceAccount:"
            } else {
                prefix
            };
            let mut member = Member::parse_for_dataset(written.respelt(format!("{prefix}{written}")));
            if prefix == "user:" && written.known().is_none() {
                member.principal = Principal::Unknown;
            }
            let role = field(entry, "role");
            let legacy = [("OWNER", "Owner"), ("WRITER", "Editor"), ("READER", "Viewer")]
                .into_iter()
                .find(|(name, _)| *name == role.text());
            let role =
                legacy.map_or(role.clone(), |(_, name)| role.respelt(format!("roles/bigquery.data{name}")));
            Some(Grant { policy, role, member, condition: None })
        };
        let grants = Vec::from_iter(dataset.node.items_at(&["spec", "access"]).iter().filter_map(grant));
        if grants.is_empty() {
            return;
        }
        let name = names::of_object(self.inventory, self.references, dataset);
        let (key, project) =
            (name.settled_key().or(Some(NameKey::declared(dataset.id))), self.inventory.project(dataset));
        let target = Target {
            name,
            key,
            value: dataset.resource_id(),
            account: None,
            project,
            is_dangling: false,
            flaw: None,
        };
        parts.grants.extend(grants);
        let (outlives_removal, empty_bindings) = (dataset.abandoned().is_some(), Box::default());
        parts.policies.push(Policy {
            resource: dataset.id,
            authority: Authority::Members,
            target,
            idiom: &IDIOM,
            outlives_removal,
            empty_bindings,
        });
    }

    fn email(&self, account: &Object<'_>) -> Email {
        Email::new(account.resource_id(), &self.inventory.project(account), Some(account.id))
    }

    /// The account that the reference at `node` names.
    fn account(&self, from: &Object<'_>, node: &Node) -> Email {
        let reference = self.references.at(from.id, node);
        match (reference.and_then(|it| it.target), node.get("external")) {
            (Some(account), _) => {
                let account = self.inventory.object(account);
                let is_certain =
                    |it: &Reference<'_>| it.only_target().is_some() || self.copies_agree(from, account);
                match reference.is_some_and(is_certain) {
                    true => self.email(account),
                    false => Email::new(account.resource_id(), &Value::unstated(node.span), None),
                }
            }
            (None, Some(external)) => Email::parse(&Value::of(external)),
            (None, None) => {
                Email::dangling(&node.get("name").map_or_else(|| Value::unstated(node.span), Value::of))
            }
        }
    }

    /// Whether every copy of `object` that `from` can mean manages the same Google resource.
    fn copies_agree(&self, from: &Object<'_>, object: &Object<'_>) -> bool {
        let name = |copy: &Object<'_>| {
            self.inventory.project(copy).known().map(|it| format!("{it} {}", copy.resource_id()))
        };
        let copies = self.inventory.places.copies_for(from.id, object.id);
        name(object).is_some() && copies.is_some_and(|copies| self.inventory.agree(&copies, "resource", name))
    }

    fn role(&self, role: &Object<'_>) -> RoleName {
        let organization = Parent::Organization.annotation().and_then(|key| {
            let inherited = || self.inventory.namespace_of(role)?.annotation(key);
            role.annotation(key).or_else(|| inherited().filter(|_| role.annotation(PROJECT_ID).is_none()))
        });
        let parent = match organization {
            Some(entry) => RoleParent::Organization(Value::of(&entry.value)),
            None => self.inventory.stated_project(role).map_or(RoleParent::Unknown, RoleParent::Project),
        };
        RoleName { parent, id: role.resource_id() }
    }

    fn key(&self, object: &Object<'_>) -> Key {
        let reference = object.spec("serviceAccountRef");
        let named = reference.and_then(|it| it.get("name").or(it.get("external")));
        let span = named.map_or(object.name.span, |named| named.span);
        let account =
            reference.map_or_else(|| Email::parse(&Value::unstated(span)), |it| self.account(object, it));
        Key { resource: object.id, account, span, risk: KeyRisk::Leaks, rotation: None }
    }

    fn pool(&self, cluster: &Object<'_>) -> Option<Value> {
        if let Some(config) = cluster.spec("workloadIdentityConfig") {
            return config.get("workloadPool").or(config.get("identityNamespace")).map(Value::of);
        }
        // Autopilot always has Workload Identity, in its own project's pool.
        let project = cluster
            .spec("enableAutopilot")
            .filter(|it| it.is_true())
            .map(|_| self.inventory.project(cluster))?;
        Some(project.respelt(format!("{project}.svc.id.goog")))
    }

    fn policy(&self, object: &Object<'_>, parts: &mut Parts) {
        let Some(spec) = object.node.get("spec") else { return };
        let unknown = || object.is_fragment.then(|| unknown_target(object.name.span));
        let stated = |node: &Node| Some(self.target(object, node, node.str_at(&["kind"])?));
        let Some(target) = spec.get("resourceRef").and_then(stated).or_else(unknown) else { return };
        let authority = match object.kind {
            "IAMPolicy" => Authority::Whole,
            "IAMAuditConfig" => Authority::Audit(Box::new(field(spec, "service"))),
            "IAMPolicyMember" => Authority::Member,
            _ => Authority::Members,
        };
        let parse =
            if target.name.kind() == "BigQueryDataset" { Member::parse_for_dataset } else { Member::parse };
        let policy = parts.policies.len();
        let mut grant = |binding: &Node, members: &[Node]| {
            let condition = binding.get("condition").map(|condition| {
                let [title, description, expression] =
                    ["title", "description", "expression"].map(|it| field(condition, it));
                Box::new(Condition { title, description, expression })
            });
            for member in members {
                let member = self.member(object, member, parse);
                parts.grants.push(Grant {
                    policy,
                    role: field(binding, "role"),
                    member,
                    condition: condition.clone(),
                });
            }
        };
        if object.kind == "IAMPolicyMember" {
            grant(spec, std::slice::from_ref(spec));
        }
        for binding in spec.items_at(&["bindings"]) {
            grant(binding, binding.items_at(&["members"]));
        }
        parts.policies.push(Policy {
            resource: object.id,
            empty_bindings: if matches!(authority, Authority::Whole) {
                empty_bindings(spec)
            } else {
                Box::default()
            },
            authority,
            target,
            idiom: &IDIOM,
            outlives_removal: object.abandoned().is_some(),
        });
    }

    /// Reads a string, or a map with `member` or `memberFrom`.
    fn member(&self, object: &Object<'_>, node: &Node, parse: fn(Value) -> Member) -> Member {
        let Some(source) = node.entries_at(&["memberFrom"]).first() else {
            return parse(Value::of(node.get("member").unwrap_or(node)));
        };
        let principal = match source.key.as_str() {
            "serviceAccountRef" => Principal::Account(self.account(object, &source.value)),
            _ => Principal::Of(self.references.at(object.id, &source.value).and_then(|it| it.target)),
        };
        Member { value: Value::of(source.value.get("name").unwrap_or(&source.value)), principal }
    }

    /// What the reference at `node` names, which is of `kind`.
    fn target(&self, object: &Object<'_>, node: &Node, kind: &str) -> Target {
        let reference = self.references.at(object.id, node);
        let external = node.get("external").map(Value::of);
        let value = external
            .clone()
            .or(node.get("name").map(Value::of))
            .unwrap_or_else(|| Value::unstated(node.span));
        let referent = reference
            .and_then(|it| it.target)
            .filter(|_| external.is_none())
            .map(|id| self.inventory.object(id));
        let only = reference.and_then(Reference::only_target);
        let certain = referent.filter(|referent| only.is_some() || self.copies_agree(object, referent));

        let account = (kind == ACCOUNT).then(|| self.account(object, node));
        let name = match (&account, &external, certain) {
            (Some(account), ..) => ResourceName::parse(kind, &account.to_value()),
            (_, Some(external), _) => ResourceName::parse(kind, external),
            (_, _, Some(referent)) => names::of_object(self.inventory, self.references, referent),
            _ => ResourceName::parse(kind, &Value::unstated(value.span)),
        };
        let project = match (&account, name.project(), certain) {
            (Some(account), ..) => account.project.clone(),
            (_, Some(project), _) => project.clone(),
            (_, _, Some(referent)) if !name.is_above_projects() => self.inventory.project(referent),
            _ => Value::unstated(value.span),
        };
        // Equal text means the same thing only within one folder of one unit.
        let by_text = || {
            let namespace =
                external.is_none().then(|| node.str_at(&["namespace"]).unwrap_or(object.namespace.text()));
            let scope = (object.unit, &self.inventory.places.site(object.id).folder, namespace, value.text());
            value.is_stated().then(|| name.key_within(scope))
        };
        // A policy that Config Connector cannot set competes with no other.
        let is_settable =
            self.inventory.kinds_at(object.id).get(kind).is_none_or(|it| it.mapping.iam.is_some());
        let key = name.settled_key().or(only.map(NameKey::declared)).or_else(by_text).filter(|_| is_settable);
        let is_dangling = external.is_none() && referent.is_none();
        let flaw = (external.is_some() && ONLY_BY_NAME.contains(&kind)).then(|| {
            let flaw = Flaw::new(
                format!("Config Connector cannot set a policy on a {kind} that is named by `external`"),
                None,
            );
            Box::new(Flaw { remedy: Some(Box::new(("refer to its object by `name`", None))), ..flaw })
        });
        Target { name, key, value, account, project, is_dangling, flaw }
    }
}

fn unknown_target(span: Span) -> Target {
    let value = Value::unstated(span);
    let name = ResourceName::unlisted("resource", [value.clone()]);
    Target { name, key: None, project: value.clone(), value, account: None, is_dangling: false, flaw: None }
}

fn field(node: &Node, name: &str) -> Value {
    node.get(name).map_or_else(|| Value::unstated(node.span), Value::of)
}

/// The role of each binding that has no members.
fn empty_bindings(spec: &Node) -> Box<[Span]> {
    let is_empty = |members: &Node| {
        !members.templated && (members.is_null() || (members.is_list() && members.items().is_empty()))
    };
    let empty = spec
        .items_at(&["bindings"])
        .iter()
        .filter(|it| it.entry("members").is_none_or(|it| is_empty(&it.value)));
    empty.filter_map(|binding| Some(binding.get("role")?.span)).collect()
}

/// The account that the operator runs a controller as.
fn controller_account(object: &Object<'_>) -> Option<KubernetesAccount> {
    const NAME: &str = "cnrm-controller-manager";
    let account = Value::of(object.spec("googleServiceAccount")?);
    let system = Value::derived("cnrm-system", object.name.span);
    let (namespace, name) = match object.kind {
        CONTEXT => {
            let suffix = if object.namespace.is_stated() { object.namespace.text() } else { "NAMESPACE" };
            let namespace = object.spec("managerNamespace").map_or(system, Value::of);
            (namespace, object.namespace.respelt(format!("{NAME}-{suffix}")))
        }
        _ if object.node.str_at(&["spec", "mode"]) == Some("cluster") => {
            (system, Value::derived(NAME, object.span_of("kind")))
        }
        _ => return None,
    };
    let email = Email::parse(&account);
    let annotation = Some((account, email));
    Some(KubernetesAccount {
        resource: object.id,
        namespace,
        name,
        annotation,
        has_stray_annotation: false,
        of_operator: true,
    })
}
