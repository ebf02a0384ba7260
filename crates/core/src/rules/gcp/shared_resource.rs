use iamgate_catalog::Controller;
use iamgate_model::{Claims, Value};
use rustc_hash::FxHashMap;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "shared-resource",
    family: Family::Gcp,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("shared_resource.md"),
    check: Check::Manifests(check),
};

fn check<'a>(cx: &Manifests<'a>, out: &mut Findings<'_>) {
    let named = |object: &'a Object<'a>| {
        let stated =
            object.spec("resourceID").and_then(iamgate_syntax::Node::as_str).filter(|id| !id.is_empty());
        (object.kind, stated.unwrap_or(object.name.text()))
    };
    let managed = || {
        cx.objects.iter().filter(|object| object.managed().is_some_and(|it| it.controller != Controller::Iam))
    };
    let mut is_repeated = FxHashMap::with_capacity_and_hasher(managed().count(), Default::default());
    managed()
        .for_each(|object| _ = is_repeated.entry(named(object)).and_modify(|it| *it = true).or_insert(false));

    let repeated = managed().filter(|object| is_repeated[&named(object)]);
    let claims: Vec<_> = repeated.filter_map(|object| Some((identity(cx, object)?, object))).collect();
    let owners =
        Claims::new(&cx.places, claims.iter().map(|(identity, object)| (identity, object.id, *object)));
    for (identity, object) in &claims {
        let explicit = |object: &Object<'_>| object.spec("resourceID").is_some();
        // Other controllers may let Google choose the id when none is given.
        let named = object.facts.is_some_and(|facts| facts.controller == Controller::Terraform);
        let mut others =
            owners.beside(identity, object.id).chain(owners.in_other_clusters(identity, object.id));
        let rival =
            others.find(|other| other.id < object.id && (named || explicit(other) || explicit(object)));
        if let Some(other) = rival.filter(|other| !(keeps_api_enabled(other) && keeps_api_enabled(object))) {
            let id = object.resource_id();
            // A fleet feature is switched on, often from each cluster that needs it.
            let spec = |object: &Object<'_>| object.node.get("spec").map(iamgate_syntax::Node::to_json);
            let agreed = object.kind == "GKEHubFeature" && spec(object) == spec(other);
            out.report(object.id, id.span, format!("two objects manage the {} `{id}`", object.kind))
                .severity(if agreed { Severity::Note } else { Severity::Warning })
                .involves(other.id)
                .related(other.id, other.resource_id().span, format!("{} manages it too", other.qualified()))
                .note("each undoes the other's changes, and deleting either deletes the resource")
                .help("keep one, and refer to it from elsewhere with `external`");
        }
    }
}

/// Enabling an API twice is harmless if neither object ever disables it.
fn keeps_api_enabled(object: &Object<'_>) -> bool {
    let stays_on = object.annotation_text("cnrm.cloud.google.com/disable-on-destroy") == Some("false");
    object.kind == "Service" && (stays_on || object.abandoned().is_some())
}

/// Text that two objects share only if they are certainly the same Google resource.
fn identity(cx: &Manifests<'_>, object: &Object<'_>) -> Option<String> {
    let (facts, schema) = (object.managed()?, object.spec_schema()?);
    if !schema.fields.contains_key("resourceID")
        || (facts.mapping.generated_id && object.spec("resourceID").is_none())
    {
        return None;
    }
    let mut identity = format!("{} {}", object.kind, object.resource_id().known()?);
    if matches!(object.kind, "StorageBucket" | "Project") {
        return Some(identity);
    }
    let mut parents = 0;
    for reference in cx.references.from(object.id).iter().filter(|reference| reference.field != "projectRef")
    {
        let top_level = object.spec(reference.field).is_some_and(|node| std::ptr::eq(node, reference.node));
        let is_parent = schema.required.iter().any(|field| field == reference.field)
            || PARENTS.contains(&reference.field);
        if top_level && is_parent && object.kind != "PubSubSubscription" {
            let external = || Some(reference.external()?.known()?.to_owned());
            identity +=
                &format!(" {}", reference.target.map(|target| format!("#{}", target.0)).or_else(external)?);
            parents += usize::from(reference.target.is_some());
        }
    }
    for field in
        ["location", "region", "zone", "host", "parent"].iter().filter_map(|field| object.spec(field))
    {
        identity += &format!(" {}", Value::of(field).known()?);
    }
    if parents == 0 {
        identity += &format!(" {}", cx.project(object).known()?);
    }
    Some(identity)
}

const PARENTS: [&str; 4] = ["folderRef", "organizationRef", "billingAccountRef", "parentRef"];
