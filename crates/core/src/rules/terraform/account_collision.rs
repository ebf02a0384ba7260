use iamgate_model::GoogleAccount;
use rustc_hash::FxHashMap;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "account-collision",
    family: Family::Terraform,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("account_collision.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    if cx.input.roots.is_empty() {
        return;
    }
    let mut makers = FxHashMap::<_, Vec<&GoogleAccount>>::default();
    for account in cx.graph.google_accounts.iter().filter(|account| account.email.id.is_stated()) {
        let (object, email) = (cx.object(account.resource), &account.email);
        if !object.is_certain() {
            continue;
        }
        // The same unknown can stand for different things in different roots.
        let earlier =
            makers.entry((email.to_string(), email.known().is_none().then_some(object.unit))).or_default();
        let is_rival = |other: &&&GoogleAccount| {
            cx.places.coexist(other.resource, object.id)
                && object.terraform.or(cx.object(other.resource).terraform).is_some()
        };
        if let Some(other) =
            earlier.iter().rev().take(RIVALS).find(is_rival).map(|other| cx.object(other.resource))
        {
            let adopts = |object: &Object<'_>| {
                let flag = object
                    .terraform
                    .and_then(|resource| resource.arguments.get("create_ignore_already_exists"));
                flag.is_some_and(|flag| flag.boolean() != Some(false))
            };
            let is_sure = other.unit == object.unit && !adopts(object) && !adopts(other);
            let finding = out
                .report(object.id, object.name.span, format!("{object} and {other} both make the account {email}")).values([&email])
                .severity(if is_sure { Severity::Error } else { Severity::Warning })
                .note("the second gets a 409, or else adopts the account, and destroying either then deletes it")
                .help("give one another id, or have it use the existing account; the workload-identity module cuts `name` to 30 characters");
            if other.name.span != object.name.span {
                finding.related(other.id, other.name.span, "the other");
            }
        }
        earlier.push(account);
    }
}
