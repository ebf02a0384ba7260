//! The plain files that a source's `directory` options pick.

use iamgate_syntax::{Dialect, FileId, SourceFile};

use super::Options;
use super::glob::Glob;

#[derive(Clone, Debug)]
pub struct Directory {
    pub recurse: bool,
    include: Option<Glob>,
    exclude: Option<Glob>,
}

impl Directory {
    /// # Errors
    /// If a glob is malformed, or Argo CD would misread it.
    pub fn new(options: &Options) -> Result<Self, String> {
        let glob = |field| {
            let read =
                |pattern| Glob::new(pattern).map_err(|why| format!("`{field}` is {pattern}, but {why}"));
            options.text(field).map(read).transpose()
        };
        Ok(Self { recurse: options.flag("recurse"), include: glob("include")?, exclude: glob("exclude")? })
    }

    /// Every manifest below the folder.
    pub fn recursive() -> Self {
        Self { recurse: true, include: None, exclude: None }
    }

    /// Whether the file at `path`, from the source's folder, is read.
    pub fn takes(&self, path: &str) -> bool {
        self.considers(path)
            && !self.exclude.as_ref().is_some_and(|glob| glob.matches(path))
            && self.include.as_ref().is_none_or(|glob| glob.matches(path))
    }

    /// Whether Argo CD may answer otherwise than [`Directory::takes`], since `path` is not ASCII.
    pub fn may_misread(&self, path: &str) -> bool {
        self.considers(path)
            && !path.is_ascii()
            && self.include.iter().chain(&self.exclude).any(Glob::counts_characters)
    }

    fn considers(&self, path: &str) -> bool {
        (self.recurse || !path.contains('/'))
            && [".yaml", ".yml", ".json", ".jsonnet"].iter().any(|ending| path.ends_with(ending))
    }
}

/// Whether Argo CD looks for objects in a file that it has read. It ignores YAML that does not
/// start with an object, unless that has all the marks of one.
pub fn is_manifest(file: &SourceFile) -> bool {
    if file.text.contains("+argocd:skip-file-rendering") {
        return false;
    }
    let has_marks = |end: &str| {
        ["apiVersion", "kind", "metadata"].iter().all(|mark| file.text.contains(&format!("{mark}{end}")))
    };
    if file.path.ends_with(".json") || file.path.ends_with(".jsonnet") || has_marks(":") {
        return true;
    }
    for document in iamgate_syntax::read(FileId(0), file, Dialect::Kubectl) {
        match document.root {
            Some(root) if !root.is_null() => return root.get("kind").is_some(),
            // Argo CD may read what we cannot, and its objects must not go missing in silence.
            None if !document.problems.is_empty() => return has_marks("\""),
            _ => {}
        }
    }
    false
}
