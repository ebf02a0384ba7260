//! Keeps a bug in one rule or unit from ending the whole run.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// The result of `work`, or a sentence for the user if it panics. What it had begun may be left half done.
///
/// # Errors
/// That sentence. It leaves out the panic's own message, which could quote a secret.
pub fn caught<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| "iamgate ran into a bug of its own".into())
}
