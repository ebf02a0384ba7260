use rustc_hash::FxHashMap;

use crate::rules::prelude::*;
use iamgate_semantic::inventory::Address;

pub(super) const RULE: Rule = Rule {
    name: "key-deleted-in-use",
    family: Family::Change,
    severity: Severity::Warning,
    needs: Needs::Base,
    doc: include_str!("key_deleted_in_use.md"),
    check: Check::Change(check),
};

fn check<'a>(cx: &Manifests<'a>, diff: &Diff<'a>, out: &mut Findings<'_>) {
    let mut keys = FxHashMap::default();
    for workload in &diff.before.graph.workloads {
        let held = workload.secrets.iter().filter_map(|used| Some((used.secret.text(), used.key?)));
        let deleted = held.filter(|(_, key)| {
            diff.before.as_object(*key).is_none() || diff.removal(*key).is_some_and(|it| it.kept_by.is_none())
        });
        keys.extend(
            deleted.filter_map(|(secret, key)| Some(((diff.new_of(workload.resource)?, secret), key))),
        );
    }
    for workload in &cx.graph.workloads {
        for used in workload.secrets.iter().filter(|used| used.key.is_none() && !used.optional) {
            let Some(key) = keys.remove(&(workload.resource, used.secret.text())) else { continue };
            let address =
                Address { group: "", kind: "Secret", namespace: &workload.namespace, name: &used.secret };
            if cx.find(workload.resource, address).is_some() || cx.may_hide(address) {
                continue;
            }
            let (user, old) = (cx.graph.describe(workload.resource), diff.before.graph.describe(key));
            out.report(workload.resource, used.secret.span, format!("this change deletes {old} and its Secret, which {user} still reads"))
                .related_old(key, old.name_span, "the key that is deleted")
                .note("running pods are refused by Google at once, and new ones do not start")
                .help("first move the workload to Workload Identity or to another key, and delete this one in a later change");
        }
    }
}
