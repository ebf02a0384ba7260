//! Converts a value to its variable's type, which also fills in optional attributes.

use iamgate_syntax::Str;

use super::{Evaluator, Names, functions};
use crate::ast::{Expr, Form};
use crate::value::{Data, Val};

impl Evaluator<'_> {
    pub(super) fn convert(&mut self, value: Val, ty: &Expr, scope: usize) -> Val {
        let span = value.span;
        let (name, inner) = match &ty.form {
            Form::Name(name)
                if matches!(name.as_str(), "string" | "bool" | "number") && value.text().is_some() =>
            {
                return functions::call(&format!("to{name}"), &[value], span);
            }
            Form::Call(name, arguments) if !arguments.is_empty() && self.afford(value.weight, span) => {
                (name.as_str(), &arguments[0])
            }
            _ => return value,
        };
        match (name, &value.data, &inner.form) {
            ("optional", ..) => self.convert(value, inner, scope),
            ("list" | "set", Data::List { items, .. }, _) => {
                let list = Val::list(
                    items.iter().map(|item| self.convert(item.clone(), inner, scope)).collect::<Vec<_>>(),
                    span,
                );
                if name == "set" { functions::call("toset", &[list], span) } else { list }
            }
            ("map", Data::Map(entries), _) => Val::map(
                entries
                    .iter()
                    .map(|(key, item)| (key.clone(), self.convert(item.clone(), inner, scope)))
                    .collect::<Vec<_>>(),
                span,
            ),
            ("object", Data::Map(_), Form::Object(fields)) => {
                let field = |pair: &[Expr]| {
                    let key = pair[0].text()?;
                    let default = match &pair[1].form {
                        Form::Call(name, parts) if name == "optional" => parts.get(1),
                        _ => None,
                    };
                    let given =
                        value.get(key).cloned().or_else(|| Some(self.eval(default?, scope, &Names::new())));
                    Some((
                        Str::from(key),
                        self.convert(given.unwrap_or_else(|| Val::new(Data::Null, span)), &pair[1], scope),
                    ))
                };
                Val::map(fields.chunks(2).filter_map(field).collect::<Vec<_>>(), span)
            }
            _ => value,
        }
    }
}
