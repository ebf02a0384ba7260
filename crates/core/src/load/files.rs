//! The files of a run: those handed over, and those that the host is asked for.

use std::collections::BTreeSet;

use iamgate_kustomize::Loader;
use iamgate_syntax::{Dialect, Document, FileId, Node, SourceFile, limits, path};
use rustc_hash::FxHashMap;

use super::classify::{self, Class, Traits};
use super::{Fault, Input, faults, templated};
use crate::{Host, PassedOver, Settings, Unchecked};

pub(super) struct Files<'a> {
    pub input: Input,
    pub settings: &'a Settings,
    pub host: &'a dyn Host,
    by_path: FxHashMap<String, Option<FileId>>,
    by_folder: Option<FxHashMap<String, Vec<String>>>,
    documents: FxHashMap<FileId, Vec<Document>>,
}

impl<'a> Files<'a> {
    pub fn new(files: Vec<SourceFile>, settings: &'a Settings, host: &'a dyn Host) -> Self {
        let by_path = files.iter().zip(0..).map(|(file, id)| (file.path.clone(), Some(FileId(id)))).collect();
        Self {
            input: Input { files, ..Input::default() },
            settings,
            host,
            by_path,
            by_folder: None,
            documents: FxHashMap::default(),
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

    /// The files directly in `folder`, whether they were handed over or not. Sorted.
    pub fn in_folder(&mut self, folder: &str) -> Vec<String> {
        let by_folder = self.by_folder.get_or_insert_with(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            self.input.files.iter().for_each(|file| {
                index.entry(path::parent(&file.path).into()).or_default().push(file.path.clone())
            });
            index
        });
        let all: BTreeSet<String> =
            by_folder.get(folder).into_iter().flatten().cloned().chain(self.host.list(folder)).collect();
        all.into_iter().collect()
    }

    /// Adds text that no path leads to.
    pub fn add(&mut self, file: SourceFile) -> FileId {
        self.input.files.push(file);
        FileId(self.input.files.len() as u32 - 1)
    }

    pub fn unchecked(&mut self, file: &str, reason: String) {
        self.input.unchecked.push(Unchecked { file: path::shown(file).into(), reason });
    }

    pub fn pass_over(&mut self, file: FileId, reason: &'static str) {
        self.input.passed_over.push(PassedOver { file: self.source(file).path.clone(), reason });
    }

    /// Reads a file as kustomize does, once.
    fn read(&mut self, id: FileId) -> Vec<Document> {
        if !self.documents.contains_key(&id) {
            let file = &self.input.files[id.0 as usize];
            let (mut documents, traits) =
                (iamgate_syntax::read(id, file, Dialect::Kustomize), Traits::of(file));
            for document in &mut documents {
                document
                    .root
                    .iter_mut()
                    .for_each(|root| templated::mark(root, &document.comments, file, self.settings.complete));
                let subject = document.root.as_ref().and_then(faults::name);
                if document.root.is_none()
                    && !document.problems.is_empty()
                    && traits.is_template()
                    && !self.settings.complete
                {
                    self.input
                        .unchecked
                        .push(Unchecked { file: file.path.clone(), reason: classify::TEMPLATE.into() });
                } else {
                    self.input.faults.extend(faults::from_problems(
                        document,
                        subject,
                        file,
                        Dialect::Kustomize,
                    ));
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

    fn objects(&mut self, id: FileId) -> Vec<Node> {
        let mut objects = Vec::new();
        for mut document in self.read(id) {
            let Some(root) = document.root.take() else { continue };
            for mut node in iamgate_syntax::objects(root, Dialect::Kustomize, &mut document.problems) {
                match classify::classify(&node, &Traits::of(self.source(id)), true) {
                    Class::Untyped { .. } => {
                        self.input.faults.push(Fault::not_an_object(&node, &document, self.source(id)))
                    }
                    Class::NotApplied(reason) if reason != classify::LOCAL => self.pass_over(id, reason),
                    Class::Object | Class::NotApplied(_) => {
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
