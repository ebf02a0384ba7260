//! The access that a change gives and takes away through other principals, custom roles and federation.

use std::collections::BTreeSet;

use iamgate_catalog::permissions::Permission;
use iamgate_model::access::{ActorId, ActorKind, Binding, Network, Search};
use iamgate_model::placeholder::readable;
use iamgate_model::{Answer, ResourceId};
use iamgate_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::finding::Location;
use crate::questions::Certainty;
use crate::request::Request;

/// Past this much work, the rest is reported as not compared.
const MOST_STEPS: usize = 2_000_000;
/// How many of the principals on the way are named.
const NAMED: usize = 3;

/// What makes a role dangerous, the worst first.
const DANGEROUS: [&str; 10] = [
    "resourcemanager.organizations.setIamPolicy",
    "resourcemanager.folders.setIamPolicy",
    "resourcemanager.projects.setIamPolicy",
    "iam.serviceAccounts.getAccessToken",
    "iam.serviceAccountKeys.create",
    "iam.serviceAccounts.setIamPolicy",
    "secretmanager.versions.access",
    "cloudkms.cryptoKeyVersions.useToDecrypt",
    "storage.objects.get",
    "bigquery.tables.getData",
];

/// A role or a permission that a principal comes by, or no longer does, without a grant of its own being edited.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Consequence {
    pub principal: String,
    /// A role, or a permission of a custom role.
    pub access: String,
    pub on: String,
    /// The first of the principals on the way, the last one, and the custom role if that is what changed.
    pub through: Vec<String>,
    pub certainty: Certainty,
    /// Whether it lets its holder change policies, act as accounts, or read secrets or data.
    pub dangerous: bool,
    /// The first hop, or the grant.
    pub location: Option<Location>,
    #[serde(skip)]
    rank: usize,
}

/// A role, where it is held, and under which condition, in words that are the same in both revisions.
type Terms<'n> = (&'n str, &'n str, &'n str);

/// A grant, with the permissions of its role if that is a custom one.
type Held<'n> = (Terms<'n>, Option<&'n [Permission]>);

/// One revision.
pub(super) struct Side<'n, 'g> {
    network: &'n Network<'g>,
    locate: &'n dyn Fn(Span) -> Location,
    request: &'n Request,
    by_label: FxHashMap<&'n str, Vec<ActorId>>,
}

/// How dangerous a role is that `has` some permissions. The worst is 0.
pub(super) fn rank(has: impl Fn(Permission) -> bool) -> usize {
    DANGEROUS.iter().position(|name| Permission::named(name).is_some_and(&has)).unwrap_or(DANGEROUS.len())
}

impl<'n, 'g> Side<'n, 'g> {
    pub fn new(network: &'n Network<'g>, locate: &'n dyn Fn(Span) -> Location, request: &'n Request) -> Self {
        let mut by_label = FxHashMap::<_, Vec<_>>::default();
        network
            .actors()
            .for_each(|id| by_label.entry(network.actor(id).label.as_str()).or_default().push(id));
        Self { network, locate, request, by_label }
    }

    fn terms(&self, binding: &Binding<'g>) -> Terms<'n> {
        let condition =
            binding.grant.and_then(|it| it.condition.as_ref()).map_or("", |it| it.expression.text());
        (binding.role, &self.network.scope(binding.scope).path, condition)
    }

    /// Whether `resource` may be in the cluster that was chosen, if one was.
    fn is_covered(&self, resource: ResourceId) -> bool {
        self.request.covers(self.network.graph.places.cluster_name(resource))
    }

    fn called(&self, label: &str) -> impl Iterator<Item = ActorId> + use<'_, 'n, 'g> {
        self.by_label.get(label).into_iter().flatten().copied()
    }

    /// What `label` holds by itself, with the permissions of each custom role.
    fn holdings(&self, label: &str) -> FxHashMap<Terms<'n>, Option<&'n [Permission]>> {
        let network = self.network;
        self.called(label)
            .flat_map(|it| network.bindings_of(it))
            .map(|it| (self.terms(it), network.custom_permissions(it)))
            .collect()
    }

    /// Every link, in words. Two revisions differ in access only downstream of a link that one of them lacks.
    fn links(&self, actor: ActorId) -> (BTreeSet<Held<'n>>, BTreeSet<&'n str>) {
        let network = self.network;
        let entrances = network.ways_into(actor).map(|it| network.actor(it).label.as_str());
        (
            network.bindings_of(actor).map(|it| (self.terms(it), network.custom_permissions(it))).collect(),
            entrances.collect(),
        )
    }

    fn rules(&self) -> BTreeSet<String> {
        let rules = self.network.graph.deny_rules.iter().map(|it| {
            let lists = [&it.principals, &it.excepted_principals, &it.permissions, &it.excepted_permissions];
            format!("{} {:?}", it.on.name, lists.map(|list| Vec::from_iter(list.iter().map(|it| it.text()))))
        });
        let parents =
            self.network.scopes().filter(|&it| matches!(&*self.network.scope(it).kind, "Project" | "Folder"));
        let chains = parents
            .map(|it| Vec::from_iter(self.network.upward(it).map(|it| self.network.scope(it).path.as_str())));
        rules.chain(chains.filter(|it| it.len() > 1).map(|it| it.join(" "))).collect()
    }

    /// The actors whose holdings, or whose ways in, may differ from those in `other`.
    fn affected(&self, other: &Self) -> Vec<ActorId> {
        if self.rules() != other.rules() {
            return self.network.actors().collect();
        }
        let differs = |&id: &ActorId| {
            !other.called(&self.network.actor(id).label).any(|it| other.links(it) == self.links(id))
        };
        self.network.onward(self.network.actors().filter(differs))
    }

