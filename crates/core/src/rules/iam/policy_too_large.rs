use rustc_hash::FxHashMap;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "policy-too-large",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("policy_too_large.md"),
    check: Check::Model(check),
};

const MOST_MEMBERS: usize = 1500;
const MOST_GROUPS: usize = 250;

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    #[derive(Default)]
    struct Tally<'a> {
        members: rustc_hash::FxHashSet<(&'a str, &'a str, Option<&'a str>)>,
        groups: rustc_hash::FxHashSet<&'a str>,
    }
    let mut tallies = FxHashMap::<_, Tally<'_>>::default();
    for grant in model.grants.iter().filter(|grant| model.crowd(grant) > MOST_GROUPS) {
        let policy = model.policy(grant);
        let Some(key) = policy.target.key else { continue };
        // Alternatives make the same grants, so each is counted once, and only within one unit.
        let tally = tallies.entry((model.places.site(policy.resource).unit, key)).or_default();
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
    for policy in &model.policies {
        for &role in &policy.empty_bindings {
            out.report(policy.resource, role, "this binding has no members")
                .severity(Severity::Warning)
                .note("Google keeps no empty binding, so the policy never matches its spec")
                .help("remove the binding");
        }
    }
}
