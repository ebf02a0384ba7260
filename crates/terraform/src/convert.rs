//! Conversion and equality of values, by Terraform's rules. What depends on a type that we do not know is unknown.

use std::collections::BTreeSet;
use std::sync::Arc;

use iamgate_syntax::Span;

use crate::types::{self, Type};
use crate::value::{Data, Order, Val};

impl Val {
    pub(crate) fn ty(&self) -> Type {
        if let Some(ty) = &self.declared {
            return ty.clone();
        }
        match &self.data {
            Data::Null => Type::Null,
            Data::Bool(_) => Type::Bool,
            Data::Number(_) => Type::Number,
            Data::Text(_) => Type::String,
            Data::List { items, order: Order::Listed } => Type::Tuple(items.iter().map(Self::ty).collect()),
            Data::Map { entries, has_unknown_keys: false } => {
                Type::Object(Arc::new(entries.iter().map(|(key, value)| (key.clone(), value.ty())).collect()))
            }
            _ => Type::Unknown,
        }
    }

    /// This, which is already of the type `ty`, marked as such.
    pub(crate) fn typed(self, ty: Type) -> Self {
        Self { declared: Some(ty.bounded()), ..self }
    }

    /// This, converted to `ty`. It is unknown where Terraform may refuse.
    pub(crate) fn convert(&self, ty: &Type) -> Self {
        let converted = self.try_convert(ty).unwrap_or_else(|| Self::derived("convert", [self], self.span));
        Self { key: self.key, ..converted.reading([self]) }
    }

    fn try_convert(&self, ty: &Type) -> Option<Self> {
        let span = self.span;
        Some(match (ty, &self.data) {
            (Type::Any, _) | (_, Data::Failed | Data::Resource(_) | Data::Module(_) | Data::Open(_)) => {
                self.clone()
            }
            (Type::Unknown, _) => self.loosened(),
            (Type::List(element) | Type::Set(element) | Type::Map(element), Data::Unknown(_)) => {
                self.with_each_seen(|it| it.convert(element)).typed(ty.clone())
            }
            (_, Data::Null | Data::Unknown(_)) => self.clone().typed(ty.clone()),
            (Type::String, Data::Text(_)) => Self { declared: None, ..self.clone() },
            (Type::String, _) => Self::of_text(self.text()?, span),
            (Type::Number, _) => Self::new(Data::Number(self.number()?), span),
            (Type::Bool, _) => Self::new(Data::Bool(self.boolean()?), span),
            (Type::List(element), Data::List { items, .. }) => {
                let (items, element) = elements(items.iter(), element)?;
                Self::list(items, span).in_order_of([self]).typed(Type::list(element))
            }
            (Type::Set(element), Data::List { items, .. }) => {
                let (items, element) = elements(items.iter(), element)?;
                set(items, span).typed(Type::set(element))
            }
            (Type::Map(element), Data::Map { entries, .. }) => {
                let (values, element) = elements(entries.values(), element)?;
                Self::map(entries.keys().cloned().zip(values), span).typed(Type::map(element))
            }
            (Type::Tuple(types), Data::List { .. }) => {
                let items = self.ordered().filter(|items| items.len() == types.len())?;
                Self::list(items.iter().zip(types.iter()).map(|(item, ty)| item.convert(ty)), span)
            }
            (Type::Object(fields), Data::Map { entries, has_unknown_keys: false }) => {
                let absent = Self::new(Data::Null, span);
                let converted = fields
                    .iter()
                    .map(|(key, ty)| (key.clone(), entries.get(key).unwrap_or(&absent).convert(ty)));
                Self::map(converted, span)
            }
            _ => return None,
        })
    }

    /// What is still known of this after a conversion to an unknown type. A number may have become a
    /// string, an object a map, and a tuple a list or a set.
    pub(crate) fn loosened(&self) -> Self {
        let is_final = |ty: &Type| match ty {
            Type::List(element) | Type::Map(element) => **element == Type::String,
            ty => *ty == Type::String,
        };
        let loose = match &self.data {
            _ if self.declared.as_ref().is_some_and(is_final) => return self.clone(),
            Data::Text(_) => return self.clone(),
            Data::List { items, order } => {
                let is_list = matches!(self.declared, Some(Type::List(_)));
                let order = if is_list { *order } else { Order::Unknown };
                Self::new(Data::List { items: items.iter().map(Self::loosened).collect(), order }, self.span)
            }
            Data::Map { entries, .. } => {
                Self::map(entries.iter().map(|(key, value)| (key.clone(), value.loosened())), self.span)
            }
            _ => self.clone(),
        };
        Self { key: self.key, ..loose.typed(Type::Unknown).reading([self]) }
    }

    /// As [`Self::loosened`], where the conversion may also make a number or a boolean of a string.
    pub(crate) fn coerced(&self) -> Self {
        let is_ambiguous = self.number().is_some() || self.boolean().is_some();
        if is_ambiguous { self.clone().typed(Type::Unknown) } else { self.loosened() }
    }

