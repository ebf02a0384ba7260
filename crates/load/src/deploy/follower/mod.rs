//! The work list. Each round reads the deployers that are waiting, builds what they deploy, and finds more in that.
//!
//! All that follows from one holder is a *tree*. A tree whose holder turns out to be deployed by another is dropped.

mod charts;
mod outcome;

use iamgate_model::{ClusterId, digest};
use iamgate_syntax::{Node, Span, limits};
use rustc_hash::FxHashSet;

use self::charts::Postponed;
use self::outcome::{Outcome, Tree};
use super::deployment::{Content, Deployment, Destination, Reader, Unfollowed};
use super::stores::Stores;
use super::written::{Holder, Written};
use super::{Followed, Kind, application, flux, folders};
use crate::appset::{self, Obstacle, Parameters};
use crate::bearing;
use crate::charts::Charts;
use crate::clusters::{Clusters, Served};
use crate::deployer::{Deployer, DeployerId, Pruning};
use crate::faults::Fault;
use crate::files::Files;
use crate::gaps::{Cause, Gap, Stake};
use crate::group::{Claim, Group};
use crate::repository::Repository;

/// How many deployers may be followed in one run, and how many in a row.
const MOST_DEPLOYERS: usize = 100_000;
const DEEPEST: usize = 64;

/// A deployer's object, and how it was reached.
struct Pending {
    object: Node,
    /// Those that an ApplicationSet made it with.
    parameters: Option<Parameters>,
    /// The namespace that it is applied to, if it states none.
    namespace: Option<Node>,
    trail: Trail,
}

#[derive(Clone)]
struct Trail {
    tree: Tree,
    /// The cluster that the objects here are applied to.
    home: Option<ClusterId>,
    parent: Option<DeployerId>,
    root: String,
    /// The path of the unit that holds the objects here.
    holder: String,
    /// A digest of the name and the cluster of each deployer on the way.
    ancestors: Vec<u64>,
    /// The objects here come from a chart that was rendered without all its values.
    may_have_blanks: bool,
}

pub(super) struct Follower<'a, 'f> {
    files: &'a mut Files<'f>,
    repository: &'a Repository,
    written: &'a Written,
    served: &'a Served,
    charts: &'a mut Charts,
    clusters: &'a mut Clusters,
    stores: Stores,
    waiting: Vec<Pending>,
    postponed: Postponed,
    seen: FxHashSet<(Tree, u64)>,
    objects: usize,
    outcome: Outcome,
}

impl<'a, 'f> Follower<'a, 'f> {
    pub fn new(
        files: &'a mut Files<'f>,
        repository: &'a Repository,
        written: &'a Written,
        served: &'a Served,
        charts: &'a mut Charts,
        clusters: &'a mut Clusters,
    ) -> Self {
        let (stores, waiting, seen, outcome) = Default::default();
        let mut follower = Self {
            files,
            repository,
            written,
            served,
            charts,
            clusters,
            stores,
            waiting,
            postponed: Postponed::default(),
            seen,
            objects: 0,
            outcome,
        };
        for (holder, object) in written.objects(follower.files, Stores::keeps) {
            follower.clusters.learn_from(&object);
            let known = follower.known_homes(&holder);
            for home in known.iter().copied().map(Some).chain(known.is_empty().then_some(None)) {
                follower.stores.add(home, &object, None);
            }
        }
        follower
    }

    fn known_homes(&self, holder: &Holder) -> Vec<ClusterId> {
        let stated = self.clusters.at(self.files.layout, holder.place());
        if stated.is_empty() { self.served.nearest(holder.place()).collect() } else { stated }
    }

    pub fn has_taken(&self, holder: &Holder) -> bool {
        self.outcome.has_taken(holder)
    }

    /// Starts a tree at the deployers that `holder` has.
    pub fn start_at(&mut self, holder: &Holder, objects: &[Node]) {
        let (tree, mut homes) = (self.outcome.plant(holder), self.known_homes(holder));
        if homes.is_empty() {
            homes.push(self.clusters.of_folder(holder.folder()));
        }
        for home in homes {
            let root = self.clusters.name(home).unwrap_or_default().into();
            let trail = Trail {
                tree,
                home: Some(home),
                parent: None,
                root,
                holder: holder.place().into(),
                ancestors: Vec::new(),
                may_have_blanks: false,
            };
            let pending = |it: &Node| Pending {
                object: it.clone(),
                parameters: None,
                namespace: None,
                trail: trail.clone(),
            };
            self.waiting.extend(objects.iter().map(pending));
        }
    }

