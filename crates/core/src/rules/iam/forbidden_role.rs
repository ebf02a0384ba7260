use iamgate_catalog::roles;
use iamgate_model::{Pattern, Value};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "forbidden-role",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("forbidden_role.md"),
    check: Check::GuardedModel(check),
};

fn check(model: &Model<'_>, guardrails: &InForce<'_>, out: &mut Findings<'_>) {
    if guardrails.all().all(|guardrails| guardrails.forbidden_roles.is_empty()) {
        return;
    }
    for grant in &model.grants {
        let role = Pattern::of(&respelt(&grant.role));
        let mut forbidden = guardrails.on(model, model.owner(grant)).flat_map(|it| &it.forbidden_roles);
        if let Some(pattern) = forbidden.find(|pattern| role.must_match(pattern)) {
            out.report_grant(model, grant, grant.role.span, format!("{} must not be granted", grant.role))
                .related(model.owner(grant), grant.member.value.span, "to this member")
                .note(format!("`guardrails.forbiddenRoles` has `{pattern}`"))
                .help("grant a narrower role");
        }
    }
}

/// The role without white space around it and, if it is a predefined one, in Google's own case.
fn respelt(role: &Value) -> Value {
    let text = role.text().trim();
    let predefined = text
        .split_once('/')
        .filter(|(prefix, name)| {
            prefix.eq_ignore_ascii_case("roles") && !(*prefix == "roles" && roles::exists(name))
        })
        .and_then(|(_, name)| roles::ignoring_case(name));
    role.respelt(predefined.map_or_else(|| text.to_owned(), |name| format!("roles/{name}")))
}
