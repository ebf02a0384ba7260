//! Finds the roots, and each way in which one is run: with a variable file, in a workspace, or by a Terragrunt unit.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use iamgate_syntax::{FileId, Span, path};

use crate::Files;
use crate::ast::{Attribute, Block, Form, Reference};
use crate::eval::{Evaluator, Given, Names, Outside, State, Workspace};
use crate::module::{FileKind, Library};
use crate::terragrunt::{self, Config, Source, UNIT_FILE};
use crate::tree::Tree;
use crate::value::Val;

const MOST_VARIABLE_FILES: usize = 32;
const MOST_WORKSPACES: usize = 32;

/// A way to run roots that the user has stated.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// With none, it is for every root.
    pub folder: Option<String>,
    /// Later ones win.
    pub variable_files: Vec<String>,
    pub workspace: Option<String>,
}

pub(crate) struct Run {
    pub folder: String,
    /// The variable file in or below the folder that it is known by.
    pub variables: Option<String>,
    /// What else tells it from the root's other runs.
    pub label: Option<String>,
    pub workspace: Workspace,
    /// Where it keeps its state.
    pub state: Option<State>,
    /// Besides those of its modules.
    pub files: Vec<FileId>,
    pub kind: RunKind,
}

pub(crate) enum RunKind {
    /// What no variable can change is said only of a root's first run.
    Root { tree: Rc<Tree>, inputs: Block, is_first: bool },
    /// With what it says before the outputs of its dependencies are known, and the files that this took.
    Unit(Box<Config>, Vec<FileId>),
}

/// The runs of the roots and units among `files`.
pub(crate) fn find(library: &mut Library<'_>, files: &[&str], choices: &[Choice]) -> Vec<Run> {
    let (mut runs, mut reached) = (Vec::new(), BTreeSet::new());
    units(library, files, &mut runs, &mut reached);
    let of_kind = |kind| files.iter().copied().filter(move |file| FileKind::of(file) == Some(kind));
    let folders: BTreeSet<&str> = of_kind(FileKind::Configuration).map(path::parent).collect();
    let mut called = BTreeSet::new();
    for folder in &folders {
        let module = library.module(folder, None);
        let calls = module.iter().flat_map(|module| module.all("module"));
        let sources = calls.filter_map(|call| call.get("source")?.text());
        called.extend(
            sources.filter(|source| source.starts_with('.')).map(|source| path::join(folder, source)),
        );
    }
    // Modules that only call each other have no root, so the first of them is taken for one.
    let (inner, outer): (Vec<&str>, Vec<&str>) = folders.iter().partition(|&&folder| called.contains(folder));
    let owners = Vec::from_iter(
        of_kind(FileKind::Variables)
            .filter_map(|file| Some((file, owner_of(library, file, &folders, &outer)?))),
    );
    for folder in outer.into_iter().chain(inner) {
        let is_listed = choices.iter().any(|choice| choice.folder.as_deref() == Some(folder));
        let Some(tree) =
            (is_listed || !reached.contains(folder)).then(|| Tree::load(library, folder)).flatten()
        else {
            continue;
        };
        reached.extend(tree.nodes.iter().filter_map(|node| node.folder.clone()));
        let own = owners.iter().filter(|(_, owner)| *owner == folder).map(|(file, _)| *file).collect();
        let first_file = tree.nodes[0].module.files.first().copied().unwrap_or_default();
        let root = Root { folder, tree: Rc::new(tree), span: Span::new(first_file, 0..0) };
        runs.extend(
            library.isolated(root.span, |library| root.runs(library, own, choices)).into_iter().flatten(),
        );
    }
    runs
}

/// The folder whose root is run with a variable file: the nearest above it, unless the file has variables that only a
/// root further down declares. `None` if Terraform loads it by itself.
fn owner_of<'f>(
    library: &mut Library<'_>,
    file: &str,
    folders: &BTreeSet<&'f str>,
    roots: &[&'f str],
) -> Option<&'f str> {
    let nearest = *path::ancestors(file).find_map(|above| folders.get(above))?;
    if path::parent(file) == nearest && is_automatic(file) {
        return None;
    }
    let below = Vec::from_iter(
        roots.iter().copied().filter(|root| path::below(nearest, root).is_some_and(|rest| !rest.is_empty())),
    );
    let values = if below.is_empty() { Vec::new() } else { values_in(library, &[file.into()]) };
    let mut declared = |folder: &str| {
        let module = library.module(folder, None);
        values
            .iter()
            .filter(|it| {
                module.as_ref().is_some_and(|module| module.get(&format!("var.{}", it.name)).is_some())
            })
            .count()
    };
    let own = declared(nearest);
    let fits =
        below.into_iter().map(|root| (declared(root), path::name(file).contains(path::name(root)), root));
    Some(
        fits.max()
            .filter(|(count, is_named, _)| *count > own || (*count == own && *is_named))
            .map_or(nearest, |best| best.2),
    )
}

