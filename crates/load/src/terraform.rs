//! Terraform's roots and plans.

use std::sync::Arc;

use iamgate_syntax::{Dialect, FileId, Node, SourceFile};
use iamgate_terraform::plan::{self, Plan};
use iamgate_terraform::{FileKind, Library, Place, ProblemKind, Unread};
use rustc_hash::FxHashSet;

use crate::faults::{Fault, FaultKind};
use crate::files::Files;
use crate::gaps::{Cause, Gap, Stake};
use crate::group::{Group, Terraform};
use crate::origin::{Given, Origin};
use crate::scope::Reason;
use crate::unit::UnitKind;
use crate::{bearing, terraform_objects};

impl iamgate_terraform::Files for Files<'_> {
    fn list(&mut self, folder: &str) -> Vec<String> {
        self.in_folder(folder)
    }

    fn open(&mut self, path: &str) -> Option<FileId> {
        iamgate_kustomize::Loader::open(self, path)
    }

    fn source(&self, file: FileId) -> &SourceFile {
        &self.input.files[file.0 as usize]
    }
}

/// Takes Terraform's files out of `given`, and makes a unit of each root and plan.
pub(crate) fn claim(files: &mut Files<'_>, given: &mut Vec<Given>) -> Vec<Group> {
    let sources = &files.input.files;
    let outputs: Vec<Given> =
        given.extract_if(.., |file| plan::is_output(&sources[file.id.0 as usize].text)).collect();
    let mut groups: Vec<Group> = outputs.iter().filter_map(|file| read_plan(files, file)).collect();
    let own: Vec<Given> = given.extract_if(.., |file| FileKind::of(&file.path).is_some()).collect();
    if own.is_empty() {
        return groups;
    }
    files.host.progress("evaluating Terraform");
    let mut library = Library::new(files);
    let roots =
        iamgate_terraform::roots(&mut library, &Vec::from_iter(own.iter().map(|file| file.path.as_str())));
    for problem in std::mem::take(&mut library.problems) {
        let source = files.input.source(problem.span);
        let cause = match problem.kind {
            ProblemKind::Refused => {
                let message = format!("Terraform cannot load this: {}", problem.message);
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
        let mut ids: Vec<FileId> = root.files.clone();
        ids.extend(root.variables.as_ref().and_then(|file| files.find(file)));
        let bears =
            files.any_bears(&ids) || root.providers.iter().any(|it| bearing::is_google_module(&it.name));
        let gaps: Vec<Gap> =
            root.unread.iter().filter_map(|unread| unread_gap(files, unread, bears)).collect();
        let path = root.variables.as_ref().unwrap_or(&root.folder);
        let (makers, objects): (Vec<_>, Vec<Node>) = root
            .resources
            .iter()
            .filter_map(|it| Some((it.clone(), terraform_objects::made_by(it)?)))
            .unzip();
        let group = Group::new(UnitKind::Terraform, path, objects);
        groups.push(Group {
            bears: bears || gaps.iter().any(|gap| gap.stake == Stake::Bears),
            is_strict: ids.iter().any(|id| named.contains(id)),
            files: ids,
            terraform: Some(Terraform::Root(Arc::new(root), makers)),
            ..group
        });
        files.input.gaps.extend(gaps);
    }
    groups
}

/// The gap that a remote module leaves, or a resource that carries manifests.
fn unread_gap(files: &Files<'_>, unread: &Unread, root_bears: bool) -> Option<Gap> {
    let Place { address, span } = &unread.place;
    let gap = |cause, reason| Gap::new(cause, &files.input.source(*span).path, *span, reason);
    let Some(source) = &unread.module else {
        let bears = unread.texts.iter().any(|text| bearing::bears(text.as_bytes()));
        let reason = "it names a Google identity, and what it deploys is not read";
        return bears.then(|| Gap { subject: address.clone(), ..gap(Cause::NotFollowed, reason) });
    };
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
    let Some(plan) = Plan::read(&document.root?) else {
        files.pass_over(file.id, Reason::TerraformState);
        return None;
    };
    Some(Group {
        bears: true,
        terraform: Some(Terraform::Plan(Arc::new(plan))),
        ..Group::new(UnitKind::Plan, &file.path, [])
    })
}
