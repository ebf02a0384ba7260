use crate::rules::prelude::*;
use iamgate_semantic::change::Removal;

pub(super) const RULE: Rule = Rule {
    name: "resource-deleted",
    family: Family::Change,
    severity: Severity::Error,
    needs: Needs::Base,
    doc: include_str!("resource_deleted.md"),
    check: Check::Change(check),
};

fn check<'a>(cx: &Manifests<'a>, diff: &Diff<'a>, out: &mut Findings<'_>) {
    for removal in diff.deletions().filter(|removal| !super::is_abandoned_too_late(removal)) {
        let (old, verb) = (removal.old, removal.verb());
        let (message, is_grave) = match old.kind {
            "IAMPolicy" => (format!("{verb} {old} empties the IAM policy of its target"), true),
            _ if old.holds_data() => {
                (format!("{verb} {old} deletes `{}` and its data", old.resource_id()), true)
            }
            "IAMServiceAccount" => continue,
            _ if removal.same_resource => {
                (format!("{verb} {old} deletes `{}`, which is still declared", old.resource_id()), false)
            }
            _ => continue,
        };
        super::report_removal(out, removal, message)
            .severity(if is_grave && removal.is_certain() { Severity::Error } else { Severity::Warning })
            .note(consequence(removal))
            .help(super::ABANDON_FIRST);
    }
    for update in
        diff.replacements().filter(|update| update.old.holds_data() && update.new.abandoned().is_none())
    {
        let new = update.new;
        out.report(
            new.id,
            new.name.span,
            format!("this edit has {new} deleted, with its data, and created again"),
        )
        .note("its annotations tell the deployer to force the change")
        .help("undo the edit, and remove the annotation that forces it");
    }
    namespaces(cx, diff, out);
}

fn consequence(removal: &Removal<'_>) -> &'static str {
    let is_set = |key| removal.old.annotation_text(key) == Some("true");
    match removal.old.kind {
        _ if removal.is_handover() => {
            "the old unit's deployer prunes it, unless the new one takes it over first"
        }
        "IAMPolicy" => "every grant on the target is removed, whoever made it",
        "StorageBucket" if !is_set("cnrm.cloud.google.com/force-destroy") => {
            "an empty bucket is deleted; otherwise the deletion hangs until the bucket is emptied"
        }
        _ if removal.same_resource => {
            "the prune deletes the Google resource, and the new object then makes an empty one"
        }
        _ => "when the deployer prunes the object, Config Connector deletes the Google resource",
    }
}

/// Deleting a Namespace deletes what is in it, though the files still declare that.
fn namespaces(cx: &Manifests<'_>, diff: &Diff<'_>, out: &mut Findings<'_>) {
    let mut reported = rustc_hash::FxHashSet::default();
    for old in diff.before.objects.iter().filter(|old| old.holds_data() && old.abandoned().is_none()) {
        let new = diff.new_of(old.id).map(|new| cx.object(new)).filter(|new| cx.namespace_of(new).is_none());
        let namespace = diff.before.namespace_of(old).and_then(|namespace| diff.removal(namespace.id));
        let (Some(new), Some(removal)) = (new, namespace.filter(|removal| removal.kept_by.is_none())) else {
            continue;
        };
        if reported.insert(removal.old.id) {
            super::report_removal(
                out,
                removal,
                format!("removing {} deletes {new} and its data", removal.old),
            )
            .related(new.id, new.name.span, "this is still in the namespace")
            .note("deleting a Namespace deletes every object in it, and so their Google resources")
            .help("keep the Namespace, or first tell the deployer not to prune it");
        }
    }
}
