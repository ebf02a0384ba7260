//! The access that a change gives and takes away.

use iamgate_model::{Authority, Grant, KubernetesAccount, Principal, ResourceId};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Diff;
use super::novelty::cancel;
use crate::context::Context;
use crate::{LinkState, Location, rules};

/// One role of one principal on one resource.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Access {
    pub principal: String,
    pub role: String,
    pub on: String,
    /// The title of its condition.
    pub condition: Option<String>,
    pub location: Location,
}

/// A workload that can act as a Google account.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Impersonation {
    /// Or the ServiceAccount, if the input has no workload that uses it.
    pub workload: String,
    pub account: String,
    /// The ServiceAccount or the key that it goes through.
    pub through: String,
    /// The input shows the binding, and not only the ServiceAccount's annotation.
    pub confirmed: bool,
    pub location: Location,
}

/// What a grant gives, in words that are the same in both revisions.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Terms {
    pub principal: String,
    pub role: String,
    pub on: String,
    condition: Option<(String, String)>,
    /// The words mean the same in every folder and overlay.
    pub is_settled: bool,
}

impl Terms {
    pub fn of(cx: &Context<'_>, grant: &Grant) -> Self {
        let target = &cx.graph.policy(grant).target;
        let (principal, is_known) = match &grant.member.principal {
            Principal::Account(email) => {
                let email = cx
                    .graph
                    .declared(email, cx.graph.owner(grant))
                    .filter(|_| email.known().is_none())
                    .map_or(email, |it| &it.email);
                (format!("serviceAccount:{email}"), email.known().is_some())
            }
            Principal::Of(Some(resource)) => (cx.object(*resource).qualified(), false),
            _ if !grant.member.value.is_stated() => ("an unknown member".into(), false),
            _ => (grant.member.value.to_string(), grant.member.value.known().is_some()),
        };
        let cloud_id = target.key.as_deref().filter(|key| key.starts_with(target.kind.as_str()));
        let on = match (&target.account, cloud_id) {
            (Some(account), _) => format!("IAMServiceAccount {account}"),
            (None, Some(id)) => id.into(),
            (None, None) => target.to_string(),
        };
        let condition =
            grant.condition.as_deref().map(|it| (it.title.to_string(), it.expression.text().trim().into()));
        Self {
            principal,
            role: grant.role.to_string(),
            on,
            condition,
            is_settled: is_known && cloud_id.is_some(),
        }
    }

    /// Within what the words have one meaning.
    pub fn scope<'a>(&self, cx: &Context<'a>, owner: ResourceId) -> &'a str {
        if self.is_settled { "" } else { &cx.input.manifests[owner.index()].context.folder }
    }
}

impl Diff<'_> {
    /// Whether the grants of `old` stay in Google Cloud, whatever the later revision says.
    fn keeps_grants(&self, old: ResourceId) -> bool {
        match self.new_of(old) {
            // A member object knows only its present spec, so it never takes back an earlier one.
            Some(new) => self.update(new).is_some_and(|update| {
                update.is_refused() || (update.old.is("IAMPolicyMember") && !update.recreates)
            }),
            None => self.removal(old).is_none_or(|removal| removal.kept_by.is_some()),
        }
    }

    fn takes_effect(&self, new: ResourceId) -> bool {
        self.update(new).is_none_or(|update| !update.is_refused())
    }
}

