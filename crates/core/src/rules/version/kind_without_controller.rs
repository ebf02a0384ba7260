use iamgate_catalog::Controller;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "kind-without-controller",
    family: Family::Version,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("kind_without_controller.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in cx.objects.iter().filter(|object| object.controller() == Some(Controller::None)) {
        out.report(
            object.id,
            object.span_of("kind"),
            format!("Config Connector has a CRD for {} but no controller", object.kind),
        )
        .severity(if object.release.is_ahead() { Severity::Note } else { Severity::Warning })
        .note("the object is admitted and never gets a status; nothing is created")
        .help("manage this resource by other means");
    }
}
