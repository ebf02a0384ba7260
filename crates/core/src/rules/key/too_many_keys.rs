use rustc_hash::{FxHashMap, FxHashSet};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "too-many-keys",
    family: Family::Key,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("too_many_keys.md"),
    check: Check::Model(check),
};

const LIMIT: usize = 10;

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    let mut keys = FxHashMap::<String, FxHashSet<_>>::default();
    for key in model.keys.iter().filter(|key| model.is_certain(key.resource)) {
        let site = model.places.site(key.resource);
        let declared =
            model.declared(&key.account, key.resource).map(|account| format!("#{}", account.resource.0));
        let account = key.account.known().or(declared).unwrap_or_else(|| {
            format!(
                "{} {} {:?} {}",
                site.unit.0,
                site.folder,
                model.describe(key.resource).namespace,
                key.account
            )
        });
        let counted = keys.entry(account).or_default();
        if counted.insert(site.first_copy) && counted.len() == LIMIT + 1 {
            out.report(key.resource, key.span, format!("{} is given more than {LIMIT} keys", key.account))
                .label("the eleventh")
                .note(
                    "Google allows ten for each account, leaked ones included; the rest stay `UpdateFailed`",
                )
                .help("give each consumer an account of its own, or use Workload Identity");
        }
    }
}
