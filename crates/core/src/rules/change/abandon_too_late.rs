use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "abandon-too-late",
    family: Family::Change,
    severity: Severity::Error,
    needs: Needs::Base,
    doc: include_str!("abandon_too_late.md"),
    check: Check::Change(check),
};

fn check<'a>(_: &Manifests<'a>, diff: &Diff<'a>, out: &mut Findings<'_>) {
    let renamed =
        diff.deletions().filter_map(|removal| Some((removal.old, removal.successor?, removal.is_handover())));
    for (old, new, is_handover) in
        renamed.chain(diff.replacements().map(|update| (update.old, update.new, false)))
    {
        let Some(abandon) = new.abandoned() else { continue };
        let is_grave = old.holds_data() || old.is("IAMServiceAccount") || old.is("IAMPolicy");
        out.report(
            new.id,
            abandon.value.span,
            format!("`abandon` comes too late to keep what {old} manages"),
        )
        .severity(if is_grave && !is_handover { Severity::Error } else { Severity::Warning })
        .label("only the new object has this")
        .related_old(old.id, old.name.span, "and the live one is deleted without it")
        .note("Config Connector goes by the annotation on the object that is being deleted")
        .help("merge the annotation by itself, let it sync, and make this change after that");
    }
}
