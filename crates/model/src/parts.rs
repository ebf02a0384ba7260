//! What an adapter makes of its source: accounts, policies, grants, keys, roles, workloads and clusters.

use std::fmt;

use iamgate_syntax::{Span, Str};

use crate::email::Email;
use crate::estate::{DenyRule, Pool, Provider, SqlUser};
use crate::member::{Flaw, Member, Pods, Principal};
use crate::places::ResourceId;
use crate::resource_name::{NameKey, ResourceName};
use crate::value::{Answer, Value};

pub const WORKLOAD_IDENTITY_USER: &str = "roles/iam.workloadIdentityUser";

/// Each list is in the order of its resources.
#[derive(Debug, Default)]
pub struct Parts {
    pub google_accounts: Vec<GoogleAccount>,
    pub kubernetes_accounts: Vec<KubernetesAccount>,
    pub policies: Vec<Policy>,
    pub grants: Vec<Grant>,
    pub custom_roles: Vec<CustomRole>,
    pub keys: Vec<Key>,
    pub workloads: Vec<Workload>,
    pub gke_clusters: Vec<GkeCluster>,
    pub deny_rules: Vec<DenyRule>,
    pub pools: Vec<Pool>,
    pub providers: Vec<Provider>,
    pub sql_users: Vec<SqlUser>,
}

/// How one source applies grants, and the words for it that a finding needs.
#[derive(Debug, PartialEq, Eq)]
pub struct Idiom {
    /// A controller applies it again and again, unasked. Otherwise someone reviews and runs each apply.
    pub is_reconciled: bool,
    /// What follows when Google refuses a grant of a resource that makes only that one.
    pub refusal_of_one: &'static str,
    /// What follows when Google refuses one of the grants of a resource that can make several.
    pub refusal_of_many: &'static str,
    /// How to set a binding on a Google account.
    pub to_bind_on_account: &'static str,
    /// What owning the whole policy of a project, or of something above it, does.
    pub risk_of_owning_all: &'static str,
    /// How to stop owning a whole policy.
    pub to_own_less: &'static str,
    /// How to mend an authoritative resource that competes with another.
    pub to_stop_competing: &'static str,
    /// How to remove a resource and keep its grant.
    pub to_remove_safely: &'static str,
}

#[derive(Debug)]
pub struct GoogleAccount {
    pub resource: ResourceId,
    /// The name of the resource that makes it, which need not be its id.
    pub label: Str,
    pub email: Email,
}

#[derive(Debug)]
pub struct KubernetesAccount {
    pub resource: ResourceId,
    pub namespace: Value,
    pub name: Value,
    /// The `iam.gke.io/gcp-service-account` annotation, and the account that it names.
    pub annotation: Option<(Value, Email)>,
    /// It has the annotation as a label, or misspelt.
    pub has_stray_annotation: bool,
    /// Config Connector's operator makes this account for its controller; `resource` configures it.
    pub of_operator: bool,
}

/// How much of its target's IAM policy a resource owns.
#[derive(Clone, Debug)]
pub enum Authority {
    /// All of it: what others add is removed.
    Whole,
    /// All the members of one role, under one condition.
    Role(Box<(Value, Option<Condition>)>),
    /// Only the members that it lists.
    Members,
    /// Only its one member.
    Member,
    /// None of it, but entries of a bucket's access control list, which give the same access as grants.
    Acl,
    /// The audit settings of one service.
    Audit(Box<Value>),
}

impl Authority {
    /// Whether it leaves the members that others add.
    pub fn is_additive(&self) -> bool {
        matches!(self, Self::Members | Self::Member)
    }

    /// Whether it removes any member of `role`, with no condition, that it does not list.
    pub fn owns(&self, role: &str) -> bool {
        match self {
            Self::Whole => true,
            Self::Role(binding) => binding.0.text() == role && binding.1.is_none(),
            _ => false,
        }
    }
}

/// A resource that sets some or all of an IAM policy.
#[derive(Debug)]
pub struct Policy {
    pub resource: ResourceId,
    pub authority: Authority,
    pub target: Target,
    pub idiom: &'static Idiom,
    /// Removing the resource leaves its grants in place.
    pub outlives_removal: bool,
    /// The roles of the bindings that list no member, if its source can then never settle.
    pub empty_bindings: Box<[Span]>,
}

impl Policy {
    /// What follows when Google refuses one of its grants.
    pub fn refusal(&self) -> &'static str {
        match self.authority {
            Authority::Member => self.idiom.refusal_of_one,
            _ => self.idiom.refusal_of_many,
        }
    }
}

/// What a policy is set on.
#[derive(Debug)]
pub struct Target {
    pub name: ResourceName,
    /// `None` if nothing can be said of which resource it is.
    pub key: Option<NameKey>,
    /// The name or id as written.
    pub value: Value,
    /// The account, if the target is one.
    pub account: Option<Email>,
    /// The project that the target is, or lies in.
    pub project: Value,
    /// It is named by a reference to an object that the input lacks.
    pub is_dangling: bool,
    /// Why its source refuses the way that it is written.
    pub flaw: Option<Box<Flaw>>,
}

/// One role for one principal.
#[derive(Debug)]
pub struct Grant {
    /// A position in [`Parts::policies`], which gives the resource name and the place.
    pub policy: usize,
    pub role: Value,
    pub member: Member,
    pub condition: Option<Box<Condition>>,
}

