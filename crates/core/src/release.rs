//! Which Config Connector release to check against.

use iamgate_catalog::{Version, newest, releases};

use crate::load::{Input, Manifest};

/// The release from which `state-into-spec` defaults to `absent`, and not to `merge`.
pub(crate) const ABSENT_BY_DEFAULT: Version = Version::new(1, 123, 0);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Release {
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

/// The release that a committed installer shows, and its file. Installers that disagree show nothing.
pub(crate) fn installed(input: &Input) -> Option<(Version, &str)> {
    let shown = |manifest: &Manifest| {
        let annotations = manifest.node.at(&["metadata", "annotations"])?;
        let node = annotations
            .get("cnrm.cloud.google.com/version")
            .or(annotations.get("cnrm.cloud.google.com/operator-version"))?;
        // The operator stamps its own objects too, and those are often copied from a live cluster.
        let installs = matches!(
            manifest.node.str_at(&["kind"])?,
            "Namespace" | "CustomResourceDefinition" | "StatefulSet" | "Deployment"
        );
        let version: Version = node.as_str()?.parse().ok()?;
        (installs && version >= Version::new(1, 0, 0))
            .then(|| (version, input.source(node.span).path.as_str()))
    };
    if !input
        .files
        .iter()
        .any(|file| file.contains("cnrm.cloud.google.com/version") || file.contains("/operator-version"))
    {
        return None;
    }
    let mut all = input.manifests.iter().filter_map(shown);
    all.next().filter(|first| all.all(|other| other.0 == first.0))
}