/// Adds a run for each `terragrunt.hcl` that no other includes. The modules that they run are `reached`.
fn units(library: &mut Library<'_>, files: &[&str], runs: &mut Vec<Run>, reached: &mut BTreeSet<String>) {
    let (mut included, no_outputs) = (BTreeSet::new(), BTreeMap::new());
    let mut units = Vec::from_iter(files.iter().copied().filter(|file| path::name(file) == UNIT_FILE));
    // A file that others include makes sense only as part of them, and lies above them.
    units.sort_by_key(|file| std::cmp::Reverse(file.matches('/').count()));
    for file in units {
        let (folder, Some(id)) = (path::parent(file), library.files.open(file)) else { continue };
        if included.contains(file) {
            continue;
        }
        let config = library.isolated(Span::new(id, 0..0), |library| {
            let mut reader = terragrunt::Reader::new(library, folder, &no_outputs);
            let config = reader.read(file)?;
            included.extend(reader.included);
            Some((config, reader.files))
        });
        let Some((config, read)) = config.flatten() else { continue };
        let home =
            if let Source::Folder(home) = config.source(folder) { Tree::load(library, &home) } else { None };
        reached.extend(
            home.into_iter()
                .flat_map(|tree| tree.nodes)
                .filter_map(|node| node.folder)
                .chain([folder.into()]),
        );
        let state = config
            .remote_state
            .as_ref()
            .and_then(|it| State::new(&it.get("backend")?.text()?, it.get("config")?, folder));
        let (workspace, kind) = (Workspace::Named("default".into()), RunKind::Unit(Box::new(config), read));
        runs.push(Run {
            folder: folder.into(),
            variables: None,
            label: None,
            workspace,
            state,
            files: vec![id],
            kind,
        });
    }
    runs.retain(|run| !included.contains(&path::join(&run.folder, UNIT_FILE)));
}

fn is_automatic(file: &str) -> bool {
    let name = path::name(file).trim_end_matches(".json");
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

/// The variable files in `folder` that Terraform loads by itself. Later ones win.
pub(crate) fn automatic_files(library: &mut Library<'_>, folder: &str) -> Vec<String> {
    let mut automatic = library.files.list(folder);
    automatic.retain(|file| is_automatic(file));
    automatic.sort_by_key(|file| (file.contains(".auto."), file.clone()));
    automatic
}

/// What `files` set, with the last file's values first.
pub(crate) fn values_in(library: &mut Library<'_>, files: &[String]) -> Vec<Attribute> {
    files.iter().rev().filter_map(|file| library.read(file, None)).flat_map(|file| file.attributes).collect()
}

/// For an evaluation that is only after names.
struct FilesOnly<'a>(&'a mut dyn Files);

impl Outside for FilesOnly<'_> {
    fn files(&mut self) -> &mut dyn Files {
        self.0
    }

    fn outputs(&mut self, _state: &State) -> Option<Val> {
        None
    }
}

struct Root<'a> {
    folder: &'a str,
    tree: Rc<Tree>,
    span: Span,
}