    pub fn run(&mut self) {
        while !self.waiting.is_empty() {
            let mut deployments = Vec::new();
            for pending in self.next_round() {
                let (tree, earlier_gaps) = (pending.trail.tree, self.files.input.gaps.len());
                deployments.extend(self.read(pending));
                self.outcome.take_gaps(tree, self.files, earlier_gaps);
            }
            let deployments = self.postpone_unneeded(deployments);
            self.charts.prepare(self.files, deployments.iter().filter_map(|(it, ..)| it.release()));
            self.deploy_all(deployments);
        }
    }

    fn deploy_all(&mut self, deployments: Vec<(Deployment, Claim, Trail)>) {
        for (deployment, claim, trail) in deployments {
            let earlier_gaps = self.files.input.gaps.len();
            self.deploy(&deployment, &claim, &trail);
            self.outcome.take_gaps(trail.tree, self.files, earlier_gaps);
        }
    }

    /// A deployer that reads other objects waits for as long as others may still bring those.
    fn next_round(&mut self) -> Vec<Pending> {
        let stores = &self.stores;
        let delay = |it: &Pending| {
            let namespace =
                it.object.at(&["metadata", "namespace"]).or(it.namespace.as_ref()).and_then(Node::as_str);
            let is_there = |reference: &Node| {
                let [kind, name] =
                    ["kind", "name"].map(|field| reference.str_at(&[field]).unwrap_or_default());
                stores.find(it.trail.home, kind, namespace, name).is_some()
            };
            match Kind::of(&it.object) {
                Some(Kind::ApplicationSet) => 3,
                _ if flux::needs(&it.object).all(is_there) => 0,
                Some(Kind::Kustomization) => 1,
                _ => 2,
            }
        };
        let least = self.waiting.iter().map(delay).min();
        self.waiting.extract_if(.., |it| Some(delay(it)) == least).collect()
    }

    /// What `pending` deploys. The Applications of a set join those that are waiting.
    fn read(&mut self, pending: Pending) -> Vec<(Deployment, Claim, Trail)> {
        let Pending { object, parameters, namespace, mut trail } = pending;
        let (Some(kind), Some(own_name)) = (Kind::of(&object), object.at(&["metadata", "name"])) else {
            return Vec::new();
        };
        let name = format!(
            "{}/{}",
            object.str_at(&["kind"]).unwrap_or_default(),
            own_name.as_str().unwrap_or_default()
        );
        let namespace = object.at(&["metadata", "namespace"]).or(namespace.as_ref());
        let identity = digest((&name, namespace.and_then(Node::as_str), trail.home));
        let content = digest((identity, object.get("spec").map(|spec| spec.to_json().to_string())));
        if trail.ancestors.contains(&identity) || !self.seen.insert((trail.tree, content)) {
            return Vec::new();
        }
        let file = self.files.input.path_of(object.span).to_owned();
        let gap = |cause, path: &str, span: Span, why: String| Gap {
            subject: name.clone(),
            ..Gap::new(cause, path, span, why)
        };
        if let Some(why) = self.limit_reached(&trail) {
            self.files.input.gaps.push(gap(Cause::Limit, &file, own_name.span, why));
            self.waiting.clear();
            return Vec::new();
        }
        let id = self.register(kind, &object, &name, &file, &trail);
        (trail.parent, trail.holder) = (Some(id), file.clone());
        trail.ancestors.push(identity);
        if kind == Kind::ApplicationSet {
            self.generate(&object, &name, &file, &trail);
            return Vec::new();
        }

        let (files, repository, stores) = (&mut *self.files, self.repository, &self.stores);
        let mut reader = Reader {
            files,
            repository,
            stores,
            object: &object,
            name: &name,
            file: &file,
            home: trail.home,
            namespace,
        };
        let sources: Vec<_> = match kind {
            Kind::Kustomization => vec![(&object, reader.kustomization())],
            Kind::HelmRelease => vec![(&object, reader.helm_release())],
            _ => application::sources_of(&object)
                .iter()
                .map(|it| (it, reader.application_source(it, parameters.as_ref())))
                .collect(),
        };
        let mut deployments = Vec::new();
        self.outcome.account_for(&name);
        for (source, read) in sources {
            match read {
                Ok(mut deployment) => {
                    if let Content::Chart(release) = &mut deployment.content {
                        release.has_all_values &= !(trail.may_have_blanks && release.is_given_a_blank());
                    }
                    let claim = Claim {
                        id,
                        name: name.clone(),
                        orderer: deployment.orderer,
                        namespace: deployment.namespace.clone(),
                    };
                    deployments.push((deployment, claim, trail.clone()));
                    continue;
                }
                Err(Unfollowed::Options(folder, span, why)) => {
                    let stake =
                        Stake::of(self.files.has_bearing_file_in(&folder) || bearing::node_bears(source));
                    self.files.input.gaps.push(Gap { stake, ..gap(Cause::NotFollowed, &folder, span, why) });
                    continue;
                }
                Err(Unfollowed::OtherRepository(other, folder)) => {
                    self.outcome.set_aside(format!("{name} ({other}, {folder})"))
                }
                Err(Unfollowed::Elsewhere) => {}
            }
            if bearing::node_bears(source.get("spec").unwrap_or(source)) {
                let why = "it hands a Google identity to a source that is not here";
                self.files.input.gaps.push(gap(Cause::NotFollowed, &file, own_name.span, why.into()));
            }
        }
        deployments
    }

