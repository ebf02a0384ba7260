//! What could not be checked, why, and what to do about it.

use iamgate_model::ResourceId;
use iamgate_syntax::{FileId, Span, path};
use serde::Serialize;

/// Something that may hold manifests and could not be checked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Unchecked {
    pub file: String,
    pub reason: String,
}

impl Unchecked {
    pub fn new(file: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { file: file.into(), reason: reason.into() }
    }
}

#[derive(Clone, Debug)]
pub struct Gap {
    pub cause: Cause,
    /// The file or folder.
    pub path: String,
    /// What messages call it, such as "the chart apps/shop".
    pub subject: String,
    pub reason: String,
    pub span: Span,
    /// The object at `span`, if there is one.
    pub object: Option<ResourceId>,
    pub stake: Stake,
    /// What deploys the unit, as [`Unit::deployer`](crate::Unit::deployer) has it.
    pub deployer: Option<String>,
    /// For a module: the call's address, and the roles and members that it is handed.
    pub values: Vec<String>,
    /// The files that were left unchecked. A change to one of them is a change that nothing has checked.
    pub files: Vec<FileId>,
}

/// Baselines hold the names of the variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Helm or kustomize is missing, or did not finish.
    Program,
    Limit,
    /// Loading it panicked.
    Bug,
    /// The unit fails, though all that it is given was read.
    Fails,
    MissingValues,
    /// A chart renders, but not with the values that would bring out what it has of Google Cloud's.
    Unrendered,
    MissingDependency,
    /// A kustomization needs something from the network, or from a script.
    Remote,
    /// A kustomization needs a plugin or Helm, which iamgate does not let it run.
    Plugin,
    /// A Terraform module that is neither local, downloaded nor modelled.
    Module,
    /// Terraform that iamgate cannot follow.
    Terraform,
    /// Values for a chart that nothing renders with them.
    LooseValues,
    /// Text that another program turns into manifests.
    Template,
    Terragrunt,
    Encrypted,
    /// A deployer hands an identity to something that is not here.
    NotFollowed,
    /// An ApplicationSet takes something that files do not show.
    Generator,
    /// A kind of object or resource that iamgate has no model of.
    NoModel,
    /// A link, a pipe or a device that the host would not open.
    Unopened,
    /// A deployer names a folder that its name would have passed over.
    SetAside,
    /// It neither bears on Google Cloud nor leads to anything that does, so no program was run for it.
    Unneeded,
}

/// Whether a gap or a fault bears on Google Cloud.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stake {
    Bears,
    /// It stops the units that read its file, so it bears if one of them does.
    StopsItsUnits,
    None,
}

impl Stake {
    pub fn of(bears: bool) -> Self {
        if bears { Self::Bears } else { Self::None }
    }
}

impl Gap {
    /// A gap that bears on Google Cloud, and that messages call by its path.
    pub(crate) fn new(cause: Cause, path: &str, span: Span, reason: impl Into<String>) -> Self {
        Self {
            cause,
            path: path::shown(path).into(),
            subject: path::shown(path).into(),
            reason: reason.into(),
            span,
            object: None,
            stake: Stake::Bears,
            deployer: None,
            values: Vec::new(),
            files: vec![span.file],
        }
    }

    pub fn unchecked(&self) -> Unchecked {
        let reason = match self.subject.ends_with(&self.path) {
            true => self.reason.clone(),
            false => format!("{}: {}", self.subject, self.reason),
        };
        Unchecked { file: self.path.clone(), reason }
    }
}

impl Cause {
    /// Whether the run or the unit is at fault. Otherwise the unit is only out of reach.
    pub fn is_fault(self) -> bool {
        matches!(self, Self::Program | Self::Limit | Self::Bug | Self::Fails)
    }

    /// Whether the file or unit may hold objects that a revision without this gap shows.
    pub fn hides_objects(self) -> bool {
        !matches!(
            self,
            Self::Unrendered | Self::Module | Self::LooseValues | Self::NotFollowed | Self::NoModel
        )
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::Program => {
                "run iamgate where it finds the program on PATH; if that is slow, raise `IAMGATE_TIMEOUT`"
            }
            Self::Limit => "split it up; or, if nothing deploys it, name it in `exclude` in .iamgate.yaml",
            Self::Bug => "report this to iamgate's maintainers, with the files if you can share them",
            Self::Fails => {
                "mend what the program reports; or, if nothing deploys it, name it in `exclude` in .iamgate.yaml"
            }
            Self::MissingValues | Self::Unrendered => {
                "name the values that it is deployed with: under `charts` in .iamgate.yaml, or with `--values`"
            }
            Self::MissingDependency => "run `helm dependency build` in the chart's folder before the check",
            Self::Remote => {
                "keep a copy of it in the repository; or exclude this folder, and pipe its build into `iamgate check -`"
            }
            Self::Plugin => "exclude this folder, and pipe its build into `iamgate check -`",
            Self::Module => {
                "run `terraform get` or `tofu get` in its root before the check, which downloads the module"
            }
            Self::Terraform => "mend or rewrite this place, so that the rest can be read",
            Self::LooseValues => {
                "name it with its chart under `charts` in .iamgate.yaml; for a remote chart, exclude it and pipe `helm template` into `iamgate check -`"
            }
            Self::Template => {
                "pipe what is made from it into `iamgate check -`, and name it in `exclude` in .iamgate.yaml"
            }
            Self::Terragrunt => {
                "check its plan, as `terragrunt show -json` prints it, and name it in `exclude` in .iamgate.yaml"
            }
            Self::Generator => {
                "pipe what `argocd appset generate -o yaml` prints into `iamgate check . -`, and suppress this finding"
            }
            Self::NotFollowed => {
                "pipe what it deploys, as `helm template` prints it, into `iamgate check -`, and suppress this finding"
            }
            Self::Encrypted => "exclude it, and pipe `sops decrypt` into `iamgate check -`",
            Self::NoModel => "review it by hand, and suppress this finding",
            Self::Unopened => {
                "put the file itself in the repository, or name it in `exclude` in .iamgate.yaml"
            }
            Self::Unneeded => "name it as an argument, or pass `--complete`",
            Self::SetAside => "rename the folder, or name it as an argument too",
        }
    }
}