    /// This, converted to the type that it shares with `other`, as the arms of a conditional are.
    pub(crate) fn unified_with(&self, other: &Self) -> Self {
        let (own, theirs) = (self.ty(), other.ty());
        let shared = match (&own, &theirs) {
            (_, Type::Null) => return self.clone(),
            (Type::List(_) | Type::Set(_), Type::Tuple(items)) if items.is_empty() => return self.clone(),
            (Type::Map(_), Type::Object(fields)) if fields.is_empty() => return self.clone(),
            (Type::Null, _) => Some(theirs),
            _ => Type::unify(&[&own, &theirs]),
        };
        match shared {
            Some(shared) => self.convert(&shared),
            None => Self::derived("unify", [self, other], self.span),
        }
    }

    /// `==`, if it can be told. Values of different types are never equal, except nulls.
    pub(crate) fn equals(&self, other: &Self) -> Option<bool> {
        let may_be_null =
            |value: &Self| value.is_null() || value.is_opaque() || matches!(value.data, Data::Open(_));
        if may_be_null(self) && may_be_null(other) {
            return (self.is_null() && other.is_null()).then_some(true);
        }
        types::all([self.ty().equals(&other.ty()), self.has_content_of(other)])
    }

    /// Whether it is null or the empty string, if that can be told.
    pub(crate) fn is_blank(&self) -> Option<bool> {
        match self.data {
            Data::Null => Some(true),
            Data::Text(_) => self.equals(&Self::of_text("", self.span)),
            Data::Unknown(_) | Data::Failed | Data::Open(_) => None,
            _ => Some(false),
        }
    }

    /// Whether the two would be equal, were their types the same.
    fn has_content_of(&self, other: &Self) -> Option<bool> {
        match (&self.data, &other.data) {
            (Data::Unknown(_) | Data::Failed | Data::Open(_), _)
            | (_, Data::Unknown(_) | Data::Failed | Data::Open(_)) => None,
            (Data::Null, _) | (_, Data::Null) => Some(self.is_null() == other.is_null()),
            (Data::List { items: own, .. }, Data::List { items: theirs, .. }) => {
                if own.is_empty() != theirs.is_empty() {
                    return Some(false);
                }
                let (own, theirs) = (self.ordered()?, other.ordered()?);
                let pairs = own.iter().zip(theirs).map(|(own, theirs)| own.has_content_of(theirs));
                if own.len() == theirs.len() { types::all(pairs) } else { Some(false) }
            }
            (
                Data::Map { entries: own, has_unknown_keys: false },
                Data::Map { entries: theirs, has_unknown_keys: false },
            ) => {
                let pairs = own.values().zip(theirs.values()).map(|(own, theirs)| own.has_content_of(theirs));
                if own.keys().eq(theirs.keys()) { types::all(pairs) } else { Some(false) }
            }
            _ => match (self.text(), other.text()) {
                (Some(own), Some(theirs)) => Some(own == theirs),
                (Some(text), None) => other.rules_out(&text).then_some(false),
                (None, Some(text)) => self.rules_out(&text).then_some(false),
                (None, None) => None,
            },
        }
    }

    /// Whether this is a string whose known parts show that it is not `text`.
    fn rules_out(&self, text: &str) -> bool {
        let Data::Text(_) = self.data else { return false };
        !iamgate_syntax::words::matches_pattern(&self.value().filled("*"), text)
    }
}

/// The items of a collection of `element`, and the type that they then have.
fn elements<'a>(items: impl Iterator<Item = &'a Val>, element: &Type) -> Option<(Vec<Val>, Type)> {
    let items: Vec<Val> = items.map(|item| item.convert(element)).collect();
    if !element.has_any() {
        return Some((items, element.clone()));
    }
    let types: Vec<Type> = items.iter().map(Val::ty).collect();
    if let [only] = &types[..] {
        return Some((items, only.clone()));
    }
    let shared = Type::unify(&Vec::from_iter(&types))?;
    Some((items.iter().map(|item| item.convert(&shared)).collect(), shared))
}

/// Terraform sorts a set of strings, numbers or booleans. Any other has an order of its own.
fn set(items: Vec<Val>, span: Span) -> Val {
    let mut items = distinct(items);
    let are_all = |ty: Type| items.iter().all(|item| item.text().is_some() && item.ty() == ty);
    let (are_numbers, are_words) = (are_all(Type::Number), are_all(Type::String) || are_all(Type::Bool));
    if are_numbers {
        items.sort_by(|a, b| a.number().unwrap_or_default().total_cmp(&b.number().unwrap_or_default()));
    } else {
        items.sort_by_cached_key(|item| item.text().map_or_else(|| item.symbol(), String::from));
    }
    let order = if are_numbers || are_words { Order::Listed } else { Order::Unknown };
    Val::new(Data::List { items: items.into(), order }, span)
}

/// `items` less those that are known to repeat an earlier one.
pub(crate) fn distinct(mut items: Vec<Val>) -> Vec<Val> {
    let mut seen = BTreeSet::new();
    items.retain(|item| seen.insert(item.symbol()));
    items
}
