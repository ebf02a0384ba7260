//! The embedded data. Each kind and schema node is one line, parsed when it is first asked for.

use std::sync::{LazyLock, OnceLock};

use serde::{Deserialize, Deserializer, Serialize};

use crate::{Schema, Shape};

include!(concat!(env!("OUT_DIR"), "/index.rs"));

pub(crate) struct Lines<T> {
    text: &'static str,
    starts: Vec<u32>,
    parsed: Vec<OnceLock<T>>,
}

impl<T> Lines<T> {
    pub fn new(text: &'static str, lengths: &[u16]) -> Self {
        let ends = lengths.iter().scan(0, |end, &length| {
            *end += u32::from(length);
            Some(*end)
        });
        Self {
            text,
            starts: [0].into_iter().chain(ends).collect(),
            parsed: lengths.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    pub fn get(&self, line: usize, parse: impl FnOnce(&str) -> T) -> &T {
        self.parsed[line]
            .get_or_init(|| parse(&self.text[self.starts[line] as usize..self.starts[line + 1] as usize]))
    }
}

/// A node names its children by [`Child`].
static NODES: LazyLock<Lines<Schema>> =
    LazyLock::new(|| Lines::new(include_str!("../data/nodes.jsonl"), NODE_LENGTHS));

fn node(index: usize) -> &'static Schema {
    NODES.get(index, |line| {
        let shape: Shape<Child> = serde_json::from_str(line).expect("generated");
        shape.map(|child| node(child.line(index)).clone()).into()
    })
}

/// The line of a node's child, from 0. One that is just above it is counted back from it, which compresses better.
#[derive(Default, Serialize, Deserialize)]
pub struct Child(isize);

impl Child {
    pub fn new(line: usize, parent: usize) -> Self {
        Self(line as isize - if parent - line < 30 { parent as isize } else { 0 })
    }

    pub fn line(self, parent: usize) -> usize {
        usize::try_from(self.0).unwrap_or(parent.saturating_add_signed(self.0))
    }
}

/// A schema that may not have been unpacked yet.
#[derive(Clone, Debug)]
pub enum Stored {
    Embedded(usize),
    Given(Schema),
}

impl Stored {
    pub fn get(&self) -> &Schema {
        match self {
            Self::Embedded(index) => node(*index),
            Self::Given(schema) => schema,
        }
    }
}

impl<'de> Deserialize<'de> for Stored {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        usize::deserialize(deserializer).map(Self::Embedded)
    }
}
