//! Which resource of one revision is which of the other.
//!
//! Only resources of one kind and name can be the same. Where there are several, as with one for each
//! environment, the [`STRATEGIES`] are tried in turn on those that are still single.

use std::collections::VecDeque;

use iamgate_load::Unchecked;
use iamgate_model::{ResourceId, digest};
use rustc_hash::{FxHashMap, FxHashSet};

use super::deployers::Deployers;
use super::side::{Partner, Side};
use crate::revision::Revision;

/// What two resources must share, besides their kind and their name.
#[derive(Clone, Copy)]
enum Strategy {
    /// The namespace, the unit, the folder and the cluster.
    SamePlaceAndCluster,
    SamePlace,
    /// The namespace, and what it manages or asks for in Google Cloud, if no other resource shares that too.
    OwnGoogleResource,
    /// The namespace, and the folder that most of the folder's other resources have moved to.
    MovedWithItsFolder,
    /// The namespace and all of its content.
    SameContent,
    /// The namespace and the name of its cluster.
    SameCluster,
    /// The namespace and the last name of its folder.
    SameFolderName,
    /// The namespace, and what it manages or asks for in Google Cloud.
    SameGoogleResource,
    /// The namespace, if the two are not known to manage different things.
    SameNamespace,
    /// The folder, if one of the two leaves its namespace open.
    SameFolder,
    /// Nothing, if one of the two leaves its namespace open and they are not known to manage different things.
    SameName,
}

/// The strictest comes first.
const STRATEGIES: [Strategy; 11] = [
    Strategy::SamePlaceAndCluster,
    Strategy::SamePlace,
    Strategy::OwnGoogleResource,
    Strategy::MovedWithItsFolder,
    Strategy::SameContent,
    Strategy::SameCluster,
    Strategy::SameFolderName,
    Strategy::SameGoogleResource,
    Strategy::SameNamespace,
    Strategy::SameFolder,
    Strategy::SameName,
];

/// What one side of a pair must leave open.
#[derive(Clone, Copy, Default)]
struct Open {
    namespace: bool,
    google_resource: bool,
}

impl Strategy {
    /// The ways to meet its condition: what the old resource must leave open, and what the new one must.
    fn ways(self) -> Vec<[Open; 2]> {
        let either = |open: fn(bool) -> Open| [[open(true), open(false)], [open(false), open(true)]];
        match self {
            Self::SameNamespace => {
                either(|google_resource| Open { google_resource, namespace: false }).into()
            }
            Self::SameFolder => either(|namespace| Open { namespace, google_resource: false }).into(),
            Self::SameName => {
                let sides = [(true, true), (true, false), (false, true), (false, false)];
                let open = |namespace, google_resource| Open { namespace, google_resource };
                sides
                    .map(|(namespace, resource)| [open(namespace, resource), open(!namespace, !resource)])
                    .into()
            }
            _ => vec![[Open::default(); 2]],
        }
    }
}

pub(super) struct Pairing {
    of_old: Vec<Partner>,
    of_new: Vec<Partner>,
}

impl Pairing {
    /// `gaps` are what the host could not read of either revision.
    pub fn new<'a>(
        before: &Revision<'a>,
        after: &Revision<'a>,
        deployers: &Deployers<'a>,
        gaps: &[Unchecked],
    ) -> Self {
        let (old, new) = (Side::new(before, deployers, true), Side::new(after, deployers, false));
        let pairing = Self { of_old: old.applied(&new), of_new: new.applied(&old) };
        let mut matcher = Matcher { old: &old, new: &new, pairing, moves: FxHashMap::default() };
        for strategy in STRATEGIES {
            matcher.apply(strategy);
        }
        let mut pairing = matcher.pairing;
        old.doubt(&new, gaps, &mut pairing.of_old);
        new.doubt(&old, gaps, &mut pairing.of_new);
        pairing
    }

    pub fn old(&self, new: ResourceId) -> Option<ResourceId> {
        if let Partner::Is(old) = self.of_new[new.index()] { Some(old) } else { None }
    }

    pub fn new_of(&self, old: ResourceId) -> Option<ResourceId> {
        if let Partner::Is(new) = self.of_old[old.index()] { Some(new) } else { None }
    }

    pub fn is_created(&self, new: ResourceId) -> bool {
        self.of_new[new.index()] == Partner::None
    }

    pub fn is_removed(&self, old: ResourceId) -> bool {
        self.of_old[old.index()] == Partner::None
    }
}

struct Matcher<'m, 'a> {
    old: &'m Side<'m, 'a>,
    new: &'m Side<'m, 'a>,
    pairing: Pairing,
    /// For a folder of the old revision, the folder that most of its paired resources are in now.
    moves: FxHashMap<&'m str, &'m str>,
}

