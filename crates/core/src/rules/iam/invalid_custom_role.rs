use iamgate_catalog::permissions::{self, Permission};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-custom-role",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_custom_role.md"),
    check: Check::Model(check),
};

/// Permissions that act only above projects. One that ends in a dot stands for all that start so.
const ABOVE_PROJECTS: [&str; 5] = [
    "billing.accounts.",
    "resourcemanager.folders.",
    "resourcemanager.organizations.",
    "resourcemanager.projects.create",
    "resourcemanager.projects.list",
];

/// Permissions that no custom role can hold.
const BARRED: [&str; 7] = [
    "iam.denypolicies.create",
    "iam.denypolicies.delete",
    "iam.denypolicies.update",
    "orgpolicy.policies.create",
    "orgpolicy.policies.delete",
    "orgpolicy.policies.update",
    "orgpolicy.policy.set",
];

const REFUSAL: &str = "Google refuses the role, and so every grant of it fails";

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    let known = std::cell::LazyCell::new(|| Vec::from_iter(permissions::all()));
    let vocabulary =
        std::cell::LazyCell::new(|| iamgate_syntax::words::Vocabulary::new(known.iter().map(String::as_str)));
    for role in &model.custom_roles {
        for (value, name) in role.permissions.iter().filter_map(|it| Some((it, it.known()?))) {
            let is_above =
                ABOVE_PROJECTS.iter().any(|it| name == *it || (it.ends_with('.') && name.starts_with(it)));
            let mut report = |message: String, severity, help: &str| {
                _ = out.report(role.resource, value.span, message).severity(severity).note(REFUSAL).help(help)
            };
            if name.contains('*') {
                report(
                    format!("a custom role cannot hold the wildcard `{name}`"),
                    Severity::Error,
                    "list each permission",
                );
            } else if name.starts_with("roles/") {
                report(
                    format!("`{name}` is a role, and not a permission"),
                    Severity::Error,
                    "list its permissions, as `iamgate describe` gives them",
                );
            } else if is_above && role.name.project().is_some() {
                report(
                    format!("a project's custom role cannot hold `{name}`, which acts only above projects"),
                    Severity::Error,
                    "remove it, or define the role in the organization",
                );
            } else if BARRED.contains(&permissions::respelt(name).as_str()) {
                report(
                    format!("no custom role can hold `{name}`"),
                    Severity::Warning,
                    "grant a predefined role for it",
                );
            } else if Permission::named(name).is_none() {
                out.report(
                    role.resource,
                    value.span,
                    format!("`{name}` is not a permission that iamgate knows"),
                )
                .severity(Severity::Warning)
                .note(format!("if it does not exist, {REFUSAL}"))
                .suggest(name, closest(name, vocabulary.candidates(name)));
            }
        }
    }
}
