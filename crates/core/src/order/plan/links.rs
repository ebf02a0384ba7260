//! What should come before what, within a unit, and which objects are certain to settle.

use iamgate_catalog::{Controller, GROUP_SUFFIX};
use iamgate_model::{Email, Principal, ResourceId, UnitId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::Context;
use crate::graph::{CustomRole, KEY};
use crate::inventory::{CONTEXT, INSTALLATION};
use crate::object::Object;
use crate::order::Need;
use crate::order::topology::Topology;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub from: ResourceId,
    pub to: ResourceId,
    pub strength: Strength,
    /// What `to` is to `from`.
    pub why: &'static str,
}

/// Where links form a circle, the weakest give way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strength {
    /// It may be needed. Nothing is moved for its sake alone.
    Possible,
    /// Deployers put a Namespace first by themselves.
    Namespace,
    /// Nothing waits for it, but Google refuses the object without it.
    Implied,
    /// The object waits for it.
    Hard,
    /// The user's own `depends-on`.
    Stated,
}

pub(crate) struct Links {
    /// Without circles, and sorted by `from`.
    all: Vec<Link>,
    pub sequence: Vec<ResourceId>,
    /// Why each object may not become healthy with what the unit holds.
    unsettled: Vec<Option<String>>,
}

impl Links {
    pub fn new(cx: &Context<'_>) -> Self {
        let mut finder = Finder { cx, links: Vec::new(), unsettled: vec![None; cx.objects.len()] };
        finder.stated();
        finder.grants();
        finder.parents();
        finder.controllers();
        finder.permissions();
        finder.namespaces();
        let Finder { mut links, mut unsettled, .. } = finder;

        links.sort_by_key(|link| (link.from, link.to, std::cmp::Reverse(link.strength)));
        links.dedup_by_key(|link| (link.from, link.to));
        let topology =
            |links: &[Link]| Topology::new(cx.objects.len(), links.iter().map(|link| (link.from, link.to)));
        for weakest in
            [Strength::Possible, Strength::Namespace, Strength::Implied, Strength::Hard, Strength::Stated]
        {
            let mut component = vec![ResourceId(0); cx.objects.len()];
            topology(&links).components(|members| {
                members.iter().for_each(|member| component[member.index()] = members[0])
            });
            for link in links.extract_if(.., |link| {
                link.strength == weakest && component[link.from.index()] == component[link.to.index()]
            }) {
                if weakest >= Strength::Implied {
                    unsettled[link.from.index()]
                        .get_or_insert_with(|| format!("it and {} need each other", cx.object(link.to)));
                }
            }
        }
        let mut sequence = Vec::with_capacity(cx.objects.len());
        topology(&links).components(|members| sequence.extend(members));

        let mut this = Self { all: links, sequence, unsettled };
        for id in this.sequence.clone() {
            let waiting =
                this.of(id).iter().find(|link| this.unsettled(link.to).is_some()).map(|link| link.to);
            if let Some(other) = waiting.filter(|_| !is_inert(cx.object(id))) {
                this.unsettled[id.index()].get_or_insert_with(|| {
                    format!("it needs {}, which may not become healthy", cx.object(other))
                });
            }
        }
        this
    }

    pub fn of(&self, object: ResourceId) -> &[Link] {
        let rest = &self.all[self.all.partition_point(|link| link.from < object)..];
        &rest[..rest.partition_point(|link| link.from == object)]
    }

    pub fn unsettled(&self, object: ResourceId) -> Option<&str> {
        self.unsettled[object.index()].as_deref()
    }

    /// The objects of one unit, each after those that it needs. No link leaves a unit.
    pub fn sequence_of(&self, members: &[Object<'_>]) -> Vec<ResourceId> {
        self.sequence[members[0].id.index()..][..members.len()].to_vec()
    }
}

/// Whether an object is done as soon as it is applied.
pub(super) fn is_inert(object: &Object<'_>) -> bool {
    matches!(
        (object.group, object.kind),
        ("", "Namespace" | "ServiceAccount" | "Secret" | "ConfigMap" | "ResourceQuota" | "LimitRange")
            | ("rbac.authorization.k8s.io", _)
            | ("networking.k8s.io", "NetworkPolicy")
    )
}

struct Finder<'c, 'a> {
    cx: &'c Context<'a>,
    links: Vec<Link>,
    unsettled: Vec<Option<String>>,
}

impl Finder<'_, '_> {
    fn link(&mut self, from: ResourceId, to: ResourceId, strength: Strength, why: &'static str) {
        if from != to && self.cx.places.same_unit(from, to) {
            self.links.push(Link { from, to, strength, why });
        }
    }

