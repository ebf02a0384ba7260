//! A CRD's schema, without its prose and with the facts that the prose held.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::is_default;

/// A schema node. Identical nodes of different kinds and releases are shared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Shape<Schema>", into = "Shape<Schema>")]
pub struct Schema(Arc<Shape<Schema>>);

/// A schema node whose children are `C`: other nodes in memory, line numbers on disk.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[serde(bound(serialize = "C: Serialize", deserialize = "C: Deserialize<'de> + Default"))]
pub struct Shape<C> {
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub ty: Type,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, C>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub required: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<C>,
    /// The schema of a map's values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<C>,
    /// Fields that the schema does not name are kept.
    #[serde(skip_serializing_if = "is_default")]
    pub open: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub nullable: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub one_of: Vec<C>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub any_of: Vec<C>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub all_of: Vec<C>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not: Option<C>,
    /// The values that the API server allows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allowed: Vec<Value>,
    /// The values that upstream lists and the API server does not enforce.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub listed: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    /// Numeric JSON Schema keywords such as `maximum` and `maxLength`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub bounds: BTreeMap<String, Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub constraints: Vec<Constraint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub immutable: Option<Immutability>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<Reference>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Type {
    #[default]
    Any,
    String,
    Integer,
    Number,
    Boolean,
    Object,
    Array,
    IntOrString,
}

impl Type {
    /// For a message: "a string".
    pub fn describe(self) -> &'static str {
        match self {
            Self::Any => "any value",
            Self::String => "a string",
            Self::Integer => "a whole number",
            Self::Number => "a number",
            Self::Boolean => "a boolean",
            Self::Object => "a map",
            Self::Array => "a list",
            Self::IntOrString => "a whole number or a string",
        }
    }
}

/// What a CEL rule says about one object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Constraint {
    ExactlyOne(Vec<String>),
    /// A chain of `!=`: it means "exactly one", but also admits three.
    OddNumber(Vec<String>),
    /// The object must have this name.
    Named(String),
    /// `list` must be empty unless `field` is absent or equals `value`.
    EmptyUnless {
        list: String,
        field: String,
        value: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Immutability {
    /// A CEL rule: the API server refuses a change.
    Rule,
    /// The description starts with "Immutable.", which is often wrong. See [`crate::Facts::guard`].
    Documented,
}

/// A field that points at another resource, by `name` or by `external`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reference {
    /// Absent if the manifest names the kind, or upstream does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// Forms of `external`, with `{name}` for each variable part.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub formats: Vec<String>,
    /// The referent's field that `external` stands for, such as `email`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// The referent is the resource's parent, and so part of its name.
    #[serde(skip_serializing_if = "is_default")]
    pub parent: bool,
}

impl<C> Shape<C> {
    /// This node with each child converted.
    pub fn map<D>(self, mut convert: impl FnMut(C) -> D) -> Shape<D> {
        Shape {
            fields: self.fields.into_iter().map(|(name, child)| (name, convert(child))).collect(),
            items: self.items.map(&mut convert),
            values: self.values.map(&mut convert),
            one_of: self.one_of.into_iter().map(&mut convert).collect(),
            any_of: self.any_of.into_iter().map(&mut convert).collect(),
            all_of: self.all_of.into_iter().map(&mut convert).collect(),
            not: self.not.map(&mut convert),
            ty: self.ty,
            required: self.required,
            open: self.open,
            nullable: self.nullable,
            allowed: self.allowed,
            listed: self.listed,
            pattern: self.pattern,
            format: self.format,
            bounds: self.bounds,
            default: self.default,
            constraints: self.constraints,
            immutable: self.immutable,
            reference: self.reference,
        }
    }
}

impl Schema {
    /// The same for clones of one node, for as long as one is alive.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    /// The schema of a list's items, or this one if it is not a list.
    pub fn element(&self) -> &Self {
        self.items.as_ref().map_or(self, Self::element)
    }

    /// Whether this is a group of fields, and not one value that is written as a reference or a secret.
    pub fn is_block(&self) -> bool {
        !self.fields.is_empty() && self.reference.is_none() && !self.is_secret()
    }

    fn is_secret(&self) -> bool {
        self.fields.keys().eq(["value", "valueFrom"])
    }

    /// The schema of a field or of a map's value.
    pub fn child(&self, name: &str) -> Option<&Self> {
        self.fields.get(name).or(self.values.as_ref())
    }

    /// Follows field names, passing through lists.
    pub fn at<'p>(&self, path: impl IntoIterator<Item = &'p str>) -> Option<&Self> {
        path.into_iter().try_fold(self, |schema, name| schema.element().child(name))
    }
}

impl Deref for Schema {
    type Target = Shape<Self>;

    fn deref(&self) -> &Shape<Self> {
        &self.0
    }
}

impl From<Shape<Schema>> for Schema {
    fn from(shape: Shape<Self>) -> Self {
        Self(Arc::new(shape))
    }
}

impl From<Schema> for Shape<Schema> {
    fn from(schema: Schema) -> Self {
        Arc::unwrap_or_clone(schema.0)
    }
}
