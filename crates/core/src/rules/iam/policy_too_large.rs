use iamgate_model::Authority;
use rustc_hash::FxHashMap;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "policy-too-large",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("policy_too_large.md"),
    check,
};

const MOST_MEMBERS: usize = 1500;
const MOST_GROUPS: usize = 250;

fn check(cx: &Context<'_>, out: &mut Findings) {
    #[derive(Default)]
    struct Tally<'a> {
        members: rustc_hash::FxHashSet<(&'a str, &'a str, Option<&'a str>)>,
        groups: rustc_hash::FxHashSet<&'a str>,
    }
    let mut tallies = FxHashMap::<_, Tally<'_>>::default();
    for grant in cx.graph.grants.iter().filter(|grant| cx.graph.crowd(grant) > MOST_GROUPS) {
        let policy = cx.graph.policy(grant);
        let Some(key) = policy.target.key.as_deref() else { continue };
        // Alternatives make the same grants, so each is counted once, and only within one unit.
        let tally = tallies.entry((cx.places.site(policy.resource).unit, key)).or_default();
        let member = grant.member.value.text();
        let new_member = tally.members.insert((
            grant.role.text(),
            member,
            grant.condition.as_ref().map(|condition| condition.expression.text()),
        ));
        let new_group = member.starts_with("group:") && tally.groups.insert(member);
        let passed = match (tally.members.len(), tally.groups.len()) {
            (members, _) if new_member && members == MOST_MEMBERS + 1 => format!("{MOST_MEMBERS} members"),
            (_, groups) if new_group && groups == MOST_GROUPS + 1 => format!("{MOST_GROUPS} groups"),
            _ => continue,
        };
        out.report(
            policy.resource,
            grant.member.value.span,
            format!("the policy of {} passes Google's limit of {passed}", policy.target),
        )
        .note("a member counts once for each role that it holds; grants past the limit are refused")
        .help("grant the roles to groups, or on narrower resources");
    }
    for policy in cx.graph.policies.iter().filter(|policy| policy.authority == Authority::Whole) {
        let bindings = cx.object(policy.resource).node.items_at(&["spec", "bindings"]);
        let is_empty = |binding: &&iamgate_syntax::Node| {
            binding.entry("members").is_none_or(|m| {
                !m.value.templated && (m.value.is_null() || (m.value.is_list() && m.value.items().is_empty()))
            })
        };
        for role in bindings.iter().filter(is_empty).filter_map(|binding| binding.get("role")) {
            out.report(policy.resource, role.span, "this binding has no members")
                .severity(Severity::Warning)
                .note("Google keeps no empty binding, so the policy never matches its spec")
                .help("remove the binding");
        }
    }
}
