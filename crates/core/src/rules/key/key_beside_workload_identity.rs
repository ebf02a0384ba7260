use iamgate_model::{Cause, Grant, Key, KeyRisk};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "key-beside-workload-identity",
    family: Family::Key,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("key_beside_workload_identity.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for key in &model.keys {
        let mut grants =
            model.policies_on(&key.account, key.resource).flat_map(|policy| model.grants_of(policy.resource));
        let Some(binding) = grants.find(|grant| is_working_binding(model, key, grant)) else { continue };
        out.report(
            key.resource,
            key.span,
            format!("{} gets a key although pods already act as it without one", key.account),
        )
        .label("the key is for this account")
        .related(model.owner(binding), binding.member.value.span, "which has a Workload Identity binding")
        .note(match key.risk {
            KeyRisk::Leaks => {
                "each creation of a key can leave valid, untracked keys behind, until the limit of ten"
            }
            _ => "a key is a credential that does not expire, and that anyone who copies it can use",
        })
        .help("remove the key and its Secret from the workload; client libraries then use Workload Identity");
    }
}

/// Whether `grant` lets pods act as the account of `key`, as far as the input shows.
fn is_working_binding(model: &Model<'_>, key: &Key, grant: &Grant) -> bool {
    let Some(pods) = grant.member.pods().filter(|_| grant.is_workload_identity()) else { return false };
    let mut admitted = model.named_by(pods, key.resource).peekable();
    if admitted.peek().is_some() {
        return admitted.any(|account| account.email().is_some_and(|email| email.is_likely(&key.account)));
    }
    // It admits an account that the input lacks, unless it was meant for one that is left without a binding.
    let mut links = model.asking_for(&key.account, key.resource).filter_map(|account| model.link_of(account));
    links.all(|link| matches!(link.cause, None | Some(Cause::Doubt(_))))
}
