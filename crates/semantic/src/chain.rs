//! The chain from a pod to what it needs: its gates, and whether its identity has the permissions.

use iamgate_catalog::permissions::Permission;
use iamgate_model::access::{ActorId, ActorKind, Goal, Network, ScopeId, Search};
use iamgate_model::gates::Gate;
use iamgate_model::{Answer, KubernetesAccount, Principal, ResourceId, Value, Workload};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::adapters::pod_setup;
use crate::add_ons::{Client, Login, Need};
use crate::inventory::Address;
use crate::revision::Revision;

impl Revision<'_> {
    /// Whether `account` is annotated, or is itself the member of a grant.
    pub fn has_identity(&self, account: &KubernetesAccount) -> Answer {
        let annotated = match &account.annotation {
            Some((value, _)) if !value.is_opaque() => return Answer::Yes,
            Some(_) => Answer::Unknown,
            None if account.has_stray_annotation || account.name.known().is_none() => Answer::Unknown,
            None => Answer::No,
        };
        // A grant to a whole namespace does not show that these pods use it.
        let granted = self.graph.grants_to(account).map(|grant| {
            let is_named = grant.member.pods().is_some_and(|it| it.name.is_some());
            grant.admits(account).and(if is_named { Answer::Yes } else { Answer::Unknown })
        });
        granted.max().unwrap_or(Answer::No).max(annotated)
    }

    /// Whether the input shows that its clusters have Workload Identity. Without it, pods rightly act as their nodes.
    pub fn uses_workload_identity(&self) -> bool {
        let clusters = &self.hosting().clusters;
        let is_asked_for = || {
            self.graph.kubernetes_accounts.iter().any(|it| it.email().is_some_and(|it| it.id.is_stated()))
                || self.graph.grants.iter().any(|it| it.member.pods().is_some())
        };
        if clusters.is_empty() { is_asked_for() } else { clusters.iter().all(|it| it.pool.is_some()) }
    }

    /// Whether some grant's member is unknown, or stands for all the pods of a cluster or a pool.
    pub fn has_vague_grants(&self) -> bool {
        self.graph.grants.iter().any(|grant| match grant.member.principal {
            Principal::Unknown => true,
            Principal::Other => grant.member.value.text().contains(".id.goog"),
            _ => false,
        })
    }

    /// The ServiceAccount that `client` logs in as: the one in the input, and whether it has a Google identity.
    pub fn account_of(&self, client: &Client) -> Option<(Option<&KubernetesAccount>, Answer)> {
        let (from, namespace, name, may_be_absent) = match &client.login {
            Login::Account { namespace, name } => (client.resource, namespace, name.clone(), false),
            Login::Pods(id) => {
                let (workload, object) = (self.graph.workload(*id)?, self.object(*id));
                let name =
                    workload.account_name.clone().unwrap_or(Value::derived("default", object.name.span));
                // A remote chart makes its account, which the input has only if the values annotate it.
                let may_be_absent = name.text() == "default" || object.is_of_remote_chart();
                (*id, &workload.namespace, name, may_be_absent)
            }
            _ => return None,
        };
        let address = Address::of_account(namespace, &name);
        let readings = self.readings(from, address);
        let found = readings.as_ref().and_then(|it| self.graph.kubernetes_account(*it.shown));
        let absent = KubernetesAccount {
            resource: from,
            namespace: namespace.clone(),
            name: name.clone(),
            annotation: None,
            has_stray_annotation: false,
            of_operator: false,
        };
        let is_settled = readings.map_or(may_be_absent && !self.may_hide(address), |it| it.count() == 1);
        let has_identity = self.has_identity(found.unwrap_or(&absent));
        Some((found, if is_settled { has_identity } else { Answer::Unknown }))
    }

    pub fn gates(&self, workload: &Workload) -> Vec<Gate> {
        let account = workload.account.and_then(|it| self.graph.kubernetes_account(it));
        match pod_setup(self, self.object(workload.resource)) {
            Some(pod) => self.hosting().gates(&self.graph, workload, &pod),
            None => self.hosting().gates_of_unseen_pods(&self.graph, account),
        }
    }

    /// The gates of each workload that is set up for Workload Identity.
    pub fn all_gates(&self) -> &[(ResourceId, Vec<Gate>)] {
        let has_identity = |it: &&Workload| {
            let account =
                it.account.and_then(|it| self.graph.kubernetes_account(it)).filter(|_| !it.is_ambiguous);
            account.is_some_and(|it| self.has_identity(it) == Answer::Yes)
                && !self.object(it.resource).is_fragment
        };
        let workloads = self.graph.workloads.iter().filter(has_identity);
        self.gates.get_or_init(|| workloads.map(|it| (it.resource, self.gates(it))).collect())
    }
}

