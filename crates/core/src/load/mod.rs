//! From sources to the objects that would be applied, grouped into units.

mod assemble;
pub(crate) mod bearing;
mod bundle;
mod charts;
mod deployments;
mod faults;
mod files;
mod gaps;
mod neighbours;
mod overlays;
mod plain;
mod rendered;
mod scope;
mod source;
mod templated;
mod terraform;
mod units;
mod unmodelled;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use bundle::Bundle;
pub(crate) use bundle::{Item, load as bundle};
pub(crate) use faults::{Fault, FaultKind};
pub(crate) use gaps::{Cause, Gap, Stake};
use iamgate_model::UnitId;
use iamgate_syntax::{FileId, Node, SourceFile, Span, Str};
use iamgate_terraform::Root;
use iamgate_terraform::plan::Plan;
pub(crate) use overlays::is_kustomization;
use rustc_hash::{FxHashMap, FxHashSet};
pub use source::Source;
pub(crate) use units::load;
pub use units::{Unit, UnitKind};

use self::rendered::Attribution;
use self::scope::Reason;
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
    pub roots: Vec<(UnitId, Root)>,
    pub plans: Vec<(UnitId, Plan)>,
    pub faults: Vec<Fault>,
    pub gaps: Vec<Gap>,
    passed_over: Vec<(FileId, Reason)>,
    /// The files that a unit which bears on Google Cloud cannot be built or applied without.
    pub vital: FxHashSet<FileId>,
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

    /// What each Terraform root has in one of its lists, with the root's unit.
    pub fn in_roots<T: 'static>(&self, list: fn(&Root) -> &Vec<T>) -> impl Iterator<Item = (UnitId, &T)> {
        self.roots.iter().flat_map(move |(unit, root)| list(root).iter().map(|item| (*unit, item)))
    }

    /// What each Terraform plan has in one of its lists, with the plan's unit.
    pub fn in_plans<T: 'static>(&self, list: fn(&Plan) -> &Vec<T>) -> impl Iterator<Item = (UnitId, &T)> {
        self.plans.iter().flat_map(move |(unit, plan)| list(plan).iter().map(|item| (*unit, item)))
    }

    /// What bears on Google Cloud and could not be read.
    pub fn gaps(&self) -> Vec<Unchecked> {
        let unread = |fault: &Fault| Unchecked {
            file: self.source(self.origin(fault.span)).path.clone(),
            reason: fault.message.clone(),
        };
        let gaps = self.gaps.iter().filter(|gap| gap.stake == Stake::Bears).map(Gap::unchecked);
        let faults = self.faults.iter().filter(|fault| fault.stake == Stake::Bears).map(unread);
        Vec::from_iter(gaps.chain(faults).collect::<BTreeSet<_>>())
    }

    /// What is only counted, sorted by path.
    pub fn passed_over(&self) -> Vec<PassedOver> {
        let files = self.passed_over.iter().map(|(id, reason)| (&self.files[id.0 as usize].path, *reason));
        let unrelated =
            self.gaps.iter().filter(|gap| gap.stake == Stake::None).map(|gap| (&gap.path, Reason::Unrelated));
        let all = files
            .chain(unrelated)
            .map(|(file, reason)| PassedOver { file: file.clone(), reason: reason.text() });
        Vec::from_iter(all.collect::<BTreeSet<_>>())
    }

    /// The file that a user would edit: for rendered text, its template.
    pub fn origin_of(&self, file: FileId) -> FileId {
        self.rendered.get(&file).and_then(Option::as_ref).map_or(file, |attribution| attribution.template)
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

/// Those of `sorted` whose path lies in `folder`.
fn below<'s, T, P: AsRef<str> + ?Sized>(sorted: &'s [T], folder: &str, path: fn(&T) -> &P) -> &'s [T] {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let rest = &sorted[sorted.partition_point(|item| path(item).as_ref() < prefix.as_str())..];
    &rest[..rest.partition_point(|item| path(item).as_ref().starts_with(&prefix))]
}
