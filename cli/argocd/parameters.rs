//! The parameters that an Application gives the plugin.

use anyhow::{Context, Error, Result, bail, ensure};
use iamgate_core::Settings;
use iamgate_core::argocd::PARAMETERS;
use iamgate_syntax::{Node, words};
use serde_json::{Value, json};

use super::yaml;

/// Those that steer the check, and what each is for. All are strings. The others steer the renderer.
const OF_THE_CHECK: [(&str, &str); 8] = [
    ("kccVersion", "The installed Config Connector release"),
    ("project", "The project of resources whose object and Namespace name none"),
    ("profile", "default, strict or keyless"),
    ("failOn", "The least severity that refuses the revision: error, warning or note"),
    ("order", "false to check without adding sync waves"),
    ("reportOnly", "true to pass manifests through despite findings"),
    ("annotateWarnings", "true to show each object's warnings in an annotation"),
    ("allowEmpty", "true if the Application may have no manifests"),
];

/// Each one's name, its collection type, and what it is for.
fn all() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let of_the_renderer = PARAMETERS.iter().map(|it| (it.name, it.shape.collection(), it.help));
    of_the_renderer.chain(OF_THE_CHECK.map(|(name, help)| (name, "string", help)))
}

pub fn announcement() -> String {
    let announce = |(name, collection, tooltip)| json!({"name": name, "title": name, "tooltip": tooltip, "collectionType": collection});
    format!("{:#}\n", all().map(announce).collect::<Value>())
}

pub struct Parameters {
    /// An Application's source that has only the plugin and these.
    pub source: Node,
}

impl Parameters {
    /// Reads `ARGOCD_APP_PARAMETERS`.
    pub fn parse(text: &str) -> Result<Self> {
        let given: Option<Vec<Value>> =
            serde_json::from_str(text).context("ARGOCD_APP_PARAMETERS is not a JSON array")?;
        Self::new(given.unwrap_or_default())
    }

    /// A misspelt `recurse` would prune, so an unknown name is an error.
    pub fn new(given: Vec<Value>) -> Result<Self> {
        for parameter in &given {
            let name = parameter["name"].as_str().unwrap_or_default();
            let Some((_, collection, _)) = all().find(|known| known.0 == name) else {
                let meant = words::closest(name, all().map(|known| known.0))
                    .map(|meant| format!("; did you mean `{meant}`?"));
                bail!("the plugin has no parameter `{name}`{}", meant.unwrap_or_default());
            };
            let misplaced = ["string", "array", "map"]
                .iter()
                .any(|other| *other != collection && !parameter[other].is_null());
            ensure!(!misplaced, "the parameter `{name}` takes `{collection}`");
        }
        let source = json!({"plugin": {"name": "iamgate", "parameters": given}});
        let source = yaml::parse("the parameters", source.to_string().into())?.pop();
        Ok(Self { source: source.context("the parameters cannot be read")? })
    }

    fn text(&self, name: &str) -> Option<&str> {
        let given = self.source.items_at(&["plugin", "parameters"]);
        given
            .iter()
            .rfind(|it| it.str_at(&["name"]) == Some(name))?
            .str_at(&["string"])
            .filter(|text| !text.is_empty())
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.text(name)
            .map(|text| {
                text.parse().ok().with_context(|| format!("the parameter `{name}` must be true or false"))
            })
            .transpose()
    }

    pub fn settings(&self) -> Result<Settings> {
        let stated = ["kccVersion", "project", "profile", "failOn"]
            .into_iter()
            .filter_map(|name| Some((name, self.text(name)?)));
        serde_json::from_value(stated.collect()).map_err(Error::from).context("bad parameter")
    }
}