impl Root<'_> {
    /// `own` are the variable files in and below its folder. A choice for every root wins over one for this.
    fn runs(&self, library: &mut Library<'_>, own: Vec<&str>, choices: &[Choice]) -> Vec<Run> {
        let general = choices.iter().find(|it| it.folder.is_none()).cloned().unwrap_or_default();
        let mut chosen =
            Vec::from_iter(choices.iter().filter(|it| it.folder.as_deref() == Some(self.folder)).cloned());
        if general.variable_files.iter().any(|file| self.takes(library, file)) {
            chosen = vec![general.clone()];
        } else if chosen.is_empty() {
            chosen = self.by_variable_file(library, own);
        }
        let automatic = automatic_files(library, self.folder);
        let (mut runs, state) = (Vec::<Run>::new(), self.state(library));
        for choice in &chosen {
            for missing in choice
                .variable_files
                .iter()
                .filter(|file| library.files.peek(file).is_none())
                .collect::<Vec<_>>()
            {
                library.gap(self.span, format!("its variable file {missing} is not in the repository"));
            }
            let all = [&automatic[..], &choice.variable_files].concat();
            let inputs = Block { attributes: values_in(library, &all), ..Block::default() };
            let last = choice.variable_files.last();
            let variables = last
                .filter(|file| path::below(self.folder, file).is_some() && choice.variable_files.len() == 1);
            let workspaces = match general.workspace.as_ref().or(choice.workspace.as_ref()) {
                Some(name) => vec![Workspace::Named(name.clone())],
                None => self.workspaces(library, &inputs, last),
            };
            for workspace in workspaces {
                let named = choice.variable_files.iter().filter(|_| variables.is_none());
                let mut words = Vec::from_iter(named.map(|file| path::relative(self.folder, file)));
                match &workspace {
                    Workspace::Named(name) => words.push(format!("workspace {name}")),
                    Workspace::Other => words.push("any other workspace".into()),
                    Workspace::Unknown => {}
                }
                runs.push(Run {
                    folder: self.folder.into(),
                    variables: variables.cloned(),
                    label: (!words.is_empty()).then(|| words.join(", ")),
                    workspace,
                    state: state.clone(),
                    files: all.iter().filter_map(|file| library.files.peek(file)).collect(),
                    kind: RunKind::Root {
                        tree: self.tree.clone(),
                        inputs: inputs.clone(),
                        is_first: runs.is_empty(),
                    },
                });
            }
        }
        runs
    }

    /// Whether a variable file sets any of its variables.
    fn takes(&self, library: &mut Library<'_>, file: &str) -> bool {
        let is_declared =
            |input: &Attribute| self.tree.nodes[0].module.get(&format!("var.{}", input.name)).is_some();
        library.read(file, None).is_some_and(|file| file.attributes.iter().any(is_declared))
    }

    fn by_variable_file(&self, library: &mut Library<'_>, mut files: Vec<&str>) -> Vec<Choice> {
        // A sample holds values that are meant to be replaced.
        let is_sample =
            |file: &str| ["example", "sample", "template"].iter().any(|word| path::name(file).contains(word));
        files.retain(|file| !is_sample(file) && self.takes(library, file));
        for surplus in files.split_off(files.len().min(MOST_VARIABLE_FILES)) {
            let span = values_in(library, &[surplus.into()]).first().map_or(self.span, |it| it.name_span);
            library.limit(
                span,
                format!("a root is evaluated with at most {MOST_VARIABLE_FILES} variable files"),
            );
        }
        let choices =
            files.iter().map(|&file| Choice { variable_files: vec![file.into()], ..Choice::default() });
        choices.chain(files.is_empty().then(Choice::default)).collect()
    }

    /// The workspaces that the code names. A variable file that is called after one of them is for that one alone.
    fn workspaces(&self, library: &mut Library<'_>, inputs: &Block, file: Option<&String>) -> Vec<Workspace> {
        let mut blocks = self.tree.nodes.iter().flat_map(|node| &node.module.blocks);
        let is_workspace = |it: &Reference| it.address == "terraform.workspace";
        if !blocks.any(|block| block.mentions("terraform") && block.references().iter().any(is_workspace)) {
            return vec![Workspace::Unknown];
        }
        let given = Given { inputs: inputs.clone(), folders: vec![self.folder.into()], ..Given::default() };
        let mut files = FilesOnly(library.files);
        let mut evaluator = Evaluator::new(&self.tree, &given, &mut files);
        evaluator.locals(self.span);
        crate::root::evaluate(&mut evaluator);
        let mentions = evaluator.mentions;
        let is_closed = !mentions.indexed.is_empty();
        let names = if is_closed { mentions.indexed } else { mentions.compared };
        let stem = file.and_then(|file| path::name(file).split('.').next());
        if let Some(name) = stem.filter(|stem| names.contains(*stem)) {
            return vec![Workspace::Named(name.into())];
        }
        if names.len() > MOST_WORKSPACES {
            library.limit(self.span, format!("a root is evaluated in at most {MOST_WORKSPACES} workspaces"));
        }
        let rest = if names.is_empty() {
            Some(Workspace::Unknown)
        } else {
            (!is_closed).then_some(Workspace::Other)
        };
        names.into_iter().take(MOST_WORKSPACES).map(Workspace::Named).chain(rest).collect()
    }

    fn state(&self, library: &mut Library<'_>) -> Option<State> {
        let Some(backend) = self.tree.nodes[0].module.all("backend").next() else {
            return State::new("local", &Val::object([], self.span), self.folder);
        };
        // A backend takes no variables.
        let is_literal = |it: &Attribute| matches!(it.value.form, Form::Text(..));
        let backend = Block {
            attributes: backend.attributes.iter().filter(|it| is_literal(it)).cloned().collect(),
            ..backend.clone()
        };
        let (tree, given) = (Tree::of_one(Default::default(), self.folder), Given::default());
        let settings =
            Evaluator::new(&tree, &given, &mut FilesOnly(library.files)).body(&backend, 0, &Names::new());
        State::new(backend.label(0), &settings, self.folder)
    }
}
