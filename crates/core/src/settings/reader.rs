//! Reads settings from a tree of nodes, with an error that keeps the names that serde would have taken.

use std::fmt;

use iamgate_syntax::{Data, Node, words};
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, IntoDeserializer, Visitor};

#[derive(Debug)]
pub(super) struct Mistake {
    pub message: String,
    /// It is an unknown name, and the message says which was meant.
    pub has_suggestion: bool,
}

impl Mistake {
    fn unknown(what: &str, written: &str, known: &[&'static str]) -> Self {
        let meant = words::closest(written, known.iter().copied());
        let hint = meant.map_or_else(
            || format!("use {}", words::list(known, "or")),
            |it| format!("did you mean `{it}`?"),
        );
        Self { message: format!("unknown {what} `{written}`; {hint}"), has_suggestion: meant.is_some() }
    }
}

impl de::Error for Mistake {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { message: message.to_string(), has_suggestion: false }
    }

    fn unknown_field(written: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("field", written, known)
    }

    fn unknown_variant(written: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("value", written, known)
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Mistake {}

pub(super) struct Reader<'n>(pub &'n Node);

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Mistake;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        match &self.0.data {
            Data::Null => visitor.visit_unit(),
            Data::Bool(value) => visitor.visit_bool(*value),
            Data::Int(number) => visitor.visit_i64(*number),
            Data::Float(number) => visitor.visit_f64(*number),
            Data::String(text) => visitor.visit_str(text),
            Data::List(items) => visitor.visit_seq(SeqDeserializer::new(items.iter().map(Reader))),
            Data::Map(entries) => visitor.visit_map(MapDeserializer::new(
                entries.iter().map(|it| (it.key.as_str(), Reader(&it.value))),
            )),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_enum(self.0.scalar_text().unwrap_or_default().as_str().into_deserializer())
    }

    /// A release such as `1.126` is a number to YAML.
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        match self.0.scalar_text() {
            Some(text) => visitor.visit_str(&text),
            None => self.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str bytes byte_buf unit unit_struct newtype_struct seq
        tuple tuple_struct map struct identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Mistake> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
