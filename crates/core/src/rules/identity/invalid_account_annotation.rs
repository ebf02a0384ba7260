use iamgate_model::{Member, Principal};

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

fn check(cx: &Context<'_>, out: &mut Findings) {
    for account in &cx.graph.kubernetes_accounts {
        let Some((annotation, _)) =
            account.annotation.as_ref().filter(|(annotation, _)| !annotation.is_opaque())
        else {
            continue;
        };
        let member = Member::parse(annotation.respelt(format!("serviceAccount:{annotation}")));
        let (severity, problem) = match &member.principal {
            Principal::Account(email) => match accounts::domain_problem(email) {
                Some(problem) => (Severity::Error, problem),
                None => continue,
            },
            Principal::Pods(_) => {
                (Severity::Error, "this is the Kubernetes account's own member name".into())
            }
            Principal::Invalid(_) => (Severity::Error, "this is not a bare email address".into()),
            _ => continue,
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
        .severity(severity)
        .label(problem)
        .note("pods are refused when they ask for a token")
        .help("write it as `NAME@PROJECT.iam.gserviceaccount.com`")
        .suggest(cx, annotation.text(), meant);
    }
}
