//! Terraform's types. Equality depends on them, and conditionals, variables and functions convert to them.

use std::collections::BTreeMap;
use std::sync::Arc;

use iamgate_syntax::Str;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    /// Terraform knows the type, and we do not.
    Unknown,
    /// `any` in a constraint, which leaves the type to the value.
    Any,
    /// The type of a bare `null`.
    Null,
    Bool,
    Number,
    String,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<[Type]>),
    Object(Arc<BTreeMap<Str, Type>>),
}

impl Type {
    pub fn list(element: Self) -> Self {
        Self::List(element.into())
    }

    pub fn set(element: Self) -> Self {
        Self::Set(element.into())
    }

    pub fn map(element: Self) -> Self {
        Self::Map(element.into())
    }

    /// The type of a collection's elements, or those of a tuple's or an object's members.
    fn parts(&self) -> Vec<&Self> {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => vec![element],
            Self::Tuple(items) => items.iter().collect(),
            Self::Object(fields) => fields.values().collect(),
            _ => Vec::new(),
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown | Self::Any)
    }

    pub fn has_any(&self) -> bool {
        *self == Self::Any || self.parts().into_iter().any(Self::has_any)
    }

    /// This, less its details if it is very large. A type can double with each local that uses it.
    pub fn bounded(self) -> Self {
        const MOST_PARTS: usize = 256;
        let (mut pending, mut seen) = (vec![&self], 0);
        while let Some(next) = pending.pop().filter(|_| seen <= MOST_PARTS) {
            seen += 1;
            pending.extend(next.parts());
        }
        match self {
            _ if seen <= MOST_PARTS => self,
            Self::List(_) => Self::list(Self::Unknown),
            Self::Set(_) => Self::set(Self::Unknown),
            Self::Map(_) => Self::map(Self::Unknown),
            _ => Self::Unknown,
        }
    }

    /// Whether two types are the same, if that can be told.
    pub fn equals(&self, other: &Self) -> Option<bool> {
        if self.is_unknown() || other.is_unknown() {
            return None;
        }
        if !self.has_shape_of(other) {
            return Some(false);
        }
        all(self.parts().into_iter().zip(other.parts()).map(|(own, theirs)| own.equals(theirs)))
    }

    /// Whether the two are of one kind, with parts that pair up.
    fn has_shape_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Tuple(own), Self::Tuple(theirs)) => own.len() == theirs.len(),
            (Self::Object(own), Self::Object(theirs)) => own.keys().eq(theirs.keys()),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// The type that Terraform converts values of all these types to. `None` if it may find none.
    pub fn unify(types: &[&Self]) -> Option<Self> {
        let has = |test: fn(&Self) -> bool| types.iter().any(|ty| test(ty));
        let has_primitive = has(|ty| matches!(ty, Self::Bool | Self::Number | Self::String));
        let has_sequence = has(|ty| matches!(ty, Self::List(_) | Self::Set(_) | Self::Tuple(_)));
        let has_mapping = has(|ty| matches!(ty, Self::Map(_) | Self::Object(_)));
        let (has_unknown, has_null) = (has(Self::is_unknown), types.contains(&&Self::Null));
        match (has_primitive, has_sequence, has_mapping) {
            (true, false, false) if types.contains(&&Self::String) => Some(Self::String),
            (_, false, false) if has_unknown || types.is_empty() => Some(Self::Unknown),
            (false, false, false) => Some(Self::Null),
            (true, false, false) => match (types.contains(&&Self::Bool), types.contains(&&Self::Number)) {
                (true, true) => None,
                (true, false) => Some(Self::Bool),
                (false, _) => Some(Self::Number),
            },
            (false, true, false) | (false, false, true) if has_unknown || has_null => Some(Self::Unknown),
            (false, true, false) | (false, false, true) => Self::unify_containers(types),
            _ => None,
        }
    }

    fn unify_containers(types: &[&Self]) -> Option<Self> {
        let parts: Vec<Vec<&Self>> = types.iter().map(|ty| ty.parts()).collect();
        if types.iter().all(|ty| ty.has_shape_of(types[0])) {
            let column = |at: usize| Self::unify(&Vec::from_iter(parts.iter().map(|row| row[at])));
            let mut unified: Vec<Self> = (0..parts[0].len()).map(column).collect::<Option<_>>()?;
            return Some(match types[0] {
                Self::List(_) => Self::list(unified.remove(0)),
                Self::Set(_) => Self::set(unified.remove(0)),
                Self::Map(_) => Self::map(unified.remove(0)),
                Self::Object(fields) => Self::Object(Arc::new(fields.keys().cloned().zip(unified).collect())),
                _ => Self::Tuple(unified.into()),
            });
        }
        let element = Self::unify(&parts.concat())?;
        if types.iter().any(|ty| matches!(ty, Self::Set(_))) {
            // With a set among them Terraform makes no new type: it picks one of those given, a list first.
            let has_list = types.iter().any(|ty| matches!(ty, Self::List(_)));
            let picked = if has_list { Self::list(element) } else { Self::set(element) };
            return types.contains(&&picked).then_some(picked);
        }
        let is_mapping = matches!(types[0], Self::Map(_) | Self::Object(_));
        Some(if is_mapping { Self::map(element) } else { Self::list(element) })
    }
}

/// Whether all the answers are yes. One no decides, though others are unknown.
pub(crate) fn all(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(true);
    for answer in answers {
        match answer {
            Some(false) => return answer,
            None => result = None,
            Some(true) => {}
        }
    }
    result
}