/// Answers whether accounts have what their add-ons need.
pub struct Permissions<'r, 'a> {
    revision: &'r Revision<'a>,
    network: Network<'r>,
    scopes: FxHashMap<String, ScopeId>,
    /// The actors of Kubernetes accounts, and those of Google accounts by their label.
    by_resource: FxHashMap<ResourceId, ActorId>,
    by_label: FxHashMap<String, ActorId>,
    /// The project and the name of each Cloud SQL instance.
    instances: FxHashSet<(String, String)>,
}

impl<'r, 'a> Permissions<'r, 'a> {
    pub fn new(revision: &'r Revision<'a>) -> Self {
        let network = revision.network();
        let objects = revision.of_kind("SQLInstance").map(|it| (revision.project(it), it.resource_id()));
        let hosts = revision.input.in_roots(|root| &root.hosts).filter(|(_, it)| !it.is_gke());
        let instances = objects.chain(hosts.map(|(_, it)| (it.project.clone(), it.name())));
        Self {
            revision,
            scopes: network.scopes().map(|it| (network.scope(it).path.clone(), it)).collect(),
            by_resource: network.actors().filter_map(|it| Some((network.actor(it).resource?, it))).collect(),
            by_label: network.actors().map(|it| (network.actor(it).label.clone(), it)).collect(),
            instances: instances
                .map(|(project, name)| (format!("projects/{project}"), name.to_string()))
                .collect(),
            network,
        }
    }

    /// No, only if the input makes both the resource and the identity, and no path may lead from one to the other.
    pub fn has(&self, account: &KubernetesAccount, need: &Need) -> Answer {
        self.decide(account, need).unwrap_or(Answer::Unknown)
    }

    fn decide(&self, account: &KubernetesAccount, need: &Need) -> Option<Answer> {
        let (network, graph) = (&self.network, &self.revision.graph);
        let (permission, &scope) = (Permission::named(need.permission)?, self.scopes.get(&need.on)?);
        let (actor, is_made) = match account.email() {
            Some(email) => {
                let declared =
                    graph.declared(email, account.resource).is_some_and(|it| it.email.known().is_some());
                (*self.by_label.get(&format!("serviceAccount:{}", email.known()?))?, declared)
            }
            None => (
                *self.by_resource.get(&account.resource)?,
                self.revision.has_identity(account) == Answer::Yes,
            ),
        };
        let is_plain =
            |it: &&iamgate_model::access::Binding<'_>| it.grant.is_some_and(|it| it.condition.is_none());
        let mut own = network
            .bindings_of(actor)
            .filter(is_plain)
            .filter(|it| network.upward(scope).any(|up| up == it.scope));
        if graph.deny_rules.is_empty() && own.any(|it| network.gives(it, permission) == Answer::Yes) {
            return Some(Answer::Yes);
        }
        let goal = Goal { permissions: vec![permission], scopes: vec![scope], counts: &|_| true, now: None };
        let search = Search::run(network, goal);
        if let Some(found) = search.reached().find(|&it| search.actor(it) == actor) {
            let is_certain = search.certainty(found) == iamgate_model::access::Certainty::Certain;
            return Some(if is_certain { Answer::Yes } else { Answer::Unknown });
        }
        let may_include = |it| {
            let other = network.actor(search.actor(it));
            matches!(other.kind, ActorKind::Everyone | ActorKind::Unknown)
                || (other.kind == ActorKind::Member && !other.label.starts_with("user:"))
                || (matches!(other.kind, ActorKind::Account | ActorKind::Pods) && other.label.contains("${"))
        };
        let is_declared = match &need.instance {
            Some(name) => self.instances.contains(&(need.on.clone(), name.clone())),
            None => !network.scope(scope).labels.is_empty(),
        };
        (is_made && is_declared && !search.reached().any(may_include)).then_some(Answer::No)
    }
}

impl Need {
    /// What to do about it if it is not met.
    pub fn remedy(&self) -> String {
        let role = match self.permission {
            // A smaller role has it too, but lacks what the add-on does next.
            "cloudsql.instances.connect" => Some("cloudsql.client"),
            other => Permission::named(other).and_then(|it| it.smallest_role()).map(|it| it.name),
        };
        format!("grant it roles/{} on {}", role.unwrap_or_default(), self.on)
    }
}
