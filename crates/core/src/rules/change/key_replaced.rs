use rustc_hash::FxHashMap;

use crate::rules::prelude::*;
use iamgate_semantic::KEY;

pub(super) const RULE: Rule = Rule {
    name: "key-replaced",
    family: Family::Change,
    severity: Severity::Warning,
    needs: Needs::Base,
    doc: include_str!("key_replaced.md"),
    check: Check::Change(check),
};

const HELP: &str = "to rotate, add the new key first, and remove the old one once nothing reads its Secret";

fn check<'a>(cx: &Manifests<'a>, diff: &Diff<'a>, out: &mut Findings<'_>) {
    let note = |old: &Object<'_>| match old.abandoned() {
        Some(_) => "the old key is abandoned, so it stays valid and counts toward the account's ten",
        None => "whoever holds the old key is refused, and each creation is another chance to leak one",
    };
    for update in diff.updates.iter().filter(|update| update.recreates && update.new.is(KEY)) {
        let span = update.breaches.iter().find_map(|breach| breach.new).unwrap_or(update.new.name.span);
        out.report(
            update.new.id,
            span,
            format!("this edit has {} deleted and created again, with a new key", update.new),
        )
        .note(note(update.old))
        .help(HELP);
    }

    let place = |cx: &Manifests<'_>, key: &iamgate_model::Key| {
        (key.account.id.to_string(), cx.unit_of(key.resource).path.clone())
    };
    let created = cx
        .graph
        .keys
        .iter()
        .filter(|key| diff.is_created(key.resource) && cx.as_object(key.resource).is_some());
    let created: FxHashMap<_, _> = created.map(|key| (place(cx, key), cx.object(key.resource))).collect();
    for key in &diff.before.graph.keys {
        let Some(removal) = diff.removal(key.resource).filter(|removal| removal.old.is(KEY)) else {
            continue;
        };
        let Some(new) = removal.successor.or_else(|| created.get(&place(&diff.before, key)).copied()) else {
            continue;
        };
        if removal.kept_by.is_none() || removal.old.abandoned().is_some() {
            out.report(
                new.id,
                new.name.span,
                format!("{new} replaces the key of {} with a new one", key.account),
            )
            .label("a new object makes a new key")
            .related_old(removal.old.id, removal.old.name.span, "and this one is pruned, with its Secret")
            .note(note(removal.old))
            .help(HELP);
        }
    }
}
