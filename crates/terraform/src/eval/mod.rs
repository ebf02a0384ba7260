//! Evaluates a root lazily: each name when it is first needed, and once.

mod attributes;
mod collections;
mod destinations;
mod expr;
mod files;
mod format;
mod functions;
mod instances;
mod outputs;
mod patterns;
mod providers;
mod strings;
mod tables;
mod variables;
mod workspaces;

use iamgate_syntax::{FileId, Span, Str};
use rustc_hash::FxHashMap;

pub use self::destinations::Destination;
pub use self::files::{absolute, resolve};
pub use self::outputs::State;
pub use self::workspaces::{Mentions, Workspace};
use crate::ast::Block;
use crate::tree::Tree;
use crate::value::Val;
use crate::{Files, Place};

/// Past these, values are unknown and the root is listed as partly checked.
const FUEL: usize = 20_000_000;
const DEEPEST: usize = 160;

/// The names that `for`, `count`, `for_each` and `dynamic` bring. Later ones hide earlier.
pub type Names = Vec<(Str, Val)>;

/// The name that `for_each` brings.
fn each(key: &Val, value: Val, span: Span) -> Names {
    vec![("each".into(), Val::map([("key".into(), key.clone()), ("value".into(), value)], span))]
}

/// An instance of a module.
pub struct Scope {
    pub node: usize,
    /// Such as `module.a["x"].`.
    pub prefix: String,
    pub caller: Option<(usize, Names)>,
    certain: bool,
}

/// An instance of a resource or a data source.
pub struct Instance<'t> {
    pub scope: usize,
    pub block: &'t Block,
    pub address: String,
    pub names: Names,
    /// No unknown `count`, `for_each` or `enabled` decides whether it exists.
    pub certain: bool,
}

/// What a root is evaluated with.
#[derive(Clone, Default)]
pub struct Given {
    /// Tells this evaluation from all others, in every revision.
    pub identity: String,
    /// Values for the root's variables. The first for a name wins.
    pub inputs: Block,
    /// No other value is given, so a variable's default counts even if it is empty.
    pub has_all_inputs: bool,
    pub workspace: Workspace,
    /// Where a relative path starts: the first of these in which it leads to a file.
    pub folders: Vec<String>,
    /// Names that every expression sees.
    pub globals: Names,
}

/// What lies beyond the root's modules.
pub trait Outside {
    fn files(&mut self) -> &mut dyn Files;

    /// The outputs of the root that keeps `state`.
    fn outputs(&mut self, state: &State) -> Option<Val>;

    /// A function that only this host of the language has.
    fn call(&mut self, _name: &str, _arguments: &[Val], _span: Span) -> Option<Val> {
        None
    }
}

/// An attribute that a resource gets only when it is made.
#[derive(Clone, Debug)]
pub struct Computed {
    /// The resource, and where the attribute is read.
    pub place: Place,
    pub attribute: String,
    /// Newer providers work it out while they plan.
    pub is_email: bool,
}

pub struct Evaluator<'t> {
    pub tree: &'t Tree,
    given: &'t Given,
    outside: &'t mut dyn Outside,
    /// The files that functions have read.
    pub data_files: Vec<FileId>,
    pub mentions: Mentions,
    computed: Vec<Computed>,
    /// Each `for_each` of an identity resource whose keys hold such an attribute.
    pub late_keys: Vec<(Place, Computed)>,
    pub scopes: Vec<Scope>,
    pub instances: Vec<Instance<'t>>,
    /// The calls of modules that could not be read.
    pub unread_calls: Vec<Instance<'t>>,
    /// `None` while it is being worked out.
    known: FxHashMap<(usize, String), Option<Val>>,
    fuel: usize,
    depth: usize,
    /// Where a limit was first reached.
    pub stopped: Option<Span>,
}

impl<'t> Evaluator<'t> {
    /// Makes every instance of every module and resource.
    pub fn new(tree: &'t Tree, given: &'t Given, outside: &'t mut dyn Outside) -> Self {
        let root = Scope { node: 0, prefix: String::new(), caller: None, certain: true };
        let mut this = Self {
            tree,
            given,
            outside,
            data_files: Vec::new(),
            mentions: Mentions::default(),
            computed: Vec::new(),
            late_keys: Vec::new(),
            scopes: vec![root],
            instances: Vec::new(),
            unread_calls: Vec::new(),
            known: FxHashMap::default(),
            fuel: FUEL,
            depth: 0,
            stopped: None,
        };
        let mut at = 0;
        while let Some(node) = this.scopes.get(at).map(|scope| scope.node) {
            for block in tree.nodes[node]
                .module
                .blocks
                .iter()
                .filter(|block| matches!(block.kind.as_str(), "resource" | "module"))
            {
                this.named(at, &block.address(), block.span);
            }
            at += 1;
        }
        this
    }

    /// Takes `cost` from the fuel, and tells whether work may go on.
    fn afford(&mut self, cost: usize, span: Span) -> bool {
        self.fuel = self.fuel.saturating_sub(cost);
        let fits = self.fuel > 0 && self.depth < DEEPEST;
        self.stopped = self.stopped.or((!fits).then_some(span));
        fits
    }

    /// Works out a value once. In a cycle it is unknown.
    fn once(
        &mut self,
        scope: usize,
        key: &str,
        span: Span,
        work: impl FnOnce(&mut Self) -> Option<Val>,
    ) -> Val {
        let unknown = |this: &Self| Val::unknown(&format!("{}{key}", this.scopes[scope].prefix), span);
        if let Some(known) = self.known.get(&(scope, key.into())) {
            return known.clone().unwrap_or_else(|| unknown(self));
        }
        self.known.insert((scope, key.into()), None);
        let value = work(self).unwrap_or_else(|| unknown(self));
        self.known.insert((scope, key.into()), Some(value.clone()));
        value
    }

    /// The value of a variable, a local, an output, a resource or a module call.
    fn named(&mut self, scope: usize, address: &str, span: Span) -> Val {
        self.once(scope, address, span, |this| {
            let Some(block) = this.tree.nodes[this.scopes[scope].node].module.get(address) else {
                return this.built_in(scope, address, span);
            };
            match block.kind.as_str() {
                "variable" => Some(this.variable(scope, block, span)),
                "local" | "output" => Some(this.eval(block.get("value")?, scope, &Names::new())),
                _ => this.repeat(scope, block),
            }
        })
    }

    /// All the locals of the root.
    pub fn locals(&mut self, span: Span) -> Val {
        let locals = self.tree.nodes[0].module.all("local");
        Val::object(locals.map(|local| (local.label(0), self.named(0, &local.address(), local.span))), span)
    }

    fn built_in(&self, scope: usize, address: &str, span: Span) -> Option<Val> {
        let root = self.tree.nodes[0].folder.as_deref()?;
        let text = match address {
            "terraform.workspace" => return Some(self.given.workspace.value(span)),
            "path.root" => ".".into(),
            "path.cwd" => absolute(root),
            "path.module" => match self.tree.nodes[self.scopes[scope].node].folder.as_deref()? {
                folder if root.starts_with("..") && folder != root => absolute(folder),
                folder => iamgate_syntax::path::shown(&iamgate_syntax::path::relative(root, folder)).into(),
            },
            _ => return None,
        };
        Some(Val::of_text(text, span))
    }
}
