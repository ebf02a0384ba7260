use iamgate_model::{Authority, Policy};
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

fn check(cx: &Context<'_>, out: &mut Findings) {
    // The policies that claim something for themselves: a whole policy, or one service's audit settings.
    let claim = |policy: &Policy| match policy.authority {
        Authority::Whole => Some(""),
        Authority::Audit => cx.object(policy.resource).node.str_at(&["spec", "service"]),
        Authority::Members => None,
    };
    let mut owners = FxHashMap::<(&str, &str), Vec<usize>>::default();
    for (at, policy) in cx.graph.policies.iter().enumerate() {
        if let Some(key) = policy.target.key.as_deref().zip(claim(policy)) {
            owners.entry(key).or_default().push(at);
        }
    }
    if owners.is_empty() {
        return;
    }
    let mut grants = vec![FxHashSet::default(); cx.graph.policies.len()];
    cx.graph.grants.iter().for_each(|grant| _ = grants[grant.policy].insert(super::signature(grant)));

    for (at, policy) in cx.graph.policies.iter().enumerate() {
        let Some(key) = policy.target.key.as_deref() else { continue };
        let claims = [Some(""), claim(policy).filter(|service| !service.is_empty())];
        let rivals = claims
            .into_iter()
            .flatten()
            .filter_map(|claim| owners.get(&(key, claim)))
            .flat_map(|all| all.iter().take(RIVALS));
        let mut rivals =
            rivals.filter(|&&other| other < at || cx.graph.policies[other].authority != policy.authority);
        let Some(&other) =
            rivals.find(|&&other| cx.places.coexist(cx.graph.policies[other].resource, policy.resource))
        else {
            continue;
        };

        let (object, owner) = (cx.object(policy.resource), cx.object(cx.graph.policies[other].resource));
        let agree = match policy.authority {
            Authority::Members => grants[at].is_subset(&grants[other]),
            Authority::Whole => grants[at] == grants[other],
            Authority::Audit => false,
        };
        let finding = out
            .report(
                object.id,
                policy.target.value.span,
                format!("{object} and {owner} both manage the policy of {}", policy.target),
            )
            .related(
                owner.id,
                owner.span_of("kind"),
                format!("{} removes whatever it does not list", owner.qualified()),
            )
            .help(if owner.is("IAMPolicy") {
                "make the IAMPolicy an IAMPartialPolicy, or keep everything in it"
            } else {
                "keep one IAMAuditConfig for each service"
            });
        match agree {
            true => finding
                .severity(Severity::Warning)
                .note("they agree today, but deleting or editing either revokes what the other grants"),
            false => finding.note(
                "both stay Ready while each undoes the other, so access comes and goes every few minutes",
            ),
        };
    }
}
