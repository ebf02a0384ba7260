//! Questions about the paths of files.

use iamgate_kustomize::FILE_NAMES;
use iamgate_syntax::path;

pub fn is_kustomization(path: &str) -> bool {
    FILE_NAMES.contains(&path::name(path))
}

/// Those of `sorted` whose path lies in `folder`.
pub(crate) fn below<'s, T, P: AsRef<str> + ?Sized>(
    sorted: &'s [T],
    folder: &str,
    path: fn(&T) -> &P,
) -> &'s [T] {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let rest = &sorted[sorted.partition_point(|item| path(item).as_ref() < prefix.as_str())..];
    &rest[..rest.partition_point(|item| path(item).as_ref().starts_with(&prefix))]
}
