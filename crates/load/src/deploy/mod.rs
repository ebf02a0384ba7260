//! Follows the deployers, from those that nothing applies to all that they lead to.

mod application;
mod deployment;
mod flux;
mod folders;
mod follower;
mod roots;
mod stores;
mod substitution;
mod written;

use std::collections::BTreeSet;

use iamgate_syntax::{Node, Span};
use rustc_hash::FxHashSet;

use self::follower::Follower;
use self::roots::Roots;
use self::written::Written;
use crate::charts::Charts;
use crate::clusters::{Clusters, Served};
use crate::files::Files;
use crate::group::Group;
use crate::parallel;
use crate::repository::Repository;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Application,
    ApplicationSet,
    Kustomization,
    HelmRelease,
}

impl Kind {
    fn of(object: &Node) -> Option<Self> {
        match (object.str_at(&["kind"])?, object.str_at(&["apiVersion"])?.split('/').next()?) {
            ("Application", "argoproj.io") => Some(Self::Application),
            ("ApplicationSet", "argoproj.io") => Some(Self::ApplicationSet),
            ("Kustomization", "kustomize.toolkit.fluxcd.io") => Some(Self::Kustomization),
            ("HelmRelease", "helm.toolkit.fluxcd.io") => Some(Self::HelmRelease),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Followed {
    pub groups: Vec<Group>,
    pub served: Served,
    /// Each deployer that names a folder, the folder, and where it says so.
    pub folders: Vec<(String, String, Span)>,
    /// The names of the deployers that need no gap of their own, since nothing is left of them or they have one.
    pub accounted_for: FxHashSet<String>,
}

/// Replaces those of `groups` that a deployer names with a unit for each time that it is deployed, and adds the charts.
pub(crate) fn follow(
    files: &mut Files<'_>,
    groups: Vec<Group>,
    terraform: &[Group],
    kustomizations: &BTreeSet<String>,
    mut charts: Charts,
    clusters: &mut Clusters,
) -> Followed {
    let kinds =
        |group: &Group| parallel::gather(&group.resources, |it, kinds| kinds.extend(Kind::of(&it.node)));
    let has_deployers = groups.iter().any(|group| !kinds(group).is_empty());
    if !has_deployers && charts.is_empty() {
        return Followed { groups, ..Followed::default() };
    }
    let repository = Repository::new(files, kustomizations, charts.folders());
    let written = Written::new(files, groups);
    let roots = Roots::find(files, &repository, &written, clusters);
    let mut follower = Follower::new(files, &repository, &written, &roots.served, &mut charts, clusters);

    for (holder, objects) in roots.unreached() {
        follower.start_at(holder, objects);
    }
    follower.run();
    follower.start_at_charts(true);
    // What only seemed to be reached, and deployers that apply each other.
    for (holder, objects) in roots.reached() {
        if !follower.has_taken(holder) {
            follower.start_at(holder, objects);
            follower.run();
        }
    }
    follower.start_at_charts(false);
    follower.settle_postponed(terraform);

    let (mut followed, taken) = follower.finish();
    let mut groups = written.without(files, &taken);
    groups.append(&mut followed.groups);
    charts.account(files, &groups);
    Followed { groups, served: roots.served, ..followed }
}
