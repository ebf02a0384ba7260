use iamgate_model::{Authority, Grant};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::change::access::Terms;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "grant-renamed",
    family: Family::Change,
    severity: Severity::Warning,
    needs: Needs::Base,
    doc: include_str!("grant_renamed.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    let Some(diff) = &cx.change else { return };
    let before = &diff.before;
    // A pruned object takes back all its grants, and a partial policy those that it drops.
    let may_revoke = |grant: &&Grant| {
        let old = before.object(before.graph.owner(grant));
        let is_pruned =
            diff.removal(old.id).is_some_and(|it| it.kept_by.is_none() && !super::is_abandoned_too_late(it));
        let is_edited =
            || diff.new_of(old.id).and_then(|new| diff.update(new)).is_some_and(|it| !it.is_refused());
        before.graph.policy(grant).authority == Authority::Members
            && old.terraform.is_none()
            && (is_pruned || (old.is("IAMPartialPolicy") && is_edited()))
    };
    let mut revoked = before.graph.grants.iter().filter(may_revoke).peekable();
    if revoked.peek().is_none() {
        return;
    }
    let mut present = FxHashMap::<Terms, Vec<&Grant>>::default();
    cx.graph.grants.iter().for_each(|grant| present.entry(Terms::of(cx, grant)).or_default().push(grant));
    let kept: FxHashSet<_> = present
        .iter()
        .flat_map(|(terms, all)| all.iter().map(move |grant| (terms, cx.graph.owner(grant))))
        .collect();

    let mut reported = FxHashSet::default();
    for grant in revoked {
        let (old, terms) = (before.object(before.graph.owner(grant)), Terms::of(before, grant));
        if diff.new_of(old.id).is_some_and(|new| kept.contains(&(&terms, new))) {
            continue;
        }
        let successor = diff.removal(old.id).and_then(|removal| removal.successor).map(|new| new.id);
        let is_the_same = |other: &&&Grant| {
            let new = cx.graph.owner(other);
            successor == Some(new) || terms.scope(cx, new) == terms.scope(before, old.id)
        };
        let Some(other) = present.get(&terms).into_iter().flatten().find(is_the_same) else { continue };
        let new = cx.object(cx.graph.owner(other));
        if reported.insert((old.id, new.id)) {
            let Terms { principal, role, on, .. } = &terms;
            out.report(new.id, new.name.span, format!("{principal} loses {role} on {on} for a while"))
                .label("this grants it")
                .related_old(old.id, old.name.span, format!("but {old} takes it back"))
                .note("grants are not counted: the role is gone until the other object is next reconciled, which can take 15 minutes")
                .help(match diff.new_of(old.id) {
                    Some(_) => "leave the member where it is, or merge when a gap is harmless".into(),
                    None => format!("keep the old name, or {}", super::ABANDON_FIRST),
                });
        }
    }
}
