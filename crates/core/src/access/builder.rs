//! Draws the nodes and the links of the access graph.

use iamgate_model::placeholder::readable;
use iamgate_model::{
    Answer, Cause, Email, GoogleAccount, Grant, KubernetesAccount, Link, Pods, Principal, ResourceId, Target,
    Workload,
};
use iamgate_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::faults::{Fault, Faults, Verdict};
use super::{AccessGraph, AccessLink, AccessNode, LinkState, NodeKind};
use crate::examination::Examination;
use crate::finding::{End, LinkId};

/// What tells one node from another of its kind.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Resource(ResourceId),
    Target(iamgate_model::NameKey),
    Text(String),
}

const HOLDS: Verdict = Verdict { state: LinkState::Holds, reason: None, fault: None };

fn unconfirmed(reason: impl Into<String>) -> Verdict {
    Verdict { state: LinkState::Unconfirmed, reason: Some(reason.into()), fault: None }
}

pub(super) struct Builder<'b, 'c, 'a> {
    cx: &'b Examination<'c, 'a>,
    faults: &'b Faults,
    graph: AccessGraph,
    nodes: FxHashMap<(NodeKind, Identity), usize>,
    /// The declared accounts of unknown project that the input names by several different addresses.
    disputed: FxHashSet<ResourceId>,
}

impl<'b, 'c, 'a> Builder<'b, 'c, 'a> {
    pub fn build(cx: &'b Examination<'c, 'a>, faults: &'b Faults) -> AccessGraph {
        let (graph, nodes, disputed) = (AccessGraph::default(), FxHashMap::default(), disputed(cx));
        let mut builder = Self { cx, faults, graph, nodes, disputed };
        let (graph, is_shown) = (&cx.graph, |id: ResourceId| cx.covers(cx.unit_of(id)));
        for account in graph.google_accounts.iter().filter(|it| is_shown(it.resource)) {
            builder.declared_account(account);
        }
        for (account, link) in cx.links.iter(graph).filter(|(it, _)| is_shown(it.resource)) {
            builder.acts_as(account, link);
        }
        for key in graph.keys.iter().filter(|it| is_shown(it.resource)) {
            let ends =
                (builder.resource(NodeKind::Key, key.resource), builder.google(&key.account, key.resource));
            let verdict = builder.naming(key.resource, key.span).or_else(|| dangling(&key.account));
            builder.link(ends, "is a key of", verdict.unwrap_or(HOLDS), key.span);
        }
        for workload in graph.workloads.iter().filter(|it| is_shown(it.resource)) {
            builder.workload(workload);
        }
        // The binding of an annotated account is drawn as its "acts as".
        let bindings: FxHashSet<usize> = cx.links.iter(graph).filter_map(|(_, link)| link.binding).collect();
        for (at, grant) in graph.grants.iter().enumerate().filter(|(at, _)| !bindings.contains(at)) {
            if is_shown(graph.owner(grant)) {
                builder.grant(at, grant);
            }
        }
        let is_in_view = |end: &End| !matches!(end, End::Resource(id) if !is_shown(*id));
        for (missing, fault) in faults.missing.iter().filter(|(it, _)| is_in_view(&it.from)) {
            let ends = (builder.end(&missing.from, fault), builder.end(&missing.to, fault));
            builder.link(ends, missing.label, fault.verdict(), fault.span);
        }
        builder.graph
    }

    fn acts_as(&mut self, account: &KubernetesAccount, link: &Link) {
        let Some((annotation, email)) = &account.annotation else { return };
        let verdict = match &link.cause {
            None => HOLDS,
            Some(Cause::Doubt(doubt)) => unconfirmed(doubt.to_string()),
            Some(_) => self.faults.of(&LinkId::ActsAs(account.resource)).map_or(HOLDS, Fault::verdict),
        };
        // Of several accounts with one id, the binding shows which is meant.
        let bound = self.cx.binding_of(account).and_then(|grant| {
            let policy = self.cx.graph.policy(grant);
            let declared = self.cx.graph.declared(policy.target.account.as_ref()?, policy.resource)?;
            (!email.is_settled() || !self.disputed.contains(&declared.resource)).then_some(declared)
        });
        let from = self.kubernetes(account);
        let to = match bound {
            Some(declared) => self.called(declared, email),
            None => self.google(email, account.resource),
        };
        self.link((from, to), "acts as", Verdict { state: link.state.into(), ..verdict }, annotation.span);
    }

