use iamgate_model::{KubernetesAccount, Member, Principal};

use crate::rules::accounts;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-account-annotation",
    family: Family::Identity,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_account_annotation.md"),
    check,
};

/// Why the annotation of `account` names no Google service account.
pub(super) fn problem(account: &KubernetesAccount) -> Option<String> {
    let (annotation, _) = account.annotation.as_ref().filter(|(annotation, _)| !annotation.is_opaque())?;
    match &Member::parse(annotation.respelt(format!("serviceAccount:{annotation}"))).principal {
        Principal::Account(email) => accounts::domain_problem(email),
        Principal::Pods(_) => Some("this is the Kubernetes account's own member name".into()),
        Principal::Invalid(_) => Some("this is not a bare email address".into()),
        _ => None,
    }
}

fn check(cx: &Context<'_>, out: &mut Findings) {
    for account in &cx.graph.kubernetes_accounts {
        let (Some((annotation, _)), Some(problem)) = (&account.annotation, problem(account)) else {
            continue;
        };
        let text = annotation.masked();
        let bare = annotation.text()[text.rfind([':', '/']).map_or(0, |at| at + 1)..].trim();
        let declared = || {
            cx.graph
                .accounts_with_id(bare.split('@').next().unwrap_or(bare), account.resource)
                .next()?
                .email
                .known()
        };
        let meant = Some(bare.to_owned())
            .filter(|bare| bare != annotation.text() && bare.ends_with(".gserviceaccount.com"))
            .or_else(declared);
        out.report(
            account.resource,
            annotation.span,
            format!("{} does not name a Google service account", cx.object(account.resource)),
        )
        .label(problem)
        .note("pods are refused when they ask for a token")
        .help("write it as `NAME@PROJECT.iam.gserviceaccount.com`")
        .suggest(cx, annotation.text(), meant);
    }
}
