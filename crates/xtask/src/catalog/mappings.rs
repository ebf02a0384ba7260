//! Reads service mappings: how the Terraform controller treats each kind.

use std::collections::BTreeMap;

use anyhow::Result;
use iamgate_catalog::import::{MappedReference, normalise_format, path_key};
use iamgate_catalog::{Iam, Mapping, Parent};
use serde_json::Value;

type References = BTreeMap<String, MappedReference>;

#[derive(Default)]
pub struct Mappings(BTreeMap<String, (Mapping, References)>);

impl Mappings {
    /// Adds a ServiceMapping. A kind that an earlier one maps keeps that mapping.
    pub fn add(&mut self, document: &Value) -> Result<()> {
        let mut added = BTreeMap::<String, (Mapping, References)>::new();
        for resource in list(&document["spec"]["resources"]) {
            // A kind appears once for each of its global, regional and zonal forms.
            let (mapping, references) = added.entry(text(&resource["kind"]).into()).or_default();
            merge(mapping, resource)?;
            for reference in list(&resource["resourceReferences"]) {
                add_reference(references, reference);
            }
        }
        for (kind, mapped) in added {
            self.0.entry(kind).or_insert(mapped);
        }
        Ok(())
    }

    pub fn take(&mut self, kind: &str) -> (Option<Mapping>, References) {
        self.0.remove(kind).map_or_else(Default::default, |(mapping, references)| (Some(mapping), references))
    }
}

fn merge(mapping: &mut Mapping, resource: &Value) -> Result<()> {
    let parents = |field: &str| -> Result<Vec<Parent>> {
        list(&resource[field])
            .iter()
            .map(|parent| Ok(serde_json::from_value(parent["type"].clone())?))
            .collect()
    };
    extend(&mut mapping.containers, parents("containers")?);
    extend(&mut mapping.parents, parents("hierarchicalReferences")?);
    extend(
        &mut mapping.directives,
        list(&resource["directives"]).iter().map(|name| text(name).replace('_', "-")),
    );
    mapping.labels |= resource["metadataMapping"]["labels"].is_string();
    mapping.generated_id |=
        resource["serverGeneratedIDField"].is_string() && !resource["metadataMapping"]["name"].is_string();

    let config = &resource["iamConfig"];
    if !text(&config["policyName"]).is_empty() {
        let iam: &mut Iam = mapping.iam.get_or_insert_default();
        iam.conditions |= config["supportsConditions"] == true;
        iam.audit |= config["auditConfigName"].is_string();
        let template = resource["idTemplate"].as_str().or(resource["resourceID"]["valueTemplate"].as_str());
        extend(&mut iam.formats, template.into_iter().flat_map(alternatives));
    }
    Ok(())
}

/// Expands the `[this|that]` of an id template.
fn alternatives(template: &str) -> Vec<String> {
    match template.strip_suffix(']').and_then(|template| template.split_once('[')) {
        Some((start, choices)) => {
            choices.split('|').map(|choice| normalise_format(&format!("{start}{choice}"))).collect()
        }
        None => vec![normalise_format(template)],
    }
}

fn add_reference(references: &mut References, reference: &Value) {
    let field = text(&reference["tfField"]);
    let path = match (reference["key"].as_str(), field.rsplit_once('.')) {
        (Some(key), Some((parent, _))) => format!("{parent}.{key}"),
        (Some(key), None) => key.to_owned(),
        (None, _) => field.to_owned(),
    };
    let choices =
        list(&reference["types"]).iter().map(|choice| (format!("{path}.{}", text(&choice["key"])), choice));
    for (path, config) in choices.chain([(path.clone(), reference)]) {
        if let Some(kind) = config["gvk"]["kind"].as_str() {
            references.insert(
                path_key(&path),
                MappedReference { kind: kind.into(), parent: config["parent"] == true },
            );
        }
    }
}

fn extend<T: PartialEq>(items: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !items.contains(&item) {
            items.push(item);
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
