use crate::rules::accounts::Accounts;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "misspelt-account",
    family: Family::Iam,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("misspelt_account.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    let accounts = Accounts::new(&cx.graph);
    let members = cx.graph.grants.iter().filter_map(|grant| match &grant.member.principal {
        iamgate_model::Principal::Account(email) => Some((cx.graph.owner(grant), email)),
        _ => None,
    });
    let targets = cx
        .graph
        .policies
        .iter()
        .filter_map(|policy| Some((policy.resource, policy.target.account.as_ref()?)));
    for (owner, email) in
        members.chain(targets).chain(cx.graph.keys.iter().map(|key| (key.resource, &key.account)))
    {
        let Some(meant) = accounts.near_miss(email, owner) else { continue };
        let (written, right) = if email.id.text() == meant.email.id.text() {
            (&email.project, &meant.email.project)
        } else {
            (&email.id, &meant.email.id)
        };
        out.report(
            owner,
            written.span,
            format!("no account in the input is {email}, but one is very like it"),
        )
        .values([email])
        .related(meant.resource, meant.email.id.span, format!("this account is {}", meant.email))
        .note("Google refuses an account that does not exist")
        .suggest(cx, written.text(), Some(right.text()));
    }
}
