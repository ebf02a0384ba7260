use crate::rules::gcp::account_id_problem;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-account-id",
    family: Family::Terraform,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_account_id.md"),
    check: Check::Terraform(check),
};

fn check(terraform: &Terraform<'_, '_>, out: &mut Findings<'_>) {
    for account in &terraform.graph.google_accounts {
        let id = &account.email.id;
        let Some(resource) = terraform.resource(account.resource) else { continue };
        let Some(problem) = account_id_problem(id) else { continue };
        let stray = id.masked().find(|c: char| !(c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-'));
        let finding = out
            .report(
                account.resource,
                id.span,
                format!("Google refuses `{id}` as the id of {}", resource.place.address),
            )
            .severity(if resource.certain { Severity::Error } else { Severity::Warning })
            .label(problem)
            .blame_piece(stray.and_then(|at| id.piece_elsewhere(at)))
            .note("the plan fails, or the apply if the id is computed")
            .help(
                "choose another id; in the workload-identity module, `gcp_sa_name` sets it apart from `name`",
            );
        if id.span.file != resource.place.span.file {
            finding.related(account.resource, resource.place.span, "the account");
        }
    }
}
