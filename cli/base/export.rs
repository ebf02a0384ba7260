//! Copies a commit, with those of its submodules, to a temporary folder.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use iamgate_core::{Bundle, Source};
use iamgate_syntax::path;
use rayon::prelude::*;
use tempfile::TempDir;

use crate::files;
use crate::git::{self, Git};

const LINK: &str = "120000";
/// How much is asked of git at once. A larger file goes straight to disk.
const BATCH_BYTES: u64 = 8 << 20;

pub const NOT_CHECKED_OUT: &str = "a submodule that is not checked out; run `git submodule update --init`";

pub struct Export {
    /// It is removed when it is dropped.
    pub folder: TempDir,
    /// The submodules that are left out, from the top of the repository, and why.
    pub lacking: Vec<(PathBuf, String)>,
    top: PathBuf,
}

/// A file, a link or a submodule of the commit.
struct Entry {
    mode: String,
    id: String,
    /// From the top of the outermost repository.
    path: PathBuf,
}

/// The files of one repository or submodule.
struct Tree {
    git: Git,
    entries: Vec<Entry>,
}

impl Export {
    /// `revision` is what the user called `commit`. The `named` files are copied, whatever their endings.
    pub fn new(top: &Path, commit: &str, revision: &str, named: &[PathBuf]) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("iamgate-base")
            .tempdir()
            .context("cannot make a temporary folder")?;
        // It marks the top, for the ignore files and for what may be read.
        fs::create_dir(folder.path().join(".git"))?;
        let (mut export, mut trees) = (Self { folder, lacking: Vec::new(), top: top.into() }, Vec::new());
        export.list(Git::at(top), commit, Path::new(""), &mut trees)?;

