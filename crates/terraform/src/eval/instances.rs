//! The instances that `count`, `for_each` and `enabled` make of a block.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use iamgate_syntax::Span;

use super::{Evaluator, Instance, Names, Scope, collections, each, expr};
use crate::Place;
use crate::ast::Block;
use crate::types::Type;
use crate::value::{Data, Element, Read, Val};

/// Past these, values are unknown and the root is listed as partly checked.
const MOST_INSTANCES: usize = 50_000;
const MOST_REPEATS: usize = 2000;

impl<'t> Evaluator<'t> {
    /// The instances of a resource, a data source or a module call, by its `count` or `for_each`.
    pub(super) fn repeat(&mut self, scope: usize, block: &'t Block) -> Option<Val> {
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
            let seen = self.for_each_seen(scope, block, &collection)?;
            return Some(
                open(key, self.instance(scope, block, Some(&Val::unknown("*", span)), names)?).showing(seen),
            );
        };
        let entry = |(key, value): (Val, Val)| {
            Some((
                key.value().text().into(),
                self.instance(scope, block, Some(&key), each(&key, value, span))?,
            ))
        };
        Some(Val::map(pairs.into_iter().map(entry).collect::<Option<Vec<_>>>()?, span))
    }

    /// An instance for each element of `collection` whose key can be seen, though those of others cannot.
    fn for_each_seen(&mut self, scope: usize, block: &'t Block, collection: &Val) -> Option<Vec<Element>> {
        let (elements, span) = (collection.elements(), block.span);
        let (mut values_by_key, mut made) = (BTreeMap::<_, BTreeSet<_>>::new(), Vec::new());
        if !self.may_repeat(elements.len(), span) {
            return Some(made);
        }
        for Element { key, value, is_sure } in elements {
            let key = key.unwrap_or_else(|| value.clone());
            let values = values_by_key.entry(key.symbol()).or_default();
            if !(matches!(key.data, Data::Text(_) | Data::Number(_)) && values.insert(value.symbol())) {
                continue;
            }
            // An unknown may choose between several values for one key, and each needs an address of its own.
            let label = match values.len() {
                1 => key.clone(),
                choice => Val::joined(&[key.clone(), Val::of_text(format!(" ({choice})"), span)], span),
            };
            let instance = self.instance(scope, block, Some(&label), each(&key, value, span))?;
            self.make_depend_on(&instance, is_sure);
            made.push(Element { key: Some(key), value: instance, is_sure });
        }
        Some(made)
    }

    /// Says that `instance` is certain only if something else `is_sure`.
    fn make_depend_on(&mut self, instance: &Val, is_sure: bool) {
        match instance.data {
            Data::Resource(id) => self.instances[id].certain &= is_sure,
            Data::Module(inner) => self.scopes[inner].certain &= is_sure,
            _ => {}
        }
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
            self.make_depend_on(&instance, is_certain);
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
        if enabled.is_some() {
            return Some(instance);
        }
        self.make_depend_on(&instance, false);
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
