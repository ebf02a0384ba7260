//! Gathers a kustomization's resources and runs its steps, in kustomize's order.

use std::collections::BTreeSet;
use std::sync::Arc;

use iamgate_syntax::{Entry, FileId, Node, SourceFile, Span, path, words};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fields::Config;
use crate::kustomization::{FILE_NAMES, Fields, LISTS, SUPPORTED, UNSUPPORTED, is_remote};
use crate::{Resource, generators, names, transform};

const MAX_DEPTH: usize = 64;
/// The objects of one build. kustomize itself takes half a minute for 4,000.
const MAX_RESOURCES: usize = 100_000;
/// The objects that pass through all the kustomizations of a run, each time that they do.
const MAX_WORK: usize = 2_000_000;
/// What running a kustomization counts for, though it has no objects.
const WORK_OF_A_STEP: usize = 20;

/// Where files come from. It reports their syntax errors itself.
pub trait Loader {
    fn open(&mut self, path: &str) -> Option<FileId>;
    fn source(&self, file: FileId) -> &SourceFile;
    /// The root of each document.
    fn documents(&mut self, file: FileId) -> Vec<Node>;
    /// The Kubernetes objects in a file that should hold nothing else.
    fn objects(&mut self, file: FileId) -> Vec<Node>;
}

#[derive(Clone, Debug, Default)]
pub struct Build {
    pub resources: Vec<Resource>,
    pub problems: Vec<Problem>,
    /// Why the resources may differ from kustomize's.
    pub gaps: Vec<Gap>,
    /// Every file that it read.
    pub files: BTreeSet<FileId>,
    /// Where the values are written that a replacement or a patch copies to another field.
    pub copied: FxHashSet<Span>,
    pub(crate) config: Config,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub kind: ProblemKind,
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProblemKind {
    MissingFile,
    /// A generator's file is missing. Such files often hold secrets and are not committed.
    MissingData,
    /// A patch has nothing to apply to, and kustomize fails.
    UnmatchedPatch,
    /// A patch's `target` selects nothing, and kustomize goes on.
    IdlePatch,
    /// A kustomization has nothing in it, which kustomize refuses.
    Empty,
    /// A kustomization lists itself, or they nest without end.
    Circle,
    Invalid,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    /// A field that is not evaluated here, and where it stands.
    Feature(String, Span),
    /// Something that would have to be fetched, and where it is named.
    Remote(String, Span),
    /// The build was given up at a limit.
    TooLarge,
    /// The deployer adds objects that are not in this build.
    Elsewhere,
}

impl Gap {
    /// Whether both are about the same thing, wherever each is written.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Feature(a, _), Self::Feature(b, _)) | (Self::Remote(a, _), Self::Remote(b, _)) => a == b,
            _ => self == other,
        }
    }
}

pub struct Builder<'l> {
    pub(crate) loader: &'l mut dyn Loader,
    built: FxHashMap<String, Arc<Build>>,
    /// The folders being built, outermost first.
    stack: Vec<String>,
    work: usize,
    /// Folders that some kustomization lists.
    pub listed: FxHashSet<String>,
}

/// One kustomization at work on a build.
pub(crate) struct Step<'s, 'l> {
    pub builder: &'s mut Builder<'l>,
    pub folder: &'s str,
    pub spec: &'s Node,
    pub build: &'s mut Build,
}

impl<'l> Builder<'l> {
    pub fn new(loader: &'l mut dyn Loader) -> Self {
        Self { loader, built: FxHashMap::default(), stack: Vec::new(), work: 0, listed: FxHashSet::default() }
    }

    /// The kustomization file in `folder`.
    pub fn kustomization(&mut self, folder: &str) -> Option<Node> {
        let file = FILE_NAMES.iter().find_map(|name| self.loader.open(&path::join(folder, name)))?;
        Some(
            self.loader
                .documents(file)
                .into_iter()
                .next()
                .unwrap_or_else(|| Node::empty_map(Span::new(file, 0..0))),
        )
    }

    /// What `folder` gives to a kustomization that lists it. [`Builder::finish`] makes that final.
    pub fn accumulate(&mut self, folder: &str) -> Arc<Build> {
        if let Some(build) = self.built.get(folder) {
            return build.clone();
        }
        let mut build = Build::default();
        if let Some(spec) = self.kustomization(folder) {
            self.run(folder, &spec, &mut build);
            let says_nothing =
                |entry: &Entry| entry.value.is_null() || matches!(entry.key.as_str(), "apiVersion" | "kind");
            if spec.is_map() && spec.entries().iter().all(says_nothing) {
                let (span, message) = (spec.span.part(0..0), "this kustomization is empty".into());
                build.problems.push(Problem {
                    kind: ProblemKind::Empty,
                    span,
                    message,
                    help: Some("write `resources: []`".into()),
                });
            }
        }
        self.built.entry(folder.into()).or_insert(Arc::new(build)).clone()
    }

