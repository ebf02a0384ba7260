//! "Who can do this?" and "can they?", answered with a line for every hop.

mod asker;
mod names;
mod permissions;

use std::collections::BTreeSet;

use iamgate_catalog::permissions::Permission;
use iamgate_load::{Host, Source, Unchecked};
use iamgate_model::access::{self, Binding, Goal, Hop, Network, Reached, ScopeId, Search, fits};
use iamgate_model::placeholder::readable;
use iamgate_syntax::words;
use rustc_hash::FxHashMap;
use serde::Serialize;

pub use self::names::{Names, names};
pub use self::permissions::{Entitlement, describe_access, permissions, roles};
use crate::examination::{Examination, examine};
use crate::finding::Location;
use crate::request::Request;
use crate::typed_names;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Question {
    /// With none, it asks for everyone.
    pub who: Option<String>,
    pub permission: String,
    pub on: String,
    /// In RFC 3339 and UTC. Without it, conditions on the time stay undecided.
    pub now: Option<String>,
}

impl Question {
    pub fn who_can(permission: impl Into<String>, on: impl Into<String>) -> Self {
        Self { permission: permission.into(), on: on.into(), ..Self::default() }
    }

    pub fn can(who: impl Into<String>, permission: impl Into<String>, on: impl Into<String>) -> Self {
        Self { who: Some(who.into()), ..Self::who_can(permission, on) }
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Answer {
    pub who: Option<String>,
    pub permission: String,
    pub on: String,
    /// For everyone: one for each principal, the surest first. For one principal: its own, then each that it leads through.
    #[serde(skip)]
    pub paths: Vec<AccessPath>,
    /// If one principal has no path: the grant that comes nearest to one.
    pub nearest_miss: Option<AccessHop>,
    pub smallest_role: Option<String>,
    pub notices: Vec<String>,
    /// What could not be read, and so may hold more paths.
    pub gaps: Vec<Unchecked>,
}

impl Answer {
    /// `first`, and each path that continues it.
    pub fn onward<'a>(&'a self, first: &'a AccessPath) -> impl Iterator<Item = &'a AccessPath> {
        std::iter::successors(Some(first), |path| self.paths.get(path.next?))
    }
}

/// The start of one principal's surest path.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AccessPath {
    pub principal: String,
    /// That of the whole path.
    pub certainty: Certainty,
    pub hops: Vec<AccessHop>,
    /// The position among [`Answer::paths`] of the principal that the hops lead to. `None` if they lead to the resource.
    pub next: Option<usize>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AccessHop {
    pub text: String,
    pub location: Option<Location>,
}

/// How sure a path is: as sure as its weakest hop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Certainty {
    Certain,
    /// Certain, once someone on it has granted themselves a role.
    BySelfGrant,
    /// It rests on a condition, a default grant, or something that the input does not show.
    Conditional,
    /// It takes deploying something, which other controls may stop.
    Likely,
}

impl From<access::Certainty> for Certainty {
    fn from(certainty: access::Certainty) -> Self {
        [Self::Certain, Self::BySelfGrant, Self::Conditional, Self::Likely][certainty as usize]
    }
}

/// Answers `question` from `sources`. No path means that nothing in them grants it, and no more than that.
///
/// # Errors
/// A message with a suggestion, if the permission, the resource or the principal is not known.
pub fn ask(
    sources: Vec<Source>,
    question: &Question,
    request: &Request,
    host: &dyn Host,
) -> Result<Answer, String> {
    let permission = typed_names::permission(&question.permission)?;
    let name = permission.name();
    examine(&iamgate_load::load(sources, request, host), request, |cx| {
        request.ensure_cluster_exists(&cx.cluster_names())?;
        let mut network = cx.network();
        let scopes = typed_names::resource(&mut network, &question.on, &name)?;
        let (scope, on) = (network.scope(scopes[0]), readable(&network.scope(scopes[0]).path).into_owned());
        if !fits(&name, &scope.kind) {
            return Err(format!("`{name}` does not act on {on}, which is {}", words::article(&scope.kind)));
        }
        let goal = Goal {
            permissions: vec![permission],
            scopes: scopes.clone(),
            counts: &|_| true,
            now: question.now.as_deref(),
        };
        let search = Search::run(&network, goal);
        let is_shown = |it: &Reached| {
            request
                .covers(network.actor(search.actor(*it)).resource.and_then(|id| cx.places.cluster_name(id)))
        };
        let (paths, miss) = match &question.who {
            None => (paths(cx, &search, &Vec::from_iter(search.reached().filter(is_shown))), None),
            Some(who) => asker::answer(cx, &search, &is_shown, who, permission, scopes[0])?,
        };
        if paths.is_empty() && !network.may_have(scopes[0]) {
            return Err(format!("the input has no resource `{}`", question.on));
        }
        let notice = scope
            .span
            .is_none()
            .then(|| format!("the input does not name {on}, so its own policy is not known"));
        let is_yes = question.who.is_some() && !paths.is_empty();
        let further_in = (!is_yes).then(|| grants_further_in(&network, permission, &scopes)).flatten();
        Ok(Answer {
            who: question.who.clone(),
            smallest_role: permission
                .smallest_role()
                .filter(|_| paths.is_empty())
                .map(|role| format!("roles/{}", role.name)),
            permission: name.clone(),
            on,
            paths,
            nearest_miss: miss.map(|it| hop(cx, &it)),
            notices: notice.into_iter().chain(further_in).collect(),
            gaps: cx.input.gaps(),
        })
    })
}

/// A notice of the resources inside `scopes` whose own policies give `permission`. The answer leaves those out.
fn grants_further_in(network: &Network<'_>, permission: Permission, scopes: &[ScopeId]) -> Option<String> {
    const SHOWN: usize = 5;
    let is_further_in = |it: &&Binding<'_>| {
        it.grant.is_some()
            && network.upward(it.scope).skip(1).any(|above| scopes.contains(&above))
            && network.gives(it, permission).is_possible()
    };
    let inner = network.bindings.iter().filter(is_further_in);
    let paths = BTreeSet::from_iter(inner.map(|it| readable(&network.scope(it.scope).path).into_owned()));
    let shown = match paths.len() {
        0 => return None,
        1..=SHOWN => words::list(&paths, "and"),
        all => format!("{}, among {all}", words::list(paths.iter().take(SHOWN), "and")),
    };
    Some(format!("grants on single resources in it are left out: ask about {shown}"))
}

fn hop(cx: &Examination<'_, '_>, hop: &Hop<'_>) -> AccessHop {
    AccessHop { text: readable(&hop.text).into(), location: hop.span.map(|span| cx.locate(span)) }
}

/// A path for each of `listed`. The hops of an actor that is not among them go to the one before it.
fn paths(cx: &Examination<'_, '_>, search: &Search<'_, '_>, listed: &[Reached]) -> Vec<AccessPath> {
    let positions: FxHashMap<Reached, usize> = listed.iter().copied().zip(0..).collect();
    let path = |&reached: &Reached| {
        let unlisted = search.path(reached).skip(1).take_while(|it| !positions.contains_key(it));
        AccessPath {
            principal: readable(&search.network.actor(search.actor(reached)).label).into(),
            certainty: search.certainty(reached).into(),
            hops: [reached]
                .into_iter()
                .chain(unlisted)
                .flat_map(|it| search.hops(it))
                .map(|it| hop(cx, &it))
                .collect(),
            next: search.path(reached).skip(1).find_map(|it| positions.get(&it).copied()),
        }
    };
    listed.iter().map(path).collect()
}
