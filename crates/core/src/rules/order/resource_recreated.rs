use iamgate_catalog::Controller;

use crate::rules::prelude::*;
use iamgate_semantic::order::argo;

pub(super) const RULE: Rule = Rule {
    name: "resource-recreated",
    family: Family::Order,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("resource_recreated.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in
        cx.objects.iter().filter(|object| object.abandoned().is_none() && !object.is(iamgate_semantic::KEY))
    {
        let Some(facts) = object.managed().filter(|_| cx.order.uses_hooks(object.unit)) else { continue };
        let Some(cause) = argo::recreation(object) else { continue };
        let note = match object.kind {
            "IAMServiceAccount" => {
                "the new account has a new unique id, so it loses its keys and the roles granted to the old one"
            }
            _ if facts.controller == Controller::Iam => "the access is revoked for a while on every sync",
            _ => "the Google resource is deleted each time, with whatever it holds",
        };
        out.report(
            object.id,
            cause.value.span,
            format!("{object} is deleted and created again on every sync"),
        )
        .note(note)
        .help(
            "order it with a sync wave instead, or give it `cnrm.cloud.google.com/deletion-policy: abandon`",
        );
    }
}
