//! Principals, resource names, grants and clusters; the graph of them, and the questions that it answers.
//!
//! It knows nothing of YAML or HCL. An adapter for each source fills in the [`Parts`].

pub mod access;
mod claims;
mod cluster;
mod email;
mod estate;
pub mod gates;
mod graph;
mod home;
mod index;
mod link;
mod member;
mod parts;
mod pattern;
pub mod placeholder;
mod places;
mod resource_name;
mod value;

pub use claims::Claims;
pub use cluster::{Cluster, ClusterId, Naming};
pub use email::Email;
pub use estate::{Asset, DenyRule, Federated, Named, Pool, Provider, SqlUser};
pub use graph::{Description, Graph, Misspellings, Resources, StrayPool};
pub use home::Home;
pub use link::{Cause, Doubt, Link, LinkState, Links, Slip};
pub use member::{Flaw, Member, Pods, Principal};
pub use parts::{
    Authority, Condition, CustomRole, GkeCluster, GoogleAccount, Grant, Idiom, Key, KeyRisk,
    KubernetesAccount, Parts, Policy, RoleName, RoleParent, SecretUse, Target, WORKLOAD_IDENTITY_USER,
    Workload,
};
pub use pattern::Pattern;
pub use places::{Distance, Placed, Places, Readings, ResourceId, Site, UnitId};
pub use resource_name::{NameKey, ResourceName};
pub use value::{Answer, Value, digest};