    /// What this revision has and `other` lacks, the dangerous first, and whether all of it was worked out.
    pub fn beyond(&self, other: &Self) -> (Vec<Consequence>, bool) {
        let (mut found, mut steps) = (Vec::new(), 0);
        for actor in
            self.affected(other).into_iter().filter(|&it| self.network.bindings_of(it).next().is_some())
        {
            steps += self.through(actor, other, &mut found);
            if steps > MOST_STEPS {
                break;
            }
        }
        found.sort_by(|a, b| {
            (a.rank, a.certainty, &a.principal, &a.access, &a.on, a.through.len()).cmp(&(
                b.rank,
                b.certainty,
                &b.principal,
                &b.access,
                &b.on,
                b.through.len(),
            ))
        });
        let mut seen = FxHashSet::default();
        found.retain(|it| seen.insert((it.principal.clone(), it.access.clone(), it.on.clone())));
        (found, steps <= MOST_STEPS)
    }

    /// Adds what is new for those who can act as `holder`, and gives the work that it took.
    fn through(&self, holder: ActorId, other: &Self, found: &mut Vec<Consequence>) -> usize {
        let (network, label) = (self.network, &self.network.actor(holder).label);
        let (search, held_before) = (Search::into_actor(network, holder), other.holdings(label));
        let (mut steps, mut before) = (search.cost(), FxHashMap::default());
        for earlier in other.called(label).map(|it| Search::into_actor(other.network, it)) {
            steps += earlier.cost();
            before.extend(
                earlier
                    .reached()
                    .map(|it| (other.network.actor(earlier.actor(it)).label.as_str(), earlier.certainty(it))),
            );
        }
        let issuers = Vec::from_iter(before.keys().copied().filter(|it| it.starts_with("tokens of ")));
        for reached in search.reached() {
            let actor = network.actor(search.actor(reached));
            // Workloads have a section of their own.
            if matches!(actor.kind, ActorKind::Workload | ActorKind::KubernetesAccount) {
                continue;
            }
            let is_holder = search.next(reached).is_none();
            let could = is_holder
                || before.get(actor.label.as_str()).is_some_and(|&it| it <= search.certainty(reached))
                || issuers.iter().any(|it| admits_all(it, &actor.label));
            let had = std::cell::LazyCell::new(|| other.holdings(&actor.label));
            // A way round to a role on its own account gives it nothing new.
            let own = network.home_of(search.actor(reached)).filter(|_| actor.kind == ActorKind::Account);
            for binding in
                network.bindings_of(holder).filter(|it| it.grant.is_some() && Some(it.scope) != own)
            {
                let terms = self.terms(binding);
                let news: Vec<Option<Permission>> =
                    match (held_before.get(&terms), network.custom_permissions(binding)) {
                        (Some(Some(old)), Some(new)) if could => {
                            new.iter().filter(|it| !old.contains(it)).map(|&it| Some(it)).collect()
                        }
                        (Some(_), _) if could => continue,
                        // An edited grant is listed as such.
                        _ if is_holder || had.contains_key(&terms) => continue,
                        _ => vec![None],
                    };
                let name = |actor: &iamgate_model::access::Actor| {
                    let pool = actor.label.split([':', '[']).nth(1).filter(|_| actor.kind == ActorKind::Pods);
                    readable(
                        &pool.map_or_else(
                            || actor.label.clone(),
                            |pool| format!("{} of {pool}", actor.names[0]),
                        ),
                    )
                    .into_owned()
                };
                let mut way = Vec::from_iter(
                    search
                        .path(reached)
                        .skip(1)
                        .take(NAMED + 1)
                        .map(|it| name(network.actor(search.actor(it)))),
                );
                way.get_mut(NAMED).into_iter().for_each(|last| *last = name(network.actor(holder)));
                let hops = search.hops(reached);
                let granted_by = binding.grant.map(|it| network.graph.owner(it));
                if !hops.iter().filter_map(|it| it.resource).chain(granted_by).any(|it| self.is_covered(it)) {
                    continue;
                }
                let span = hops.first().and_then(|it| it.span).or(binding.grant.map(|it| it.role.span));
                steps += 4 * news.len();
                for permission in news {
                    let rank = rank(|it| {
                        permission.map_or_else(|| network.gives(binding, it) == Answer::Yes, |own| own == it)
                    });
                    let least = if terms.2.is_empty() { Certainty::Certain } else { Certainty::Conditional };
                    found.push(Consequence {
                        principal: name(actor),
                        access: permission.map_or_else(|| readable(binding.role).into(), Permission::name),
                        on: readable(terms.1).into(),
                        through: way
                            .iter()
                            .cloned()
                            .chain(permission.map(|_| readable(binding.role).into()))
                            .collect(),
                        certainty: least.max(search.certainty(reached).into()),
                        dangerous: rank < DANGEROUS.len(),
                        location: span.map(self.locate),
                        rank,
                    });
                }
            }
        }
        steps
    }
}

/// Whether the issuer called `wide` admits every token that `narrow` does: its condition asks for no more.
fn admits_all(wide: &str, narrow: &str) -> bool {
    fn demands(label: &str) -> Option<(&str, BTreeSet<&str>)> {
        let (issuer, condition) = label.split_once(" with ")?;
        let all = if condition.contains("||") {
            vec![condition]
        } else {
            condition.split("&&").map(str::trim).collect()
        };
        Some((issuer, all.into_iter().filter(|it| *it != "no condition").collect()))
    }
    demands(wide)
        .zip(demands(narrow))
        .is_some_and(|(wide, narrow)| wide.0 == narrow.0 && wide.1.is_subset(&narrow.1))
}
