//! Units that kustomize builds.

use std::collections::BTreeSet;

use iamgate_kustomize::{Build, Builder, Gap, Loader, Problem, ProblemKind, Resource};
use iamgate_syntax::{Dialect, FileId, Node, SourceFile, Span, Style, panics, path, words};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::faults::Fault;
use crate::files::Files;
use crate::gaps::{self, Cause, Stake};
use crate::group::Group;
use crate::paths::is_kustomization;
use crate::scope::Reason;
use crate::unit::UnitKind;
use crate::{bearing, host, neighbours};

/// The kind and the name that an object has in its own file.
pub(crate) fn original_identity(resource: &Resource) -> (String, String) {
    (resource.kind().into(), resource.earlier.first().map_or(resource.name(), |(_, name)| name).into())
}

/// A unit for each of `folders` that no other lists. A base is checked through its overlays.
pub(crate) fn roots(files: &mut Files<'_>, folders: &BTreeSet<String>) -> Vec<Group> {
    files.host.progress("evaluating kustomizations");
    let mut builder = Builder::new(files);
    let (mut builds, mut components, mut misnamed) = (Vec::new(), Vec::new(), Vec::new());
    let mut bugs = Vec::new();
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
            _ => match panics::caught(|| builder.accumulate(folder)) {
                Ok(build) => builds.push((folder, spec.span, build)),
                Err(why) => bugs.push(gaps::Gap::new(Cause::Bug, folder, spec.span, why)),
            },
        }
    }
    // A component that nothing uses has nothing to work on, but its files are still its own.
    components.retain(|(folder, _)| !builder.listed.contains(*folder));
    components.iter().for_each(|(folder, spec)| builder.run(folder, spec, &mut Build::default()));
    let listed = builder.listed;
    files.input.gaps.extend(bugs);

    misnamed.iter().for_each(|file| _ = files.input.used.remove(file));
    components.iter().for_each(|(_, spec)| files.pass_over(spec.span.file, Reason::UnusedComponent));

    // An empty one that nothing lists is only a stub.
    let is_stub = |span: &Span, build: &Build| matches!(&build.problems[..], [only] if only.kind == ProblemKind::Empty && only.span.file == span.file);
    let stubs: Vec<_> = builds
        .extract_if(.., |(folder, span, build)| {
            is_stub(span, build) && !listed.contains(*folder) && !files.is_unreadable(span.file)
        })
        .collect();
    stubs.iter().for_each(|(_, span, _)| files.pass_over(span.file, Reason::Empty));
    // Kustomizations in a circle all list each other. The first stands for them, so that this is said.
    let mut circles = FxHashSet::default();
    builds.retain(|(folder, _, build)| {
        let in_circle = build
            .problems
            .iter()
            .any(|problem| problem.kind == ProblemKind::Circle && circles.insert(problem.span));
        in_circle || !listed.contains(*folder)
    });
    let root = |(folder, span, build): (&String, Span, std::sync::Arc<Build>)| {
        let build = std::sync::Arc::unwrap_or_clone(build);
        files.isolated(folder, span, |files| unit(files, UnitKind::Kustomization, folder, span, build))
    };
    builds.into_iter().filter_map(root).collect()
}

/// Of the objects that patches stand in for, only those that bear on Google Cloud are of any use.
pub(crate) fn finish(build: Build) -> Build {
    let mut build = Builder::finish(build);
    build.resources.retain(|it| !it.is_fragment || bearing::node_bears(&it.node));
    build
}

/// Finishes a build. `span` is in its kustomization, or in its deployer.
pub(crate) fn unit(files: &mut Files<'_>, kind: UnitKind, folder: &str, span: Span, build: Build) -> Group {
    let build = finish(build);
    // A kustomization that cannot be read only seems empty.
    let is_real =
        |problem: &&Problem| problem.kind != ProblemKind::Empty || !files.is_unreadable(problem.span.file);
    let faults: Vec<Fault> = build.problems.iter().filter(is_real).map(Fault::of_kustomization).collect();
    files.input.faults.extend(faults);
    files.input.copied.extend(&build.copied);
    // A build that was given up has not shown what it holds.
    let bears = build.gaps.contains(&Gap::TooLarge)
        || files.any_bears(&build.files)
        || build.resources.iter().any(|resource| bearing::node_bears(&resource.node))
        || neighbours::may_be_missed(files, &build);
    let ids = build.files.iter().copied().chain([span.file]).collect();
    let resources = complete(files, folder, span, build, bears);
    Group { resources, bears, files: ids, ..Group::new(kind, folder, []) }
}

