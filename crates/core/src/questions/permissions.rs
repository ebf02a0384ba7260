//! What the catalog knows about a role or a permission.

use iamgate_catalog::permissions::Role;
use iamgate_catalog::roles;
use iamgate_syntax::words;
use serde::Serialize;

use crate::typed_names::{self, suggestion};

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Entitlement {
    /// With no `permissions` if the catalog does not know what it holds.
    Role { role: String, permissions: Option<Vec<String>> },
    /// With the predefined roles that hold it, the smallest first.
    Permission { permission: String, roles: Vec<String> },
}

/// Every predefined role, as `roles/NAME`.
pub fn roles() -> Vec<String> {
    roles::all().iter().map(|name| format!("roles/{name}")).collect()
}

/// Every permission that a predefined role has.
pub fn permissions() -> Vec<String> {
    iamgate_catalog::permissions::all().collect()
}

/// Describes a predefined role or a permission. `None` if `query` has the form of neither.
///
/// # Errors
/// A message with a suggestion, if there is no such role or permission.
pub fn describe_access(query: &str) -> Option<Result<Entitlement, String>> {
    let name = query.strip_prefix("roles/").unwrap_or(query);
    let role = format!("roles/{name}");
    if roles::exists(name) || Role::named(&role).is_some() {
        let permissions = Role::named(&role).map(|it| it.permissions().map(|it| it.name()).collect());
        return Some(Ok(Entitlement::Role { role, permissions }));
    }
    if name != query {
        let meant = words::closest(name, roles::all().iter().copied()).map(|it| format!("roles/{it}"));
        return Some(Err(format!("there is no predefined role `{query}`{}", suggestion(meant.as_deref()))));
    }
    let (service, rest) = query.split_once('.')?;
    let is_kind =
        || iamgate_catalog::Catalog::default().names().any(|kind| kind.eq_ignore_ascii_case(service));
    let found = typed_names::permission(query);
    (found.is_ok() || (rest.contains('.') && !service.contains(char::is_uppercase) && !is_kind())).then(
        || {
            found.map(|it| Entitlement::Permission {
                permission: it.name(),
                roles: it.holders().iter().map(|role| format!("roles/{}", role.name)).collect(),
            })
        },
    )
}
