//! A build, and what every step of it can do: open files, count work and report problems.

use std::collections::BTreeSet;
use std::sync::Arc;

use iamgate_syntax::{FileId, Node, SourceFile, Span, Str, path};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Resource;
use crate::fields::Config;
use crate::kustomization::{FILE_NAMES, is_remote};

/// The objects of one build. kustomize itself takes half a minute for 4,000.
const MAX_RESOURCES: usize = 100_000;
/// The objects that pass through all the kustomizations of a run, each time that they do.
const MAX_WORK: usize = 2_000_000;

/// Where files come from. It reports their syntax errors itself.
pub trait Loader {
    fn open(&mut self, path: &str) -> Option<FileId>;
    fn source(&self, file: FileId) -> &SourceFile;
    /// The root of each document.
    fn documents(&mut self, file: FileId) -> Vec<Node>;
    /// The Kubernetes objects in a file that should hold nothing else.
    fn objects(&mut self, file: FileId) -> Vec<Node>;
    /// What is known of the objects of a remote chart, for an item of `helmCharts` in `folder`'s `kustomization`.
    fn remote_chart(&mut self, _folder: &str, _kustomization: &Node, _item: &Node) -> Vec<Node> {
        Vec::new()
    }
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
    pub(crate) vars: Vec<Arc<Var>>,
}

/// The object that it is read from has its name among its own `vars`.
#[derive(Clone, Debug)]
pub(crate) struct Var {
    pub name: Str,
    pub span: Span,
    pub field: String,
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
    /// A remote chart, of which only what its values show is known, and where it is named.
    Chart(Span),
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
    pub(crate) built: FxHashMap<String, Arc<Build>>,
    /// The folders being built, outermost first.
    pub(crate) stack: Vec<String>,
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
}

impl Step<'_, '_> {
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

    pub fn path<'n>(&mut self, entry: &'n Node) -> Option<&'n str> {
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

    pub fn missing(&mut self, entry: &Node, why: &str) {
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

    pub fn gaps(&mut self, gaps: impl IntoIterator<Item = Gap>) {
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
