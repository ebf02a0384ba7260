//! Reads the earlier revision that `--base` names.

mod git;
mod mirror;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use iamgate_core::{Base, Settings, Source};
use iamgate_syntax::path;

use self::mirror::Mirror;
use crate::files;
use crate::machine::Machine;

/// The sources at `paths`. Their revision `name` goes into `settings`. Either may lack a path.
pub fn collect_with(name: &str, paths: &[PathBuf], settings: &mut Settings) -> Result<Vec<Source>> {
    let copy = Path::new(name);
    let is_copy = copy.exists() && !git::is_revision_too(name, paths);
    let original = is_copy.then(|| original_of(copy, paths)).transpose()?;
    // An export's folder is removed when it is dropped.
    let (mirror, _export) = if let Some(original) = &original {
        let machine = Machine::new(&[copy.into()]).also_reading(&settings.values);
        (Mirror::new(copy, original, machine), None)
    } else {
        ensure!(
            !paths.iter().any(|path| files::is_stdin(path)),
            "there is no file {name} to compare standard input with"
        );
        let top = files::repository(&paths[0]).with_context(|| {
            format!("--base {name} is not a path, and {} is not in a git repository", paths[0].display())
        })?;
        let export = git::export(&top, name)?;
        (
            Mirror::new(export.path(), &top, Machine::within(export.path()).also_reading(&settings.values)),
            Some(export),
        )
    };

    let (mut sources, mut earlier) = (Vec::new(), Vec::new());
    for path in paths {
        let old = mirror.earlier(path);
        if old.exists() {
            earlier.extend(files::collect_as(path, &old)?);
        }
        if path.exists() || files::is_stdin(path) || !old.exists() {
            sources.extend(files::collect_as(path, path)?);
        }
    }
    sources.retain(|source| !mirror.holds(source.path()));
    // A file that is still there, and is now ignored, has not been deleted.
    let seen: HashSet<&str> = sources.iter().map(Source::path).collect();
    earlier.retain(|source| seen.contains(source.path()) || !Path::new(source.path()).is_file());

    let base = Base::load(name, earlier, settings, &mirror);
    settings.base = Some(Arc::new(match &original {
        Some(original) => base.copied_to(name, &files::shown(original)),
        None => base,
    }));
    Ok(sources)
}

/// What `copy` stands for: the repository, the working folder, or the one path that is checked.
fn original_of(copy: &Path, paths: &[PathBuf]) -> Result<PathBuf> {
    let here = files::absolute(Path::new("."));
    if let Some(top) = files::repository(&paths[0]).filter(|_| copy.join(".git").exists()) {
        return Ok(if paths[0].is_absolute() {
            top
        } else {
            path::relative(&here, &files::display(&top)).into()
        });
    }
    match paths {
        _ if paths
            .iter()
            .any(|path| path.is_relative() && !path.starts_with("..") && copy.join(path).exists()) =>
        {
            Ok(".".into())
        }
        [only] if only.is_file() && copy.join(only.file_name().unwrap_or_default()).is_file() => {
            Ok(only.parent().unwrap_or(only).into())
        }
        [only] => Ok(only.clone()),
        _ => anyhow::bail!(
            "--base {} holds none of the paths; with several, it must be a copy of the working folder",
            copy.display()
        ),
    }
}
