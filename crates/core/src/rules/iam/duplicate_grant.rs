use iamgate_model::{Claims, Grant, Principal, digest};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "duplicate-grant",
    family: Family::Iam,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("duplicate_grant.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    let crowded = model.grants.iter().filter(|grant| model.crowd(grant) > 1);
    let claims: Vec<_> =
        crowded.filter_map(|grant| Some((claim(model, grant)?, model.owner(grant), grant))).collect();
    let makers = Claims::new(model.places, claims.iter().copied());
    for (claim, owner, grant) in claims {
        let Some(first) = makers.beside(claim, owner).find(|other| model.owner(other) < owner) else {
            continue;
        };
        let (policy, other) = (model.policy(grant), model.owner(first));
        let message = format!("two objects grant {} to {} on {}", grant.role, grant.member, policy.target);
        out.report_grant(model, grant, grant.member.value.span, message)
            .involves(other)
            .related(
                other,
                first.member.value.span,
                format!("{} grants it too", model.describe(other).qualified()),
            )
            .note("grants are not counted: deleting either revokes the role until the other is next applied")
            .help(policy.idiom.to_remove_safely);
    }
}

/// A digest that is equal for two grants if removing either takes back both.
fn claim(model: &Model<'_>, grant: &Grant) -> Option<u64> {
    let policy = model.policy(grant);
    let is_taken_back =
        policy.authority.is_additive() && !policy.outlives_removal && model.is_certain(policy.resource);
    let target = policy
        .target
        .key
        .filter(|_| is_taken_back && grant.member.value.is_stated() && grant.role.is_stated())?;
    let is_settled = grant.role.known().is_some()
        && match &grant.member.principal {
            Principal::Account(email) => email.declared.is_some() || email.is_settled(),
            Principal::Of(resource) => resource.is_some(),
            _ => grant.member.value.known().is_some(),
        };
    // The same placeholder, or the same unresolved name, can stand for different things in different folders.
    let site = model.places.site(policy.resource);
    let scope = (!is_settled).then(|| (site.unit, &site.folder, model.describe(policy.resource).namespace));
    Some(digest((target, super::signature(grant), scope)))
}
