//! The paths that a search found, in words.

use iamgate_catalog::permissions::Permission;
use iamgate_syntax::Span;

use super::network::{ActorId, Binding};
use super::roles::Holding;
use super::scopes::{SOME_FOLDER, ScopeId};
use super::search::{Certainty, Doubt, Holders, How, Need, Reached, Search, State, Step};
use crate::parts::Grant;
use crate::places::ResourceId;

/// One link of a path.
#[derive(Clone, Debug)]
pub struct Hop<'g> {
    /// A sentence, whose subject is an actor or a resource.
    pub text: String,
    pub span: Option<Span>,
    /// The resource that makes the link, and its grant if the link is one.
    pub resource: Option<ResourceId>,
    pub grant: Option<&'g Grant>,
}

impl Hop<'_> {
    fn new(text: String, span: Option<Span>) -> Self {
        Self { text, span, resource: None, grant: None }
    }
}

impl<'g> Search<'_, 'g> {
    pub fn actor(&self, reached: Reached) -> ActorId {
        match self.steps[reached.0].state {
            State::Actor(actor) | State::Delegate(actor) => actor,
            State::Holders(_) => unreachable!("only an actor's step is handed out"),
        }
    }

    pub fn certainty(&self, reached: Reached) -> Certainty {
        self.steps[reached.0].certainty
    }

    /// The steps from the one before `at` to the start.
    fn before(&self, at: usize) -> impl Iterator<Item = (usize, &Step)> {
        std::iter::successors(self.steps[at].before, |&at| self.steps[at].before)
            .map(|at| (at, &self.steps[at]))
    }

    /// The next actor on the path, unless this one has what was asked for by itself.
    pub fn next(&self, reached: Reached) -> Option<Reached> {
        self.before(reached.0)
            .find(|(_, step)| !matches!(step.state, State::Holders(_)))
            .map(|(at, _)| Reached(at))
    }

    /// `reached`, and each actor after it on its path.
    pub fn path(&self, reached: Reached) -> impl Iterator<Item = Reached> {
        std::iter::successors(Some(reached), |&it| self.next(it))
    }

    /// For the last actor of a path: which of the goal's scopes it is about, and which permission unless it grants itself one.
    pub fn attains(&self, last: Reached) -> Option<(ScopeId, Option<Permission>)> {
        let State::Holders(start) = self.before(last.0).last()?.1.state else { return None };
        let is_granted = self.before(last.0).any(|(_, step)| matches!(step.how, How::SelfGrant));
        let permission = if let How::Binding { permission, .. } = self.steps[last.0].how {
            Some(permission)
        } else {
            None
        };
        Some((start.scope, permission.filter(|_| !is_granted)))
    }

    /// The hops from the actor of `reached` to the next actor, or to the resource.
    pub fn hops(&self, reached: Reached) -> Vec<Hop<'g>> {
        let (network, step) = (self.network, &self.steps[reached.0]);
        let (own, next) = (
            &network.actor(self.actor(reached)).label,
            self.next(reached).map(|it| network.actor(self.actor(it))),
        );
        match (step.how, next) {
            (How::Entrance(at), Some(next)) => {
                let entrance = &next.entrances[at];
                let doubt = entrance.doubt.map(|doubt| format!(", {doubt}")).unwrap_or_default();
                vec![Hop {
                    resource: entrance.resource,
                    ..Hop::new(format!("{own} {} {}{doubt}", entrance.verb, next.label), entrance.span)
                }]
            }
            (How::BasicRole(at), Some(next)) => {
                vec![self.granted(&network.bindings[at], &format!(", so it is among {}", next.label))]
            }
            (How::Binding { at, permission, doubt, by_edit }, _) => {
                self.by_binding(reached, &network.bindings[at], permission, doubt, by_edit)
            }
            _ => Vec::new(),
        }
    }

    /// `rest` ends the sentence.
    pub fn granted(&self, binding: &Binding<'g>, rest: &str) -> Hop<'g> {
        let (network, scope) = (self.network, self.network.scope(binding.scope));
        let role = if binding.role.is_empty() { "a role" } else { binding.role };
        Hop {
            text: format!(
                "{} has {role} on {}{rest}",
                network.actor(binding.actor).label,
                self.name(binding.scope)
            ),
            span: binding.grant.map(|grant| grant.role.span).or(scope.span),
            resource: binding.grant.map(|grant| network.graph.owner(grant)),
            grant: binding.grant,
        }
    }

    /// A resource that Google names goes by what declares it.
    fn name(&self, id: ScopeId) -> &str {
        let scope = self.network.scope(id);
        let is_nameless = scope.parts.last().is_none_or(|last| last.is_opaque());
        scope.labels.first().filter(|_| is_nameless).unwrap_or(&scope.path)
    }

    fn by_binding(
        &self,
        reached: Reached,
        binding: &Binding<'g>,
        permission: Permission,
        doubt: Option<Doubt>,
        by_edit: bool,
    ) -> Vec<Hop<'g>> {
        let holders =
            |step: &Step| if let State::Holders(holders) = step.state { Some(holders) } else { None };
        let steps =
            Vec::from_iter(self.before(reached.0).map_while(|(_, step)| Some((step.how, holders(step)?))));
        let (own, target) = (steps[0].1, self.name(steps[steps.len() - 1].1.scope));
        let mut rest = match (own.need, permission.name().rsplit('.').next()) {
            (Need::Asked, _) => String::new(),
            (Need::Become, Some("getAccessToken")) => format!(", so it can act as {target}"),
            (Need::Become, Some("create")) => format!(", so it can make a key for {target}"),
            (Need::Become, _) => format!(", so it can sign as {target}"),
            (Need::Delegate, _) => format!(", so it can delegate through {target}"),
            (Need::Attach, _) => format!(" and can deploy there, so it can run code as {target}"),
            (Need::RunPods, _) => {
                ", so it can start a pod as any ServiceAccount of that project's clusters".into()
            }
            (Need::SetPolicy(_), _) => ", so it can grant itself any role there".into(),
        };
        let title = || {
            binding.grant.and_then(|it| it.condition.as_ref()).map(|it| it.title.text()).unwrap_or_default()
        };
        rest += &match doubt {
            None => String::new(),
            Some(Doubt::Role) => format!(", if that role has {}", permission.name()),
            Some(Doubt::Condition) => format!(", if the condition `{}` holds", title()),
            Some(Doubt::Default) => ", by a default grant, unless that was removed".into(),
            Some(Doubt::Unmade) => ", if that grant is made".into(),
            Some(Doubt::Deny) => ", unless a deny policy applies".into(),
        };
        let mut hops = vec![self.granted(binding, &rest)];
        if let Holding::Custom { role, .. } = &self.network.roles.all[binding.holding] {
            let listed =
                role.permissions.iter().find(|it| it.known().and_then(Permission::named) == Some(permission));
            let text = if by_edit {
                format!("it can edit {}, and add {}", binding.role, permission.name())
            } else {
                format!("{} has {}", binding.role, permission.name())
            };
            let hop = Hop {
                resource: Some(role.resource),
                ..Hop::new(text, Some(listed.unwrap_or(&role.name.id).span))
            };
            hops.extend((by_edit || listed.is_some()).then_some(hop));
        }
        hops.extend(self.descent(&steps));
        hops
    }

    /// The hops from the scope of a binding down to the resource. `steps` are in that order.
    fn descent(&self, steps: &[(How, Holders)]) -> Vec<Hop<'g>> {
        let (mut hops, mut above) = (Vec::new(), steps[0].1.scope);
        for pair in steps.windows(2) {
            let (how, below) = (pair[0].0, pair[1].1.scope);
            if below <= SOME_FOLDER || below == above {
                continue;
            }
            let (scope, names) = (self.network.scope(below), (self.name(below), self.name(above)));
            let text = match how {
                How::Alias => format!("{} may be {}", names.1, names.0),
                _ if pair[0].1.scope <= SOME_FOLDER => format!("{} may lie in {}", names.0, names.1),
                _ => format!("{} lies in {}", names.0, names.1),
            };
            hops.push(Hop::new(
                text,
                scope.parent.and_then(|(_, span)| span).or(scope.span).or(self.network.scope(above).span),
            ));
            above = below;
        }
        hops
    }
}
