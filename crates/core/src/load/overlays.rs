//! Units that kustomize builds.

use std::collections::BTreeSet;

use iamgate_kustomize::{Build, Builder, FILE_NAMES, Gap, Loader, ProblemKind, Resource};
use iamgate_syntax::{Dialect, FileId, Node, SourceFile, Span, Style, path, words};
use rustc_hash::{FxHashMap, FxHashSet};

use super::deployments::Deployment;
use super::files::Files;
use super::units::Group;
use super::{Fault, UnitKind};

pub(crate) fn is_kustomization(path: &str) -> bool {
    FILE_NAMES.contains(&path::name(path))
}

/// The kind and the name that an object has in its own file.
pub(super) fn original_identity(resource: &Resource) -> (String, String) {
    (resource.kind().into(), resource.earlier.first().map_or(resource.name(), |(_, name)| name).into())
}

/// A unit for each of `folders` that no other lists. A base is checked through its overlays.
pub(super) fn roots(files: &mut Files<'_>, folders: &BTreeSet<String>) -> Vec<Group> {
    files.host.progress("evaluating kustomizations");
    let mut builder = Builder::new(files);
    let (mut builds, mut components, mut misnamed) = (Vec::new(), Vec::new(), Vec::new());
    for folder in folders {
        let Some(spec) = builder.kustomization(folder) else { continue };
        match (spec.str_at(&["kind"]), spec.str_at(&["apiVersion"])) {
            // Flux's own object is sometimes kept under this name.
            (_, Some(api_version))
                if !api_version.starts_with("kustomize.config.k8s.io") && spec.get("spec").is_some() =>
            {
                misnamed.push(spec.span.file)
            }
            (Some("Component"), _) => components.push((folder, spec)),
            _ => builds.push((folder, spec.span, builder.accumulate(folder))),
        }
    }
    // A component that nothing uses has nothing to work on, but its files are still its own.
    components.retain(|(folder, _)| !builder.listed.contains(*folder));
    components.iter().for_each(|(folder, spec)| builder.run(folder, spec, &mut Build::default()));
    let listed = builder.listed;

    misnamed.iter().for_each(|file| _ = files.input.used.remove(file));
    components
        .iter()
        .for_each(|(_, spec)| files.pass_over(spec.span.file, "a component that no kustomization uses"));

    // An empty one that nothing lists is only a stub.
    let is_stub = |span: &Span, build: &Build| matches!(&build.problems[..], [only] if only.kind == ProblemKind::Empty && only.span.file == span.file);
    let stubs: Vec<_> = builds
        .extract_if(.., |(folder, span, build)| is_stub(span, build) && !listed.contains(*folder))
        .collect();
    stubs.iter().for_each(|(_, span, _)| files.pass_over(span.file, "empty"));
    // Kustomizations in a circle all list each other. The first stands for them, so that this is said.
    let mut circles = FxHashSet::default();
    builds.retain(|(folder, _, build)| {
        let in_circle = build
            .problems
            .iter()
            .any(|problem| problem.kind == ProblemKind::Circle && circles.insert(problem.span));
        in_circle || !listed.contains(*folder)
    });
    let unit = |(folder, span, build): (&String, Span, std::sync::Arc<Build>)| Group {
        resources: complete(files, folder, span, std::sync::Arc::unwrap_or_clone(build)),
        ..Group::new(UnitKind::Kustomization, folder, [])
    };
    builds.into_iter().map(unit).collect()
}

/// Replaces the units of deployed folders with one for each deployment.
pub(super) fn deploy(
    files: &mut Files<'_>,
    mut groups: Vec<Group>,
    deployments: &[Deployment],
    kustomizations: &BTreeSet<String>,
) -> Vec<Group> {
    let plain = |group: &Group| matches!(group.kind, UnitKind::Files | UnitKind::Kpt);
    let mut by_file = FxHashMap::<FileId, Vec<&Resource>>::default();
    for resource in groups
        .iter()
        .filter(|group| plain(group) && !deployments.is_empty())
        .flat_map(|group| &group.resources)
    {
        by_file.entry(resource.node.span.file).or_default().push(resource);
    }
    let mut plain_files: Vec<(FileId, String)> =
        by_file.keys().map(|&file| (file, files.source(file).path.clone())).collect();
    plain_files.sort();

    let (mut builder, mut taken, mut builds) = (Builder::new(files), FxHashSet::default(), Vec::new());
    for deployment in deployments {
        let (kind, mut build) = if kustomizations.contains(&deployment.folder) {
            (UnitKind::Kustomization, (*builder.accumulate(&deployment.folder)).clone())
        } else {
            let mut build = Build::default();
            for (file, _) in plain_files.iter().filter(|(_, path)| deployment.takes(path)) {
                taken.insert(*file);
                build.resources.extend(by_file[file].iter().map(|&resource| resource.clone()));
            }
            // Flux also takes the kustomizations below the folder, which are units of their own here.
            build.gaps.push(Gap::Elsewhere);
            (UnitKind::Files, build)
        };
        builder.run(&deployment.folder, &deployment.overlay, &mut build);
        builds.push((deployment, kind, build));
    }

    groups.retain(|group| {
        group.kind != UnitKind::Kustomization
            || deployments.iter().all(|deployment| deployment.folder != group.path)
    });
    for group in groups.iter_mut().filter(|group| plain(group)) {
        group.resources.retain(|resource| !taken.contains(&resource.node.span.file));
    }
    for (deployment, kind, build) in builds {
        let resources = complete(files, &deployment.folder, deployment.overlay.span, build);
        groups.push(Group {
            deployment: Some(deployment.clone()),
            resources,
            ..Group::new(kind, &deployment.folder, [])
        });
    }
    groups
}

