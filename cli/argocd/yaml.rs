//! Reads the small YAML and JSON files that steer the plugin.

use std::path::Path;

use anyhow::{Result, bail};
use iamgate_syntax::{Dialect, FileId, Node, SourceFile};

use crate::files;

/// The documents of a file, or of standard input, that are not empty.
pub fn read(file: &Path) -> Result<Vec<Node>> {
    let content = if files::is_stdin(file) { files::read_stdin()? } else { files::read(file)? };
    parse(&files::shown(file), content)
}

pub fn parse(name: &str, content: Vec<u8>) -> Result<Vec<Node>> {
    let (file, mut roots) = (SourceFile::decode(name, content), Vec::new());
    for document in iamgate_syntax::read(FileId(0), &file, Dialect::Kubectl) {
        match (document.root, document.problems.first()) {
            (None, Some(problem)) => {
                bail!("{name}:{}: {}", file.line_of(problem.span.start), problem.message)
            }
            (root, _) => roots.extend(root.filter(|root| !root.is_null())),
        }
    }
    Ok(roots)
}
