//! Custom roles: their names in grants, and the objects that declare them.

use iamgate_catalog::Parent;
use iamgate_model::Value;

use crate::inventory::Inventory;
use crate::object::Object;

/// `projects/ID/roles/ID` or `organizations/NUMBER/roles/ID`.
pub(crate) struct CustomRole {
    /// `None` for an organization's role.
    pub project: Option<Value>,
    pub id: Value,
}

impl CustomRole {
    pub fn parse(role: &Value) -> Option<Self> {
        let text = role.masked();
        let [scope @ ("projects" | "organizations"), parent, "roles", id] =
            text.split('/').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let project =
            (scope == "projects").then(|| role.part(scope.len() + 1..scope.len() + 1 + parent.len()));
        Some(Self { project, id: role.part(text.len() - id.len()..text.len()) })
    }

    /// Whether the IAMCustomRole `declared` may be under this role's parent.
    pub fn may_hold(&self, inventory: &Inventory<'_>, declared: &Object<'_>) -> bool {
        match (&self.project, organization(inventory, declared)) {
            (Some(project), None) => inventory.project(declared).equals(project).is_possible(),
            (Some(_), Some(_)) => false,
            (None, organization) => organization.is_some() || inventory.stated_project(declared).is_none(),
        }
    }
}

fn organization(inventory: &Inventory<'_>, role: &Object<'_>) -> Option<Value> {
    let key = Parent::Organization.annotation()?;
    let inherited = || {
        inventory
            .namespace_of(role)?
            .annotation(key)
            .filter(|_| role.annotation(iamgate_catalog::annotations::PROJECT_ID).is_none())
    };
    role.annotation(key).or_else(inherited).map(|entry| Value::of(&entry.value))
}

/// The name that grants use for an IAMCustomRole, if all of it is known.
pub(crate) fn custom_role_name(inventory: &Inventory<'_>, role: &Object<'_>) -> Option<String> {
    let (scope, parent) = organization(inventory, role)
        .map_or_else(|| ("projects", inventory.project(role)), |id| ("organizations", id));
    Some(format!("{scope}/{}/roles/{}", parent.known()?, role.resource_id().known()?))
}
