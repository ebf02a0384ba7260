//! The search from a permission on a resource back to everyone who can come by it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use iamgate_catalog::permissions::Permission;
use rustc_hash::{FxHashMap, FxHashSet};

use super::conditions::Request;
use super::network::{ActorId, ActorKind, Binding, Network};
use super::roles::{self, Holding};
use super::scopes::{SOME_FOLDER, ScopeId};
use crate::estate::DenyRule;
use crate::parts::Grant;
use crate::value::Answer;

const TOKEN: &str = "iam.serviceAccounts.getAccessToken";
const TO_BECOME: [&str; 4] =
    [TOKEN, "iam.serviceAccounts.signJwt", "iam.serviceAccounts.signBlob", "iam.serviceAccountKeys.create"];
const DELEGATE: &str = "iam.serviceAccounts.implicitDelegation";
const ATTACH: &str = "iam.serviceAccounts.actAs";
const RUN_PODS: &str = "container.pods.create";

/// How sure a path is: as sure as its weakest hop. The surest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Certainty {
    Certain,
    /// Certain, once someone on it has granted themselves a role.
    BySelfGrant,
    /// It rests on a condition, a default grant, or something that the input does not show.
    Conditional,
    /// It takes deploying something, which other controls may stop.
    Likely,
}

/// What is searched for: any of some permissions on any of some scopes.
pub struct Goal<'a> {
    pub permissions: Vec<Permission>,
    pub scopes: Vec<ScopeId>,
    /// Whether a grant of the permission itself counts. Those on the way to it all do.
    pub counts: &'a dyn Fn(&Grant) -> bool,
    /// In RFC 3339 and UTC. Without it, conditions on the time stay undecided.
    pub now: Option<&'a str>,
}

/// A set of permissions, of which any one will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Need {
    Asked,
    /// To get a token for an account, to sign as it, or to make a key for it.
    Become,
    Delegate,
    /// To run something as an account.
    Attach,
    RunPods,
    SetPolicy(Permission),
}

/// Who has `need` on `scope`, for the sake of a resource at or below it. What cannot change the answer is left out, so
/// that resources share the search of what lies above them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Holders {
    pub need: Need,
    pub scope: ScopeId,
    /// The resource, for conditions. It is left out for an account, whose name no condition sees.
    subject: Option<ScopeId>,
    /// Where the deny policies of the resource start.
    denying: Option<ScopeId>,
    /// For a self-grant: what is to be granted, and where the deny policies on that start.
    then: Option<(Need, ScopeId)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum State {
    Actor(ActorId),
    /// An account that has a token of the next one for whoever may delegate through it.
    Delegate(ActorId),
    Holders(Holders),
}

/// How a state follows from the one before it.
#[derive(Clone, Copy, Debug)]
pub(super) enum How {
    Start,
    /// From an actor to those who hold something on it.
    Open,
    Parent,
    /// The scope may be the same resource, or may lie above it.
    Alias,
    SelfGrant,
    /// `by_edit` tells that the actor can add the permission to the binding's custom role.
    Binding {
        at: usize,
        permission: Permission,
        doubt: Option<Doubt>,
        by_edit: bool,
    },
    Entrance(usize),
    /// It has the basic role that the actor before it stands for.
    BasicRole(usize),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Doubt {
    Role,
    Condition,
    Default,
    Unmade,
    Deny,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub state: State,
    pub certainty: Certainty,
    pub before: Option<usize>,
    pub how: How,
    length: u32,
}

/// An actor that has a path. It is a position among the search's steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reached(pub(super) usize);

/// Why one of an actor's grants is no path.
pub enum Miss<'g> {
    Denied(&'g DenyRule),
    ConditionFails,
    LacksPermission,
    Elsewhere,
}

pub struct Search<'n, 'g> {
    pub network: &'n Network<'g>,
    goal: Goal<'n>,
    pub(super) steps: Vec<Step>,
    queue: BinaryHeap<Reverse<(Certainty, u32, usize)>>,
    done: FxHashSet<State>,
    /// The steps of the actors, the surest and shortest first.
    reached: Vec<usize>,
    /// For a role and a need, the permissions that it has or may have.
    held: FxHashMap<(usize, Need), Vec<(Permission, Answer)>>,
}

fn named(names: &[&str]) -> Vec<Permission> {
    names.iter().filter_map(|name| Permission::named(name)).collect()
}

/// Every permission that can be a hop from one actor to another.
pub(super) fn ways_in() -> Vec<Permission> {
    let policies = [super::scopes::ACCOUNT, "Project", "Folder", "Organization"]
        .into_iter()
        .filter_map(roles::to_set_policy);
    named(&TO_BECOME).into_iter().chain(named(&[DELEGATE, ATTACH, RUN_PODS])).chain(policies).collect()
}

impl<'n, 'g> Search<'n, 'g> {
    pub fn run(network: &'n Network<'g>, goal: Goal<'n>) -> Self {
        let mut search = Self::new(network, goal);
        for scope in search.goal.scopes.clone() {
            search.push(
                State::Holders(search.holders(Need::Asked, scope)),
                Certainty::Certain,
                None,
                How::Start,
            );
        }
        search.finish()
    }

