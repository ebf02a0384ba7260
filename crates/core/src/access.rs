//! Who can act as what, and holds which roles.

use std::collections::BTreeMap;

use iamgate_model::{Email, Principal, ResourceId};
use iamgate_syntax::Span;
use serde::Serialize;

use crate::context::Context;
use crate::{Host, Location, Settings, Source, Unchecked, analysis, rules};

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct AccessGraph {
    pub nodes: Vec<AccessNode>,
    pub links: Vec<AccessLink>,
    /// What could not be read, and so may be missing from the graph.
    pub gaps: Vec<Unchecked>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AccessNode {
    pub kind: NodeKind,
    pub label: String,
    /// Where it is declared, or first named.
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum NodeKind {
    Workload,
    KubernetesAccount,
    Key,
    GoogleAccount,
    /// Any other member: a user, a group, a domain, everyone.
    Principal,
    Resource,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AccessLink {
    /// Positions in [`AccessGraph::nodes`].
    pub from: usize,
    pub to: usize,
    /// "runs as", "acts as", "reads", "is a key of", or a role.
    pub label: String,
    pub state: LinkState,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum LinkState {
    Holds,
    /// The input does not show the binding.
    Unconfirmed,
    Broken,
}

pub fn access(sources: Vec<Source>, settings: &Settings, host: &dyn Host) -> AccessGraph {
    analysis::examine(&crate::load::load(sources, settings, host), settings, |cx| {
        let mut builder = Builder { cx, graph: AccessGraph::default(), known: BTreeMap::new() };
        builder.graph.gaps = cx.input.gaps();
        builder.identities();
        builder.grants();
        builder.graph
    })
}

struct Builder<'c, 'a> {
    cx: &'c Context<'a>,
    graph: AccessGraph,
    known: BTreeMap<(NodeKind, String), usize>,
}

impl Builder<'_, '_> {
    fn identities(&mut self) {
        let (cx, graph) = (self.cx, &self.cx.graph);
        for account in &graph.google_accounts {
            self.google(&account.email, account.resource);
        }
        for account in &graph.kubernetes_accounts {
            let Some((annotation, email)) = &account.annotation else { continue };
            let state = rules::link_state(cx, account);
            let ends = (self.kubernetes(account.resource), self.google(email, account.resource));
            self.link(ends, "acts as", state, annotation.span);
        }
        for key in &graph.keys {
            let ends = (self.object(NodeKind::Key, key.resource), self.google(&key.account, key.resource));
            self.link(ends, "is a key of", LinkState::Holds, key.span);
        }
        for workload in &graph.workloads {
            let account = workload.account.and_then(|account| graph.kubernetes_account(account));
            if let Some(account) = account.filter(|account| {
                account.annotation.is_some()
                    || graph.grants_to(account).any(|grant| grant.member.pods().is_some())
            }) {
                let ends =
                    (self.object(NodeKind::Workload, workload.resource), self.kubernetes(account.resource));
                let span = workload
                    .account_name
                    .as_ref()
                    .map_or(cx.object(workload.resource).name.span, |name| name.span);
                self.link(ends, "runs as", LinkState::Holds, span);
            }
            for (key, span) in workload.secrets.iter().filter_map(|used| Some((used.key?, used.secret.span)))
            {
                let ends =
                    (self.object(NodeKind::Workload, workload.resource), self.object(NodeKind::Key, key));
                self.link(ends, "reads", LinkState::Holds, span);
            }
        }
    }

    fn grants(&mut self) {
        let graph = &self.cx.graph;
        for grant in &graph.grants {
            let (policy, span) = (graph.policy(grant), grant.member.value.span);
            let named = grant.member.pods().and_then(|pods| {
                graph
                    .named_by(pods, policy.resource)
                    .max_by_key(|account| self.cx.places.closeness(policy.resource, account.resource))
            });
            // The binding of an annotated account is drawn as its "acts as".
            if named
                .and_then(|account| graph.evident_binding(account))
                .is_some_and(|binding| std::ptr::eq(binding, grant))
            {
                continue;
            }
            let from = match (&grant.member.principal, named) {
                (_, Some(account)) => self.kubernetes(account.resource),
                (Principal::Pods(pods), _) => {
                    self.node(NodeKind::KubernetesAccount, pods.to_string(), pods.to_string(), span)
                }
                (Principal::Account(email), _) => self.google(email, policy.resource),
                (Principal::Of(Some(resource)), _) => self.object(NodeKind::Principal, *resource),
                _ => self.node(NodeKind::Principal, grant.member.to_string(), grant.member.to_string(), span),
            };
            let target = &policy.target;
            let to = match &target.account {
                Some(email) => self.google(email, policy.resource),
                None => self.node(
                    NodeKind::Resource,
                    target.key.clone().unwrap_or_else(|| target.to_string()),
                    target.to_string(),
                    target.value.span,
                ),
            };
            let label = grant.condition.as_ref().map_or_else(
                || grant.role.to_string(),
                |condition| format!("{} (if {})", grant.role, condition.title),
            );
            let state = if matches!(grant.member.principal, Principal::Invalid(_)) {
                LinkState::Broken
            } else {
                LinkState::Holds
            };
            self.link((from, to), &label, state, grant.role.span);
        }
    }

    fn object(&mut self, kind: NodeKind, id: ResourceId) -> usize {
        let object = self.cx.object(id);
        self.node(kind, format!("#{}", id.0), object.qualified(), object.name.span)
    }

    fn kubernetes(&mut self, id: ResourceId) -> usize {
        let label = self.cx.graph.kubernetes_account(id).map_or_else(String::new, ToString::to_string);
        self.node(NodeKind::KubernetesAccount, format!("#{}", id.0), label, self.cx.object(id).name.span)
    }

    fn google(&mut self, email: &Email, from: ResourceId) -> usize {
        let declared = self.cx.graph.declared(email, from);
        let email = declared.map_or(email, |account| &account.email);
        let key = email
            .known()
            .or(declared.map(|account| format!("#{}", account.resource.0)))
            .unwrap_or_else(|| email.to_string());
        self.node(NodeKind::GoogleAccount, key, email.to_string(), email.id.span)
    }

    fn node(&mut self, kind: NodeKind, key: String, label: String, span: Span) -> usize {
        *self.known.entry((kind, key)).or_insert_with(|| {
            self.graph.nodes.push(AccessNode { kind, label, location: self.cx.locate(span) });
            self.graph.nodes.len() - 1
        })
    }

    fn link(&mut self, (from, to): (usize, usize), label: &str, state: LinkState, span: Span) {
        self.graph.links.push(AccessLink {
            from,
            to,
            label: label.into(),
            state,
            location: self.cx.locate(span),
        });
    }
}
