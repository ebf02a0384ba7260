use iamgate_load::ACCOUNT_ANNOTATION;
use iamgate_model::{Answer, KubernetesAccount};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-account-annotation",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("missing_account_annotation.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for grant in model.grants.iter().filter(|grant| grant.is_workload_identity()) {
        let owner = model.owner(grant);
        let (Some(pods), Some(email)) = (grant.member.pods(), &model.policy(grant).target.account) else {
            continue;
        };
        let named = || model.named_by(pods, owner);
        if named().any(|account| account.annotation.is_some()) {
            continue;
        }
        // Where the namespace is left to the deployer, a name such as `default` proves little.
        let is_meant = |account: &&KubernetesAccount| {
            account.is_among(pods) == Answer::Yes
                || (model.places.same_unit(owner, account.resource) && account.name.text() != "default")
        };
        let Some(account) =
            named().filter(is_meant).min_by_key(|it| model.places.distance(owner, it.resource))
        else {
            continue;
        };
        let annotate = |value| Mend::Annotate { object: account.resource, key: ACCOUNT_ANNOTATION, value };
        out.report(
            account.resource,
            account.name.span,
            format!("{account} is allowed to act as {email}, but does not ask to"),
        )
        .values([email])
        .against_grant(model, grant)
        .label(format!("has no `{ACCOUNT_ANNOTATION}` annotation"))
        .related(owner, grant.member.value.span, "the binding")
        .note("its pods run as themselves and get none of the Google account's roles")
        .help(format!("annotate it with `{ACCOUNT_ANNOTATION}: {email}`"))
        // `misplaced-account-annotation` has the fault itself.
        .severity(if account.has_stray_annotation { Severity::Note } else { Severity::Warning })
        .unsafe_fix(email.known().filter(|_| !account.has_stray_annotation).map(annotate));
    }
}
