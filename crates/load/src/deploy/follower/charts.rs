//! Which releases are rendered, and when. One that shows nothing of Google Cloud's waits until all others are known.

use super::{Follower, Trail};
use crate::bearing;
use crate::charts::Release;
use crate::deploy::Kind;
use crate::deploy::deployment::Deployment;
use crate::deploy::written::Holder;
use crate::group::{Claim, Group};
use crate::need::Reach;

#[derive(Default)]
pub(super) struct Postponed {
    deployed: Vec<(Deployment, Claim, Trail)>,
    unnamed: Vec<Release>,
}

impl Follower<'_, '_> {
    /// Renders the charts that no deployer has named, and follows them: those of deployers, or else the others.
    pub fn start_at_charts(&mut self, of_deployers: bool) {
        let is_free = |folder: &str| !self.outcome.has_taken(&Holder::Chart(folder.into()));
        let mut releases = self.charts.unnamed(self.files, of_deployers, is_free);
        self.postponed.unnamed.extend(releases.extract_if(.., |it| !self.charts.is_needed(self.files, it)));
        self.charts.prepare(self.files, &releases);
        releases.iter().for_each(|release| self.start_at_chart(release));
        self.run();
    }

    fn start_at_chart(&mut self, release: &Release) {
        let holder = Holder::Chart(release.helm.chart.clone());
        let (tree, earlier_gaps) = (self.outcome.plant(&holder), self.files.input.gaps.len());
        let group = self.charts.render(self.files, release);
        self.outcome.take_gaps(tree, self.files, earlier_gaps);
        let Some(group) = group else { return };
        if !group.resources.iter().any(|it| Kind::of(&it.node).is_some()) {
            self.outcome.add(tree, group, None);
            return;
        }
        let root = format!("{} {}", holder.place(), group.release.as_deref().unwrap_or_default());
        let mut homes = self.clusters.of_group(self.files.layout, &group);
        homes.extend(homes.is_empty().then(|| self.clusters.of_folder(&root)));
        for home in homes.into_iter().map(Some) {
            let trail = Trail {
                tree,
                home,
                parent: None,
                root: root.clone(),
                holder: group.path.clone(),
                ancestors: Vec::new(),
                may_have_blanks: !release.has_all_values,
            };
            self.absorb(Group { cluster: home, ..group.clone() }, &trail, None);
        }
    }

    /// Gives those of `deployments` that cannot wait.
    pub(super) fn postpone_unneeded(
        &mut self,
        mut deployments: Vec<(Deployment, Claim, Trail)>,
    ) -> Vec<(Deployment, Claim, Trail)> {
        let can_wait = |(it, ..): &mut (Deployment, Claim, Trail)| {
            !bearing::node_bears(&it.edits)
                && it.release().is_some_and(|it| !self.charts.is_needed(self.files, it))
        };
        for waiting in deployments.extract_if(.., can_wait) {
            let chart = waiting.0.folder().map(|folder| Holder::Chart(folder.into()));
            self.outcome.take(waiting.2.tree, Vec::from_iter(chart));
            self.postponed.deployed.push(waiting);
        }
        deployments
    }

    /// Renders the postponed releases that the graph may reach from the other units, and accounts for the rest.
    pub fn settle_postponed(&mut self, terraform: &[Group]) {
        // A template may have made a deployer in a way that its text did not show.
        while !(self.postponed.deployed.is_empty() && self.postponed.unnamed.is_empty()) {
            let Postponed { deployed, unnamed } = std::mem::take(&mut self.postponed);
            let reach = Reach::of(self.written.groups().iter().chain(self.outcome.groups()).chain(terraform));
            let releases = deployed.iter().filter_map(|(it, ..)| it.release()).chain(&unnamed);
            let reached =
                Vec::from_iter(releases.filter(|it| self.charts.is_reached(self.files, it, &reach)));
            self.charts.prepare(self.files, reached);
            self.deploy_all(deployed);
            unnamed.iter().for_each(|release| self.start_at_chart(release));
            self.run();
        }
    }
}
