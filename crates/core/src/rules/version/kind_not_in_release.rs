use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "kind-not-in-release",
    family: Family::Version,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("kind_not_in_release.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for (object, releases) in super::unserved(cx) {
        let Some(running) = object.release.installed else { continue };
        let (what, field) = match object.facts {
            Some(_) => (format!("{} `{}`", object.kind, object.version), "apiVersion"),
            None => (object.kind.to_owned(), "kind"),
        };
        let finding = out
            .report(
                object.id,
                object.span_of(field),
                super::not_in_release(&what, &releases, object.release.version, running),
            )
            .severity(super::severity(object, &releases))
            .note("the apply fails with `no matches for kind`");
        match object.facts {
            Some(facts) => finding.help(format!("use `{}`", facts.definition.api_version())),
            None => finding.help(format!("it is in {releases}")),
        };
    }
}
