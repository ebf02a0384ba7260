//! What each tree has led to, and which trees stay.

use std::collections::BTreeSet;

use iamgate_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::deploy::Followed;
use crate::deploy::written::Holder;
use crate::files::Files;
use crate::gaps::{Cause, Gap};
use crate::group::Group;
use crate::unit::UnitKind;

/// How many of the deployers of other repositories the summary names.
const SET_ASIDE_SHOWN: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Tree(usize);

#[derive(Default)]
pub(super) struct Outcome {
    /// The holder that each tree starts at.
    roots: Vec<Holder>,
    trees: FxHashMap<Holder, Tree>,
    taken: FxHashMap<Holder, FxHashSet<Tree>>,
    /// Each with the digest of its deployment.
    groups: Vec<(Tree, Group, Option<u64>)>,
    gaps: Vec<(Tree, Gap)>,
    /// The tree of each deployer.
    deployers: Vec<Tree>,
    set_aside: BTreeSet<String>,
    followed: Followed,
}

impl Outcome {
    pub fn plant(&mut self, holder: &Holder) -> Tree {
        *self.trees.entry(holder.clone()).or_insert_with(|| {
            self.roots.push(holder.clone());
            Tree(self.roots.len() - 1)
        })
    }

    pub fn take(&mut self, tree: Tree, holders: Vec<Holder>) {
        holders.into_iter().for_each(|holder| _ = self.taken.entry(holder).or_default().insert(tree));
    }

    pub fn add_deployer(&mut self, tree: Tree) {
        self.deployers.push(tree);
    }

    pub fn has_taken(&self, holder: &Holder) -> bool {
        self.taken.contains_key(holder) || self.trees.contains_key(holder)
    }

    pub fn add(&mut self, tree: Tree, group: Group, digest: Option<u64>) {
        self.groups.push((tree, group, digest));
    }

    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().map(|(_, group, _)| group)
    }

    /// Makes the gaps from position `first` on those of `tree`. A template is one for whatever reads its file.
    pub fn take_gaps(&mut self, tree: Tree, files: &mut Files<'_>, first: usize) {
        let own = files.input.gaps.extract_if(first.., |gap| gap.cause != Cause::Template);
        self.gaps.extend(own.map(|gap| (tree, gap)));
    }

    pub fn account_for(&mut self, deployer: &str) {
        self.followed.accounted_for.insert(deployer.into());
    }

    pub fn name_folder(&mut self, deployer: &str, folder: &str, span: Span) {
        self.followed.folders.push((deployer.into(), folder.into(), span));
    }

    pub fn set_aside(&mut self, deployer: String) {
        self.set_aside.insert(deployer);
    }

    pub fn finish(mut self, files: &mut Files<'_>) -> (Followed, FxHashSet<Holder>) {
        let mut stays = vec![true; self.roots.len()];
        for (at, holder) in self.roots.iter().enumerate().rev() {
            stays[at] =
                !self.taken.get(holder).into_iter().flatten().any(|other| other.0 != at && stays[other.0]);
        }
        files.input.gaps.extend(self.gaps.into_iter().filter(|(tree, _)| stays[tree.0]).map(|(_, gap)| gap));
        for (deployer, tree) in files.input.deployers.iter_mut().zip(&self.deployers) {
            deployer.is_superseded = !stays[tree.0];
        }
        self.groups.retain(|(tree, ..)| stays[tree.0]);

        // A chart that deploys itself is there once, and so is what two deployers give one cluster alike.
        let is_deployed_chart = |group: &&Group| group.kind == UnitKind::Chart && group.deployer.is_some();
        let charts = self.groups.iter().map(|(_, group, _)| group).filter(is_deployed_chart);
        let deployed: FxHashSet<_> = charts.map(|group| (group.path.clone(), group.cluster)).collect();
        let mut seen = FxHashSet::default();
        self.groups.retain(|(_, group, digest)| match digest {
            Some(digest) => seen.insert((*digest, group.kind, group.path.clone(), group.cluster)),
            None => group.cluster.is_none() || !deployed.contains(&(group.path.clone(), group.cluster)),
        });

        if !self.set_aside.is_empty() {
            let shown = self.set_aside.iter().take(SET_ASIDE_SHOWN).cloned();
            let rest = self.set_aside.len().checked_sub(SET_ASIDE_SHOWN).filter(|&rest| rest > 0);
            let all = Vec::from_iter(shown.chain(rest.map(|rest| format!("{rest} more")))).join(", ");
            let notice = format!(
                "not taken to deploy a folder here, since its repoURL is not that of any git remote: {all}"
            );
            files.input.notices.push(notice);
        }
        self.taken.retain(|_, trees| trees.iter().any(|tree| stays[tree.0]));
        let groups = self.groups.into_iter().map(|(_, group, _)| group).collect();
        (Followed { groups, ..self.followed }, self.taken.into_keys().collect())
    }
}