    /// Finds everyone who can act as `actor`.
    pub fn into_actor(network: &'n Network<'g>, actor: ActorId) -> Self {
        let mut search = Self::new(
            network,
            Goal { permissions: Vec::new(), scopes: Vec::new(), counts: &|_| true, now: None },
        );
        search.push(State::Actor(actor), Certainty::Certain, None, How::Start);
        search.finish()
    }

    fn new(network: &'n Network<'g>, goal: Goal<'n>) -> Self {
        let (steps, queue, done, reached, held) = Default::default();
        Self { network, goal, steps, queue, done, reached, held }
    }

    /// Each actor once, by its surest path. The surest come first.
    pub fn reached(&self) -> impl Iterator<Item = Reached> {
        self.reached.iter().map(|&at| Reached(at))
    }

    /// How much work it took.
    pub fn cost(&self) -> usize {
        self.steps.len()
    }

    /// Why `binding` does not give `permission` on `scope`, if it comes near to that.
    pub fn miss(&self, binding: &Binding<'_>, permission: Permission, scope: ScopeId) -> Option<Miss<'g>> {
        let network = self.network;
        match (
            network.upward(scope).any(|it| it == binding.scope),
            network.gives(binding, permission).is_possible(),
        ) {
            (true, true) => match network.denial(network.actor(binding.actor), permission, scope) {
                Some((Answer::Yes, rule)) => Some(Miss::Denied(rule)),
                _ => binding.grant?.condition.is_some().then_some(Miss::ConditionFails),
            },
            (true, false) => Some(Miss::LacksPermission),
            (false, true) => Some(Miss::Elsewhere),
            (false, false) => None,
        }
    }

    fn finish(mut self) -> Self {
        while let Some(Reverse((.., at))) = self.queue.pop() {
            let state = self.steps[at].state;
            if !self.done.insert(state) {
                continue;
            }
            match state {
                State::Actor(actor) => self.visit_actor(at, actor),
                State::Delegate(actor) => {
                    self.open(at, Need::Delegate, self.network.home_of(actor), Certainty::Certain)
                }
                State::Holders(holders) => self.visit_holders(at, holders),
            }
        }
        self
    }

    fn push(&mut self, state: State, certainty: Certainty, before: Option<usize>, how: How) {
        if self.done.contains(&state) {
            return;
        }
        let (above, length) =
            before.map_or((certainty, 0), |at| (self.steps[at].certainty, self.steps[at].length + 1));
        let certainty = certainty.max(above);
        self.queue.push(Reverse((certainty, length, self.steps.len())));
        self.steps.push(Step { state, certainty, before, how, length });
    }

    fn holders(&self, need: Need, scope: ScopeId) -> Holders {
        let (network, own) = (self.network, self.network.scope(scope));
        let subject = match need {
            Need::Attach => own.parent.map(|(project, _)| project),
            _ => (network.has_conditions && !own.is_account()).then_some(scope),
        };
        Holders { need, scope, subject, denying: network.denying(scope), then: None }
    }

    fn open(&mut self, at: usize, need: Need, scope: Option<ScopeId>, certainty: Certainty) {
        if let Some(scope) = scope {
            self.push(State::Holders(self.holders(need, scope)), certainty, Some(at), How::Open);
        }
    }

    fn visit_actor(&mut self, at: usize, id: ActorId) {
        let (network, actor) = (self.network, self.network.actor(id));
        self.reached.push(at);
        for (position, entrance) in actor.entrances.iter().enumerate() {
            let certainty =
                if entrance.doubt.is_some() { Certainty::Conditional } else { Certainty::Certain };
            self.push(State::Actor(entrance.from), certainty, Some(at), How::Entrance(position));
        }
        match (actor.kind, actor.scope) {
            (ActorKind::Account, _) => {
                self.open(at, Need::Become, actor.scope, Certainty::Certain);
                self.open(at, Need::Attach, actor.scope, Certainty::Likely);
            }
            (ActorKind::Pods, _) => self.open(at, Need::RunPods, actor.scope, Certainty::Likely),
            (ActorKind::Holders, Some(project)) => {
                let bindings = network.upward(project).flat_map(|scope| &network.scopes[scope].bindings);
                for &binding in bindings.filter(|&&it| network.bindings[it].role == actor.names[0]) {
                    self.push(
                        State::Actor(network.bindings[binding].actor),
                        Certainty::Certain,
                        Some(at),
                        How::BasicRole(binding),
                    );
                }
            }
            _ => {}
        }
    }

    fn visit_holders(&mut self, at: usize, holders: Holders) {
        let (network, scope) = (self.network, self.network.scope(holders.scope));
        scope.bindings.iter().for_each(|&binding| self.try_binding(at, holders, binding));
        let moved = |scope| State::Holders(Holders { scope, ..holders });
        if let Some((parent, _)) = scope.parent {
            self.push(moved(parent), Certainty::Certain, Some(at), How::Parent);
        }
        // A resource that only may be this one says nothing of what else may be.
        if !matches!(self.steps[at].how, How::Alias) {
            for alias in network.scopes.aliases(holders.scope) {
                self.push(moved(alias), Certainty::Conditional, Some(at), How::Alias);
            }
        }
        let can_grant = matches!(holders.need, Need::Asked | Need::Become) && holders.scope > SOME_FOLDER;
        if let Some(permission) = can_grant.then(|| roles::to_set_policy(&scope.kind)).flatten() {
            let then = holders.denying.map(|denying| (holders.need, denying));
            let granters = Holders { then, ..self.holders(Need::SetPolicy(permission), holders.scope) };
            self.push(State::Holders(granters), Certainty::BySelfGrant, Some(at), How::SelfGrant);
        }
    }

    fn permissions(&self, need: Need) -> Vec<Permission> {
        match need {
            Need::Asked => self.goal.permissions.clone(),
            Need::Become => named(&TO_BECOME),
            Need::Delegate => named(&[DELEGATE]),
            Need::Attach => named(&[ATTACH]),
            Need::RunPods => named(&[RUN_PODS]),
            Need::SetPolicy(permission) => vec![permission],
        }
    }

    fn try_binding(&mut self, at: usize, holders: Holders, position: usize) {
        let (network, binding) = (self.network, &self.network.bindings[position]);
        let is_final = matches!(self.origin(at), How::Start);
        if is_final && !binding.grant.is_none_or(self.goal.counts) {
            return;
        }
        let key = (binding.holding, holders.need);
        if !self.held.contains_key(&key) {
            let all = self.permissions(holders.need).into_iter().map(|it| (it, network.gives(binding, it)));
            self.held.insert(key, all.filter(|(_, answer)| answer.is_possible()).collect());
        }
        let mut best = None;
        for &(permission, answer) in &self.held[&key] {
            let Some(doubt) = self.doubt(binding, holders, permission, answer) else { continue };
            if doubt.is_none() || best.is_none() {
                best = Some((permission, doubt, false));
            }
            if doubt.is_none() {
                break;
            }
        }
        let by_edit = || {
            let permission = *self.permissions(holders.need).first()?;
            Some((permission, self.doubt(binding, holders, permission, Answer::Yes)?, true))
        };
        let Some((permission, doubt, by_edit)) =
            best.or_else(|| self.can_edit_role(binding).then(by_edit)?)
        else {
            return;
        };
        if holders.need == Need::Attach && !self.can_deploy(binding.actor, holders.subject) {
            return;
        }
        let certainty = match doubt {
            Some(_) => Certainty::Conditional,
            None if by_edit => Certainty::BySelfGrant,
            None => Certainty::Certain,
        };
        let how = How::Binding { at: position, permission, doubt, by_edit };
        self.push(State::Actor(binding.actor), certainty, Some(at), how);
        let passes_on = holders.need == Need::Delegate
            || (holders.need == Need::Become && Permission::named(TOKEN) == Some(permission));
        if passes_on && network.actor(binding.actor).kind == ActorKind::Account {
            self.push(State::Delegate(binding.actor), certainty, Some(at), how);
        }
    }

    /// How the search came to the scopes of which the step `at` is one.
    fn origin(&self, at: usize) -> How {
        let steps = std::iter::successors(Some(&self.steps[at]), |step| Some(&self.steps[step.before?]));
        steps.map(|step| step.how).find(|how| matches!(how, How::Start | How::Open)).unwrap_or(How::Start)
    }

    /// `None` if the binding does not give `permission` here after all.
    fn doubt(
        &self,
        binding: &Binding<'_>,
        holders: Holders,
        permission: Permission,
        in_role: Answer,
    ) -> Option<Option<Doubt>> {
        let (network, actor) = (self.network, self.network.actor(binding.actor));
        let denied = |permission, scope| {
            network.denial(actor, permission, scope).map_or(Answer::No, |(answer, _)| answer)
        };
        let denied_then = holders
            .then
            .and_then(|(need, scope)| self.permissions(need).into_iter().map(|it| denied(it, scope)).min());
        let denied =
            holders.denying.map(|scope| denied(permission, scope)).max(denied_then).unwrap_or(Answer::No);
        let met = binding.grant.and_then(|grant| grant.condition.as_ref()).map_or(Answer::Yes, |condition| {
            let subject =
                holders.subject.filter(|_| holders.need != Need::Attach).map(|it| network.scope(it));
            Request::new(subject, &permission.name(), self.goal.now).meets(&condition.expression)
        });
        let is_made = binding.grant.map(|grant| network.graph.is_certain(network.graph.owner(grant)));
        (denied != Answer::Yes && met.is_possible()).then_some(match is_made {
            _ if in_role == Answer::Unknown => Some(Doubt::Role),
            _ if met == Answer::Unknown => Some(Doubt::Condition),
            _ if denied == Answer::Unknown => Some(Doubt::Deny),
            None => Some(Doubt::Default),
            Some(is_made) => (!is_made).then_some(Doubt::Unmade),
        })
    }

    /// Whether `actor` itself has one of `permissions` on `scope`.
    fn has(&self, actor: ActorId, permissions: &[&str], scope: ScopeId) -> bool {
        let (network, permissions) = (self.network, named(permissions));
        let mut inherited =
            network.bindings_of(actor).filter(|it| network.upward(scope).any(|above| above == it.scope));
        inherited.any(|binding| permissions.iter().any(|&it| network.gives(binding, it) == Answer::Yes))
    }

    fn can_deploy(&self, actor: ActorId, project: Option<ScopeId>) -> bool {
        project.is_some_and(|it| {
            self.has(
                actor,
                &["compute.instances.create", "run.services.create", "cloudfunctions.functions.create"],
                it,
            )
        })
    }

    /// Whether the actor of `binding` can add permissions to its role.
    fn can_edit_role(&self, binding: &Binding<'_>) -> bool {
        let Holding::Custom { role, .. } = &self.network.roles.all[binding.holding] else { return false };
        let parent = role.name.known().and_then(|name| Some(name.split_once("/roles/")?.0.to_owned()));
        let home = self
            .network
            .upward(binding.scope)
            .find(|&it| Some(&self.network.scope(it).path) == parent.as_ref());
        home.is_some_and(|home| self.has(binding.actor, &["iam.roles.update"], home))
    }
}
