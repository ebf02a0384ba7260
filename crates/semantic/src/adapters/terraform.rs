//! The adapter for the resources of Terraform's Google provider.

use iamgate_catalog::resources;
use iamgate_load::Input;
use iamgate_model::{
    Authority, Condition, CustomRole, Email, Flaw, GkeCluster, GoogleAccount, Grant, Idiom, Key, KeyRisk,
    Member, Parts, Policy, Principal, ResourceId, ResourceName, RoleName, RoleParent, Target, UnitId, Value,
};
use iamgate_syntax::edit::Edit;
use iamgate_terraform::{Kind, Resource, Val};

use super::acl::{Acl, Setter};
use super::terraform_estate;
use crate::inventory::{Declared, Terraformed};

static IDIOM: Idiom = Idiom {
    is_reconciled: false,
    refusal_of_one: "the apply fails",
    refusal_of_many: "the apply fails",
    to_bind_on_account: "make it a `google_service_account_iam_member`",
    risk_of_owning_all: "owners and Google's service agents lose any role that is not listed; destroying it can lock everyone out",
    to_own_less: "use `_iam_member` resources, unless this is meant",
    to_stop_competing: "use `_iam_member` resources only, or keep every member in the authoritative one",
    to_remove_safely: "keep one, and drop the other with a `removed` block that has `destroy = false`",
};

pub(super) fn read(input: &Input, id: ResourceId, terraformed: &Terraformed<'_>, parts: &mut Parts) {
    let resource = match terraformed.declared {
        Declared::Resource(resource) => resource,
        Declared::Cluster(it) => {
            return parts.gke_clusters.push(GkeCluster { resource: id, pool: it.pool.clone() });
        }
    };
    let arguments = &resource.arguments;
    match resource.kind {
        Kind::Account => {
            let email = Email::new(text(arguments, "account_id"), &resource.project.value(), Some(id));
            parts.google_accounts.push(GoogleAccount { resource: id, label: email.id.text().into(), email });
        }
        Kind::Key => {
            let risk = match arguments.get("public_key_data") {
                Some(_) => KeyRisk::Usual,
                None => KeyRisk::InState { is_encrypted: terraformed.root.encrypted },
            };
            let account = Email::parse(&text(arguments, "service_account_id"));
            parts.keys.push(Key {
                resource: id,
                account,
                span: resource.span_of("service_account_id"),
                risk,
                rotation: terraform_estate::rotation(resource),
            });
        }
        Kind::CustomRole => {
            let parent = match arguments.get("org_id") {
                Some(organization) => RoleParent::Organization(organization.value().last_segment()),
                None => RoleParent::Project(resource.project.value()),
            };
            let name = RoleName { parent, id: text(arguments, "role_id") };
            parts.custom_roles.push(CustomRole {
                resource: id,
                label: name.id.text().into(),
                name,
                permissions: terraform_estate::values(arguments.get("permissions")),
                is_disabled: text(arguments, "stage").text() == "DISABLED",
            });
        }
        Kind::Member | Kind::Binding | Kind::Policy => policy(input, id, terraformed.unit, resource, parts),
        Kind::Acl => {
            let bucket = target(input, terraformed.unit, resource, "google_storage_bucket_iam_member");
            let setter = Setter { resource: id, bucket, idiom: &IDIOM, outlives_removal: false };
            let field = |name: &str| match arguments.get(name) {
                Some(one) if name != "role_entity" => vec![one.value()],
                list => terraform_estate::values(list),
            };
            Acl::of(&resource.resource_type).inspect(|list| list.read(setter, &field, parts));
        }
        _ => terraform_estate::read(id, resource, parts),
    }
}

pub(super) fn text(holder: &Val, name: &str) -> Value {
    holder.get(name).map_or_else(|| Value::unstated(holder.span), Val::value)
}

fn condition(binding: &Val) -> Option<Condition> {
    let condition = binding.block("condition")?;
    let part = |name| if condition.is_opaque() { condition.value() } else { text(condition, name) };
    Some(Condition { title: part("title"), description: part("description"), expression: part("expression") })
}

