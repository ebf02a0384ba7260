//! A folder's files, merged into one module.

use std::sync::Arc;

use iamgate_syntax::{FileId, Span, panics, path};
use rustc_hash::FxHashMap;

use crate::ast::{Attribute, Block};
use crate::value::Val;
use crate::{Files, Problem, ProblemKind, parse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Configuration,
    Variables,
    Lock,
    /// A unit of Terragrunt's, or any other HCL that one may read.
    Terragrunt,
}

impl FileKind {
    pub fn of(file: &str) -> Option<Self> {
        let name = path::name(file);
        match name.strip_suffix(".json").unwrap_or(name).rsplit_once('.')? {
            (".terraform.lock", "hcl") => Some(Self::Lock),
            (_, "tf" | "tofu") => Some(Self::Configuration),
            (_, "tfvars") => Some(Self::Variables),
            (_, "hcl") => Some(Self::Terragrunt),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub blocks: Vec<Block>,
    by_address: FxHashMap<String, usize>,
    /// Some of it could not be read.
    pub partial: bool,
    /// Its files, also those that could not be read.
    pub files: Vec<FileId>,
}

impl Module {
    /// The declaration of `address`. A local is a block with one attribute, `value`.
    pub fn get(&self, address: &str) -> Option<&Block> {
        self.by_address.get(address).map(|&at| &self.blocks[at])
    }

    pub fn all<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }

    /// Adds a file's blocks, and gives those that were already declared.
    pub fn add(&mut self, file: Block, overriding: bool) -> Vec<Block> {
        let mut repeated = Vec::new();
        for block in file.blocks.into_iter().flat_map(split) {
            let alias =
                block.get("alias").and_then(|alias| alias.text()).filter(|_| block.kind == "provider");
            let address = block.address() + alias.unwrap_or_default();
            match self.by_address.get(&address) {
                Some(&at) if overriding && block.kind == "required_version" => {
                    self.blocks
                        .iter_mut()
                        .filter(|other| other.kind == block.kind)
                        .for_each(|other| other.attributes.clear());
                    self.blocks[at] = block;
                }
                Some(&at) if overriding => override_with(&mut self.blocks[at], block),
                Some(_) if matches!(block.kind.as_str(), "resource" | "data" | "module") => {
                    repeated.push(block)
                }
                _ => {
                    self.by_address.entry(address).or_insert(self.blocks.len());
                    self.blocks.push(block);
                }
            }
        }
        repeated
    }
}

/// Makes a block of each local, provider requirement and `required_version`, since each is overridden by itself.
fn split(block: Block) -> Vec<Block> {
    let single = |kind: &str, attribute: &Attribute| Block {
        kind: kind.into(),
        labels: vec![attribute.name.clone()],
        span: attribute.name_span,
        attributes: vec![Attribute { name: "value".into(), ..attribute.clone() }],
        blocks: Vec::new(),
    };
    match block.kind.as_str() {
        "locals" => block.attributes.iter().map(|local| single("local", local)).collect(),
        "terraform" => {
            let providers = block
                .nested("required_providers")
                .flat_map(|all| &all.attributes)
                .map(|one| single("required_provider", one));
            let version = block.attributes.iter().filter(|attribute| attribute.name == "required_version");
            providers
                .chain(version.map(|one| single("required_version", one)))
                .chain(block.nested("encryption").chain(block.nested("backend")).cloned())
                .collect()
        }
        _ => vec![block],
    }
}

fn override_with(base: &mut Block, block: Block) {
    base.attributes.retain(|attribute| block.get(&attribute.name).is_none());
    base.attributes.extend(block.attributes);
    for nested in block.blocks.iter().filter(|nested| nested.kind != "lifecycle") {
        base.blocks.retain(|other| other.name() != nested.name());
    }
    for nested in block.blocks {
        match base.blocks.iter_mut().find(|other| other.kind == "lifecycle" && nested.kind == "lifecycle") {
            Some(lifecycle) => override_with(lifecycle, nested),
            None => base.blocks.push(nested),
        }
    }
}

/// A file of Terragrunt's. Many units read the same ones.
#[derive(Default)]
pub(crate) struct Shared {
    pub content: Block,
    /// Its locals, as a module.
    pub locals: Arc<Module>,
    pub uses_dependencies: bool,
}

impl Shared {
    fn new(content: Block) -> Self {
        let mut locals = Module::default();
        locals.add(Block { blocks: content.nested("locals").cloned().collect(), ..Block::default() }, false);
        Self { locals: Arc::new(locals), uses_dependencies: content.mentions("dependency"), content }
    }
}

/// A file as `read_terragrunt_config` gives it, and what was read for that.
#[derive(Clone)]
pub(crate) struct Reading {
    pub value: Val,
    pub files: Vec<FileId>,
    pub included: Vec<String>,
}

/// Reads each file once.
pub struct Library<'f> {
    pub(crate) files: &'f mut dyn Files,
    modules: FxHashMap<(String, Option<Span>), Option<Arc<Module>>>,
    hcl_files: FxHashMap<String, Option<Arc<Shared>>>,
    /// What `read_terragrunt_config` gives for each file that is the same for every unit.
    pub(crate) configs: FxHashMap<String, Reading>,
    pub problems: Vec<Problem>,
}

