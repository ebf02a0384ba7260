//! The identity graph: Google accounts, Kubernetes accounts, grants, keys and workloads.
//!
//! It knows nothing of the files that it was read from, only their spans.

mod email;
mod graph;
mod home;
mod identity;
mod member;
mod pattern;
pub mod placeholder;
mod places;
mod value;

pub use email::Email;
pub use graph::{
    Authority, Condition, GoogleAccount, Grant, Graph, Key, KubernetesAccount, Parts, Policy, SecretUse,
    Target, Workload,
};
pub use home::Home;
pub use identity::WORKLOAD_IDENTITY_USER;
pub use member::{Flaw, Member, Pods, Principal};
pub use pattern::Pattern;
pub use places::{Places, ResourceId, Site, UnitId};
pub use value::{Answer, Value};
