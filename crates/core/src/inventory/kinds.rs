//! The catalog, seen at one release.

use std::sync::OnceLock;

use iamgate_catalog::{Catalog, Facts, GROUP_SUFFIX, Version};

#[derive(Debug)]
pub(crate) struct Kinds<'a> {
    pub catalog: &'a Catalog,
    release: Version,
    /// By each kind's position in the catalog. Boxed, so that making this costs an admission review little.
    facts: Vec<OnceLock<Option<Box<Facts<'a>>>>>,
    /// Kinds from the user's CRDs that are not Config Connector's.
    foreign: Vec<Facts<'a>>,
}

impl<'a> Kinds<'a> {
    pub fn new(catalog: &'a Catalog, release: Version) -> Self {
        let mut foreign: Vec<Facts<'_>> = catalog.given().filter_map(|kind| kind.facts(release)).collect();
        foreign.retain(|facts| !facts.definition.group.ends_with(GROUP_SUFFIX));
        Self { catalog, release, facts: (0..catalog.positions()).map(|_| OnceLock::new()).collect(), foreign }
    }

    /// The facts of a kind, if the release has it.
    pub fn get(&self, kind: &str) -> Option<&Facts<'a>> {
        let facts = || self.catalog.kind(kind)?.facts(self.release).map(Box::new);
        self.facts[self.catalog.position(kind)?].get_or_init(facts).as_deref()
    }

    pub fn in_group(&self, group: &str, kind: &str) -> Option<&Facts<'a>> {
        if group.ends_with(GROUP_SUFFIX) {
            return self.get(kind).filter(|facts| facts.definition.group == group);
        }
        self.foreign.iter().find(|facts| facts.kind.name == kind && facts.definition.group == group)
    }

    /// The API group of one of Config Connector's kinds, even if the release lacks it. Any other is
    /// taken for a core kind.
    pub fn group(&self, kind: &str) -> &'a str {
        let in_any_release = || self.catalog.kind(kind)?.definitions.last().map(|revision| &revision.value);
        self.get(kind)
            .map(|facts| facts.definition)
            .or_else(in_any_release)
            .map_or("", |definition| &definition.group)
    }
}
