//! Operators and the common functions. Any other call, or one that an unknown decides, is unknown.

use std::collections::BTreeSet;
use std::sync::Arc;

use iamgate_syntax::{Span, Str};

use crate::value::{Data, Val};

const LONGEST: usize = 20_000;

pub fn call(name: &str, arguments: &[Val], span: Span) -> Val {
    let has_failed = arguments.iter().any(|argument| matches!(argument.data, Data::Failed));
    if has_failed && !matches!(name, "try" | "can" | "&&" | "||") {
        return Val::new(Data::Failed, span);
    }
    let computed = || {
        operator(name, arguments, span)
            .or_else(|| string(name, arguments, span))
            .map(|value| value.reading(arguments))
    };
    choice(name, arguments, span)
        .or_else(|| collection(name, arguments, span))
        .or_else(computed)
        .unwrap_or_else(|| Val::derived(name, arguments, span))
}

fn equal(a: &Val, b: &Val) -> Option<bool> {
    let is_empty = |value: &Val| value.text().is_some_and(|text| text.is_empty());
    // Text with a known part is not empty.
    let has_text = |value: &Val| matches!(value.data, Data::Text(_)) && !value.value().is_opaque();
    match (a.is_known(), b.is_known()) {
        (true, true) => Some(a.symbol() == b.symbol()),
        _ if a.is_opaque() || b.is_opaque() => None,
        _ => (a.is_null() || b.is_null() || (is_empty(a) && has_text(b)) || (is_empty(b) && has_text(a)))
            .then_some(false),
    }
}