        // kustomize and Helm can read any file in their folders.
        let paths = trees.iter().flat_map(|tree| &tree.entries).map(|entry| files::display(&entry.path));
        let built: HashSet<String> =
            paths.filter(|file| Bundle::is_definition(file)).map(|file| path::parent(&file).into()).collect();
        for Tree { git, mut entries } in trees {
            entries.retain(|entry| entry.is_needed(&built) || named.contains(&top.join(&entry.path)));
            export.copy(&git, &entries).with_context(|| {
                format!("cannot copy {revision}; if this clone lacks its files, clone without `--filter`")
            })?;
        }
        Ok(export)
    }

    /// Adds the tree of `commit`, which lies at `prefix`, and those of its submodules.
    fn list(&mut self, git: Git, commit: &str, prefix: &Path, trees: &mut Vec<Tree>) -> Result<()> {
        let mut entries = Vec::new();
        for (words, path) in git::records(&git.output(&["ls-tree", "-r", "-z", "--full-tree", commit], b"")?)
        {
            let [mode, _, id] = words[..] else { continue };
            // git itself would refuse to check out any other path.
            if !path.components().all(|part| matches!(part, Component::Normal(name) if name != ".git")) {
                continue;
            }
            let place = prefix.join(&path);
            if mode != git::SUBMODULE {
                entries.push(Entry { mode: mode.into(), id: id.into(), path: place });
                continue;
            }
            match self.submodule(&git, commit, &path, &place) {
                None => self.lacking.push((place, NOT_CHECKED_OUT.into())),
                Some(inner) if inner.commit(id).is_some() => self.list(inner, id, &place, trees)?,
                Some(_) => {
                    let why = format!("this submodule lacks the base's commit {id:.12}; fetch that into it");
                    self.lacking.push((place, why));
                }
            }
        }
        trees.push(Tree { git, entries });
        Ok(())
    }

    /// The repository of the submodule that `commit` has at `path`. In the work tree that is at `place`.
    fn submodule(&self, git: &Git, commit: &str, path: &Path, place: &Path) -> Option<Git> {
        let folder = self.top.join(place);
        if folder.join(".git").exists() {
            return Some(Git::at(&folder));
        }
        if fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_none()) {
            return None;
        }
        // The change has removed or moved it, and git has kept its repository under its name.
        let blob = format!("{commit}:.gitmodules");
        let paths = git.line(&["config", "--no-includes", "--blob", &blob, "-z", "--list"]).ok()?;
        let ending = format!(".path\n{}", path.to_str()?);
        let name =
            paths.split('\0').find_map(|pair| pair.strip_prefix("submodule.")?.strip_suffix(&ending))?;
        git.module(name).ok().filter(|_| !name.contains(".."))
    }

    fn copy(&self, git: &Git, entries: &[Entry]) -> Result<()> {
        let sizes = git.output(&["cat-file", "--batch-check=%(objectsize)"], &ids(entries.iter()))?;
        let (mut batch, mut bytes) = (Vec::new(), 0);
        for (entry, size) in entries.iter().zip(String::from_utf8_lossy(&sizes).lines()) {
            let size: u64 =
                size.parse().ok().with_context(|| format!("{} is missing", entry.path.display()))?;
            if size > BATCH_BYTES {
                self.copy_large(git, entry, size)?;
                continue;
            }
            batch.push(entry);
            bytes += size;
            if bytes > BATCH_BYTES {
                self.copy_batch(git, &std::mem::take(&mut batch))?;
                bytes = 0;
            }
        }
        self.copy_batch(git, &batch)
    }

    fn copy_batch(&self, git: &Git, batch: &[&Entry]) -> Result<()> {
        let reply = git.output(&["cat-file", "--batch"], &ids(batch.iter().copied()))?;
        let mut rest = &reply[..];
        let mut contents = Vec::new();
        for entry in batch {
            let content = blob(&mut rest).with_context(|| format!("{} is missing", entry.path.display()))?;
            #[cfg(unix)]
            if entry.mode == LINK {
                std::os::unix::fs::symlink(files::from_bytes(content), self.make_room(entry)?)?;
                continue;
            }
            contents.push((entry, content));
        }
        contents
            .into_par_iter()
            .try_for_each(|(entry, content)| Ok(fs::write(self.make_room(entry)?, content)?))
    }

    fn copy_large(&self, git: &Git, entry: &Entry, size: u64) -> Result<()> {
        let (file, name) = (File::create(self.make_room(entry)?)?, entry.name());
        if Source::is_wanted(&name) || name.ends_with(".tgz") {
            return git.write_to(file, &["cat-file", "blob", &entry.id]);
        }
        // It only lies near a kustomization or a chart, and no object could hold it. A hole of its size will do.
        Ok(file.set_len(size)?)
    }

    /// Where `entry` goes. Nothing is written through a link.
    fn make_room(&self, entry: &Entry) -> Result<PathBuf> {
        let (top, file) = (self.folder.path(), self.folder.path().join(&entry.path));
        let behind_link = file.ancestors().take_while(|it| *it != top).any(Path::is_symlink);
        ensure!(!behind_link, "{} lies behind a link", entry.path.display());
        fs::create_dir_all(file.parent().unwrap_or(top))?;
        Ok(file)
    }
}

impl Entry {
    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// `built` has the folders of the kustomizations and charts.
    fn is_needed(&self, built: &HashSet<String>) -> bool {
        match &*self.name() {
            // Everything in a commit is tracked.
            ".gitignore" => false,
            name if Source::is_wanted(name) || name.ends_with("ignore") || self.mode == LINK => true,
            _ => path::ancestors(&files::display(&self.path)).any(|folder| built.contains(folder)),
        }
    }
}

fn ids<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<u8> {
    entries.flat_map(|entry| [&*entry.id, "\n"]).collect::<String>().into()
}

/// Takes one `ID blob SIZE`, and that many bytes, off the front of `reply`.
fn blob<'a>(reply: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (header, rest) = reply.split_at(reply.iter().position(|&byte| byte == b'\n')? + 1);
    let (content, rest) =
        rest.split_at_checked(str::from_utf8(header).ok()?.trim().rsplit(' ').next()?.parse().ok()?)?;
    *reply = rest.get(1..)?;
    Some(content)
}