fn policy(input: &Input, id: ResourceId, unit: UnitId, resource: &Resource, parts: &mut Parts) {
    let arguments = &resource.arguments;
    let authority = match resource.kind {
        Kind::Member => Authority::Member,
        Kind::Binding => Authority::Role(Box::new((text(arguments, "role"), condition(arguments)))),
        _ => Authority::Whole,
    };
    let target = target(input, unit, resource, &resource.resource_type);
    let is_dataset = target.name.kind() == "BigQueryDataset";
    let policy = parts.policies.len();
    parts.policies.push(Policy {
        resource: id,
        authority,
        target,
        idiom: &IDIOM,
        outlives_removal: false,
        empty_bindings: Box::default(),
    });

    let unknown = |span| Member { value: Value::unstated(span), principal: Principal::Unknown };
    let read = |written: &Val| member(input, written, is_dataset);
    for binding in &resource.bindings() {
        let members = match binding.get("members").or(binding.get("member")) {
            Some(one) if resource.kind == Kind::Member => vec![read(one)],
            Some(list) => {
                let sure = list.elements().into_iter().filter(|it| it.is_sure).map(|it| read(&it.value));
                sure.chain(list.items().is_none().then(|| unknown(list.span))).collect()
            }
            None => vec![unknown(binding.span)],
        };
        for member in members {
            let (role, condition) = (text(binding, "role"), condition(binding).map(Box::new));
            parts.grants.push(Grant { policy, role, member, condition });
        }
    }
}

fn member(input: &Input, written: &Val, is_dataset: bool) -> Member {
    let mut member =
        if is_dataset { dataset_member(written.value()) } else { Member::parse(written.value()) };
    let (span, expression) = (member.value.span, input.source(written.span).slice(written.span));
    let starts_unknown = member.value.placeholders().next().is_some_and(|range| range.start == 0);
    match &mut member.principal {
        Principal::Invalid(flaw) if expression.ends_with(".email") => {
            let edit = Edit { span, text: format!("\"serviceAccount:${{{expression}}}\"") };
            let is_whole = span == written.span && !expression.contains('"');
            flaw.remedy = is_whole.then(|| Box::new(("put `serviceAccount:` before the email", Some(edit))));
        }
        // An unknown start may bring the type with it.
        Principal::Invalid(_) if starts_unknown => member.principal = Principal::Unknown,
        Principal::Other if member.value.text().starts_with("deleted:") => {
            let flaw = Flaw::new("the Google provider takes no `deleted:` member", None);
            member.principal =
                Principal::Invalid(Flaw { remedy: Some(Box::new(("remove it", None))), ..flaw });
        }
        _ => {}
    }
    member
}

/// The provider turns a dataset's members into entries of its access list, and has none for these.
fn dataset_member(value: Value) -> Member {
    const UNWRAPPED: [&str; 7] = [
        "allUsers",
        "principal",
        "principalSet",
        "principalHierarchy",
        "projectOwner",
        "projectEditor",
        "projectViewer",
    ];
    let mut member = Member::parse_for_dataset(value);
    let kind = member.value.text().split(':').next().unwrap_or_default();
    if UNWRAPPED.contains(&kind) && !matches!(member.principal, Principal::Invalid(_)) {
        let reason = format!("on a BigQuery dataset, the provider takes `{kind}` only after `iamMember:`");
        member.principal = Principal::Invalid(Flaw::new(reason, Some(format!("iamMember:{}", member.value))));
    }
    member
}

