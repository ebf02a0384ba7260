//! Finds resources and permissions by the names that people type.

use iamgate_catalog::permissions::{self, Permission, Role};
use iamgate_catalog::resources;
use iamgate_model::access::{Network, ScopeId, fits};
use iamgate_model::placeholder::{Forms, readable};
use iamgate_model::{ResourceName, Value};
use iamgate_syntax::{Span, words};

pub(crate) fn suggestion(meant: Option<&str>) -> String {
    meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default()
}

pub(crate) fn permission(typed: &str) -> Result<Permission, String> {
    Permission::named(typed).ok_or_else(|| {
        if Role::named(typed).is_some() {
            return format!("`{typed}` is a role; `iamgate describe {typed}` lists its permissions");
        }
        let all = Vec::from_iter(permissions::all());
        format!(
            "there is no permission `{typed}`{}",
            suggestion(words::closest(typed, all.iter().map(String::as_str)))
        )
    })
}

/// The one spelling of a resource that scopes have as their path.
fn as_path(typed: &str) -> String {
    let typed = typed.trim().trim_end_matches('/');
    let typed = typed.strip_prefix("//").and_then(|full| Some(full.split_once('/')?.1)).unwrap_or(typed);
    let bucket =
        ["gs://", "b/", "buckets/", "projects/_/buckets/"].iter().find_map(|start| typed.strip_prefix(start));
    let dataset =
        typed.strip_prefix("bq://").map_or_else(|| typed.split_once(':'), |rest| rest.split_once(['.', ':']));
    match (bucket, dataset) {
        (Some(rest), _) => format!("gs://{}", rest.split('/').next().unwrap_or(rest)),
        _ if typed.contains('@') => typed.rsplit([':', '/']).next().unwrap_or(typed).to_lowercase(),
        (_, Some((project, dataset))) if !project.contains('/') => {
            format!("projects/{project}/datasets/{dataset}")
        }
        _ => typed.split("/versions/").next().unwrap_or(typed).into(),
    }
}

/// The name that `path` is. Where several types have that form, `permission` tells them apart.
fn name_of(path: &str, permission: &str) -> Option<ResourceName> {
    let value = Value::derived(path, Span::default()).with_forms(Forms::Symbols);
    let segments = Vec::from_iter(path.split('/'));
    let has_form = |format: &str| {
        format.split('/').count() == segments.len()
            && format.split('/').zip(&segments).all(|(own, theirs)| own.starts_with('{') || own == *theirs)
    };
    let service = permission.split('.').next().unwrap_or_default().trim_start_matches("cloud");
    let of_form = resources::all().iter().filter(|ty| has_form(ty.format));
    let kind = match () {
        () if path.starts_with("gs://") => "StorageBucket",
        () if path.contains('@') => "IAMServiceAccount",
        () => of_form.min_by_key(|ty| !ty.kind.to_lowercase().starts_with(service))?.kind,
    };
    Some(ResourceName::parse(kind, &value))
}

/// The scopes that `typed` names. One that the input lacks is added, if what lies above it is there.
pub(crate) fn resource(
    network: &mut Network<'_>,
    typed: &str,
    permission: &str,
) -> Result<Vec<ScopeId>, String> {
    let path = as_path(typed);
    let named = |test: &dyn Fn(&str) -> bool| {
        Vec::from_iter(network.scopes().filter(|&it| test(&readable(&network.scope(it).path))))
    };
    let is_labelled = |&id: &ScopeId| network.scope(id).labels.iter().any(|label| label == typed);
    let as_dataset =
        typed.split_once('.').map(|(project, dataset)| format!("projects/{project}/datasets/{dataset}"));
    let attempts = [
        named(&|own| own == path || Some(own) == as_dataset.as_deref()),
        network.scopes().filter(is_labelled).collect(),
        named(&|own| {
            Vec::from_iter(own.split('/').skip(1).step_by(2)).join("/") == typed
                || own.rsplit('/').next() == Some(typed)
        }),
    ];
    if let Some(mut found) = attempts.into_iter().find(|found| !found.is_empty()) {
        if found.iter().any(|&it| fits(permission, &network.scope(it).kind)) {
            found.retain(|&it| fits(permission, &network.scope(it).kind));
        }
        let paths =
            std::collections::BTreeSet::from_iter(found.iter().map(|&it| readable(&network.scope(it).path)));
        return match paths.len() {
            1 => Ok(found),
            _ => Err(format!("`{typed}` may be {}; give the whole name", words::list(paths, "or"))),
        };
    }
    let scopes = network.scopes().map(|it| network.scope(it));
    let known = scopes.flat_map(|it| it.labels.iter().chain([&it.path])).map(String::as_str);
    let meant = words::closest(&path, known).map(|it| readable(it).into_owned());
    let added = name_of(&path, permission).map(|name| network.scope_for(name));
    match added {
        Some(scope) if meant.is_none() && network.upward(scope).any(|it| network.may_have(it)) => {
            Ok(vec![scope])
        }
        _ => Err(format!("the input has no resource `{typed}`{}", suggestion(meant.as_deref()))),
    }
}

/// The scopes that fit `patterns`, and all that lies in them, as far as one of `permissions` can act on it. A pattern
/// such as `projects/prod/secrets/*` also stands for the secrets that the input does not name.
pub(crate) fn resources(
    network: &mut Network<'_>,
    patterns: &[String],
    permissions: &[Permission],
) -> Vec<ScopeId> {
    let names = Vec::from_iter(permissions.iter().map(|it| it.name()));
    let patterns = Vec::from_iter(patterns.iter().map(|typed| as_path(typed)));
    let mut unnamed = Vec::new();
    for pattern in patterns.iter().filter(|it| it.starts_with("projects/") || !it.contains('*')) {
        let end = pattern.match_indices('/').nth(1).map_or(pattern.len(), |(at, _)| at);
        let (start, rest) = pattern.split_at(end);
        let scopes = network.scopes().map(|it| network.scope(it));
        let projects = scopes
            .filter(|it| it.kind == "Project" && words::matches_pattern(start, &it.path))
            .map(|it| it.path.clone());
        for project in Vec::from_iter(projects.chain((!start.contains('*')).then(|| start.into()))) {
            let name =
                name_of(&(project + &rest.replace('*', "${any}")), names.first().map_or("", String::as_str));
            unnamed.extend(name.map(|name| network.scope_for(name)));
        }
    }
    let is_named = |id: ScopeId| {
        let scope = network.scope(id);
        let mut own = scope.labels.iter().chain([&scope.path]);
        unnamed.contains(&id)
            || own.any(|name| patterns.iter().any(|pattern| words::matches_pattern(pattern, name)))
    };
    let is_wanted = |&id: &ScopeId| {
        (patterns.is_empty() || network.upward(id).any(is_named))
            && names.iter().any(|name| fits(name, &network.scope(id).kind))
    };
    network.scopes().filter(is_wanted).collect()
}
