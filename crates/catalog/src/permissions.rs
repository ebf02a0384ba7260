//! Google's permissions, and the predefined roles that hold each, from `data/permissions.txt`.
//!
//! The file has a line for each `service.resource` with its verbs, an empty line, and a line for each role. A role's
//! permissions are runs over all of them in that order: how many to pass over, then how many to take, in turn.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

/// A position among [`all`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Permission(u16);

/// A predefined role whose permissions are known.
#[derive(Debug)]
pub struct Role {
    /// Without `roles/`.
    pub name: &'static str,
    written: &'static str,
    runs: OnceLock<Vec<Range<u16>>>,
}

const TABLE: &str = include_str!("../data/permissions.txt");

/// Each `service.resource.`, its verbs, and the position of the first.
static GROUPS: LazyLock<Vec<(&str, &str, u16)>> = LazyLock::new(|| {
    let mut next = 0;
    let group = |line: &'static str| {
        let (prefix, verbs) = line.split_once(' ')?;
        let first = next;
        next += verbs.bytes().filter(|&byte| byte == b' ').count() as u16 + 1;
        Some((prefix, verbs, first))
    };
    TABLE.lines().map_while(group).collect()
});

static ROLES: LazyLock<Vec<Role>> = LazyLock::new(|| {
    let role = |line: &'static str| {
        let (name, written) = line.split_once(' ')?;
        Some(Role { name, written, runs: OnceLock::new() })
    };
    let mut roles = Vec::from_iter(TABLE.lines().rev().map_while(role));
    roles.reverse();
    roles
});

/// The form that roles list a permission in. Deny policies, and some of Google's lists, write `SERVICE.googleapis.com/`.
pub fn respelt(name: &str) -> String {
    name.replacen(".googleapis.com/", ".", 1).replacen("cloudresourcemanager.", "resourcemanager.", 1)
}

/// The name of every permission.
pub fn all() -> impl Iterator<Item = String> {
    GROUPS.iter().flat_map(|(prefix, verbs, _)| verbs.split(' ').map(move |verb| format!("{prefix}{verb}")))
}

impl Permission {
    /// The permission called `name`, in either spelling.
    pub fn named(name: &str) -> Option<Self> {
        let name = respelt(name);
        let (prefix, verb) = name.split_at(name.rfind('.')? + 1);
        let (_, verbs, first) = GROUPS[GROUPS.binary_search_by_key(&prefix, |group| group.0).ok()?];
        Some(Self(first + verbs.split(' ').position(|it| it == verb)? as u16))
    }

    pub fn name(self) -> String {
        let (prefix, verbs, first) = GROUPS[GROUPS.partition_point(|group| group.2 <= self.0) - 1];
        format!("{prefix}{}", verbs.split(' ').nth(usize::from(self.0 - first)).unwrap_or_default())
    }

    /// Those whose names fit `pattern`, in which `*` stands for any text.
    pub fn matching(pattern: &str, fits: impl Fn(&str, &str) -> bool) -> Vec<Self> {
        let pattern = respelt(pattern);
        all().zip(0..).filter(|(name, _)| fits(&pattern, name)).map(|(_, at)| Self(at)).collect()
    }

    /// The roles that hold it, the smallest first.
    pub fn holders(self) -> Vec<&'static Role> {
        let mut holders = Vec::from_iter(ROLES.iter().filter(|role| role.has(self)));
        holders.sort_by_key(|role| role.permissions().count());
        holders
    }

    /// The smallest role that holds it and is meant for people and workloads. One of its own service is
    /// preferred, and so is one that cannot also delete or overwrite, however few permissions another has.
    pub fn smallest_role(self) -> Option<&'static Role> {
        let name = self.name();
        let is_foreign = |role: &Role| role.name.split('.').next() != name.split('.').next();
        let destroys = |name: &str| name.ends_with(".delete") || name.ends_with(".update");
        let destroys_too =
            |role: &Role| !destroys(&name) && role.permissions().any(|it| destroys(&it.name()));
        self.holders()
            .into_iter()
            .filter(|role| !role.is_for_service_agent())
            .min_by_key(|role| (is_foreign(role), role.name.contains("legacy"), destroys_too(role)))
    }
}

