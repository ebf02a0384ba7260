//! What a chart's own files show, without Helm.

use std::io::Read;

use iamgate_kustomize::Loader;
use iamgate_syntax::{Dialect, FileId, Node, Span, limits, path};

use crate::bearing;
use crate::files::Files;
use crate::paths::below;

/// How many charts may depend on each other in a row, and how many one may be made of.
const DEEPEST: usize = 8;
const MOST_PARTS: usize = 1000;

pub(super) struct Chart {
    pub folder: String,
    /// The first key of its `Chart.yaml`.
    pub span: Span,
    pub is_library: bool,
    /// Its definition, templates, default values and dependencies.
    pub sources: Vec<FileId>,
    /// The value files beside `values.yaml`.
    pub other_values: Vec<FileId>,
    /// It was named outright.
    pub is_named: bool,
    /// The `file://` dependencies that are not in `charts/`: where each belongs in the chart, and its folder.
    pub local: Vec<(String, String)>,
    /// The other dependencies that are not there.
    pub absent: Vec<Dependency>,
    /// The `values.yaml` of the chart and of each local dependency, with the keys that its values lie under.
    pub defaults: Vec<(Vec<String>, FileId)>,
    /// The paths of the dependencies that are there as archives.
    pub archives: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Dependency {
    pub name: String,
    pub span: Span,
    /// Where it belongs in the chart, such as `charts/redis`.
    pub place: String,
    /// The keys that its values lie under.
    pub keys: Vec<String>,
    /// For it and each dependency above it: the paths of the values that can switch it off.
    conditions: Vec<Vec<Vec<String>>>,
}

impl Dependency {
    /// Its own among the chart's `values`, unless it is switched off.
    pub fn values_in<'v>(&self, values: &'v Node) -> Option<&'v Node> {
        let at = |keys: &Vec<String>| keys.iter().try_fold(values, |node, key| node.get(key));
        let is_on = |paths: &Vec<Vec<String>>| paths.iter().find_map(at).is_none_or(Node::is_true);
        at(&self.keys).filter(|_| self.conditions.iter().all(is_on))
    }

    /// The dependency that `item` lists in this one.
    fn child(&self, item: &Node) -> Option<Self> {
        // The name becomes that of a folder.
        let name =
            item.str_at(&["name"]).filter(|name| !name.contains(['/', '\\']) && !name.starts_with('.'))?;
        let under = |keys: &str| {
            Vec::from_iter(self.keys.iter().cloned().chain(keys.trim().split('.').map(String::from)))
        };
        let paths = item.str_at(&["condition"]).into_iter().flat_map(|paths| paths.split(','));
        Some(Self {
            name: name.into(),
            span: item.get("name")?.span,
            place: path::join(&self.place, &format!("charts/{name}")),
            keys: under(item.str_at(&["alias"]).unwrap_or(name)),
            conditions: self.conditions.iter().cloned().chain([paths.map(under).collect()]).collect(),
        })
    }
}

impl Chart {
    /// `all` are the files that were handed over, sorted by path.
    pub fn read(files: &mut Files<'_>, definition: FileId, all: &[(String, FileId)]) -> Self {
        let folder = path::parent(&files.source(definition).path).to_owned();
        let root = root_of(files, definition);
        let first_key = root.as_ref().and_then(|root| root.entries().first());
        let mut chart = Self {
            span: first_key.map_or(Span::new(definition, 0..0), |entry| entry.key_span),
            is_library: root.as_ref().is_some_and(|root| root.str_at(&["type"]) == Some("library")),
            sources: vec![definition],
            other_values: Vec::new(),
            is_named: false,
            local: Vec::new(),
            absent: Vec::new(),
            defaults: Vec::new(),
            archives: Vec::new(),
            folder,
        };
        for (file, id) in below(all, &chart.folder, |(file, _)| file) {
            let name = path::below(&chart.folder, file).unwrap_or_default();
            if name.starts_with("values") && name != "values.yaml" && !name.contains(['/']) {
                chart.other_values.extend((!name.ends_with(".json")).then_some(*id));
            }
        }
        let (name, place, keys, conditions) = Default::default();
        chart.add_part(
            files,
            all,
            &chart.folder.clone(),
            &Dependency { name, span: chart.span, place, keys, conditions },
        );
        chart.sources.sort_unstable();
        chart.sources.dedup();
        chart
    }

