//! The values of variables, converted to their types and with their optional attributes filled in.

use std::sync::Arc;

use iamgate_syntax::Span;

use super::{Evaluator, Names};
use crate::ast::{Block, Expr, Form};
use crate::types::Type;
use crate::value::{Data, Val};

impl Evaluator<'_> {
    pub(super) fn variable(&mut self, scope: usize, block: &Block, span: Span) -> Val {
        let unset =
            |this: &Self| Val::unknown(&format!("{}{}", this.scopes[scope].prefix, block.address()), span);
        let value = self.given(scope, block).unwrap_or_else(|| unset(self));
        let Some(constraint) = block.get("type") else { return value };
        if !self.afford(value.weight, value.span) {
            return unset(self);
        }
        self.with_defaults(&value, constraint, scope).convert(&constrained(constraint))
    }

    /// The value that the caller, a variable file or the default gives.
    fn given(&mut self, scope: usize, block: &Block) -> Option<Val> {
        let mut literal = |name| Some(self.eval(block.get(name)?, scope, &Names::new()));
        let (default, nullable) = (literal("default"), literal("nullable").and_then(|value| value.boolean()));
        if literal("sensitive").and_then(|value| value.boolean()) == Some(true) {
            return None;
        }
        match (self.scopes[scope].caller.clone(), self.tree.call(self.scopes[scope].node)) {
            (Some((caller, names)), Some((_, call))) => {
                let given = call.get(block.label(0)).map(|given| self.eval(given, caller, &names));
                given.filter(|given| !(given.is_null() && nullable == Some(false))).or(default)
            }
            _ => match self.given.inputs.get(block.label(0)) {
                Some(given) => Some(self.eval(given, scope, &Names::new())),
                None if self.given.has_all_inputs => default,
                // In a root, an empty default mostly stands for "set this".
                None => default.filter(|default| default.text().is_none_or(|text| !text.is_empty())),
            },
        }
    }

    /// `value` with the default of each `optional(TYPE, DEFAULT)` in `constraint` that it leaves out.
    fn with_defaults(&mut self, value: &Val, constraint: &Expr, scope: usize) -> Val {
        let mut has_defaults = false;
        constraint.walk(&mut |part| has_defaults |= default_of(part).is_some());
        let Form::Call(name, arguments) = &constraint.form else { return value.clone() };
        let Some(inner) = arguments.first().filter(|_| has_defaults) else { return value.clone() };
        let filled = match (name.as_str(), &value.data, &inner.form) {
            ("optional", ..) => return self.with_defaults(value, inner, scope),
            ("list" | "set", Data::List { items, .. }, _) => {
                let items = items.iter().map(|item| self.with_defaults(item, inner, scope));
                Val::list(items, value.span).in_order_of([value])
            }
            ("list" | "set" | "map", Data::Unknown(_), _) => {
                value.with_each_seen(|item| self.with_defaults(item, inner, scope))
            }
            ("tuple", Data::List { items, .. }, Form::List(types)) => {
                let items = items.iter().zip(types).map(|(item, ty)| self.with_defaults(item, ty, scope));
                Val::list(items, value.span).in_order_of([value])
            }
            ("map", Data::Map { entries, .. }, _) => {
                let entries =
                    entries.iter().map(|(key, item)| (key.clone(), self.with_defaults(item, inner, scope)));
                Val::map(entries, value.span)
            }
            ("object", Data::Map { entries, .. }, Form::Object(fields)) => {
                let mut entries = (**entries).clone();
                for (key, ty) in fields.chunks(2).filter_map(|pair| Some((pair[0].text()?, &pair[1]))) {
                    let default = || Some(self.eval(default_of(ty)?, scope, &Names::new()));
                    if let Some(field) = value.get(key).cloned().or_else(default) {
                        entries.insert(key.into(), self.with_defaults(&field, ty, scope));
                    }
                }
                Val::map(entries, value.span)
            }
            _ => return value.clone(),
        };
        filled.reading([value])
    }
}

fn default_of(constraint: &Expr) -> Option<&Expr> {
    match &constraint.form {
        Form::Call(name, parts) if name == "optional" => parts.get(1),
        _ => None,
    }
}

/// The type that a variable's `type` asks for.
fn constrained(constraint: &Expr) -> Type {
    let (name, inner) = match &constraint.form {
        Form::Name(name) | Form::Text(name, _) => (name.as_str(), None),
        Form::Call(name, arguments) => (name.as_str(), arguments.first()),
        _ => return Type::Unknown,
    };
    let element = || inner.map_or(Type::Any, constrained);
    match (name, inner.map(|inner| &inner.form)) {
        ("any", _) => Type::Any,
        ("bool", _) => Type::Bool,
        ("number", _) => Type::Number,
        ("string", _) => Type::String,
        ("optional", _) => element(),
        ("list", _) => Type::list(element()),
        ("set", _) => Type::set(element()),
        ("map", _) => Type::map(element()),
        ("tuple", Some(Form::List(items))) => Type::Tuple(items.iter().map(constrained).collect()),
        ("object", Some(Form::Object(fields))) => {
            let field = |pair: &[Expr]| Some((pair[0].text()?.into(), constrained(&pair[1])));
            Type::Object(Arc::new(fields.chunks(2).filter_map(field).collect()))
        }
        _ => Type::Unknown,
    }
}
