//! Finds and reads the files that the arguments name.

mod content;
mod folder;
mod ignores;
mod repository;

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use iamgate_core::{Bundle, Source};
use iamgate_syntax::path;
use rayon::prelude::*;

use self::folder::{Counterpart, Folder, Scope, Verdict};
use crate::files::{self, display};

/// Folders that hold other people's files.
const NEVER_ENTERED: [&str; 5] = [".git", ".terraform", ".venv", "node_modules", ".jj"];

/// A walk reads each folder once, however many links lead to it.
#[derive(Default)]
pub struct Walk<'a> {
    /// Its result is compared with another revision.
    compares: bool,
    base: Option<Counterpart<'a>>,
    waiting: BTreeMap<(Turn, PathBuf), Folder>,
    visited: HashSet<PathBuf>,
    files: Vec<File>,
    listing: Listing,
}

/// The sources, and what a comparison must know about the rest. Paths are as findings show them.
#[derive(Default)]
pub struct Listing {
    pub sources: Vec<Source>,
    /// The sources that were read only because the base does not ignore them.
    pub newly_ignored: Vec<String>,
    /// The files and folders that an ignore file leaves out.
    pub ignored: Vec<String>,
    /// Those that git ignores and does not track.
    pub untracked: Vec<String>,
    /// Other work trees and clones, which a comparison leaves out.
    pub nested: Vec<String>,
    pub absent_submodules: Vec<String>,
    /// The canonical paths of the ignore files that either revision has.
    pub ignore_files: Vec<PathBuf>,
}

/// Of the ways to a folder, the one with the earliest turn gives it its name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Argument,
    Plain,
    Linked,
    /// What lies in a hidden folder is passed over, so a link to it says more.
    Hidden,
}

struct File {
    root: String,
    name: String,
    path: PathBuf,
}

impl<'a> Walk<'a> {
    /// For the present revision of a comparison.
    pub fn against(base: Counterpart<'a>) -> Self {
        Self { compares: true, base: Some(base), ..Self::default() }
    }

    pub fn of_base() -> Self {
        Self { compares: true, ..Self::default() }
    }

    /// Adds the file or folder at `path`, which findings call `name`.
    pub fn add(&mut self, name: &Path, path: &Path) -> Result<()> {
        if !path.is_dir() {
            let content = if files::is_stdin(path) { files::read_stdin()? } else { files::read(path)? };
            self.listing.sources.push(match files::is_stdin(name) {
                true => Source::stdin(content),
                false => Source::file(display(name), content),
            });
            return Ok(());
        }
        let canonical = fs::canonicalize(path).with_context(|| format!("cannot read {}", path.display()))?;
        let scope = Scope::around(&canonical, self.base, &mut self.listing.ignore_files);
        let root = display(name).into();
        self.queue(
            Turn::Argument,
            Folder { root, name: name.into(), path: path.into(), canonical, edge: None, scope },
        );
        Ok(())
    }

