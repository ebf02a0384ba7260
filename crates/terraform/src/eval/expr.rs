//! Expressions.

use std::collections::BTreeMap;

use iamgate_syntax::{Span, Str};

use super::{Evaluator, Names, collections, functions};
use crate::ast::{self, Expr, For, Form, Step};
use crate::partial;
use crate::types::Type;
use crate::value::{Data, Element, Read, Text, Val};

/// Whether `expr` is `condition ? 1 : 0`, or the reverse.
pub(super) fn is_switch(expr: &Expr) -> bool {
    let is_bit = |arm: &Expr| matches!(arm.form, Form::Number(0.0 | 1.0)) || is_switch(arm);
    matches!(&expr.form, Form::Call(name, parts) if name == "?:" && parts[1..].iter().all(is_bit))
}

impl Evaluator<'_> {
    pub fn eval(&mut self, expr: &Expr, scope: usize, names: &Names) -> Val {
        if !self.afford(1, expr.span) {
            return Val::of_expression(&self.scopes[scope].prefix, expr.span);
        }
        self.depth += 1;
        let value = self.eval_form(expr, scope, names);
        self.depth -= 1;
        value
    }

    fn eval_form(&mut self, expr: &Expr, scope: usize, names: &Names) -> Val {
        let span = expr.span;
        let globals = &self.given.globals;
        let mut all =
            |parts: &[Expr]| parts.iter().map(|part| self.eval(part, scope, names)).collect::<Vec<Val>>();
        let bound = |name: &str| {
            globals.iter().chain(names).rfind(|(bound, _)| bound == name).map(|(_, value)| value.clone())
        };
        match &expr.form {
            Form::Value(value) => value.clone(),
            Form::Null => Val::new(Data::Null, span),
            Form::Bool(value) => Val::new(Data::Bool(*value), span),
            Form::Number(value) => Val::new(Data::Number(*value), span),
            Form::Text(text, exact) => {
                let origins = exact.iter().map(|&span| (0..text.len(), span)).collect();
                Val::of(Text { text: text.to_string(), origins, ..Text::default() }, span)
            }
            Form::Template(parts) => {
                let text = Val::joined(&all(parts), span);
                self.afford(text.weight, span);
                text
            }
            Form::List(items) => Val::list(all(items), span),
            Form::Object(parts) => {
                let parts = all(parts);
                let entries: Option<Vec<_>> = parts
                    .chunks(2)
                    .map(|pair| Some((as_key(&pair[0])?, pair[1].clone().under(&pair[0]))))
                    .collect();
                let object = entries
                    .map_or_else(|| Val::derived("object", &parts, span), |entries| Val::map(entries, span));
                keyed_by(object, parts.iter().step_by(2).flat_map(Val::computed))
            }
            Form::Name(name) => bound(name).unwrap_or_else(|| Val::unknown(name, span)),
            Form::Traversal(start, steps) => {
                let declared =
                    ast::address(start, steps).filter(|_| start.first_name().and_then(bound).is_none());
                let (value, steps) = match declared {
                    Some((address, rest)) => (self.named(scope, &address, span), rest),
                    None => (self.eval(start, scope, names), &steps[..]),
                };
                self.traverse(value, steps, (scope, names), span)
            }
            Form::Call(name, parts) if name == "?:" => self.choose(parts, scope, names, span),
            Form::Call(name, parts) => {
                let mut arguments = all(parts);
                if name.ends_with("...") {
                    let Some(spread) = arguments.last().and_then(Val::ordered).map(<[Val]>::to_vec) else {
                        return Val::derived(name, &arguments, span);
                    };
                    arguments.pop();
                    arguments.extend(spread);
                }
                self.afford(arguments.iter().map(|argument| argument.weight).sum(), span);
                let result = self.call(name.trim_end_matches("..."), arguments, scope, span);
                self.afford(result.weight, span);
                result
            }
            Form::For(each) => self.comprehend(each, scope, names, span),
        }
    }

    fn call(&mut self, name: &str, mut arguments: Vec<Val>, scope: usize, span: Span) -> Val {
        let is_model = self.tree.nodes[self.scopes[scope].node].is_model();
        let special = (self.with_workspace(name, &arguments, span))
            .or_else(|| self.outside.call(name, &arguments, span))
            .or_else(|| self.with_files(name, &arguments, scope, span))
            .or_else(|| is_model.then(|| collections::in_model(name, &arguments, span)).flatten());
        special.unwrap_or_else(|| {
            // A file's name means another file in another module.
            if name.contains("file") || matches!(name, "uuid" | "timestamp") {
                arguments.push(Val::of_expression(&self.scopes[scope].prefix, span));
            }
            functions::call(name, &arguments, span)
        })
    }

    /// A conditional. The arm that is not taken still has a say in the result's type.
    fn choose(&mut self, parts: &[Expr], scope: usize, names: &Names, span: Span) -> Val {
        let condition = self.eval(&parts[0], scope, names);
        let holds = condition.boolean();
        let (taken, other) =
            if holds == Some(false) { (&parts[2], &parts[1]) } else { (&parts[1], &parts[2]) };
        let taken = self.eval(taken, scope, names);
        if holds.is_some() && matches!(taken.data, Data::Text(_) | Data::Failed | Data::Resource(_)) {
            return taken.reading([&condition]);
        }
        let other = self.eval(other, scope, names);
        self.afford(taken.weight + other.weight, span);
        let result = taken.unified_with(&other);
        if holds.is_some() {
            result.reading([&condition])
        } else if taken.symbol() == other.symbol() {
            result.reading([&condition, &other])
        } else {
            let unknown = Val::derived("if", [&condition, &taken, &other], span).typed(result.ty());
            unknown.showing(partial::kept_by("if", &[taken, other]))
        }
    }

    fn traverse(
        &mut self,
        mut value: Val,
        steps: &[Step],
        (scope, names): (usize, &Names),
        span: Span,
    ) -> Val {
        for (at, step) in steps.iter().enumerate() {
            let key = match step {
                Step::Attribute(name) => Val::of_text(name.as_str(), span),
                Step::Index(index) => self.eval(index, scope, names),
                Step::Splat { .. } if !self.afford(value.weight, span) => {
                    return Val::derived("all", [&value], span);
                }
                Step::Splat { full } => {
                    let rest = &steps[at + 1..];
                    let (inner, outer) = rest.split_at(
                        rest.iter().take_while(|step| *full || matches!(step, Step::Attribute(_))).count(),
                    );
                    self.depth += 1;
                    let items = match &value.data {
                        Data::Null if matches!(value.ty(), Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
                            Err(Val::new(Data::Failed, span))
                        }
                        Data::Null => Ok(Vec::new()),
                        Data::List { items, .. } => Ok(items.to_vec()),
                        Data::Open(open) => Err(open.1.clone()),
                        Data::Unknown(_) | Data::Failed => Err(value.clone()),
                        _ => Ok(vec![value.clone()]),
                    };
                    let mut each = |item| self.traverse(item, inner, (scope, names), span);
                    let mapped = match items {
                        Ok(items) => splatted(items.into_iter().map(each).collect(), &value, span),
                        Err(one) => Val::derived("all", [&each(one)], span),
                    };
                    let result = self.traverse(mapped, outer, (scope, names), span);
                    self.depth -= 1;
                    return result;
                }
            };
            value = self.index(&value, &key, span).reading([&key]);
        }
        value
    }

    fn index(&mut self, value: &Val, key: &Val, span: Span) -> Val {
        let failed = || Val::new(Data::Failed, span);
        self.note_index(value, key);
        self.afford(value.seen().len() / 8, span);
        if let Some(seen) = value.seen_under(key) {
            return seen.clone();
        }
        let in_candidates = || partial::kept_by("at", &[value.clone(), key.clone()]);
        match (&value.data, key.text()) {
            (Data::Open(open), _) if open.0.is_null() => self.index(&open.1, key, span),
            (Data::Open(open), _) if open.0.symbol() == key.symbol() => open.1.clone(),
            (Data::Resource(id), Some(name)) => self.attribute(*id, &name, span),
            (Data::Module(scope), Some(name)) => {
                Val { span, ..self.named(*scope, &format!("output.{name}"), span) }
            }
            (Data::Map { entries, has_unknown_keys: false }, Some(name)) => {
                entries.get(&name).cloned().unwrap_or_else(failed)
            }
            (Data::Map { entries, .. }, _) if entries.contains_key(key.value().text()) => {
                entries[key.value().text()].clone()
            }
            (Data::List { .. }, _) if value.is_set() => failed(),
            (Data::List { items, .. }, Some(at)) if value.ordered().is_some() => {
                at.parse().ok().and_then(|at: usize| items.get(at)).cloned().unwrap_or_else(failed)
            }
            (Data::Unknown(symbol), Some(name)) => {
                Val::unknown(&format!("{symbol}.{name}"), span).reading([value]).showing(in_candidates())
            }
            (Data::Null | Data::Bool(_) | Data::Number(_) | Data::Text(_) | Data::Failed, _) => failed(),
            _ => {
                self.afford(value.weight, span);
                Val::derived("at", [value, key], span).showing(in_candidates())
            }
        }
    }

    fn comprehend(&mut self, each: &For, scope: usize, names: &Names, span: Span) -> Val {
        let collection = self.eval(&each.collection, scope, names);
        let mut parts = vec![Val::of_expression(&self.scopes[scope].prefix, span), collection.clone()];
        // One round over an unknown item shows what flows into the result.
        let stand_in = || {
            vec![(Val::derived("key", [&collection], span), Val::derived("each", [&collection], span), None)]
        };
        let (mut whole, mut rounds) = match collection.pairs() {
            Some(pairs) => {
                (true, Vec::from_iter(pairs.into_iter().map(|(key, item)| (key, item, Some(true)))))
            }
            None => (false, stand_in()),
        };
        rounds.extend(
            collection.seen().iter().map(|it| (it.key_in(&collection), it.value.clone(), Some(it.is_sure))),
        );
        let (mut names, mut items, mut groups) =
            (names.clone(), Vec::new(), BTreeMap::<Str, Vec<Val>>::new());
        let (outer, mut late, mut seen) = (names.len(), Vec::new(), Vec::new());
        for (key, item, is_sure) in rounds {
            if !self.afford(1, span) {
                whole = false;
                break;
            }
            names.truncate(outer);
            names.extend(
                each.names
                    .0
                    .clone()
                    .map(|name| (name, key))
                    .into_iter()
                    .chain([(each.names.1.clone(), item)]),
            );
            let condition = each.condition.as_ref().map(|condition| self.eval(condition, scope, &names));
            let holds = condition.as_ref().map_or(Some(true), Val::boolean);
            if holds == Some(false) {
                continue;
            }
            whole &= holds.is_some();
            let value = self.eval(&each.value, scope, &names);
            let key = each.key.as_ref().map(|key| self.eval(key, scope, &names));
            if let Some(is_sure) = is_sure.filter(|_| !each.grouped) {
                seen.push(Element { key: key.clone(), value: value.clone(), is_sure }.given(holds.is_some()));
            }
            match key {
                // A key that is partly known still tells its entry from the others.
                Some(key) => {
                    whole &= as_key(&key).is_some();
                    late.extend(key.computed());
                    groups.entry(key.value().text().into()).or_default().push(value.clone().under(&key));
                }
                None => items.push(value.clone()),
            }
            parts.extend((!whole).then_some(value));
        }
        let is_ordered = collection.is_ordered();
        let list =
            |items| if is_ordered { Val::list(items, span) } else { Val::list(items, span).unordered() };
        let entry = |(key, mut group): (Str, Vec<Val>)| {
            (key, if each.grouped { Val { key: group[0].key, ..list(group) } } else { group.swap_remove(0) })
        };
        let has_repeated_key = !each.grouped && groups.values().any(|group| group.len() > 1);
        let result = match &each.key {
            _ if !whole || has_repeated_key => Val::derived("for", &parts, span).showing(seen),
            Some(_) => Val::map(groups.into_iter().map(entry), span),
            None => list(items),
        };
        keyed_by(result, late)
    }
}

/// A string that is only partly known, or an attribute of one resource, still tells its entry from the others.
fn as_key(key: &Val) -> Option<Str> {
    let is_telling = matches!(key.data, Data::Text(_)) || key.computed().next().is_some();
    key.text().or_else(|| is_telling.then(|| key.value().text().into()))
}

fn keyed_by(mut map: Val, computed: impl IntoIterator<Item = usize>) -> Val {
    map.reads.extend(computed.into_iter().map(Read::Key));
    map.reading([])
}

/// The result of a splat: a list for a list or a set, and otherwise a tuple.
fn splatted(items: Vec<Val>, source: &Val, span: Span) -> Val {
    let result = Val::list(items, span).in_order_of([source]);
    match source.ty() {
        Type::List(_) | Type::Set(_) => {
            let first = result.items().and_then(<[Val]>::first);
            let element = first.map_or(Type::Unknown, Val::ty);
            result.typed(Type::list(element))
        }
        ty if ty.is_unknown() && source.items().is_some() => result.typed(Type::Unknown),
        _ => result,
    }
}
