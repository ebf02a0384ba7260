use iamgate_model::{Answer, CustomRole, Grant, ResourceId, RoleName, Value};
use iamgate_syntax::words::Typos;
use rustc_hash::FxHashMap;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "custom-role-mismatch",
    family: Family::Iam,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("custom_role_mismatch.md"),
    check: Check::Model(check),
};

/// The declared roles, by their ids and by the names of their resources.
struct Roles<'m> {
    model: &'m Model<'m>,
    by_name: FxHashMap<&'m str, Vec<ResourceId>>,
    /// The same by project too, where that is known.
    by_project: FxHashMap<(&'m str, Option<&'m str>), Vec<ResourceId>>,
}

impl<'m> Roles<'m> {
    fn new(model: &'m Model<'m>) -> Self {
        let mut roles = Self { model, by_name: FxHashMap::default(), by_project: FxHashMap::default() };
        for role in &model.custom_roles {
            let (id, project) = (role.name.id.text(), role.name.project().and_then(Value::known));
            for name in [id].into_iter().chain((role.label != id).then_some(&*role.label)) {
                roles.by_name.entry(name).or_default().push(role.resource);
                roles.by_project.entry((name, project)).or_default().push(role.resource);
            }
        }
        roles
            .by_name
            .values_mut()
            .chain(roles.by_project.values_mut())
            .for_each(|all| model.places.sort(all));
        roles
    }

    /// The roles called `name` that may be in `project`, nearest to `from` first.
    fn named(
        &self,
        name: &'m str,
        project: Option<&'m Value>,
        from: ResourceId,
    ) -> impl Iterator<Item = &'m CustomRole> {
        let (model, project) = (self.model, project.and_then(Value::known));
        let lists = match project {
            Some(_) => [self.by_project.get(&(name, project)), self.by_project.get(&(name, None))],
            None => [self.by_name.get(name), None],
        };
        let roles = lists.into_iter().flatten().flat_map(move |all| model.places.outward(from, all));
        roles.filter_map(move |&id| model.custom_role(id))
    }
}

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    let roles = Roles::new(model);
    let typos = Typos::new(roles.by_name.keys().copied());
    for grant in &model.grants {
        let (policy, custom) = (model.policy(grant), RoleName::parse(&grant.role));
        let project = custom.as_ref().and_then(RoleName::project);
        if project.is_some_and(|project| outside_its_project(model, out, grant, project)) {
            continue;
        }
        let bare =
            || grant.role.known()?.strip_prefix("roles/").filter(|id| !iamgate_catalog::roles::exists(id));
        let Some(id) = custom.as_ref().map_or_else(bare, |custom| custom.id.known()) else { continue };
        let has_id = |role: &&CustomRole| role.name.id.text() == id;
        let in_scope = |name| {
            let may_be_meant =
                |role: &&CustomRole| custom.as_ref().is_none_or(|it| it.may_share_parent(&role.name));
            roles.named(name, project, policy.resource).filter(may_be_meant)
        };
        if custom.is_some() && in_scope(id).any(|role| has_id(&role)) {
            continue;
        }
        // The same id in another project is another role, unless the grant is on this one's project.
        let target = &policy.target.project;
        let is_in_target =
            |role: &&CustomRole| role.name.project().is_some_and(|it| it.equals(target) == Answer::Yes);
        let misfiled = roles.named(id, Some(target), policy.resource).filter(has_id).find(is_in_target);
        let similar = || {
            let mut candidates = [id].into_iter().chain(typos.of(id)).flat_map(in_scope);
            candidates.find(|role| model.places.sees(policy.resource, role.resource))
        };
        let Some(role) = misfiled.or_else(similar) else { continue };
        let message = format!("`{}` is not the name of the custom role that the input declares", grant.role);
        out.report_grant(model, grant, grant.role.span, message)
            .against_grant(model, grant)
            .related(role.resource, role.name.id.span, "the role is declared here")
            .note(format!("if no such role exists, {}", policy.refusal()))
            .help(format!("write it as `projects/PROJECT/roles/{}`", role.name.id))
            .suggest(grant.role.text(), role.name.known());
    }
}

/// Reports a project's role that is granted on something outside that project.
fn outside_its_project(model: &Model<'_>, out: &mut Findings<'_>, grant: &Grant, project: &Value) -> bool {
    let target = &model.policy(grant).target;
    let is_number = |project: &Value| project.text().parse::<u64>().is_ok();
    let above = target.name.is_above_projects();
    let managed_account = target.account.as_ref().is_none_or(|account| account.standard);
    let elsewhere = target.project.equals(project) == Answer::No
        && !is_number(project)
        && !is_number(&target.project)
        && managed_account;
    if above || elsewhere {
        let owner = model.owner(grant);
        out.report_grant(
            model,
            grant,
            project.span,
            format!("a custom role of the project {project} can be granted only inside it"),
        )
        .severity(Severity::Error)
        .against_grant(model, grant)
        .related(
            owner,
            target.value.span,
            if above { "this is above any project".into() } else { format!("this is in {}", target.project) },
        )
        .note(model.policy(grant).refusal())
        .help("define the role in the target's project, or in the organization");
    }
    above || elsewhere
}
