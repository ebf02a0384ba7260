use iamgate_model::{Provider, ResourceId, Value};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-federation",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_federation.md"),
    check: Check::Model(check),
};

/// The issuers that sign tokens for all their customers, and the claims that tell one customer from another.
const SHARED: [(&str, &[&str]); 3] = [
    ("https://token.actions.githubusercontent.com", &["repository", "enterprise", "workflow_ref", "sub"]),
    ("https://gitlab.com", &["namespace_", "project_", "ci_config_ref_uri", "sub"]),
    (
        "https://app.terraform.io",
        &[
            "terraform_organization",
            "terraform_workspace_id",
            "terraform_project_id",
            "terraform_full_workspace",
            "sub",
        ],
    ),
];

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    model.pools.iter().for_each(|pool| check_id(pool.resource, &pool.id, "pool", out));
    for provider in &model.providers {
        check_id(provider.resource, &provider.id, "provider", out);
        let (Some(issuer), name) = (&provider.issuer, model.describe(provider.resource)) else { continue };
        if provider.mapping.as_ref().is_some_and(|all| all.iter().all(|(key, _)| key != "google.subject")) {
            out.report(provider.resource, name.name_span, format!("{name} does not map `google.subject`"))
                .note("Google refuses an OpenID Connect provider without it")
                .help("map it to `assertion.sub`");
        }
        let Some((_, claims)) =
            SHARED.iter().find(|(shared, _)| issuer.text().trim_end_matches('/') == *shared)
        else {
            continue;
        };
        let finding = match &provider.condition {
            None => out.report(
                provider.resource,
                issuer.span,
                format!("{name} admits every customer of {issuer}"),
            ),
            Some(condition) if condition.known().is_some() && !tests_any(provider, condition, claims) => out
                .report(
                    provider.resource,
                    condition.span,
                    format!("the condition of {name} does not say which customer of {issuer} it admits"),
                )
                .severity(Severity::Warning),
            Some(_) => continue,
        };
        finding
            .note("anyone can get a token from that issuer, and Google refuses a new provider with no condition")
            .help("add an attribute condition on your own organization's id");
    }
}

/// Whether `condition` reads one of `claims`, by itself or through an attribute that is mapped to it.
fn tests_any(provider: &Provider, condition: &Value, claims: &[&str]) -> bool {
    let reads = |text: &str| claims.iter().any(|claim| text.contains(claim));
    let is_mapped = |all: &Vec<(String, Value)>| {
        all.iter().any(|(key, value)| {
            condition.text().contains(key) && (reads(value.text()) || value.known().is_none())
        })
    };
    reads(condition.text()) || provider.mapping.as_ref().is_none_or(is_mapped)
}

fn check_id(resource: ResourceId, id: &Value, what: &str, out: &mut Findings<'_>) {
    // A project's own pool for GKE can be declared too.
    let Some(text) = id.known().filter(|text| !text.ends_with(".id.goog")) else { return };
    let problem = match () {
        () if text.starts_with("gcp-") => "`gcp-` is reserved",
        () if !(4..=32).contains(&text.len()) => "it must have 4 to 32 characters",
        () if !text.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'-') => {
            "it may hold only lower-case letters, digits and hyphens"
        }
        () => return,
    };
    out.report(resource, id.span, format!("Google refuses `{text}` as the id of a {what}"))
        .label(problem)
        .help("choose another id");
}
