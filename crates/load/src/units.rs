//! Finds what is applied together.

use std::collections::{BTreeMap, BTreeSet};

use iamgate_kustomize::Resource;
use iamgate_syntax::{FileId, Node, Span, panics, path};

use crate::assemble::assemble;
use crate::charts::Charts;
use crate::clusters::{self, Clusters};
use crate::deploy::{self, Followed};
use crate::files::{Files, decode};
use crate::gaps::{Cause, Gap, Stake};
use crate::group::Group;
use crate::host::Host;
use crate::input::Input;
use crate::layout::Layout;
use crate::origin::{Given, Origin};
use crate::scope::by_content::{Overlaid, Setting};
use crate::scope::by_path::{self, Sorted};
use crate::scope::{self, Deployed};
use crate::source::Source;
use crate::unit::UnitKind;
use crate::{account_templates, overlays, parallel, paths, plain, rendered, terraform, unmodelled};

pub fn load(sources: Vec<Source>, layout: &dyn Layout, host: &dyn Host) -> Input {
    let (mut files, given) = decode(sources, layout, host);
    let Sorted { mut candidates, charts, set_aside } = by_path::sort(&files.input.files, layout, given);
    let (mut charts, mut clusters) = (Charts::read(&mut files, &charts), Clusters::new(layout));
    let roots = terraform::claim(&mut files, &mut candidates, &mut charts, &mut clusters);
    let is_kustomization = |file: &&Given| paths::is_kustomization(&file.path);
    let kustomizations = folders_of(candidates.iter().filter(is_kustomization));
    let named =
        folders_of(candidates.iter().filter(is_kustomization).filter(|file| file.origin == Origin::Named));

    let mut groups = overlays::roots(&mut files, &kustomizations);
    candidates.retain(|file| !files.input.used.contains(&file.id));
    let overlaid: Overlaid =
        groups.iter().flat_map(|group| &group.resources).map(overlays::original_identity).collect();
    groups.extend(plain_groups(&mut files, &candidates, &kustomizations, &overlaid));

    let Followed { mut groups, served, folders, accounted_for } =
        deploy::follow(&mut files, groups, &roots, &kustomizations, charts, &mut clusters);
    for group in groups.iter_mut().filter(|group| group.kind == UnitKind::Kustomization) {
        group.is_strict = named.contains(&group.path);
    }
    groups.iter_mut().for_each(account_templates::add_accounts);
    groups.extend(roots);
    let groups = clusters::place_groups(groups, &files.input.files, layout, &mut clusters, &served);

    let Input { used, passed_over, files: sources, gaps, .. } = &mut files.input;
    passed_over.extend(set_aside);
    passed_over.retain(|(id, reason)| !(reason.yields_to_a_reader() && used.contains(id)));
    passed_over.sort_unstable();
    passed_over.dedup();
    let deployed = folders.iter().map(|(by, folder, span)| Deployed { by, folder, span: *span });
    gaps.extend(scope::account(passed_over, sources, &Vec::from_iter(deployed)));
    let mut input = assemble(files, groups, clusters);
    unmodelled::add_gaps(&mut input, &accounted_for);
    for gap in input.gaps.iter_mut().filter(|gap| layout.excludes(&gap.path)) {
        gap.stake = Stake::None;
    }
    input
}

fn folders_of<'g>(files: impl IntoIterator<Item = &'g Given>) -> BTreeSet<String> {
    files.into_iter().map(|file| path::parent(&file.path).into()).collect()
}

/// Standard input, named files, kpt packages, and what is left under each folder.
fn plain_groups(
    files: &mut Files<'_>,
    given: &[Given],
    kustomizations: &BTreeSet<String>,
    overlaid: &Overlaid,
) -> Vec<Group> {
    files.host.progress("reading manifests");
    let packages = folders_of(given.iter().filter(|file| path::name(&file.path) == "Kptfile"));
    let (streams, given): (Vec<&Given>, Vec<&Given>) =
        given.iter().partition(|file| file.origin == Origin::Stream);
    let (sources, layout) = (&files.input.files, files.layout);
    let read = parallel::map(&given, |file| {
        let is_near = || path::ancestors(&file.path).take(2).any(|folder| kustomizations.contains(folder));
        let setting = match file.origin {
            Origin::Found { .. } if is_near() => Setting::NearKustomization(overlaid),
            Origin::Found { .. } => Setting::Found,
            _ => Setting::Strict,
        };
        panics::caught(|| plain::read(file.id, &sources[file.id.0 as usize], setting, layout))
    });

    let mut groups = BTreeMap::<(UnitKind, &str, bool), Vec<(FileId, Vec<Node>)>>::new();
    for (file, read) in given.into_iter().zip(read) {
        // kpt applies a package together with those inside it.
        let package = path::ancestors(&file.path).filter(|folder| packages.contains(*folder)).last();
        let key = match (&file.origin, package) {
            (Origin::Found { .. }, Some(package)) => (UnitKind::Kpt, package, false),
            (Origin::Found { root }, None) => (UnitKind::Files, root.as_str(), false),
            _ => (UnitKind::Files, "", true),
        };
        let objects = match read {
            Ok(read) => read.record(files, file.id),
            Err(why) => {
                files.input.gaps.push(Gap::new(Cause::Bug, &file.path, Span::new(file.id, 0..0), why));
                continue;
            }
        };
        if files.input.used.contains(&file.id) {
            groups.entry(key).or_default().push((file.id, objects));
        }
    }
    let mut all = Vec::new();
    for ((kind, path, is_strict), read) in groups {
        let ids: Vec<FileId> = read.iter().map(|(id, _)| *id).collect();
        let mut resources = Vec::with_capacity(read.iter().map(|(_, objects)| objects.len()).sum());
        resources.extend(read.into_iter().flat_map(|(_, objects)| objects).map(Resource::new));
        all.push(Group {
            resources,
            is_strict,
            bears: files.any_bears(&ids),
            files: ids,
            ..Group::new(kind, path, [])
        });
    }
    for file in streams {
        let documents = rendered::stream(files, file.id);
        let group = Group::new(UnitKind::Stream, &file.path, rendered::read(files, &documents));
        all.push(Group { is_strict: true, files: documents, ..group });
    }
    all
}
