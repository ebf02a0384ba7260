use rustc_hash::FxHashMap;

use crate::rules::prelude::*;
use iamgate_semantic::change::Terms;

pub(super) const RULE: Rule = Rule {
    name: "grant-left-behind",
    family: Family::Change,
    severity: Severity::Warning,
    needs: Needs::Base,
    doc: include_str!("grant_left_behind.md"),
    check: Check::Change(check),
};

fn check<'a>(cx: &Manifests<'a>, diff: &Diff<'a>, out: &mut Findings<'_>) {
    let mut admitted = diff
        .updates
        .iter()
        .filter(|it| it.new.is("IAMPolicyMember") && !it.is_refused() && !it.recreates)
        .peekable();
    if admitted.peek().is_none() {
        return;
    }
    let [earlier, later] = [&diff.before, cx].map(|cx| {
        cx.graph.grants.iter().map(|grant| (cx.graph.owner(grant), grant)).collect::<FxHashMap<_, _>>()
    });
    for update in admitted {
        let (old, new) = (update.old, update.new);
        let (Some(was), Some(is)) = (earlier.get(&old.id), later.get(&new.id)) else { continue };
        let (was, is) = (Terms::of(&diff.before.graph, was), Terms::of(&cx.graph, is));
        // An address that is not wholly known may be the same account, spelt another way.
        let names_another =
            was.principal != is.principal && [&was, &is].iter().all(|it| it.principal.contains('@'));
        let edited = ["condition", "member", "memberFrom"]
            .into_iter()
            .filter(|&it| it == "condition" || names_another);
        let mut edited = edited.filter(|field| old.spec(field).is_some() != new.spec(field).is_some());
        let Some(first) = edited.next() else { continue };
        let entry = [first].into_iter().chain(edited).find_map(|field| new.node.get("spec")?.entry(field));

        let Terms { principal, role, on, .. } = &was;
        let qualifier =
            if first == "condition" && old.spec(first).is_none() { ", with no condition" } else { "" };
        out.report(
            new.id,
            entry.map_or(new.name.span, |entry| entry.key_span),
            format!("{principal} keeps {role} on {on}{qualifier}"),
        )
        .values([&principal, &role, &on])
        .label("this makes a second grant")
        .related_old(old.id, old.name.span, "and nothing takes back the first")
        .note("from 1.136 the edit is admitted, and the controller knows only the new spec")
        .help("give the edited object a new name, so that pruning the old one revokes its grant");
    }
}
