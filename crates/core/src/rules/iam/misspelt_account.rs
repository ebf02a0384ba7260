use iamgate_model::{Misspellings, Principal};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "misspelt-account",
    family: Family::Iam,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("misspelt_account.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    let members = model.grants.iter().filter_map(|grant| match &grant.member.principal {
        Principal::Account(email) => Some((model.owner(grant), grant.member.value.span, email)),
        _ => None,
    });
    let targets = model
        .policies
        .iter()
        .filter_map(|it| Some((it.resource, it.target.value.span, it.target.account.as_ref()?)));
    let keys = model.keys.iter().map(|key| (key.resource, key.span, &key.account));
    let misspellings = Misspellings::new(model);
    for (owner, span, email) in members.chain(targets).chain(keys) {
        let Some(meant) = misspellings.meant(email, owner) else { continue };
        let (written, right) = match email.id.text() == meant.email.id.text() {
            true => (&email.project, &meant.email.project),
            false => (&email.id, &meant.email.id),
        };
        out.report(
            owner,
            written.span,
            format!("no account in the input is {email}, but one is very like it"),
        )
        .values([email])
        .against(LinkId::Naming(owner, span))
        .related(meant.resource, meant.email.id.span, format!("this account is {}", meant.email))
        .note("Google refuses an account that does not exist")
        .suggest(written.text(), Some(right.text()));
    }
}