impl Role {
    /// `None` for a role that the table lacks, or lists with no permissions: what such a role holds is unknown.
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = match name.strip_prefix("roles/")? {
            // The table lacks the newer basic roles, which are much like the older ones.
            "reader" => "viewer",
            "writer" => "editor",
            "admin" => "owner",
            other => other,
        };
        Some(&ROLES[ROLES.binary_search_by_key(&name, |role| role.name).ok()?])
    }

    fn runs(&self) -> &[Range<u16>] {
        self.runs.get_or_init(|| {
            let (mut numbers, mut end) = (self.written.split(' ').filter_map(|it| it.parse::<u16>().ok()), 0);
            let run = || {
                let start = end + numbers.next()?;
                end = start + numbers.next()?;
                Some(start..end)
            };
            std::iter::from_fn(run).collect()
        })
    }

    pub fn has(&self, permission: Permission) -> bool {
        let runs = self.runs();
        runs.get(runs.partition_point(|run| run.end <= permission.0))
            .is_some_and(|run| run.contains(&permission.0))
    }

    /// Whether any of its permissions starts with `prefix`, which ends in a dot.
    pub fn has_any(&self, prefix: &str) -> bool {
        let start = GROUPS.partition_point(|group| group.0 < prefix);
        let end = start + GROUPS[start..].partition_point(|group| group.0.starts_with(prefix));
        let position = |at: usize| GROUPS.get(at).map_or(u16::MAX, |group| group.2);
        start < end && self.runs().iter().any(|run| run.start < position(end) && position(start) < run.end)
    }

    pub fn permissions(&self) -> impl Iterator<Item = Permission> {
        self.runs().iter().cloned().flatten().map(Permission)
    }

    pub fn is_for_service_agent(&self) -> bool {
        self.name.to_ascii_lowercase().contains("agent")
    }
}

/// The text of `data/permissions.txt` for a table whose lines start with a role and end with its permissions.
pub fn generate(table: &str) -> String {
    let parts = |name: &str| {
        respelt(name).rsplit_once('.').map(|(prefix, verb)| (format!("{prefix}."), verb.to_owned()))
    };
    let row = |line: &'_ str| {
        let (role, permissions) =
            (line.split('\t').next()?.strip_prefix("roles/")?, line.rsplit('\t').next()?);
        let permissions = BTreeSet::from_iter(permissions.split(' ').filter_map(parts));
        (!permissions.is_empty() && line.contains('\t')).then(|| (role.to_owned(), permissions))
    };
    let roles: BTreeMap<String, BTreeSet<(String, String)>> = table.lines().filter_map(row).collect();
    let all = Vec::from_iter(BTreeSet::from_iter(roles.values().flatten()));
    let mut text = String::new();
    for group in all.chunk_by(|a, b| a.0 == b.0) {
        text +=
            &format!("{} {}\n", group[0].0, Vec::from_iter(group.iter().map(|it| it.1.as_str())).join(" "));
    }
    for (role, held) in &roles {
        let positions = Vec::from_iter(held.iter().filter_map(|it| all.binary_search(&it).ok()));
        let mut end = 0;
        text += &format!("\n{role}");
        for run in positions.chunk_by(|a, b| a + 1 == *b) {
            text += &format!(" {} {}", run[0] - end, run.len());
            end = run[0] + run.len();
        }
    }
    text + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roles_hold_what_google_lists() {
        let holds = |role, permission| Role::named(role).unwrap().has(Permission::named(permission).unwrap());
        assert!(holds("roles/owner", "secretmanager.versions.access"));
        assert!(!holds("roles/editor", "secretmanager.versions.access"));
        assert!(!holds("roles/owner", "storage.objects.get"));
        assert!(holds("roles/storage.objectViewer", "storage.googleapis.com/objects.get"));
        assert!(holds("roles/iam.workloadIdentityPoolViewer", "iam.workloadIdentityPools.get"));
        assert!(Role::named("roles/storage.newcomer").is_none());
        let access = Permission::named("secretmanager.versions.access").unwrap();
        assert_eq!(access.smallest_role().unwrap().name, "secretmanager.secretAccessor");
        let smallest = |name| Permission::named(name).unwrap().smallest_role().unwrap().name;
        assert_eq!(smallest("storage.objects.get"), "storage.objectViewer");
        assert_eq!(smallest("storage.objects.create"), "storage.objectCreator");
    }

    #[test]
    fn every_name_leads_back_to_itself() {
        assert!(all().all(|name| Permission::named(&name).is_some_and(|it| it.name() == name)));
    }
}
