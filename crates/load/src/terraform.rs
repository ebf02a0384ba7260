//! Terraform's roots and plans.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use iamgate_model::ClusterId;
use iamgate_syntax::{Dialect, FileId, SourceFile, Span};
use iamgate_terraform::plan::{self, Plan};
use iamgate_terraform::{Destination, FileKind, Kind, Library, Place, ProblemKind, Root, Unread};
use rustc_hash::FxHashSet;

use crate::charts::Charts;
use crate::clusters::Clusters;
use crate::faults::{Fault, FaultKind};
use crate::files::Files;
use crate::gaps::{Cause, Gap, Stake};
use crate::group::{Group, Terraform};
use crate::layout::Layout;
use crate::origin::{Given, Origin};
use crate::scope::Reason;
use crate::unit::UnitKind;
use crate::{bearing, terraform_objects, terraform_releases};

impl iamgate_terraform::Files for Files<'_> {
    fn list(&mut self, folder: &str) -> Vec<String> {
        self.in_folder(folder)
    }

    fn open(&mut self, path: &str) -> Option<FileId> {
        iamgate_kustomize::Loader::open(self, path)
    }

    fn peek(&mut self, path: &str) -> Option<FileId> {
        self.find(path)
    }

    fn below(&mut self, folder: &str) -> Vec<String> {
        let mut all = BTreeSet::from_iter(self.known_below(folder).iter().cloned());
        all.extend(self.in_folder(folder));
        all.into_iter().collect()
    }

    fn top(&self, path: &str) -> Option<String> {
        self.host.top(path)
    }

    fn source(&self, file: FileId) -> &SourceFile {
        &self.input.files[file.0 as usize]
    }
}

/// Takes Terraform's files out of `given`, and makes a unit of each root and plan.
pub(crate) fn claim(
    files: &mut Files<'_>,
    given: &mut Vec<Given>,
    charts: &mut Charts,
    clusters: &mut Clusters,
) -> Vec<Group> {
    let sources = &files.input.files;
    let outputs: Vec<Given> =
        given.extract_if(.., |file| plan::is_output(&sources[file.id.0 as usize].text)).collect();
    let own: Vec<Given> = given.extract_if(.., |file| FileKind::of(&file.path).is_some()).collect();
    let mut groups: Vec<Group> = outputs.iter().filter_map(|file| read_plan(files, file)).collect();
    if own.is_empty() {
        return groups;
    }
    files.host.progress("evaluating Terraform");
    let choices = files.layout.terraform_runs();
    let mut library = Library::new(files);
    let paths = Vec::from_iter(own.iter().map(|file| file.path.as_str()));
    let roots = iamgate_terraform::roots(&mut library, &paths, &choices);
    for problem in std::mem::take(&mut library.problems) {
        let source = files.input.source(problem.span);
        let cause = match problem.kind {
            ProblemKind::Refused => {
                let message = format!("{} cannot load this: {}", program_of(source), problem.message);
                files.input.faults.push(Fault::new(FaultKind::Invalid, problem.span, message));
                continue;
            }
            ProblemKind::Limit => Cause::Limit,
            ProblemKind::Bug => Cause::Bug,
            ProblemKind::Unreadable => Cause::Terraform,
        };
        let reason = format!("line {}: {}", source.line_of(problem.span.start), problem.message);
        let gap = Gap::new(cause, &source.path, problem.span, reason);
        files.input.gaps.push(Gap { stake: Stake::StopsItsUnits, ..gap });
    }
    for file in own.iter().filter(|file| !files.input.used.contains(&file.id)).collect::<Vec<_>>() {
        files.pass_over(file.id, Reason::NoTerraformRoot);
    }
    let named: FxHashSet<FileId> =
        own.iter().filter(|file| file.origin == Origin::Named).map(|file| file.id).collect();
    for root in roots {
        let is_strict = root.files.iter().any(|id| named.contains(id));
        let (cluster, destinations) = clusters_of(&root, files.layout, clusters);
        let group = Group { is_strict, ..unit(files, charts, root) };
        let is_listed = !clusters.of_group(files.layout, &group).is_empty();
        groups.push(if is_listed { group } else { Group { cluster, destinations, ..group } });
    }
    groups
}

/// The cluster that the providers of `root` are pointed at, or else each of several.
fn clusters_of(
    root: &Root,
    layout: &dyn Layout,
    clusters: &mut Clusters,
) -> (Option<ClusterId>, BTreeMap<Destination, ClusterId>) {
    let several = root.several_destinations();
    let only = root.cluster.as_ref().filter(|_| several.is_empty());
    let only = only.and_then(|name| clusters.of_providers(layout, name));
    let place = |destination: &Destination| {
        let named = match destination {
            Destination::Named(name) => clusters.of_providers(layout, name),
            Destination::Unnamed(_) => None,
        };
        (destination.clone(), named.unwrap_or_else(|| clusters.unnamed()))
    };
    (only, several.into_iter().map(place).collect())
}

fn program_of(file: &SourceFile) -> &'static str {
    if FileKind::of(&file.path) == Some(FileKind::Terragrunt) { "Terragrunt" } else { "Terraform" }
}

