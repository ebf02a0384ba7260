//! From sources to the objects that would be applied, grouped into units.

mod classify;
mod faults;
mod plain;
mod templated;

use std::sync::Arc;

pub(crate) use faults::{Fault, FaultKind};
use iamgate_model::UnitId;
use iamgate_syntax::{FileId, Node, SourceFile, Span};

use crate::{PassedOver, Settings, Unchecked, parallel};

/// A file to check.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) path: String,
    pub(crate) content: Vec<u8>,
    origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Named,
    Stream,
    Found { root: String },
}

impl Source {
    /// The name that findings give standard input.
    pub const STDIN: &str = "<stdin>";

    /// A file that the user named. Everything in it must be an object.
    pub fn file(path: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), content: content.into(), origin: Origin::Named }
    }

    /// A file met under the folder `root`; `path` includes `root`. It need not be a manifest.
    pub fn found(root: impl Into<String>, path: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), content: content.into(), origin: Origin::Found { root: root.into() } }
    }

    /// Rendered manifests, which are a unit of their own.
    pub fn stdin(content: impl Into<Vec<u8>>) -> Self {
        Self { path: Self::STDIN.into(), content: content.into(), origin: Origin::Stream }
    }
}

/// An object as it would be applied.
#[derive(Debug)]
pub(crate) struct Manifest {
    pub node: Node,
    pub unit: UnitId,
    /// The folder that it counts as lying in.
    pub folder: Arc<str>,
}

#[derive(Debug, Default)]
pub(crate) struct Input {
    pub files: Vec<SourceFile>,
    pub units: usize,
    /// Sorted by unit and folder.
    pub manifests: Vec<Manifest>,
    pub faults: Vec<Fault>,
    pub unchecked: Vec<Unchecked>,
    pub passed_over: Vec<PassedOver>,
}

impl Input {
    pub fn faults(&self, kind: FaultKind) -> impl Iterator<Item = &Fault> {
        self.faults.iter().filter(move |fault| fault.kind == kind)
    }

    pub fn source(&self, span: Span) -> &SourceFile {
        &self.files[span.file.0 as usize]
    }
}

pub(crate) fn load(mut sources: Vec<Source>, settings: &Settings) -> Input {
    sources.sort_by(|a, b| (&a.path, &a.origin).cmp(&(&b.path, &b.origin)));
    sources.dedup_by(|a, b| a.path == b.path);
    let mut input = Input::default();
    sources.retain(|source| {
        let fits = source.content.len() <= SourceFile::MAX_BYTES;
        let reason = || format!("larger than {} MiB", SourceFile::MAX_BYTES >> 20);
        input.unchecked.extend((!fits).then(|| Unchecked { file: source.path.clone(), reason: reason() }));
        fits
    });
    let origins: Vec<Origin> = sources.iter().map(|source| source.origin.clone()).collect();
    input.files = parallel::map(sources, |source| SourceFile::decode(source.path, source.content));

    let mut units: Vec<&Origin> = origins.iter().collect();
    units.sort();
    units.dedup();
    input.units = units.len();
    let read = parallel::map(input.files.iter().zip(&origins).zip(0..), |((file, origin), id)| {
        plain::read(FileId(id), file, !matches!(origin, Origin::Found { .. }), settings)
    });
    for ((read, file), origin) in read.into_iter().zip(&input.files).zip(&origins) {
        let unit = UnitId(units.partition_point(|&unit| unit < origin) as u32);
        let folder: Arc<str> = file.path.rsplit_once('/').map_or("", |(folder, _)| folder).into();
        input.manifests.extend(read.objects.into_iter().map(|node| Manifest {
            node,
            unit,
            folder: folder.clone(),
        }));
        input.faults.extend(read.faults);
        input.unchecked.extend(read.unchecked.map(|reason| Unchecked { file: file.path.clone(), reason }));
        input.passed_over.extend(
            read.passed_over.into_iter().map(|reason| PassedOver { file: file.path.clone(), reason }),
        );
    }
    input
        .manifests
        .sort_by(|a, b| a.unit.cmp(&b.unit).then_with(|| a.folder.split('/').cmp(b.folder.split('/'))));
    input
}