    fn unsettle(&mut self, object: ResourceId, why: impl Into<String>) {
        self.unsettled[object.index()].get_or_insert_with(|| why.into());
    }

    fn account(&self, email: &Email, from: ResourceId) -> Option<ResourceId> {
        self.cx.graph.declared(email, from).map(|account| account.resource)
    }

    /// What objects name outright.
    fn stated(&mut self) {
        let cx = self.cx;
        for edge in &cx.order.edges {
            let (strength, why) = match edge.need {
                Need::KubernetesAccount => (Strength::Hard, "its ServiceAccount"),
                Need::Secret => (Strength::Hard, "the source of a Secret that it reads"),
                Need::Binding => (Strength::Implied, "its Workload Identity binding"),
                Need::Referent | Need::Stated => (Strength::Hard, "a referent"),
            };
            self.link(edge.from, edge.to, strength, why);
        }
        for dependency in cx
            .order
            .depends_on
            .dependencies
            .iter()
            .filter(|dependency| cx.order.uses_depends_on(cx.object(dependency.from).unit))
        {
            dependency
                .target
                .into_iter()
                .for_each(|to| self.link(dependency.from, to, Strength::Stated, "named in its `depends-on`"));
        }
        for reference in cx.references.all() {
            let inside = reference.target.is_some_and(|target| cx.places.same_unit(reference.from, target));
            match reference.name() {
                Some(name) if !inside => {
                    let from = cx.object(reference.from);
                    let address = crate::inventory::Address {
                        group: cx.kinds.group(KEY),
                        kind: KEY,
                        namespace: &from.namespace,
                        name: &name,
                    };
                    match cx
                        .find(from.id, address)
                        .filter(|key| reference.kind == Some("Secret") && key.unit == from.unit)
                    {
                        Some(key) => {
                            self.link(from.id, key.id, Strength::Hard, "the source of a Secret that it reads")
                        }
                        None => self.unsettle(
                            from.id,
                            format!(
                                "it waits for {}/{name}, which is outside the unit",
                                reference.kind.unwrap_or("an object")
                            ),
                        ),
                    }
                }
                None if reference.kind == Some("ComputeNetworkEndpointGroup") => {
                    self.unsettle(
                        reference.from,
                        "its endpoint group may be made for a Service that is applied later",
                    );
                }
                _ => {}
            }
        }
        for workload in &cx.graph.workloads {
            let inside =
                |id: Option<ResourceId>| id.is_some_and(|id| cx.places.same_unit(workload.resource, id));
            if workload.account_name.as_ref().is_some_and(|name| name.text() != "default")
                && !inside(workload.account)
            {
                self.unsettle(workload.resource, "its ServiceAccount is outside the unit");
            }
        }
        for object in cx.objects.iter().filter(|object| object.is_config_connector()) {
            if object.schema.is_none() || object.controller() == Some(Controller::None) {
                self.unsettle(object.id, "no controller is known for its kind");
            }
        }
    }

