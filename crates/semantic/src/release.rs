//! Which Config Connector release to check against.

use iamgate_catalog::{Version, newest, releases};

use iamgate_load::{Input, Manifest};
use iamgate_model::ClusterId;

/// The release from which `state-into-spec` defaults to `absent`, and not to `merge`.
pub const ABSENT_BY_DEFAULT: Version = Version::new(1, 123, 0);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release {
    /// The release of the catalog that is used.
    pub version: Version,
    /// The release that is installed, if that is known.
    pub installed: Option<Version>,
}

impl Release {
    /// An untagged release such as 1.126.1 means the nearest earlier one.
    pub fn select(installed: Option<Version>) -> Self {
        let earlier = |installed| {
            releases().iter().copied().rfind(|&release| release <= installed).unwrap_or(releases()[0])
        };
        Self { version: installed.map_or_else(newest, earlier), installed }
    }

    /// The installed release is newer than the catalog, so it may have more than the catalog knows.
    pub fn is_ahead(self) -> bool {
        self.installed.is_some_and(|installed| installed.series() > newest())
    }

    pub fn is_behind(self) -> bool {
        self.installed.is_some_and(|installed| installed < self.version)
    }

    /// The release to name in a message.
    pub fn running(self) -> Version {
        self.installed.unwrap_or(self.version)
    }

    pub fn notice(self) -> Option<String> {
        (self.is_ahead() || self.is_behind()).then(|| {
            format!(
                "Config Connector {} is outside the catalog; checked against {}, and what may differ is only a warning",
                self.running(),
                self.version
            )
        })
    }
}

const VERSION: &str = "cnrm.cloud.google.com/version";
const OPERATOR_VERSION: &str = "cnrm.cloud.google.com/operator-version";

/// What shows the installed release, the weightiest first. CRDs are often kept by hand, and lag behind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Witness {
    Operator,
    Controller,
    OperatorCrd,
    Crd,
}

/// What the committed installers show: the kind of witness, the release, its file and its cluster.
pub struct Installers<'a>(Vec<(Witness, Version, &'a str, Option<ClusterId>)>);

impl<'a> Installers<'a> {
    pub fn find(input: &'a Input) -> Self {
        let is_stamped =
            input.files.iter().any(|file| file.contains(VERSION) || file.contains(OPERATOR_VERSION));
        let shown = input.manifests.iter().filter_map(|manifest| {
            let (witness, version, file) = shown_by(manifest, input)?;
            Some((witness, version, file, manifest.context.cluster))
        });
        Self(if is_stamped { shown.collect() } else { Vec::new() })
    }

    /// The release that all of them show, and a file that does.
    pub fn anywhere(&self) -> Option<(Version, &'a str)> {
        self.agreed(|_| true)
    }

    pub fn in_cluster(&self, cluster: ClusterId) -> Option<Version> {
        Some(self.agreed(|other| other == Some(cluster))?.0)
    }

    /// Only the weightiest witnesses count, and if those disagree they show nothing.
    fn agreed(&self, counts: impl Fn(Option<ClusterId>) -> bool) -> Option<(Version, &'a str)> {
        let shown = || self.0.iter().filter(|(.., cluster)| counts(*cluster));
        let &(weightiest, version, file, _) = shown().min()?;
        let is_disputed = shown().any(|&(witness, other, ..)| witness == weightiest && other != version);
        (!is_disputed).then_some((version, file))
    }
}

fn shown_by<'a>(manifest: &Manifest, input: &'a Input) -> Option<(Witness, Version, &'a str)> {
    let annotation = |key| manifest.node.at(&["metadata", "annotations", key]);
    // The operator stamps other objects too, and those are often copied from a live cluster.
    let (of_controller, of_operator) = match manifest.node.str_at(&["kind"])? {
        "Namespace" | "StatefulSet" | "Deployment" => (Witness::Controller, Witness::Operator),
        "CustomResourceDefinition" => (Witness::Crd, Witness::OperatorCrd),
        _ => return None,
    };
    let (witness, node) = match annotation(VERSION) {
        Some(node) => (of_controller, node),
        None => (of_operator, annotation(OPERATOR_VERSION)?),
    };
    let version: Version = node.as_str()?.parse().ok()?;
    // A build from source is stamped `0.0.0-dev`.
    (version >= Version::new(1, 0, 0)).then(|| (witness, version, input.source(node.span).path.as_str()))
}
