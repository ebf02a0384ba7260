//! A file that a host hands over.

use iamgate_syntax::{limits, path};
use iamgate_terraform::FileKind;

use crate::bearing;
use crate::origin::Origin;
use crate::scope::by_path;

/// A file to check.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) path: String,
    pub(crate) content: Vec<u8>,
    pub(crate) origin: Origin,
    /// Why the host did not read it.
    pub(crate) unread: Option<String>,
    /// For one that is past the limit on a file: whether it bears on Google Cloud.
    pub(crate) oversized: Option<bool>,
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
            oversized: None,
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

    /// A file past the limit on a file. The host says whether any piece of it [`bears`](Self::bears).
    pub fn oversized(path: impl AsRef<str>, bears: bool) -> Self {
        Self { oversized: Some(bears), ..Self::unread(path, limits::file_too_large()) }
    }

    /// Whether `text` bears on Google Cloud. No sign of that is longer than 32 bytes.
    pub fn bears(text: &[u8]) -> bool {
        bearing::bears(text)
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn content(&self) -> &[u8] {
        &self.content
    }

    /// Why the host did not read it, if it did not.
    pub fn why_unread(&self) -> Option<&str> {
        self.unread.as_deref()
    }

    /// Gives it other content, and returns what it had.
    pub fn replace_content(&mut self, content: Vec<u8>) -> Vec<u8> {
        std::mem::replace(&mut self.content, content)
    }

    pub fn is_terraform(&self) -> bool {
        FileKind::of(&self.path).is_some()
    }

    /// Whether it was met in a folder, and only another program can read it.
    pub fn is_template(&self) -> bool {
        self.origin != Origin::Named && by_path::of_name(path::name(&self.path)).is_some()
    }

    /// Whether a host that walks a folder should hand over a file with this name: one that iamgate reads,
    /// or a template, of which it says whether it holds an identity that is not checked.
    pub fn is_wanted(name: &str) -> bool {
        Self::is_readable(name) || by_path::of_name(name).is_some()
    }

    /// Whether a file with this name is YAML, JSON or Terraform.
    pub fn is_readable(name: &str) -> bool {
        let extension =
            name.rsplit_once('.').map_or(String::new(), |(_, extension)| extension.to_ascii_lowercase());
        matches!(&*extension, "yaml" | "yml" | "json")
            || matches!(name, "Kustomization" | "Kptfile")
            || FileKind::of(name).is_some()
    }
}
