//! What the settings say about how a repository is deployed.

use iamgate_model::Cluster;
use iamgate_terraform::Choice;
use iamgate_terraform::plan::Side;

use crate::host::HelmRelease;

/// Paths are those of sources.
pub trait Layout: Sync {
    /// The input is final and is all there is.
    fn is_complete(&self) -> bool;

    /// Whether a unit that is made from the file or folder at `path` is built though it does not bear on Google Cloud.
    fn asks_for(&self, path: &str) -> bool;

    fn excludes(&self, path: &str) -> bool;

    /// `path` from the folder of the settings.
    fn relative(&self, path: &str) -> String;

    /// For the objects at `path` that go to the cluster called `cluster`.
    fn defaults(&self, path: &str, cluster: Option<&str>) -> Defaults<'_>;

    /// The ways in which to render the chart in a folder. With none, its deployers decide.
    fn releases_of(&self, chart: &str) -> Vec<HelmRelease>;

    /// The ways in which to run Terraform's roots. For a root that has none, its own files decide.
    fn terraform_runs(&self) -> Vec<Choice>;

    /// Whether a plan stands for what it finds, as it does in a base, or for what it leaves.
    fn side_of_plans(&self) -> Side;

    /// The clusters that the settings list.
    fn clusters(&self) -> Vec<Cluster>;

    /// The positions among [`Layout::clusters`] of those that `path` goes to.
    fn clusters_at(&self, path: &str) -> Vec<usize>;

    /// The cluster that this run is about. Standard input and what is about to be applied go there.
    fn chosen_cluster(&self) -> Option<&str>;
}

/// What an object has if it states nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Defaults<'a> {
    pub namespace: Option<&'a str>,
    pub project: Option<&'a str>,
}
