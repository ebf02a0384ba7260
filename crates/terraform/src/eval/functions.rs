//! Operators and the common functions. Any other call, or one that an unknown decides, is unknown.

use iamgate_syntax::Span;

use super::{collections, strings, tables};
use crate::encoding::Encoding;
use crate::partial;
use crate::types::{self, Type};
use crate::value::{Data, Val};

pub fn call(name: &str, arguments: &[Val], span: Span) -> Val {
    let has_failed = arguments.iter().any(|argument| matches!(argument.data, Data::Failed));
    let refuses_set =
        matches!(name, "concat" | "slice" | "element" | "coalescelist") && arguments.iter().any(Val::is_set);
    let refuses_null = matches!(
        name,
        "length" | "concat" | "keys" | "values" | "zipmap" | "file" | "fileset" | "pathexpand"
    ) && arguments.iter().any(Val::is_null);
    if refuses_set || refuses_null || (has_failed && !matches!(name, "try" | "can" | "&&" | "||")) {
        return Val::new(Data::Failed, span);
    }
    let computed = || {
        operator(name, arguments, span)
            .map(|value| value.reading(arguments).known_in_plan())
            .or_else(|| Some(strings::call(name, arguments, span)?.reading(arguments)))
    };
    choice(name, arguments, span)
        .or_else(|| collections::call(name, arguments, span))
        .or_else(computed)
        .unwrap_or_else(|| {
            Val::derived(name, arguments, span)
                .typed(result_type(name))
                .showing(partial::kept_by(name, arguments))
        })
}

/// The type of a call's result, whatever its operands are.
fn result_type(name: &str) -> Type {
    match name {
        "==" | "!=" | "<" | "<=" | ">" | ">=" | "!" | "&&" | "||" | "can" | "contains" => Type::Bool,
        "+" | "-" | "*" | "/" | "%" | "length" | "min" | "max" => Type::Number,
        _ => Type::Unknown,
    }
}

fn operator(name: &str, arguments: &[Val], span: Span) -> Option<Val> {
    let data = match (name, arguments) {
        ("==", [a, b]) => Data::Bool(a.equals(b)?),
        ("!=", [a, b]) => Data::Bool(!a.equals(b)?),
        ("!", [a]) => Data::Bool(!a.boolean()?),
        ("&&" | "||", _) => Data::Bool(decide(arguments, name == "||")?),
        ("anytrue" | "alltrue", [list]) => Data::Bool(decide(list.items()?, name == "anytrue")?),
        ("can", [a]) if a.has_failed() || a.is_known() => Data::Bool(a.is_known()),
        ("contains", [list, item]) => {
            let differs = list.items()?.iter().map(|other| other.equals(item).map(|is_equal| !is_equal));
            Data::Bool(!types::all(differs)?)
        }
        ("length", [a]) => Data::Number(length(a)? as f64),
        ("index", [list, item]) => {
            let same: Vec<bool> = list.ordered()?.iter().map(|it| it.equals(item)).collect::<Option<_>>()?;
            same.iter().position(|&it| it).map_or(Data::Failed, |at| Data::Number(at as f64))
        }
        ("abs", [a]) => Data::Number(a.number()?.abs()),
        ("ceil", [a]) => Data::Number(a.number()?.ceil()),
        ("floor", [a]) => Data::Number(a.number()?.floor()),
        ("-", [a]) => Data::Number(-a.number()?),
        ("min" | "max", _) => {
            let numbers: Option<Vec<f64>> = arguments.iter().map(Val::number).collect();
            Data::Number(numbers?.into_iter().reduce(if name == "min" { f64::min } else { f64::max })?)
        }
        (_, [a, b]) => match (name, a.number()?, b.number()?) {
            ("+" | "-" | "*" | "/" | "%", a, b) => Data::Number(arithmetic(name, a, b)?),
            ("<", a, b) => Data::Bool(a < b),
            ("<=", a, b) => Data::Bool(a <= b),
            (">", a, b) => Data::Bool(a > b),
            (">=", a, b) => Data::Bool(a >= b),
            _ => return None,
        },
        _ => return None,
    };
    Some(Val::new(data, span))
}