impl<'f> Library<'f> {
    pub fn new(files: &'f mut dyn Files) -> Self {
        let (modules, hcl_files, configs, problems) = Default::default();
        Self { files, modules, hcl_files, configs, problems }
    }

    pub(crate) fn problem(&mut self, problem: Problem) {
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    pub(crate) fn gap(&mut self, span: Span, message: String) {
        self.problem(Problem { span, message, kind: ProblemKind::Unreadable });
    }

    pub(crate) fn limit(&mut self, span: Span, message: String) {
        self.problem(Problem { span, message, kind: ProblemKind::Limit });
    }

    pub(crate) fn stopped_at(&mut self, span: Span) {
        self.limit(span, "evaluation reached its limits here, and what is left is taken as unknown".into());
    }

    /// What `work` gives. If it panics, that is a problem at `span`.
    pub(crate) fn isolated<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        panics::caught(|| work(self))
            .map_err(|message| self.problem(Problem { span, message, kind: ProblemKind::Bug }))
            .ok()
    }

    pub(crate) fn read(&mut self, file: &str, fixed: Option<Span>) -> Option<Block> {
        let id = self.files.open(file)?;
        parse::file(id, self.files.source(id), fixed).map_err(|problem| self.problem(problem)).ok()
    }

    pub(crate) fn shared(&mut self, file: &str) -> Option<Arc<Shared>> {
        if !self.hcl_files.contains_key(file) {
            let read = self.read(file, None).map(|content| Arc::new(Shared::new(content)));
            self.hcl_files.insert(file.into(), read);
        }
        self.hcl_files[file].clone()
    }

    /// The module in `folder`. One that was downloaded has all its spans at `fixed`, its call.
    pub(crate) fn module(&mut self, folder: &str, fixed: Option<Span>) -> Option<Arc<Module>> {
        if let Some(known) = self.modules.get(&(folder.into(), fixed)) {
            return known.clone();
        }
        let mut paths = self.files.list(folder);
        let all = paths.clone();
        // OpenTofu reads `x.tofu` in place of `x.tf`.
        let is_replaced = |file: &str| {
            file.rsplit_once(".tf").is_some_and(|(stem, end)| all.contains(&format!("{stem}.tofu{end}")))
        };
        paths.retain(|file| {
            FileKind::of(file) == Some(FileKind::Configuration)
                && !path::name(file).starts_with('.')
                && !is_replaced(file)
        });
        paths.sort_by_key(|file| (is_override(file), file.clone()));
        let mut module = Module::default();
        for file in &paths {
            module.files.extend(self.files.open(file));
            let Some(read) = self.read(file, fixed) else {
                module.partial = true;
                continue;
            };
            for repeated in module.add(read, is_override(file)) {
                self.gap(
                    repeated.span,
                    format!("{} is declared twice; only the first was checked", repeated.address()),
                );
            }
        }
        let module = (!paths.is_empty()).then(|| Arc::new(module));
        self.modules.insert((folder.into(), fixed), module.clone());
        module
    }
}

fn is_override(file: &str) -> bool {
    let stem = path::name(file).trim_end_matches(".json").rsplit_once('.').map_or("", |(stem, _)| stem);
    stem == "override" || stem.ends_with("_override")
}
