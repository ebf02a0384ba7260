use iamgate_model::Answer;

use crate::graph::ACCOUNT_ANNOTATION;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-account-annotation",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("missing_account_annotation.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for grant in cx.graph.grants.iter().filter(|grant| grant.is_workload_identity()) {
        let owner = cx.graph.owner(grant);
        let (Some(pods), Some(email)) = (grant.member.pods(), &cx.graph.policy(grant).target.account) else {
            continue;
        };
        let named = || cx.graph.named_by(pods, owner);
        if named().any(|account| account.annotation.is_some()) {
            continue;
        }
        // Where the namespace is left to the deployer, a name such as `default` proves little.
        let meant = |account: &&iamgate_model::KubernetesAccount| {
            pods.include(account) == Answer::Yes
                || (cx.places.same_unit(owner, account.resource) && account.name.text() != "default")
        };
        let Some(account) =
            named().filter(meant).max_by_key(|account| cx.places.closeness(owner, account.resource))
        else {
            continue;
        };
        let object = cx.object(account.resource);
        let misplaced = super::misplaced_on_account(object).is_some();
        out.report(
            account.resource,
            account.name.span,
            format!("{account} is allowed to act as {email}, but does not ask to"),
        )
        .values([email])
        .label(format!("has no `{ACCOUNT_ANNOTATION}` annotation"))
        .related(owner, grant.member.value.span, "the binding")
        .note("its pods run as themselves and get none of the Google account's roles")
        .help(format!("annotate it with `{ACCOUNT_ANNOTATION}: {email}`"))
        .severity(if misplaced { Severity::Note } else { Severity::Warning })
        .unsafe_fix(
            email
                .known()
                .filter(|_| !misplaced)
                .and_then(|email| cx.annotate(object, ACCOUNT_ANNOTATION, &email)),
        );
    }
}
