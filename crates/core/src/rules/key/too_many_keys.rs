use rustc_hash::{FxHashMap, FxHashSet};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "too-many-keys",
    family: Family::Key,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("too_many_keys.md"),
    check,
};

const LIMIT: usize = 10;

fn check(cx: &Context<'_>, out: &mut Findings) {
    let mut keys = FxHashMap::<String, FxHashSet<_>>::default();
    for key in cx.graph.keys.iter().filter(|key| cx.object(key.resource).is_certain()) {
        let site = cx.places.site(key.resource);
        let declared =
            cx.graph.declared(&key.account, key.resource).map(|account| format!("#{}", account.resource.0));
        let account = key.account.known().or(declared).unwrap_or_else(|| {
            format!("{} {} {} {}", site.unit.0, site.folder, cx.object(key.resource).namespace, key.account)
        });
        let counted = keys.entry(account).or_default();
        if counted.insert(site.original) && counted.len() == LIMIT + 1 {
            out.report(key.resource, key.span, format!("{} is given more than {LIMIT} keys", key.account))
                .label("the eleventh")
                .note(
                    "Google allows ten for each account, leaked ones included; the rest stay `UpdateFailed`",
                )
                .help("give each consumer an account of its own, or use Workload Identity");
        }
    }
}
