//! The types of Google resource that take IAM, from `data/resources.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// One form of one type. A type that can be zonal or regional has two.
#[derive(Debug, PartialEq, Eq)]
pub struct ResourceType {
    /// Config Connector's kind, or a name in the same style.
    pub kind: &'static str,
    /// The `X` of `google_X_iam_member`, if Terraform has one.
    pub terraform: Option<&'static str>,
    /// Such as `projects/{project}/topics/{topic}`.
    pub format: &'static str,
}

static ALL: LazyLock<Vec<ResourceType>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let (kind, rest) = line.split_once(' ')?;
        let (terraform, format) = rest.split_once(' ')?;
        Some(ResourceType { kind, terraform: (terraform != "-").then_some(terraform), format })
    };
    include_str!("../data/resources.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(row)
        .collect()
});

/// Sorted by kind.
pub fn all() -> &'static [ResourceType] {
    &ALL
}

/// The forms of the type that Config Connector calls `kind`.
pub fn of_kind(kind: &str) -> &'static [ResourceType] {
    let rest = &ALL[ALL.partition_point(|it| it.kind < kind)..];
    &rest[..rest.partition_point(|it| it.kind == kind)]
}

/// The type that a Terraform resource such as `google_pubsub_topic_iam_member` makes grants on.
pub fn granted_by(resource_type: &str) -> Option<&'static ResourceType> {
    static BY_NAME: LazyLock<FxHashMap<&str, &ResourceType>> =
        LazyLock::new(|| ALL.iter().filter_map(|it| Some((it.terraform?, it))).collect());
    let (target, _) = resource_type.strip_prefix("google_")?.rsplit_once("_iam_")?;
    BY_NAME.get(target).copied()
}

impl ResourceType {
    /// The names of the parts of a resource's name, outermost first.
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = &'static str> + use<> {
        self.format.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Catalog, releases};

    #[test]
    fn the_table_is_sorted_by_kind() {
        assert!(all().is_sorted_by_key(|it| it.kind));
    }

    #[test]
    fn every_kind_that_takes_iam_in_any_release_has_a_type() {
        let catalog = Catalog::default();
        let takes_iam = |name: &&str| {
            let kind = catalog.kind(name).unwrap();
            releases()
                .iter()
                .filter_map(|&release| kind.facts(release))
                .any(|facts| facts.mapping.iam.is_some())
        };
        let lacking: Vec<&str> =
            catalog.names().filter(takes_iam).filter(|it| of_kind(it).is_empty()).collect();
        assert_eq!(lacking, [""; 0]);
    }
}
