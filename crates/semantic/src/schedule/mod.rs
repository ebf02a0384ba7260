//! Works out the order to give a deployer.
//!
//! An order makes the deployer wait, and waiting for something that cannot become healthy hangs an
//! application that worked. So only what is certain to settle is ever put before anything else.
//!
//! A write to a key while it is being created loses the key. So a key's text never depends on any
//! object but its account.

mod links;
mod needs;
mod ranks;
mod record;
mod rounds;
mod waves;

use iamgate_model::{ResourceId, UnitId};
pub use links::{Link, Links, Strength};

use crate::adapters::KEY;
use crate::object::Object;
use crate::order::argo;
use crate::revision::Revision;
use iamgate_load::Orderer;

const ACCOUNT: &str = "IAMServiceAccount";

/// An annotation to set, or to remove if it has no value.
pub type Annotation = (&'static str, Option<String>);

/// When an object is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    Wave(argo::Stage),
    Round(usize),
    Step(usize),
    /// A sync does not apply the object, or a placeholder decides when.
    Never,
}

impl std::fmt::Display for Turn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Wave(stage) => stage.fmt(f),
            Self::Round(round) => write!(f, "round {}", round + 1),
            Self::Step(step) => write!(f, "step {}", step + 1),
            Self::Never => f.write_str("not in a sync"),
        }
    }
}

pub struct Plan {
    pub annotations: Vec<(ResourceId, Annotation)>,
    /// For each object.
    pub turns: Vec<Turn>,
    /// What could not be put in order: the object, and why. Sorted.
    pub unmet: Vec<(ResourceId, String)>,
}

/// The deployer of `unit`. With no sign of one, only the order of the documents is safe to change.
pub fn orderer(cx: &Revision<'_>, unit: UnitId) -> Orderer {
    cx.order.stated(unit).unwrap_or(match unit {
        _ if cx.order.uses_argo(unit) => Orderer::ArgoCd,
        _ if cx.order.uses_depends_on(unit) => Orderer::ConfigSync,
        _ => Orderer::Kubectl,
    })
}

/// The objects of one unit. No link leaves a unit.
struct Scope<'s, 'a> {
    cx: &'s Revision<'a>,
    links: &'s Links,
    objects: &'s [Object<'a>],
    /// The objects and their groups, each after those that it links to.
    sequence: &'s [ResourceId],
}

impl Plan {
    pub fn new(cx: &Revision<'_>, links: &Links) -> Self {
        let mut sequences = vec![Vec::new(); cx.input.units.len()];
        for &id in &links.sequence {
            let object = if links.is_group(id) { links.of(id)[0].to } else { id };
            sequences[cx.object(object).unit.0 as usize].push(id);
        }
        let ranks = ranks::Ranks::new(cx);
        let turns = vec![Turn::Never; cx.objects.len()];
        let mut plan = Self { annotations: Vec::new(), turns, unmet: Vec::new() };
        for objects in cx.objects.chunk_by(|a, b| a.unit == b.unit) {
            let unit = objects[0].unit;
            let scope = Scope { cx, links, objects, sequence: &sequences[unit.0 as usize] };
            match orderer(cx, unit) {
                Orderer::ArgoCd => waves::assign(&scope, &ranks, &mut plan),
                Orderer::ConfigSync | Orderer::Kpt => rounds::assign(&scope, &mut plan),
                _ => plan.count_steps(&scope),
            }
        }
        plan.unmet.sort();
        plan
    }

    /// Puts each object one step after the last of those that it needs.
    fn count_steps(&mut self, scope: &Scope<'_, '_>) {
        // The first step that is open to what needs an object or a group.
        let mut next = Table::<usize>::default();
        for &id in scope.sequence {
            let step = scope.links.of(id).iter().map(|link| next[&link.to]).max().unwrap_or(0);
            next.insert(id, step + usize::from(!scope.links.is_group(id)));
            if let Some(turn) = self.turns.get_mut(id.index()) {
                *turn = Turn::Step(step);
            }
        }
    }
}

/// A value for each object and group of a unit.
type Table<T> = rustc_hash::FxHashMap<ResourceId, T>;

impl<'a> Scope<'_, 'a> {
    /// `None` for a group.
    fn object(&self, id: ResourceId) -> Option<&'a Object<'a>> {
        self.cx.objects.get(id.index())
    }

    /// The account that `object` names, if `object` is a key and the unit holds that account.
    fn account_of(&self, object: &Object<'_>) -> Option<&'a Object<'a>> {
        let named = |link: &&Link| matches!(link.strength, Strength::Hard | Strength::Implied);
        let links = if object.is(KEY) { self.links.of(object.id) } else { &[] };
        links.iter().filter(named).map(|link| self.cx.object(link.to)).find(|to| to.is(ACCOUNT))
    }
}
