//! Which releases of Terraform's `hashicorp/google` provider have each part of the identity resources.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::LazyLock;

use crate::Version;

const TABLE: &str = include_str!("../data/provider.txt");

/// First releases that fall in a gap of the generated table, from the provider's changelog and source.
const FIRST: [(&str, Version); 6] = [
    ("data.google_service_account.disabled", Version::new(6, 10, 0)),
    ("google_iam_workload_identity_pool", Version::new(4, 29, 0)),
    ("google_iam_workload_identity_pool_provider", Version::new(4, 29, 0)),
    ("google_service_account.deletion_policy", Version::new(7, 33, 0)),
    ("google_service_account.disabled", Version::new(3, 85, 0)),
    ("google_service_account_key.keepers", Version::new(3, 53, 0)),
];

/// A form of member, which has a row as an argument has.
pub const FEDERATED_SET: &str = "principalSet://";

/// From this release on, an account's `email` and `member` are known before it is made.
pub const PLANS_EMAILS: Version = Version::new(6, 13, 0);

#[derive(Clone, Copy, Debug)]
pub struct Availability {
    /// Every release below this lacks it.
    pub lacking_below: Option<Version>,
    /// The first release that is known to have it.
    pub since: Version,
    /// Every release from this on lacks it.
    pub removed: Option<Version>,
}

static PATHS: LazyLock<BTreeMap<&str, Availability>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let [path, without, first, _, removed] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
        let known = FIRST.iter().find(|known| known.0 == path).map(|known| known.1);
        let since = known.or(first.parse().ok())?;
        let lacking_below =
            known.or(without.parse().ok().map(|without: Version| without.next_minor().min(since)));
        Some((path, Availability { lacking_below, since, removed: removed.parse().ok() }))
    };
    let since = Version::new(3, 64, 0);
    let federated = (FEDERATED_SET, Availability { lacking_below: Some(since), since, removed: None });
    TABLE.lines().filter_map(row).chain([federated]).collect()
});

pub fn newest() -> Version {
    TABLE.lines().find_map(|line| line.strip_prefix("newest ")?.parse().ok()).expect("generated")
}

/// `path` is a type and then its blocks and argument. With `!` it asks when that argument is required.
pub fn availability(path: &str) -> Option<Availability> {
    PATHS.get(path).copied()
}

fn below(path: &str) -> impl Iterator<Item = &'static str> + use<> {
    let (from, length) = (format!("{path}."), path.len() + 1);
    let paths =
        PATHS.range::<str, _>((Bound::Included(from.as_str()), Bound::Unbounded)).map(|(path, _)| *path);
    paths.take_while(move |other| other.starts_with(&from)).map(move |other| &other[length..])
}

/// Whether the table has any part of this type.
pub fn covers(resource_type: &str) -> bool {
    below(resource_type).next().is_some()
}

/// The arguments, attributes and blocks directly in `path`, in any release.
pub fn names_in(path: &str) -> impl Iterator<Item = &'static str> + use<> {
    below(path).filter(|name| !name.contains(['.', '!']))
}

/// The arguments of a type that some release requires.
pub fn ever_required(resource_type: &str) -> impl Iterator<Item = &'static str> + use<> {
    below(resource_type).filter(|name| !name.contains('.')).filter_map(|name| name.strip_suffix('!'))
}
