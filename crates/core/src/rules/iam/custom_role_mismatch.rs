use iamgate_model::{Answer, Grant, Value};
use iamgate_syntax::words::Typos;
use rustc_hash::FxHashMap;

use crate::graph::{CustomRole, custom_role_name};
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "custom-role-mismatch",
    family: Family::Iam,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("custom_role_mismatch.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    let mut by_name = FxHashMap::<&str, Vec<&Object<'_>>>::default();
    for role in cx.of_kind("IAMCustomRole") {
        let id = role.node.str_at(&["spec", "resourceID"]);
        id.into_iter().chain([role.name.text()]).for_each(|name| by_name.entry(name).or_default().push(role));
    }
    let typos = Typos::new(by_name.keys().copied());

    for grant in &cx.graph.grants {
        let owner = cx.graph.owner(grant);
        let custom = CustomRole::parse(&grant.role);
        if let Some(project) = custom.as_ref().and_then(|custom| custom.project.as_ref())
            && outside_its_project(cx, out, grant, project)
        {
            continue;
        }
        let bare = grant
            .role
            .known()
            .and_then(|role| role.strip_prefix("roles/"))
            .filter(|id| !iamgate_catalog::roles::exists(id));
        let Some(id) = custom.as_ref().map_or(bare, |custom| custom.id.known()) else { continue };
        let named = |name: &str| {
            by_name.get(name).into_iter().flatten().filter(|role| cx.places.sees(owner, role.id)).take(RIVALS)
        };
        let in_scope = |role: &&&Object<'_>| custom.as_ref().is_none_or(|custom| custom.may_hold(cx, role));
        if custom.is_some() && named(id).filter(in_scope).any(|role| role.resource_id().text() == id) {
            continue;
        }
        // The same id in another project is another role, unless the grant is on this one's project.
        let target = &cx.graph.policy(grant).target.project;
        let misfiled = named(id)
            .find(|role| cx.project(role).equals(target) == Answer::Yes && role.resource_id().text() == id);
        let near = || named(id).chain(typos.of(id).into_iter().flat_map(named)).find(in_scope);
        if let Some(role) = misfiled.or_else(near) {
            out.report_grant(
                cx,
                grant,
                grant.role.span,
                format!("`{}` is not the name of the custom role that the input declares", grant.role),
            )
            .related(role.id, role.resource_id().span, "the role is declared here")
            .note(format!("if no such role exists, {}", super::refused(cx.object(owner))))
            .help(format!("write it as `projects/PROJECT/roles/{}`", role.resource_id()))
            .suggest(cx, grant.role.text(), custom_role_name(cx, role));
        }
    }
}

/// Reports a project's role that is granted on something outside that project.
fn outside_its_project(cx: &Context<'_>, out: &mut Findings, grant: &Grant, project: &Value) -> bool {
    let target = &cx.graph.policy(grant).target;
    let is_number = |project: &Value| project.text().parse::<u64>().is_ok();
    let above = matches!(target.kind.as_str(), "Folder" | "Organization" | "BillingAccount");
    let managed_account = target.account.as_ref().is_none_or(|account| account.standard);
    let elsewhere = target.project.equals(project) == Answer::No
        && !is_number(project)
        && !is_number(&target.project)
        && managed_account;
    if above || elsewhere {
        let owner = cx.graph.owner(grant);
        out.report_grant(
            cx,
            grant,
            project.span,
            format!("a custom role of the project {project} can be granted only inside it"),
        )
        .severity(Severity::Error)
        .related(
            owner,
            target.value.span,
            if above { "this is above any project".into() } else { format!("this is in {}", target.project) },
        )
        .note(super::refused(cx.object(owner)))
        .help("define the role in the target's project, or in the organization");
    }
    above || elsewhere
}
