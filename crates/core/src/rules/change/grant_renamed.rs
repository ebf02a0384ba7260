use iamgate_model::Grant;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rules::prelude::*;
use iamgate_semantic::change::Terms;

pub(super) const RULE: Rule = Rule {
    name: "grant-renamed",
    family: Family::Change,
    severity: Severity::Warning,
    needs: Needs::Base,
    doc: include_str!("grant_renamed.md"),
    check: Check::Change(check),
};

fn check<'a>(cx: &Manifests<'a>, diff: &Diff<'a>, out: &mut Findings<'_>) {
    let before = &diff.before;
    // A pruned object takes back all its grants, and a partial policy those that it drops.
    let may_revoke = |grant: &&Grant| {
        let Some(old) = before.as_object(before.graph.owner(grant)) else { return false };
        let is_pruned =
            diff.removal(old.id).is_some_and(|it| it.kept_by.is_none() && !super::is_abandoned_too_late(it));
        let is_edited =
            || diff.new_of(old.id).and_then(|new| diff.update(new)).is_some_and(|it| !it.is_refused());
        before.graph.policy(grant).authority.is_additive()
            && (is_pruned || (old.is("IAMPartialPolicy") && is_edited()))
    };
    let mut revoked = before.graph.grants.iter().filter(may_revoke).peekable();
    if revoked.peek().is_none() {
        return;
    }
    let present: Vec<_> =
        cx.graph.grants.iter().map(|it| (Terms::of(&cx.graph, it), cx.graph.owner(it))).collect();
    let kept: FxHashSet<_> = present.iter().map(|(terms, owner)| (terms, *owner)).collect();
    let by_scope: FxHashMap<_, _> = present
        .iter()
        .rev()
        .map(|(terms, owner)| ((terms, terms.scope(&cx.graph, *owner)), *owner))
        .collect();

    let mut reported = FxHashSet::default();
    for grant in revoked {
        let (old, terms) = (before.object(before.graph.owner(grant)), Terms::of(&before.graph, grant));
        if diff.new_of(old.id).is_some_and(|new| kept.contains(&(&terms, new))) {
            continue;
        }
        let successor = diff.removal(old.id).and_then(|removal| removal.successor).map(|new| new.id);
        let in_scope = || by_scope.get(&(&terms, terms.scope(&before.graph, old.id))).copied();
        let Some(new) = successor.filter(|&new| kept.contains(&(&terms, new))).or_else(in_scope) else {
            continue;
        };
        if reported.insert((old.id, new)) {
            let Terms { principal, role, on, .. } = &terms;
            out.report(new, cx.graph.describe(new).name_span, format!("{principal} loses {role} on {on} for a while"))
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
