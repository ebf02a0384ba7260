//! From sources to the objects that would be applied, grouped into units.

mod bundle;
mod charts;
mod classify;
mod deployments;
mod faults;
mod files;
mod overlays;
mod plain;
mod rendered;
mod source;
mod templated;
mod terraform;
mod units;

use std::sync::Arc;

pub use bundle::Bundle;
pub(crate) use bundle::{Item, load as bundle};
pub(crate) use faults::{Fault, FaultKind};
use iamgate_model::UnitId;
use iamgate_syntax::{FileId, Node, SourceFile, Span, Str};
pub(crate) use overlays::is_kustomization;
use rustc_hash::{FxHashMap, FxHashSet};
pub use source::Source;
pub(crate) use units::load;
pub use units::{Unit, UnitKind};

use self::rendered::Attribution;
use crate::{PassedOver, Unchecked};

/// An object as it would be applied.
#[derive(Debug)]
pub(crate) struct Manifest {
    pub node: Node,
    pub unit: UnitId,
    pub context: Arc<Surroundings>,
    /// Its name in its own file, if an overlay changed it.
    pub original_name: Option<Str>,
    /// The resource that it stands for, if Terraform makes it.
    pub terraform: Option<Arc<iamgate_terraform::Resource>>,
}

/// What the manifests of one file or build have in common.
#[derive(Debug)]
pub(crate) struct Surroundings {
    /// The folder that they count as lying in.
    pub folder: Arc<str>,
    /// The namespace of those that state none, and where that is said if it is in a file.
    pub namespace: Option<(Str, Option<Span>)>,
    pub project: Option<Str>,
}

#[derive(Debug, Default)]
pub(crate) struct Input {
    pub files: Vec<SourceFile>,
    pub units: Vec<Unit>,
    /// Sorted by unit and folder.
    pub manifests: Vec<Manifest>,
    pub roots: Vec<iamgate_terraform::Root>,
    pub plans: Vec<iamgate_terraform::plan::Plan>,
    /// The sources of Terraform modules that could not be read.
    pub unfollowed: std::collections::BTreeSet<String>,
    pub faults: Vec<Fault>,
    pub unchecked: Vec<Unchecked>,
    pub passed_over: Vec<PassedOver>,
    /// The files that had a part in some unit.
    pub used: FxHashSet<FileId>,
    /// Where the values are written that an overlay copies to another field.
    pub copied: FxHashSet<Span>,
    /// The objects come from a cluster, so nothing will fill in a placeholder.
    pub live: bool,
    /// Text that a program printed, which must not be edited, and the template that it came from.
    rendered: FxHashMap<FileId, Option<Attribution>>,
}

impl Input {
    pub fn source(&self, span: Span) -> &SourceFile {
        &self.files[span.file.0 as usize]
    }

    pub fn unit(&self, id: UnitId) -> &Unit {
        &self.units[id.0 as usize]
    }

    pub fn faults(&self, kind: FaultKind) -> impl Iterator<Item = &Fault> {
        self.faults.iter().filter(move |fault| fault.kind == kind)
    }

    /// What could not be read.
    pub fn gaps(&self) -> Vec<Unchecked> {
        let unread = |fault: &Fault| Unchecked {
            file: self.source(self.origin(fault.span)).path.clone(),
            reason: fault.message.clone(),
        };
        self.unchecked.iter().cloned().chain(self.faults.iter().map(unread)).collect()
    }

    pub fn is_rendered(&self, file: FileId) -> bool {
        self.rendered.contains_key(&file)
    }

    /// The place that a user would edit: for rendered text, its template's line.
    pub fn origin(&self, span: Span) -> Span {
        self.rendered
            .get(&span.file)
            .and_then(Option::as_ref)
            .map_or(span, |attribution| attribution.place(span, &self.files))
    }
}