    /// Runs `spec`, a kustomization in `folder`, on what `build` already holds.
    pub fn run(&mut self, folder: &str, spec: &Node, build: &mut Build) {
        self.stack.push(folder.into());
        Step { builder: self, folder, spec, build }.run();
        self.stack.pop();
    }

    /// Adds hashes to generated names, and makes references follow what was renamed.
    pub fn finish(mut build: Build) -> Build {
        build.resources.iter_mut().for_each(generators::add_hash);
        names::follow(&mut build.resources, &build.config);
        let local = |resource: &Resource| {
            resource
                .node
                .str_at(&["metadata", "annotations", "config.kubernetes.io/local-config"])
                .is_some_and(|value| value != "false")
        };
        build.resources.retain(|resource| !local(resource));
        build
    }
}

impl Step<'_, '_> {
    fn run(&mut self) {
        let spec = self.spec;
        self.build.files.insert(spec.span.file);
        self.check_fields();
        if !self.spend(WORK_OF_A_STEP + self.build.resources.len(), spec.span.part(0..0)) {
            return;
        }
        for entry in spec.list("resources").iter().chain(spec.list("bases")) {
            let before = self.build.resources.len();
            self.resource(entry);
            if !self.spend(self.build.resources.len() - before, entry.span) {
                return;
            }
        }
        for entry in spec.list("configurations") {
            for document in self.documents(entry) {
                self.build.config.extend(&document);
            }
        }
        self.generate();
        for entry in spec.list("components") {
            if let Some((folder, component)) = self.subfolder(entry) {
                self.builder.run(&folder, &component, self.build);
            }
        }
        self.strategic_merge_patches();
        self.patches("patches");
        transform::names_and_metadata(spec, self.build);
        self.patches("patchesJson6902");
        transform::replicas_and_images(spec, &mut self.build.resources);
        self.replacements();
    }

    /// Counts `work`, and tells whether the build can go on. Past a limit it is emptied.
    pub fn spend(&mut self, work: usize, span: Span) -> bool {
        self.builder.work += work;
        let message = match self.build.resources.len() {
            _ if self.build.gaps.contains(&Gap::TooLarge) => None,
            objects if objects > MAX_RESOURCES => {
                Some(format!("the build grows past {MAX_RESOURCES} objects here"))
            }
            _ if self.builder.work > MAX_WORK => {
                Some(format!("the kustomizations handle more than {MAX_WORK} objects in all"))
            }
            _ => return true,
        };
        message.into_iter().for_each(|message| _ = self.problem(ProblemKind::Invalid, span, message));
        self.gaps([Gap::TooLarge]);
        self.build.resources = Vec::new();
        false
    }

    fn check_fields(&mut self) {
        let spec = self.spec;
        if !spec.is_map() {
            self.problem(
                ProblemKind::Invalid,
                spec.span,
                format!("a kustomization must be a map, but this is {}", spec.describe()),
            );
        }
        for entry in spec.entries() {
            let among = |names: &[&'static str]| {
                names.iter().copied().find(|name| entry.key.eq_ignore_ascii_case(name))
            };
            let empty = entry.value.is_null() || (entry.value.is_list() && entry.value.items().is_empty());
            if let Some(name) = among(&UNSUPPORTED) {
                let fetches = entry
                    .value
                    .items()
                    .iter()
                    .any(|item| item.get("repo").is_some() || item.as_str().is_some_and(is_remote));
                let gap = if fetches { Gap::Remote } else { Gap::Feature };
                self.gaps((!empty).then(|| gap(name.into(), entry.key_span)));
                // Its files are not manifests of their own.
                for file in entry.value.items().iter().filter_map(Node::as_str) {
                    if self.find(file).is_none() {
                        self.builder.listed.insert(path::join(self.folder, file));
                    }
                }
            } else if among(&SUPPORTED).is_none() {
                let meant = words::closest(&entry.key, SUPPORTED.into_iter().chain(UNSUPPORTED));
                self.problem(
                    ProblemKind::Invalid,
                    entry.key_span,
                    format!("a kustomization has no field `{}`", entry.key),
                )
                .help = meant.map(|meant| format!("did you mean `{meant}`?"));
            } else if among(&LISTS).is_some() && !empty && !entry.value.is_list() {
                self.problem(ProblemKind::Invalid, entry.key_span, format!("`{}` must be a list", entry.key));
            }
        }
    }