    fn workload(&mut self, workload: &Workload) {
        let (graph, id) = (&self.cx.graph, workload.resource);
        let has_identity =
            |it: &&KubernetesAccount| it.annotation.is_some() || graph.grants_to(it).next().is_some();
        if let Some(account) =
            workload.account.and_then(|it| graph.kubernetes_account(it)).filter(has_identity)
        {
            let ends = (self.resource(NodeKind::Workload, id), self.kubernetes(account));
            let span =
                workload.account_name.as_ref().map_or_else(|| graph.describe(id).name_span, |name| name.span);
            let verdict = match workload.is_ambiguous {
                true => unconfirmed(
                    "the input has several copies of it; `clusters` in the settings would decide it",
                ),
                false => HOLDS,
            };
            let all = self.cx.all_gates();
            let gates = all.binary_search_by_key(&id, |it| it.0).map_or(&[][..], |at| &all[at].1);
            let gates = Vec::from_iter(gates.iter().map(|it| super::step(self.cx, it)));
            let verdict = self.faults.of(&LinkId::RunsAs(id)).map_or(verdict, Fault::verdict);
            self.link(ends, "runs as", verdict, span);
            if let Some(link) = self.graph.links.last_mut() {
                link.gates = gates;
            }
        }
        for (key, used) in workload.secrets.iter().filter_map(|used| Some((used.key?, used))) {
            let ends = (self.resource(NodeKind::Workload, id), self.resource(NodeKind::Key, key));
            let mut spans = used.entry.iter().chain([&used.secret]).map(|value| value.span);
            let verdict = spans.find_map(|span| self.naming(id, span));
            self.link(ends, "reads", verdict.unwrap_or(HOLDS), used.secret.span);
        }
    }

    fn grant(&mut self, at: usize, grant: &Grant) {
        let (policy, member) = (self.cx.graph.policy(grant), &grant.member);
        let (from, doubt) = match &member.principal {
            Principal::Pods(pods) => self.pods(grant, pods),
            Principal::Account(email) => (self.google(email, policy.resource), dangling(email)),
            Principal::Of(Some(resource)) => (self.resource(NodeKind::Principal, *resource), None),
            principal => {
                let label =
                    if member.value.is_stated() { member.to_string() } else { "an unknown member".into() };
                let node =
                    self.node(NodeKind::Principal, Identity::Text(label.clone()), label, member.value.span);
                self.graph.nodes[node].principal = member.spelling().map(|it| readable(&it).into());
                (node, matches!(principal, Principal::Of(None)).then(|| unconfirmed(MISSING_OBJECT)))
            }
        };
        let to = self.target(&policy.target, policy.resource);
        let label = match &grant.condition {
            Some(condition) => format!("{} (if {})", grant.role, condition.title),
            None => grant.role.to_string(),
        };
        let is_uncertain = !self.cx.graph.is_certain(policy.resource);
        let verdict = (self.faults.of(&LinkId::Grant(at)).map(Fault::verdict))
            .or_else(|| {
                [member.value.span, policy.target.value.span]
                    .into_iter()
                    .find_map(|it| self.naming(policy.resource, it))
            })
            .or(doubt)
            .or_else(|| policy.target.is_dangling.then(|| unconfirmed(MISSING_OBJECT)))
            .or_else(|| is_uncertain.then(|| unconfirmed("an unknown variable decides whether it is made")));
        self.link((from, to), &label, verdict.unwrap_or(HOLDS), grant.role.span);
    }

