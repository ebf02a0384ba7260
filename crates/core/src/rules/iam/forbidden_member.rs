use iamgate_model::Principal;
use iamgate_syntax::words::matches_pattern;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "forbidden-member",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("forbidden_member.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for guardrails in cx.settings.all_guardrails() {
        let (domains, projects) = (
            ("allowedDomains", &guardrails.allowed_domains),
            ("allowedProjects", &guardrails.allowed_projects),
        );
        for grant in cx.graph.grants.iter().filter(|_| domains.1.is_some() || projects.1.is_some()) {
            let ((setting, allowed), home) = match &grant.member.principal {
                Principal::Public => (domains, Some("everywhere")),
                Principal::People(email) => (domains, email.project.known()),
                Principal::Domain(domain) => (domains, domain.known()),
                // Google's own agents live in Google's projects.
                Principal::Account(email) if email.standard && !email.id.text().starts_with("service-") => {
                    (projects, email.project.known())
                }
                Principal::Account(email) if email.project.text() == "appspot.gserviceaccount.com" => {
                    (projects, email.id.known())
                }
                Principal::Pods(pods) => {
                    (projects, pods.pool.known().and_then(|pool| pool.strip_suffix(".svc.id.goog")))
                }
                _ => continue,
            };
            let (Some(allowed), Some(home)) = (allowed, home) else { continue };
            if !allowed.iter().any(|pattern| matches_pattern(&pattern.to_lowercase(), &home.to_lowercase())) {
                out.report(
                    cx.graph.owner(grant),
                    grant.member.value.span,
                    format!("{} must not be granted a role", grant.member),
                )
                .label(format!("from {home}"))
                .note(if allowed.is_empty() {
                    format!("`guardrails.{setting}` is empty")
                } else {
                    format!("`guardrails.{setting}` has only {}", list(allowed, "and"))
                });
            }
        }
    }
}
