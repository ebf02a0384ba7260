//! Picks plain files as Argo CD's directory source does.

use std::fs;
use std::path::Path;

use anyhow::{Context, Error, Result, ensure};
use iamgate_core::Source;
use iamgate_core::argocd::{self, Directory, Options};
use iamgate_syntax::SourceFile;

use crate::files;

pub fn sources(options: &Options, top: &Path) -> Result<Vec<Source>> {
    let (directory, top) = (Directory::new(options).map_err(Error::msg)?, fs::canonicalize(top)?);
    let depth = (!directory.recurse).then_some(1);
    let mut sources = Vec::new();
    for entry in ignore::WalkBuilder::new(".").standard_filters(false).max_depth(depth).build() {
        let entry = entry?;
        let path = files::display(entry.path());
        ensure!(
            !directory.may_misread(&path),
            "Argo CD may not match {path} as the glob is written, since the path is not ASCII; write the glob as one list of whole patterns, with no wildcard but *"
        );
        if !directory.takes(&path) || path.ends_with(".iamgate-baseline.json") {
            continue;
        }
        let real = fs::canonicalize(entry.path()).with_context(|| format!("cannot read {path}"))?;
        ensure!(real.starts_with(&top), "{path} is a link that leaves the repository");
        if !real.is_file() {
            continue;
        }
        let content = files::read(&real)?;
        if argocd::is_manifest(&SourceFile::decode(&path, content.clone())) {
            ensure!(
                !path.ends_with(".jsonnet"),
                "{path} is Jsonnet, which this plugin cannot render; exclude it, or use Argo CD's own directory source"
            );
            sources.push(Source::file(path, content));
        }
    }
    Ok(sources)
}
