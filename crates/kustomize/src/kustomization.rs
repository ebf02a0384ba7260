//! The fields of a kustomization file.

use iamgate_syntax::{Entry, Node};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Fields that are evaluated, or that have no effect on what is checked.
pub(crate) const SUPPORTED: [&str; 27] = [
    "apiVersion",
    "kind",
    "metadata",
    "resources",
    "bases",
    "components",
    "namespace",
    "namePrefix",
    "nameSuffix",
    "commonLabels",
    "labels",
    "commonAnnotations",
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "replacements",
    "configurations",
    "configMapGenerator",
    "secretGenerator",
    "generatorOptions",
    "images",
    "imageTags",
    "replicas",
    "sortOptions",
    "buildMetadata",
    "validators",
    "vars",
];
pub(crate) const UNSUPPORTED: [&str; 7] = [
    "transformers",
    "generators",
    "helmCharts",
    "helmGlobals",
    "helmChartInflationGenerator",
    "openapi",
    "crds",
];
pub(crate) const LISTS: [&str; 14] = [
    "resources",
    "bases",
    "components",
    "labels",
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "replacements",
    "configurations",
    "configMapGenerator",
    "secretGenerator",
    "images",
    "replicas",
    "vars",
];

/// kustomize reads its own files without regard to the case of keys, so `nameprefix` works.
pub(crate) trait Fields {
    fn field_entry(&self, name: &str) -> Option<&Entry>;

    fn field(&self, name: &str) -> Option<&Node> {
        self.field_entry(name).map(|entry| &entry.value).filter(|value| !value.is_null())
    }

    fn list(&self, name: &str) -> &[Node] {
        self.field(name).map_or(&[], Node::items)
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.field(name)?.as_str().filter(|text| !text.is_empty())
    }

    fn flag(&self, name: &str) -> bool {
        self.field(name).is_some_and(Node::is_true)
    }
}

impl Fields for Node {
    fn field_entry(&self, name: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key.eq_ignore_ascii_case(name))
    }
}

/// Whether kustomize would fetch `entry` if there is no such file.
pub fn is_remote(entry: &str) -> bool {
    let host = entry
        .split('/')
        .next()
        .filter(|host| entry.contains('/') && !host.starts_with('.') && host.contains('.'));
    entry.contains("://")
        || entry.starts_with("git@")
        || entry.starts_with("git::")
        || entry.contains("?ref=")
        || host.is_some_and(|host| [".com", ".org", ".io", ".dev"].iter().any(|end| host.ends_with(end)))
}
