//! The selectors of patches and replacements.

use iamgate_syntax::{Entry, Node};
use regex::Regex;

use crate::Resource;
use crate::kustomization::Fields;

enum Pattern<'a> {
    Any,
    Text(&'a str),
    Regex(Regex),
}

impl<'a> Pattern<'a> {
    fn new(text: Option<&'a str>, regex: bool) -> Result<Self, String> {
        Ok(match text {
            None => Self::Any,
            Some(text) if !regex || !text.contains(|c| "*+?()[]{}|^$\\".contains(c)) => Self::Text(text),
            // A variable that a later step substitutes matches the same variable.
            Some(text) if text.contains("${") => Self::Text(text),
            Some(text) => Self::Regex(
                Regex::new(&format!("^(?:{text})$"))
                    .map_err(|_| format!("`{text}` is not a regular expression"))?,
            ),
        })
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Text(wanted) => *wanted == text,
            Self::Regex(regex) => regex.is_match(text),
        }
    }
}

pub(crate) struct Selector<'a> {
    patterns: [Pattern<'a>; 5],
    labels: &'a str,
    annotations: &'a str,
}

impl<'a> Selector<'a> {
    /// A patch's target takes regular expressions; a replacement's does not.
    pub fn new(node: &'a Node, regex: bool) -> Result<Self, String> {
        let pattern = |field| Pattern::new(node.text(field), regex);
        let patterns = [
            pattern("group")?,
            pattern("version")?,
            pattern("kind")?,
            pattern("namespace")?,
            pattern("name")?,
        ];
        Ok(Self {
            patterns,
            labels: node.text("labelSelector").unwrap_or_default(),
            annotations: node.text("annotationSelector").unwrap_or_default(),
        })
    }

    pub fn matches(&self, resource: &Resource) -> bool {
        let [group, version, kind, namespace, name] = &self.patterns;
        let in_namespace = |had: &str| {
            namespace.matches(if had.is_empty() && !resource.is_cluster_scoped() { "default" } else { had })
        };
        kind.matches(resource.kind())
            && resource.identities().any(|had| name.matches(had.1))
            && resource.identities().any(|had| in_namespace(had.0))
            && group.matches(resource.group_and_version().0)
            && version.matches(resource.group_and_version().1)
            && selects(self.labels, resource.node.entries_at(&["metadata", "labels"]))
            && selects(self.annotations, resource.node.entries_at(&["metadata", "annotations"]))
    }
}

/// Kubernetes' label selectors: `a=b`, `a!=b`, `a in (b,c)`, `a notin (b)`, `a`, `!a`.
fn selects(selector: &str, pairs: &[Entry]) -> bool {
    let value = |key: &str| {
        pairs.iter().find(|pair| pair.key == key.trim()).and_then(|pair| pair.value.scalar_text())
    };
    let is_in = |key: &str, set: &str| {
        value(key).is_some_and(|value| {
            set.trim_matches([' ', '(', ')', '=']).split(',').any(|item| item.trim() == value)
        })
    };
    let mut depth = 0;
    let mut terms = selector.split(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    });
    terms.all(|term| {
        if let Some((key, set)) = term.split_once(" notin ").or(term.split_once("!=")) {
            !is_in(key, set)
        } else if let Some((key, set)) = term.split_once(" in ").or(term.split_once('=')) {
            is_in(key, set)
        } else {
            term.trim()
                .strip_prefix('!')
                .map_or_else(|| term.trim().is_empty() || value(term).is_some(), |key| value(key).is_none())
        }
    })
}
