//! The elements that can be seen in a collection that is unknown as a whole, such as `concat(["a"], var.more)`.
//!
//! Such a collection is still unknown to every operator and function. Only what makes instances, blocks and grants
//! looks at its elements, so that one unknown operand does not hide those that are written out. In the same way, an
//! unknown string shows the strings that it may be.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::types::Type;
use crate::value::{DEEPEST, Data, Element, HEAVIEST, Val};

impl Element {
    /// An item of a list that is surely there.
    pub(crate) fn item(value: Val) -> Self {
        Self { key: None, value, is_sure: true }
    }

    /// This, if `is_sure` is all else that it rests on.
    pub(crate) fn given(self, is_sure: bool) -> Self {
        Self { is_sure: self.is_sure && is_sure, ..self }
    }

    /// Its key in `collection`, as `for` and `dynamic` bind it. Its position in a list is not known.
    pub(crate) fn key_in(&self, collection: &Val) -> Val {
        let span = self.value.span;
        match &self.key {
            Some(key) => key.clone(),
            None if collection.is_set() => self.value.clone(),
            // As text it can be a key, but it must not compare as text does.
            None => Val::joined(&[Val::derived("position", [collection, &self.value], span)], span)
                .typed(Type::Unknown),
        }
    }
}

impl Val {
    /// All the elements of a list or a map, or those that can be seen in an unknown one.
    pub fn elements(&self) -> Vec<Element> {
        let sure = |key, value| Element { key, value, is_sure: true };
        match &self.data {
            Data::List { items, .. } => items.iter().map(|item| sure(None, item.clone())).collect(),
            Data::Map { .. } => {
                self.pairs().into_iter().flatten().map(|(key, it)| sure(Some(key), it)).collect()
            }
            _ => self.seen().to_vec(),
        }
    }

    /// The items of a list. For anything else, those that are surely in it, and then itself for all the others.
    pub fn sure_items(&self) -> Vec<Self> {
        let rest = self.items().is_none().then(|| self.clone());
        let is_item = |it: &Element| it.is_sure && it.key.is_none();
        self.elements().into_iter().filter(is_item).map(|it| it.value).chain(rest).collect()
    }

    /// The value of an entry that is surely in it, even if it is unknown as a whole.
    pub fn sure_entry(&self, key: &str) -> Option<&Self> {
        self.get(key).or_else(|| self.seen_under(&Self::of_text(key, self.span)))
    }

    /// The elements that can be seen in it, if it is unknown.
    pub(crate) fn seen(&self) -> &[Element] {
        self.seen.as_deref().map_or(&[], Vec::as_slice)
    }

    /// The one value that can be seen under `key`, if it is sure. An instance that is asked for by its key must be there.
    pub(crate) fn seen_under(&self, key: &Self) -> Option<&Self> {
        let has_key = |it: &&Element| match (it.key.as_ref().map(|own| &own.data), &key.data) {
            (Some(Data::Text(own)), Data::Text(wanted)) => own.text == wanted.text,
            (Some(Data::Number(own)), Data::Number(wanted)) => own == wanted,
            _ => false,
        };
        let [only] = Vec::from_iter(self.seen().iter().filter(has_key))[..] else { return None };
        (only.is_sure || matches!(self.data, Data::Open(_))).then_some(&only.value)
    }

    /// This, with `elements` to be seen in it if it is unknown.
    pub(crate) fn showing(self, elements: Vec<Element>) -> Self {
        let weight = 1 + elements.iter().map(|it| it.value.weight).sum::<usize>();
        let depth = elements.iter().map(|it| it.value.depth + 1).max().unwrap_or_default();
        let is_unknown = matches!(self.data, Data::Unknown(_) | Data::Open(_));
        match is_unknown && !elements.is_empty() && weight <= HEAVIEST && depth <= DEEPEST {
            true => Self { seen: Some(Arc::new(elements)), weight, depth, ..self },
            false => self,
        }
    }

    /// This, with `change` made to each element that can be seen in it.
    pub(crate) fn with_each_seen(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        let changed = self.seen().iter().map(|it| Element { value: change(&it.value), ..it.clone() });
        Self { seen: None, ..self.clone() }.showing(changed.collect())
    }
}

/// The elements that the function `name` would keep of its `arguments`.
pub(crate) fn kept_by(name: &str, arguments: &[Val]) -> Vec<Element> {
    match (name, arguments) {
        ("concat" | "setunion" | "distinct" | "sort" | "reverse", _) => {
            arguments.iter().flat_map(Val::elements).collect()
        }
        ("flatten", [list]) => flattened(list),
        ("merge", _) => merged(arguments),
        ("compact", [list]) => list
            .elements()
            .into_iter()
            .filter(|it| it.value.is_blank() != Some(true) && !it.value.is_opaque())
            .collect(),
        ("keys" | "values", [map]) => {
            let item = |Element { key, value, is_sure }| {
                Some(Element { key: None, value: if name == "keys" { key? } else { value }, is_sure })
            };
            map.elements().into_iter().filter_map(item).collect()
        }
        ("setsubtract" | "setintersection", [first, ..]) => unsure(std::slice::from_ref(first)),
        ("if" | "try" | "coalesce" | "coalescelist", _) => unsure(arguments),
        ("at" | "lookup" | "element", [collection, key, otherwise @ ..]) => {
            let may_be_it = |it: &Element| it.key.as_ref().is_none_or(|own| own.equals(key) != Some(false));
            let candidates = collection.elements().into_iter().filter(may_be_it).map(|it| it.value);
            unsure(&Vec::from_iter(candidates.chain(otherwise.iter().cloned())))
        }
        _ => Vec::new(),
    }
}

fn flattened(list: &Val) -> Vec<Element> {
    let flat = |element: Element| match element.value.data {
        Data::List { .. } | Data::Unknown(_) | Data::Open(_) => {
            flattened(&element.value).into_iter().map(|it| it.given(element.is_sure)).collect()
        }
        _ => vec![element],
    };
    list.elements().into_iter().flat_map(flat).collect()
}

/// An unknown map may replace any entry of those before it.
fn merged(maps: &[Val]) -> Vec<Element> {
    let mut by_key = BTreeMap::<String, Vec<Element>>::new();
    for map in maps {
        if map.is_opaque() {
            by_key.values_mut().flatten().for_each(|it| it.is_sure = false);
        }
        for element in map.elements() {
            let Some(key) = &element.key else { continue };
            let candidates = by_key.entry(key.value().to_string()).or_default();
            candidates.retain(|_| !element.is_sure);
            candidates.push(element);
        }
    }
    by_key.into_values().flatten().collect()
}

/// The strings that an unknown chooses between, or the elements of such collections. A blank one is mostly a filler in
/// a choice that is never used.
fn unsure(choices: &[Val]) -> Vec<Element> {
    let seen_in = |choice: &Val| match choice.data {
        Data::Text(_) => vec![Element::item(choice.clone())],
        _ => choice.elements(),
    };
    let all = choices.iter().flat_map(seen_in);
    all.filter(|it| it.key.is_some() || it.value.is_blank() != Some(true)).map(|it| it.given(false)).collect()
}