    fn limit_reached(&self, trail: &Trail) -> Option<String> {
        match () {
            () if trail.ancestors.len() >= DEEPEST => {
                Some(format!("it is reached through more than {DEEPEST} deployers"))
            }
            () if self.files.input.deployers.len() >= MOST_DEPLOYERS => {
                Some(format!("there are more than {MOST_DEPLOYERS} deployers"))
            }
            () if self.objects > limits::OBJECTS => {
                Some(format!("the deployers give more than {} objects", limits::OBJECTS))
            }
            () => None,
        }
    }

    fn register(&mut self, kind: Kind, object: &Node, name: &str, file: &str, trail: &Trail) -> DeployerId {
        let (pruning, mut deletion) = match kind {
            Kind::Application => application::pruning(object),
            Kind::ApplicationSet => application::pruning_of_set(object),
            Kind::Kustomization => flux::pruning(object),
            Kind::HelmRelease => flux::pruning_of_release(object),
        };
        let mark = |field, key| object.str_at(&["metadata", field, key]).unwrap_or_default();
        if ["labels", "annotations"]
            .iter()
            .any(|field| mark(field, "kustomize.toolkit.fluxcd.io/prune") == "disabled")
            || mark("annotations", "argocd.argoproj.io/sync-options").contains("Prune=false")
        {
            deletion = Pruning::Never("is itself never pruned");
        }
        let Trail { parent, root, holder, .. } = trail.clone();
        let deployers = &mut self.files.input.deployers;
        deployers.push(Deployer {
            name: name.into(),
            parent,
            root,
            file: file.into(),
            holder,
            pruning,
            deletion,
            is_superseded: false,
        });
        self.outcome.add_deployer(trail.tree);
        DeployerId(deployers.len() as u32 - 1)
    }

    fn generate(&mut self, set: &Node, name: &str, file: &str, trail: &Trail) {
        let secrets = self.stores.cluster_secrets(trail.home);
        let (generated, obstacles) = appset::expand(self.files, self.repository, set, file, &secrets);
        self.outcome.account_for(name);
        let bears = !obstacles.is_empty() && appset::may_bear(self.files, self.repository, set, file);
        for obstacle in obstacles {
            let (cause, span, why) = match obstacle {
                Obstacle::Invalid(span, why) => (Cause::Fails, span, why),
                Obstacle::OutOfReach(span, why) => (Cause::Generator, span, why),
                Obstacle::TooMany(span) => (
                    Cause::Limit,
                    span,
                    format!("it generates more than {} Applications", appset::MOST_APPLICATIONS),
                ),
            };
            let stake = Stake::of(bears || cause == Cause::Limit);
            self.files.input.gaps.push(Gap {
                subject: name.into(),
                stake,
                ..Gap::new(cause, file, span, why)
            });
        }
        let pending = |it: appset::Generated| Pending {
            object: it.application,
            parameters: Some(it.parameters),
            namespace: None,
            trail: trail.clone(),
        };
        self.waiting.extend(generated.into_iter().map(pending));
    }