    pub fn finish(mut self) -> Result<Listing> {
        while let Some(((turn, _), folder)) = self.waiting.pop_first() {
            if self.visited.insert(folder.canonical.clone()) {
                let path = folder.path.clone();
                self.visit(folder, turn).with_context(|| format!("cannot read {}", path.display()))?;
            }
        }
        let read = self.files.par_iter().map(|file| content::source(&file.root, &file.name, &file.path));
        let mut listing = self.listing;
        listing.sources.extend(read.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        listing.sources.sort_by(|a, b| a.path().cmp(b.path()));
        listing.ignore_files.sort();
        listing.ignore_files.dedup();
        Ok(listing)
    }

    fn queue(&mut self, turn: Turn, folder: Folder) {
        self.waiting.insert((turn, folder.name.clone()), folder);
    }

    fn visit(&mut self, mut folder: Folder, turn: Turn) -> Result<()> {
        let mut entries: Vec<DirEntry> = fs::read_dir(&folder.path)?.collect::<Result<_, _>>()?;
        if let Some(repository) = folder.scope.repository.as_ref().filter(|_| self.compares) {
            let is_nested = turn != Turn::Argument && entries.iter().any(|entry| entry.file_name() == ".git");
            if is_nested && !repository.may_track(&folder.canonical) {
                self.listing.nested.push(shown(&folder.name));
                return Ok(());
            }
            if entries.is_empty() && repository.has_submodule(&folder.canonical) {
                self.listing.absent_submodules.push(shown(&folder.name));
            }
        }
        folder.scope.enter(&folder.canonical, self.base, &mut self.listing.ignore_files);
        if folder.edge.is_none() {
            folder.edge = folder.scope.repository.as_ref().map(|repository| Rc::from(&*repository.top));
        }

        // Links come last, so that a file which is here under two names goes by its own.
        entries.sort_by_cached_key(|entry| {
            (entry.file_type().is_ok_and(|it| it.is_symlink()), entry.file_name())
        });
        let mut taken = HashSet::new();
        for entry in entries {
            let (file_name, kind) = (entry.file_name(), entry.file_type()?);
            let is_folder = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
            let is_wanted = is_folder || Source::is_wanted(&file_name.to_string_lossy());
            if !is_wanted || NEVER_ENTERED.iter().any(|name| file_name == *name) {
                continue;
            }
            let (name, canonical) = (folder.name.join(&file_name), folder.canonical.join(&file_name));
            let scope = match folder.scope.judge(&canonical, is_folder, self.base.is_some()) {
                Verdict::Read(scope) => scope,
                Verdict::Untracked => {
                    self.listing.untracked.push(shown(&name));
                    continue;
                }
                Verdict::Ignored => {
                    self.listing.ignored.push(shown(&name));
                    continue;
                }
            };
            if !kind.is_dir() && scope.is_newly_ignored() {
                self.listing.newly_ignored.push(shown(&name));
            }
            let target = match kind.is_dir() || kind.is_file() {
                true => canonical,
                false => match destination(&entry.path(), &folder) {
                    Ok(target) => target,
                    Err(reason) => {
                        self.listing.sources.push(Source::unread(display(&name), reason));
                        continue;
                    }
                },
            };
            if is_folder {
                let (root, edge) = (folder.root.clone(), folder.edge.clone());
                let inner = Folder { root, name, path: entry.path(), canonical: target, edge, scope };
                match kind.is_dir() {
                    true if is_hidden(&file_name) => self.queue(Turn::Hidden, inner),
                    true => self.queue(turn.max(Turn::Plain), inner),
                    false => self.follow(inner, &folder, turn),
                }
            } else if taken.insert(target) || name_matters(&display(&name)) {
                self.files.push(File {
                    root: folder.root.to_string(),
                    name: display(&name),
                    path: entry.path(),
                });
            }
        }
        Ok(())
    }

    /// Queues the folder that a link in `from` leads to.
    fn follow(&mut self, mut linked: Folder, from: &Folder, turn: Turn) {
        let leads_up = from.canonical.starts_with(&linked.canonical);
        if leads_up || linked.canonical.iter().any(|part| part == ".git") {
            return;
        }
        let around = Scope::around(&linked.canonical, self.base, &mut self.listing.ignore_files);
        linked.scope = linked.scope.through_link(around);
        // kustomize takes `..` from where a folder really is, so such a folder needs its own name.
        if reaches_up(&linked.canonical) {
            let way = path::relative(&display(&from.canonical), &display(&linked.canonical));
            let name = path::join(&display(&from.name), &way);
            (linked.name, linked.root) = (files::on_disk(&name), name.into());
        }
        self.queue(turn.max(Turn::Linked), linked);
    }
}

/// Where a link or a special file in `folder` leads, or why it is not opened.
fn destination(entry: &Path, folder: &Folder) -> Result<PathBuf, &'static str> {
    let target = fs::canonicalize(entry).map_err(|_| "a link that leads nowhere")?;
    // With no repository to mark the edge, a link could have the whole machine walked.
    let is_near = || {
        [Path::new("."), &files::on_disk(path::shown(&folder.root))]
            .iter()
            .filter_map(|near| fs::canonicalize(near).ok())
            .any(|near| target.starts_with(&near) && folder.canonical.starts_with(&near))
    };
    match &folder.edge {
        Some(edge) if !target.starts_with(edge) => Err("a link that leaves the repository"),
        None if target.is_dir() && !is_near() => Err("a link to a folder outside the working folder"),
        _ if !target.is_dir() && !target.is_file() => Err("not a regular file"),
        _ => Ok(target),
    }
}

/// Whether `folder` has a kustomization that lists something above it.
fn reaches_up(folder: &Path) -> bool {
    let mut kustomizations = files::KUSTOMIZATIONS.iter().map(|name| folder.join(name));
    kustomizations.any(|file| {
        file.is_file() && files::read(&file).is_ok_and(|text| memchr::memmem::find(&text, b"../").is_some())
    })
}

/// Whether a file counts for its name, so that a link of that name is more than a second way to its text.
fn name_matters(file: &str) -> bool {
    Bundle::is_definition(file)
        || path::name(file) == "Kptfile"
        || iamgate_terraform::FileKind::of(file).is_some()
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// A path as a source has it.
fn shown(name: &Path) -> String {
    path::normalise(&display(name))
}

/// The files that `paths` name or hold.
pub fn collect(paths: &[PathBuf]) -> Result<Vec<Source>> {
    let mut walk = Walk::default();
    paths.iter().try_for_each(|path| walk.add(path, path))?;
    Ok(walk.finish()?.sources)
}
