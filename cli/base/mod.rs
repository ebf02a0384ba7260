//! Reads the earlier revision that `--base` names.

mod dependencies;
mod export;
mod mirror;
mod modules;
mod revision;
mod setup;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use iamgate_core::{Base, Request, Source};
use iamgate_syntax::path;

use self::export::{Export, NOT_CHECKED_OUT};
use self::mirror::Mirror;
use self::setup::{Counterparts, Setup};
use crate::git::Git;
use crate::machine::Machine;
use crate::walk::{Listing, Walk};
use crate::{files, output};

/// What to compare. Either revision may lack a path.
pub struct Comparison<'a> {
    /// What `--base` names.
    pub base: &'a str,
    pub paths: &'a [PathBuf],
    /// What `--config` names.
    pub config: Option<&'a Path>,
    /// The baseline that is in use.
    pub baseline: Option<&'a Path>,
}

/// A file or a folder that cannot be compared.
struct Gap {
    path: String,
    reason: String,
}

fn is_plan(source: &Source) -> bool {
    source.content().starts_with(b"{")
        && str::from_utf8(source.content()).is_ok_and(iamgate_terraform::plan::is_output)
}

/// The paths that only one revision has, or that have other content in each.
fn differences(before: &[Source], after: &[Source]) -> BTreeSet<String> {
    let mut earlier = HashMap::<_, _>::from_iter(before.iter().map(|it| (it.path(), it.content())));
    let changed = Vec::from_iter(after.iter().filter(|it| earlier.remove(it.path()) != Some(it.content())));
    changed.into_iter().map(Source::path).chain(earlier.into_keys()).map(String::from).collect()
}

impl Comparison<'_> {
    /// The present sources. The base goes into `request`.
    pub fn collect(&self, request: &mut Request, present: &Machine) -> Result<Vec<Source>> {
        let Self { base: name, paths, config, baseline } = *self;
        let is_copy = Path::new(name).exists() && !revision::is_revision_too(name, paths);
        let (original, export) = match is_copy {
            true => (original_of(Path::new(name), paths)?, None),
            false => self.export().map(|(top, export)| (top, Some(export)))?,
        };
        let (copy, machine) = match &export {
            Some(export) => (export.folder.path(), Machine::within(export.folder.path())),
            None => (Path::new(name), Machine::new(&[name.into()])),
        };
        let mut mirror = Mirror::new(copy, &original, machine.also_reading(&request.named_files()), present);
        let counterparts = Counterparts::new(copy, &original, paths);

        let (mut before, mut after) = self.walk(&mirror, &counterparts)?;
        // What both revisions ignore is in neither. A plain copy may also hold what git never tracked.
        let untracked = after.untracked.iter().filter(|_| !copy.join(".git").exists());
        let left_out: HashSet<&str> = after.ignored.iter().chain(untracked).map(String::as_str).collect();
        before.sources.retain(|source| {
            !left_out.contains(source.path())
                && !path::ancestors(source.path()).any(|it| left_out.contains(it))
        });
        after.sources.retain(|source| !mirror.holds(source.path()));
        after.ignore_files.retain(|file| !mirror.holds(&files::display(file)));
        for nested in after.nested.iter().filter(|nested| !mirror.holds(nested)) {
            output::log(&format!("note: {nested} is another work tree or clone, and is left out"));
        }

        // A Terraform plan is its own base: it says what there was before it.
        before.sources.retain(|source| !is_plan(source));
        before.sources.extend(after.sources.iter().filter(|source| is_plan(source)).cloned());

        request.changed = differences(&before.sources, &after.sources);
        let mut gaps = mirror.borrow_downloads(&before.sources, &request.changed);
        for (place, reason) in export.iter().flat_map(|export| &export.lacking) {
            gaps.extend(self.name_of(&original.join(place)).map(|path| Gap { path, reason: reason.clone() }));
        }
        for path in before.absent_submodules.iter().chain(&after.absent_submodules) {
            gaps.push(Gap { path: path.clone(), reason: NOT_CHECKED_OUT.into() });
        }
        let setup = Setup { counterparts: &counterparts, base: &mirror, present, paths, config, baseline };
        let mut base = Base::load_with(name, before.sources, request, setup.change(&after)?, &mirror);
        for Gap { path, reason } in gaps {
            base.add_gap(&path, &reason);
        }
        if is_copy {
            base = base.copied_to(name, &files::shown(&original));
        }
        request.base = Some(Arc::new(base));
        Ok(after.sources)
    }

    /// The top of the repository, and a copy of its revision.
    fn export(&self) -> Result<(PathBuf, Export)> {
        let Self { base: name, paths, .. } = *self;
        ensure!(
            !paths.iter().any(|path| files::is_stdin(path)),
            "there is no file {name} to compare standard input with"
        );
        let top = files::repository(&paths[0]).with_context(|| {
            format!("--base {name} is not a path, and {} is not in a git repository", paths[0].display())
        })?;
        let named = [self.config, self.baseline].into_iter().flatten();
        let named: Vec<PathBuf> = named.map(|file| files::on_disk(&files::absolute(file))).collect();
        let export = Export::new(&top, &revision::fork_point(&Git::at(&top), name)?, name, &named)?;
        Ok((top, export))
    }

    /// The files of the base, and those of the present revision.
    fn walk(&self, mirror: &Mirror<'_>, counterparts: &Counterparts) -> Result<(Listing, Listing)> {
        let counterpart = |file: &Path| counterparts.of(file);
        let (mut before, mut after) = (Walk::of_base(), Walk::against(&counterpart));
        for path in self.paths {
            let old = mirror.earlier(path);
            if old.exists() {
                before.add(path, &old)?;
            }
            if path.exists() || files::is_stdin(path) || !old.exists() {
                after.add(path, path)?;
            }
        }
        Ok((before.finish()?, after.finish()?))
    }

    /// What findings call `place`, if it is among what is checked.
    fn name_of(&self, place: &Path) -> Option<String> {
        let place = files::absolute(place);
        self.paths.iter().find_map(|path| {
            Some(path::join(&files::display(path), path::below(&files::absolute(path), &place)?))
        })
    }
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