fn unit(files: &mut Files<'_>, charts: &mut Charts, root: Root) -> Group {
    let mut group = Group::new(UnitKind::Terraform, root.variables.as_ref().unwrap_or(&root.folder), []);
    (group.files, group.release) = (root.files.clone(), root.label.clone());
    let (mut makers, mut read) = (Vec::new(), FxHashSet::default());
    for resource in root.resources.iter().filter(|it| it.kind.is_in_cluster()) {
        let is_read = if resource.kind == Kind::Release {
            let (rendered, is_whole) = terraform_releases::render(files, charts, &root, resource);
            if let Some(rendered) = rendered {
                group.resources.extend(rendered.resources);
                group.files.extend(rendered.files);
            }
            is_whole
        } else {
            let objects = terraform_objects::made_by(resource);
            objects
                .map(|all| group.resources.extend(all.into_iter().map(iamgate_kustomize::Resource::new)))
                .is_some()
        };
        makers.resize(group.resources.len(), resource.clone());
        read.extend(is_read.then_some(&resource.place.address));
    }
    claim_data(files, &root, &group);
    let bears =
        files.any_bears(&group.files) || root.providers.iter().any(|it| bearing::is_google_module(&it.name));
    let unread = root.unread.iter().filter(|it| it.module.is_some() || !read.contains(&it.place.address));
    let gaps = Vec::from_iter(unread.filter_map(|unread| unread_gap(files, unread, bears)));
    group.bears = bears || gaps.iter().any(|gap| gap.stake == Stake::Bears);
    files.input.gaps.extend(gaps);
    Group { terraform: Some(Terraform::Root(Arc::new(root), makers)), ..group }
}

/// Takes the files that the root reads as data. A manifest stays to be checked by itself, unless the root applies it.
fn claim_data(files: &mut Files<'_>, root: &Root, group: &Group) {
    let applied: FxHashSet<FileId> =
        group.resources.iter().filter_map(|it| Some(it.node.get("kind")?.span.file)).collect();
    for &id in &root.files {
        let file = &files.input.files[id.0 as usize];
        let kind = FileKind::of(&file.path);
        if kind.is_some() || applied.contains(&id) || !file.contains("apiVersion") {
            files.input.used.insert(id);
        }
        // Any value in them may be read in several places.
        if matches!(kind, None | Some(FileKind::Terragrunt)) {
            files.input.copied.insert(Span::new(id, 0..file.text.len()));
        }
    }
}

/// The gap that a remote module leaves, or a resource that carries manifests.
fn unread_gap(files: &Files<'_>, unread: &Unread, root_bears: bool) -> Option<Gap> {
    let Place { address, span } = &unread.place;
    let gap = |cause, reason: &str| Gap::new(cause, &files.input.source(*span).path, *span, reason);
    let Some(source) = &unread.module else {
        let bears = unread.texts.iter().any(|text| bearing::bears(text.as_bytes()));
        let reason = "it names a Google identity, and what it deploys is not read";
        return bears.then(|| Gap { subject: address.clone(), ..gap(Cause::NotFollowed, reason) });
    };
    if unread.is_modelled {
        let is_grant = |text: &&String| {
            bearing::is_role_or_member(text) && text.contains([':', '/']) && !text.starts_with("${")
        };
        let input = unread
            .inputs
            .iter()
            .find(|name| name.starts_with("iam") || name.ends_with("_iam") || name.ends_with("members"));
        let what = input
            .map(|name| format!("`{name}`"))
            .or_else(|| unread.texts.iter().find(is_grant).map(|_| "a role or a member".into()))?;
        let reason = format!("it is not downloaded, and is given {what} in a way that its model leaves out");
        let (subject, values) = (format!("the module {source}"), vec![address.clone(), what]);
        return Some(Gap { subject, values, files: Vec::new(), ..gap(Cause::Module, &reason) });
    }
    let mut values: Vec<String> =
        unread.texts.iter().filter(|text| bearing::is_role_or_member(text)).cloned().collect();
    let takes_grants =
        unread.inputs.iter().any(|name| matches!(name.as_str(), "role" | "roles" | "member" | "members"));
    let bears = bearing::is_google_module(source) || !values.is_empty() || (takes_grants && root_bears);
    values.insert(0, address.clone());
    Some(Gap {
        subject: format!("the module {source}"),
        stake: Stake::of(bears),
        values,
        files: Vec::new(),
        ..gap(Cause::Module, "it is remote, and has not been downloaded")
    })
}

fn read_plan(files: &mut Files<'_>, file: &Given) -> Option<Group> {
    let document = iamgate_syntax::read(file.id, &files.input.files[file.id.0 as usize], Dialect::Kubectl)
        .into_iter()
        .next()?;
    if let Some(problem) = document.problems.first() {
        // The reader's own message could quote a value.
        let message = "this Terraform plan is not valid JSON, or is cut short";
        let fault = Fault::new(FaultKind::Invalid, problem.span, message);
        files.input.faults.push(Fault { stake: Stake::Bears, ..fault });
        return None;
    }
    let content = document.root?;
    let Some(plan) = Plan::read(&content) else {
        files.pass_over(file.id, Reason::TerraformState);
        return None;
    };
    let root = Root { resources: plan::resources(&content, files.layout.side_of_plans()), ..Root::default() };
    Some(Group {
        bears: true,
        terraform: Some(Terraform::Plan(Arc::new(plan), Arc::new(root))),
        ..Group::new(UnitKind::Plan, &file.path, [])
    })
}
