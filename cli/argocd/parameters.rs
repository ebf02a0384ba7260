//! The parameters that an Application gives the plugin.

use anyhow::{Context, Error, Result, bail, ensure};
use iamgate_core::Settings;
use iamgate_syntax::words;
use serde_json::{Map, Value, json};

/// The name, the collection type, and what it is for.
const ALL: [(&str, &str, &str); 15] = [
    ("recurse", "string", "Plain files: true to include subfolders"),
    ("include", "string", "Plain files: a glob of the files to take"),
    ("exclude", "string", "Plain files: a glob of the files to leave out"),
    ("releaseName", "string", "Helm: the release's name; by default the Application's"),
    ("valueFiles", "array", "Helm: value files, from the chart's folder or, after /, the repository's top"),
    ("values", "string", "Helm: values as YAML"),
    ("helmParameters", "map", "Helm: single values, as for --set"),
    ("kccVersion", "string", "The installed Config Connector release"),
    ("project", "string", "The project of resources whose object and Namespace name none"),
    ("profile", "string", "default, strict or keyless"),
    ("failOn", "string", "The least severity that refuses the revision: error, warning or note"),
    ("order", "string", "false to check without adding sync waves"),
    ("reportOnly", "string", "true to pass manifests through despite findings"),
    ("annotateWarnings", "string", "true to show each object's warnings in an annotation"),
    ("allowEmpty", "string", "true if the Application may have no manifests"),
];

pub fn announcement() -> String {
    let announce = |(name, collection, tooltip): (&str, &str, &str)| json!({"name": name, "title": name, "tooltip": tooltip, "collectionType": collection});
    format!("{:#}\n", Value::from(ALL.map(announce).to_vec()))
}

pub struct Parameters(Map<String, Value>);

impl Parameters {
    /// Reads `ARGOCD_APP_PARAMETERS`. A misspelt `recurse` would prune, so an unknown name is an error.
    pub fn parse(text: &str) -> Result<Self> {
        let given: Option<Vec<Value>> =
            serde_json::from_str(text).context("ARGOCD_APP_PARAMETERS is not a JSON array")?;
        let mut values = Map::new();
        for parameter in given.unwrap_or_default() {
            let name = parameter["name"].as_str().unwrap_or_default();
            let Some((_, collection, _)) = ALL.iter().find(|known| known.0 == name) else {
                let meant = words::closest(name, ALL.map(|known| known.0))
                    .map(|meant| format!("; did you mean `{meant}`?"));
                bail!("the plugin has no parameter `{name}`{}", meant.unwrap_or_default());
            };
            let misplaced = ["string", "array", "map"]
                .iter()
                .any(|other| other != collection && !parameter[other].is_null());
            ensure!(!misplaced, "the parameter `{name}` takes `{collection}`");
            values.insert(name.into(), parameter[collection].clone());
        }
        Ok(Self(values))
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str().filter(|text| !text.is_empty())
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.text(name)
            .map(|text| {
                text.parse().ok().with_context(|| format!("the parameter `{name}` must be true or false"))
            })
            .transpose()
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        self.0
            .get(name)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .map(String::from)
            .collect()
    }

    /// `key=value` for each entry of a map. Helm would cut a value at a bare comma, unless it is a list.
    pub fn pairs(&self, name: &str) -> Vec<String> {
        let escape = |value: &str| {
            if value.starts_with('{') && value.ends_with('}') {
                value.into()
            } else {
                value.replace("\\,", ",").replace(',', "\\,")
            }
        };
        let entries = self.0.get(name).and_then(Value::as_object).into_iter().flatten();
        entries.map(|(key, value)| format!("{key}={}", escape(value.as_str().unwrap_or_default()))).collect()
    }

    pub fn settings(&self) -> Result<Settings> {
        let stated = ["kccVersion", "project", "profile", "failOn"]
            .into_iter()
            .filter_map(|name| Some((name, self.text(name)?)));
        serde_json::from_value(stated.collect()).map_err(Error::from).context("bad parameter")
    }
}
