use iamgate_model::{Claims, GoogleAccount};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "account-collision",
    family: Family::Terraform,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("account_collision.md"),
    check: Check::Terraform(check),
};

fn check(terraform: &Terraform<'_, '_>, out: &mut Findings<'_>) {
    if terraform.input.roots.is_empty() {
        return;
    }
    let (graph, places) = (terraform.graph, terraform.graph.places);
    let accounts =
        || graph.google_accounts.iter().filter(|it| it.email.id.is_stated() && graph.is_certain(it.resource));
    // The same unknown can stand for different things in different roots.
    let claim = |it: &GoogleAccount| {
        (it.email.to_string(), (!it.email.is_settled()).then(|| places.site(it.resource).unit))
    };
    let makers =
        Claims::new(places, accounts().map(|account| (claim(account), account.resource, account.resource)));
    let adopts = |id| {
        let flag = terraform
            .resource(id)
            .and_then(|resource| resource.arguments.get("create_ignore_already_exists"));
        flag.is_some_and(|flag| flag.boolean() != Some(false))
    };
    for account in accounts() {
        let (id, email) = (account.resource, &account.email);
        let is_rival =
            |&&other: &&_| other < id && terraform.resource(id).or(terraform.resource(other)).is_some();
        let Some(&rival) = makers.beside(claim(account), id).find(is_rival) else { continue };
        let is_sure = places.same_unit(id, rival) && !adopts(id) && !adopts(rival);
        let (this, other) = (graph.describe(id), graph.describe(rival));
        let finding = out
            .report(id, this.name_span, format!("{this} and {other} both make the account {email}"))
            .values([email])
            .involves(rival)
            .severity(if is_sure { Severity::Error } else { Severity::Warning })
            .note("the second gets a 409, or else adopts the account, and destroying either then deletes it")
            .help("give one another id, or have it use the existing account; the workload-identity module cuts `name` to 30 characters");
        if other.name_span != this.name_span {
            finding.related(rival, other.name_span, "the other");
        }
    }
}
