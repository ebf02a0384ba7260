//! What is applied together, and what applies it.

use std::fmt;
use std::str::FromStr;

use iamgate_model::ClusterId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::deployer::DeployerId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    pub kind: UnitKind,
    pub path: String,
    pub cluster: Option<ClusterId>,
    /// The name of what deploys it.
    pub deployed_by: Option<String>,
    pub deployer_id: Option<DeployerId>,
    pub orderer: Option<Orderer>,
    pub resources: usize,
    /// For a chart or a Terraform root, what tells this release or run from its others.
    pub release: Option<String>,
    pub value_files: Vec<String>,
    /// The name of its chart, if only the values of that are known.
    pub remote_chart: Option<String>,
    /// Some text that it is built from bears on Google Cloud.
    pub bears: bool,
    /// It was named outright, piped or is about to be applied, so every fault in it counts.
    pub is_strict: bool,
}

impl Unit {
    /// What tells it from other units with the same path.
    pub fn deployer(&self) -> Option<&str> {
        self.deployed_by.as_deref().or(self.release.as_deref())
    }

    /// Whether it is only the files that no other unit took. Nothing says that those are applied together.
    pub fn is_loose(&self) -> bool {
        self.kind == UnitKind::Files && self.deployed_by.is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum UnitKind {
    /// Plain files under a folder, or those that were named.
    Files,
    Stream,
    Kustomization,
    Chart,
    Kpt,
    /// A Terraform root module, with one of its variable files if it has several.
    Terraform,
    /// The output of `terraform show -json`.
    Plan,
}

impl UnitKind {
    /// Whether its objects stand in their files as they are applied. Others are made by a program.
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Files | Self::Kpt)
    }
}

/// What applies the manifests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Orderer {
    ArgoCd,
    ConfigSync,
    Kpt,
    Flux,
    Kubectl,
}

impl Orderer {
    pub const NAMES: [&str; 5] = ["argocd", "configsync", "kpt", "flux", "kubectl"];
}

impl FromStr for Orderer {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        serde_json::from_value(name.into()).map_err(|error| error.to_string())
    }
}

impl fmt::Display for Orderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize])
    }
}
