use crate::rules::prelude::*;
use iamgate_load::Orderer;
use iamgate_semantic::inventory::{CONTEXT, INSTALLATION};
use iamgate_semantic::order::{argo, depends_on};

pub(super) const RULE: Rule = Rule {
    name: "key-outlives-account",
    family: Family::Key,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("key_outlives_account.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for key in &cx.graph.keys {
        let Some(account) = key.account.declared.and_then(|id| cx.as_object(id)) else { continue };
        let (object, Some(abandon)) = (cx.object(key.resource), account.abandoned()) else { continue };
        let (uses_argo, uses_depends_on) =
            (cx.order.uses_argo(object.unit), cx.order.uses_depends_on(object.unit));
        let stages = argo::stage(object).zip(argo::stage(account));
        let pruned_last = argo::has_option(object, "PruneLast=true");
        let by_wave = uses_argo && argo::prunes_first(object, account);
        let by_layer =
            uses_depends_on && cx.order.depends_on.layer(object.id) > cx.order.depends_on.layer(account.id);
        if by_wave || by_layer || object.abandoned().is_some() {
            continue;
        }
        let finding = out
            .report(object.id, key.span, format!("deleting {object} together with its account can leave the key valid"))
            .label("nothing deletes the key before this account")
            .related(account.id, abandon.value.span, "and the account stays in Google Cloud")
            .note("once the account's object is gone, Config Connector releases the key's object without deleting the key");
        let item = depends_on::item_for(account).filter(|_| uses_depends_on);
        match (stages, item) {
            _ if object.unit != account.unit => finding.severity(Severity::Note).help("delete the key's unit first"),
            _ if pruned_last => finding.help("remove `PruneLast=true` from the key, and put it in a later wave than the account"),
            (Some((key, stage)), _) if uses_argo => {
                // The account moves, since a write to a key while it is being created loses the key.
                let wave = key.wave.saturating_sub(1).to_string();
                let edit = cx.annotate(account, argo::WAVE, &wave).filter(|_| key.phase == stage.phase);
                let finding = finding.help(format!("put the account in wave {wave}: Argo CD prunes later waves first"));
                if can_go_first(cx, account) { finding.safe_fix(edit) } else { finding.unsafe_fix(edit) }
            }
            (_, Some(item)) => finding
                .help(format!("add `{item}` to the key's `{}`", depends_on::ANNOTATION))
                .safe_fix(cx.annotate(object, depends_on::ANNOTATION, &item).filter(|_| object.annotation(depends_on::ANNOTATION).is_none())),
            _ if matches!(cx.order.stated(object.unit), Some(Orderer::Flux | Orderer::Kubectl)) => {
                finding.help("name the account by its email in `serviceAccountRef.external`, which needs no order")
            }
            _ => finding.help("order the key after the account, with a sync wave or `depends-on`, or name the account by `external`"),
        };
    }
}

/// Whether `account` has no wave of its own, and nothing in the files could make what it needs.
fn can_go_first(cx: &Manifests<'_>, account: &Object<'_>) -> bool {
    let set_up = ["Project", "Service", CONTEXT, INSTALLATION];
    !argo::is_placed(account) && set_up.iter().all(|kind| cx.of_kind(kind).next().is_none())
}
