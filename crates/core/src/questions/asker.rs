//! The answer for one principal.

use iamgate_catalog::permissions::Permission;
use iamgate_model::access::{Actor, ActorId, ActorKind, Binding, Hop, Miss, Reached, ScopeId, Search};
use iamgate_model::placeholder::{filled, readable};
use iamgate_model::{Member, Principal, Value};
use iamgate_syntax::{Span, words};

use super::{AccessHop, AccessPath, Certainty};
use crate::examination::Examination;
use crate::typed_names::suggestion;

/// How many other principals are tried for the nearest miss.
const MOST_SEARCHES: usize = 8;

/// The path of `who` and each principal on it, or else the grant that comes nearest to one.
pub(super) fn answer<'g>(
    cx: &Examination<'_, '_>,
    search: &Search<'_, 'g>,
    is_shown: &dyn Fn(&Reached) -> bool,
    who: &str,
    permission: Permission,
    scope: ScopeId,
) -> Result<(Vec<AccessPath>, Option<Hop<'g>>), String> {
    let network = search.network;
    // Google has two spellings for a Kubernetes account, and actors have one.
    let respelt = Member::parse(Value::derived(who, Span::default()))
        .pods()
        .map(|pods| format!("serviceAccount:{}[{pods}]", pods.pool));
    let who = respelt.as_deref().unwrap_or(who);
    let is_named = |actor: &Actor| actor.spellings().any(|name| readable(name).eq_ignore_ascii_case(who));
    let named = Vec::from_iter(network.actors().filter(|&it| is_named(network.actor(it))));
    let known = || network.actors().flat_map(|it| network.actor(it).spellings());
    let unknown = || {
        format!(
            "the input does not name `{who}`{}",
            suggestion(words::closest(who, known()).map(readable).as_deref())
        )
    };
    if named.is_empty() && words::closest(who, known()).is_some() {
        return Err(unknown());
    }
    let stranger = Actor::member(who);
    let own = named.first().map(|&it| network.actor(it)).or(stranger.as_ref()).ok_or_else(unknown)?;
    let is_denied = matches!(network.denial(own, permission, scope), Some((iamgate_model::Answer::Yes, _)));
    let through = |it: Reached| match network.actor(search.actor(it)) {
        actor if is_named(actor) => Some((search.certainty(it).into(), it, None)),
        _ if is_denied && search.next(it).is_none() => None,
        set => {
            membership(own, set).map(|(least, verb)| (least.max(search.certainty(it).into()), it, Some(verb)))
        }
    };
    let Some((certainty, reached, verb)) =
        search.reached().filter(is_shown).filter_map(through).min_by_key(|it| it.0)
    else {
        return if named.is_empty() {
            Err(unknown())
        } else {
            Ok((Vec::new(), nearest_miss(search, &named, permission, scope)))
        };
    };
    let mut paths = super::paths(cx, search, &Vec::from_iter(search.path(reached)));
    if let Some(verb) = verb {
        let span = network.actor(search.actor(reached)).span;
        let hop = AccessHop {
            text: format!("{} {verb} {}", readable(&own.label), paths[0].principal),
            location: span.map(|it| cx.locate(it)),
        };
        paths.iter_mut().filter_map(|it| it.next.as_mut()).for_each(|next| *next += 1);
        paths.insert(
            0,
            AccessPath { principal: readable(&own.label).into(), certainty, hops: vec![hop], next: Some(1) },
        );
    }
    Ok((paths, None))
}

/// How sure it is that `set` stands for `own` too, and the words for that.
fn membership(own: &Actor, set: &Actor) -> Option<(Certainty, &'static str)> {
    let member = Member::parse(Value::derived(own.label.as_str(), Span::default()));
    let is_among = match (&member.principal, set.label.as_str()) {
        (_, "allUsers") => true,
        (Principal::Account(_) | Principal::People(_), "allAuthenticatedUsers") => true,
        (Principal::People(email), label) => label.strip_prefix("domain:") == Some(email.project.text()),
        (Principal::Pods(pods), label) => {
            label == format!("serviceAccount:{}[{}/*]", pods.pool, pods.namespace)
        }
        _ => false,
    };
    let may_be = || set.label.contains("${") && words::matches_pattern(&filled(&set.label, "*"), &own.label);
    let is_member = !matches!(
        own.kind,
        ActorKind::Workload | ActorKind::KubernetesAccount | ActorKind::Key | ActorKind::Issuer
    );
    is_among
        .then_some((Certainty::Certain, "is among"))
        .or_else(|| (is_member && may_be()).then_some((Certainty::Conditional, "may be")))
}

/// Among the grants of `actors`, and of whatever they are or can act as.
fn nearest_miss<'g>(
    search: &Search<'_, 'g>,
    actors: &[ActorId],
    permission: Permission,
    scope: ScopeId,
) -> Option<Hop<'g>> {
    let network = search.network;
    let can_become = |other: ActorId| {
        let back = Search::into_actor(network, other);
        back.reached().any(|it| actors.contains(&back.actor(it)))
    };
    let bindings =
        network.onward(actors.iter().copied()).into_iter().flat_map(|actor| network.bindings_of(actor));
    let misses = bindings.filter_map(|binding| Some((search.miss(binding, permission, scope)?, binding)));
    let worded = misses.map(|(miss, binding)| match miss {
        Miss::Denied(rule) => {
            (0, format!(", but {} denies it", network.graph.describe(rule.resource)), binding)
        }
        Miss::ConditionFails => (1, ", under a condition that does not hold".into(), binding),
        Miss::LacksPermission => (2, format!(", but that role lacks {}", permission.name()), binding),
        Miss::Elsewhere => (3, ", which is another resource".into(), binding),
    });
    let mut worded = Vec::from_iter(worded);
    worded.sort_by_key(|(rank, ..)| *rank);
    // `onward` errs on the side of more, so each of the others is confirmed by a search.
    let mut searches = 0..MOST_SEARCHES;
    let is_theirs = |(.., binding): &(_, _, &Binding<'_>)| {
        actors.contains(&binding.actor) || (searches.next().is_some() && can_become(binding.actor))
    };
    worded.into_iter().find(is_theirs).map(|(_, why, binding)| search.granted(binding, &why))
}
