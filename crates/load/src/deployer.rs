//! What names a unit and its options, and what it deletes.

/// A position in [`Input::deployers`](crate::Input::deployers).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeployerId(pub u32);

/// An Application, an ApplicationSet, or a Flux Kustomization or HelmRelease, in one cluster.
#[derive(Clone, Debug)]
pub struct Deployer {
    /// `Kind/name`.
    pub name: String,
    /// What applies its own object.
    pub parent: Option<DeployerId>,
    /// What tells it from those of the same name elsewhere: the name of the cluster that its object is in, or
    /// the chart and the values that it comes from. It is empty if nothing does.
    pub root: String,
    /// The file that a user would edit.
    pub file: String,
    /// The path of the unit that holds its object.
    pub holder: String,
    /// What becomes of an object that it no longer deploys.
    pub pruning: Pruning,
    /// What becomes of its objects when it leaves the files.
    pub deletion: Pruning,
    /// It was followed from a root that another deployer turned out to apply, and has no units.
    pub is_superseded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pruning {
    AtOnce,
    /// At the next sync for which someone asks for pruning.
    OnRequest,
    /// The words go after the deployer's name, and say why.
    Never(&'static str),
}
