//! Evaluates every run, each after those whose outputs it takes.

use std::collections::BTreeMap;

use iamgate_syntax::{FileId, Span, path};

use crate::ast::Block;
use crate::eval::{Evaluator, Given, Outside, State, Workspace};
use crate::module::Library;
use crate::root::{self, Root};
use crate::runs::{self, Choice, Run, RunKind};
use crate::terragrunt::{self, Config, Source, UNIT_FILE};
use crate::tree::Tree;
use crate::value::Val;
use crate::{Files, Kind, requirements};

/// The roots and the Terragrunt units among `files`, once for each way in which they are run.
pub fn roots(library: &mut Library<'_>, files: &[&str], choices: &[Choice]) -> Vec<Root> {
    let runs = runs::find(library, files, choices);
    let mut progress = vec![Progress::Waiting; runs.len()];
    let (mut roots, mut pending) = (BTreeMap::new(), Vec::from_iter((0..runs.len()).rev()));
    let shares_outputs = runs.iter().any(|run| match &run.kind {
        RunKind::Root { tree, .. } => tree
            .nodes
            .iter()
            .flat_map(|it| it.module.all("data"))
            .any(|it| it.label(0) == "terraform_remote_state"),
        RunKind::Unit(..) => true,
    });
    while let Some(at) = pending.pop() {
        if matches!(progress[at], Progress::Done(_)) {
            continue;
        }
        progress[at] = Progress::Started;
        let (run, mut wanted) = (&runs[at], Vec::new());
        let result = library.isolated(run.span(), |library| {
            Attempt { library, run, runs: &runs, progress: &progress, wanted: &mut wanted, shares_outputs }
                .evaluate()
        });
        if wanted.is_empty() {
            let (root, outputs) = result.flatten().unzip();
            roots.extend(root.map(|root| (at, root)));
            progress[at] = Progress::Done(outputs.flatten());
        } else {
            pending.push(at);
            pending.append(&mut wanted);
        }
    }
    roots.into_values().collect()
}

#[derive(Clone)]
enum Progress {
    Waiting,
    /// It waits for others. If one of those asks for it in turn, its outputs are unknown there.
    Started,
    Done(Option<Val>),
}

/// One evaluation of a run. It is tried again if it turns out to want the outputs of others.
struct Attempt<'a, 'f> {
    library: &'a mut Library<'f>,
    run: &'a Run,
    runs: &'a [Run],
    progress: &'a [Progress],
    wanted: &'a mut Vec<usize>,
    shares_outputs: bool,
}

impl Outside for Attempt<'_, '_> {
    fn files(&mut self) -> &mut dyn Files {
        self.library.files
    }

    fn outputs(&mut self, state: &State) -> Option<Val> {
        let is_in_workspace = |run: &Run| match (&run.workspace, &state.workspace) {
            (Workspace::Named(name), Some(wanted)) => name == wanted,
            (own, None) => *own == self.run.workspace || *own == Workspace::Unknown,
            _ => true,
        };
        let keeps_it =
            |run: &Run| run.state.as_ref().is_some_and(|own| own.may_be(state)) && is_in_workspace(run);
        let mut found = Vec::from_iter((0..self.runs.len()).filter(|&at| keeps_it(&self.runs[at])));
        if found.iter().any(|&at| matches!(self.runs[at].workspace, Workspace::Named(_))) {
            found.retain(|&at| self.runs[at].workspace != Workspace::Other);
        }
        // Roots that are run for the same environments call their variable files alike.
        if found.len() > 1 {
            let name = |run: &Run| run.variables.as_deref().map(|file| path::name(file).to_owned());
            found.retain(|&at| name(&self.runs[at]) == name(self.run));
        }
        let [only] = found[..] else { return None };
        self.outputs_of(only)
    }
}

impl Attempt<'_, '_> {
    fn outputs_of(&mut self, run: usize) -> Option<Val> {
        match &self.progress[run] {
            Progress::Done(outputs) => return outputs.clone(),
            Progress::Waiting => self.wanted.push(run),
            Progress::Started => {}
        }
        None
    }

