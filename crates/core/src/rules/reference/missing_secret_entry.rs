use iamgate_model::Value;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-secret-entry",
    family: Family::Reference,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("missing_secret_entry.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for reference in cx.references.all().iter().filter(|reference| reference.kind == Some("Secret")) {
        let (Some(secret), Some(wanted)) =
            (reference.only_target().map(|id| cx.object(id)), reference.node.get("key").map(Value::of))
        else {
            continue;
        };
        let entries = || {
            ["data", "stringData"]
                .into_iter()
                .flat_map(|field| secret.node.entries_at(&[field]))
                .map(|entry| entry.key.as_str())
        };
        // A Secret with no entries is filled in by something else.
        let settled = entries().next().is_some() && !entries().any(|key| key.contains(['$', '{']));
        if settled
            && wanted
                .written()
                .is_some_and(|wanted| !wanted.contains(['$', '{']) && entries().all(|key| key != wanted))
        {
            out.report(reference.from, wanted.span, format!("{secret} has no entry `{wanted}`"))
                .severity(if cx.places.same_unit(reference.from, secret.id) {
                    Severity::Error
                } else {
                    Severity::Warning
                })
                .related(secret.id, secret.name.span, format!("it has {}", list(entries().take(8), "and")))
                .note(format!("{} stays in `DependencyInvalid`", cx.object(reference.from)))
                .suggest(wanted.text(), closest(wanted.text(), entries()));
        }
    }
}
