use iamgate_semantic::add_ons::Login;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "ambient-credentials-forbidden",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("ambient_credentials_forbidden.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for client in cx.clients() {
        let Login::Forbidden { controller, remedy } = client.login else { continue };
        let (object, controller) = (cx.object(client.resource), cx.object(controller));
        out.report(
            object.id,
            client.span,
            format!("{object} has no key, and may not use the identity of {}", client.add_on),
        )
        .always_counts()
        .missing_link(object.id, "calls Google as", End::Resource(controller.id))
        .related(controller.id, controller.name.span, "the controller's arguments do not allow it")
        .note("challenges stay pending, and no certificate is issued")
        .help(remedy);
    }
}