    fn deploy(&mut self, deployment: &Deployment, claim: &Claim, trail: &Trail) {
        if self.objects > limits::OBJECTS {
            return;
        }
        let (place, mut taken) = (deployment.folder().unwrap_or(&trail.holder), Vec::new());
        let (sources, charts) = ((self.repository, self.written), &mut *self.charts);
        let groups = self.files.isolated(place, deployment.span, |files| match &deployment.content {
            Content::Kustomization(folder) => {
                taken.push(Holder::Kustomization(folder.clone()));
                vec![folders::kustomization(files, folder, deployment)]
            }
            Content::Files(folder, directory) => {
                folders::plain(files, sources, (folder, directory), deployment, &mut taken)
            }
            // The settings say how it is rendered.
            Content::Chart(release) if !release.is_remote && !files.layout.releases_of(place).is_empty() => {
                Vec::new()
            }
            Content::Chart(release) => {
                taken.extend((!release.is_remote).then(|| Holder::Chart(place.into())));
                let gap = if release.is_remote {
                    iamgate_kustomize::Gap::Chart(deployment.span)
                } else {
                    iamgate_kustomize::Gap::Elsewhere
                };
                let group = charts.render(files, release);
                Vec::from_iter(
                    group.map(|group| folders::overlaid(files, place, group, &deployment.edits, gap)),
                )
            }
        });
        self.outcome.take(trail.tree, taken);
        deployment.folder().inspect(|folder| self.outcome.name_folder(&claim.name, folder, deployment.span));
        for mut group in groups.into_iter().flatten() {
            self.substitute(&mut group, deployment, &claim.name);
            let targets = self.targets(deployment, &group, trail.home);
            let copies = std::iter::repeat_n(group, targets.len().max(1));
            let mut targets = targets.into_iter();
            for group in copies {
                let cluster = targets.next();
                let may_have_blanks = deployment.release().is_some_and(|it| !it.has_all_values);
                let trail =
                    Trail { home: cluster, holder: group.path.clone(), may_have_blanks, ..trail.clone() };
                self.absorb(
                    Group { deployer: Some(claim.clone()), cluster, ..group },
                    &trail,
                    Some(deployment.digest()),
                );
            }
        }
    }

    fn substitute(&mut self, group: &mut Group, deployment: &Deployment, deployer: &str) {
        let Some(substitution) = &deployment.substitution else { return };
        for resource in &mut group.resources {
            let unset = substitution.apply(&mut resource.node);
            let bears = bearing::node_bears(&resource.node);
            group.bears |= bears;
            let faults = unset
                .iter()
                .filter(|_| bears)
                .map(|(name, span)| Fault::unset(&resource.node, name, *span, deployer));
            self.files.input.faults.extend(faults);
        }
    }

    /// The clusters that `group` goes to: those that the settings give it, or else its deployer does.
    fn targets(&mut self, deployment: &Deployment, group: &Group, home: Option<ClusterId>) -> Vec<ClusterId> {
        let own = Vec::from_iter(match &deployment.destination {
            Destination::Name(name) => Some(self.clusters.of_argo_name(name)),
            Destination::Server(server) => Some(self.clusters.of_argo_server(server)),
            Destination::Here => home,
            Destination::Unknown => None,
        });
        let stated = self.clusters.of_group(self.files.layout, group);
        let agreed: Vec<ClusterId> = stated.iter().copied().filter(|cluster| own.contains(cluster)).collect();
        [agreed, stated, own].into_iter().find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// Keeps `group`, and notes the deployers in it and what deployers can read.
    fn absorb(&mut self, group: Group, trail: &Trail, digest: Option<u64>) {
        let deployed = group.deployer.as_ref().and_then(|claim| claim.namespace.clone());
        let namespace = deployed.map(|(name, span)| Node::derived(name, span.unwrap_or_default()));
        let root = trail.home.and_then(|home| self.clusters.name(home)).unwrap_or(&trail.root).to_owned();
        for object in group.resources.iter().filter(|it| !it.is_fragment).map(|it| &it.node) {
            if Stores::keeps(object) {
                self.clusters.learn_from(object);
                self.stores.add(trail.home, object, namespace.as_ref().and_then(Node::as_str));
            } else if Kind::of(object).is_some() {
                let trail = Trail { root: root.clone(), ..trail.clone() };
                self.waiting.push(Pending {
                    object: object.clone(),
                    parameters: None,
                    namespace: namespace.clone(),
                    trail,
                });
            }
        }
        self.objects += group.resources.len();
        self.outcome.add(trail.tree, group, digest);
    }

    /// What was found, and the holders that deployers have taken.
    pub fn finish(self) -> (Followed, FxHashSet<Holder>) {
        self.outcome.finish(self.files)
    }
}