/// What `resource` is set on, which it names with the arguments of a `grant_type`.
fn target(input: &Input, unit: UnitId, resource: &Resource, grant_type: &str) -> Target {
    let (name, argument) = match resources::granted_by(grant_type) {
        Some(ty) => (listed_name(resource, ty), ty.parts().next_back().unwrap_or_default()),
        None => (unlisted_name(resource), ""),
    };
    let written = match resource.arguments.get(argument) {
        Some(stated) => stated.value(),
        None => name.parts().last().cloned().unwrap_or_else(|| resource.project.value()),
    };
    let account = (name.kind() == "IAMServiceAccount").then(|| Email::parse(&written));
    let name = account.as_ref().map_or(name, |it| ResourceName::parse("IAMServiceAccount", &it.to_value()));
    // A part that is wholly unknown may be a path, which names a project of its own.
    let may_name_project = name.parts().iter().skip(1).any(|part| part.is_stated() && part.is_opaque());
    let project = match (&account, name.project()) {
        (Some(account), _) => account.project.clone(),
        (_, Some(project)) if !may_name_project => project.clone(),
        _ => Value::unstated(written.span),
    };
    // Each symbol stands for one thing within one root.
    let key = name.settled_key().or_else(|| written.is_stated().then(|| name.key_within(unit)));
    // The argument is where a reader looks for the target, wherever its value was written.
    let value = written.at(resource.span_of(argument));
    let flaw =
        account.as_ref().and_then(|_| bare_email(input, &value)).or_else(|| role_as_project(&name, &value));
    Target { name, key, value, account, project, is_dangling: false, flaw }
}

/// Each part comes from the argument of its name, from a path in a later one, or else from the provider.
fn listed_name(resource: &Resource, ty: &'static resources::ResourceType) -> ResourceName {
    let mut name = ResourceName::blank(ty, resource.place.span);
    for (position, part) in Vec::from_iter(ty.parts()).into_iter().enumerate().rev() {
        let default = match &resource.default_location {
            _ if part == "project" => Some(&resource.project),
            Some((argument, location)) if *argument == part => Some(location),
            _ => None,
        };
        if let Some(value) = resource.arguments.get(part).or(default) {
            name.give(position, &value.value());
        }
    }
    name
}

/// For a type that is newer than the catalog: the provider's defaults, and every argument that is not about the grant.
fn unlisted_name(resource: &Resource) -> ResourceName {
    let target =
        resource.resource_type.trim_start_matches("google_").rsplit_once("_iam_").map_or("", |(it, _)| it);
    let is_part =
        |name: &str| !matches!(name, "role" | "member" | "members" | "condition" | "policy_data" | "project");
    let stated = resource
        .arguments
        .entries()
        .into_iter()
        .flatten()
        .filter(|(name, it)| is_part(name) && !it.is_null());
    let defaults = [&resource.project].into_iter().chain(resource.default_location.iter().map(|(_, it)| it));
    ResourceName::unlisted(
        &target.replace('_', " "),
        defaults.chain(stated.map(|(_, it)| it)).map(Val::value),
    )
}

/// The service-accounts module takes an entry of `project_roles` that has no `=>` for both the project and the role.
fn role_as_project(name: &ResourceName, value: &Value) -> Option<Box<Flaw>> {
    let is_role =
        name.kind() == "Project" && (value.text().starts_with("roles/") || value.text().contains("/roles/"));
    let remedy = Some(Box::new(("in `project_roles`, write each entry as `PROJECT=>ROLE`", None)));
    is_role.then(|| {
        Box::new(Flaw {
            remedy,
            ..Flaw::new(format!("`{value}` is a role, and stands where a project is wanted"), None)
        })
    })
}

/// `service_account_id` takes `projects/PROJECT/serviceAccounts/EMAIL`.
fn bare_email(input: &Input, value: &Value) -> Option<Box<Flaw>> {
    let (text, expression) = (value.text(), input.source(value.span).slice(value.span));
    let is_bare = text.contains('@')
        && !text.contains('/')
        && (!text.starts_with("${") || expression.ends_with(".email"));
    let account = expression.strip_suffix(".email").filter(|it| it.starts_with("google_service_account."));
    let edit = account.map(|account| Edit { span: value.span, text: format!("{account}.name") });
    let remedy = ("use the account's `name`, which is `projects/PROJECT/serviceAccounts/EMAIL`", edit);
    let flaw = Flaw::new("`service_account_id` takes an account's full name, and not its email", None);
    is_bare.then(|| Box::new(Flaw { remedy: Some(Box::new(remedy)), ..flaw }))
}