    /// The node of the one Kubernetes account that `pods` can name, or else a node for the member itself.
    fn pods(&mut self, grant: &Grant, pods: &Pods) -> (usize, Option<Verdict>) {
        let graph = &self.cx.graph;
        let mut named = graph.named_by(pods, graph.owner(grant));
        if let (Some(only), None) = (named.next(), named.next()) {
            let node = self.kubernetes(only);
            let principal = &mut self.graph.nodes[node].principal;
            *principal =
                principal.take().or(Some(pods_spelling(pods)).filter(|_| pods.pool.known().is_some()));
            let is_certain = only.is_among(pods) == Answer::Yes;
            return (node, (!is_certain).then(|| unconfirmed(iamgate_model::Doubt::Namespace.to_string())));
        }
        let (spelling, span) = (pods_spelling(pods), grant.member.value.span);
        let (identity, label) = (Identity::Text(spelling.clone()), pods.to_string());
        let is_new =
            !self.nodes.contains_key(&(NodeKind::KubernetesAccount, Identity::Text(spelling.clone())));
        let node = self.node(NodeKind::KubernetesAccount, identity, label, span);
        let spelling = if pods.name.is_some() { spelling } else { grant.member.value.to_string() };
        self.graph.nodes[node].principal = Some(readable(&spelling).into());
        for copy in graph.named_by(pods, graph.owner(grant)).filter(|_| is_new) {
            let verdict = match copy.is_among(pods).and(graph.is_in_pool(copy, pods)) {
                Answer::Yes => HOLDS,
                _ => unconfirmed(
                    "the pool of its cluster is not known; `clusters` in the settings would decide it",
                ),
            };
            if self.cx.covers(self.cx.unit_of(copy.resource)) {
                let from = self.kubernetes(copy);
                self.link((from, node), "is", verdict, span);
            }
        }
        (node, None)
    }

    /// The verdict of a finding about what `resource` names at `span`.
    fn naming(&self, resource: ResourceId, span: Span) -> Option<Verdict> {
        self.faults.of(&LinkId::Naming(resource, span)).map(Fault::verdict)
    }

    fn end(&mut self, end: &End, fault: &Fault) -> usize {
        let graph = &self.cx.graph;
        match end {
            End::Resource(id) => match (graph.kubernetes_account(*id), graph.google_account(*id)) {
                (Some(account), _) if !account.of_operator => self.kubernetes(account),
                (_, Some(account)) => self.declared_account(account),
                _ if graph.workload(*id).is_some() => self.resource(NodeKind::Workload, *id),
                _ => self.resource(NodeKind::Resource, *id),
            },
            End::GoogleAccount(email, Some(from)) => self.google(email, *from),
            End::GoogleAccount(email, None) => self.account(email, Identity::Text(email.to_string())),
            End::Other(label) => {
                self.node(NodeKind::Resource, Identity::Text(label.clone()), label.clone(), fault.span)
            }
            End::KubernetesAccount(label) => self.node(
                NodeKind::KubernetesAccount,
                Identity::Text(label.clone()),
                label.clone(),
                fault.span,
            ),
        }
    }

    fn target(&mut self, target: &Target, from: ResourceId) -> usize {
        if let Some(email) = &target.account {
            return self.google(email, from);
        }
        let identity = target.key.map_or_else(|| Identity::Text(target.to_string()), Identity::Target);
        self.node(NodeKind::Resource, identity, target.to_string(), target.value.span)
    }

    fn resource(&mut self, kind: NodeKind, id: ResourceId) -> usize {
        let description = self.cx.graph.describe(id);
        self.node(kind, Identity::Resource(id), description.qualified(), description.name_span)
    }

    fn kubernetes(&mut self, account: &KubernetesAccount) -> usize {
        let (graph, id) = (&self.cx.graph, account.resource);
        let node = self.node(
            NodeKind::KubernetesAccount,
            Identity::Resource(id),
            account.to_string(),
            graph.describe(id).name_span,
        );
        let proven =
            self.cx.links.of(id).filter(|link| link.cause.is_none()).and(self.cx.binding_of(account));
        let pool = graph.pool_of(account).or_else(|| proven?.member.pods()?.pool.known());
        if let Some((pool, (namespace, name))) = pool.zip(account.namespace.known().zip(account.name.known()))
        {
            self.graph.nodes[node].principal = Some(format!("serviceAccount:{pool}[{namespace}/{name}]"));
        }
        node
    }