    fn resource(&mut self, entry: &Node) {
        let file = entry.as_str().and_then(|name| self.find(name));
        if let Some(file) = file {
            self.build.resources.extend(self.builder.loader.objects(file).into_iter().map(Resource::new));
        } else if let Some((folder, _)) = self.subfolder(entry) {
            let base = self.builder.accumulate(&folder);

            self.build.resources.extend(base.resources.iter().cloned());
            self.build.config.merge(&base.config);
            self.build.files.extend(&base.files);
            self.build.copied.extend(&base.copied);
            self.gaps(base.gaps.iter().cloned());
            let known: FxHashSet<Problem> = self.build.problems.iter().cloned().collect();
            self.build
                .problems
                .extend(base.problems.iter().filter(|problem| !known.contains(problem)).cloned());
        }
    }

    /// The folder that `entry` names, and its kustomization.
    fn subfolder(&mut self, entry: &Node) -> Option<(String, Node)> {
        let folder = path::join(self.folder, self.path(entry)?);
        let Some(spec) = self.builder.kustomization(&folder) else {
            self.missing(entry, "no such file, and no such folder with a kustomization");
            return None;
        };
        if self.builder.stack.contains(&folder) || self.builder.stack.len() >= MAX_DEPTH {
            let why = if self.builder.stack.contains(&folder) {
                "lists itself, directly or through others"
            } else {
                "nests too deeply"
            };
            self.problem(
                ProblemKind::Circle,
                entry.span,
                format!("the kustomization in {} {why}", path::shown(&folder)),
            );
            return None;
        }
        self.builder.listed.insert(folder.clone());
        Some((folder, spec))
    }

    fn path<'n>(&mut self, entry: &'n Node) -> Option<&'n str> {
        if entry.as_str().is_none() && !entry.is_null() {
            self.problem(
                ProblemKind::Invalid,
                entry.span,
                format!("expected a path, but this is {}", entry.describe()),
            );
        }
        entry.as_str()
    }

    /// The file at `name`, from the kustomization's folder.
    pub fn find(&mut self, name: &str) -> Option<FileId> {
        self.builder
            .loader
            .open(&path::join(self.folder, name))
            .inspect(|&file| _ = self.build.files.insert(file))
    }

    pub fn open(&mut self, entry: &Node) -> Option<FileId> {
        let name = self.path(entry)?;
        let file = self.find(name);
        if file.is_none() {
            self.missing(entry, "no such file");
        }
        file
    }

    pub fn documents(&mut self, entry: &Node) -> Vec<Node> {
        self.open(entry).map(|file| self.builder.loader.documents(file)).unwrap_or_default()
    }

    fn missing(&mut self, entry: &Node, why: &str) {
        let name = entry.as_str().unwrap_or_default();
        // A script fills these folders before the build, and they are not committed.
        let mut folders = path::parent(name).split('/');
        let vendored = folders.any(|folder| {
            matches!(folder, "upstream" | "vendor" | "vendored" | "third_party" | "third-party" | "generated")
        });
        if vendored || is_remote(name) || name.contains("${") || name.contains("{{") {
            self.gaps([Gap::Remote(name.into(), entry.span)]);
        } else {
            self.problem(
                ProblemKind::MissingFile,
                entry.span,
                format!("the kustomization lists `{name}`, but there is {why}"),
            );
        }
    }

    /// Whether resources may be missing, so that a patch's failing to match proves nothing.
    pub fn is_partial(&self) -> bool {
        !self.build.gaps.is_empty()
            || self.build.problems.iter().any(|problem| problem.kind == ProblemKind::MissingFile)
    }

    fn gaps(&mut self, gaps: impl IntoIterator<Item = Gap>) {
        for gap in gaps {
            if !self.build.gaps.iter().any(|known| known.is_like(&gap)) {
                self.build.gaps.push(gap);
            }
        }
    }

    pub fn problem(&mut self, kind: ProblemKind, span: Span, message: String) -> &mut Problem {
        let at = self.build.problems.len();
        self.build.problems.push(Problem { kind, span, message, help: None });
        &mut self.build.problems[at]
    }
}
