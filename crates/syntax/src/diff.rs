//! The difference between two lists of lines.

use similar::DiffOp;
use similar::algorithms::{Capture, Compact, Replace, myers};

/// `similar`'s own entry points link every algorithm, which adds a twentieth to the WebAssembly module.
pub fn lines(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let mut ops = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut ops, old, 0..old.len(), new, 0..new.len());
    ops.into_inner().into_inner().into_ops()
}
