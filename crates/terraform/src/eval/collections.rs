//! Functions that make a collection. Each gives the kind that Terraform gives, since `==` tells them apart.

use iamgate_syntax::{Span, Str};

use super::functions::is_blank;
use crate::convert::distinct;
use crate::types::Type;
use crate::value::{Data, Val};

const MOST_COMBINATIONS: usize = 20_000;

pub fn call(name: &str, arguments: &[Val], span: Span) -> Option<Val> {
    Some(match (name, arguments) {
        ("tolist", [value]) => value.convert(&Type::list(Type::Any)),
        ("toset", [value]) => value.convert(&Type::set(Type::Any)),
        ("tomap", [value]) => value.convert(&Type::map(Type::Any)),
        ("merge", _) => merge(arguments, span)?,
        ("concat", _) => concat(arguments, span)?,
        ("setproduct", _) => product(arguments, span)?,
        ("setunion", _) => {
            let sets = Vec::from_iter(arguments.iter().map(|set| set.convert(&Type::list(Type::Any))));
            concat(&sets, span)?.convert(&Type::set(Type::Any))
        }
        ("zipmap", [keys, values]) => {
            let keys: Vec<Str> = keys.ordered()?.iter().map(Val::text).collect::<Option<_>>()?;
            let items = values.ordered().filter(|items| items.len() == keys.len())?;
            let map = Val::map(keys.into_iter().zip(items.to_vec()), span);
            match &values.declared {
                None => map,
                Some(Type::List(element)) => map.typed(Type::Map(element.clone())),
                Some(_) => map.typed(Type::Unknown),
            }
        }
        ("distinct", [list]) => {
            let list = list.convert(&Type::list(Type::Any));
            let result = like(&list, distinct(list.items()?.to_vec()), span);
            let is_comparable = |item: &Val| item.equals(item) == Some(true);
            if list.items()?.iter().all(is_comparable) { result } else { result.unordered() }
        }
        ("sort", [list]) => {
            let list = list.convert(&Type::list(Type::String));
            let mut items = list.items()?.to_vec();
            items.sort_by_cached_key(Val::text);
            let result = like(&list, items, span);
            if list.items()?.iter().all(|item| item.text().is_some()) { result } else { result.unordered() }
        }
        ("reverse", [list]) => like(list, list.items()?.iter().rev().cloned().collect(), span),
        ("compact", [list]) => {
            let list = list.convert(&Type::list(Type::String));
            let mut kept = Vec::new();
            for item in list.items()? {
                if !is_blank(item)? {
                    kept.push(item.clone());
                }
            }
            like(&list, kept, span)
        }
        ("flatten", [list]) if list.items().is_some() => flatten(list, span)?,
        ("keys" | "values", [map]) => {
            let pairs = map.entries().and(map.pairs())?.into_iter();
            let list = Val::list(pairs.map(|(key, value)| if name == "keys" { key } else { value }), span);
            let list = if map.is_ordered() { list } else { list.unordered() };
            match &map.declared {
                None => list,
                Some(Type::Map(_)) if name == "keys" => list.typed(Type::list(Type::String)),
                Some(Type::Map(element)) => list.typed(Type::List(element.clone())),
                Some(_) => list.typed(Type::Unknown),
            }
        }
        ("slice", [list, from, to]) => {
            let range = usize::try_from(from.whole()?).ok()?..usize::try_from(to.whole()?).ok()?;
            like(list, list.ordered()?.get(range)?.to_vec(), span)
        }
        ("range", [from @ .., to]) if from.len() < 2 => {
            let (from, to) = (from.first().map_or(Some(0), Val::whole)?, to.whole()?);
            to.checked_sub(from).filter(|length| (0..=1024).contains(length))?;
            let numbers = (from..to).map(|at| Val::new(Data::Number(at as f64), span));
            Val::list(numbers, span).typed(Type::list(Type::Number))
        }
        _ => return None,
    })
}

/// Items of `source`, as a tuple if that is one and otherwise as a list.
fn like(source: &Val, items: Vec<Val>, span: Span) -> Val {
    let list = Val::list(items, span).in_order_of([source]);
    match &source.declared {
        None => list,
        Some(Type::List(element) | Type::Set(element)) => list.typed(Type::List(element.clone())),
        Some(_) => list.typed(Type::Unknown),
    }
}

/// A map if all are maps of one type, and otherwise an object.
fn merge(maps: &[Val], span: Span) -> Option<Val> {
    let all: Vec<_> = maps.iter().filter(|map| !map.is_null()).map(Val::entries).collect::<Option<_>>()?;
    let merged = Val::map(all.into_iter().flat_map(Clone::clone), span);
    if maps.iter().any(|map| map.declared.is_none()) {
        return Some(merged);
    }
    let first = maps.first()?.ty();
    Some(match crate::types::all(maps.iter().map(|map| map.ty().equals(&first))) {
        Some(false) => merged,
        Some(true) if matches!(first, Type::Map(_)) => merged.typed(first),
        _ => merged.typed(Type::Unknown),
    })
}

/// A list if all are lists, and otherwise a tuple.
fn concat(lists: &[Val], span: Span) -> Option<Val> {
    let items = lists.iter().map(Val::items).collect::<Option<Vec<_>>>()?.concat();
    let tuple = Val::list(items, span).in_order_of(lists);
    let Some(types) = lists.iter().map(|list| list.declared.as_ref()).collect::<Option<Vec<&Type>>>() else {
        return Some(tuple);
    };
    Some(match Type::unify(&types)? {
        shared @ Type::List(_) => tuple.convert(&shared),
        _ => tuple.convert(&Type::list(Type::Unknown)).typed(Type::Unknown),
    })
}

/// A list of tuples, or a set of them if any operand is a set.
fn product(operands: &[Val], span: Span) -> Option<Val> {
    let mut rows = vec![Vec::new()];
    for operand in operands {
        let list = operand.convert(&Type::list(Type::Any));
        let items = list.items().filter(|items| rows.len() * items.len() <= MOST_COMBINATIONS)?;
        let longer = |row: &Vec<Val>| {
            Vec::from_iter(items.iter().map(|item| [&row[..], std::slice::from_ref(item)].concat()))
        };
        rows = rows.iter().flat_map(longer).collect();
    }
    let rows = Val::list(rows.into_iter().map(|row| Val::list(row, span)), span).in_order_of(operands);
    let has =
        |test: fn(&Type) -> bool| operands.iter().filter_map(|operand| operand.declared.as_ref()).any(test);
    Some(if has(|ty| matches!(ty, Type::Set(_))) {
        rows.convert(&Type::set(Type::Any))
    } else if has(Type::is_unknown) {
        rows.unordered().typed(Type::Unknown)
    } else {
        rows.convert(&Type::list(Type::Any))
    })
}

fn flatten(list: &Val, span: Span) -> Option<Val> {
    let (mut flat, mut lists, mut pending) = (Vec::new(), Vec::new(), vec![list]);
    while let Some(next) = pending.pop() {
        match &next.data {
            Data::List { items, .. } => {
                lists.push(next);
                pending.extend(items.iter().rev());
            }
            // It could be a list.
            Data::Unknown(_) | Data::Failed | Data::Open(_) => return None,
            _ => flat.push(next.clone()),
        }
    }
    Some(Val::list(flat, span).in_order_of(lists))
}
