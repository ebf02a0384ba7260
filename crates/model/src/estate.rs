//! What else decides access, beside accounts and grants: the hierarchy, deny policies and federation.

use iamgate_syntax::Span;

use crate::places::{ResourceId, UnitId};
use crate::resource_name::{NameKey, ResourceName};
use crate::value::{Answer, Value};

/// A name, and for one that Google picks, what tells it from others.
#[derive(Clone, Debug)]
pub struct Named {
    pub name: ResourceName,
    pub key: Option<NameKey>,
    pub span: Span,
}

/// A resource that the input makes and that takes IAM.
#[derive(Debug)]
pub struct Asset {
    pub named: Named,
    /// `Kind/name`, or a Terraform address.
    pub label: String,
    pub unit: UnitId,
    /// The project, folder or organization that it lies in, if its name does not say.
    pub parent: Option<Named>,
    /// For a bucket.
    pub has_uniform_access: Answer,
    /// A dataset that is made with an access list gets no default grants.
    pub has_own_access: bool,
}

/// One rule of a deny policy. Its principals and permissions are spelt as deny policies spell them.
#[derive(Debug)]
pub struct DenyRule {
    pub resource: ResourceId,
    pub on: Named,
    pub principals: Vec<Value>,
    pub excepted_principals: Vec<Value>,
    pub permissions: Vec<Value>,
    pub excepted_permissions: Vec<Value>,
    pub is_conditional: bool,
}

/// A workload identity pool.
#[derive(Debug)]
pub struct Pool {
    pub resource: ResourceId,
    pub id: Value,
}

/// A provider of a workload identity pool.
#[derive(Debug)]
pub struct Provider {
    pub resource: ResourceId,
    pub project: Value,
    pub pool: Value,
    pub id: Value,
    /// For OpenID Connect.
    pub issuer: Option<Value>,
    pub condition: Option<Value>,
    /// The attributes that it maps, such as `google.subject`, each with its expression. `None` if they are not known.
    pub mapping: Option<Vec<(String, Value)>>,
    pub is_disabled: bool,
}

/// A Cloud SQL user that stands for a service account.
#[derive(Debug)]
pub struct SqlUser {
    pub resource: ResourceId,
    pub name: Value,
    /// That of its instance, such as `POSTGRES_16`.
    pub database_version: Option<Value>,
}

/// A member in a workload identity pool that is not GKE's.
#[derive(Debug)]
pub struct Federated {
    /// The project's number.
    pub project: Value,
    pub pool: Value,
    /// What follows the pool, such as `attribute.repository/acme/shop` or `*`.
    pub selector: Value,
}

impl Federated {
    pub fn parse(member: &Value) -> Option<Self> {
        const POOLS: &str = "/locations/global/workloadIdentityPools/";
        let text = member.text().starts_with("principal").then(|| member.masked())?;
        let (project, pools) = (text.find("/projects/")? + "/projects/".len(), text.find(POOLS)?);
        let (pool, selector) =
            text[pools + POOLS.len()..].split_once('/').filter(|(pool, _)| !pool.ends_with(".id.goog"))?;
        (project <= pools).then(|| Self {
            project: member.part(project..pools),
            pool: member.part(pools + POOLS.len()..pools + POOLS.len() + pool.len()),
            selector: member.part(text.len() - selector.len()..text.len()),
        })
    }

    /// Whether it is in the pool of `provider`. A number shows its project only if Terraform worked it out from the id.
    pub fn is_in_pool_of(&self, provider: &Provider) -> Answer {
        let label = crate::placeholder::readable(self.project.text());
        let project = match label.strip_prefix("${number of ").and_then(|rest| rest.strip_suffix('}')) {
            Some(id)
                if id
                    == crate::placeholder::readable(provider.project.text()).replace(['$', '{', '}'], "") =>
            {
                Answer::Yes
            }
            Some(_) if self.project.is_identified() && provider.project.is_identified() => Answer::No,
            _ if self.project.equals(&provider.project) == Answer::Yes => Answer::Yes,
            _ => Answer::Unknown,
        };
        if self.pool.equals(&provider.pool) == Answer::Yes { project } else { Answer::No }
    }
}
