//! What a file's path says of it, before it is read.

use std::collections::BTreeSet;

use iamgate_syntax::{FileId, SourceFile, path};

use super::Reason;
use crate::layout::Layout;
use crate::origin::{Given, Origin};

/// Hidden folders whose names start like these hold manifests, and not build output.
const HIDDEN_MANIFESTS: [&str; 8] =
    [".k8s", ".kube", ".deploy", ".kustomize", ".helm", ".argocd", ".gitops", ".flux"];

/// The endings of files that another program turns into manifests.
const TEMPLATES: [&str; 12] = [
    "cue",
    "envsubst",
    "gotmpl",
    "j2",
    "jinja",
    "jinja2",
    "jsonnet",
    "libsonnet",
    "template",
    "tftpl",
    "tmpl",
    "tpl",
];

/// What is left of the files that were handed over, once their paths have been judged.
pub(crate) struct Sorted {
    /// Those that may be manifests, kustomizations or Terraform.
    pub candidates: Vec<Given>,
    /// The definition of each chart that is not inside another.
    pub charts: Vec<Given>,
    /// These are passed over, unless a kustomization, a chart or a module turns out to read them.
    pub set_aside: Vec<(FileId, Reason)>,
}

pub(crate) fn sort(files: &[SourceFile], layout: &dyn Layout, given: Vec<Given>) -> Sorted {
    let folders_of = |is_mark: &dyn Fn(&Given) -> bool| -> BTreeSet<String> {
        given.iter().filter(|file| is_mark(file)).map(|file| path::parent(&file.path).into()).collect()
    };
    let suites = folders_of(&|file| is_policy_test(&files[file.id.0 as usize]));
    let charts = folders_of(&|file| path::name(&file.path) == "Chart.yaml");

    let mut sorted = Sorted { candidates: Vec::new(), charts: Vec::new(), set_aside: Vec::new() };
    for file in given {
        let root = if let Origin::Found { root } = &file.origin { Some(root.as_str()) } else { None };
        let reason = root
            .and_then(|root| of_place(layout, root, &file.path, &suites))
            .or_else(|| is_part_of_chart(&file.path, &charts).then_some(Reason::PartOfChart))
            .or_else(|| root.and(of_name(path::name(&file.path))));
        let Some(reason) = reason else {
            sorted.candidates.push(file);
            continue;
        };
        sorted.set_aside.push((file.id, reason));
        let is_definition = reason == Reason::PartOfChart && path::name(&file.path) == "Chart.yaml";
        if is_definition && !is_part_of_chart(path::parent(&file.path), &charts) {
            sorted.charts.push(file);
        }
    }
    sorted
}

/// Why nothing deploys the file at `file`, which was met under `root`.
fn of_place(layout: &dyn Layout, root: &str, file: &str, suites: &BTreeSet<String>) -> Option<Reason> {
    if layout.excludes(file) {
        return Some(Reason::Excluded);
    }
    let in_suite = || path::ancestors(file).take_while(|&it| it != root).any(|it| suites.contains(it));
    of_folders(path::below(root, file).unwrap_or(file)).or_else(|| in_suite().then_some(Reason::TestData))
}

/// What the names of the folders in `file` say of it.
pub(super) fn of_folders(file: &str) -> Option<Reason> {
    let mut above = "";
    path::parent(file).split('/').find_map(|folder| match (std::mem::replace(&mut above, folder), folder) {
        (_, ".github" | ".gitlab" | ".circleci") => Some(Reason::Workflow),
        (_, "_output" | "_build" | "node_modules") => Some(Reason::BuildOutput),
        (_, "testdata" | "test-data" | "test_data" | "fixtures" | "__fixtures__")
        | (_, "__snapshot__" | "__snapshots__")
        | ("test" | "tests", "data") => Some(Reason::TestData),
        (_, "skeleton" | "scaffold" | "scaffolds" | "starters") => Some(Reason::Scaffold),
        _ if folder.contains("{{") => Some(Reason::Scaffold),
        _ if folder.starts_with('.') && !HIDDEN_MANIFESTS.iter().any(|kept| folder.starts_with(kept)) => {
            Some(Reason::Hidden)
        }
        _ => None,
    })
}

/// Why a file called `name` is not read as a manifest, though it may hold an identity.
pub(crate) fn of_name(name: &str) -> Option<Reason> {
    match name.rsplit_once('.')? {
        ("terragrunt.stack", "hcl") | ("terragrunt.hcl", "json") => Some(Reason::Terragrunt),
        (_, ending) => TEMPLATES.contains(&ending).then_some(Reason::OtherLanguage),
    }
}

/// Why `render` leaves out the file at `inside` of a folder of plain files.
pub(crate) fn of_plain_folder(inside: &str, is_excluded: bool) -> Option<Reason> {
    let name = path::name(inside);
    match name {
        _ if is_excluded => Some(Reason::Excluded),
        _ if inside.split('/').any(|part| part.starts_with('.')) => Some(Reason::Hidden),
        _ if name == "Kptfile" || iamgate_terraform::FileKind::of(name).is_some() => {
            Some(Reason::NotAManifest)
        }
        _ => of_name(name),
    }
}

fn is_part_of_chart(file: &str, charts: &BTreeSet<String>) -> bool {
    let inside =
        path::ancestors(file).filter(|it| charts.contains(*it)).filter_map(|it| path::below(it, file));
    inside.map(|inside| inside.split_once('/').unwrap_or((inside, ""))).any(|(first, rest)| {
        matches!(first, "templates" | "crds" | "files" | "charts" | "ci" | "Chart.yaml")
            || (first.starts_with("values") && rest.is_empty())
    })
}

/// Whether `file` defines tests of admission policies, whose folder holds bad objects on purpose.
fn is_policy_test(file: &SourceFile) -> bool {
    let name = path::name(&file.path);
    name.starts_with("kyverno-test.") || (name.contains("suite") && file.contains("test.gatekeeper.sh/"))
}
