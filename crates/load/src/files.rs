//! The files of a run: those handed over, and those that the host is asked for.

use std::collections::BTreeSet;

use iamgate_kustomize::Loader;
use iamgate_syntax::{Dialect, Document, FileId, Node, SourceFile, Span, limits, panics, path};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::faults::{self, Fault};
use crate::gaps::{Cause, Gap, Stake};
use crate::host::Host;
use crate::input::Input;
use crate::layout::Layout;
use crate::origin::Given;
use crate::scope::Reason;
use crate::scope::by_content::{Judge, Setting, Verdict};
use crate::source::Source;
use crate::{bearing, need, parallel, remote_chart, templated, values};

pub(crate) struct Files<'a> {
    pub input: Input,
    pub layout: &'a dyn Layout,
    pub host: &'a dyn Host,
    by_path: FxHashMap<String, Option<FileId>>,
    /// The paths of those that were handed over, sorted.
    handed: Vec<String>,
    listings: FxHashMap<String, Vec<String>>,
    documents: FxHashMap<FileId, Vec<Document>>,
    unreadable: FxHashSet<FileId>,
    /// Whether each file that was asked about bears on Google Cloud.
    bearing: FxHashMap<FileId, bool>,
    bearing_paths: Option<Vec<String>>,
    /// Whether each file that was asked about may lead to something that bears.
    leading: FxHashMap<FileId, bool>,
    /// Whether any file has each text that was looked for.
    texts: FxHashMap<&'static str, bool>,
    /// What each file of a chart's values holds, once it has been read.
    values: FxHashMap<FileId, Result<Node, String>>,
}

/// Decodes `sources`. One that the host would not read, or that is too large, leaves a gap.
pub(crate) fn decode<'a>(
    mut sources: Vec<Source>,
    layout: &'a dyn Layout,
    host: &'a dyn Host,
) -> (Files<'a>, Vec<Given>) {
    sources.sort_by(|a, b| (&a.path, &a.origin).cmp(&(&b.path, &b.origin)));
    sources.dedup_by(|a, b| a.path == b.path);
    let is_refused =
        |source: &mut Source| source.unread.is_some() || source.content.len() > limits::FILE_BYTES;
    let refused: Vec<Source> = sources.extract_if(.., is_refused).collect();
    let given = sources
        .iter()
        .zip(0..)
        .map(|(source, id)| Given {
            id: FileId(id),
            path: source.path.clone(),
            origin: source.origin.clone(),
        })
        .collect();
    let mut files = Files::new(
        parallel::map(sources, |source| SourceFile::decode(source.path, source.content)),
        layout,
        host,
    );
    for source in refused.into_iter().filter(|source| !layout.excludes(&source.path)) {
        // An empty file stands in for it, so that a finding has a place.
        let span = Span::new(files.add(SourceFile::decode(&source.path, Vec::new())), 0..0);
        let (cause, bears) = match (&source.unread, source.oversized) {
            (Some(_), None) => (Cause::Unopened, true),
            (_, oversized) => (Cause::Limit, oversized.unwrap_or_else(|| bearing::bears(&source.content))),
        };
        let reason = format!("it is {}", source.unread.unwrap_or_else(limits::file_too_large));
        files.input.gaps.push(Gap { stake: Stake::of(bears), ..Gap::new(cause, &source.path, span, reason) });
    }
    (files, given)
}

impl<'a> Files<'a> {
    fn new(files: Vec<SourceFile>, layout: &'a dyn Layout, host: &'a dyn Host) -> Self {
        let by_path = files.iter().zip(0..).map(|(file, id)| (file.path.clone(), Some(FileId(id)))).collect();
        Self {
            handed: files.iter().map(|file| file.path.clone()).collect(),
            input: Input { files, is_complete: layout.is_complete(), ..Input::default() },
            layout,
            host,
            by_path,
            listings: FxHashMap::default(),
            documents: FxHashMap::default(),
            unreadable: FxHashSet::default(),
            bearing: FxHashMap::default(),
            bearing_paths: None,
            leading: FxHashMap::default(),
            texts: FxHashMap::default(),
            values: FxHashMap::default(),
        }
    }