    /// Adds the chart in `folder`, which is this one or a dependency of it, with what that depends on.
    fn add_part(&mut self, files: &mut Files<'_>, all: &[(String, FileId)], folder: &str, part: &Dependency) {
        let is_source = |file: &str| {
            let first = path::below(folder, file).and_then(|inside| inside.split('/').next());
            matches!(first, Some("templates" | "crds" | "files" | "charts" | "values.yaml"))
        };
        let own = below(all, folder, |(file, _)| file).iter().filter(|(file, _)| is_source(file));
        self.sources.extend(own.map(|(_, id)| *id));
        // A template can have any name, and a dependency can lie outside what was handed over.
        let templates = files.in_folder(&path::join(folder, "templates"));
        let defaults = files.find(&path::join(folder, "values.yaml"));
        self.sources.extend(templates.iter().filter_map(|file| files.find(file)).chain(defaults));
        self.defaults.extend(defaults.map(|id| (part.keys.clone(), id)));

        let mut archives = files.in_folder(&path::join(folder, "charts"));
        archives.retain(|file| file.ends_with(".tgz"));
        for item in dependencies(files, folder) {
            let Some(dependency) = part.child(&item) else { continue };
            let is_packed = archives.iter().any(|file| is_archive_of(path::name(file), &dependency.name));
            let unpacked = path::join(folder, &format!("charts/{}", dependency.name));
            let local = item.str_at(&["repository"]).and_then(|url| url.strip_prefix("file://"));
            let mut places =
                [Some(unpacked.clone()), local.map(|it| path::join(folder, it))].into_iter().flatten();
            match places.find(|it| files.find(&path::join(it, "Chart.yaml")).is_some()) {
                Some(found)
                    if dependency.conditions.len() <= DEEPEST
                        && self.defaults.len() + self.local.len() < MOST_PARTS =>
                {
                    let entry = (dependency.place.clone(), found.clone());
                    let absent = self.absent.len();
                    let is_added = !is_packed && found != unpacked && !self.local.contains(&entry);
                    self.local.extend(is_added.then_some(entry));
                    let local = self.local.len();
                    self.add_part(files, all, &found, &dependency);
                    // An archive has all that it depends on.
                    if is_packed {
                        self.absent.truncate(absent);
                        self.local.truncate(local);
                    }
                }
                _ if is_packed => {}
                _ => self.absent.push(dependency),
            }
        }
        self.archives.extend(archives);
    }

    /// Its default values: those of its dependencies, and over them its own.
    pub fn defaults(&self, files: &mut Files<'_>) -> Vec<Node> {
        let layer = |(keys, id): &(Vec<String>, FileId)| {
            files.input.used.insert(*id);
            let own = files.values(*id).ok()?;
            Some(keys.iter().rev().fold(own, |inner, key| Node::map([(key.as_str(), inner)], self.span)))
        };
        self.defaults.iter().rev().filter_map(layer).collect()
    }

    /// The paths of the value files that it seems to be deployed with, one at a time.
    pub fn environments<'c>(&'c self, files: &'c Files<'_>) -> impl Iterator<Item = String> + 'c {
        let is_plain = |file: &&iamgate_syntax::SourceFile| {
            matches!(file.path.rsplit('.').next(), Some("yaml" | "yml")) && !file.contains("\nsops:")
        };
        let paths = self
            .other_values
            .iter()
            .map(|&id| files.source(id))
            .filter(is_plain)
            .map(|file| file.path.clone());
        paths.filter(|file| !files.layout.excludes(file))
    }

    /// Whether a template of its own has a deployer's kind.
    pub fn makes_deployers(&self, files: &Files<'_>) -> bool {
        let signs = ["kind: Application", "kustomize.toolkit.fluxcd.io/v", "helm.toolkit.fluxcd.io/v"];
        self.sources.iter().any(|&id| signs.iter().any(|sign| files.source(id).contains(sign)))
    }

    /// Whether any of its text bears on Google Cloud, also inside a packed dependency.
    pub fn bears(&self, files: &mut Files<'_>) -> bool {
        files.any_bears(&self.sources)
            || self.archives.iter().filter_map(|file| files.host.read(file)).any(|archive| {
                let mut text = Vec::new();
                let unpacked = flate2::read::GzDecoder::new(&archive[..]);
                // Helm refuses an archive that is damaged, so what can be read of one will do.
                _ = unpacked.take(limits::FILE_BYTES as u64).read_to_end(&mut text);
                bearing::bears(&text)
            })
    }

    /// The templates that print objects when the chart is installed.
    pub fn templates<'c>(&'c self, files: &'c Files<'_>) -> impl Iterator<Item = FileId> + 'c {
        let folder = path::join(&self.folder, "templates");
        self.sources.iter().copied().filter(move |&id| {
            path::below(&folder, &files.source(id).path).is_some_and(|inside| {
                !inside.starts_with("tests/") && !path::name(inside).starts_with('_') && inside != "NOTES.txt"
            })
        })
    }
}

/// Helm calls a dependency's archive `NAME-VERSION.tgz`.
fn is_archive_of(file: &str, chart: &str) -> bool {
    let version = file.strip_prefix(chart).and_then(|rest| rest.strip_prefix('-'));
    version.is_some_and(|version| version.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()))
}

fn root_of(files: &Files<'_>, id: FileId) -> Option<Node> {
    iamgate_syntax::read(id, files.source(id), Dialect::Kubectl)
        .into_iter()
        .find_map(|document| document.root)
}

fn dependencies(files: &mut Files<'_>, folder: &str) -> Vec<Node> {
    let mut all = Vec::new();
    for name in ["Chart.yaml", "requirements.yaml"] {
        let root = files.find(&path::join(folder, name)).and_then(|id| root_of(files, id));
        all.extend(root.iter().flat_map(|root| root.items_at(&["dependencies"])).cloned());
    }
    all
}
