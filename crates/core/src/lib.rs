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
//! It does no I/O and cannot fail: broken input becomes findings.

mod access;
mod admission;
mod analysis;
#[doc(hidden)]
pub mod argocd;
mod baseline;
mod change;
mod context;
mod describe;
mod finding;
mod fix;
mod graph;
mod host;
mod inventory;
mod load;
mod mask;
mod object;
mod order;
mod parallel;
mod references;
mod release;
mod render;
mod rules;
mod schema;
mod settings;
mod suppress;
mod triage;

pub use access::{AccessGraph, AccessLink, AccessNode, LinkState, NodeKind, access};
pub use admission::{Admission, AdmissionRequest, Lookup, Objection, Verdict};
pub use analysis::{Analysis, Identities, PassedOver, Summary, Unchecked, check, check_with};
pub use baseline::Baseline;
pub use change::access::{Access, Impersonation};
pub use change::{Action, Base, ObjectChange, Plan, plan};
pub use describe::{Description, Field, IamSupport, ReferenceTarget, describe, kinds};
pub use finding::{Family, Finding, Fix, Location, Occurrence, Related, Replacement, Resource, Severity};
pub use fix::{Change, Fixed, Fixes, fix};
pub use host::{HelmRelease, Host};
pub use iamgate_catalog::{Version, releases};
pub use load::{Bundle, Source, Unit, UnitKind};
pub use mask::mask_secrets;
pub use render::{
    FunctionOutput, Reason, RenderOptions, Rendered, RenderedObject, Stage, Staged, UnitOrder, Unmet, render,
    run_function, stages,
};
pub use rules::{Needs, Rule, find_rule, rules};
pub use settings::{
    Chart, Crds, Glob, Guardrails, Level, Orderer, Override, Profile, RuleName, Settings, SettingsChange,
    SettingsFiles,
};
