//! Numbers the units and their objects, and settles which faults and gaps bear on Google Cloud.

use std::sync::Arc;

use iamgate_model::UnitId;
use iamgate_syntax::{FileId, limits, path};
use rustc_hash::FxHashSet;

use super::files::Files;
use super::gaps::Stake;
use super::terraform::Terraform;
use super::units::Group;
use super::{Fault, FaultKind, Input, Manifest, Surroundings, Unit, UnitKind};
use crate::Settings;

pub(super) fn assemble(mut files: Files<'_>, mut groups: Vec<Group>) -> Input {
    settle_stakes(&mut files, &groups);
    let (mut input, settings) = (files.input, files.settings);
    groups.retain(|group| !group.resources.is_empty() || group.terraform.is_some());
    if let Some(excess) = groups.iter().flat_map(|group| &group.resources).nth(limits::OBJECTS) {
        let message = format!("the input has more than {} objects, so none was checked", limits::OBJECTS);
        let fault = Fault::new(FaultKind::Invalid, excess.node.span.part(0..0), message);
        input.faults.push(Fault { help: Some("check it in parts".into()), stake: Stake::Bears, ..fault });
        groups.clear();
    }
    groups.sort_by(|a, b| a.path.split('/').cmp(b.path.split('/')).then(a.kind.cmp(&b.kind)));
    input.manifests.reserve(groups.iter().map(|group| group.resources.len()).sum());
    for (group, unit) in groups.into_iter().zip((0..).map(UnitId)) {
        add(&mut input, group, unit, settings);
    }
    input
}

fn settle_stakes(files: &mut Files<'_>, groups: &[Group]) {
    let is_loose = |group: &Group| group.kind == UnitKind::Files && group.deployment.is_none();
    let files_of = |counts: &dyn Fn(&Group) -> bool| -> FxHashSet<FileId> {
        groups.iter().filter(|group| counts(group)).flat_map(|group| &group.files).copied().collect()
    };
    let strict = files_of(&|group| group.is_strict);
    let vital = files_of(&|group| group.is_strict || (group.bears && !is_loose(group)));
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

fn add(input: &mut Input, mut group: Group, unit: UnitId, settings: &Settings) {
    let (mut made_by, mut others) = (Vec::new().into_iter(), 0);
    match group.terraform.take() {
        Some(Terraform::Root(root)) => {
            (made_by, others) = (root.resources.clone().into_iter(), root.others);
            input.roots.push((unit, root));
        }
        Some(Terraform::Plan(plan)) => {
            others = plan.changes;
            input.plans.push((unit, plan));
        }
        None => {}
    }
    let start = input.manifests.len();
    // Plain files lie in their own folders. What was built lies where it was built.
    let is_built = !matches!(group.kind, UnitKind::Files | UnitKind::Kpt);
    let mut last: Option<(FileId, Arc<Surroundings>)> = None;
    for resource in std::mem::take(&mut group.resources) {
        let file = resource.node.span.file;
        let context = match last.take() {
            Some((other, context)) if is_built || other == file => context,
            _ if is_built => surroundings(&group, &group.path, &group.path, settings),
            _ => {
                let file = &input.files[file.0 as usize].path;
                surroundings(&group, file, path::parent(file), settings)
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
            terraform: made_by.next(),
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
        deployed_by: group.deployment.as_ref().map(|deployment| deployment.name.clone()),
        orderer: group.deployment.as_ref().map(|deployment| deployment.orderer),
        resources: input.manifests.len() - start + others,
        release: group.release,
        bears: group.bears,
        is_strict: group.is_strict,
    });
}

/// What the objects of `group` have in common that lie at `place`, in `folder`.
fn surroundings(group: &Group, place: &str, folder: &str, settings: &Settings) -> Arc<Surroundings> {
    let (namespace, project) = settings.defaults(place);
    let deployed = group.deployment.as_ref().and_then(|deployment| deployment.namespace.clone());
    let namespace = deployed.or(group.namespace.as_deref().or(namespace).map(|name| (name.into(), None)));
    Arc::new(Surroundings { folder: folder.into(), namespace, project: project.map(Into::into) })
}
