//! Findings, as hosts and reports see them. They serialise to the public JSON format.

use std::fmt;
use std::ops::Range;

use iamgate_load::Resource;
use iamgate_model::{Email, ResourceId, UnitId};
use iamgate_syntax::{SourceFile, Span};
use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Advice.
    Note,
    /// Very likely a fault.
    Warning,
    /// Certainly refused, never Ready, unable to authenticate, or destroys something.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Family {
    Syntax,
    Schema,
    Gcp,
    Version,
    Annotation,
    Reference,
    Identity,
    Iam,
    Key,
    Order,
    Change,
    Terraform,
    Coverage,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub rule: &'static str,
    pub family: Family,
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// What stands at `location`.
    pub label: Option<String>,
    /// What happens because of it.
    pub note: Option<String>,
    /// The remedy.
    pub help: Option<String>,
    pub resource: Option<Resource>,
    pub location: Location,
    pub related: Vec<Related>,
    pub fix: Option<Fix>,
    /// The clusters that have the fault, as far as they are known. Sorted.
    pub clusters: Vec<String>,
    /// The root kustomizations whose builds have the fault.
    pub overlays: Vec<String>,
    /// Each unit and instance that has the fault. One line to mend is one finding, however many there are.
    pub affects: Vec<Occurrence>,
    /// The release that brings the fault, if it is found only for [`Request::upgrade_to`](crate::Request::upgrade_to).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upgrade: Option<crate::Version>,
    /// The same in a later run, though lines move.
    pub fingerprint: String,
    #[serde(skip)]
    pub(crate) basis: Basis,
    /// The base suppresses it.
    #[serde(skip)]
    pub(crate) is_excused: bool,
    #[serde(skip)]
    pub(crate) object: Option<ResourceId>,
}

/// One unit's or instance's share in a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Occurrence {
    /// The unit's path, unless the fault is in a file of no particular unit.
    pub unit: Option<String>,
    /// What deploys the unit: an Application, a Flux Kustomization, or a chart's entry in the settings.
    pub deployer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    pub resource: Option<Resource>,
    /// What is wrong there.
    pub message: String,
}

/// What triage must know of a finding, beyond what reports show.
#[derive(Clone, Debug, Default)]
pub(crate) struct Basis {
    /// It is in the same revision as the finding's location.
    pub unit: Option<UnitId>,
    /// For a unit that could not be loaded, and so has no id: its path and its deployer.
    pub unloaded: Option<(String, Option<String>)>,
    /// Its place in the text that was read. For rendered text, the location is in the template instead.
    pub span: Span,
    /// Its place in its own object, if the line to edit lies elsewhere, as does a value that a template prints.
    pub anchor: Option<Box<Location>>,
    /// What makes it a fault, besides the value at its place and the names that its message quotes.
    pub values: Vec<String>,
    /// Nothing but `values` does.
    pub has_all_values: bool,
    /// Whether it bears on Google Cloud, if that does not follow from its object or its unit.
    pub bears: Option<bool>,
    /// Findings of one rule with the same cause are reported as one, wherever they are.
    pub cause: Option<String>,
    pub novelty: Novelty,
    /// The links of the access graph that do not hold because of it.
    pub against: Vec<Against>,
}

#[derive(Clone, Debug)]
pub(crate) enum Against {
    Link(LinkId),
    Missing(Box<MissingLink>),
}

/// A link that the model has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LinkId {
    /// From this Kubernetes account to the Google account that it asks for.
    ActsAs(ResourceId),
    /// From this workload to its Kubernetes account.
    RunsAs(ResourceId),
    /// The grant at this position.
    Grant(usize),
    /// Each link with an end that this resource names at this place.
    Naming(ResourceId, Span),
}

/// A link that was meant to be, and that the model lacks.
#[derive(Clone, Debug)]
pub(crate) struct MissingLink {
    pub from: End,
    pub label: &'static str,
    pub to: End,
}

#[derive(Clone, Debug)]
pub(crate) enum End {
    Resource(ResourceId),
    /// An address, and the resource that names it, if one does.
    GoogleAccount(Email, Option<ResourceId>),
    /// One that the input lacks, by its label.
    KubernetesAccount(String),
    /// Anything else, by its label.
    Other(String),
}

impl From<ResourceId> for End {
    fn from(id: ResourceId) -> Self {
        Self::Resource(id)
    }
}

/// When a finding that the base has too is new all the same.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Novelty {
    #[default]
    Never,
    /// When this digest of what it is about differs.
    WithDigest(String),
    Always,
}

/// Lines and columns count from 1, columns in Unicode characters. The end is exclusive.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    /// The git revision whose `file` this is, if it is not the present one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    #[serde(skip)]
    pub(crate) in_base: bool,
    #[serde(skip)]
    pub(crate) span: Span,
}

/// Another place that a finding involves.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Related {
    pub message: String,
    pub resource: Option<Resource>,
    pub location: Location,
    /// Its place in the text that was read.
    #[serde(skip)]
    pub(crate) span: Span,
    #[serde(skip)]
    pub(crate) object: Option<ResourceId>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fix {
    /// It changes neither who has access nor which cloud resource is managed, and a live object takes it.
    pub safe: bool,
    /// Why a live object must be replaced to take it, and how. The finding's help ends with the same words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caveat: Option<String>,
    pub edits: Vec<Replacement>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Replacement {
    pub location: Location,
    pub text: String,
}

impl Finding {
    /// Its place in its own object's file. For a chart that is the template, whichever value its location is at.
    pub(crate) fn anchor(&self) -> &Location {
        self.basis.anchor.as_deref().unwrap_or(&self.location)
    }
}

impl Location {
    pub(crate) fn new(source: &SourceFile, span: Span) -> Self {
        let (start, end) = (source.position(span.start), source.position(span.end));
        Self {
            file: source.path.clone(),
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
            revision: None,
            in_base: false,
            span,
        }
    }

    /// The file, as `REVISION:file` if it is an earlier revision's.
    pub fn source(&self) -> String {
        self.revision
            .as_ref()
            .map_or_else(|| self.file.clone(), |revision| format!("{revision}:{}", self.file))
    }

    /// The bytes of [`Analysis::text`](crate::Analysis::text) that this covers.
    pub fn bytes(&self) -> Range<usize> {
        self.span.range()
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl std::str::FromStr for Severity {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        serde_json::from_value(name.into()).map_err(|error| error.to_string())
    }
}
