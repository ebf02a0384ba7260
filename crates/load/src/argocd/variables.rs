//! Argo CD's build variables, such as `$ARGOCD_APP_NAME`.

use std::collections::BTreeMap;

use iamgate_syntax::Node;

const NAMES: [&str; 9] = [
    "ARGOCD_APP_NAME",
    "ARGOCD_APP_NAMESPACE",
    "ARGOCD_APP_PROJECT_NAME",
    "ARGOCD_APP_REVISION",
    "ARGOCD_APP_REVISION_SHORT",
    "ARGOCD_APP_REVISION_SHORT_8",
    "ARGOCD_APP_SOURCE_PATH",
    "ARGOCD_APP_SOURCE_REPO_URL",
    "ARGOCD_APP_SOURCE_TARGET_REVISION",
];

/// A variable whose value is not known stands for itself, as the placeholder `${NAME}`.
#[derive(Clone, Debug)]
pub struct Variables {
    values: BTreeMap<&'static str, String>,
    keeps_symbols: bool,
}

impl Variables {
    pub fn new(value_of: impl Fn(&str) -> Option<String>) -> Self {
        let values = NAMES.into_iter().map(|name| (name, value_of(name).unwrap_or(format!("${{{name}}}"))));
        Self { values: values.collect(), keeps_symbols: false }
    }

    /// Leaves what stands for a fact of an unknown cluster, such as `${cluster.name}`, as it is.
    pub(crate) fn keeping_symbols(self) -> Self {
        Self { keeps_symbols: true, ..self }
    }

    /// What an Application says of them. Only one that was read from a cluster knows its revision.
    pub fn of_application(application: &Node, source: &Node) -> Self {
        let text = |path: &[&str]| application.str_at(path).unwrap_or_default();
        let (name, own_namespace) = (text(&["metadata", "name"]), text(&["metadata", "namespace"]));
        let is_outside_argocd = application
            .str_at(&["status", "controllerNamespace"])
            .is_some_and(|argocd| argocd != own_namespace);
        let revision = |length: usize| {
            let first_source = || application.items_at(&["status", "sync", "revisions"]).first()?.as_str();
            let revision = application.str_at(&["status", "sync", "revision"]).or_else(first_source)?;
            Some(revision.chars().take(length).collect())
        };
        let of_source = |field| Some(source.str_at(&[field]).unwrap_or_default().into());
        Self::new(|variable| match variable {
            "ARGOCD_APP_NAME" if is_outside_argocd => Some(format!("{own_namespace}_{name}")),
            "ARGOCD_APP_NAME" => Some(name.into()),
            "ARGOCD_APP_NAMESPACE" => Some(text(&["spec", "destination", "namespace"]).into()),
            "ARGOCD_APP_PROJECT_NAME" => Some(text(&["spec", "project"]).into()),
            "ARGOCD_APP_REVISION_SHORT" => revision(7),
            "ARGOCD_APP_REVISION_SHORT_8" => revision(8),
            "ARGOCD_APP_SOURCE_PATH" => of_source("path"),
            "ARGOCD_APP_SOURCE_REPO_URL" => of_source("repoURL"),
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => of_source("targetRevision"),
            _ => revision(usize::MAX),
        })
    }

    /// The Application's name. Outside Argo CD's own namespace it is `namespace_name`.
    pub fn application(&self) -> &str {
        self.get("ARGOCD_APP_NAME")
    }

    /// The namespace of the Application's destination.
    pub fn namespace(&self) -> Option<&str> {
        Some(self.get("ARGOCD_APP_NAMESPACE")).filter(|namespace| !namespace.is_empty())
    }

    pub fn source_path(&self) -> &str {
        self.get("ARGOCD_APP_SOURCE_PATH")
    }

    fn get(&self, name: &str) -> &str {
        if name == "$" { "$" } else { self.values.get(name).map_or("", String::as_str) }
    }

    /// Replaces `$NAME` and `${NAME}`. `$$` is a dollar, and any other name becomes empty.
    pub fn expand(&self, mut text: &str) -> String {
        let mut expanded = String::new();
        while let Some((before, after)) = text.split_once('$') {
            let (name, rest) = match after.strip_prefix('{') {
                Some(braced) => braced.split_once('}').unwrap_or(("", braced)),
                // As in a shell, a digit or a sign is a whole name.
                None if after.starts_with(|c: char| c.is_ascii_digit() || "*#$@!?-".contains(c)) => {
                    after.split_at(1)
                }
                None => {
                    match after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len())
                    {
                        0 => ("$", after),
                        end => after.split_at(end),
                    }
                }
            };
            match self.keeps_symbols && name.starts_with("cluster.") {
                true => expanded.extend([before, "${", name, "}"]),
                false => expanded.extend([before, self.get(name)]),
            }
            text = rest;
        }
        expanded + text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_expands_as_argo_cd_does() {
        let variables = Variables::new(|name| (name == "ARGOCD_APP_NAME").then(|| "till".into()));
        for (text, expanded) in [
            ("$ARGOCD_APP_NAME-${ARGOCD_APP_NAME}x", "till-tillx"),
            ("$ARGOCD_APP_NAMEx/$HOME/${a b}", "//"),
            ("$$ARGOCD_APP_NAME $$$ARGOCD_APP_NAME ${$}", "$ARGOCD_APP_NAME $till $"),
            ("$12 $-x $é $ $", "2 x $é $ $"),
            ("a${}b${c", "abc"),
            ("$ARGOCD_APP_REVISION", "${ARGOCD_APP_REVISION}"),
        ] {
            assert_eq!(variables.expand(text), expanded, "{text}");
        }
    }
}
