//! A file that a host hands over.

use iamgate_syntax::path;
use iamgate_terraform::FileKind;

/// A file to check.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) path: String,
    pub(crate) content: Vec<u8>,
    pub(super) origin: Origin,
    /// Why the host did not read it.
    pub(crate) unread: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    Named,
    Stream,
    Found { root: String },
}

impl Source {
    /// The name that findings give standard input.
    pub const STDIN: &str = "<stdin>";

    /// A file that the user named. Everything in it must be an object.
    pub fn file(path: impl AsRef<str>, content: impl Into<Vec<u8>>) -> Self {
        Self {
            path: path::normalise(path.as_ref()),
            content: content.into(),
            origin: Origin::Named,
            unread: None,
        }
    }

    /// A file met under the folder `root`; `path` includes `root`. It need not be a manifest.
    pub fn found(root: impl AsRef<str>, path: impl AsRef<str>, content: impl Into<Vec<u8>>) -> Self {
        Self { origin: Origin::Found { root: path::normalise(root.as_ref()) }, ..Self::file(path, content) }
    }

    /// Rendered manifests, which are a unit of their own.
    pub fn stdin(content: impl Into<Vec<u8>>) -> Self {
        Self { origin: Origin::Stream, ..Self::file(Self::STDIN, content) }
    }

    /// A file that the host will not read, and that is listed as not checked for `reason`.
    pub fn unread(path: impl AsRef<str>, reason: impl Into<String>) -> Self {
        Self { unread: Some(reason.into()), ..Self::file(path, "") }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn content(&self) -> &[u8] {
        &self.content
    }

    pub(crate) fn is_terraform(&self) -> bool {
        FileKind::of(&self.path).is_some()
    }

    /// Whether a host that walks a folder should hand over a file with this name.
    pub fn is_wanted(name: &str) -> bool {
        let extension =
            name.rsplit_once('.').map_or(String::new(), |(_, extension)| extension.to_ascii_lowercase());
        matches!(&*extension, "yaml" | "yml" | "json")
            || matches!(name, "Kustomization" | "Kptfile")
            || FileKind::of(name).is_some()
    }
}
