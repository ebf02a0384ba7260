//! The API server's verdict on every object, in the release in use and in the others.

use iamgate_catalog::{Releases, Schema};
use iamgate_load::parallel;
use rustc_hash::FxHashMap;

use crate::inventory::Inventory;
use crate::object::Object;
use crate::schema::{Violation, judge};

pub struct Verdicts<'a> {
    /// Violations that stand in the release in use.
    pub violations: Vec<Violation<'a>>,
    /// With no release stated: the first violation of each object that older releases accept.
    pub outdated: Vec<(Violation<'a>, Releases)>,
}

impl<'a> Verdicts<'a> {
    pub fn reach(inventory: &Inventory<'a>) -> Self {
        let validators = inventory.assumed.crds.validators();
        let refused = parallel::gather(inventory.objects, |object, refused| {
            let violations = object
                .schema
                .map(|schema| judge(object, schema, object.facts, validators))
                .unwrap_or_default();
            if !violations.is_empty() {
                let older = object
                    .release
                    .installed
                    .is_none()
                    .then(|| accepting(object, inventory, &violations))
                    .flatten();
                refused.push((violations, older));
            }
        });
        let mut verdicts = Self { violations: Vec::new(), outdated: Vec::new() };
        for (violations, older) in refused {
            match older {
                Some(releases) => {
                    verdicts.outdated.extend(violations.into_iter().next().map(|first| (first, releases)))
                }
                None => verdicts.violations.extend(violations),
            }
        }
        verdicts
    }
}

/// The releases that accept `object`, if any does. `violations` are those in the release in use.
fn accepting(
    object: &Object<'_>,
    inventory: &Inventory<'_>,
    violations: &[Violation<'_>],
) -> Option<Releases> {
    let validators = inventory.assumed.crds.validators();
    // The object may be large. Many releases share a schema, or the part of it that refuses a value.
    let refuses_alike = |schema: &Schema| {
        violations.iter().any(|violation| {
            let part = |root: &Schema| root.at(violation.path.fields()).map(Schema::identity);
            object.schema.and_then(part).is_some_and(|own| part(schema) == Some(own))
        })
    };
    let mut judged = FxHashMap::default();
    let mut accepts = |schema: &Schema| {
        *judged.entry(schema.identity()).or_insert_with(|| {
            !refuses_alike(schema) && judge(object, schema, object.facts, validators).is_empty()
        })
    };
    let kind = object.facts.map(|facts| facts.kind).or_else(|| inventory.kinds.catalog.kind(object.kind))?;
    let verdicts: Vec<bool> =
        kind.definitions.iter().map(|d| d.value.schema(object.version).is_some_and(&mut accepts)).collect();
    let mut verdicts = verdicts.into_iter();
    Some(kind.releases_where(|_| verdicts.next() == Some(true))).filter(|releases| !releases.is_empty())
}

/// The releases that accept every object of Config Connector's.
pub fn accepting_all(inventory: &Inventory<'_>) -> Releases {
    let mut sets = parallel::gather(inventory.objects, |object, sets| {
        if object.is_config_connector() {
            let set = accepting(object, inventory, &[]).unwrap_or_default();
            sets.extend((sets.last() != Some(&set)).then_some(set));
        }
    });
    sets.dedup();
    Releases::matching(|release| sets.iter().all(|set| set.contains(release)))
}