/// The roles that are gained, and those that are lost.
pub(super) fn roles<'a>(cx: &Context<'a>, diff: &Diff<'a>) -> [Vec<Access>; 2] {
    let held = |cx: &'_ Context<'a>, counts: &dyn Fn(ResourceId) -> bool| {
        let grants =
            cx.graph.grants.iter().filter(|grant| cx.graph.policy(grant).authority != Authority::Audit);
        let (grants, mut seen) = (grants.filter(|grant| counts(cx.graph.owner(grant))), FxHashSet::default());
        let entry = |grant: &Grant| {
            let terms = Terms::of(cx, grant);
            let scope = terms.scope(cx, cx.graph.owner(grant));
            seen.insert((terms.clone(), scope)).then_some((terms, scope, grant.role.span))
        };
        grants.filter_map(entry).collect::<Vec<_>>()
    };
    let (mut gained, mut lost) = (held(cx, &|new| diff.takes_effect(new)), held(&diff.before, &|_| true));
    let mut kept = held(&diff.before, &|old| diff.keeps_grants(old));
    cancel(&mut gained, &mut lost, |(terms, scope, _)| (terms.clone(), *scope));
    cancel(&mut gained, &mut lost, |(terms, ..)| terms.clone());
    cancel(&mut lost, &mut kept, |(terms, scope, _)| (terms.clone(), *scope));

    let access = |terms: Terms, location| {
        let Terms { principal, role, on, condition, .. } = terms;
        Access { principal, role, on, condition: condition.map(|(title, _)| title), location }
    };
    [
        gained.into_iter().map(|(terms, _, span)| access(terms, cx.locate(span))).collect(),
        lost.into_iter().map(|(terms, _, span)| access(terms, diff.base.locate(span))).collect(),
    ]
}

/// The workloads that can newly act as an account, and those that no longer can.
pub(super) fn impersonations<'a>(cx: &Context<'a>, diff: &Diff<'a>) -> [Vec<Impersonation>; 2] {
    let mut gained = acting(cx, &|new| diff.takes_effect(new), &|span| cx.locate(span));
    let mut lost = acting(&diff.before, &|_| true, &|span| diff.base.locate(span));
    let key = |(it, _): &(Impersonation, _)| (it.workload.clone(), it.account.clone(), it.through.clone());
    cancel(&mut gained, &mut lost, |it| (key(it), it.0.confirmed, it.0.location.file.clone()));
    cancel(&mut gained, &mut lost, |it| (key(it), it.0.confirmed));

    // A binding that appears or goes is one change, and one that goes from the files may stay in Google Cloud.
    let [in_gained, in_lost] = [&gained, &lost].map(|all| all.iter().map(key).collect::<FxHashSet<_>>());
    gained.retain(|it| it.0.confirmed || !in_lost.contains(&key(it)));
    lost.retain(|it| {
        !in_gained.contains(&key(it)) || it.1.is_some_and(|binding| !diff.keeps_grants(binding))
    });
    [gained, lost].map(|all| all.into_iter().map(|(it, _)| it).collect())
}

/// Each with the object that makes its binding.
fn acting(
    cx: &Context<'_>,
    counts: &dyn Fn(ResourceId) -> bool,
    locate: &dyn Fn(iamgate_syntax::Span) -> Location,
) -> Vec<(Impersonation, Option<ResourceId>)> {
    let graph = &cx.graph;
    let through = |account: &KubernetesAccount, workload: ResourceId| {
        let (annotation, email) = account.annotation.as_ref()?;
        let binding = graph.evident_binding(account).map(|grant| graph.owner(grant));
        if rules::link_state(cx, account) == LinkState::Broken {
            return None;
        }
        let binding = binding.filter(|&binding| counts(binding));
        let it = Impersonation {
            workload: cx.object(workload).qualified(),
            account: email.to_string(),
            through: format!("ServiceAccount {account}"),
            confirmed: binding.is_some(),
            location: locate(annotation.span),
        };
        Some((it, binding))
    };
    let (mut all, mut used) = (Vec::new(), FxHashSet::default());
    for workload in &graph.workloads {
        used.extend(workload.account);
        all.extend(workload.account.and_then(|id| through(graph.kubernetes_account(id)?, workload.resource)));
        let mut keys: Vec<_> =
            workload.secrets.iter().filter_map(|it| Some((it.key?, it.secret.span))).collect();
        keys.dedup_by_key(|(key, _)| *key);
        for (key, span) in keys {
            let Ok(at) = graph.keys.binary_search_by_key(&key, |key| key.resource) else { continue };
            let it = Impersonation {
                workload: cx.object(workload.resource).qualified(),
                account: graph.keys[at].account.to_string(),
                through: cx.object(key).to_string(),
                confirmed: true,
                location: locate(span),
            };
            all.push((it, None));
        }
    }
    let idle = graph.kubernetes_accounts.iter().filter(|account| !used.contains(&account.resource));
    all.extend(idle.filter_map(|account| through(account, account.resource)));
    all
}
