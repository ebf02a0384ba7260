use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-account-id",
    family: Family::Terraform,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_account_id.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for account in &cx.graph.google_accounts {
        let (object, id) = (cx.object(account.resource), &account.email.id);
        if let Some(problem) = object.terraform.and_then(|_| crate::rules::gcp::account_id_problem(id)) {
            let finding = out
                .report(object.id, id.span, format!("Google refuses `{id}` as the id of {object}"))
                .severity(if object.is_certain() { Severity::Error } else { Severity::Warning })
                .label(problem)
                .note("the plan fails, or the apply if the id is computed")
                .help("choose another id; in the workload-identity module, `gcp_sa_name` sets it apart from `name`");
            if cx.locate(id.span).file != cx.locate(object.name.span).file {
                finding.related(object.id, object.name.span, "the account");
            }
        }
    }
}
