//! Files, spans, and a reader that sees YAML and JSON as kubectl and kustomize do.

pub mod diff;
pub mod edit;
pub mod embedded;
pub mod emit;
pub mod limits;
mod node;
pub mod panics;
pub mod path;
mod read;
pub mod secrets;
mod source;
pub mod words;

pub use node::{Data, Entry, Node, Style};
pub use read::{
    Dialect, Document, Problem, ProblemKind, is_plain_string, objects, read, read_range, split,
    stringify_annotations,
};
pub use source::{Encoding, FileId, Position, SourceFile, Span};

/// A string that keeps short text inline.
pub type Str = compact_str::CompactString;
