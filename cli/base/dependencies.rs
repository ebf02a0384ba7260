//! Lends the base the chart dependencies that were built for the present revision.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use iamgate_core::{Host, Source};
use iamgate_syntax::{Dialect, FileId, Node, SourceFile, path};

use super::Gap;
use super::mirror::Mirror;
use crate::files;

/// How many charts may depend on each other in a row.
const DEEPEST: usize = 8;

/// What each chart of the base lacks in its `charts` folder, by the chart's folder.
#[derive(Default)]
pub struct Dependencies(BTreeMap<String, Vec<Loan>>);

enum Loan {
    /// An archive in the work tree.
    Archive(String),
    /// A `file://` dependency. Its archive was built from the present files, so the base's own are used.
    Folder { name: String, folder: String },
}

/// What a chart asks for.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Dependency {
    name: String,
    repository: String,
    version: String,
    /// The version that the lock file settles on.
    locked: Option<String>,
}

impl Dependencies {
    /// `sources` are the base's. A dependency that cannot be served, and that the change touches, is added to `gaps`.
    pub fn lend(sources: &[Source], base: &dyn Host, present: &dyn Host, gaps: &mut Vec<Gap>) -> Self {
        let definitions = sources.iter().map(Source::path).filter(|file| path::name(file) == "Chart.yaml");
        let mut waiting: Vec<String> = definitions.map(|file| path::parent(file).into()).collect();
        let mut all = BTreeMap::new();
        while let Some(chart) = waiting.pop() {
            if all.contains_key(&chart) {
                continue;
            }
            let (offered, mut loans) = (asked_by(&chart, present), Vec::new());
            for dependency in asked_by(&chart, base) {
                let (name, built) = (&dependency.name, dependency.archives(&chart, present));
                let unpacked = path::join(&chart, &format!("charts/{name}/Chart.yaml"));
                if base.read(&unpacked).is_some() || !dependency.archives(&chart, base).is_empty() {
                    continue;
                }
                let same = offered.iter().any(|other| dependency.is_served_by(other));
                let local = dependency.repository.strip_prefix("file://").map(|it| path::join(&chart, it));
                match local.filter(|folder| base.read(&path::join(folder, "Chart.yaml")).is_some()) {
                    // It is built in neither revision, and Helm says so of both.
                    _ if same && built.is_empty() => {}
                    Some(folder) => {
                        waiting.push(folder.clone());
                        loans.push(Loan::Folder { name: name.clone(), folder });
                    }
                    None if same => loans.extend(built.into_iter().map(Loan::Archive)),
                    None => {
                        let version = dependency.locked.as_ref().unwrap_or(&dependency.version);
                        let reason = format!("the chart's dependency {name} {version} is not built");
                        gaps.push(Gap { path: path::shown(&chart).into(), reason });
                    }
                }
            }
            all.insert(chart, loans);
        }
        all.retain(|_, loans| !loans.is_empty());
        Self(all)
    }

    pub fn are_lent_to(&self, chart: &str) -> bool {
        self.0.contains_key(chart)
    }

    /// The archives that are lent to the `charts` folder `folder`.
    pub fn archives_in(&self, folder: &str) -> impl Iterator<Item = &String> {
        let loans = self.0.get(path::parent(folder)).filter(|_| path::name(folder) == "charts");
        loans.into_iter().flatten().filter_map(|loan| match loan {
            Loan::Archive(file) => Some(file),
            Loan::Folder { .. } => None,
        })
    }

    /// Copies the base's `chart` to `to`, with what it borrows. `depth` counts the charts above it.
    pub fn assemble(&self, chart: &str, base: &Mirror, to: &Path, depth: usize) -> Result<()> {
        ensure!(depth < DEEPEST, "its dependencies go in a circle");
        let from = base.place_of(chart);
        for entry in ignore::WalkBuilder::new(&from).standard_filters(false).follow_links(true).build() {
            let entry = entry?;
            let copy = to.join(entry.path().strip_prefix(&from)?);
            match entry.file_type() {
                Some(kind) if kind.is_dir() => fs::create_dir_all(copy)?,
                Some(kind) if kind.is_file() => _ = fs::copy(entry.path(), copy)?,
                _ => {}
            }
        }
        let charts = to.join("charts");
        fs::create_dir_all(&charts)?;
        for loan in self.0.get(chart).into_iter().flatten() {
            match loan {
                Loan::Archive(file) => _ = fs::copy(files::on_disk(file), charts.join(path::name(file)))?,
                Loan::Folder { name, folder } => {
                    self.assemble(folder, base, &charts.join(name), depth + 1)?
                }
            }
        }
        Ok(())
    }
}

impl Dependency {
    /// Whether what was built for `other` is what this asks for. A lock file that git ignores is in one revision only.
    fn is_served_by(&self, other: &Self) -> bool {
        (&self.name, &self.repository, &self.version) == (&other.name, &other.repository, &other.version)
            && (self.locked.is_none() || self.locked == other.locked)
    }

    /// Its archives in one revision of `chart`. Helm calls them `NAME-VERSION.tgz`.
    fn archives(&self, chart: &str, host: &dyn Host) -> Vec<String> {
        let is_its_own = |file: &String| {
            let version = path::name(file).strip_prefix(&self.name).and_then(|rest| rest.strip_prefix('-'));
            let major = version.and_then(|version| version.trim_start_matches('v').split_once('.'));
            file.ends_with(".tgz") && major.is_some_and(|(major, _)| major.parse::<u64>().is_ok())
        };
        host.list(&path::join(chart, "charts")).into_iter().filter(is_its_own).collect()
    }
}

fn asked_by(chart: &str, host: &dyn Host) -> BTreeSet<Dependency> {
    let listed = |names: [&str; 2]| {
        let mut items = Vec::new();
        for content in names.iter().filter_map(|name| host.read(&path::join(chart, name))) {
            let documents =
                iamgate_syntax::read(FileId(0), &SourceFile::decode("", content), Dialect::Kubectl);
            for root in documents.into_iter().filter_map(|document| document.root) {
                items.extend_from_slice(root.items_at(&["dependencies"]));
            }
        }
        items
    };
    let text = |item: &Node, key| item.get(key).and_then(Node::scalar_text).unwrap_or_default().to_string();
    let locks = listed(["Chart.lock", "requirements.lock"]);
    let dependency = |item: &Node| Dependency {
        name: text(item, "name"),
        repository: text(item, "repository"),
        version: text(item, "version"),
        locked: locks.iter().find(|it| text(it, "name") == text(item, "name")).map(|it| text(it, "version")),
    };
    // The name becomes that of a folder.
    let is_plain = |it: &Dependency| !it.name.contains(['/', '\\']) && !it.name.starts_with('.');
    listed(["Chart.yaml", "requirements.yaml"]).iter().map(dependency).filter(is_plain).collect()
}