/// The objects of a build, from the real kustomize if it uses something that is not evaluated here.
fn complete(files: &mut Files<'_>, folder: &str, span: Span, build: Build, bears: bool) -> Vec<Resource> {
    let (mut features, mut remote) = (Vec::new(), Vec::new());
    for gap in &build.gaps {
        match gap {
            Gap::Feature(name, span) => features.push((name.as_str(), *span)),
            Gap::Remote(name, span) => remote.push((name.as_str(), *span)),
            // The real kustomize would have to fetch it.
            Gap::Chart(span) if build.gaps.iter().any(|gap| matches!(gap, Gap::Feature(..))) => {
                remote.push(("helmCharts", *span))
            }
            Gap::Chart(_) | Gap::Elsewhere => {}
            Gap::TooLarge => return Vec::new(),
        }
    }
    let gap = |cause, span, reason| gaps::Gap {
        subject: format!("the kustomization {}", path::shown(folder)),
        stake: Stake::of(bears),
        files: build.files.iter().copied().collect(),
        ..gaps::Gap::new(cause, folder, span, reason)
    };
    let names =
        |all: &[(&str, Span)]| words::list(BTreeSet::from_iter(all.iter().map(|(name, _)| *name)), "and");
    if let Some(&(_, span)) = remote.first() {
        let rest = if features.is_empty() { "; the rest was checked" } else { "" };
        files.input.gaps.push(gap(
            Cause::Remote,
            span,
            format!("{} would have to be fetched{rest}", names(&remote)),
        ));
        return if features.is_empty() { build.resources } else { Vec::new() };
    }
    let Some(&(_, first_feature)) = features.first() else { return build.resources };

    if !bears && !files.any_leads(&build.files) && !may_be_reached(files, &build) {
        files.input.gaps.push(gap(Cause::Unneeded, first_feature, "kustomize was not run for it".into()));
        return Vec::new();
    }

    files.host.progress(&format!("running kustomize on {}", path::shown(folder)));
    let output = files.host.kustomize(folder);
    let why =
        match output.and_then(|output| graft_all(&SourceFile::decode("", output), &build.resources, span)) {
            Ok(resources) => return resources,
            Err(why) => why,
        };
    let needs_more =
        |(name, _): &(&str, Span)| name.starts_with("helm") || matches!(*name, "transformers" | "generators");
    let has = |kinds: &[ProblemKind]| build.problems.iter().any(|problem| kinds.contains(&problem.kind));
    let cause = match host::is_refusal(&why) {
        false => Cause::Program,
        true if has(&[ProblemKind::MissingData]) => Cause::Remote,
        true if features.iter().any(needs_more) || reaches_outside(files, &build) => Cause::Plugin,
        true => Cause::Fails,
    };
    let mut gap = gap(
        cause,
        first_feature,
        format!("it uses {}, which needs the real kustomize: {why}", names(&features)),
    );
    // The fault that stops the build has a finding of its own.
    if has(&[ProblemKind::MissingFile, ProblemKind::Invalid, ProblemKind::Circle]) {
        gap.stake = Stake::None;
    }
    files.input.gaps.push(gap);
    Vec::new()
}

/// Whether a file that bears on Google Cloud names one of its ServiceAccounts, or one that its pods run as.
fn may_be_reached(files: &mut Files<'_>, build: &Build) -> bool {
    let mut accounts = BTreeSet::new();
    for resource in &build.resources {
        accounts.extend((resource.kind() == "ServiceAccount").then(|| resource.name()));
        resource.node.visit(&mut |keys, value| {
            accounts.extend(value.as_str().filter(|_| keys.last() == Some(&"serviceAccountName")));
        });
    }
    let naming = |id: &FileId| accounts.iter().any(|name| files.source(*id).contains(name));
    let naming = Vec::from_iter((0..files.input.files.len() as u32).map(FileId).filter(naming));
    files.any_bears(&naming)
}

/// Whether the build reads a file outside its kustomizations' folders. Flux allows that, and by default kustomize does not.
fn reaches_outside(files: &Files<'_>, build: &Build) -> bool {
    let paths = || build.files.iter().map(|&id| files.source(id).path.as_str());
    let folders: FxHashSet<&str> = paths().filter(|file| is_kustomization(file)).map(path::parent).collect();
    paths().any(|file| !path::ancestors(file).any(|folder| folders.contains(folder)))
}

/// Gives the real kustomize's objects the places of their likenesses in our own partial build.
pub(crate) fn graft_all(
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