    pub fn find(&mut self, path: &str) -> Option<FileId> {
        if let Some(&known) = self.by_path.get(path) {
            return known;
        }
        let content = self.host.read(path).filter(|content| content.len() <= limits::FILE_BYTES);
        let id = content.map(|content| self.add(SourceFile::decode(path, content)));
        self.by_path.insert(path.into(), id);
        id
    }

    /// The paths of the files that were handed over and lie at any depth in `folder`. Sorted.
    pub fn known_below(&self, folder: &str) -> &[String] {
        crate::paths::below(&self.handed, folder, |file| file)
    }

    /// The files directly in `folder`, whether they were handed over or not. Sorted.
    pub fn in_folder(&mut self, folder: &str) -> Vec<String> {
        if !self.listings.contains_key(folder) {
            let handed = self.known_below(folder).iter().filter(|file| path::parent(file) == folder);
            let all: BTreeSet<String> = handed.cloned().chain(self.host.list(folder)).collect();
            self.listings.insert(folder.into(), all.into_iter().collect());
        }
        self.listings[folder].clone()
    }

    /// Adds text that no path leads to.
    pub fn add(&mut self, file: SourceFile) -> FileId {
        self.input.files.push(file);
        FileId(self.input.files.len() as u32 - 1)
    }

    /// Whether the text of any of `ids` bears on Google Cloud.
    pub fn any_bears<'i>(&mut self, ids: impl IntoIterator<Item = &'i FileId>) -> bool {
        let bears = |id: &FileId| bearing::sign_in(&self.input.files[id.0 as usize]).is_some();
        ids.into_iter().any(|id| *self.bearing.entry(*id).or_insert_with(|| bears(id)))
    }

    /// Whether a unit that is made from `ids` may lead to something that bears on Google Cloud, or is asked for anyway.
    pub fn any_leads<'i>(&mut self, ids: impl IntoIterator<Item = &'i FileId>) -> bool {
        let all = &self.input.files;
        let mut is_there =
            |text| *self.texts.entry(text).or_insert_with(|| all.iter().any(|file| file.contains(text)));
        let mut leads = |file: &SourceFile| {
            self.layout.asks_for(&file.path)
                || need::leads_on(&file.text)
                || need::LEADS_BESIDE
                    .into_iter()
                    .any(|(lead, beside)| file.contains(lead) && is_there(beside))
        };
        ids.into_iter().any(|id| *self.leading.entry(*id).or_insert_with(|| leads(&all[id.0 as usize])))
    }

    pub fn has_bearing_file_in(&mut self, folder: &str) -> bool {
        !crate::paths::below(self.bearing_paths(), folder, |file| file).is_empty()
    }

    /// The paths of the manifests and the values that bear on Google Cloud, sorted.
    pub fn bearing_paths(&mut self) -> &[String] {
        self.bearing_paths.get_or_insert_with(|| {
            let manifests = self
                .input
                .files
                .iter()
                .filter(|file| file.contains("apiVersion") || file.contains(bearing::ACCOUNT_ANNOTATION));
            let bearing = manifests.filter(|file| bearing::sign_in(file).is_some());
            Vec::from_iter(bearing.map(|file| file.path.clone()).collect::<BTreeSet<_>>())
        })
    }

    /// What `load` gives for the unit at `path`. If it panics, the unit is a gap at `span`.
    pub fn isolated<T>(&mut self, path: &str, span: Span, load: impl FnOnce(&mut Self) -> T) -> Option<T> {
        panics::caught(|| load(self))
            .map_err(|why| self.input.gaps.push(Gap::new(Cause::Bug, path, span, why)))
            .ok()
    }

    /// What a file of a chart's values holds.
    pub fn values(&mut self, id: FileId) -> Result<Node, String> {
        self.values
            .entry(id)
            .or_insert_with(|| values::from_file(id, &self.input.files[id.0 as usize]))
            .clone()
    }

    pub fn pass_over(&mut self, file: FileId, reason: Reason) {
        self.input.passed_over.push((file, reason));
    }

    /// Whether a kustomization has read the file, and could not parse all of it.
    pub fn is_unreadable(&self, id: FileId) -> bool {
        self.unreadable.contains(&id)
    }

    /// Reads a file as kustomize does, once.
    fn read(&mut self, id: FileId) -> Vec<Document> {
        if !self.documents.contains_key(&id) {
            let file = &self.input.files[id.0 as usize];
            let mut documents = iamgate_syntax::read(id, file, Dialect::Kustomize);
            let judge = Judge::new(file, Setting::Strict);
            for document in &mut documents {
                document.root.iter_mut().for_each(|root| {
                    templated::mark(root, &document.comments, file, self.layout.is_complete())
                });
                let subject = document.root.as_ref().and_then(faults::name);
                if judge.is_template(document) && !self.layout.is_complete() {
                    let reason = format!("it is {}", Reason::Template.text());
                    let gap = Gap::new(Cause::Template, &file.path, document.problems[0].span, reason);
                    self.input.gaps.push(Gap { stake: Stake::StopsItsUnits, ..gap });
                } else {
                    self.input.faults.extend(faults::from_problems(
                        document,
                        subject,
                        file,
                        Dialect::Kustomize,
                    ));
                }
                if document.root.is_none() && !document.problems.is_empty() {
                    self.unreadable.insert(id);
                }
                document.problems.clear();
            }
            self.documents.insert(id, documents);
        }
        self.documents[&id].clone()
    }
}

