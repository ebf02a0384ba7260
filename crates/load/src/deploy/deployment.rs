//! What one source of one deployer deploys, and where.

use iamgate_model::{ClusterId, digest};
use iamgate_syntax::{Node, Span, Str};

use super::stores::Stores;
use super::substitution::Substitution;
use crate::argocd::Directory;
use crate::charts::Release;
use crate::files::Files;
use crate::repository::Repository;
use crate::unit::Orderer;

pub(super) struct Deployment {
    pub content: Content,
    /// Where its deployer names the folder or the chart.
    pub span: Span,
    pub orderer: Orderer,
    pub destination: Destination,
    /// For objects that state none, and where that is said.
    pub namespace: Option<(Str, Option<Span>)>,
    /// Fields of a kustomization, which the deployer sets on the folder's or runs on the chart's objects.
    pub edits: Node,
    pub substitution: Option<Substitution>,
}

pub(super) enum Content {
    Kustomization(String),
    /// The plain files of a folder. Flux also takes the kustomizations below it.
    Files(String, Directory),
    Chart(Box<Release>),
}

pub(super) enum Destination {
    Name(String),
    Server(String),
    /// The cluster that the deployer's own object is applied to.
    Here,
    Unknown,
}

/// What a deployer's object is read with.
pub(super) struct Reader<'r, 'f> {
    pub files: &'r mut Files<'f>,
    pub repository: &'r Repository,
    pub stores: &'r Stores,
    pub object: &'r Node,
    /// `Kind/name`.
    pub name: &'r str,
    /// The path of the file that holds the object.
    pub file: &'r str,
    /// The cluster and the namespace that the object is applied to.
    pub home: Option<ClusterId>,
    pub namespace: Option<&'r Node>,
}

/// Why a source gives no deployment.
pub(super) enum Unfollowed {
    /// It names nothing that is here, or only lends its files to another source.
    Elsewhere,
    /// Its path is here, but its URL is that of the repository with this name.
    OtherRepository(String, String),
    /// Its options for this folder cannot be followed.
    Options(String, Span, String),
}

impl Deployment {
    /// The folder that it is made from, if that is here.
    pub fn folder(&self) -> Option<&str> {
        match &self.content {
            Content::Kustomization(folder) | Content::Files(folder, _) => Some(folder),
            Content::Chart(release) => (!release.is_remote).then_some(&release.helm.chart),
        }
    }

    pub fn release(&self) -> Option<&Release> {
        if let Content::Chart(release) = &self.content { Some(release) } else { None }
    }

    /// Equal for two deployments of one folder or chart that give the same objects.
    pub fn digest(&self) -> u64 {
        let content = match &self.content {
            Content::Kustomization(_) => String::new(),
            Content::Files(_, directory) => format!("{directory:?}"),
            Content::Chart(release) => format!("{:?}", release.helm),
        };
        let namespace = self.namespace.as_ref().map(|(name, _)| name);
        digest((
            content,
            namespace,
            self.edits.to_json().to_string(),
            self.substitution.as_ref().map(Substitution::digest),
        ))
    }
}
