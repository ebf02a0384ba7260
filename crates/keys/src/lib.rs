//! Compares Google's lists of service account keys with the objects that track keys.
//!
//! Only ids, names and times leave [`Evidence`], so no result can hold a private key.

mod audit;
mod commands;
mod encodings;
mod evidence;
mod held;
mod kubernetes;
mod read;
mod terraform;

pub use audit::{Account, Audit, Key, Standing, Trouble, TroubleKind};
pub use commands::Remedy;
pub use evidence::Evidence;

/// How many user-managed keys an account can have.
pub const LIMIT: usize = 10;
