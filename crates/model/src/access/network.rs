//! The graph, indexed by who holds what where.

use iamgate_catalog::permissions::Permission;
use iamgate_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::roles::{Holding, Roles};
use super::scopes::{SOME_PROJECT, Scope, ScopeId, Scopes};
use crate::email::Email;
use crate::estate::{Asset, Federated, Named};
use crate::graph::Graph;
use crate::link::{LinkState, Links};
use crate::member::{Member, Pods, Principal};
use crate::parts::{Authority, Grant, KubernetesAccount};
use crate::places::{ResourceId, UnitId};
use crate::resource_name::ResourceName;
use crate::value::{Answer, Value, digest};

/// The role that each of a project's basic roles gets on a new resource. The last are for uniform access or default ACLs.
const DEFAULT_GRANTS: [(&str, &str, &str); 9] = [
    ("BigQueryDataset", "Viewer", "roles/bigquery.dataViewer"),
    ("BigQueryDataset", "Editor", "roles/bigquery.dataEditor"),
    ("BigQueryDataset", "Owner", "roles/bigquery.dataOwner"),
    ("StorageBucket", "Viewer", "roles/storage.legacyBucketReader"),
    ("StorageBucket", "Editor", "roles/storage.legacyBucketOwner"),
    ("StorageBucket", "Owner", "roles/storage.legacyBucketOwner"),
    ("StorageBucket", "Viewer", "roles/storage.legacyObjectReader"),
    ("StorageBucket", "Editor", "roles/storage.legacyObjectOwner"),
    ("StorageBucket", "Owner", "roles/storage.legacyObjectOwner"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ActorId(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ActorKind {
    Everyone,
    Account,
    /// A member that stands for a Kubernetes account or a namespace.
    Pods,
    Federated,
    /// The holders of a basic role on a project.
    Holders,
    /// A member of which too little is known to say who it is.
    Unknown,
    /// A user, a group, a domain, or any other member.
    Member,
    KubernetesAccount,
    Workload,
    Key,
    /// Whoever a federated provider admits.
    Issuer,
}

/// Someone or something that can act.
#[derive(Debug)]
pub struct Actor {
    pub kind: ActorKind,
    /// For a member, as IAM spells it.
    pub label: String,
    /// What else people call it, such as `namespace/name`.
    pub names: Vec<String>,
    pub span: Option<Span>,
    /// For a Kubernetes object or a key.
    pub resource: Option<ResourceId>,
    /// The account that it is, the project of its pool, or the project whose role it holds.
    pub(super) scope: Option<ScopeId>,
    pub(super) bindings: Vec<usize>,
    pub(super) entrances: Vec<Entrance>,
}

/// A way to act as an actor that takes no permission.
#[derive(Debug)]
pub(super) struct Entrance {
    pub from: ActorId,
    /// Such as "runs as".
    pub verb: &'static str,
    pub doubt: Option<&'static str>,
    pub resource: Option<ResourceId>,
    pub span: Option<Span>,
}

/// One role of one actor on one scope.
#[derive(Debug)]
pub struct Binding<'g> {
    pub actor: ActorId,
    pub scope: ScopeId,
    pub role: &'g str,
    /// `None` for what Google grants by itself on a new resource.
    pub grant: Option<&'g Grant>,
    pub(super) holding: usize,
}

pub struct Network<'g> {
    pub graph: &'g Graph<'g>,
    pub bindings: Vec<Binding<'g>>,
    pub(super) scopes: Scopes,
    pub(super) actors: Vec<Actor>,
    pub(super) roles: Roles<'g>,
    pub(super) has_conditions: bool,
    by_key: FxHashMap<u64, ActorId>,
}

impl<'g> Network<'g> {
    pub fn new(graph: &'g Graph<'g>, links: &Links, assets: &[Asset]) -> Self {
        let mut network = Self {
            graph,
            bindings: Vec::with_capacity(graph.grants.len()),
            scopes: Scopes::new(),
            actors: Vec::new(),
            roles: Roles::new(graph),
            has_conditions: graph.grants.iter().any(|grant| grant.condition.is_some()),
            by_key: FxHashMap::default(),
        };
        let without_defaults = network.add_assets(assets);
        let members = Vec::from_iter(graph.grants.iter().map(|grant| network.add_grant(grant)));
        network.add_defaults(without_defaults);
        for (at, rule) in graph.deny_rules.iter().enumerate() {
            let scope = network.scopes.named(&rule.on, network.unit_of(rule.resource));
            network.scopes[scope].denies.push(at);
        }
        for account in &graph.google_accounts {
            let actor = network.account(&account.email, account.resource);
            let label = graph.describe(account.resource).name;
            network.actors[actor.0 as usize]
                .scope
                .inspect(|&scope| network.scopes[scope].labels.push(label.clone()));
            network.actors[actor.0 as usize].names.push(label);
        }
        graph
            .kubernetes_accounts
            .iter()
            .for_each(|account| network.add_kubernetes_account(account, links, &members));
        network.add_keys_and_workloads();
        network.add_sets(&members);
        network
    }

    pub fn scope(&self, id: ScopeId) -> &Scope {
        &self.scopes[id]
    }

    pub fn scopes(&self) -> impl Iterator<Item = ScopeId> + use<> {
        self.scopes.ids()
    }

    /// `id`, and each scope that it certainly lies in.
    pub fn upward(&self, id: ScopeId) -> impl Iterator<Item = ScopeId> {
        self.scopes.upward(id)
    }

    /// Whether the input has `id`, or something that may be it.
    pub fn may_have(&self, id: ScopeId) -> bool {
        self.scopes[id].span.is_some() || !self.scopes.aliases(id).is_empty()
    }

    /// The scope of a resource that a question names, which the input need not have.
    pub fn scope_for(&mut self, name: ResourceName) -> ScopeId {
        match name.kind() {
            super::scopes::ACCOUNT => self.scopes.account(&Email::parse(&name.parts()[0]), None),
            _ => self.scopes.named(&Named { name, key: None, span: Span::default() }, None),
        }
    }

    pub fn actor(&self, id: ActorId) -> &Actor {
        &self.actors[id.0 as usize]
    }

    pub fn actors(&self) -> impl Iterator<Item = ActorId> + use<> {
        (0..self.actors.len() as u32).map(ActorId)
    }

    pub fn bindings_of(&self, actor: ActorId) -> impl Iterator<Item = &Binding<'g>> {
        self.actor(actor).bindings.iter().map(|&at| &self.bindings[at])
    }

    /// Who can act as `actor` with no permission.
    pub fn ways_into(&self, actor: ActorId) -> impl Iterator<Item = ActorId> {
        self.actor(actor).entrances.iter().map(|it| it.from)
    }

    /// `starts`, and each actor that one of them may be able to act as, however indirectly. It errs on the side of more.
    pub fn onward(&self, starts: impl IntoIterator<Item = ActorId>) -> Vec<ActorId> {
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        enum Node {
            Actor(ActorId),
            Scope(ScopeId),
        }
        let (mut edges, ways_in) = (FxHashMap::<Node, Vec<Node>>::default(), super::search::ways_in());
        let mut join = |from, to| edges.entry(from).or_default().push(to);
        for id in self.actors() {
            self.ways_into(id).for_each(|from| join(Node::Actor(from), Node::Actor(id)));
            self.home_of(id).inspect(|&home| join(Node::Scope(home), Node::Actor(id)));
        }
        for binding in self.bindings.iter().filter(|it| {
            it.role == "roles/viewer" || ways_in.iter().any(|&way| self.gives(it, way).is_possible())
        }) {
            join(Node::Actor(binding.actor), Node::Scope(binding.scope));
        }
        for id in [SOME_PROJECT, super::scopes::SOME_FOLDER].into_iter().chain(self.scopes.ids()) {
            let above = self.scopes[id].parent.map(|(parent, _)| parent);
            above
                .into_iter()
                .chain(self.scopes.aliases(id))
                .for_each(|above| join(Node::Scope(above), Node::Scope(id)));
        }
        let mut found = Vec::from_iter(starts.into_iter().map(Node::Actor));
        let (mut seen, mut at) = (FxHashSet::from_iter(found.iter().copied()), 0);
        while let Some(&node) = found.get(at) {
            found.extend(edges.get(&node).into_iter().flatten().filter(|&&next| seen.insert(next)));
            at += 1;
        }
        found
            .into_iter()
            .filter_map(|node| if let Node::Actor(id) = node { Some(id) } else { None })
            .collect()
    }

    /// The scope whose policy says who can act as `actor`.
    pub fn home_of(&self, actor: ActorId) -> Option<ScopeId> {
        self.actor(actor).scope
    }

    /// The permissions of a binding's role, if that is a custom one that the input declares.
    pub fn custom_permissions(&self, binding: &Binding<'_>) -> Option<&[Permission]> {
        if let Holding::Custom { permissions, .. } = &self.roles.all[binding.holding] {
            Some(permissions)
        } else {
            None
        }
    }

    pub fn gives(&self, binding: &Binding<'_>, permission: Permission) -> Answer {
        self.roles.all[binding.holding].has(permission)
    }

    fn unit_of(&self, resource: ResourceId) -> Option<UnitId> {
        Some(self.graph.places.site(resource).unit)
    }

    /// Gives the scopes that get no default grants.
    fn add_assets(&mut self, assets: &[Asset]) -> FxHashSet<ScopeId> {
        let mut without_defaults = FxHashSet::default();
        for asset in assets {
            let id = self.scopes.named(&asset.named, Some(asset.unit));
            self.scopes[id].labels.push(asset.label.clone());
            self.scopes[id].span = Some(asset.named.span);
            if let Some(parent) =
                asset.parent.as_ref().filter(|it| it.key.is_some() || it.name.parts()[0].is_stated())
            {
                let above = self.scopes.named(parent, Some(asset.unit));
                self.scopes.set_parent(id, above, parent.span);
            }
            without_defaults.extend(asset.has_own_access.then_some(id));
        }
        without_defaults
    }

    fn intern(&mut self, key: impl std::hash::Hash, make: impl FnOnce(&mut Self) -> Actor) -> ActorId {
        let key = digest(key);
        if let Some(&known) = self.by_key.get(&key) {
            return known;
        }
        let actor = make(self);
        self.actors.push(actor);
        *self.by_key.entry(key).or_insert(ActorId(self.actors.len() as u32 - 1))
    }

    fn account_scope(&mut self, email: &Email, from: ResourceId) -> ScopeId {
        let declared = (!email.is_settled()).then(|| self.graph.declared(email, from)).flatten();
        self.scopes.account(declared.map_or(email, |it| &it.email), self.unit_of(from))
    }

    fn account(&mut self, email: &Email, from: ResourceId) -> ActorId {
        let scope = self.account_scope(email, from);
        self.intern(scope, |this| {
            let Scope { path, span, .. } = &this.scopes[scope];
            Actor {
                names: vec![path.clone()],
                scope: Some(scope),
                ..Actor::new(ActorKind::Account, format!("serviceAccount:{path}"), *span)
            }
        })
    }

    fn pods(&mut self, pods: &Pods, from: ResourceId) -> ActorId {
        let (label, unit) = (format!("serviceAccount:{}[{pods}]", pods.pool), self.unit_of(from));
        let is_settled =
            [&pods.pool, &pods.namespace].into_iter().chain(&pods.name).all(Value::is_identified);
        self.intern((&label, unit.filter(|_| !is_settled)), |this| {
            let project = pods.pool.text().strip_suffix(".svc.id.goog").map(|id| pods.pool.part(0..id.len()));
            let scope = project.map(|project| this.scopes.project(&project, unit));
            Actor {
                names: vec![pods.to_string()],
                scope,
                ..Actor::new(ActorKind::Pods, label.clone(), Some(pods.namespace.span))
            }
        })
    }

    /// `role` is `Viewer`, `Editor` or `Owner`.
    fn holders(&mut self, role: &str, project: ScopeId) -> ActorId {
        self.intern((role, project), |this| {
            let label =
                format!("project{role}:{}", this.scopes[project].path.trim_start_matches("projects/"));
            Actor {
                names: vec![format!("roles/{}", role.to_lowercase())],
                scope: Some(project),
                ..Actor::new(ActorKind::Holders, label, None)
            }
        })
    }

    fn member(&mut self, grant: &Grant) -> Option<ActorId> {
        let (from, value) = (self.graph.owner(grant), &grant.member.value);
        let text = value.text().trim_start_matches("iamMember:");
        let holders = match text.split_once(':') {
            Some((kind @ ("projectViewer" | "projectEditor" | "projectOwner"), id)) => Some((
                &kind["project".len()..],
                value.part(value.text().len() - id.len()..value.text().len()),
            )),
            _ => [("projectReaders", "Viewer"), ("projectWriters", "Editor"), ("projectOwners", "Owner")]
                .into_iter()
                .find(|(group, _)| *group == text)
                .map(|(_, role)| (role, self.graph.policy(grant).target.project.clone())),
        };
        let (kind, label) = match (&grant.member.principal, holders) {
            (Principal::Invalid(_), _) => return None,
            (Principal::Account(email), _) => return Some(self.account(email, from)),
            (Principal::Pods(pods), _) => return Some(self.pods(pods, from)),
            (_, Some((role, project))) => {
                let project = self.scopes.project(&project, self.unit_of(from));
                return Some(self.holders(role, project));
            }
            (Principal::Public, _) => (ActorKind::Everyone, text.into()),
            (Principal::Of(Some(resource)), _) => {
                (ActorKind::Member, self.graph.describe(*resource).qualified())
            }
            _ if Federated::parse(value).is_some() => (ActorKind::Federated, text.into()),
            (Principal::Unknown | Principal::Of(None), _) if !value.is_stated() => {
                (ActorKind::Unknown, "${a member}".into())
            }
            _ if value.known().is_none() => (ActorKind::Unknown, text.into()),
            (Principal::People(_) | Principal::Domain(_), _) => (ActorKind::Member, text.to_lowercase()),
            _ => (ActorKind::Member, text.into()),
        };
        let unit = self.unit_of(from).filter(|_| !value.is_identified());
        Some(self.intern((&label, unit), |_| {
            let address =
                label.split_once(':').filter(|(_, rest)| rest.contains('@')).map(|(_, rest)| rest.into());
            Actor { names: Vec::from_iter(address), ..Actor::new(kind, label.clone(), Some(value.span)) }
        }))
    }

    fn add_grant(&mut self, grant: &'g Grant) -> Option<ActorId> {
        let (policy, actor) = (self.graph.policy(grant), self.member(grant)?);
        let (scope, holding) = (self.target_of(policy), self.roles.of(self.graph, grant));
        self.bind(Binding { actor, scope, role: grant.role.text(), grant: Some(grant), holding });
        Some(actor)
    }

    fn target_of(&mut self, policy: &crate::parts::Policy) -> ScopeId {
        let target = &policy.target;
        match &target.account {
            Some(email) => self.account_scope(email, policy.resource),
            None => {
                let named = Named { name: target.name.clone(), key: target.key, span: target.value.span };
                self.scopes.named(&named, self.unit_of(policy.resource))
            }
        }
    }

    fn bind(&mut self, binding: Binding<'g>) {
        self.scopes[binding.scope].bindings.push(self.bindings.len());
        self.actors[binding.actor.0 as usize].bindings.push(self.bindings.len());
        self.bindings.push(binding);
    }

    fn add_defaults(&mut self, mut without: FxHashSet<ScopeId>) {
        let whole = self.graph.policies.iter().filter(|policy| matches!(policy.authority, Authority::Whole));
        without.extend(whole.map(|policy| self.target_of(policy)));
        for scope in self.scopes.ids().filter(|scope| !without.contains(scope)) {
            let Some((project, _)) = self.scopes[scope].parent.filter(|(it, _)| *it != SOME_PROJECT) else {
                continue;
            };
            for (kind, basic, role) in DEFAULT_GRANTS {
                if self.scopes[scope].kind == kind {
                    let (actor, holding) = (self.holders(basic, project), self.roles.predefined(role));
                    self.bind(Binding { actor, scope, role, grant: None, holding });
                }
            }
        }
    }

    fn object(&mut self, kind: ActorKind, resource: ResourceId) -> ActorId {
        self.intern((kind, resource), |this| {
            let description = this.graph.describe(resource);
            let mut label = description.qualified();
            label.extend(this.graph.places.cluster_name(resource).map(|cluster| format!(" ({cluster})")));
            let in_namespace =
                description.namespace.iter().map(|namespace| format!("{namespace}/{description}"));
            Actor {
                names: in_namespace.chain([description.name.clone()]).collect(),
                resource: Some(resource),
                ..Actor::new(kind, label, Some(description.name_span))
            }
        })
    }

    fn enter(
        &mut self,
        into: ActorId,
        from: ActorId,
        verb: &'static str,
        doubt: Option<&'static str>,
        place: Option<(ResourceId, Span)>,
    ) {
        let (resource, span) = place.unzip();
        self.actors[into.0 as usize].entrances.push(Entrance { from, verb, doubt, resource, span });
    }

    /// `members` has the actor of each grant.
    fn add_kubernetes_account(
        &mut self,
        account: &KubernetesAccount,
        links: &Links,
        members: &[Option<ActorId>],
    ) {
        let (graph, actor) = (self.graph, self.object(ActorKind::KubernetesAccount, account.resource));
        self.actors[actor.0 as usize].names.push(account.to_string());
        let mut seen = FxHashSet::default();
        for grant in graph.grants_to(account) {
            let Some((pods, member)) = grant.member.pods().zip(members[graph.position(grant)]) else {
                continue;
            };
            let is_proven = links
                .of(account.resource)
                .is_some_and(|it| it.state == LinkState::Holds && it.binding == Some(graph.position(grant)));
            let doubt = match (account.is_among(pods), graph.is_in_pool(account, pods)) {
                (_, Answer::No) => continue,
                (Answer::Yes, Answer::Yes) => None,
                _ if is_proven => None,
                (Answer::Yes, _) => Some("if its cluster has that pool"),
                _ => Some("if their names are the same"),
            };
            if seen.insert(member) {
                self.enter(member, actor, "is", doubt, Some((account.resource, account.name.span)));
            }
        }
        let is_unconfirmed = links.of(account.resource).is_some_and(|it| it.state == LinkState::Unconfirmed);
        if let Some((annotation, email)) = account.annotation.as_ref().filter(|_| is_unconfirmed) {
            let google = self.account(email, account.resource);
            self.enter(
                google,
                actor,
                "asks to act as",
                Some("if a binding that these files do not prove lets it"),
                Some((account.resource, annotation.span)),
            );
        }
    }

    fn add_keys_and_workloads(&mut self) {
        let graph = self.graph;
        for key in &graph.keys {
            let (account, actor) =
                (self.account(&key.account, key.resource), self.object(ActorKind::Key, key.resource));
            let doubt = (!graph.is_certain(key.resource)).then_some("if it is made");
            self.enter(account, actor, "is a key of", doubt, Some((key.resource, key.span)));
        }
        for workload in &graph.workloads {
            let (id, actor) = (workload.resource, self.object(ActorKind::Workload, workload.resource));
            if let Some(account) = workload.account.map(|it| self.object(ActorKind::KubernetesAccount, it)) {
                let span =
                    workload.account_name.as_ref().map_or_else(|| graph.describe(id).name_span, |it| it.span);
                self.enter(
                    account,
                    actor,
                    "runs as",
                    workload.is_ambiguous.then_some("if that is the copy in its cluster"),
                    Some((id, span)),
                );
            }
            for (key, used) in workload.secrets.iter().filter_map(|used| Some((used.key?, used))) {
                let key = self.object(ActorKind::Key, key);
                self.enter(key, actor, "reads", None, Some((id, used.secret.span)));
            }
        }
    }

    /// Joins each Kubernetes member to its namespace's, and each provider to the members of its pool.
    fn add_sets(&mut self, members: &[Option<ActorId>]) {
        let (graph, mut seen) = (self.graph, FxHashSet::default());
        let mut providers = FxHashMap::<_, Vec<_>>::default();
        graph
            .providers
            .iter()
            .filter(|it| !it.is_disabled)
            .for_each(|it| providers.entry(it.pool.text()).or_default().push(it));
        for (grant, actor) in graph.grants.iter().zip(members).filter_map(|(grant, it)| Some((grant, (*it)?)))
        {
            if !seen.insert(actor) {
                continue;
            }
            if let Some(pods) = grant.member.pods().filter(|pods| pods.name.is_some()) {
                let label = format!("serviceAccount:{}[{}/*]", pods.pool, pods.namespace);
                let whole = [None, self.unit_of(graph.owner(grant))]
                    .iter()
                    .find_map(|unit| self.by_key.get(&digest((&label, unit))).copied());
                whole.inspect(|&whole| {
                    self.enter(
                        whole,
                        actor,
                        "is among",
                        None,
                        Some((graph.owner(grant), pods.namespace.span)),
                    )
                });
            }
            let Some(member) = Federated::parse(&grant.member.value) else { continue };
            for provider in providers.get(member.pool.text()).into_iter().flatten() {
                let doubt = match member.is_in_pool_of(provider) {
                    Answer::No => continue,
                    Answer::Unknown => Some("if that number is its project's"),
                    Answer::Yes => None,
                };
                let issuer = self.intern((ActorKind::Issuer, provider.resource), |_| {
                    let (description, name) =
                        (graph.describe(provider.resource), provider.issuer.as_ref().unwrap_or(&provider.id));
                    let condition = provider
                        .condition
                        .as_ref()
                        .map(|it| Vec::from_iter(it.text().split_whitespace()).join(" "));
                    let label =
                        format!("tokens of {name} with {}", condition.unwrap_or("no condition".into()));
                    Actor {
                        names: vec![name.to_string(), description.name],
                        ..Actor::new(ActorKind::Issuer, label, Some(description.name_span))
                    }
                });
                let span = provider.condition.as_ref().unwrap_or(&provider.pool).span;
                self.enter(actor, issuer, "can sign in as", doubt, Some((provider.resource, span)));
            }
        }
    }
}

impl Actor {
    fn new(kind: ActorKind, label: String, span: Option<Span>) -> Self {
        Self {
            kind,
            label,
            names: Vec::new(),
            span,
            resource: None,
            scope: None,
            bindings: Vec::new(),
            entrances: Vec::new(),
        }
    }

    /// One that a question names and the input does not, if `typed` is a member or an email.
    pub fn member(typed: &str) -> Option<Self> {
        let prefix = if typed.ends_with(".gserviceaccount.com") { "serviceAccount:" } else { "user:" };
        let label = if typed.contains('@') && !typed.contains(':') {
            format!("{prefix}{typed}")
        } else {
            typed.into()
        };
        let kind = match Member::parse(Value::derived(label.as_str(), Span::default())).principal {
            Principal::Invalid(_) | Principal::Unknown => return None,
            Principal::Account(_) => ActorKind::Account,
            Principal::Pods(_) => ActorKind::Pods,
            _ => ActorKind::Member,
        };
        Some(Self::new(kind, label, None))
    }

    /// Its label, and its other names.
    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        let others = self.names.iter().filter(|_| self.kind != ActorKind::Holders);
        [&self.label].into_iter().chain(others).map(String::as_str)
    }
}
