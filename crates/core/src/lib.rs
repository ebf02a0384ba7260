//! iamgate's checker: sources and settings in, findings out.
//!
//! ```
//! use iamgate_core::{Settings, Source, check};
//!
//! let manifest = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: Checkout}}";
//! let analysis = check(vec![Source::file("account.yaml", manifest)], &Settings::default());
//! assert_eq!(analysis.findings[0].rule, "invalid-metadata");
//! ```
//!
//! It does no I/O and cannot fail: broken input becomes findings. [`Settings`] hold what `.iamgate.yaml` can
//! say, and a [`Request`] adds what belongs to one run.

mod access;
mod admission;
mod analysis;
mod baseline;
mod context;
mod describe;
mod digest;
mod examination;
mod finding;
mod fix;
mod guardrails;
mod loosening;
mod mask;
mod plan;
mod proposal;
mod questions;
mod render;
mod report;
mod request;
mod rules;
mod settings;
mod snapshot;
mod summary;
mod suppress;
mod triage;
mod typed_names;
mod why;

pub use access::{AccessGraph, AccessLink, AccessNode, LinkState, NodeKind, Step, access};
pub use admission::{Admission, AdmissionRequest, Lookup, Objection, Verdict};
pub use analysis::{Analysis, Unit, check, check_with};
pub use baseline::Baseline;
pub use describe::{Description, Field, IamSupport, ReferenceTarget, describe, kinds};
pub use finding::{Family, Finding, Fix, Location, Occurrence, Related, Replacement, Severity};
pub use fix::{Change, Fixed, Fixes, fix};
pub use guardrails::{ForbiddenAccess, Guardrails, PermissionPattern};
pub use iamgate_catalog::{Version, releases};
#[doc(hidden)]
pub use iamgate_load::argocd;
pub use iamgate_load::{
    Bundle, HelmRelease, Host, Orderer, PassedOver, Resource, Source, Unchecked, UnitKind,
};
pub use iamgate_semantic::Crds;
pub use loosening::{SettingsChange, SettingsFiles};
pub use mask::{files_with_secrets, mask_secrets};
pub use plan::{Access, Action, Consequence, Impersonation, ObjectChange, Plan, plan};
pub use proposal::{ProposedCluster, check_and_propose};
pub use questions::{
    AccessHop, AccessPath, Answer, Certainty, Entitlement, Names, Question, ask, describe_access, names,
    permissions, roles,
};
pub use render::{
    FunctionOutput, NOTHING_TO_RENDER, Reason, RenderOptions, Rendered, RenderedObject, Stage, Staged,
    UnitOrder, Unmet, render, run_function, stages,
};
pub use request::{Base, Request};
pub use rules::{Needs, Rule, find_rule, rules};
pub use settings::{Chart, Cluster, Glob, Level, Override, Profile, RuleName, Settings, TerraformRun};
pub use summary::{Identities, Summary};
pub use why::{Chain, Explanation, why};
