//! A unit with its objects, while it is being loaded.

use std::collections::BTreeMap;
use std::sync::Arc;

use iamgate_kustomize::Resource;
use iamgate_model::ClusterId;
use iamgate_syntax::{FileId, Node, Span, Str};
use iamgate_terraform::plan::Plan;
use iamgate_terraform::{Destination, Root};

use crate::deployer::DeployerId;
use crate::unit::{Orderer, UnitKind};

#[derive(Clone)]
pub(crate) struct Group {
    pub kind: UnitKind,
    pub path: String,
    pub cluster: Option<ClusterId>,
    /// For a Terraform root whose providers are pointed at several clusters, each of those.
    pub destinations: BTreeMap<Destination, ClusterId>,
    pub deployer: Option<Claim>,
    /// The namespace that a chart was rendered for.
    pub namespace: Option<String>,
    pub resources: Vec<Resource>,
    pub terraform: Option<Terraform>,
    /// The files whose faults are its own.
    pub files: Vec<FileId>,
    /// For a chart or a Terraform root: what tells this release or run from its others, and its value files.
    pub release: Option<String>,
    pub value_files: Vec<String>,
    /// The name of its chart, if only the values of that are known.
    pub remote_chart: Option<String>,
    pub bears: bool,
    pub is_strict: bool,
}

/// What a unit keeps of the object that deploys it.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub id: DeployerId,
    /// `Kind/name`.
    pub name: String,
    pub orderer: Orderer,
    /// For objects that state none, and where that is said.
    pub namespace: Option<(Str, Option<Span>)>,
}

#[derive(Clone)]
pub(crate) enum Terraform {
    /// A root, and for each of the unit's Kubernetes objects the resource that makes it.
    Root(Arc<Root>, Vec<Arc<iamgate_terraform::Resource>>),
    /// A plan, and its resources.
    Plan(Arc<Plan>, Arc<Root>),
}

impl Group {
    pub fn new(kind: UnitKind, path: &str, objects: impl IntoIterator<Item = Node>) -> Self {
        Self {
            kind,
            path: path.into(),
            cluster: None,
            destinations: BTreeMap::new(),
            deployer: None,
            namespace: None,
            resources: objects.into_iter().map(Resource::new).collect(),
            terraform: None,
            files: Vec::new(),
            release: None,
            value_files: Vec::new(),
            remote_chart: None,
            bears: false,
            is_strict: false,
        }
    }

    /// Whether it is only the files that no other unit took.
    pub fn is_loose(&self) -> bool {
        self.kind == UnitKind::Files && self.deployer.is_none()
    }
}
