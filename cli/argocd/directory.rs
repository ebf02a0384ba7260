//! Picks plain files as Argo CD's directory source does.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use globset::Glob;
use iamgate_core::Source;
use iamgate_syntax::{Dialect, FileId, SourceFile};

use super::parameters::Parameters;
use crate::files;

pub fn sources(parameters: &Parameters, top: &Path) -> Result<Vec<Source>> {
    let glob = |name| {
        parameters
            .text(name)
            .map(|text| {
                Glob::new(text)
                    .with_context(|| format!("bad parameter `{name}`"))
                    .map(|glob| glob.compile_matcher())
            })
            .transpose()
    };
    let (include, exclude, top) = (glob("include")?, glob("exclude")?, fs::canonicalize(top)?);
    let depth = (parameters.flag("recurse")? != Some(true)).then_some(1);
    let mut sources = Vec::new();
    for entry in ignore::WalkBuilder::new(".").standard_filters(false).max_depth(depth).build() {
        let path = files::display(entry?.path());
        let wanted = [".yaml", ".yml", ".json", ".jsonnet"].iter().any(|ending| path.ends_with(ending))
            && !path.ends_with(".iamgate-baseline.json");
        if !wanted
            || exclude.as_ref().is_some_and(|glob| glob.is_match(&path))
            || include.as_ref().is_some_and(|glob| !glob.is_match(&path))
        {
            continue;
        }
        let real = fs::canonicalize(&path).with_context(|| format!("cannot read {path}"))?;
        ensure!(real.starts_with(&top), "{path} is a link that leaves the repository");
        if !real.is_file() {
            continue;
        }
        ensure!(
            !path.ends_with(".jsonnet"),
            "{path} is Jsonnet, which this plugin cannot render; exclude it, or use Argo CD's own directory source"
        );
        let content = files::read(&real)?;
        let file = SourceFile::decode(&path, content.clone());
        if !file.text.contains("+argocd:skip-file-rendering")
            && (path.ends_with(".json") || is_manifest(&file))
        {
            sources.push(Source::file(path, content));
        }
    }
    Ok(sources)
}

/// Argo CD ignores YAML that does not start with an object, unless it has all the marks of one.
fn is_manifest(file: &SourceFile) -> bool {
    let first = || {
        iamgate_syntax::read(FileId(0), file, Dialect::Kubectl)
            .into_iter()
            .find(|document| document.root.is_some() || !document.problems.is_empty())
    };
    ["apiVersion:", "kind:", "metadata:"].iter().all(|mark| file.text.contains(mark))
        || first().and_then(|document| document.root).is_some_and(|root| root.get("kind").is_some())
}