    /// Accounts and custom roles that are named by their names in Google Cloud.
    fn grants(&mut self) {
        let cx = self.cx;
        let mut roles = FxHashMap::<_, Vec<_>>::default();
        cx.of_kind("IAMCustomRole").for_each(|role| {
            roles.entry((role.unit, role.resource_id().to_string())).or_default().push(role)
        });
        let clusters: Vec<_> = cx.of_kind("ContainerCluster").collect();
        for grant in &cx.graph.grants {
            let owner = cx.object(cx.graph.owner(grant));
            match &grant.member.principal {
                Principal::Account(email) => self
                    .account(email, owner.id)
                    .into_iter()
                    .for_each(|to| self.link(owner.id, to, Strength::Implied, "a member")),
                Principal::Pods(_) => clusters.iter().for_each(|cluster| {
                    self.link(
                        owner.id,
                        cluster.id,
                        Strength::Possible,
                        "a cluster, which makes the workload pool",
                    )
                }),
                Principal::Invalid(_) => self.unsettle(owner.id, "Google refuses one of its members"),
                _ => {}
            }
            let Some(custom) = CustomRole::parse(&grant.role) else { continue };
            for role in roles
                .get(&(owner.unit, custom.id.to_string()))
                .into_iter()
                .flatten()
                .filter(|role| custom.may_hold(cx, role))
            {
                self.link(owner.id, role.id, Strength::Implied, "the role that it grants");
            }
        }
        let targets = cx
            .graph
            .policies
            .iter()
            .filter_map(|policy| Some((policy.resource, policy.target.account.as_ref()?)));
        for (from, email) in targets.chain(cx.graph.keys.iter().map(|key| (key.resource, &key.account))) {
            self.account(email, from)
                .into_iter()
                .for_each(|to| self.link(from, to, Strength::Implied, "its account"));
        }
        // Any other `external` that ends in the id of an object of its kind.
        let by_id: FxHashMap<_, _> = cx
            .objects
            .iter()
            .filter(|object| object.managed().is_some())
            .map(|object| ((object.unit, object.kind, object.resource_id().to_string()), object.id))
            .collect();
        for (reference, kind, external) in cx
            .references
            .all()
            .iter()
            .filter_map(|reference| Some((reference, reference.kind?, reference.external()?)))
        {
            let id = external
                .text()
                .rsplit('/')
                .next()
                .and_then(|last| last.split('@').next())
                .unwrap_or_default();
            if let Some(&to) = by_id.get(&(cx.object(reference.from).unit, kind, id.into())) {
                self.link(reference.from, to, Strength::Possible, "perhaps what its `external` names");
            }
        }
    }

    /// The Project that a resource lives in, and the APIs that are enabled there.
    fn parents(&mut self) {
        let cx = self.cx;
        let keys = cx.graph.keys.iter().map(|key| (key.resource, &key.account.project));
        let policies = cx.graph.policies.iter().map(|policy| (policy.resource, &policy.target.project));
        let targets: FxHashMap<_, _> = keys.chain(policies).collect();
        // With no project stated it is the namespace's, whichever that is.
        let home = |object: &Object<'_>| -> (UnitId, String) {
            let project =
                targets.get(&object.id).map_or_else(|| cx.project(object), |&project| project.clone());
            (
                object.unit,
                if project.is_stated() { project.to_string() } else { object.namespace.to_string() },
            )
        };
        let mut parents = FxHashMap::<_, Vec<&Object<'_>>>::default();
        cx.of_kind("Project")
            .chain(cx.of_kind("Service"))
            .for_each(|parent| parents.entry(home(parent)).or_default().push(parent));
        for object in cx
            .objects
            .iter()
            .filter(|object| !parents.is_empty() && object.managed().is_some() && !object.is("Project"))
        {
            for parent in parents.get(&home(object)).into_iter().flatten() {
                let (strength, why) = match parent.kind {
                    "Project" => (Strength::Implied, "its project"),
                    _ if object.kind == "Service" => continue,
                    _ if serves(parent.resource_id().text(), object.group) => {
                        (Strength::Implied, "the API that it needs")
                    }
                    _ => (Strength::Possible, "an API that it may need"),
                };
                self.link(object.id, parent.id, strength, why);
            }
        }
    }

