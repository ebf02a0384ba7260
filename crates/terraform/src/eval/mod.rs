//! Evaluates a root lazily: each name when it is first needed, and once.

mod attributes;
mod collections;
mod expr;
mod files;
mod format;
mod functions;
mod outputs;
mod patterns;
mod providers;
mod strings;
mod variables;
mod workspaces;

use std::sync::Arc;

use iamgate_syntax::{FileId, Span, Str};
use rustc_hash::FxHashMap;

pub use self::files::{absolute, resolve};
pub use self::outputs::State;
pub use self::workspaces::{Mentions, Workspace};
use crate::ast::Block;
use crate::tree::Tree;
use crate::types::Type;
use crate::value::{Data, Read, Val};
use crate::{Files, Place};

/// Past these, values are unknown and the root is listed as partly checked.
const FUEL: usize = 20_000_000;
const DEEPEST: usize = 160;
const MOST_INSTANCES: usize = 50_000;
const MOST_REPEATS: usize = 2000;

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

    /// The instances of a resource, a data source or a module call, by its `count` or `for_each`.
    fn repeat(&mut self, scope: usize, block: &'t Block) -> Option<Val> {
        let span = block.span;
        let counted = |index: &Val| vec![("count".into(), Val::map([("index".into(), index.clone())], span))];
        let open = |key: Val, one: Val| Val::new(Data::Open(Arc::new((key, one))), span);
        if let Some(expr) = block.get("count") {
            let count = self.eval(expr, scope, &Names::new());
            let number = |at: i64| Val::new(Data::Number(at as f64), span);
            if let Some(count) = count.whole().filter(|&count| self.may_repeat(count.max(0) as usize, span)) {
                let all: Option<Vec<Val>> = (0..count)
                    .map(|at| self.instance(scope, block, Some(&number(at)), counted(&number(at))))
                    .collect();
                return Some(Val::list(all?, span));
            }
            // A switch has only a first instance.
            let index = if expr::is_switch(expr) { number(0) } else { Val::derived("index", [&count], span) };
            return Some(open(
                index.clone(),
                self.instance(scope, block, Some(&Val::unknown("*", span)), counted(&index))?,
            ));
        }
        let Some(expr) = block.get("for_each") else { return self.single(scope, block) };
        let mut collection = self.eval(expr, scope, &Names::new());
        if self.tree.nodes[self.scopes[scope].node].is_model() && block.get("keyed_by").is_some() {
            return self.for_each_item(scope, block, &collection);
        }
        // Of the kinds of list, `for_each` takes only a set of strings.
        if collection.items().is_some() {
            collection = collection.convert(&Type::set(Type::String));
        }
        let in_key = |read: &Read| if let Read::Key(at) = read { Some(*at) } else { None };
        let late = collection.items().unwrap_or_default().iter().flat_map(Val::computed);
        self.note_late_keys(
            scope,
            block,
            late.chain(collection.reads.iter().filter_map(in_key)).collect(),
            expr.span,
        );
        let pairs = collection.pairs().filter(|pairs| self.may_repeat(pairs.len(), span));
        // A key that is only partly known still tells its instance from the others.
        let Some(pairs) = pairs.filter(|pairs| pairs.iter().all(|(key, _)| !key.is_opaque())) else {
            let key = Val::derived("key", [&collection], span);
            let names = each(&key, Val::derived("each", [&collection], span), span);
            return Some(open(key, self.instance(scope, block, Some(&Val::unknown("*", span)), names)?));
        };
        let entry = |(key, value): (Val, Val)| {
            Some((
                key.value().text().into(),
                self.instance(scope, block, Some(&key), each(&key, value, span))?,
            ))
        };
        Some(Val::map(pairs.into_iter().map(entry).collect::<Option<Vec<_>>>()?, span))
    }

    /// A model's `for_each` takes a list of anything. `keyed_by` says what the real module makes its keys from.
    fn for_each_item(&mut self, scope: usize, block: &'t Block, list: &Val) -> Option<Val> {
        let (items, span) = (collections::each_of(list), block.span);
        self.may_repeat(items.len(), span).then_some(())?;
        let mut made = Vec::new();
        for (at, item) in items.into_iter().enumerate() {
            let is_certain = !collections::has_stand_in(&item);
            let key = Val::new(Data::Number(at as f64), span);
            let names = each(&key, item, span);
            let keys = self.eval(block.get("keyed_by")?, scope, &names);
            let written =
                keys.items().into_iter().flatten().find(|it| it.computed().next().is_some()).unwrap_or(&keys);
            self.note_late_keys(scope, block, keys.computed().collect(), written.span);
            let instance = self.instance(scope, block, Some(&key), names)?;
            if let Data::Resource(id) = instance.data {
                self.instances[id].certain &= is_certain;
            }
            made.push(instance);
        }
        Some(Val::list(made, span))
    }

    fn note_late_keys(&mut self, scope: usize, block: &Block, late: Vec<usize>, span: Span) {
        let worst = late.into_iter().map(|at| &self.computed[at]).min_by_key(|it| it.is_email);
        let bears = block.kind == "resource" && crate::Kind::of(block.label(0)).is_some();
        if let Some(computed) = worst.filter(|_| bears) {
            let place = Place { address: self.tree.address(self.scopes[scope].node, block), span };
            self.late_keys.push((place, computed.clone()));
        }
    }

    /// The one instance of a block, unless OpenTofu's `enabled` turns it off.
    fn single(&mut self, scope: usize, block: &'t Block) -> Option<Val> {
        let null = Val::new(Data::Null, block.span);
        let setting = block.nested("lifecycle").find_map(|lifecycle| lifecycle.get("enabled"));
        let enabled =
            setting.map_or(Some(true), |setting| self.eval(setting, scope, &Names::new()).boolean());
        if enabled == Some(false) {
            return Some(null);
        }
        let instance = self.instance(scope, block, None, Names::new())?;
        match instance.data {
            _ if enabled.is_some() => return Some(instance),
            Data::Resource(id) => self.instances[id].certain = false,
            Data::Module(inner) => self.scopes[inner].certain = false,
            _ => {}
        }
        Some(Val::new(Data::Open(Arc::new((null, instance))), block.span))
    }

    fn may_repeat(&mut self, times: usize, span: Span) -> bool {
        self.stopped = self.stopped.or((times > MOST_REPEATS).then_some(span));
        times <= MOST_REPEATS
    }

    fn instance(&mut self, scope: usize, block: &'t Block, key: Option<&Val>, names: Names) -> Option<Val> {
        if self.instances.len() + self.scopes.len() + self.unread_calls.len() > MOST_INSTANCES {
            self.stopped.get_or_insert(block.span);
            return None;
        }
        let Scope { node, prefix, certain, .. } = &self.scopes[scope];
        let address = format!(
            "{prefix}{}{}",
            block.address(),
            key.map(|key| format!("[{}]", key.symbol())).unwrap_or_default()
        );
        let certain = *certain && !key.is_some_and(Val::is_opaque);
        if block.kind != "module" {
            self.instances.push(Instance { scope, block, address, names, certain });
            return Some(Val::new(Data::Resource(self.instances.len() - 1), block.span));
        }
        let Some(&node) = self.tree.nodes[*node].children.get(&block.address()) else {
            let outputs = Val::unknown(&address, block.span);
            self.unread_calls.push(Instance { scope, block, address, names, certain });
            return Some(outputs);
        };
        self.scopes.push(Scope { node, prefix: address + ".", caller: Some((scope, names)), certain });
        Some(Val::new(Data::Module(self.scopes.len() - 1), block.span))
    }
}