fn length(value: &Val) -> Option<usize> {
    match &value.data {
        Data::Map { entries, .. } => Some(entries.len()),
        // Terraform counts what a reader takes for one character.
        Data::Text(_) => {
            value.text().filter(|text| text.is_ascii() && !text.contains('\r')).map(|text| text.len())
        }
        _ => value.ordered().map(<[Val]>::len),
    }
}

/// Terraform computes with far more digits, so only what needs no rounding is known.
fn arithmetic(operator: &str, a: f64, b: f64) -> Option<f64> {
    let result = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        _ => a % b,
    };
    let is_exact = |number: f64| (number * 16.0).fract() == 0.0 && number.abs() < 1e13;
    [a, b, result].into_iter().all(is_exact).then_some(result)
}

/// `deciding` if any of `values` is, though others are unknown.
fn decide(values: &[Val], deciding: bool) -> Option<bool> {
    let answers: Vec<Option<bool>> = values.iter().map(Val::boolean).collect();
    if answers.contains(&Some(deciding)) {
        Some(deciding)
    } else {
        (!answers.contains(&None)).then_some(!deciding)
    }
}

/// Functions that give one of their operands, which keeps its place.
fn choice(name: &str, arguments: &[Val], span: Span) -> Option<Val> {
    let failed = || Val::new(Data::Failed, span);
    // The first operand that is certainly not passed over, unless one before it may be.
    let first = |is_passed: &dyn Fn(&Val) -> Option<bool>| {
        for argument in arguments {
            if !is_passed(argument)? {
                return Some(argument.clone());
            }
        }
        Some(failed())
    };
    match (name, arguments) {
        ("try", _) => first(&|argument| match argument.data {
            Data::Unknown(_) => None,
            _ => Some(argument.has_failed()),
        }),
        ("coalesce", _) => {
            let types: Vec<Type> = arguments.iter().map(Val::ty).collect();
            let shared = Type::unify(&Vec::from_iter(&types))?;
            Some(first(&Val::is_blank)?.convert(&shared))
        }
        ("coalescelist", _) if !arguments.iter().any(Val::is_opaque) => {
            first(&|argument| Some(argument.items()?.is_empty()))
        }
        ("nonsensitive", [value]) => Some(value.clone()),
        ("tostring", [value]) => Some(value.convert(&Type::String)),
        ("tonumber", [value]) => Some(value.convert(&Type::Number)),
        ("tobool", [value]) => Some(value.convert(&Type::Bool)),
        ("jsonencode", [value]) => value.encoded(Encoding::Json, span),
        ("yamlencode", [value]) => value.encoded(Encoding::Yaml, span),
        ("csvdecode", [text]) => tables::decode(text, span),
        ("jsondecode", [text]) => text.decoded(),
        ("yamldecode" | "provider::kubernetes::manifest_decode", [text]) => match &text.documents()?[..] {
            [only] => Some(only.clone()),
            _ => Some(failed()),
        },
        ("provider::kubernetes::manifest_decode_multi", [text]) => Some(Val::list(text.documents()?, span)),
        ("lookup", [map, _, default])
            if map.declared.is_none() && map.entries().is_some_and(|it| it.is_empty()) =>
        {
            Some(default.clone())
        }
        ("lookup", [map, key, default @ ..]) => {
            let Data::Map { entries, has_unknown_keys } = &map.data else { return None };
            match (entries.get(&key.text()?), default, &map.declared) {
                (Some(found), ..) => Some(found.clone()),
                _ if *has_unknown_keys => None,
                (_, [default], Some(Type::Map(element))) => Some(default.convert(element)),
                (_, [default], Some(_)) => Some(default.coerced()),
                (_, [default], None) => Some(default.clone()),
                _ => Some(failed()),
            }
        }
        ("element", [list, at]) => {
            let items = list.ordered()?;
            let at = usize::try_from(at.whole()?).ok()?;
            Some(at.checked_rem(items.len()).map_or_else(failed, |at| items[at].clone()))
        }
        ("one", [list]) => match list.ordered()? {
            [] if list.declared.is_some() => Some(Val::new(Data::Null, span).typed(Type::Unknown)),
            [] => Some(Val::new(Data::Null, span)),
            [only] => Some(only.clone()),
            _ => Some(failed()),
        },
        _ => None,
    }
}
