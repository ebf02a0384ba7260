//! What an edit does to live objects. These rules need `--base`.

mod abandon_too_late;
mod account_deleted_in_use;
mod grant_left_behind;
mod grant_renamed;
mod immutable_annotation_changed;
mod immutable_field_changed;
mod key_deleted_in_use;
mod key_replaced;
mod resource_deleted;
mod settings_loosened;

use super::prelude::*;
use crate::report::Draft;
use iamgate_semantic::change::immutable::{Breach, Effect};
use iamgate_semantic::change::{Fate, Removal, Update};

pub(super) const RULES: &[Rule] = &[
    immutable_field_changed::RULE,
    immutable_annotation_changed::RULE,
    resource_deleted::RULE,
    account_deleted_in_use::RULE,
    abandon_too_late::RULE,
    grant_renamed::RULE,
    grant_left_behind::RULE,
    key_replaced::RULE,
    key_deleted_in_use::RULE,
    settings_loosened::RULE,
];

const ABANDON_FIRST: &str =
    "first merge `cnrm.cloud.google.com/deletion-policy: abandon` on the old object, and let it sync";

/// Starts a finding at the object that takes the place of a removed one, or else at that one.
fn report_removal<'f>(out: &'f mut Findings<'_>, removal: &Removal<'_>, message: String) -> &'f mut Draft {
    let old = removal.old;
    let label = match &removal.fate {
        Fate::DeletedWith(deployer) => format!("this object is deleted with {deployer}"),
        Fate::AwaitsPruning(deployer) => {
            format!("this object is deleted once {deployer} is synced with pruning")
        }
        _ => "this object is pruned".into(),
    };
    match removal.successor {
        Some(new) => out.report(new.id, new.name.span, message).label("a new object").related_old(
            old.id,
            old.name.span,
            "and this one is pruned",
        ),
        None => out.report_old(old.id, old.name.span, message).label(label),
    }
}

fn report_breach<'f>(out: &'f mut Findings<'_>, update: &Update<'_>, breach: &Breach) -> &'f mut Draft {
    let (new, name) = (update.new, &breach.name);
    let verb = match (breach.old, breach.new) {
        (None, _) => "be added to",
        (_, None) => "be removed from",
        _ => "change on",
    };
    let note = match breach.effect {
        Effect::RefusedByApiServer => {
            "the API server refuses the update, and the sync fails until it is undone"
        }
        Effect::RefusedByWebhook => {
            "Config Connector's webhook refuses the update, and the sync fails until it is undone"
        }
        Effect::RefusedUnlessStamped => {
            "Config Connector's webhook refuses the update, unless the live object already has this value"
        }
        Effect::Fails => {
            "the update is admitted, and then the controller is likely to fail or to leave the old resource behind"
        }
    };
    let finding = out
        .report(
            new.id,
            breach.new.unwrap_or(new.name.span),
            format!("`{name}` cannot {verb} the existing {new}"),
        )
        .severity(if breach.is_refused() { Severity::Error } else { Severity::Warning })
        .note(note);
    match breach.old {
        Some(span) => finding.related_old(update.old.id, span, "it was this"),
        None => finding,
    }
}

/// Whether the removed object's successor has the `abandon` that the removed one needed.
fn is_abandoned_too_late(removal: &Removal<'_>) -> bool {
    removal.successor.is_some_and(|new| new.abandoned().is_some())
}
