//! Which deployer of one revision is which of the other, and so what becomes of an object that one lets go.

use std::collections::VecDeque;

use iamgate_load::{Deployer, DeployerId, Input, Pruning, Unit, is_kustomization};
use iamgate_syntax::path;
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) struct Deployers<'a> {
    before: &'a Input,
    after: &'a Input,
    of_old: Vec<Option<DeployerId>>,
    of_new: Vec<Option<DeployerId>>,
    /// For each new one, whether it is only a file that what applied it has left behind.
    leftovers: Vec<bool>,
}

/// What becomes of an object that its deployer no longer deploys.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    Pruned,
    /// The deployer with this name goes, and takes the object with it.
    DeletedWith(String),
    /// It goes once someone has the deployer with this name prune.
    AwaitsPruning(String),
    /// It stays in the cluster, for this reason.
    Stays(String),
}

impl<'a> Deployers<'a> {
    pub fn new(before: &'a Input, after: &'a Input) -> Self {
        let (of_old, of_new) = (vec![None; before.deployers.len()], vec![None; after.deployers.len()]);
        let mut all = Self { before, after, of_old, of_new, leftovers: leftovers(before, after) };
        let [old_roots, new_roots] =
            [before, after].map(|input| input.deployers.iter().map(|it| &*it.root).collect::<FxHashSet<_>>());
        all.pair(|it| Some([&it.name, &it.root, &it.file]));
        all.pair(|it| Some([&it.name, &it.root, path::parent(&it.file)]));
        all.pair(|it| Some([&it.name, &it.root, ""]));
        // A root may have been renamed or moved.
        let is_in_both =
            |root: &str| !root.is_empty() && old_roots.contains(root) && new_roots.contains(root);
        all.pair(|it| (!is_in_both(&it.root)).then_some([&it.name, "", ""]));
        all
    }

    fn pair(&mut self, key: impl Fn(&'a Deployer) -> Option<[&'a str; 3]>) {
        let mut waiting = FxHashMap::<_, VecDeque<usize>>::default();
        for (at, new) in self.after.deployers.iter().enumerate() {
            if let Some(key) =
                key(new).filter(|_| self.of_new[at].is_none() && !new.is_superseded && !self.leftovers[at])
            {
                waiting.entry(key).or_default().push_back(at);
            }
        }
        for (at, old) in self.before.deployers.iter().enumerate().filter(|(_, old)| !old.is_superseded) {
            let key = key(old).filter(|_| self.of_old[at].is_none());
            if let Some(new) = key.and_then(|key| waiting.get_mut(&key)?.pop_front()) {
                (self.of_old[at], self.of_new[new]) =
                    (Some(DeployerId(new as u32)), Some(DeployerId(at as u32)));
            }
        }
    }

    /// A number that a deployer of the later revision shares with the one that it was.
    pub fn number_of_new(&self, new: DeployerId) -> usize {
        self.of_new[new.0 as usize].map_or(self.of_old.len() + new.0 as usize, |old| old.0 as usize)
    }

    pub fn is_leftover(&self, new: DeployerId) -> bool {
        self.leftovers[new.0 as usize]
    }

    pub fn is_gone(&self, old: DeployerId) -> bool {
        self.of_old[old.0 as usize].is_none()
    }

    /// For an object that leaves `unit`, of the earlier revision. A deployer that nothing applies is taken to be pruned.
    pub fn fate(&self, unit: &Unit) -> Fate {
        let mut fate = Fate::Pruned;
        for (id, old) in self.before.deployers_of(unit) {
            let new = self.of_old[id.0 as usize].map(|new| self.after.deployer(new));
            match new.map_or(old.deletion, |new| new.pruning) {
                Pruning::Never(why) => return Fate::Stays(format!("{} {why}", old.name)),
                Pruning::OnRequest if fate != Fate::Pruned => return Fate::AwaitsPruning(old.name.clone()),
                _ if new.is_some() => break,
                _ if fate == Fate::Pruned => fate = Fate::DeletedWith(old.name.clone()),
                _ => {}
            }
        }
        fate
    }
}

/// A deployer that another deployer or a kustomization has dropped looks like a root while its file is still there.
fn leftovers(before: &Input, after: &Input) -> Vec<bool> {
    let kustomizations = after.files.iter().map(|file| &*file.path).filter(|file| is_kustomization(file));
    let kustomizations: FxHashSet<&str> = kustomizations.map(path::parent).collect();
    let mut earlier = FxHashMap::<_, Vec<&Deployer>>::default();
    for old in before.deployers.iter().filter(|old| !old.is_superseded) {
        earlier.entry((&old.name, &old.file)).or_default().push(old);
    }
    let mut leftovers = Vec::<bool>::new();
    for new in &after.deployers {
        let is_dropped = |old: &&Deployer| {
            old.parent.is_some() || (new.holder == new.file && kustomizations.contains(&*old.holder))
        };
        leftovers.push(match new.parent {
            Some(parent) => leftovers[parent.0 as usize],
            None => earlier.get(&(&new.name, &new.file)).is_some_and(|all| all.iter().all(is_dropped)),
        });
    }
    leftovers
}
