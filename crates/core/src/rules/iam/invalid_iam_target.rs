use iamgate_catalog::permissions::Role;
use iamgate_model::Target;
use iamgate_model::access::permission_prefixes;
use iamgate_syntax::words::matches_pattern;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-iam-target",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_iam_target.md"),
    check: Check::Model(check),
};

/// They have no permission on an account, and yet Google's documents or long-applied configurations grant them there.
const FIT_ACCOUNTS: [&str; 3] =
    ["clouddebugger.agent", "errorreporting.writer", "resourcemanager.projectCreator"];

/// Where some roles can be granted, among the types of the hierarchy. `*` stands for any text.
const LEVELS: [(&[&str], &str, &[&str]); 4] = [
    (
        &["Folder", "Organization"],
        "a folder or the organization",
        &["resourcemanager.projectCreator", "resourcemanager.folder*", "dlp.orgdriver"],
    ),
    (
        &["Organization"],
        "the organization",
        &[
            "billing.creator",
            "cloudsupport.admin",
            "cloudsupport.viewer",
            "iam.denyAdmin",
            "iam.denyReviewer",
            "iam.organizationRole*",
            "orgpolicy.policyAdmin",
            "resourcemanager.organizationViewer",
            "resourcesettings.admin",
            "securitycenter.assetsDiscoveryRunner",
            "securitycenter.notificationConfig*",
            "securitycenter.sourcesAdmin",
            "securitycenter.sourcesEditor",
            "securityposture.admin",
        ],
    ),
    (
        &["Organization"],
        "a billing account or the organization",
        &[
            "billing.admin",
            "billing.user",
            "billing.viewer",
            "billing.costsManager",
            "billing.projectCostsManager",
        ],
    ),
    (&["Project"], "a project", &["iam.roleAdmin"]),
];

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for policy in &model.policies {
        let Some(flaw) = &policy.target.flaw else { continue };
        let finding = out
            .report(policy.resource, policy.target.value.span, &flaw.reason)
            .against(LinkId::Naming(policy.resource, policy.target.value.span))
            .note(policy.refusal());
        if let Some((help, edit)) = flaw.remedy.as_deref() {
            finding.help(*help).safe_fix(edit.clone());
        }
    }
    for grant in &model.grants {
        let policy = model.policy(grant);
        let Some((severity, help)) = grant.role.known().and_then(|role| misfit(role, &policy.target)) else {
            continue;
        };
        out.report(
            policy.resource,
            grant.role.span,
            format!("{} cannot be granted on {}", grant.role, noun(&policy.target)),
        )
        .severity(severity)
        .against_grant(model, grant)
        .related(
            policy.resource,
            policy.target.value.span,
            match policy.target.account {
                Some(_) => "this sets who may use the account, not what it may do",
                None => "the target",
            },
        )
        .note(policy.refusal())
        .help(help);
    }
}

fn noun(target: &Target) -> String {
    if target.account.is_some() { "a service account".into() } else { article(target.name.kind()) }
}

/// A role can be granted on a resource only if it has a permission that acts there.
fn misfit(role: &str, target: &Target) -> Option<(Severity, String)> {
    let (name, kind) = (role.strip_prefix("roles/")?, target.name.kind());
    if name.starts_with("storage.legacy") && target.name.is_in_hierarchy() {
        return Some((Severity::Warning, "grant it on a bucket".into()));
    }
    if target.name.is_in_hierarchy() {
        let (levels, place, _) =
            LEVELS.iter().find(|(.., roles)| roles.iter().any(|it| matches_pattern(it, name)))?;
        return (!levels.contains(&kind)).then(|| (Severity::Warning, format!("grant it on {place}")));
    }
    let (role, prefixes) = (Role::named(role)?, permission_prefixes(kind)?);
    let fits = !name.contains('.')
        || prefixes.iter().any(|it| role.has_any(it))
        || (target.account.is_some() && FIT_ACCOUNTS.contains(&name));
    let help = match target.account {
        Some(_) => "grant the role on the project or the resource, with the account as the member",
        None => "grant it on the project, or choose a role for this type of resource",
    };
    (!fits).then(|| (Severity::Error, help.into()))
}