impl<'m> Matcher<'m, '_> {
    fn apply(&mut self, strategy: Strategy) {
        if !self.pairing.of_old.contains(&Partner::None) || !self.pairing.of_new.contains(&Partner::None) {
            return;
        }
        if matches!(strategy, Strategy::MovedWithItsFolder) {
            self.learn_moves();
        }
        if matches!(strategy, Strategy::SameNamespace) {
            self.pair_only_ones();
        }
        for ways in strategy.ways() {
            self.pair(strategy, ways, true);
            self.pair(strategy, ways, false);
        }
    }

    /// An object that leaves a unit is pruned by that unit's deployer, wherever else it turns up. So it is paired
    /// outside its unit only if nothing would delete it.
    fn pair(&mut self, strategy: Strategy, [old_open, new_open]: [Open; 2], within_unit: bool) {
        let key = |side: &Side<'_, '_>, id, folder, open: Open| {
            let is_open = (!open.namespace || side.namespace(id).is_none_or(|it| it.known().is_none()))
                && (!open.google_resource || within_unit || side.google_resource(id).is_none());
            let shared = is_open.then(|| shared(strategy, side, id, folder)).flatten()?;
            Some(digest((side.name(id), shared, within_unit.then(|| side.unit(id)))))
        };
        let (old, new) = (self.old, self.new);
        let news = singles(&self.pairing.of_new)
            .filter_map(|id| Some((key(new, id, new.folder(id), new_open)?, id)));
        let olds =
            singles(&self.pairing.of_old).filter(|&id| within_unit || !old.is_pruned_by_unit_in(new, id));
        let olds = olds.filter_map(|id| {
            let folder = match strategy {
                Strategy::MovedWithItsFolder => self.moves.get(old.folder(id))?,
                _ => old.folder(id),
            };
            Some((key(old, id, folder, old_open)?, id))
        });
        let mut sides = [Vec::from_iter(olds), Vec::from_iter(news)];
        if matches!(strategy, Strategy::OwnGoogleResource) {
            for side in &mut sides {
                let repeated = repeated(side.iter().map(|(key, _)| *key));
                side.retain(|(key, _)| !repeated.contains(key));
            }
        }
        let [olds, news] = sides;
        self.join(olds, news);
    }

    /// Where each revision has just one object of a name, it is the same whatever it manages.
    fn pair_only_ones(&mut self) {
        let only_ones = |side: &Side<'_, '_>, partners: &[Partner]| {
            let key = |id| digest((side.name(id), side.namespace(id).map(|it| it.text())));
            let repeated = repeated(side.ids().map(key));
            Vec::from_iter(
                singles(partners).map(|id| (key(id), id)).filter(|(key, _)| !repeated.contains(key)),
            )
        };
        let mut olds = only_ones(self.old, &self.pairing.of_old);
        olds.retain(|&(_, id)| !self.old.is_pruned_by_unit_in(self.new, id));
        self.join(olds, only_ones(self.new, &self.pairing.of_new));
    }

    /// Pairs those with the same key, in order.
    fn join(&mut self, olds: Vec<(u64, ResourceId)>, news: Vec<(u64, ResourceId)>) {
        let mut waiting = FxHashMap::<u64, VecDeque<ResourceId>>::default();
        news.into_iter().for_each(|(key, new)| waiting.entry(key).or_default().push_back(new));
        for (key, old) in olds {
            if let Some(new) = waiting.get_mut(&key).and_then(VecDeque::pop_front) {
                self.pairing.of_old[old.index()] = Partner::Is(new);
                self.pairing.of_new[new.index()] = Partner::Is(old);
            }
        }
    }

    fn learn_moves(&mut self) {
        let mut votes = FxHashMap::<(&str, &str), usize>::default();
        for old in self.old.ids() {
            if let Some(new) = self.pairing.new_of(old) {
                *votes.entry((self.old.folder(old), self.new.folder(new))).or_default() += 1;
            }
        }
        let mut votes = Vec::from_iter(votes);
        votes.sort_by_key(|&(folders, count)| (count, folders));
        self.moves = votes.into_iter().map(|(folders, _)| folders).collect();
    }
}

fn repeated(keys: impl Iterator<Item = u64>) -> FxHashSet<u64> {
    let mut seen = FxHashSet::default();
    keys.filter(|&key| !seen.insert(key)).collect()
}

fn singles(partners: &[Partner]) -> impl Iterator<Item = ResourceId> {
    partners.iter().zip(0..).filter(|(partner, _)| **partner == Partner::None).map(|(_, id)| ResourceId(id))
}

/// A digest of what `strategy` compares of the resource `id`, which counts as lying in `folder`.
fn shared(strategy: Strategy, side: &Side<'_, '_>, id: ResourceId, folder: &str) -> Option<u64> {
    let namespace = side.namespace(id).map(|it| it.text());
    Some(match strategy {
        Strategy::SamePlaceAndCluster => digest((namespace, side.unit(id), folder, side.cluster(id))),
        Strategy::SamePlace => digest((namespace, side.unit(id), folder)),
        Strategy::OwnGoogleResource | Strategy::SameGoogleResource => {
            digest((namespace, side.google_resource(id)?))
        }
        Strategy::MovedWithItsFolder => digest((namespace, folder)),
        Strategy::SameContent => digest((namespace, side.content(id)?, side.google_resource(id))),
        Strategy::SameCluster => digest((namespace, side.cluster(id)?)),
        Strategy::SameFolderName => digest((namespace, iamgate_syntax::path::name(folder))),
        Strategy::SameNamespace => digest(namespace),
        Strategy::SameFolder => digest(folder),
        Strategy::SameName => 0,
    })
}
