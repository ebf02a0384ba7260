//! A kind through the releases.

use serde::{Deserialize, Serialize};

use crate::embedded::Stored;
use crate::{Measured, Releases, Schema, Version, is_default};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kind<S = Stored> {
    pub name: String,
    pub definitions: Vec<Revision<Definition<S>>>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub mappings: Vec<Revision<Mapping>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measured: Option<Measured<S>>,
}

/// Something, and the releases in which it was exactly so.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Revision<T> {
    #[serde(rename = "in")]
    pub releases: Releases,
    #[serde(rename = "is")]
    pub value: T,
}

/// What a CRD says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition<S = Stored> {
    pub group: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cluster_scoped: bool,
    /// The controller that the CRD is labelled for. [`Facts::controller`] knows the exceptions.
    pub controller: Controller,
    /// The served versions, the stored one first.
    pub versions: Vec<Served<S>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Served<S = Stored> {
    pub name: String,
    pub schema: S,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Controller {
    Terraform,
    Dcl,
    Direct,
    /// Written by hand for the four IAM policy kinds.
    Iam,
    Operator,
    /// The CRD exists, and nothing reconciles it.
    None,
    /// Not a kind of Config Connector's.
    Foreign,
}

/// What a service mapping says about a kind that the Terraform controller serves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Mapping {
    /// The parents that an annotation can name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub containers: Vec<Parent>,
    /// The parents that a field of the spec can name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parents: Vec<Parent>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub directives: Vec<String>,
    /// `metadata.labels` are copied to the Google resource.
    #[serde(skip_serializing_if = "is_default")]
    pub labels: bool,
    /// Google picks the id; the object's name plays no part.
    #[serde(skip_serializing_if = "is_default")]
    pub generated_id: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iam: Option<Iam>,
}

/// How the IAM policy kinds can target a kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Iam {
    #[serde(skip_serializing_if = "is_default")]
    pub conditions: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub audit: bool,
    /// Forms of `resourceRef.external`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub formats: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Parent {
    Project,
    Folder,
    Organization,
    BillingAccount,
}

impl Parent {
    pub const ALL: [Self; 4] = [Self::Project, Self::Folder, Self::Organization, Self::BillingAccount];

    pub fn field(self) -> &'static str {
        match self {
            Self::Project => "projectRef",
            Self::Folder => "folderRef",
            Self::Organization => "organizationRef",
            Self::BillingAccount => "billingAccountRef",
        }
    }

    pub fn annotation(self) -> Option<&'static str> {
        match self {
            Self::Project => Some("cnrm.cloud.google.com/project-id"),
            Self::Folder => Some("cnrm.cloud.google.com/folder-id"),
            Self::Organization => Some("cnrm.cloud.google.com/organization-id"),
            Self::BillingAccount => None,
        }
    }
}

impl<S> Kind<S> {
    pub fn definition(&self, release: Version) -> Option<&Definition<S>> {
        in_release(&self.definitions, release)
    }

    pub fn mapping(&self, release: Version) -> Option<&Mapping> {
        in_release(&self.mappings, release)
    }
}

fn in_release<T>(revisions: &[Revision<T>], release: Version) -> Option<&T> {
    revisions.iter().find(|revision| revision.releases.contains(release)).map(|revision| &revision.value)
}

impl Kind {
    /// The releases whose definition satisfies `wanted`.
    pub fn releases_where(&self, mut wanted: impl FnMut(&Definition) -> bool) -> Releases {
        let revisions: Vec<_> = self.definitions.iter().filter(|revision| wanted(&revision.value)).collect();
        Releases::matching(|release| revisions.iter().any(|revision| revision.releases.contains(release)))
    }

    /// The last release that has this kind.
    pub fn last_release(&self) -> Option<Version> {
        self.definitions.iter().filter_map(|revision| revision.releases.last()).max()
    }

    pub fn facts(&self, release: Version) -> Option<Facts<'_>> {
        Facts::new(self, release)
    }
}

impl<S> Definition<S> {
    pub fn map<T>(self, mut convert: impl FnMut(S) -> T) -> Definition<T> {
        let versions =
            self.versions.into_iter().map(|v| Served { name: v.name, schema: convert(v.schema) }).collect();
        Definition {
            group: self.group,
            cluster_scoped: self.cluster_scoped,
            controller: self.controller,
            versions,
        }
    }
}

impl Definition {
    pub fn schema(&self, version: &str) -> Option<&Schema> {
        self.versions.iter().find(|served| served.name == version).map(|served| served.schema.get())
    }

    pub fn stored_schema(&self) -> Option<&Schema> {
        self.versions.first().map(|served| served.schema.get())
    }

    /// The `apiVersion` to recommend.
    pub fn api_version(&self) -> String {
        format!("{}/{}", self.group, self.versions.first().map_or("", |served| &served.name))
    }
}

/// All that is known about a kind in one release.
#[derive(Clone, Debug)]
pub struct Facts<'a> {
    pub kind: &'a Kind,
    pub release: Version,
    pub definition: &'a Definition,
    /// The controller that runs by default.
    pub controller: Controller,
    /// The service mapping, or its equivalent for other controllers.
    pub mapping: Mapping,
    /// A webhook fills in the parent from the Namespace. Kinds that were always direct have none.
    pub inherits_parent: bool,
}
