//! The embedded data. Each kind and schema node is one line, parsed when it is first asked for.

use std::sync::{LazyLock, OnceLock};

use serde::{Deserialize, Deserializer};

use crate::{Schema, Shape};

include!(concat!(env!("OUT_DIR"), "/index.rs"));

pub(crate) struct Lines<T> {
    text: &'static str,
    starts: &'static [u32],
    parsed: Vec<OnceLock<T>>,
}

impl<T> Lines<T> {
    pub fn new(text: &'static str, starts: &'static [u32]) -> Self {
        Self { text, starts, parsed: starts.iter().map(|_| OnceLock::new()).collect() }
    }

    pub fn get(&self, line: usize, parse: impl FnOnce(&str) -> T) -> &T {
        self.parsed[line]
            .get_or_init(|| parse(&self.text[self.starts[line] as usize..self.starts[line + 1] as usize]))
    }
}

/// A node names its children by line, from 0.
static NODES: LazyLock<Lines<Schema>> =
    LazyLock::new(|| Lines::new(include_str!("../data/nodes.jsonl"), NODE_STARTS));

fn node(index: usize) -> &'static Schema {
    NODES.get(index, |line| {
        let shape: Shape<usize> = serde_json::from_str(line).expect("generated");
        shape.map(|child| node(child).clone()).into()
    })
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