/// Finishes a build, with the real kustomize if it uses something that is not evaluated here.
fn complete(files: &mut Files<'_>, folder: &str, span: Span, build: Build) -> Vec<Resource> {
    let build = Builder::finish(build);
    files.input.faults.extend(build.problems.iter().map(Fault::of_kustomization));
    files.input.copied.extend(&build.copied);
    let (mut features, mut remote) = (Vec::new(), Vec::new());
    for gap in &build.gaps {
        match gap {
            Gap::Feature(name) => features.push(name),
            Gap::Remote(what) => remote.push(what.as_str()),
            Gap::Elsewhere => {}
            Gap::TooLarge => return Vec::new(),
        }
    }
    if features.is_empty() {
        if !remote.is_empty() {
            files.unchecked(
                folder,
                format!("{} would have to be fetched; the rest was checked", remote.join(", ")),
            );
        }
        return build.resources;
    }
    files.host.progress(&format!("running kustomize on {}", path::shown(folder)));
    let output = if remote.is_empty() {
        files.host.kustomize(folder)
    } else {
        Err(format!("{} would have to be fetched", remote.join(", ")))
    };
    match output.and_then(|output| graft_all(&SourceFile::decode("", output), &build.resources, span)) {
        Ok(resources) => resources,
        Err(why) => {
            files.unchecked(
                folder,
                format!("it uses {}, which needs the real kustomize: {why}", words::list(features, "and")),
            );
            Vec::new()
        }
    }
}

/// Gives the real kustomize's objects the places of their likenesses in our own partial build.
pub(super) fn graft_all(
    output: &SourceFile,
    ours: &[Resource],
    otherwise: Span,
) -> Result<Vec<Resource>, String> {
    let otherwise = otherwise.part(0..0);
    let by_name: FxHashMap<_, _> =
        ours.iter().map(|resource| ((resource.kind(), resource.name()), resource)).collect();
    let documents = iamgate_syntax::read(otherwise.file, output, Dialect::Kubectl);
    if let Some(problem) = documents.iter().flat_map(|document| &document.problems).next() {
        return Err(format!(
            "line {} of kustomize's output cannot be read: {}",
            output.line_of(problem.span.start),
            problem.message
        ));
    }
    let roots = documents.into_iter().filter_map(|document| document.root);
    let graft_one = |mut real: Resource| {
        let renamed = || {
            ours.iter()
                .filter(|ours| ours.kind() == real.kind() && real.name().contains(&original_identity(ours).1))
                .max_by_key(|ours| ours.name().len())
        };
        let likeness = by_name.get(&(real.kind(), real.name())).copied().or_else(renamed);
        real.earlier.extend(likeness.map(|ours| ("".into(), original_identity(ours).1.into())));
        graft(&mut real.node, likeness.map(|ours| &ours.node), otherwise);
        real
    };
    Ok(roots.map(Resource::new).map(graft_one).collect())
}

fn graft(real: &mut Node, ours: Option<&Node>, otherwise: Span) {
    let same = ours.filter(|ours| ours.scalar_text().is_some() && ours.scalar_text() == real.scalar_text());
    real.span = ours.map_or(otherwise, |ours| ours.span);
    real.style = same.map_or(Style::Derived, |ours| ours.style);
    real.templated = ours.is_some_and(|ours| ours.templated);
    let span = real.span.part(0..0);
    for (at, item) in real.items_mut().iter_mut().enumerate() {
        graft(item, ours.and_then(|ours| ours.items().get(at)), span);
    }
    for entry in real.entries_mut() {
        let likeness = ours.and_then(|ours| ours.entry(&entry.key));
        entry.key_span = likeness.map_or(span, |likeness| likeness.key_span);
        graft(&mut entry.value, likeness.map(|likeness| &likeness.value), span);
    }
}
