//! Numbers the units and their objects, and settles which faults and gaps bear on Google Cloud.

use std::sync::Arc;

use iamgate_model::{Cluster, ClusterId, UnitId};
use iamgate_syntax::{FileId, limits, path};
use rustc_hash::FxHashSet;

use crate::clusters::Clusters;
use crate::faults::{Fault, FaultKind};
use crate::files::Files;
use crate::gaps::Stake;
use crate::group::{Group, Terraform};
use crate::input::{Input, Manifest, Surroundings};
use crate::layout::{Defaults, Layout};
use crate::unit::Unit;

pub(crate) fn assemble(mut files: Files<'_>, mut groups: Vec<Group>, clusters: Clusters) -> Input {
    settle_stakes(&mut files, &groups);
    let (mut input, layout) = (files.input, files.layout);
    groups.retain(|group| {
        !group.resources.is_empty() || group.terraform.is_some() || group.remote_chart.is_some()
    });
    if let Some(excess) = groups.iter().flat_map(|group| &group.resources).nth(limits::OBJECTS) {
        let message = format!("the input has more than {} objects, so none was checked", limits::OBJECTS);
        let fault = Fault::new(FaultKind::Invalid, excess.node.span.part(0..0), message);
        input.faults.push(Fault { help: Some("check it in parts".into()), stake: Stake::Bears, ..fault });
        groups.clear();
    }
    let (clusters, new_ids) = clusters.finish();
    input.clusters = clusters;
    for id in groups.iter_mut().flat_map(|it| it.cluster.iter_mut().chain(it.destinations.values_mut())) {
        *id = new_ids[id.0 as usize];
    }
    groups.sort_by(|a, b| a.path.split('/').cmp(b.path.split('/')).then(a.kind.cmp(&b.kind)));
    input.manifests.reserve(groups.iter().map(|group| group.resources.len()).sum());
    for (group, unit) in groups.into_iter().zip((0..).map(UnitId)) {
        add(&mut input, group, unit, layout);
    }
    input
}

fn settle_stakes(files: &mut Files<'_>, groups: &[Group]) {
    let files_of = |counts: &dyn Fn(&Group) -> bool| -> FxHashSet<FileId> {
        groups.iter().filter(|group| counts(group)).flat_map(|group| &group.files).copied().collect()
    };
    let strict = files_of(&|group| group.is_strict);
    let vital = files_of(&|group| group.is_strict || (group.bears && !group.is_loose()));
    let (mut faults, mut gaps) =
        (std::mem::take(&mut files.input.faults), std::mem::take(&mut files.input.gaps));
    for fault in faults.iter_mut().filter(|fault| strict.contains(&fault.span.file)) {
        fault.stake = Stake::Bears;
    }
    let of_faults = faults.iter_mut().map(|fault| (&mut fault.stake, fault.span.file));
    for (stake, file) in of_faults.chain(gaps.iter_mut().map(|gap| (&mut gap.stake, gap.span.file))) {
        if *stake == Stake::StopsItsUnits {
            *stake = Stake::of(vital.contains(&file) || files.any_bears([&file]));
        }
    }
    (files.input.faults, files.input.gaps, files.input.vital) = (faults, gaps, vital);
}

fn add(input: &mut Input, mut group: Group, unit: UnitId, layout: &dyn Layout) {
    let (mut makers, mut others) = (Vec::new().into_iter(), 0);
    match group.terraform.take() {
        Some(Terraform::Root(root, all)) => {
            others = root.others + root.resources.iter().filter(|it| !it.kind.is_in_cluster()).count();
            makers = all.into_iter();
            input.roots.push((unit, root));
        }
        Some(Terraform::Plan(plan, root)) => {
            input.roots.push((unit, root));
            others = plan.changes;
            input.plans.push((unit, plan));
        }
        None => {}
    }
    let start = input.manifests.len();
    // Plain files lie in their own folders. What was built lies where it was built.
    let is_built = !group.kind.is_plain();
    let mut last: Option<(FileId, Arc<Surroundings>)> = None;
    for resource in std::mem::take(&mut group.resources) {
        let (file, made_by) = (resource.node.span.file, makers.next());
        let destination = made_by.as_ref().and_then(|it| group.destinations.get(it.destination.as_ref()?));
        let id = destination.copied().or(group.cluster);
        let cluster = id.map(|id| (id, &input.clusters[id.0 as usize]));
        let context = match last.take() {
            Some((other, context)) if context.cluster == id && (is_built || other == file) => context,
            _ if is_built => surroundings(&group, &group.path, &group.path, cluster, layout),
            _ => {
                let file = &input.files[file.0 as usize].path;
                surroundings(&group, file, path::parent(file), cluster, layout)
            }
        };
        last = Some((file, context.clone()));
        let original_name =
            resource.earlier.first().map(|(_, name)| name.clone()).filter(|name| name != resource.name());
        input.manifests.push(Manifest {
            node: resource.node,
            unit,
            context,
            original_name,
            made_by,
            is_fragment: resource.is_fragment,
        });
    }
    let order = |a: &Manifest, b: &Manifest| match a.context.folder == b.context.folder {
        true => std::cmp::Ordering::Equal,
        false => a.context.folder.split('/').cmp(b.context.folder.split('/')),
    };
    if !input.manifests[start..].is_sorted_by(|a, b| order(a, b).is_le()) {
        input.manifests[start..].sort_by(order);
    }
    input.units.push(Unit {
        kind: group.kind,
        path: path::shown(&group.path).into(),
        cluster: group.cluster,
        deployed_by: group.deployer.as_ref().map(|deployer| deployer.name.clone()),
        deployer_id: group.deployer.as_ref().map(|deployer| deployer.id),
        orderer: group.deployer.as_ref().map(|deployer| deployer.orderer),
        resources: input.manifests.len() - start + others,
        release: group.release,
        value_files: group.value_files,
        remote_chart: group.remote_chart,
        bears: group.bears,
        is_strict: group.is_strict,
    });
}

/// What the objects of `group` have in common that lie at `place`, in `folder`.
fn surroundings(
    group: &Group,
    place: &str,
    folder: &str,
    cluster: Option<(ClusterId, &Cluster)>,
    layout: &dyn Layout,
) -> Arc<Surroundings> {
    let Defaults { namespace, project } =
        layout.defaults(place, cluster.and_then(|(_, it)| it.name.as_deref()));
    let deployed = group.deployer.as_ref().and_then(|deployer| deployer.namespace.clone());
    let namespace = deployed.or(group.namespace.as_deref().or(namespace).map(|name| (name.into(), None)));
    let (cluster, project) = (cluster.map(|(id, _)| id), project.map(Into::into));
    Arc::new(Surroundings { cluster, folder: folder.into(), namespace, project })
}
