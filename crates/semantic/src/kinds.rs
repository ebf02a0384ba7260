//! The catalog, seen at the release that each cluster runs.

use std::cell::LazyCell;
use std::sync::{LazyLock, OnceLock};

use iamgate_catalog::{Catalog, Facts, GROUP_SUFFIX, Schema, Version};
use iamgate_load::Input;
use iamgate_model::ClusterId;
use serde_json::json;

use crate::release::{Installers, Release};

pub(crate) struct KindsByCluster<'a> {
    /// One for each release that some cluster runs. The first is for units of an unknown cluster.
    distinct: Vec<Kinds<'a>>,
    /// For each cluster, a position in `distinct`.
    positions: Vec<usize>,
}

impl<'a> KindsByCluster<'a> {
    /// `stated` is the release of the clusters that have none of their own, and `forced` wins over every other.
    pub fn new(
        input: &Input,
        catalog: &'a Catalog,
        stated: Option<Version>,
        forced: Option<Version>,
    ) -> Self {
        let installers = LazyCell::new(|| Installers::find(input));
        let stated = forced.or(stated);
        let usual = stated.or_else(|| Some(installers.anywhere()?.0));
        let mut releases = vec![usual];
        let mut positions = Vec::new();
        for (cluster, id) in input.clusters.iter().zip((0..).map(ClusterId)) {
            let own = forced.or(cluster.release).or(stated).or_else(|| installers.in_cluster(id)).or(usual);
            positions.push(releases.iter().position(|&it| it == own).unwrap_or(releases.len()));
            releases.extend((!releases.contains(&own)).then_some(own));
        }
        let distinct = releases.into_iter().map(|it| Kinds::new(catalog, Release::select(it))).collect();
        Self { distinct, positions }
    }

    pub fn usual(&self) -> &Kinds<'a> {
        &self.distinct[0]
    }

    pub fn of(&self, cluster: Option<ClusterId>) -> &Kinds<'a> {
        &self.distinct[cluster.map_or(0, |cluster| self.positions[cluster.0 as usize])]
    }
}

#[derive(Debug)]
pub struct Kinds<'a> {
    pub catalog: &'a Catalog,
    pub release: Release,
    /// By each kind's position in the catalog. Boxed, so that making this costs an admission review little.
    facts: Vec<OnceLock<Option<Box<Facts<'a>>>>>,
    /// Kinds from the user's CRDs that are not Config Connector's.
    foreign: Vec<Facts<'a>>,
}

impl<'a> Kinds<'a> {
    pub fn new(catalog: &'a Catalog, release: Release) -> Self {
        let mut foreign: Vec<Facts<'_>> =
            catalog.given().filter_map(|kind| kind.facts(release.version)).collect();
        foreign.retain(|facts| !facts.definition.group.ends_with(GROUP_SUFFIX));
        Self { catalog, release, facts: (0..catalog.positions()).map(|_| OnceLock::new()).collect(), foreign }
    }

    /// The facts of a kind, if the release has it.
    pub fn get(&self, kind: &str) -> Option<&Facts<'a>> {
        let facts = || self.catalog.kind(kind)?.facts(self.release.version).map(Box::new);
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

/// The schema of the built-in ServiceAccount.
pub(crate) fn service_account() -> &'static Schema {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
        let list_of = |fields: &[&str]| {
            let fields: serde_json::Map<_, _> =
                fields.iter().map(|&name| (name.into(), json!({"type": "string"}))).collect();
            json!({"type": "array", "items": {"type": "object", "nullable": true, "fields": fields}})
        };
        let fields = json!({
            "apiVersion": {}, "kind": {}, "metadata": {},
            "automountServiceAccountToken": {"type": "boolean"},
            "imagePullSecrets": list_of(&["name"]),
            "secrets": list_of(&["apiVersion", "fieldPath", "kind", "name", "namespace", "resourceVersion", "uid"]),
        });
        serde_json::from_value(json!({"type": "object", "fields": fields})).expect("a valid shape")
    });
    &SCHEMA
}
