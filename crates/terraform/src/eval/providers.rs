//! What a Google resource takes from its provider: the project, the region and the zone.

use std::collections::BTreeSet;

use iamgate_model::placeholder;
use iamgate_syntax::Span;

use super::{Evaluator, Names, each};
use crate::ast::{Expr, Form, Step};
use crate::kinds;
use crate::value::Val;

const ENDPOINT: &str = "endpoint of ";

/// A provider configuration as a module names it: `google`, `google.eu` or `google.by_region[KEY]`.
struct Choice {
    name: String,
    key: Option<Val>,
}

impl Evaluator<'_> {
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

    /// The address of a GKE cluster, as a symbol that holds gcloud's name for the cluster.
    pub(super) fn endpoint(&mut self, id: usize, span: Span) -> Option<Val> {
        let (project, mut part) = (self.project(id).text()?, |name| self.attribute(id, name, span).text());
        let name = format!("gke_{project}_{}_{}", part("location")?, part("name")?);
        Some(Val::anchored(&format!("{ENDPOINT}{name}"), name, span))
    }

    /// gcloud's name for the cluster that all of the root's Kubernetes providers are pointed at.
    pub fn cluster_of_providers(&mut self) -> Option<String> {
        let providers = self.tree.nodes[0].module.all("provider");
        let mut names = BTreeSet::new();
        for provider in providers.filter(|it| matches!(it.label(0), "kubernetes" | "kubectl" | "helm")) {
            let settings = self.body(provider, 0, &Names::new());
            let settings = settings.block("kubernetes").unwrap_or(&settings);
            let context =
                settings.get("config_context").and_then(Val::text).filter(|it| it.starts_with("gke_"));
            let host = || {
                let host = placeholder::readable(settings.get("host")?.value().text()).into_owned();
                Some(host.split_once(ENDPOINT)?.1.split_once('}')?.0.to_owned())
            };
            names.insert(context.map(String::from).or_else(host)?);
        }
        names.pop_first().filter(|_| names.is_empty())
    }

    /// An argument of the provider configuration that the instance `id` uses.
    pub(super) fn provider_setting(&mut self, id: usize, name: &str, span: Span) -> Val {
        let (tree, instance) = (self.tree, &self.instances[id]);
        let (mut scope, names, stated) =
            (instance.scope, instance.names.clone(), instance.block.get("provider"));
        let mut choice = match stated {
            Some(stated) => self.choice(stated, scope, &names),
            None => Choice { name: "google".into(), key: None },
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
        let value = provider.and_then(|provider| {
            let names = match provider.get("for_each") {
                Some(collection) => self.provider_instance(collection, choice.key.as_ref()?, scope)?,
                None => Names::new(),
            };
            Some(self.eval(provider.get(name)?, scope, &names)).filter(|value| !value.is_null())
        });
        value.unwrap_or_else(|| {
            let key = choice.key.map(|key| format!("[{}]", key.symbol())).unwrap_or_default();
            Val::unknown(&format!("{}provider.{}{key}.{name}", self.scopes[scope].prefix, choice.name), span)
        })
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
