use iamgate_model::{Email, Principal, ResourceId};
use iamgate_syntax::{Span, Str};
use rustc_hash::FxHashMap;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "account-deleted-in-use",
    family: Family::Change,
    severity: Severity::Error,
    needs: Needs::Base,
    doc: include_str!("account_deleted_in_use.md"),
    check: Check::Change(check),
};

const ACCOUNT: &str = "IAMServiceAccount";
const NEW_ID: &str =
    "an account that is made again has a new unique id, so it has none of the old one's keys or roles";

fn check<'a>(cx: &Manifests<'a>, diff: &Diff<'a>, out: &mut Findings<'_>) {
    for update in
        diff.replacements().filter(|update| update.old.is(ACCOUNT) && update.new.abandoned().is_none())
    {
        out.report(
            update.new.id,
            update.new.name.span,
            format!("this edit has {} deleted and created again", update.new),
        )
        .note(NEW_ID)
        .help("undo the edit, and remove the annotation that forces it");
    }
    let mut deleted =
        diff.deletions().filter(|it| it.old.is(ACCOUNT) && !super::is_abandoned_too_late(it)).peekable();
    if deleted.peek().is_none() {
        return;
    }
    let present = mentions(cx);
    let by_object: FxHashMap<_, _> = present.iter().map(|it| ((it.object, &it.name), it)).collect();
    let by_email: FxHashMap<_, _> =
        present.iter().rev().filter_map(|it| Some((it.email.as_ref()?, it))).collect();
    // The earlier revision knows which of several accounts of one name was meant.
    let remaining: FxHashMap<ResourceId, &Mention> = mentions(&diff.before)
        .iter()
        .rev()
        .filter_map(|old| Some((old.account?, *by_object.get(&(diff.new_of(old.object)?, &old.name))?)))
        .collect();

    for removal in deleted {
        let (old, verb) = (removal.old, removal.verb());
        let Some(email) = diff.before.graph.google_account(old.id).map(|account| &account.email) else {
            continue;
        };
        let is_gone = |user: &&Mention| user.account.is_none() || removal.same_resource;
        let by_email = email.known().and_then(|email| by_email.get(&email).copied()).filter(is_gone);
        let user = remaining.get(&old.id).copied().or(by_email);
        if user.is_none() && !removal.same_resource {
            continue;
        }
        let finding = super::report_removal(
            out,
            removal,
            format!("{verb} {old} deletes the account {email}, which is still in use"),
        )
        .severity(if removal.is_certain() { Severity::Error } else { Severity::Warning });
        if let Some(user) = user {
            finding.related(user.object, user.span, format!("{} uses it", cx.graph.describe(user.object)));
        }
        match removal.same_resource {
            true => finding.note(NEW_ID).help(super::ABANDON_FIRST),
            false => finding
                .note("its keys stop working, and whatever acts as it is refused")
                .help(format!("remove what uses it too, or {}", super::ABANDON_FIRST)),
        };
    }
}

/// A place that names a Google account.
struct Mention {
    object: ResourceId,
    span: Span,
    /// The object's name or the account's id, as written.
    name: Str,
    email: Option<String>,
    /// The object that makes the account.
    account: Option<ResourceId>,
}

fn mentions(cx: &Manifests<'_>) -> Vec<Mention> {
    let graph = &cx.graph;
    let by_email = |object, span, email: &Email| Mention {
        object,
        span,
        name: email.id.text().into(),
        email: email.known(),
        account: graph.declared(email, object).map(|account| account.resource),
    };
    let asking = graph.kubernetes_accounts.iter().filter_map(|account| {
        account.annotation.as_ref().map(|(value, email)| by_email(account.resource, value.span, email))
    });
    let referring =
        cx.references.all().iter().filter(|it| it.kind == Some(ACCOUNT)).filter_map(|it| match it.name() {
            Some(name) => Some(Mention {
                object: it.from,
                span: name.span,
                name: name.text().into(),
                email: None,
                account: it.target,
            }),
            None => it.external().map(|external| by_email(it.from, external.span, &Email::parse(&external))),
        });
    let members = graph.grants.iter().filter_map(|grant| match &grant.member.principal {
        Principal::Account(email) => Some(by_email(graph.owner(grant), grant.member.value.span, email)),
        _ => None,
    });
    let keys = graph.keys.iter().map(|key| by_email(key.resource, key.span, &key.account));
    asking.chain(referring).chain(members).chain(keys).collect()
}
