use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "grant-created-before-destroy",
    family: Family::Terraform,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("grant_created_before_destroy.md"),
    check,
};

const NOTE: &str = "if the grant is the same, making it again does nothing and the delete then removes it; the apply succeeds with the grant gone";

fn check(cx: &Context<'_>, out: &mut Findings) {
    for policy in &cx.graph.policies {
        let object = cx.object(policy.resource);
        if let Some(span) = object.terraform.and_then(|resource| resource.create_before_destroy) {
            out.report(object.id, span, format!("replacing {object} can leave no grant at all"))
                .note(NOTE)
                .help("remove `create_before_destroy`");
        }
    }
    for (unit, grant) in cx.input.in_plans(|plan| &plan.lost) {
        out.report_place(grant, format!("this plan makes {} again before it deletes it", grant.address))
            .unit(unit)
            .note(NOTE)
            .help("remove `create_before_destroy` from it, and from whatever depends on it");
    }
}
