//! Finds what each object needs, and why it may never become healthy.

use iamgate_catalog::{Controller, GROUP_SUFFIX};
use iamgate_model::{Email, Grant, Principal, ResourceId, RoleName, UnitId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::links::{Link, Strength};
use super::record;
use crate::adapters::KEY;
use crate::inventory::{CONTEXT, INSTALLATION};
use crate::object::Object;
use crate::order::Need;
use crate::revision::Revision;

/// The links, which may form circles, and for each object and group why it may not settle.
pub(super) fn find(cx: &Revision<'_>) -> (Vec<Link>, Vec<Option<String>>) {
    let mut finder = Finder { cx, links: Vec::new(), unsettled: vec![None; cx.objects.len()] };
    finder.stated();
    finder.outside();
    finder.members();
    finder.roles();
    finder.externals();
    finder.parents();
    finder.controllers();
    finder.permissions();
    finder.namespaces();
    (finder.links, finder.unsettled)
}

struct Finder<'c, 'a> {
    cx: &'c Revision<'a>,
    links: Vec<Link>,
    unsettled: Vec<Option<String>>,
}

impl Finder<'_, '_> {
    fn link(&mut self, from: ResourceId, to: ResourceId, strength: Strength, why: &'static str) {
        if from != to
            && self.cx.places.same_unit(from, to)
            && is_object(self.cx, from)
            && is_object(self.cx, to)
        {
            self.links.push(Link { from, to, strength, why });
        }
    }

    /// Makes a group of each list. The members of one list must share a unit.
    fn groups<K: Eq + std::hash::Hash>(
        &mut self,
        lists: FxHashMap<K, Vec<ResourceId>>,
    ) -> FxHashMap<K, ResourceId> {
        let mut groups = FxHashMap::default();
        for (key, members) in lists {
            let from = ResourceId(self.unsettled.len() as u32);
            self.unsettled.push(None);
            let link = |to| Link { from, to, strength: Strength::Member, why: "a member" };
            self.links.extend(members.into_iter().map(link));
            groups.insert(key, from);
        }
        groups
    }

    fn may_need(&mut self, from: ResourceId, group: Option<&ResourceId>, why: &'static str) {
        self.links.extend(group.map(|&to| Link { from, to, strength: Strength::Possible, why }));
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
        for dependencies in cx.order.depends_on.dependencies.chunk_by(|a, b| a.from == b.from) {
            let from = cx.object(dependencies[0].from);
            if !cx.order.uses_depends_on(from.unit) {
                continue;
            }
            let own: FxHashSet<&str> = record::users_items(from).into_iter().collect();
            for dependency in dependencies.iter().filter(|dependency| own.contains(dependency.value.text())) {
                if let Some(to) = dependency.target {
                    self.link(from.id, to, Strength::Stated, "named in its `depends-on`");
                }
            }
        }
    }

    /// What waits for something that the unit does not hold.
    fn outside(&mut self) {
        let cx = self.cx;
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

    /// The accounts that are named by email, and the clusters that make the pool of a grant to pods.
    fn members(&mut self) {
        let cx = self.cx;
        let mut clusters = FxHashMap::<UnitId, Vec<ResourceId>>::default();
        for cluster in cx.of_kind("ContainerCluster") {
            clusters.entry(cluster.unit).or_default().push(cluster.id);
        }
        let clusters = self.groups(clusters);
        for grant in grants_of_objects(cx) {
            let owner = cx.object(cx.graph.owner(grant));
            match &grant.member.principal {
                Principal::Account(email) => {
                    if let Some(to) = self.account(email, owner.id) {
                        self.link(owner.id, to, Strength::Implied, "a member");
                    }
                }
                Principal::Pods(_) => self.may_need(
                    owner.id,
                    clusters.get(&owner.unit),
                    "a cluster, which makes the workload pool",
                ),
                Principal::Invalid(_) => self.unsettle(owner.id, "Google refuses one of its members"),
                _ => {}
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
    }

    /// The custom roles that are granted.
    fn roles(&mut self) {
        let cx = self.cx;
        let mut by_id = FxHashMap::<_, Vec<_>>::default();
        let mut by_project = FxHashMap::<_, Vec<_>>::default();
        for role in &cx.graph.custom_roles {
            let id = (cx.places.site(role.resource).unit, role.name.id.text());
            by_project.entry((id, role.name.project().and_then(Value::known))).or_default().push(role);
            by_id.entry(id).or_default().push(role);
        }
        for grant in grants_of_objects(cx) {
            let owner = cx.object(cx.graph.owner(grant));
            let Some(granted) = RoleName::parse(&grant.role) else { continue };
            let id = (owner.unit, granted.id.text());
            let candidates = match granted.project().and_then(Value::known) {
                Some(project) => [by_project.get(&(id, Some(project))), by_project.get(&(id, None))],
                None => [by_id.get(&id), None],
            };
            for role in
                candidates.into_iter().flatten().flatten().filter(|it| it.name.may_share_parent(&granted))
            {
                self.link(owner.id, role.resource, Strength::Implied, "the role that it grants");
            }
        }
    }

    /// Any `external` that ends in the id of an object of its kind.
    fn externals(&mut self) {
        let cx = self.cx;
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
        let projects: FxHashMap<_, _> =
            cx.of_kind("Project").map(|project| (home(project), project.id)).collect();
        let mut services = FxHashMap::<_, Vec<ResourceId>>::default();
        let mut by_group = FxHashMap::default();
        for service in cx.of_kind("Service") {
            services.entry(home(service)).or_default().push(service.id);
            for group in served_groups(service.resource_id().text()) {
                by_group.entry((home(service), group)).or_insert(service.id);
            }
        }
        if projects.is_empty() && services.is_empty() {
            return;
        }
        let services = self.groups(services);
        for object in cx.objects.iter().filter(|object| object.managed().is_some() && !object.is("Project")) {
            let home = home(object);
            if let Some(&project) = projects.get(&home) {
                self.link(object.id, project, Strength::Implied, "its project");
            }
            if object.is("Service") {
                continue;
            }
            self.may_need(object.id, services.get(&home), "an API that it may need");
            if let Some(&service) = by_group.get(&(home, object.group.to_owned())) {
                self.link(object.id, service, Strength::Implied, "the API that it needs");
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
        let powers = self.powers();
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
                let powers = powers.get(&(governor.id, object.unit));
                self.may_need(object.id, powers, "a grant to its controller");
            }
        }
    }

    /// For each ConfigConnectorContext and unit, the group of grants that let its controller act.
    fn powers(&mut self) -> FxHashMap<(ResourceId, UnitId), ResourceId> {
        let cx = self.cx;
        let mut by_member = FxHashMap::<_, Vec<_>>::default();
        for grant in grants_of_objects(cx) {
            if let Principal::Account(email) = &grant.member.principal {
                by_member.entry((email.id.text(), email.project.known())).or_default().push(grant);
            }
        }
        let mut powers = FxHashMap::<_, Vec<ResourceId>>::default();
        for account in cx.graph.kubernetes_accounts.iter().filter(|account| account.of_operator) {
            let context = cx.object(account.resource);
            let Some(email) = account.email().filter(|_| context.is(CONTEXT)) else { continue };
            let projects = [email.project.known(), None];
            let grants = projects.iter().filter_map(|&project| by_member.get(&(email.id.text(), project)));
            for grant in grants.flatten().copied().chain(cx.binding_of(account)) {
                let Some(owner) = cx.as_object(cx.graph.owner(grant)) else { continue };
                // A controller cannot be the one to give itself its powers.
                if owner.namespace.text() != context.namespace.text() {
                    powers.entry((context.id, owner.unit)).or_default().push(owner.id);
                }
            }
        }
        self.groups(powers)
    }

    /// Grants without which Google refuses a resource: a bucket needs one on its KMS key, a notification
    /// one on its topic, and a service those of the account that it runs as.
    fn permissions(&mut self) {
        let cx = self.cx;
        // By unit and by the target or member. Grants to Google's agents on a whole project have neither.
        let mut concerning = FxHashMap::<(UnitId, Option<ResourceId>), Vec<ResourceId>>::default();
        for grant in grants_of_objects(cx).filter(|grant| grant.member.pods().is_none()) {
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
            let subjects = target.into_iter().chain(member).map(Some);
            for subject in subjects.chain((is_agent && target.is_none()).then_some(None)) {
                concerning.entry((cx.object(owner).unit, subject)).or_default().push(owner);
            }
        }
        let concerning = self.groups(concerning);
        for reference in cx.references.all() {
            let from = cx.object(reference.from);
            if !from.group.starts_with("iam.") && !reference.kind.is_none_or(is_container) {
                for subject in [reference.target, None] {
                    self.may_need(from.id, concerning.get(&(from.unit, subject)), "a grant that it may need");
                }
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

fn is_object(cx: &Revision<'_>, id: ResourceId) -> bool {
    cx.as_object(id).is_some()
}

/// The grants that Kubernetes objects make. Only those have a place in an order.
fn grants_of_objects<'r>(cx: &'r Revision<'_>) -> impl Iterator<Item = &'r Grant> {
    cx.graph.grants.iter().take_while(|grant| is_object(cx, cx.graph.owner(grant)))
}

/// Whether resources live in objects of `kind`.
pub(super) fn is_container(kind: &str) -> bool {
    matches!(kind, "Project" | "Folder" | "Organization" | "BillingAccount")
}

/// The API groups of Config Connector that the API `host` may be behind.
fn served_groups(host: &str) -> Vec<String> {
    let api = host.split('.').next().unwrap_or(host);
    let names = [Some(api), api.strip_prefix("cloud"), api.strip_suffix("admin")];
    names.into_iter().flatten().map(|name| format!("{name}{GROUP_SUFFIX}")).collect()
}
