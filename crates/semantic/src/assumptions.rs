//! What the settings say of the programs that apply the input.

use iamgate_catalog::Version;
use iamgate_load::{Layout, Orderer};

use crate::crds::Crds;

#[derive(Clone, Copy)]
pub struct Assumptions<'a> {
    pub layout: &'a dyn Layout,
    pub crds: &'a Crds,
    pub orderer: Option<Orderer>,
    pub argocd_version: Option<Version>,
    /// The Config Connector release of the clusters that have none of their own.
    pub kcc_version: Option<Version>,
    /// The release to judge every cluster by, whatever it runs.
    pub forced_version: Option<Version>,
    /// The release that the user plans to upgrade to.
    pub upgrade_to: Option<Version>,
}
