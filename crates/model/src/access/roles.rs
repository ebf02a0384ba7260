//! What a role holds, and which permissions act on which type of resource.

use iamgate_catalog::permissions::{Permission, Role};
use rustc_hash::FxHashMap;

use crate::graph::Graph;
use crate::parts::{CustomRole, Grant, RoleName};
use crate::value::Answer;

/// For each type, how the permissions start that act on it or on what it holds. The first sets its policy.
const PREFIXES: [(&str, &[&str]); 16] = [
    ("ArtifactRegistryRepository", &["artifactregistry.repositories.", "artifactregistry."]),
    (
        "BigQueryDataset",
        &[
            "bigquery.datasets.",
            "bigquery.tables.",
            "bigquery.routines.",
            "bigquery.models.",
            "bigquery.rowAccessPolicies.",
        ],
    ),
    ("Folder", &["resourcemanager.folders.", ""]),
    (
        "IAMServiceAccount",
        &["iam.serviceAccounts.", "iam.serviceAccountKeys.", "iam.serviceAccountApiKeyBindings."],
    ),
    ("KMSCryptoKey", &["cloudkms.cryptoKeys.", "cloudkms.cryptoKeyVersions."]),
    (
        "KMSKeyRing",
        &[
            "cloudkms.keyRings.",
            "cloudkms.cryptoKeys.",
            "cloudkms.cryptoKeyVersions.",
            "cloudkms.importJobs.",
        ],
    ),
    ("Organization", &["resourcemanager.organizations.", ""]),
    ("Project", &["resourcemanager.projects.", ""]),
    ("PubSubSubscription", &["pubsub.subscriptions."]),
    ("PubSubTopic", &["pubsub.topics."]),
    ("RunJob", &["run.jobs.", "run."]),
    ("RunService", &["run.services.", "run."]),
    ("SecretManagerSecret", &["secretmanager.secrets.", "secretmanager.versions."]),
    ("SpannerDatabase", &["spanner.databases.", "spanner."]),
    ("SpannerInstance", &["spanner.instances.", "spanner."]),
    (
        "StorageBucket",
        &[
            "storage.buckets.",
            "storage.objects.",
            "storage.folders.",
            "storage.managedFolders.",
            "storage.multipartUploads.",
            "storage.anywhereCaches.",
            "storage.bucketOperations.",
        ],
    ),
];

/// `None` for a type that is not listed.
pub fn permission_prefixes(kind: &str) -> Option<&'static [&'static str]> {
    PREFIXES.iter().find(|row| row.0 == kind).map(|row| row.1)
}

/// Whether the permission called `name` may act on a resource of `kind`.
pub fn fits(name: &str, kind: &str) -> bool {
    permission_prefixes(kind).is_none_or(|all| all.iter().any(|prefix| name.starts_with(prefix)))
}

pub(super) fn to_set_policy(kind: &str) -> Option<Permission> {
    Permission::named(&format!("{}setIamPolicy", permission_prefixes(kind)?[0]))
}

#[derive(Debug)]
pub(super) enum Holding<'g> {
    Predefined(&'static Role),
    /// With its permissions, sorted. Several declarations may share a name.
    Custom {
        role: &'g CustomRole,
        permissions: Vec<Permission>,
        is_whole: bool,
    },
    Unknown,
}

impl Holding<'_> {
    pub fn has(&self, permission: Permission) -> Answer {
        match self {
            Self::Predefined(role) if role.has(permission) => Answer::Yes,
            Self::Custom { permissions, .. } if permissions.binary_search(&permission).is_ok() => Answer::Yes,
            Self::Predefined(_) | Self::Custom { is_whole: true, .. } => Answer::No,
            Self::Custom { .. } | Self::Unknown => Answer::Unknown,
        }
    }
}

/// The roles of a network, each once.
pub(super) struct Roles<'g> {
    pub all: Vec<Holding<'g>>,
    by_name: FxHashMap<(&'g str, Option<crate::UnitId>), usize>,
    custom: FxHashMap<&'g str, Vec<&'g CustomRole>>,
}

impl<'g> Roles<'g> {
    pub fn new(graph: &'g Graph<'_>) -> Self {
        let mut custom = FxHashMap::<_, Vec<_>>::default();
        graph.custom_roles.iter().for_each(|role| custom.entry(role.name.id.text()).or_default().push(role));
        Self { all: Vec::new(), by_name: FxHashMap::default(), custom }
    }

    pub fn predefined(&mut self, name: &'g str) -> usize {
        *self.by_name.entry((name, None)).or_insert_with(|| {
            self.all.push(Role::named(name).map_or(Holding::Unknown, Holding::Predefined));
            self.all.len() - 1
        })
    }

    pub fn of(&mut self, graph: &Graph<'_>, grant: &'g Grant) -> usize {
        let Some(name) = RoleName::parse(&grant.role) else { return self.predefined(grant.role.text()) };
        let (from, role) = (graph.owner(grant), &grant.role);
        *self
            .by_name
            .entry((role.text(), (!role.is_identified()).then(|| graph.places.site(from).unit)))
            .or_insert_with(|| {
                let is_same = |it: &&CustomRole| it.name.may_share_parent(&name);
                let is_certain = |it: &CustomRole| match (it.name.known(), role.known()) {
                    (Some(own), Some(named)) => own == named,
                    _ => graph.places.sees(from, it.resource),
                };
                let found = Vec::from_iter(
                    self.custom
                        .get(name.id.text())
                        .into_iter()
                        .flatten()
                        .copied()
                        .filter(is_same)
                        .filter(|it| is_certain(it)),
                );
                let enabled = || found.iter().filter(|it| !it.is_disabled).flat_map(|it| &it.permissions);
                let mut permissions =
                    Vec::from_iter(enabled().filter_map(|it| Permission::named(it.known()?)));
                permissions.sort_unstable();
                let is_whole = enabled().all(|it| it.known().is_some());
                self.all.push(found.first().map_or(Holding::Unknown, |role| Holding::Custom {
                    role,
                    permissions,
                    is_whole,
                }));
                self.all.len() - 1
            })
    }
}
