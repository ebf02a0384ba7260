use iamgate_model::Home;

use crate::guardrails::Guardrails;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "forbidden-member",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("forbidden_member.md"),
    check: Check::GuardedModel(check),
};

fn check(model: &Model<'_>, guardrails: &InForce<'_>, out: &mut Findings<'_>) {
    let limits_members = |guardrails: &&Guardrails| {
        guardrails.allowed_domains.is_some() || guardrails.allowed_projects.is_some()
    };
    for grant in &model.grants {
        for guardrails in guardrails.on(model, model.owner(grant)).filter(limits_members) {
            let Some(home) = Home::of(&grant.member) else { continue };
            let (setting, allowed, place) = match &home {
                Home::Everywhere => ("allowedDomains", &guardrails.allowed_domains, None),
                Home::Domain(domain) => ("allowedDomains", &guardrails.allowed_domains, Some(domain)),
                Home::Project(project) => ("allowedProjects", &guardrails.allowed_projects, Some(project)),
            };
            let Some(allowed) = allowed else { continue };
            let admits = |pattern: &String| {
                place.map_or(pattern == "*", |place| place.may_match(&spelt_as_in_members(pattern)))
            };
            if allowed.iter().any(admits) {
                continue;
            }
            let value = &grant.member.value;
            let finding = out
                .report_grant(
                    model,
                    grant,
                    value.span,
                    format!("{} must not be granted a role", grant.member),
                )
                .label(place.map_or("from everywhere".into(), |place| format!("from {place}")))
                .note(if allowed.is_empty() {
                    format!("`guardrails.{setting}` is empty")
                } else {
                    format!("`guardrails.{setting}` has only {}", list(allowed, "and"))
                });
            if value.written().is_none() {
                finding
                    .severity(Severity::Warning)
                    .help("a tool may replace it; as it stands, it is applied");
            } else if place.is_some_and(|place| place.text().starts_with("gcp-sa-")) {
                finding.severity(Severity::Warning).help(
                    "it is named like one of Google's service agents, but is none that iamgate knows; if it is one, allow its project",
                );
            }
        }
    }
}

/// Members name the project `example.com:app` as `app.example.com`.
fn spelt_as_in_members(pattern: &str) -> String {
    let pattern = pattern.to_lowercase();
    pattern.split_once(':').map_or_else(|| pattern.clone(), |(domain, name)| format!("{name}.{domain}"))
}
