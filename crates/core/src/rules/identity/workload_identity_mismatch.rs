use iamgate_model::{Authority, Cause, Grant, KubernetesAccount, Slip, WORKLOAD_IDENTITY_USER};

use crate::report::Draft;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "workload-identity-mismatch",
    family: Family::Identity,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("workload_identity_mismatch.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for (account, link) in model.links() {
        let Some(email) = account.email() else { continue };
        if let Some(own) = link.bypassed {
            report_bypass(model, out, account, &model.grants[own]);
        }
        let Some(Cause::NearMiss(at, slip)) = link.cause else { continue };
        let grant = &model.grants[at];
        let Some(finding) = report_slip(model, out, account, grant, slip) else { continue };
        finding
            .grant(model, grant)
            .values([account.to_string(), email.to_string()])
            .against(LinkId::ActsAs(account.resource))
            .involves(account.resource)
            .severity(super::severity_of_slip(model, account, email, grant))
            .note(match account.of_operator {
                true => "every object that this controller manages fails with a 403",
                false => super::REFUSED,
            });
    }
}

/// Starts the finding at the value that `slip` is in.
fn report_slip<'f>(
    model: &Model<'_>,
    out: &'f mut Findings<'_>,
    account: &KubernetesAccount,
    grant: &Grant,
    slip: Slip,
) -> Option<&'f mut Draft> {
    let ((annotation, email), policy) = (account.annotation.as_ref()?, model.policy(grant));
    let (id, owner, pods) = (account.resource, policy.resource, grant.member.pods());
    let message = format!("{account} cannot act as {email}");
    let finding = match slip {
        Slip::Namespace => {
            let (admitted, own) = (&pods?.namespace, &account.namespace);
            let finding = out.report(owner, admitted.span, message);
            match model.line_that_misplaces(account, admitted.text()) {
                Some(line) => finding
                    .blame(line, format!("but its binding admits `{admitted}`"))
                    .label(format!("puts the account in `{own}`"))
                    .suggest(own.text(), Some(admitted.text())),
                None => finding
                    .label(format!("admits namespace `{admitted}`"))
                    .related(id, own.span, format!("but the account lives in `{own}`"))
                    .help(format!("admit `{own}` instead"))
                    .unsafe_fix(Some(Mend::replace(admitted, own.text()))),
            }
        }
        Slip::Name => {
            let (admitted, own) = (pods?.name.as_ref()?, &account.name);
            out.report(owner, admitted.span, message)
                .label(format!("admits the account `{admitted}`"))
                .related(id, own.span, format!("but the account is called `{own}`"))
                .help(format!("admit `{own}` instead"))
                .unsafe_fix(Some(Mend::replace(admitted, own.text())))
        }
        Slip::Swapped => out
            .report(owner, grant.member.value.span, message)
            .label(format!("admits `{}`, but the namespace comes first", pods?))
            .help(format!("admit `{account}` instead")),
        Slip::Account => {
            let bound = policy.target.account.as_ref()?;
            let finding = out
                .report(id, annotation.span, message)
                .label(super::asks(account))
                .related(owner, policy.target.value.span, format!("but its binding is on {bound}"))
                .help("name the same Google account in both")
                .unsafe_fix(bound.known().map(|bound| Mend::replace(annotation, &bound)));
            return Some(finding);
        }
        Slip::Role => {
            // Other members would get the new role too.
            let is_alone = matches!(policy.authority, Authority::Member);
            out.report(owner, grant.role.span, message)
                .label("this role does not let pods get tokens")
                .help(format!("grant `{WORKLOAD_IDENTITY_USER}`"))
                .unsafe_fix(is_alone.then(|| Mend::replace(&grant.role, WORKLOAD_IDENTITY_USER)))
        }
        Slip::Target => out
            .report(owner, policy.target.value.span, message)
            .label("the binding is set on this, not on the Google account")
            .help(policy.idiom.to_bind_on_account),
        Slip::Member => out
            .report(owner, grant.member.value.span, message)
            .label("admits the Google account itself")
            .help(format!(
                "admit `serviceAccount:PROJECT.svc.id.goog[{account}]`, where PROJECT holds the cluster"
            )),
    };
    Some(finding.related(id, annotation.span, super::asks(account)))
}

/// `account` gets the Google account of another environment, while `own` binds it to a different one.
fn report_bypass(model: &Model<'_>, out: &mut Findings<'_>, account: &KubernetesAccount, own: &Grant) {
    let policy = model.policy(own);
    let (Some((annotation, email)), Some(bound)) = (&account.annotation, &policy.target.account) else {
        return;
    };
    out.report(
        account.resource,
        annotation.span,
        format!("{account} acts as {email}, which is another environment's"),
    )
    .severity(Severity::Warning)
    .values([email, bound])
    .against_grant(model, own)
    .label(super::asks(account))
    .related(policy.resource, policy.target.value.span, format!("but its own binding is on {bound}"))
    .note("the environments share a pool, so the pods get the other one's access and not their own")
    .help("name the same Google account in both")
    .unsafe_fix(bound.known().map(|bound| Mend::replace(annotation, &bound)));
}
