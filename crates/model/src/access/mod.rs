//! Which paths lead from a principal to a permission on a resource.
//!
//! A [`Network`] holds the resources as [`Scope`]s, whoever can act as [`Actor`]s, and the bindings between them. A
//! search starts at the resource and goes backwards, so its work grows with the graph and not with the paths in it.

mod conditions;
mod deny;
mod hops;
mod network;
mod roles;
mod scopes;
mod search;

pub use hops::Hop;
pub use network::{Actor, ActorId, ActorKind, Binding, Network};
pub use roles::{fits, permission_prefixes};
pub use scopes::{Scope, ScopeId};
pub use search::{Certainty, Goal, Miss, Reached, Search};
