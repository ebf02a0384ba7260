//! Lends the base the chart dependencies that were built for the present revision.

use std::collections::{BTreeMap, BTreeSet};

use iamgate_core::{Host, Source};
use iamgate_syntax::{Dialect, FileId, Node, SourceFile, path};

use super::Gap;

/// The archives in the work tree that each chart of the base lacks, by the chart's folder.
#[derive(Default)]
pub struct Dependencies(BTreeMap<String, Vec<String>>);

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
                    // Its archive was built from the present files, so the base's own are used.
                    Some(folder) => waiting.push(folder),
                    None if same => loans.extend(built),
                    // Neither revision has it, so an empty chart stands in for it in both.
                    None if built.is_empty() => {}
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

    pub fn archives_of(&self, chart: &str) -> &[String] {
        self.0.get(chart).map_or(&[], Vec::as_slice)
    }

    /// The archives that are lent to the `charts` folder `folder`.
    pub fn archives_in(&self, folder: &str) -> impl Iterator<Item = &String> {
        self.archives_of(path::parent(folder)).iter().filter(move |_| path::name(folder) == "charts")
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
