use crate::rules::prelude::*;
use iamgate_semantic::KEY;

pub(super) const RULE: Rule = Rule {
    name: "key-abandoned",
    family: Family::Key,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("key_abandoned.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in cx.of_kind(KEY) {
        let Some(abandon) = object.abandoned() else { continue };
        out.report(
            object.id,
            abandon.value.span,
            format!("deleting {object} leaves its key valid and untracked"),
        )
        .note("a key cannot be adopted again, so each delete and re-create uses up one of the account's ten")
        .help("remove the annotation from the key");
    }
}
