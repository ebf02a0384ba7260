//! Google's predefined roles.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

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

/// The predefined role that `name` spells in any case, without its `roles/` prefix.
pub fn ignoring_case(name: &str) -> Option<&'static str> {
    static BY_LOWER_CASE: LazyLock<FxHashMap<String, &str>> =
        LazyLock::new(|| ROLES.iter().rev().map(|&role| (role.to_ascii_lowercase(), role)).collect());
    BY_LOWER_CASE.get(&name.to_ascii_lowercase()).copied()
}

/// The role that is called `name` after its service, if only one service has such a role.
pub fn only_one_called(name: &str) -> Option<&'static str> {
    static BY_NAME: LazyLock<FxHashMap<&str, Option<&str>>> = LazyLock::new(|| {
        let mut by_name = FxHashMap::default();
        for &role in ROLES.iter() {
            if let Some((_, name)) = role.split_once('.') {
                by_name.entry(name).and_modify(|only| *only = None).or_insert(Some(role));
            }
        }
        by_name
    });
    *BY_NAME.get(name)?
}
