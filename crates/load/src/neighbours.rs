//! What a broken kustomization was meant to read.
//!
//! One that misspells a path, or cannot be read at all, never reaches the files that would show that
//! it bears on Google Cloud. So the files in its folder, and in those that it seems to name, stand in.

use iamgate_kustomize::{Build, Loader, ProblemKind};
use iamgate_syntax::{FileId, path, words};

use crate::files::Files;
use crate::paths::{below, is_kustomization};

/// Whether `build` is broken, and may have missed a file that bears on Google Cloud.
pub(crate) fn may_be_missed(files: &mut Files<'_>, build: &Build) -> bool {
    let hides_files =
        |kind| matches!(kind, ProblemKind::MissingFile | ProblemKind::Invalid | ProblemKind::Empty);
    let problems = build.problems.iter().filter(|problem| hides_files(problem.kind));
    let mut broken: Vec<FileId> = problems.map(|problem| problem.span.file).collect();
    broken.retain(|&id| is_kustomization(&files.source(id).path));
    broken.sort_unstable();
    broken.dedup();
    broken.into_iter().any(|id| {
        let folder = path::parent(&files.source(id).path).to_owned();
        let words = files.source(id).text.split(|c: char| c.is_whitespace() || "[],\"'".contains(c));
        let named: Vec<String> =
            words.filter(|word| word.starts_with("..")).map(|word| path::join(&folder, word)).collect();
        let bearing = files.bearing_paths();
        !below(bearing, &folder, |file| file).is_empty()
            || named.iter().any(|named| has_likeness(bearing, named))
    })
}

/// Whether one of the `sorted` paths is at or below `named`, or below a slip for it.
fn has_likeness(sorted: &[String], named: &str) -> bool {
    let (parent, name) = (path::parent(named), path::name(named));
    below(sorted, parent, |file| file).iter().any(|file| {
        let sibling =
            path::below(parent, file).and_then(|inside| inside.split('/').next()).unwrap_or_default();
        sibling == name || words::is_typo(sibling, name)
    })
}
