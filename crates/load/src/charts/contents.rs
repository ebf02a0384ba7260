//! What a chart's own files show, without Helm.

use std::io::Read;

use iamgate_kustomize::Loader;
use iamgate_syntax::{Dialect, FileId, Node, Span, limits, path};

use crate::bearing;
use crate::files::Files;
use crate::paths::below;

pub(super) struct Chart {
    pub folder: String,
    /// The first key of its `Chart.yaml`.
    pub span: Span,
    pub is_library: bool,
    /// Its definition, templates, default values and dependencies.
    pub sources: Vec<FileId>,
    /// The value files beside `values.yaml`.
    pub other_values: Vec<FileId>,
    /// The dependencies that are not in `charts/`.
    pub absent: Vec<String>,
    /// The paths of the dependencies that are there as archives.
    archives: Vec<String>,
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
            absent: Vec::new(),
            archives: files.in_folder(&path::join(&folder, "charts")),
            folder,
        };
        chart.archives.retain(|file| file.ends_with(".tgz"));
        for (file, id) in below(all, &chart.folder, |(file, _)| file) {
            let name = path::below(&chart.folder, file).unwrap_or_default();
            if name.starts_with("values") && name != "values.yaml" && !name.contains(['/']) {
                chart.other_values.extend((!name.ends_with(".json")).then_some(*id));
            }
        }
        for dependency in dependencies(files, &chart.folder) {
            let name = dependency.str_at(&["name"]).unwrap_or_default();
            let is_packed =
                chart.archives.iter().any(|file| path::name(file).starts_with(&format!("{name}-")));
            if !is_packed
                && files.find(&path::join(&chart.folder, &format!("charts/{name}/Chart.yaml"))).is_none()
            {
                chart.absent.push(name.into());
            }
        }

        chart.absent.sort_unstable();
        chart.absent.dedup();

        // A `file://` dependency is part of the chart, whether or not it has been copied in.
        let (mut folders, mut at) = (vec![chart.folder.clone()], 0);
        while let Some(folder) = folders.get(at).cloned() {
            let is_source = |file: &str| {
                let first = path::below(&folder, file).and_then(|inside| inside.split('/').next());
                matches!(first, Some("templates" | "crds" | "files" | "charts" | "values.yaml"))
            };
            let own = below(all, &folder, |(file, _)| file).iter().filter(|(file, _)| is_source(file));
            chart.sources.extend(own.map(|(_, id)| *id));
            // A template can have any name, and a dependency can lie outside what was handed over.
            let mut listed = files.in_folder(&path::join(&folder, "templates"));
            listed.push(path::join(&folder, "values.yaml"));
            chart.sources.extend(listed.iter().filter_map(|file| files.find(file)));
            for dependency in dependencies(files, &folder) {
                let local = dependency.str_at(&["repository"]).and_then(|url| url.strip_prefix("file://"));
                folders.extend(local.map(|it| path::join(&folder, it)).filter(|it| !folders.contains(it)));
            }
            at += 1;
        }
        chart.sources.sort_unstable();
        chart.sources.dedup();
        chart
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