impl Grant {
    /// Whether the role lets its holder get tokens for an account.
    pub fn lets_act(&self) -> Answer {
        match self.role.text() {
            WORKLOAD_IDENTITY_USER | "roles/iam.serviceAccountTokenCreator" => Answer::Yes,
            _ if self.role.known().is_some_and(|role| role.starts_with("roles/")) => Answer::No,
            _ => Answer::Unknown,
        }
    }

    pub fn is_workload_identity(&self) -> bool {
        self.role.text() == WORKLOAD_IDENTITY_USER
    }

    /// Whether the member covers the namespace and the name of `account`, in whichever pool.
    pub fn admits(&self, account: &KubernetesAccount) -> Answer {
        match &self.member.principal {
            Principal::Pods(pods) => account.is_among(pods),
            Principal::Unknown => Answer::Unknown,
            _ => Answer::No,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub title: Value,
    pub description: Value,
    pub expression: Value,
}

impl Condition {
    /// What tells two bindings of one role apart. The provider compares all three texts exactly.
    pub fn key(&self) -> [&str; 3] {
        [self.title.text(), self.description.text(), self.expression.text()]
    }
}

#[derive(Debug)]
pub struct CustomRole {
    pub resource: ResourceId,
    /// The name of the resource that makes it, which need not be its id.
    pub label: Str,
    pub name: RoleName,
    /// A list that is not known is one unknown item.
    pub permissions: Vec<Value>,
    pub is_disabled: bool,
}

/// `projects/ID/roles/ID` or `organizations/NUMBER/roles/ID`.
#[derive(Debug)]
pub struct RoleName {
    pub parent: RoleParent,
    pub id: Value,
}

#[derive(Debug)]
pub enum RoleParent {
    Project(Value),
    Organization(Value),
    /// It comes from outside the input, and may be either.
    Unknown,
}

impl RoleName {
    pub fn parse(role: &Value) -> Option<Self> {
        if !role.text().contains("/roles/") {
            return None;
        }
        let text = role.masked();
        let [scope, parent, "roles", id] = text.split('/').collect::<Vec<_>>()[..] else { return None };
        let parent = role.part(scope.len() + 1..scope.len() + 1 + parent.len());
        let parent = match scope {
            "projects" => RoleParent::Project(parent),
            "organizations" => RoleParent::Organization(parent),
            _ => return None,
        };
        Some(Self { parent, id: role.part(text.len() - id.len()..text.len()) })
    }

    pub fn project(&self) -> Option<&Value> {
        if let RoleParent::Project(project) = &self.parent { Some(project) } else { None }
    }

    /// Whether the two roles may have one parent.
    pub fn may_share_parent(&self, other: &Self) -> bool {
        match (&self.parent, &other.parent) {
            (RoleParent::Project(a), RoleParent::Project(b)) => a.equals(b).is_possible(),
            (RoleParent::Project(_), RoleParent::Organization(_))
            | (RoleParent::Organization(_), RoleParent::Project(_)) => false,
            _ => true,
        }
    }

    /// The name that grants use, if all of it is known.
    pub fn known(&self) -> Option<String> {
        let (scope, parent) = match &self.parent {
            RoleParent::Project(project) => ("projects", project),
            RoleParent::Organization(organization) => ("organizations", organization),
            RoleParent::Unknown => return None,
        };
        Some(format!("{scope}/{}/roles/{}", parent.known()?, self.id.known()?))
    }
}

#[derive(Debug)]
pub struct Key {
    pub resource: ResourceId,
    pub account: Email,
    /// Where the account is named.
    pub span: Span,
    pub risk: KeyRisk,
    /// After how many days it is replaced, and where that is said.
    pub rotation: Option<(u32, Span)>,
}

/// What can go wrong with a key because of the way that it is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyRisk {
    /// Its maker can lose track of it, and then makes another.
    Leaks,
    /// Its private half is kept in a state file.
    InState { is_encrypted: bool },
    /// Only that of any credential that does not expire.
    Usual,
}

#[derive(Debug)]
pub struct Workload {
    pub resource: ResourceId,
    pub namespace: Value,
    /// The ServiceAccount that its pods name. Without one they run as `default`.
    pub account_name: Option<Value>,
    /// The ServiceAccount that its pods run as, if the input has it.
    pub account: Option<ResourceId>,
    /// `account` is only one of several copies that it may be.
    pub is_ambiguous: bool,
    pub secrets: Vec<SecretUse>,
}

#[derive(Debug)]
pub struct SecretUse {
    pub secret: Value,
    /// The entry that is read, if not all are.
    pub entry: Option<Value>,
    pub optional: bool,
    /// The key whose generated Secret this is.
    pub key: Option<ResourceId>,
}

/// A GKE cluster with Workload Identity that the input makes.
#[derive(Debug)]
pub struct GkeCluster {
    pub resource: ResourceId,
    pub pool: Value,
}

impl KubernetesAccount {
    /// The Google account that it asks for.
    pub fn email(&self) -> Option<&Email> {
        self.annotation.as_ref().map(|(_, email)| email)
    }

    /// Whether `pods` covers its namespace and its name, in whichever pool.
    pub fn is_among(&self, pods: &Pods) -> Answer {
        let name = pods.name.as_ref().map_or(Answer::Yes, |name| name.equals(&self.name));
        pods.namespace.equals(&self.namespace).and(name)
    }
}

impl fmt::Display for KubernetesAccount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.namespace.is_stated() {
            write!(f, "{}/{}", self.namespace, self.name)
        } else {
            self.name.fmt(f)
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.account {
            Some(account) => account.fmt(f),
            None => write!(f, "{} {}", self.name.kind(), self.value),
        }
    }
}
