//! Positions in one of the graph's lists, by a key and a project.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::places::{Placed, Places, ResourceId};
use crate::value::Value;

/// A part of a key, for what is not known.
pub(crate) const UNKNOWN: &str = "?";
/// A part of a key, for a look-up that takes every value.
pub(crate) const EVERY: &str = "";

/// Only digests of keys and projects are kept, so whoever looks something up must check what they get.
#[derive(Debug, Default)]
pub(crate) struct Index(FxHashMap<u64, SmallVec<[Entry; 1]>>);

#[derive(Debug)]
pub(crate) struct Entry {
    /// 0 if it is not known, or plays no part.
    project: u32,
    resource: ResourceId,
    item: u32,
}

impl Entry {
    pub fn item<'l, T>(&self, list: &'l [T]) -> &'l T {
        &list[self.item as usize]
    }
}

impl Placed for Entry {
    fn resource(&self) -> ResourceId {
        self.resource
    }
}

fn number(project: Option<&Value>) -> u32 {
    project.and_then(Value::known).map_or(0, |project| FxBuildHasher.hash_one(project) as u32 | 1)
}

impl Index {
    pub fn with_capacity(keys: usize) -> Self {
        Self(FxHashMap::with_capacity_and_hasher(keys, FxBuildHasher))
    }

    pub fn add(&mut self, key: impl Hash, project: Option<&Value>, resource: ResourceId, item: usize) {
        let entry = Entry { project: number(project), resource, item: item as u32 };
        self.0.entry(FxBuildHasher.hash_one(key)).or_default().push(entry);
    }

    /// Makes it ready for look-ups.
    pub fn sorted(mut self, places: &Places<'_>) -> Self {
        for entries in self.0.values_mut().filter(|entries| entries.len() > 1) {
            entries.sort_by_key(|entry| (entry.project, places.position(entry.resource)));
        }
        self
    }

    /// For an index in which projects play no part.
    pub fn get(&self, key: impl Hash) -> &[Entry] {
        self.0.get(&FxBuildHasher.hash_one(key)).map_or(&[], |entries| entries)
    }

    /// The entries that may be in `project`: first those that are known just as far as it is, then the others.
    pub fn in_project(&self, key: impl Hash, project: &Value) -> [&[Entry]; 2] {
        let entries = self.get(key);
        let (unknown, known) = entries.split_at(entries.partition_point(|entry| entry.project == 0));
        match number(Some(project)) {
            0 => [unknown, known],
            number => {
                let rest = &known[known.partition_point(|entry| entry.project < number)..];
                [&rest[..rest.partition_point(|entry| entry.project == number)], unknown]
            }
        }
    }
}
