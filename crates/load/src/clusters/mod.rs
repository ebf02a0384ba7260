//! Says which cluster each unit goes to: the settings do, or else its deployer, or else nothing does.

mod registry;

use std::collections::{BTreeMap, BTreeSet};

use iamgate_model::ClusterId;
use iamgate_syntax::{SourceFile, path};
pub(crate) use registry::Clusters;

use crate::group::Group;
use crate::layout::Layout;
use crate::unit::UnitKind;

/// The folders of Flux's roots, and the cluster of each.
#[derive(Default)]
pub(crate) struct Served(BTreeMap<String, BTreeSet<ClusterId>>);

impl Served {
    pub fn add(&mut self, folder: &str, cluster: ClusterId) {
        self.0.entry(folder.into()).or_default().insert(cluster);
    }

    pub fn nearest(&self, place: &str) -> impl Iterator<Item = ClusterId> {
        [place]
            .into_iter()
            .chain(path::ancestors(place))
            .find_map(|it| self.0.get(it))
            .into_iter()
            .flatten()
            .copied()
    }
}

/// Puts each of the groups that no deployer has placed in its clusters, with a copy for each.
pub(crate) fn place_groups(
    groups: Vec<Group>,
    files: &[SourceFile],
    layout: &dyn Layout,
    clusters: &mut Clusters,
    served: &Served,
) -> Vec<Group> {
    let has_stream = groups.iter().any(|group| group.kind == UnitKind::Stream);
    let chosen = has_stream.then(|| clusters.chosen(layout)).flatten();
    if clusters.is_empty() {
        return groups;
    }
    let at = |place: &str| match clusters.at(layout, place) {
        stated if stated.is_empty() => served.nearest(place).collect(),
        stated => stated,
    };
    let mut placed = Vec::with_capacity(groups.len());
    for group in groups {
        if group.deployer.is_some() || group.cluster.is_some() {
            placed.push(group);
        } else if group.is_loose() {
            placed.extend(split(group, files, &at));
        } else if group.kind == UnitKind::Stream {
            placed.push(Group { cluster: chosen, ..group });
        } else {
            let own = Some(clusters.of_group(layout, &group))
                .filter(|it| !it.is_empty())
                .unwrap_or_else(|| at(&group.path));
            let copies = own.len().max(1);
            let mut own = own.into_iter();
            placed.extend(
                std::iter::repeat_n(group, copies).map(|group| Group { cluster: own.next(), ..group }),
            );
        }
    }
    placed
}

/// Loose files have nothing in common, so each goes by its own path.
fn split(mut group: Group, files: &[SourceFile], at: &dyn Fn(&str) -> Vec<ClusterId>) -> Vec<Group> {
    let (resources, ids) = (std::mem::take(&mut group.resources), std::mem::take(&mut group.files));
    let mut parts = BTreeMap::<Option<ClusterId>, Group>::new();
    let mut resources = resources.into_iter().peekable();
    for id in ids {
        let own: Vec<_> = std::iter::from_fn(|| resources.next_if(|it| it.node.span.file == id)).collect();
        let clusters = at(path::shown(&files[id.0 as usize].path));
        let copies = std::iter::repeat_n(own, clusters.len().max(1));
        let mut clusters = clusters.into_iter();
        for own in copies {
            let cluster = clusters.next();
            let part = parts.entry(cluster).or_insert_with(|| Group { cluster, ..group.clone() });
            part.resources.extend(own);
            part.files.push(id);
        }
    }
    parts.into_values().collect()
}