    fn evaluate(mut self) -> Option<(Root, Option<Val>)> {
        let run = self.run;
        let given = Given {
            identity: format!("{} {:?} {:?}", run.folder, run.variables, run.label),
            workspace: run.workspace.clone(),
            folders: vec![run.folder.clone()],
            ..Given::default()
        };
        match &run.kind {
            RunKind::Root { tree, inputs, is_first } => {
                Some(self.of_tree(tree, &Given { inputs: inputs.clone(), ..given }, *is_first, false))
            }
            RunKind::Unit(first, read) => self.of_unit(given, first, read),
        }
    }

    fn of_unit(&mut self, mut given: Given, first: &Config, read: &[FileId]) -> Option<(Root, Option<Val>)> {
        let (folder, mut outputs) = (&self.run.folder, BTreeMap::new());
        for (label, other) in &first.dependencies {
            let is_it = |run: &Run| {
                other
                    .as_ref()
                    .is_some_and(|it| it.trim_end_matches(UNIT_FILE).trim_end_matches('/') == run.folder)
            };
            let known = self.runs.iter().position(is_it).and_then(|at| self.outputs_of(at));
            let unknown = || Val::unknown(&format!("dependency.{label}.outputs"), first.span);
            outputs.insert(label.clone(), known.unwrap_or_else(unknown));
        }
        self.wanted.is_empty().then_some(())?;
        let mut reader = terragrunt::Reader::new(self.library, folder, &outputs);
        let again =
            if outputs.is_empty() { None } else { Some(reader.read(&path::join(folder, UNIT_FILE))?) };
        let (config, files) = again.as_ref().map_or((first, read.to_vec()), |again| (again, reader.files));
        if config.inputs.entries().is_none() {
            self.library.gap(config.span, "which inputs this unit has cannot be worked out".into());
        }
        let tree = config.tree(self.library, folder)?;
        let home = tree.nodes[0].folder.clone()?;
        // Inputs are environment variables, which every variable file beats.
        let mut variable_files = Vec::from_iter(
            [&home, folder].into_iter().flat_map(|it| runs::automatic_files(self.library, it)),
        );
        variable_files.extend(config.variable_files.iter().cloned());
        given.inputs.attributes =
            runs::values_in(self.library, &variable_files).into_iter().chain(config.inputs()).collect();
        given.has_all_inputs = config.inputs.entries().is_some();
        given.folders.insert(0, home);
        let (mut root, outputs) =
            self.of_tree(&tree, &given, true, matches!(config.source(folder), Source::Remote(..)));
        root.files.extend(files);
        Some((root, outputs))
    }

    /// If the root `is_wrapper`, its outputs are those of its only call.
    fn of_tree(
        &mut self,
        tree: &Tree,
        given: &Given,
        is_first: bool,
        is_wrapper: bool,
    ) -> (Root, Option<Val>) {
        let (run, shares_outputs) = (self.run, self.shares_outputs);
        let mut evaluator = Evaluator::new(tree, given, self);
        let (mut root, stopped) = (root::evaluate(&mut evaluator), evaluator.stopped);
        let outputs = shares_outputs.then(|| match is_wrapper {
            true => evaluator.outputs_of_call(run.span()),
            false => evaluator.outputs(run.span()),
        });
        stopped.inspect(|&span| self.library.stopped_at(span));
        (root.folder, root.variables, root.label) =
            (run.folder.clone(), run.variables.clone(), run.label.clone());
        root.files.extend(&run.files);
        root.folders.clone_from(&given.folders);
        if is_first {
            let lock = self.library.read(&path::join(&run.folder, ".terraform.lock.hcl"), None);
            root.providers = requirements::collect(tree, lock.as_ref());
            root.unknown_inputs.clone_from(&tree.unknown_inputs);
            let blocks =
                tree.nodes.iter().filter(|node| node.fixed.is_none()).flat_map(|node| &node.module.blocks);
            let is_other = |block: &&Block| {
                matches!(block.kind.as_str(), "data" | "module")
                    || (block.kind == "resource" && Kind::of(block.label(0)).is_none())
            };
            root.others = blocks.filter(is_other).count();
        }
        (root, outputs)
    }
}

impl Run {
    /// The start of its first file.
    fn span(&self) -> Span {
        let own = if let RunKind::Root { tree, .. } = &self.kind {
            tree.nodes[0].module.files.first()
        } else {
            None
        };
        Span::new(own.or(self.files.first()).copied().unwrap_or_default(), 0..0)
    }
}
