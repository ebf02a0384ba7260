use iamgate_catalog::permissions::Role;
use iamgate_model::{Authority, Principal};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "service-agent-dropped",
    family: Family::Iam,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("service_agent_dropped.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for policy in model.policies.iter().filter(|it| it.target.name.kind() == "Project") {
        let Authority::Role(binding) = &policy.authority else { continue };
        let (role, None) = (&binding.0, &binding.1) else { continue };
        let is_agents = role.text().ends_with(".serviceAgent") && Role::named(role.text()).is_some();
        let (agent, is_agent): (_, fn(&str) -> bool) = match role.text() {
            "roles/editor" => {
                ("NUMBER@cloudservices.gserviceaccount.com", |email| email.contains("@cloudservices."))
            }
            _ if is_agents => ("the service's own agent", |email| {
                email.starts_with("service-") || email.starts_with(|c: char| c.is_ascii_digit() || c == '$')
            }),
            _ => continue,
        };
        let may_keep = |grant: &iamgate_model::Grant| match &grant.member.principal {
            Principal::Account(email) => is_agent(&email.to_string()) || email.project.is_opaque(),
            principal => matches!(principal, Principal::Unknown),
        };
        if !model.grants_of(policy.resource).iter().any(may_keep) {
            out.report(
                policy.resource,
                role.span,
                format!("{} takes {role} from {agent}", model.describe(policy.resource)),
            )
            .note("it owns all the members of the role, and Google's services fail without theirs")
            .help("add the agent to the members, or grant the role with a resource that only adds a member");
        }
    }
}
