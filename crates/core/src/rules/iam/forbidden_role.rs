use iamgate_catalog::roles;
use iamgate_model::{Pattern, Value};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "forbidden-role",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("forbidden_role.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    let forbidden = || cx.settings.all_guardrails().flat_map(|guardrails| &guardrails.forbidden_roles);
    if forbidden().next().is_none() {
        return;
    }
    for grant in &cx.graph.grants {
        let role = Pattern::of(&respelt(&grant.role));
        if let Some(pattern) = forbidden().find(|pattern| role.must_match(pattern)) {
            out.report_grant(cx, grant, grant.role.span, format!("{} must not be granted", grant.role))
                .related(cx.graph.owner(grant), grant.member.value.span, "to this member")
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
