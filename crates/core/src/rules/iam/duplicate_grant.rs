use iamgate_model::{Authority, Grant, Principal};
use rustc_hash::FxHashMap;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "duplicate-grant",
    family: Family::Iam,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("duplicate_grant.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    let mut seen = FxHashMap::<_, Vec<&Grant>>::default();
    for grant in cx.graph.grants.iter().filter(|grant| cx.graph.crowd(grant) > 1) {
        let policy = cx.graph.policy(grant);
        let object = cx.object(policy.resource);
        let Some(target) = policy.target.key.as_deref().filter(|_| policy.authority == Authority::Members)
        else {
            continue;
        };
        if object.abandoned().is_some()
            || !object.is_certain()
            || !grant.member.value.is_stated()
            || !grant.role.is_stated()
        {
            continue;
        }
        // The same placeholder, or the same unresolved name, can stand for different things in different folders.
        let settled = grant.role.known().is_some()
            && match &grant.member.principal {
                Principal::Account(email) => email.declared.is_some() || email.known().is_some(),
                Principal::Of(resource) => resource.is_some(),
                _ => grant.member.value.known().is_some(),
            };
        let site = cx.places.site(object.id);
        let scope = (!settled).then(|| (site.unit, &*site.folder, object.namespace.text()));
        let earlier = seen.entry((target, super::signature(grant), scope)).or_default();
        if let Some(first) = earlier
            .iter()
            .rev()
            .take(RIVALS)
            .find(|other| cx.places.coexist(cx.graph.owner(other), object.id))
        {
            let other = cx.object(cx.graph.owner(first));
            out.report_grant(cx, grant, grant.member.value.span, format!("two objects grant {} to {} on {}", grant.role, grant.member, policy.target))
                .related(other.id, first.member.value.span, format!("{} grants it too", other.qualified()))
                .note("grants are not counted: deleting either revokes the role until the other is next applied")
                .help(match object.terraform {
                    Some(_) => "keep one, and drop the other with a `removed` block that has `destroy = false`",
                    None => "keep one; to remove the other safely, first give it `cnrm.cloud.google.com/deletion-policy: abandon`",
                });
        }
        earlier.push(grant);
    }
}