    /// Config Connector's own set-up, where the unit holds it.
    fn controllers(&mut self) {
        let cx = self.cx;
        let installs = |object: &&Object<'_>| {
            object.group == "apps"
                && (object.name.text() == "configconnector-operator"
                    || object.name.text().starts_with("cnrm-"))
        };
        let installing: FxHashSet<UnitId> =
            cx.objects.iter().filter(installs).map(|object| object.unit).collect();
        // What lets each controller act: its binding, and the grants to its account.
        let mut powers = FxHashMap::<ResourceId, Vec<ResourceId>>::default();
        for account in cx.graph.kubernetes_accounts.iter().filter(|account| account.of_operator) {
            let is_member = |grant: &&iamgate_model::Grant| matches!((&grant.member.principal, account.email()), (Principal::Account(a), Some(b)) if a.is_likely(b));
            let grants =
                cx.graph.evident_binding(account).into_iter().chain(cx.graph.grants.iter().filter(is_member));
            powers.insert(account.resource, grants.map(|grant| cx.graph.owner(grant)).collect());
        }
        for object in cx.objects.iter().filter(|object| object.is_config_connector()) {
            if installing.contains(&object.unit) {
                self.unsettle(object.id, "Config Connector itself is installed by this unit");
            }
            let governors =
                [cx.context(object).filter(|_| !object.is(INSTALLATION)), cx.installation(object)];
            for governor in governors.into_iter().flatten().filter(|governor| governor.id != object.id) {
                self.link(
                    object.id,
                    governor.id,
                    Strength::Implied,
                    if governor.is(CONTEXT) { "its namespace's controller" } else { "the installation" },
                );
                if governor.node.str_at(&["spec", "actuationMode"]) == Some("Paused") {
                    self.unsettle(object.id, "its controller is paused");
                }
                // A controller cannot be the one to give itself its powers.
                let foreign = |grant: &&ResourceId| {
                    governor.is(CONTEXT) && cx.object(**grant).namespace.text() != governor.namespace.text()
                };
                for &grant in powers.get(&governor.id).into_iter().flatten().filter(foreign) {
                    self.link(object.id, grant, Strength::Possible, "a grant to its controller");
                }
            }
        }
    }

    /// Grants without which Google refuses a resource: a bucket needs one on its KMS key, a notification
    /// one on its topic, and a service those of the account that it runs as.
    fn permissions(&mut self) {
        let cx = self.cx;
        let (mut concerning, mut to_agents) = (
            FxHashMap::<ResourceId, Vec<ResourceId>>::default(),
            FxHashMap::<UnitId, Vec<ResourceId>>::default(),
        );
        for grant in cx.graph.grants.iter().filter(|grant| grant.member.pods().is_none()) {
            let owner = cx.graph.owner(grant);
            let target = cx
                .references
                .from(owner)
                .iter()
                .find(|reference| reference.field == "resourceRef")
                .and_then(|reference| reference.target);
            let (member, is_agent) = match &grant.member.principal {
                Principal::Account(email) => {
                    (self.account(email, owner), !email.standard || email.id.text().starts_with("service-"))
                }
                principal => (None, matches!(principal, Principal::Of(_) | Principal::Unknown)),
            };
            target
                .into_iter()
                .chain(member)
                .for_each(|subject| concerning.entry(subject).or_default().push(owner));
            to_agents
                .entry(cx.object(owner).unit)
                .or_default()
                .extend((is_agent && target.is_none()).then_some(owner));
        }
        for reference in cx.references.all() {
            let from = cx.object(reference.from);
            let is_parent = |kind| matches!(kind, "Project" | "Folder" | "Organization" | "BillingAccount");
            if !from.group.starts_with("iam.") && !reference.kind.is_none_or(is_parent) {
                let grants = reference
                    .target
                    .and_then(|target| concerning.get(&target))
                    .into_iter()
                    .chain(to_agents.get(&from.unit));
                grants.flatten().for_each(|&grant| {
                    self.link(from.id, grant, Strength::Possible, "a grant that it may need")
                });
            }
        }
    }

    /// A Namespace goes before the objects in it that have any part in the order.
    fn namespaces(&mut self) {
        let linked: FxHashSet<ResourceId> = self.links.iter().flat_map(|link| [link.from, link.to]).collect();
        for object in self
            .cx
            .objects
            .iter()
            .filter(|object| object.is_config_connector() || linked.contains(&object.id))
        {
            self.cx.namespace_of(object).into_iter().for_each(|namespace| {
                self.link(object.id, namespace.id, Strength::Namespace, "its Namespace")
            });
        }
    }
}

/// Whether the API `host` is the one behind Config Connector's `group`.
fn serves(host: &str, group: &str) -> bool {
    let (api, service) = (host.split('.').next().unwrap_or(host), group.trim_end_matches(GROUP_SUFFIX));
    api == service || api.strip_prefix("cloud") == Some(service) || api.strip_suffix("admin") == Some(service)
}
