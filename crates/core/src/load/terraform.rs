//! Terraform's roots and plans.

use iamgate_syntax::{Dialect, FileId, Node, SourceFile, Span};
use iamgate_terraform::plan::{self, Plan};
use iamgate_terraform::{FileKind, Kind, Library, Resource, Val};

use super::files::Files;
use super::units::{Given, Group};
use super::{Fault, FaultKind, UnitKind};
use crate::graph::ACCOUNT_ANNOTATION;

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
pub(super) fn claim(files: &mut Files<'_>, given: &mut Vec<Given>) -> Vec<Group> {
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
    let (problems, unfollowed) =
        (std::mem::take(&mut library.problems), std::mem::take(&mut library.unfollowed));
    files.input.unfollowed = unfollowed;
    for problem in problems {
        let source = files.input.source(problem.span);
        let (path, line) = (source.path.clone(), source.line_of(problem.span.start));
        match problem.is_fault {
            true => files.input.faults.push(Fault::new(
                FaultKind::Invalid,
                problem.span,
                format!("Terraform cannot load this: {}", problem.message),
            )),
            false => files.unchecked(&path, format!("line {line}: {}", problem.message)),
        }
    }
    for file in own.iter().filter(|file| !files.input.used.contains(&file.id)).collect::<Vec<_>>() {
        files.pass_over(file.id, "no Terraform root reads it");
    }
    for root in roots {
        let path = root.variables.as_ref().unwrap_or(&root.folder);
        let group =
            Group::new(UnitKind::Terraform, path, root.resources.iter().map(|resource| object(resource)));
        groups.push(Group { terraform: root.resources.clone(), others: root.others, ..group });
        files.input.roots.push(root);
    }
    groups
}

fn read_plan(files: &mut Files<'_>, file: &Given) -> Option<Group> {
    let document = iamgate_syntax::read(file.id, &files.input.files[file.id.0 as usize], Dialect::Kubectl)
        .into_iter()
        .next()?;
    if let Some(problem) = document.problems.first() {
        // The reader's own message could quote a value.
        files.input.faults.push(Fault::new(
            FaultKind::Invalid,
            problem.span,
            "this Terraform plan is not valid JSON, or is cut short",
        ));
        return None;
    }
    let Some(plan) = Plan::read(&document.root?) else {
        files.pass_over(file.id, "Terraform state; check a plan, or the configuration");
        return None;
    };
    let group = Group { others: plan.changes, ..Group::new(UnitKind::Plan, &file.path, []) };
    files.input.plans.push(plan);
    Some(group)
}

/// A ServiceAccount is the same object whatever makes it. Any other resource gets only a type and a name.
fn object(resource: &Resource) -> Node {
    let span = resource.place.span;
    let text = |text: &str| Node::derived(text, span);
    let arguments = &resource.arguments;
    let Some(metadata) = service_account(resource) else {
        // Roots with the same address in them are copies of one another only if it is about the same thing.
        let telling = ["account_id", "service_account_id", "role", "member"]
            .into_iter()
            .filter_map(|name| arguments.get(name));
        let name = telling
            .chain([&resource.project])
            .fold(resource.place.address.clone(), |name, value| format!("{name} {}", value.value()));
        return map(
            [
                ("apiVersion", text("terraform/v1")),
                ("kind", text(&resource.resource_type)),
                ("metadata", map([("name", text(&name))], span)),
            ],
            span,
        );
    };
    map([("apiVersion", text("v1")), ("kind", text("ServiceAccount")), ("metadata", metadata)], span)
}

fn service_account(resource: &Resource) -> Option<Node> {
    let (arguments, span) = (&resource.arguments, resource.place.span);
    let metadata = arguments.block("metadata")?;
    let annotations = match resource.kind {
        Kind::KubernetesAccount => metadata.get("annotations"),
        Kind::Annotations if arguments.get("kind")?.text()? == "ServiceAccount" => {
            arguments.get("annotations")
        }
        _ => return None,
    };
    let node = |value: &Val| value.value().to_node();
    let entries: Vec<(&str, Node)> = match annotations.map(|all| (all, all.entries())) {
        None => Vec::new(),
        Some((_, Some(entries))) => entries
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.as_str(), node(value)))
            .collect(),
        // They may hold the one that matters.
        Some((unknown, None)) => vec![(ACCOUNT_ANNOTATION, node(unknown))],
    };
    let name = metadata
        .get("name")
        .map(node)
        .or(resource.resource_type.contains("default").then(|| Node::derived("default", span)))?;
    let namespace = metadata.get("namespace").map_or_else(|| Node::derived("default", span), node);
    Some(map([("name", name), ("namespace", namespace), ("annotations", map(entries, span))], span))
}

fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Node)>, span: Span) -> Node {
    let mut map = Node::empty_map(span);
    entries.into_iter().for_each(|(key, value)| map.set(key, value.span, value));
    map
}