fn operator(name: &str, arguments: &[Val], span: Span) -> Option<Val> {
    let data = match (name, arguments) {
        ("==", [a, b]) => Data::Bool(equal(a, b)?),
        ("!=", [a, b]) => Data::Bool(!equal(a, b)?),
        ("!", [a]) => Data::Bool(!a.boolean()?),
        ("&&" | "||", _) => Data::Bool(decide(arguments, name == "||")?),
        ("anytrue" | "alltrue", [list]) => Data::Bool(decide(list.items()?, name == "anytrue")?),
        ("tobool", [a]) => Data::Bool(a.boolean()?),
        ("tonumber", [a]) => Data::Number(a.number()?),
        ("can", [a]) if matches!(a.data, Data::Failed) || a.is_known() => Data::Bool(a.is_known()),
        ("contains", [list, item]) => {
            let answers: Vec<Option<bool>> = list.items()?.iter().map(|other| equal(other, item)).collect();
            Data::Bool(
                answers.contains(&Some(true))
                    || answers.contains(&None).then_some(()).map_or(Some(false), |()| None)?,
            )
        }
        ("length", [a]) => Data::Number(
            a.items()
                .map(<[Val]>::len)
                .or(a.entries().map(|entries| entries.len()))
                .or_else(|| Some(a.text()?.chars().count()))? as f64,
        ),
        ("-", [a]) => Data::Number(-a.number()?),
        ("min" | "max", _) => {
            let numbers: Option<Vec<f64>> = arguments.iter().map(Val::number).collect();
            Data::Number(numbers?.into_iter().reduce(if name == "min" { f64::min } else { f64::max })?)
        }
        (_, [a, b]) => match (name, a.number()?, b.number()?) {
            ("+", a, b) => Data::Number(a + b),
            ("-", a, b) => Data::Number(a - b),
            ("*", a, b) => Data::Number(a * b),
            ("/", a, b) if b != 0.0 => Data::Number(a / b),
            ("%", a, b) if b != 0.0 => Data::Number(a % b),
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
    let first = |is_passed: &dyn Fn(&Val) -> bool| {
        let chosen = arguments.iter().find(|argument| !is_passed(argument)).cloned();
        chosen.map_or(Some(failed()), |chosen| (!chosen.is_opaque()).then_some(chosen))
    };
    match (name, arguments) {
        ("try", _) => first(&|argument| matches!(argument.data, Data::Failed)),
        ("coalesce", _) => {
            first(&|argument| argument.is_null() || argument.text().is_some_and(|text| text.is_empty()))
        }
        ("coalescelist", _) => first(&|argument| argument.items().is_some_and(<[Val]>::is_empty)),
        ("nonsensitive" | "tomap", [value]) => Some(value.clone()),
        ("tostring", [value]) => Some(if value.is_null() || value.is_opaque() {
            value.clone()
        } else {
            Val::joined(arguments, span)
        }),
        // A policy stays a value, so that its bindings can be read.
        ("jsonencode", [policy]) => policy.get("bindings").map(|_| policy.clone()),
        ("lookup", [map, key, default @ ..]) => {
            Some(map.entries()?.get(&key.text()?).or(default.first()).cloned().unwrap_or_else(failed))
        }
        ("element", [list, at]) => {
            let items = list.items()?;
            Some(
                usize::try_from(at.whole()?)
                    .ok()?
                    .checked_rem(items.len())
                    .map_or_else(failed, |at| items[at].clone()),
            )
        }
        ("one", [list]) => match list.items()? {
            [] => Some(Val::new(Data::Null, span)),
            [only] => Some(only.clone()),
            _ => Some(failed()),
        },
        _ => None,
    }
}

fn collection(name: &str, arguments: &[Val], span: Span) -> Option<Val> {
    let lists = || arguments.iter().map(Val::items).collect::<Option<Vec<&[Val]>>>();
    let items = match (name, arguments) {
        ("merge", _) => {
            let maps: Option<Vec<_>> =
                arguments.iter().filter(|map| !map.is_null()).map(Val::entries).collect();
            return Some(Val::map(maps?.into_iter().flat_map(Clone::clone), span));
        }
        ("zipmap", [keys, values]) => {
            let keys: Option<Vec<Str>> = keys.items()?.iter().map(Val::text).collect();
            return Some(Val::map(keys?.into_iter().zip(values.items()?.to_vec()), span));
        }
        ("toset" | "setunion", _) => {
            let mut items = distinct(lists()?.concat());
            items.sort_by_cached_key(|item| item.text().map_or_else(|| item.symbol(), String::from));
            return Some(Val::new(Data::List { items: Arc::from(items), is_set: true }, span));
        }
        ("concat" | "tolist", _) => lists()?.concat(),
        ("distinct", [list]) => distinct(list.items()?.to_vec()),
        ("sort", [list]) if list.is_known() => call("toset", arguments, span)
            .items()
            .filter(|set| Some(set.len()) == list.items().map(<[Val]>::len))?
            .to_vec(),
        ("reverse", [list]) => list.items()?.iter().rev().cloned().collect(),
        ("compact", [list]) if !list.items()?.iter().any(Val::is_opaque) => list
            .items()?
            .iter()
            .filter(|item| !item.is_null() && item.text().is_none_or(|text| !text.is_empty()))
            .cloned()
            .collect(),
        ("flatten", [list]) => flatten(list.items()?)?,
        ("keys", [map]) => {
            map.entries()?.iter().map(|(key, value)| Val::of_text(key.as_str(), value.span)).collect()
        }
        ("values", [map]) => map.entries()?.values().cloned().collect(),
        ("slice", [list, from, to]) => list
            .items()?
            .get(usize::try_from(from.whole()?).ok()?..usize::try_from(to.whole()?).ok()?)?
            .to_vec(),
        ("range", [from @ .., to]) if from.len() < 2 => {
            let (from, to) = (from.first().map_or(Some(0), Val::whole)?, to.whole()?);
            (0..=1024)
                .contains(&to.checked_sub(from)?)
                .then(|| (from..to).map(|at| Val::new(Data::Number(at as f64), span)).collect())?
        }
        ("setproduct", _) => {
            let rows = lists()?.into_iter().try_fold(vec![Vec::new()], |rows: Vec<Vec<Val>>, list| {
                let longer = rows
                    .iter()
                    .flat_map(|row| list.iter().map(|item| [&row[..], std::slice::from_ref(item)].concat()));
                (rows.len() * list.len() <= LONGEST).then(|| longer.collect())
            });
            rows?.into_iter().map(|row| Val::list(row, span)).collect()
        }
        _ => return None,
    };
    Some(Val::list(items, span))
}

fn distinct(mut items: Vec<Val>) -> Vec<Val> {
    let mut seen = BTreeSet::new();
    items.retain(|item| seen.insert(item.symbol()));
    items
}

/// An unknown item could be a list.
fn flatten(items: &[Val]) -> Option<Vec<Val>> {
    let one =
        |item: &Val| item.items().map_or_else(|| (!item.is_opaque()).then(|| vec![item.clone()]), flatten);
    Some(items.iter().map(one).collect::<Option<Vec<_>>>()?.concat())
}

fn string(name: &str, arguments: &[Val], span: Span) -> Option<Val> {
    match (name, arguments) {
        ("join", [separator, list]) => {
            let parts: Vec<Val> =
                list.items()?.iter().flat_map(|item| [separator.clone(), item.clone()]).skip(1).collect();
            return Some(Val::joined(&parts, span));
        }
        ("format", [pattern, values @ ..]) => return format(&pattern.text()?, values, span),
        ("formatlist", [pattern, values @ ..]) if !values.iter().any(Val::is_opaque) => {
            let row = |at: usize| {
                let row: Option<Vec<Val>> = values
                    .iter()
                    .map(|value| value.items().map_or(Some(value), |items| items.get(at)).cloned())
                    .collect();
                format(&pattern.text()?, &row?, span)
            };
            let length = values.iter().find_map(Val::items).map_or(1, <[Val]>::len);
            return Some(Val::list((0..length).map(row).collect::<Option<Vec<_>>>()?, span));
        }
        _ => {}
    }
    let texts: Vec<Str> = arguments.iter().map(Val::text).collect::<Option<_>>()?;
    let texts: Vec<&str> = texts.iter().map(Str::as_str).collect();
    let answer = |holds| Some(Val::new(Data::Bool(holds), span));
    let text: String = match (name, &texts[..]) {
        ("lower", [text]) => text.to_lowercase(),
        ("upper", [text]) => text.to_uppercase(),
        ("trimspace", [text]) => text.trim().into(),
        ("chomp", [text]) => text.trim_end_matches(['\r', '\n']).into(),
        ("trim", [text, marks]) => text.trim_matches(|c| marks.contains(c)).into(),
        ("trimprefix", [text, prefix]) => text.strip_prefix(prefix).unwrap_or(text).into(),
        ("trimsuffix", [text, suffix]) => text.strip_suffix(suffix).unwrap_or(text).into(),
        ("basename", [text]) => text.trim_end_matches('/').rsplit('/').next()?.into(),
        // Between slashes it is a regular expression.
        ("replace", [text, old, new])
            if !(old.len() > 1 && old.starts_with('/') && old.ends_with('/'))
                && text.len() * new.len() < 50 * LONGEST =>
        {
            text.replace(old, new)
        }
        ("substr", [text, offset, length]) => {
            let (offset, length) = (offset.parse::<isize>().ok()?, length.parse::<isize>().ok()?);
            let start =
                if offset < 0 { text.chars().count().saturating_add_signed(offset) } else { offset as usize };
            text.chars().skip(start).take(usize::try_from(length).unwrap_or(usize::MAX)).collect()
        }
        ("split", [separator, text]) if !separator.is_empty() => {
            return Some(Val::list(
                text.split(separator).map(|part| Val::of_text(part, span).reading(arguments)),
                span,
            ));
        }
        ("startswith", [text, prefix]) => return answer(text.starts_with(prefix)),
        ("endswith", [text, suffix]) => return answer(text.ends_with(suffix)),
        ("strcontains", [text, part]) => return answer(text.contains(part)),
        _ => return None,
    };
    // Text that is left as it was keeps its place.
    Some(if text == texts[0] && matches!(arguments[0].data, Data::Text(_)) {
        arguments[0].clone()
    } else {
        Val::of_text(text, span)
    })
}

/// Only the verbs that write a value as it is.
fn format(pattern: &str, values: &[Val], span: Span) -> Option<Val> {
    let (mut parts, mut values, mut rest) = (Vec::new(), values.iter(), pattern);
    while let Some((before, after)) = rest.split_once('%') {
        parts.push(Val::of_text(before, span));
        parts.push(match after.chars().next()? {
            '%' => Val::of_text("%", span),
            's' | 'd' | 'v' => values.next()?.clone(),
            _ => return None,
        });
        rest = &after[1..];
    }
    parts.push(Val::of_text(rest, span));
    Some(Val::joined(&parts, span))
}
