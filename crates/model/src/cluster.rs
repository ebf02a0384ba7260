//! Where a unit's Kubernetes objects go.

use iamgate_catalog::Version;

/// A position among the clusters of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClusterId(pub u32);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cluster {
    /// `None` for a cluster of which the input shows only that some units share it.
    pub name: Option<String>,
    /// The workload pool, such as `acme.svc.id.goog`.
    pub pool: Option<String>,
    /// The Config Connector release that it runs.
    pub release: Option<Version>,
    pub naming: Naming,
}

/// The ways in which the input names a cluster. Two clusters are known to differ only if they share one:
/// an Argo CD `name` and a `server` may well be the same cluster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Naming {
    pub in_settings: bool,
    pub by_argo_name: bool,
    pub by_argo_server: bool,
    pub by_flux_root: bool,
}

impl Naming {
    /// Whether two clusters that are named like this and like `other` are certainly two.
    pub fn tells_apart(self, other: Self) -> bool {
        (self.in_settings && other.in_settings)
            || (self.by_argo_name && other.by_argo_name)
            || (self.by_argo_server && other.by_argo_server)
            || (self.by_flux_root && other.by_flux_root)
    }
}