    /// The node of the account that `from` names by `email`.
    fn google(&mut self, email: &Email, from: ResourceId) -> usize {
        let declared = self.cx.graph.declared(email, from);
        match declared.filter(|it| !email.is_settled() || !self.disputed.contains(&it.resource)) {
            Some(declared) => self.called(declared, email),
            // The same symbol stands for different things in different units.
            None if !email.is_settled() => {
                self.account(email, Identity::Text(format!("{email} {}", self.cx.places.site(from).unit.0)))
            }
            None => self.account(email, Identity::Text(email.to_string())),
        }
    }

    /// The node of a declared account. If its own project is unknown, it shows the address that it is called by.
    fn called(&mut self, account: &GoogleAccount, email: &Email) -> usize {
        let node = self.declared_account(account);
        if email.is_settled() && !account.email.is_settled() && email.id.known() == account.email.id.known() {
            self.graph.nodes[node].label = email.to_string();
        }
        node
    }

    fn declared_account(&mut self, account: &GoogleAccount) -> usize {
        self.account(
            &account.email,
            account.email.known().map_or(Identity::Resource(account.resource), Identity::Text),
        )
    }

    fn account(&mut self, email: &Email, identity: Identity) -> usize {
        let node = self.node(NodeKind::GoogleAccount, identity, email.to_string(), email.id.span);
        let principal = email.project.is_stated().then(|| format!("serviceAccount:{email}"));
        self.graph.nodes[node].principal = principal.map(|it| readable(&it).into());
        node
    }

    fn node(&mut self, kind: NodeKind, identity: Identity, label: String, span: Span) -> usize {
        let cluster = match identity {
            Identity::Resource(id) if kind != NodeKind::GoogleAccount => self.cx.places.cluster_name(id),
            _ => None,
        };
        let is_only_named = kind != NodeKind::GoogleAccount && !matches!(identity, Identity::Resource(_));
        *self.nodes.entry((kind, identity)).or_insert_with(|| {
            let (label, cluster) = (readable(&label).into(), cluster.map(String::from));
            self.graph.nodes.push(AccessNode {
                kind,
                label,
                principal: None,
                cluster,
                location: self.cx.locate(span),
                is_only_named,
            });
            self.graph.nodes.len() - 1
        })
    }

    fn link(&mut self, (from, to): (usize, usize), label: &str, verdict: Verdict, span: Span) {
        let (state, reason, fault) =
            (verdict.state, verdict.reason, verdict.fault.map(|it| self.cx.locate(it)));
        let (label, location) = (readable(label).into(), self.cx.locate(span));
        self.graph.links.push(AccessLink {
            from,
            to,
            label,
            state,
            reason,
            location,
            fault,
            gates: Vec::new(),
        });
    }
}

const MISSING_OBJECT: &str = "it refers to an object that is not in the input";

fn dangling(email: &Email) -> Option<Verdict> {
    email.is_dangling.then(|| unconfirmed(MISSING_OBJECT))
}

fn pods_spelling(pods: &Pods) -> String {
    format!("serviceAccount:{}[{pods}]", pods.pool)
}

/// An account of unknown project is drawn as one with a known address only if no other address may name it too.
fn disputed(cx: &Examination<'_, '_>) -> FxHashSet<ResourceId> {
    let graph = &cx.graph;
    let asked = graph.kubernetes_accounts.iter().filter_map(|it| Some((it.email()?, it.resource)));
    let targets = graph.policies.iter().filter_map(|it| Some((it.target.account.as_ref()?, it.resource)));
    let members = graph.grants.iter().filter_map(|grant| match &grant.member.principal {
        Principal::Account(email) => Some((email, graph.owner(grant))),
        _ => None,
    });
    let (mut projects, mut disputed) = (FxHashMap::default(), FxHashSet::default());
    for (email, from) in asked.chain(targets).chain(members).filter(|(email, _)| email.is_settled()) {
        let Some(declared) = graph.declared(email, from).filter(|it| !it.email.is_settled()) else {
            continue;
        };
        if *projects.entry(declared.resource).or_insert(email.project.text()) != email.project.text() {
            disputed.insert(declared.resource);
        }
    }
    disputed
}
