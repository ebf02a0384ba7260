//! Deny policies, which are checked before any grant.

use iamgate_catalog::permissions::{Permission, respelt};
use iamgate_syntax::words::matches_pattern;

use super::network::{Actor, ActorKind, Network};
use super::scopes::ScopeId;
use crate::estate::DenyRule;
use crate::value::{Answer, Value};

/// How a deny policy starts each kind of principal, and how a grant does.
const SPELLINGS: [(&str, &str); 3] = [
    ("principalSet://goog/group/", "group:"),
    ("principal://goog/subject/", "user:"),
    ("principal://iam.googleapis.com/projects/-/serviceAccounts/", "serviceAccount:"),
];

impl<'g> Network<'g> {
    /// The nearest scope at or above `scope` that has a deny policy.
    pub(super) fn denying(&self, scope: ScopeId) -> Option<ScopeId> {
        self.graph
            .deny_rules
            .first()
            .and_then(|_| self.scopes.upward(scope).find(|&it| !self.scopes[it].denies.is_empty()))
    }

    /// The rule that most surely denies `permission` to `actor` on `scope`, and whether it does.
    pub fn denial(
        &self,
        actor: &Actor,
        permission: Permission,
        scope: ScopeId,
    ) -> Option<(Answer, &'g DenyRule)> {
        let rules = self
            .scopes
            .upward(scope)
            .flat_map(|it| &self.scopes[it].denies)
            .map(|&at| &self.graph.deny_rules[at]);
        let name = permission.name();
        rules
            .map(|rule| (denies(rule, actor, &name), rule))
            .filter(|(answer, _)| answer.is_possible())
            .max_by_key(|(answer, _)| *answer)
    }
}

fn denies(rule: &DenyRule, actor: &Actor, permission: &str) -> Answer {
    let any = |values: &[Value], test: &dyn Fn(&str) -> Answer| {
        values.iter().map(|it| it.known().map_or(Answer::Unknown, test)).max().unwrap_or(Answer::No)
    };
    let of = Answer::from;
    let names_permission = |pattern: &str| of(matches_pattern(&respelt(pattern), permission));
    let is_actor = |written: &str| {
        let member =
            SPELLINGS.iter().find_map(|(start, own)| Some(format!("{own}{}", written.strip_prefix(start)?)));
        of(written == "principalSet://goog/public:all"
            || member.as_deref().unwrap_or(written).eq_ignore_ascii_case(&actor.label))
    };
    // An excepted set may have the actor in it, and an actor that is a set may have an excepted member.
    let is_set =
        !matches!(actor.kind, ActorKind::Account | ActorKind::Pods) && !actor.label.starts_with("user:");
    let is_excepted = |written: &str| {
        is_actor(written).max(if written.starts_with("principalSet:") || is_set {
            Answer::Unknown
        } else {
            Answer::No
        })
    };
    let spared = match any(&rule.excepted_principals, &is_excepted)
        .max(any(&rule.excepted_permissions, &names_permission))
    {
        Answer::Yes => return Answer::No,
        doubt => doubt == Answer::Unknown || rule.is_conditional,
    };
    let denied = any(&rule.principals, &is_actor).and(any(&rule.permissions, &names_permission));
    if spared { denied.and(Answer::Unknown) } else { denied }
}
