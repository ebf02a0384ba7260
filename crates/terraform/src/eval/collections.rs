//! Functions that make a collection. Each gives the kind that Terraform gives, since `==` tells them apart.

use std::collections::{BTreeMap, BTreeSet};

use iamgate_syntax::{Span, Str};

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
        ("setsubtract" | "setintersection", [first, others @ ..]) if arguments.iter().all(Val::is_known) => {
            let others: Vec<&[Val]> = others.iter().map(Val::items).collect::<Option<_>>()?;
            let all = others.iter().copied().flatten().chain(first.items()?);
            all.map(Val::ty).all(|ty| ty == Type::String).then_some(())?;
            let sets = Vec::from_iter(others.iter().map(|it| BTreeSet::from_iter(it.iter().map(Val::text))));
            let is_kept =
                |item: &&Val| sets.iter().all(|set| set.contains(&item.text()) == (name != "setsubtract"));
            let set = Val::list(first.items()?.iter().filter(is_kept).cloned(), span)
                .convert(&Type::set(Type::String));
            if first.items()?.is_empty() { set.typed(Type::set(Type::Unknown)) } else { set }
        }
        ("transpose", [map]) if map.is_ordered() => {
            let mut turned = BTreeMap::<Str, Vec<Val>>::new();
            for (key, list) in map.entries().and(map.pairs())? {
                for item in list.items()? {
                    turned.entry(item.text()?).or_default().push(key.clone());
                }
            }
            let entries = turned.into_iter().map(|(key, items)| (key, Val::list(items, span)));
            Val::map(entries, span).convert(&Type::map(Type::list(Type::String)))
        }
        ("zipmap", [keys, values]) => {
            let (written, keys) =
                (keys.ordered()?, keys.ordered()?.iter().map(Val::text).collect::<Option<Vec<Str>>>()?);
            let items = values.ordered().filter(|items| items.len() == keys.len())?;
            let map = Val::map(
                keys.into_iter().zip(items.iter().zip(written).map(|(item, key)| item.clone().under(key))),
                span,
            );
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
                if !item.is_blank()? {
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

/// The label of the one item that stands for all those of an unknown collection.
const STAND_IN: &str = "one of ";

/// The items of a list, or each `{key, value}` of a map. Null has none. An unknown has those that are surely in it, and
/// one that stands for all others.
pub fn each_of(collection: &Val) -> Vec<Val> {
    let pair = |(key, value): (Val, Val)| Val::object([("key", key), ("value", value)], collection.span);
    match &collection.data {
        Data::Null => Vec::new(),
        Data::List { items, .. } => items.to_vec(),
        Data::Map { .. } => collection.pairs().into_iter().flatten().map(pair).collect(),
        _ => {
            let symbol = collection.symbol();
            let label = format!("{STAND_IN}{}", iamgate_model::placeholder::readable(&symbol));
            let sure = collection.elements().into_iter().filter(|it| it.is_sure);
            let sure =
                sure.map(|it| it.key.map_or_else(|| it.value.clone(), |key| pair((key, it.value.clone()))));
            sure.chain([Val::labelled(&label, symbol, collection.span).typed(Type::String)]).collect()
        }
    }
}

pub fn has_stand_in(item: &Val) -> bool {
    item.symbol().contains(STAND_IN)
}

/// The functions that only models have. They keep what is known of a collection that is partly unknown.
pub fn in_model(name: &str, arguments: &[Val], span: Span) -> Option<Val> {
    Some(match (name, arguments) {
        ("each_of", _) => Val::list(arguments.iter().flat_map(each_of), span),
        // The instances of a resource, or the one that stands for them all.
        ("instances", [all]) => match &all.data {
            Data::Open(open) => Val::list([open.1.clone()], span),
            _ => Val::list(all.pairs()?.into_iter().map(|(_, instance)| instance), span),
        },
        // Text that can be a key, even if it is unknown.
        ("key_of", [value]) => Val::joined(arguments, value.span),
        // What text that starts with `$` stands for. Any other value stands for itself.
        ("aliased", [aliases, value]) => match value.text().filter(|text| text.starts_with('$')) {
            Some(alias) => {
                aliases.get(&alias).cloned().unwrap_or_else(|| Val::derived(name, arguments, value.span))
            }
            None => value.clone(),
        },
        // Empty text is taken for none, and an unknown for some.
        ("is_set", [value]) => Val::new(Data::Bool(value.is_blank() != Some(true)), span),
        // An entry that the caller may have left out.
        ("field", [object, key]) if object.entries().is_some() => {
            object.get(key.value().text()).cloned().unwrap_or_else(|| Val::new(Data::Null, span))
        }
        ("field", [object, _]) if !object.is_opaque() => Val::new(Data::Null, span),
        // The list if a switch is on, and none of it if it is off.
        ("only_if", [switch, list]) => match switch.boolean() {
            Some(true) => list.clone(),
            Some(false) => Val::list([], span),
            None if switch.is_null() => Val::list([], span),
            None => Val::list(each_of(list).into_iter().map(|item| maybe(item, switch)), span),
        },
        _ => return None,
    })
}

/// `item`, marked as one that may not be there.
fn maybe(item: Val, switch: &Val) -> Val {
    let Some(entries) = item.entries() else { return item };
    let mark = each_of(switch).into_iter().map(|stand_in| ("if".into(), stand_in));
    Val::map(entries.clone().into_iter().chain(mark), item.span)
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
    if maps.is_empty() || maps.iter().any(|map| map.declared.is_none()) {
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
            Data::Unknown(_) if next.declared == Some(Type::String) => flat.push(next.clone()),
            // It could be a list.
            Data::Unknown(_) | Data::Failed | Data::Open(_) => return None,
            _ => flat.push(next.clone()),
        }
    }
    Some(Val::list(flat, span).in_order_of(lists))
}
