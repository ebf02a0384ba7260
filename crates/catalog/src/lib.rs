//! What Config Connector accepts and does, by release, and Google's predefined roles and their permissions.
//!
//! `cargo xtask catalog` generates the files in `data/`, except `behaviour.txt`, `charts.txt` and `resources.txt`.

pub mod annotations;
mod behaviour;
pub mod charts;
mod describe;
mod embedded;
mod immutable;
pub mod import;
mod kind;
mod measured;
pub mod permissions;
pub mod provider;
mod release;
pub mod resources;
pub mod roles;
mod schema;
mod store;

pub use behaviour::external_only;
pub use embedded::Child;
pub use immutable::{Check, is_beyond_controller};
pub use kind::{Controller, Definition, Facts, Iam, Kind, Mapping, Parent, Revision, Served};
pub use measured::{Guard, Measured, Refuses, Variant};
pub use release::{Releases, Version, newest, releases};
pub use schema::{Constraint, Immutability, Reference, Schema, Shape, Type};
pub use store::Catalog;

/// What the API groups of Config Connector's kinds end in.
pub const GROUP_SUFFIX: &str = ".cnrm.cloud.google.com";

/// For `skip_serializing_if`.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
