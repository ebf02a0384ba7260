//! From units to the model, with one adapter for each source; and what only the objects themselves show:
//! references, the API server's verdicts, order, and what a change does.

mod adapters;
pub mod add_ons;
mod assumptions;
mod chain;
pub mod change;
mod crds;
mod examine;
pub mod inventory;
mod kinds;
mod namespaces;
mod object;
pub mod order;
pub mod references;
pub mod release;
mod revision;
pub mod schedule;
pub mod schema;
mod verdicts;
mod wrong_namespace;

pub use adapters::{KEY, containers, pod_template, stray_annotation};
pub use assumptions::Assumptions;
pub use chain::Permissions;
pub use crds::Crds;
pub use examine::{Earlier, examine};
pub use kinds::Kinds;
pub use namespaces::{NamespaceSlips, Namespaces};
pub use object::Object;
pub use revision::Revision;
pub use verdicts::{Verdicts, accepting_all};
