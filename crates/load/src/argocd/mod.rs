//! How Argo CD turns a folder and an Application's options into objects.
//!
//! `check`, `render` and the plugin all ask here. It is not part of the public API.

mod directory;
mod glob;
mod helm;
mod kustomize;
mod options;
mod parameters;
mod renderer;
mod variables;

pub use directory::{Directory, is_manifest};
pub(crate) use helm::other_source;
pub use helm::{Tree, release};
pub use kustomize::append;
pub(crate) use kustomize::edited;
pub use options::{Options, override_files};
pub use parameters::{PARAMETERS, Parameter, Shape, is_our_plugin};
pub use renderer::Renderer;
pub use variables::Variables;

/// The server of the cluster that Argo CD runs in.
pub(crate) const IN_CLUSTER: &str = "https://kubernetes.default.svc";

/// With this, deleting an Application deletes its objects.
pub(crate) const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
