use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "grant-created-before-destroy",
    family: Family::Terraform,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("grant_created_before_destroy.md"),
    check: Check::Terraform(check),
};

const NOTE: &str = "if the grant is the same, making it again does nothing and the delete then removes it; the apply succeeds with the grant gone";

fn check(terraform: &Terraform<'_, '_>, out: &mut Findings<'_>) {
    for policy in &terraform.graph.policies {
        let Some(resource) = terraform.resource(policy.resource) else { continue };
        if let Some(span) = resource.create_before_destroy {
            out.report(
                policy.resource,
                span,
                format!("replacing {} can leave no grant at all", resource.place.address),
            )
            .note(NOTE)
            .help("remove `create_before_destroy`");
        }
    }
    for (unit, grant) in terraform.input.in_plans(|plan| &plan.lost) {
        out.report_place(grant, format!("this plan makes {} again before it deletes it", grant.address))
            .unit(unit)
            .note(NOTE)
            .help("remove `create_before_destroy` from it, and from whatever depends on it");
    }
}
