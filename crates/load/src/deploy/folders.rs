//! Builds the folder that a deployment names.

use iamgate_kustomize::{Build, Builder, Gap, Loader, Resource};
use iamgate_syntax::Node;

use super::deployment::Deployment;
use super::written::{Holder, Written};
use crate::argocd::{self, Directory};
use crate::faults::Fault;
use crate::files::Files;
use crate::group::Group;
use crate::overlays;
use crate::paths::is_kustomization;
use crate::repository::Repository;
use crate::unit::{Orderer, UnitKind};

/// The kustomization in `folder`, with the deployer's edits in it.
pub(super) fn kustomization(files: &mut Files<'_>, folder: &str, deployment: &Deployment) -> Group {
    let (mut builder, mut build) = (Builder::new(files), Build::default());
    match builder.kustomization(folder).filter(|_| !deployment.edits.entries().is_empty()) {
        Some(own) => builder.run(folder, &argocd::edited(own, &deployment.edits), &mut build),
        None => build = std::sync::Arc::unwrap_or_clone(builder.accumulate(folder)),
    }
    // The real kustomize builds the folder as it stands, so the edits come after it.
    let is_real = build.gaps.iter().any(|gap| matches!(gap, Gap::Feature(..)));
    let group = overlays::unit(files, UnitKind::Kustomization, folder, deployment.span, build);
    if is_real { overlaid(files, folder, group, &deployment.edits, Gap::Elsewhere) } else { group }
}

/// The plain files in `folder`, and for Flux each kustomization below it. Adds what it takes to `taken`.
pub(super) fn plain(
    files: &mut Files<'_>,
    (repository, written): (&Repository, &Written),
    (folder, directory): (&str, &Directory),
    deployment: &Deployment,
    taken: &mut Vec<Holder>,
) -> Vec<Group> {
    let is_flux = deployment.orderer == Orderer::Flux;
    let mut build = Build::default();
    for (path, id) in written.files_in(folder) {
        let is_listable = repository.is_under_kustomization(folder, path);
        let is_taken =
            iamgate_syntax::path::below(folder, path).is_some_and(|inside| directory.takes(inside));
        if !is_taken || (is_flux && is_listable) {
            continue;
        }
        let is_applied = |files: &Files<'_>| {
            (!is_listable || repository.has_kustomization(folder))
                && !is_kustomization(path)
                && argocd::is_manifest(files.source(*id))
        };
        match written.plain_objects(*id) {
            Some(objects) => build.resources.extend(objects),
            None if is_applied(files) => {
                build.resources.extend(files.objects(*id).into_iter().map(Resource::new))
            }
            None => continue,
        }
        build.files.insert(*id);
        taken.push(Holder::File(path.clone()));
    }
    let mut groups = vec![overlays::unit(files, UnitKind::Files, folder, deployment.span, build)];
    for inner in repository.kustomizations_in(folder).filter(|_| is_flux) {
        let build = std::sync::Arc::unwrap_or_clone(Builder::new(files).accumulate(inner));
        groups.push(overlays::unit(files, UnitKind::Kustomization, inner, deployment.span, build));
        taken.push(Holder::Kustomization(inner.clone()));
    }
    groups
        .into_iter()
        .map(|group| overlaid(files, folder, group, &deployment.edits, Gap::Elsewhere))
        .collect()
}

/// `group` after a kustomization in `folder` that has only `edits`. `gap` says what else there is for those to work on.
pub(super) fn overlaid(
    files: &mut Files<'_>,
    folder: &str,
    mut group: Group,
    edits: &Node,
    gap: Gap,
) -> Group {
    if edits.entries().is_empty() {
        return group;
    }
    let mut build = Build::default();
    (build.resources, build.gaps) = (std::mem::take(&mut group.resources), vec![gap]);
    Builder::new(files).run(folder, &argocd::edited(Node::empty_map(edits.span), edits), &mut build);
    let build = overlays::finish(build);
    files.input.faults.extend(build.problems.iter().map(Fault::of_kustomization));
    group.bears |= build.resources.iter().any(|it| crate::bearing::node_bears(&it.node));
    group.files.extend(build.files);
    Group { resources: build.resources, ..group }
}
