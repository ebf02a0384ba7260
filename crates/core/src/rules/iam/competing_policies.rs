use std::mem::discriminant;

use iamgate_model::{Authority, Claims, Condition, Grant, Policy, Value};
use rustc_hash::FxHashSet;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "competing-policies",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("competing_policies.md"),
    check: Check::Model(check),
};

/// The part of a target's policy that a resource keeps for itself.
#[derive(Clone, Copy, Hash)]
enum Claim<'a> {
    Whole,
    Audit(&'a str),
    Role(&'a str, Option<[&'a str; 3]>),
}

impl<'a> Claim<'a> {
    fn role(role: &'a Value, condition: Option<&'a Condition>) -> Self {
        Self::Role(role.text(), condition.map(Condition::key))
    }

    fn of(policy: &'a Policy) -> Option<Self> {
        match &policy.authority {
            Authority::Whole => Some(Self::Whole),
            Authority::Audit(service) => service.is_stated().then(|| Self::Audit(service.text())),
            Authority::Role(binding) => {
                binding.0.is_stated().then(|| Self::role(&binding.0, binding.1.as_ref()))
            }
            Authority::Members | Authority::Member | Authority::Acl => None,
        }
    }
}

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    let comparable = || {
        let of_iam = model.policies.iter().filter(|it| !matches!(it.authority, Authority::Acl));
        of_iam.filter(|it| it.target.key.is_some() && model.is_certain(it.resource))
    };
    let claims = comparable().filter_map(|it| Some(((it.target.key, Claim::of(it)?), it.resource, it)));
    let owners = Claims::new(model.places, claims);
    if owners.is_empty() {
        return;
    }
    for policy in comparable() {
        let id = policy.resource;
        let added = model.grants_of(id).iter().filter(|_| policy.authority.is_additive());
        let touched = added.map(|grant| Claim::role(&grant.role, grant.condition.as_deref()));
        let mut rivals =
            [Claim::Whole].into_iter().chain(Claim::of(policy)).chain(touched).flat_map(|claim| {
                let claim = (policy.target.key, claim);
                owners.beside(claim, id).chain(owners.in_other_clusters(claim, id))
            });
        // Of two that own alike, only the later is reported.
        let is_rival = |other: &&&Policy| other.resource < id || !own_alike(other, policy);
        if let Some(owner) = rivals.find(is_rival) {
            report(model, out, policy, owner);
        }
    }
}

fn own_alike(one: &Policy, other: &Policy) -> bool {
    discriminant(&one.authority) == discriminant(&other.authority)
}

fn report(model: &Model<'_>, out: &mut Findings<'_>, policy: &Policy, owner: &Policy) {
    let [this, other] = [policy, owner].map(|it| model.describe(it.resource));
    let (managed, help) = match Claim::of(owner) {
        Some(Claim::Role(role, _)) => (format!("{role} on"), owner.idiom.to_stop_competing),
        Some(Claim::Audit(_)) => {
            ("the policy of".into(), "keep the audit settings of each service in one place")
        }
        _ => ("the policy of".into(), owner.idiom.to_stop_competing),
    };
    let cluster = |it: &Policy| model.places.cluster_name(it.resource);
    let place = cluster(owner)
        .filter(|_| cluster(owner) != cluster(policy))
        .map(|name| format!(", in the cluster {name},"));
    let (severity, note) = judge(model, policy, owner);
    out.report(
        policy.resource,
        policy.target.value.span,
        format!("{this} and {other} both manage {managed} {}", policy.target),
    )
    .severity(severity)
    .values([other.to_string(), policy.target.to_string()])
    .involves(owner.resource)
    .related(
        owner.resource,
        other.kind_span,
        format!("{}{} removes whatever it does not list", other.qualified(), place.unwrap_or_default()),
    )
    .note(note)
    .help(help);
}

/// How grave it is that `owner` competes with `policy`, and what happens.
fn judge(model: &Model<'_>, policy: &Policy, owner: &Policy) -> (Severity, &'static str) {
    let [own, theirs] = [policy, owner].map(|it| model.grants_of(it.resource));
    let reconciled = [policy, owner].map(|it| it.idiom.is_reconciled);
    if agree(policy, own, owner, theirs) {
        let severity = if reconciled.contains(&true) { Severity::Warning } else { Severity::Note };
        return (severity, "they agree today, but deleting or editing either revokes what the other grants");
    }
    if reconciled == [true, true] {
        return (
            Severity::Error,
            "both stay Ready while each undoes the other, so access comes and goes every few minutes",
        );
    }
    // An unknown member may turn out to be one that the owner lists, and another root may never be applied.
    let is_sure = model.places.same_unit(policy.resource, owner.resource)
        && own.iter().chain(theirs).all(|grant| !grant.member.value.is_opaque());
    let severity = if is_sure { Severity::Error } else { Severity::Warning };
    (severity, "every apply succeeds while each undoes the other, so access comes and goes")
}

/// Whether `owner`, which grants `theirs`, leaves all of `own` in place, and the other way round.
fn agree(policy: &Policy, own: &[Grant], owner: &Policy, theirs: &[Grant]) -> bool {
    let [own, theirs] =
        [own, theirs].map(|grants| grants.iter().map(super::signature).collect::<FxHashSet<_>>());
    match (&policy.authority, &owner.authority) {
        (Authority::Audit(_), _) => false,
        _ if own_alike(policy, owner) => own == theirs,
        (_, Authority::Role(binding)) => {
            own.iter().all(|grant| grant.0 != binding.0.text() || theirs.contains(grant))
        }
        _ => own.is_subset(&theirs),
    }
}
