//! Which provider configuration a resource uses, and what a Google resource takes from it.

use iamgate_syntax::Span;

use super::{Evaluator, Names, each};
use crate::ast::{Block, Expr, Form, Step};
use crate::kinds;
use crate::value::Val;

/// A provider configuration as a module names it: `google`, `google.eu` or `google.by_region[KEY]`.
struct Choice {
    name: String,
    key: Option<Val>,
}

/// The provider configuration that a resource ends up with.
pub(super) struct Configuration<'t> {
    /// Such as `provider.google.eu`.
    pub address: String,
    /// Its block if it has one, with the scope and the names to evaluate that in.
    pub block: Option<(&'t Block, usize, Names)>,
}

impl<'t> Evaluator<'t> {
    /// The argument that says where a grant's target lies, and the provider's value for it, if the
    /// grant leaves it to the provider.
    pub fn default_location(&mut self, id: usize) -> Option<(&'static str, Val)> {
        let block = self.instances[id].block;
        let argument = kinds::location_argument(block.label(0))?;
        let names = self.instances[id].names.clone();
        let scope = self.instances[id].scope;
        if block.get(argument).is_some_and(|stated| !self.eval(stated, scope, &names).is_null()) {
            return None;
        }
        let mut setting = |name| self.provider_setting(id, name, block.span);
        let value = match argument {
            // Which of the two a `location` falls back on depends on the resource.
            "location" => {
                Val::joined(&[setting("region"), Val::of_text(" ", block.span), setting("zone")], block.span)
            }
            _ => setting(argument),
        };
        Some((argument, value))
    }

    /// An argument of the Google provider's configuration that the instance `id` uses.
    pub(super) fn provider_setting(&mut self, id: usize, name: &str, span: Span) -> Val {
        let Configuration { address, block } = self.configuration(id, "google");
        let value = block.and_then(|(block, scope, names)| Some(self.eval(block.get(name)?, scope, &names)));
        value.filter(|it| !it.is_null()).unwrap_or_else(|| Val::unknown(&format!("{address}.{name}"), span))
    }

    /// The provider configuration that the instance `id` uses. It is the `usual` one unless it names another.
    pub(super) fn configuration(&mut self, id: usize, usual: &str) -> Configuration<'t> {
        let (tree, instance) = (self.tree, &self.instances[id]);
        let (mut scope, names, stated) =
            (instance.scope, instance.names.clone(), instance.block.get("provider"));
        let mut choice = match stated {
            Some(stated) => self.choice(stated, scope, &names),
            None => Choice { name: usual.into(), key: None },
        };
        // A module has the provider that it is passed, or else its own, or else its caller's.
        let provider = loop {
            let node = self.scopes[scope].node;
            let own = tree.nodes[node].module.get(&format!("provider.{}", choice.name.replace('.', "")));
            let Some(((_, call), (caller, names))) = tree.call(node).zip(self.scopes[scope].caller.clone())
            else {
                break own;
            };
            match call.get("providers").map(|all| passed(all, &choice.name)) {
                Some(Some(passed)) => choice = self.choice(passed, caller, &names),
                None if own.is_none() => {}
                _ => break own,
            }
            scope = caller;
        };
        let block = provider.and_then(|provider| {
            let names = match provider.get("for_each") {
                Some(collection) => self.provider_instance(collection, choice.key.as_ref()?, scope)?,
                None => Names::new(),
            };
            Some((provider, scope, names))
        });
        let key = choice.key.map(|key| format!("[{}]", key.symbol())).unwrap_or_default();
        Configuration {
            address: format!("{}provider.{}{key}", self.scopes[scope].prefix, choice.name),
            block,
        }
    }

    fn choice(&mut self, reference: &Expr, scope: usize, names: &Names) -> Choice {
        let key = match &reference.form {
            Form::Traversal(_, steps) => match steps.last() {
                Some(Step::Index(key)) => Some(self.eval(key, scope, names)),
                _ => None,
            },
            _ => None,
        };
        Choice { name: provider_name(reference), key }
    }

    /// The `each` of one instance of a provider with `for_each`, which OpenTofu allows.
    fn provider_instance(&mut self, collection: &Expr, key: &Val, scope: usize) -> Option<Names> {
        let collection = self.eval(collection, scope, &Names::new());
        let value =
            if collection.items().is_some() { key } else { collection.entries()?.get(&key.text()?)? };
        Some(each(key, value.clone(), key.span))
    }
}

/// What a call's `providers` gives the module as `name`.
fn passed<'a>(providers: &'a Expr, name: &str) -> Option<&'a Expr> {
    let Form::Object(parts) = &providers.form else { return None };
    parts.chunks(2).find(|pair| provider_name(&pair[0]) == name).map(|pair| &pair[1])
}

fn provider_name(reference: &Expr) -> String {
    match &reference.form {
        Form::Name(name) | Form::Text(name, _) => name.to_string(),
        Form::Traversal(start, steps) => match steps.first() {
            Some(Step::Attribute(alias)) => format!("{}.{alias}", provider_name(start)),
            _ => provider_name(start),
        },
        _ => String::new(),
    }
}
