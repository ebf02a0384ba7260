use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "key-beside-workload-identity",
    family: Family::Key,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("key_beside_workload_identity.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for key in &cx.graph.keys {
        // A binding works unless the ServiceAccount that it admits is here and asks for something else.
        let works = |grant: &&iamgate_model::Grant| {
            let Some(pods) = grant.member.pods().filter(|_| grant.is_workload_identity()) else {
                return false;
            };
            let mut named = cx.graph.named_by(pods, key.resource).peekable();
            match named.peek() {
                Some(_) => {
                    named.any(|account| account.email().is_some_and(|email| email.is_likely(&key.account)))
                }
                None => cx
                    .graph
                    .asking_for(&key.account, key.resource)
                    .all(|account| cx.graph.bindings(account).next().is_some()),
            }
        };
        let Some(binding) = cx.graph.grants_on(&key.account, key.resource).take(RIVALS).find(works) else {
            continue;
        };
        out.report(
            key.resource,
            key.span,
            format!("{} gets a key although pods already act as it without one", key.account),
        )
        .label("the key is for this account")
        .related(cx.graph.owner(binding), binding.member.value.span, "which has a Workload Identity binding")
        .note(match cx.object(key.resource).terraform {
            Some(_) => "a key is a credential that does not expire, and that anyone who copies it can use",
            None => "each creation of a key can leave valid, untracked keys behind, until the limit of ten",
        })
        .help("remove the key and its Secret from the workload; client libraries then use Workload Identity");
    }
}
