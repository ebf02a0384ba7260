//! Google's predefined roles.

use std::sync::LazyLock;

/// Sorted, without the `roles/` prefix. Some retired roles that still work are missing.
static ROLES: LazyLock<Vec<&str>> = LazyLock::new(|| include_str!("../data/roles.txt").lines().collect());

/// Every role, without its `roles/` prefix.
pub fn all() -> &'static [&'static str] {
    &ROLES
}

/// Whether `name`, without its `roles/` prefix, is a predefined role.
pub fn exists(name: &str) -> bool {
    ROLES.binary_search(&name).is_ok()
}
