//! Finds kinds by name, among the embedded ones and the user's own.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::embedded::{KIND_LENGTHS, Lines, NAMES, Stored};
use crate::{Definition, Kind, Releases, Revision, Schema, newest};

/// In the order of `NAMES`, which is sorted.
static KINDS: LazyLock<Lines<Kind>> =
    LazyLock::new(|| Lines::new(include_str!("../data/kinds.jsonl"), KIND_LENGTHS));
static POSITIONS: LazyLock<FxHashMap<&str, usize>> =
    LazyLock::new(|| NAMES.iter().copied().zip(0..).collect());

/// The embedded kinds, and any that the user's own CRDs add or override.
#[derive(Debug, Default)]
pub struct Catalog {
    given: BTreeMap<String, Vec<Kind>>,
}

impl Catalog {
    /// A kind by name alone. No two of Config Connector's share one.
    pub fn kind(&self, name: &str) -> Option<&Kind> {
        let embedded = embedded(name);
        let given = self.given.get(name).map_or(&[][..], Vec::as_slice);
        let overriding =
            given.iter().find(|kind| kind.definitions[0].value.group.ends_with(crate::GROUP_SUFFIX));
        overriding.or(embedded).or(given.first())
    }

    /// A number below [`Catalog::positions`] that only the kind `name` has.
    pub fn position(&self, name: &str) -> Option<usize> {
        let given = || Some(NAMES.len() + self.given.keys().position(|given| given == name)?);
        POSITIONS.get(name).copied().or_else(given)
    }

    pub fn positions(&self) -> usize {
        NAMES.len() + self.given.len()
    }

    /// The kinds that the user's CRDs define.
    pub fn given(&self) -> impl Iterator<Item = &Kind> {
        self.given.values().flatten()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let given = self.given.keys().map(String::as_str).filter(|name| embedded(name).is_none());
        NAMES.iter().copied().chain(given)
    }

    /// Makes `definition` the one of every release.
    pub fn add(&mut self, name: &str, definition: Definition<Schema>) {
        let known = embedded(name).filter(|kind| {
            kind.definition(kind.last_release().unwrap_or_else(newest))
                .is_some_and(|d| d.group == definition.group)
        });
        let same_name = self.given.entry(name.into()).or_default();
        same_name.retain(|kind| kind.definitions[0].value.group != definition.group);
        same_name.push(Kind {
            name: name.into(),
            definitions: vec![Revision {
                releases: Releases::matching(|_| true),
                value: definition.map(Stored::Given),
            }],
            mappings: known.map(|kind| kind.mappings.clone()).unwrap_or_default(),
            measured: known.and_then(|kind| kind.measured.clone()),
        });
    }
}

fn embedded(name: &str) -> Option<&'static Kind> {
    Some(KINDS.get(*POSITIONS.get(name)?, |line| serde_json::from_str(line).expect("generated")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_and_schema_unpacks() {
        let catalog = Catalog::default();
        for name in catalog.names() {
            let kind = catalog.kind(name).unwrap();
            assert_eq!(kind.name, name);
            for served in kind.definitions.iter().flat_map(|revision| &revision.value.versions) {
                assert!(served.schema.get().fields.contains_key("metadata"), "{name}");
            }
        }
        assert!(catalog.names().count() > 600);
    }
}
