use iamgate_model::{Authority, Condition, Policy, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "competing-policies",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("competing_policies.md"),
    check,
};

/// The part of a target's policy that a resource keeps for itself.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Claim<'a> {
    Whole,
    Audit(&'a str),
    Role(String, Option<[String; 3]>),
}

impl<'a> Claim<'a> {
    fn role(role: &Value, condition: Option<&Condition>) -> Self {
        Self::Role(role.to_string(), condition.map(|condition| condition.key().map(String::from)))
    }

    fn of(cx: &Context<'a>, policy: &Policy) -> Option<Self> {
        let object = cx.object(policy.resource);
        match policy.authority {
            Authority::Whole => Some(Self::Whole),
            Authority::Audit => object.node.str_at(&["spec", "service"]).map(Self::Audit),
            Authority::Role => {
                let arguments = &object.terraform?.arguments;
                let role = Some(arguments.get("role")?.value()).filter(Value::is_stated)?;
                Some(Self::role(&role, crate::graph::condition(arguments).as_deref()))
            }
            Authority::Members => None,
        }
    }
}

fn check(cx: &Context<'_>, out: &mut Findings) {
    let policies = &cx.graph.policies;
    let comparable =
        || policies.iter().enumerate().filter(|(_, policy)| cx.object(policy.resource).is_certain());
    let mut owners = FxHashMap::<(&str, Claim<'_>), Vec<usize>>::default();
    for (at, policy) in comparable() {
        if let Some(key) = policy.target.key.as_deref().zip(Claim::of(cx, policy)) {
            owners.entry(key).or_default().push(at);
        }
    }
    if owners.is_empty() {
        return;
    }
    let mut grants = vec![Vec::new(); policies.len()];
    cx.graph.grants.iter().for_each(|grant| grants[grant.policy].push(grant));
    let signatures: Vec<FxHashSet<_>> =
        grants.iter().map(|own| own.iter().map(|grant| super::signature(grant)).collect()).collect();

    for (at, policy) in comparable() {
        let Some(key) = policy.target.key.as_deref() else { continue };
        let added = grants[at].iter().filter(|_| policy.authority == Authority::Members);
        let touched = added.map(|grant| Claim::role(&grant.role, grant.condition.as_deref()));
        let claims = [Claim::Whole].into_iter().chain(Claim::of(cx, policy)).chain(touched);
        let mut rivals =
            claims.filter_map(|claim| owners.get(&(key, claim))).flat_map(|all| all.iter().take(RIVALS));
        let is_rival = |&&other: &&usize| {
            (other < at || policies[other].authority != policy.authority)
                && cx.places.coexist(policies[other].resource, policy.resource)
        };
        let Some(&other) = rivals.find(is_rival) else { continue };
        let (object, owner) = (cx.object(policy.resource), cx.object(policies[other].resource));
        let (own, theirs) = (&signatures[at], &signatures[other]);
        let agree = match (policy.authority, policies[other].authority) {
            (Authority::Audit, _) => false,
            (one, another) if one == another => own == theirs,
            (_, Authority::Role) => own.iter().all(|grant| {
                theirs.contains(grant) || theirs.iter().all(|kept| kept.0 != grant.0) && !theirs.is_empty()
            }),
            _ => own.is_subset(theirs),
        };
        let (managed, help) = match (Claim::of(cx, &policies[other]), owner.terraform) {
            (Some(Claim::Role(role, _)), _) => (
                format!("{role} on"),
                "use `_iam_member` resources only, or list every member in one binding",
            ),
            (Some(Claim::Whole), Some(_)) => {
                ("the policy of".into(), "use `_iam_member` resources only, or keep everything in the policy")
            }
            (Some(Claim::Whole), None) => {
                ("the policy of".into(), "make the IAMPolicy an IAMPartialPolicy, or keep everything in it")
            }
            _ => ("the policy of".into(), "keep one IAMAuditConfig for each service"),
        };
        let finding = out
            .report(
                object.id,
                policy.target.value.span,
                format!("{object} and {owner} both manage {managed} {}", policy.target),
            )
            .values([owner.to_string(), policy.target.to_string()])
            .related(
                owner.id,
                owner.span_of("kind"),
                format!("{} removes whatever it does not list", owner.qualified()),
            )
            .help(help);
        let has_terraform = object.terraform.or(owner.terraform).is_some();
        // An unknown member may turn out to be one that the owner lists, and another root may never be applied.
        let is_sure = object.unit == owner.unit
            && grants[at].iter().chain(&grants[other]).all(|grant| !grant.member.value.is_opaque());
        match (agree, has_terraform) {
            (true, _) => finding
                .severity(if has_terraform { Severity::Note } else { Severity::Warning })
                .note("they agree today, but deleting or editing either revokes what the other grants"),
            (false, true) => finding
                .severity(if is_sure { Severity::Error } else { Severity::Warning })
                .note("every apply succeeds while each undoes the other, so access comes and goes"),
            (false, false) => finding.note(
                "both stay Ready while each undoes the other, so access comes and goes every few minutes",
            ),
        };
    }
}
