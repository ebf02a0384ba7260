//! Terraform configurations and plans, evaluated as far as they can be with no provider and no state.

mod assets;
mod ast;
mod bindings;
mod calls;
pub mod constraint;
mod convert;
mod datasets;
mod deferral;
mod dependencies;
mod encoding;
mod estate;
mod eval;
mod hosts;
mod kinds;
pub mod literals;
mod models;
mod module;
mod parse;
mod partial;
pub mod plan;
mod requirements;
mod root;
mod runs;
mod secrets;
mod terragrunt;
mod tree;
mod types;
mod unread;
mod value;
mod workload_identity;

pub use assets::Asset;
pub use calls::{RemoteCall, remote_calls};
pub use deferral::Deferral;
pub use estate::roots;
pub use eval::{Computed, Destination};
pub use hosts::Host;
use iamgate_syntax::{FileId, SourceFile, Span};
pub use kinds::Kind;
pub use module::{FileKind, Library};
pub use parse::is_readable;
pub use requirements::{Provider, Requirement, Usage};
pub use root::{EarlyGrant, GkeCluster, Resource, Root};
pub use runs::Choice;
pub use secrets::{secrets, sensitive_variables};
pub use unread::Unread;
pub use value::{Element, Val};
pub use workload_identity::UnknownInput;

/// Access to files.
pub trait Files {
    /// The paths of the files directly in `folder`.
    fn list(&mut self, folder: &str) -> Vec<String>;
    fn open(&mut self, path: &str) -> Option<FileId>;
    /// As [`Self::open`], for a file that may be something else too, such as a manifest.
    fn peek(&mut self, path: &str) -> Option<FileId> {
        self.open(path)
    }
    /// The paths of the files at any depth in `folder`.
    fn below(&mut self, folder: &str) -> Vec<String> {
        self.list(folder)
    }
    /// The top of the repository that holds the file at `path`.
    fn top(&self, _path: &str) -> Option<String> {
        None
    }
    fn source(&self, file: FileId) -> &SourceFile;
}

/// Something with an address, and where it is written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub address: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub span: Span,
    pub message: String,
    pub kind: ProblemKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    /// Terraform refuses it too.
    Refused,
    /// It is past one of our limits.
    Limit,
    /// Terraform may take it, and we cannot go on.
    Unreadable,
    /// Evaluating it panicked.
    Bug,
}
