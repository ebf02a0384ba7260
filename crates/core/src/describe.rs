//! What the catalog knows about a kind or a field.

use iamgate_catalog::{
    Controller, Facts, Immutability, Refuses, Schema, Type, Variant, Version, is_beyond_controller,
};
use iamgate_semantic::release::Release;
use iamgate_syntax::words;
use serde::Serialize;

use crate::request::Request;
use crate::typed_names::suggestion;

const API_SERVER: &str = "the API server";
const WEBHOOK: &str = "Config Connector's webhook";

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Description {
    pub kind: String,
    pub api_versions: Vec<String>,
    /// The release described: the one in use, or the last that has this if that one does not.
    pub release: Version,
    pub in_release_in_use: bool,
    /// The releases that have the kind or field.
    pub releases: String,
    pub controller: &'static str,
    /// How IAM policies can target the kind; absent if they cannot.
    pub iam: Option<IamSupport>,
    /// The field asked for; absent for a whole kind.
    pub field: Option<Field>,
    /// The fields below it, or those of the kind's `spec`.
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Field {
    pub path: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub required: bool,
    pub immutable: bool,
    /// What refuses a change to an immutable field.
    pub enforced_by: Option<&'static str>,
    /// Which changes are refused, if not all are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only: Option<String>,
    pub values: Vec<String>,
    pub pattern: Option<String>,
    pub default: Option<serde_json::Value>,
    pub reference: Option<ReferenceTarget>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReferenceTarget {
    /// Absent if the manifest names the kind or upstream does not say.
    pub kind: Option<String>,
    /// What `external` takes.
    pub external: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct IamSupport {
    pub conditions: bool,
    pub audit_configs: bool,
    /// What `resourceRef.external` takes.
    pub external: Vec<String>,
}

/// Describes `Kind` or `Kind.path.to.field`. The kind's case and a leading `spec.` are optional.
///
/// # Errors
/// A message with a suggestion, if no release has the kind or the field.
pub fn describe(query: &str, request: &Request) -> Result<Description, String> {
    let catalog = request.crds.catalog();
    let mut parts = query.split('.').map(|part| part.split('[').next().unwrap_or(part));
    let asked = parts.next().unwrap_or_default();
    let kind =
        catalog.names().find(|name| name.eq_ignore_ascii_case(asked)).and_then(|name| catalog.kind(name));
    let kind = kind.ok_or_else(|| {
        let by_ending = || {
            catalog
                .names()
                .filter(|name| asked.len() > 3 && name.ends_with(asked))
                .min_by_key(|name| name.len())
        };
        format!(
            "no release has a kind `{asked}`{}",
            suggestion(words::closest(asked, catalog.names()).or_else(by_ending))
        )
    })?;
    let mut path: Vec<&str> = parts.collect();
    if path.first().is_some_and(|first| !matches!(*first, "spec" | "status")) {
        path.insert(0, "spec");
    }

    let in_use = Release::select(request.settings.kcc_version).version;
    let releases = kind
        .releases_where(|d| d.stored_schema().is_some_and(|root| root.at(path.iter().copied()).is_some()));
    let release = if releases.contains(in_use) { Some(in_use) } else { releases.last() };
    let described = release
        .and_then(|release| kind.facts(release))
        .and_then(|f| Some((f.definition.stored_schema()?, f)));
    let Some((root, facts)) = described else {
        let root = kind.definitions.last().and_then(|revision| revision.value.stored_schema());
        let parent = (0..path.len())
            .rev()
            .find_map(|depth| Some((root?.at(path[..depth].iter().copied())?, path[depth])));
        let meant = parent.and_then(|(parent, name)| {
            words::closest(name, parent.element().fields.keys().map(String::as_str))
        });
        return Err(format!(
            "no release of {} has a field `{}`{}",
            kind.name,
            path.join("."),
            suggestion(meant)
        ));
    };

    let parent = if path.is_empty() { vec!["spec"] } else { path.clone() };
    let names = root.at(parent.iter().copied()).into_iter().flat_map(|schema| schema.element().fields.keys());
    Ok(Description {
        kind: kind.name.clone(),
        api_versions: facts
            .definition
            .versions
            .iter()
            .map(|v| format!("{}/{}", facts.definition.group, v.name))
            .collect(),
        release: facts.release,
        in_release_in_use: facts.release == in_use,
        releases: releases.to_string(),
        controller: controller_name(facts.controller),
        iam: facts.mapping.iam.clone().map(|iam| IamSupport {
            conditions: iam.conditions,
            audit_configs: iam.audit,
            external: iam.formats,
        }),
        field: field(&facts, root, &path),
        fields: names.filter_map(|name| field(&facts, root, &[&parent[..], &[name]].concat())).collect(),
    })
}

/// The kinds of the release in use, by name.
pub fn kinds(request: &Request) -> Vec<&str> {
    let (catalog, release) = (request.crds.catalog(), Release::select(request.settings.kcc_version).version);
    catalog
        .names()
        .filter(|name| catalog.kind(name).is_some_and(|kind| kind.facts(release).is_some()))
        .collect()
}

fn field(facts: &Facts<'_>, root: &Schema, path: &[&str]) -> Option<Field> {
    let (name, above) = path.split_last()?;
    let parent = root.at(above.iter().copied())?.element();
    let schema = parent.child(name)?;
    let (enforced_by, only) = immutability(facts, root, path).unzip();
    let allowed = schema
        .element()
        .allowed
        .iter()
        .map(|value| value.as_str().map_or_else(|| value.to_string(), String::from));
    let reference = schema
        .element()
        .reference
        .as_ref()
        .or(parent.reference.as_ref().filter(|_| matches!(*name, "external" | "name")));
    Some(Field {
        path: path.join("."),
        type_name: type_name(schema),
        required: parent.required.iter().any(|required| required == name),
        immutable: enforced_by.is_some(),
        enforced_by,
        only: only.flatten(),
        values: allowed.chain(schema.listed.iter().cloned()).collect(),
        pattern: schema.pattern.clone(),
        default: schema.default.clone(),
        reference: reference.map(|reference| ReferenceTarget {
            kind: reference.kind.clone(),
            external: reference
                .formats
                .iter()
                .cloned()
                .chain(reference.field.iter().map(|field| format!("{{{field}}}")))
                .collect(),
        }),
    })
}

/// What stands in the way of a change to the field at `path`, and of which changes if not of all.
fn immutability(facts: &Facts<'_>, root: &Schema, path: &[&str]) -> Option<(&'static str, Option<String>)> {
    let ["spec", path @ ..] = path else { return None };
    let (mut field, mut in_list, mut fails) = (root.fields.get("spec")?, false, false);
    if field.immutable == Some(Immutability::Rule) {
        return Some((API_SERVER, None));
    }
    let mut partial = None;
    // What holds for a whole value holds for everything in it, so the outermost obstacle comes first.
    for depth in 1..=path.len() {
        in_list |= field.items.is_some();
        field = field.element().child(path[depth - 1])?;
        if field.immutable == Some(Immutability::Rule) && !in_list {
            return Some((API_SERVER, None));
        }
        match facts.guard(&path[..depth]).filter(|_| !in_list) {
            Some(guard) if guard.refuses == Refuses::Value => {
                return Some((
                    WEBHOOK,
                    guard.only.map(|variant| format!("a change {}", on_variant(variant))),
                ));
            }
            Some(guard) if depth == path.len() => {
                let variant = guard.only.map(|variant| format!(" {}", on_variant(variant)));
                partial = Some(format!("adding or removing it{}", variant.unwrap_or_default()));
            }
            Some(_) => {}
            None => fails |= is_beyond_controller(facts.controller, &path[..depth], field, in_list),
        }
    }
    if partial.is_some() { Some((WEBHOOK, partial)) } else { fails.then_some(("Google's API", None)) }
}

fn on_variant(variant: Variant) -> &'static str {
    match variant {
        Variant::Global => "on a global resource",
        Variant::Regional => "on a regional resource",
        Variant::Zonal => "on a zonal resource",
        Variant::Template => "on an instance that keeps a template",
    }
}

fn type_name(schema: &Schema) -> String {
    match (&schema.items, &schema.values, schema.ty) {
        (Some(items), ..) => format!("list of {}", type_name(items)),
        (_, Some(values), _) => format!("map of {}", type_name(values)),
        _ if schema.reference.is_some() => "reference".into(),
        (.., Type::IntOrString) => "integer or string".into(),
        (.., other) => format!("{other:?}").to_lowercase(),
    }
}

fn controller_name(controller: Controller) -> &'static str {
    match controller {
        Controller::Terraform => "Terraform",
        Controller::Dcl => "DCL",
        Controller::Direct => "direct",
        Controller::Iam => "IAM",
        Controller::Operator => "operator",
        Controller::None => "none",
        Controller::Foreign => "not Config Connector's",
    }
}
