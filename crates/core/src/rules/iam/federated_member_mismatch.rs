use iamgate_model::{Answer, Federated, Grant, Principal};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "federated-member-mismatch",
    family: Family::Iam,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("federated_member_mismatch.md"),
    check: Check::Model(check),
};

const HOST: &str = "://iam.googleapis.com/";

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for grant in model.grants.iter().filter(|it| !matches!(it.member.principal, Principal::Invalid(_))) {
        let (value, Some((scheme, path))) = (&grant.member.value, grant.member.value.text().split_once(HOST))
        else {
            continue;
        };
        let start = value
            .part(scheme.len() + HOST.len()..value.text().len())
            .masked()
            .split('/')
            .next()
            .map_or(0, str::len);
        let is_short = value
            .part(scheme.len() + HOST.len()..scheme.len() + HOST.len() + start)
            .known()
            .is_some_and(|first| {
                let rest = &path[start..];
                !matches!(first, "projects" | "locations" | "organizations" | "folders")
                    && ["/attribute.", "/subject/", "/group/", "/*"].iter().any(|it| rest.starts_with(it))
            });
        if is_short {
            out.report_grant(model, grant, value.span, format!("`{}` is a pool's id, and a member needs its whole name", &path[..start]))
                .severity(Severity::Error)
                .against_grant(model, grant)
                .note(model.policy(grant).refusal())
                .help("write `projects/NUMBER/locations/global/workloadIdentityPools/ID`, which is the pool's `name`");
        } else if let Some(member) = Federated::parse(value) {
            check_selector(model, grant, scheme, &member, out);
        }
    }
}

fn check_selector(
    model: &Model<'_>,
    grant: &Grant,
    scheme: &str,
    member: &Federated,
    out: &mut Findings<'_>,
) {
    let (value, first) = (&grant.member.value, member.selector.text().split('/').next().unwrap_or_default());
    let providers =
        Vec::from_iter(model.providers.iter().filter(|it| member.is_in_pool_of(it) != Answer::No));
    let needed = if first == "group" {
        Some("google.groups")
    } else {
        Some(first).filter(|it| it.starts_with("attribute.") && !it.contains('$'))
    };
    let maps = |provider: &&iamgate_model::Provider, key: &str| match &provider.mapping {
        Some(all) if all.is_empty() && provider.issuer.is_none() => key == "attribute.aws_role",
        mapping => mapping.as_ref().is_none_or(|all| all.iter().any(|(own, _)| own == key)),
    };
    match needed {
        Some(_) if scheme == "principal" => {
            out.report_grant(
                model,
                grant,
                value.span,
                "this member matches nobody: an attribute or a group needs `principalSet://`",
            )
            .against_grant(model, grant)
            .suggest(value.text(), value.known().map(|it| it.replacen("principal:", "principalSet:", 1)));
        }
        Some(key) if !providers.is_empty() && !providers.iter().any(|it| maps(it, key)) => {
            out.report_grant(
                model,
                grant,
                value.span,
                format!("this member matches nobody: no provider of the pool {} maps `{key}`", member.pool),
            )
            .against_grant(model, grant)
            .related(
                providers[0].resource,
                model.describe(providers[0].resource).name_span,
                "this provider does not map it",
            )
            .note("the grant is made, and signing in is refused")
            .help(format!("add `{key}` to the provider's attribute mapping"));
        }
        None if first == "*" && providers.iter().any(|it| it.condition.is_none()) => {
            out.report_grant(
                model,
                grant,
                value.span,
                format!("this member is every identity that the pool {} admits", member.pool),
            )
            .note("a provider of the pool has no condition, so that is every token of its issuer")
            .help("name a subject or an attribute");
        }
        _ => {}
    }
}