impl Loader for Files<'_> {
    fn open(&mut self, path: &str) -> Option<FileId> {
        self.find(path).inspect(|&id| _ = self.input.used.insert(id))
    }

    fn source(&self, file: FileId) -> &SourceFile {
        &self.input.files[file.0 as usize]
    }

    fn documents(&mut self, file: FileId) -> Vec<Node> {
        self.read(file).into_iter().filter_map(|document| document.root).collect()
    }

    fn remote_chart(&mut self, folder: &str, kustomization: &Node, item: &Node) -> Vec<Node> {
        let mut read = |file: &Node| {
            let id = self.open(&path::join(folder, file.as_str()?))?;
            self.values(id).ok()
        };
        let mut layers = Vec::from_iter(item.get("valuesFile").map(&mut read));
        layers.extend(item.get("valuesInline").cloned().map(Some));
        layers.extend(item.items_at(&["additionalValuesFiles"]).iter().map(read));
        remote_chart::of_kustomization(&mut self.input, kustomization, item, &layers)
    }

    fn objects(&mut self, id: FileId) -> Vec<Node> {
        let mut objects = Vec::new();
        for mut document in self.read(id) {
            let Some(root) = document.root.take() else { continue };
            for mut node in iamgate_syntax::objects(root, Dialect::Kustomize, &mut document.problems) {
                match Judge::new(self.source(id), Setting::Strict).object(&node) {
                    Verdict::Untyped => {
                        self.input.faults.push(Fault::not_an_object(&node, &document, self.source(id)))
                    }
                    Verdict::PassOver(reason) if reason != Reason::LocalConfiguration => {
                        self.pass_over(id, reason)
                    }
                    Verdict::Object | Verdict::PassOver(_) => {
                        iamgate_syntax::stringify_annotations(&mut node, self.source(id));
                        objects.push(node);
                    }
                }
            }
            let faults = faults::from_problems(&document, None, self.source(id), Dialect::Kustomize);
            self.input.faults.extend(faults);
        }
        objects
    }
}
