//! Where one revision may hold objects that it does not show.

use std::collections::BTreeSet;

use iamgate_kustomize::ProblemKind;
use iamgate_syntax::{Dialect, FileId, Node, SourceFile, path};
use rustc_hash::{FxHashMap, FxHashSet};

use iamgate_load::{Fault, FaultKind, Gap, Input, Unchecked, Unit, UnitKind, is_kustomization};

/// A fault or a gap that both revisions share casts no doubt: it hides the same things in both.
pub(super) struct Doubts<'a> {
    /// The files, folders and units that could not be read.
    unread: FxHashSet<String>,
    /// Those that the host has left out whole. Any other gap in a unit says nothing of the units below it.
    left_out: FxHashSet<String>,
    /// The files with a fault that may cost a build some objects.
    faulty: FxHashSet<&'a str>,
    /// For each unit that could not be loaded, the deployers for which it could not.
    failing: FxHashMap<&'a str, Vec<Option<&'a str>>>,
    /// The other revision's units, each with its deployer.
    releases: FxHashSet<(&'a str, Option<&'a str>)>,
    /// Each kustomization, by its folder.
    kustomizations: FxHashMap<&'a str, &'a SourceFile>,
    /// What [`Doubts::spoil_build`] has answered so far.
    spoilt: FxHashMap<String, bool>,
}

impl<'a> Doubts<'a> {
    /// The doubts about `input`, when it is compared with `other`.
    pub fn new(input: &'a Input, other: &'a Input, host_gaps: &[Unchecked]) -> Self {
        // A module that is missing says nothing of the other blocks in the file that calls it.
        let host_gaps = host_gaps.iter().filter(|gap| iamgate_terraform::FileKind::of(&gap.file).is_none());
        let left_out: FxHashSet<String> = host_gaps.map(|gap| gap.file.clone()).collect();
        let mut unread = left_out.clone();
        let mut faulty = FxHashSet::default();
        let shared: FxHashSet<_> = fingerprints(other).collect();
        for (fault, fingerprint) in input.faults.iter().zip(fingerprints(input)) {
            let file = &*input.source(fault.span).path;
            match fault.kind {
                _ if shared.contains(&fingerprint) => {}
                FaultKind::Kustomization(
                    ProblemKind::IdlePatch | ProblemKind::Empty | ProblemKind::MissingData,
                ) => {}
                FaultKind::Kustomization(_) => _ = faulty.insert(file),
                _ => _ = unread.insert(file.into()),
            }
        }
        let shared: BTreeSet<Unchecked> = other.gaps.iter().map(Gap::unchecked).collect();
        let mut failing = FxHashMap::<&str, Vec<Option<&str>>>::default();
        for gap in
            input.gaps.iter().filter(|gap| gap.cause.hides_objects() && !shared.contains(&gap.unchecked()))
        {
            failing.entry(&gap.path).or_default().push(gap.deployer.as_deref());
            unread.insert(gap.path.clone());
        }
        let releases = other.units.iter().map(|unit| (&*unit.path, unit.deployer())).collect();
        let kustomizations = input.files.iter().filter(|file| is_kustomization(&file.path));
        let kustomizations = kustomizations.map(|file| (path::parent(&file.path), file)).collect();
        Self { unread, left_out, faulty, failing, releases, kustomizations, spoilt: FxHashMap::default() }
    }

    /// Whether the file or unit at `path` could not be read.
    pub fn cover(&self, path: &str) -> bool {
        self.unread.contains(path) || path::ancestors(path).any(|folder| self.left_out.contains(folder))
    }

    /// Whether `unit`, of the other revision, could not be read in this one. One release of a chart that fails
    /// says nothing of another.
    pub fn cover_unit(&self, unit: &Unit) -> bool {
        let failing = self
            .failing
            .get(&*unit.path)
            .filter(|_| unit.kind == UnitKind::Chart && unit.deployer().is_some());
        let Some(failing) = failing else { return self.cover(&unit.path) };
        let may_be_renamed =
            |deployer: Option<&str>| deployer.is_some() && !self.releases.contains(&(&*unit.path, deployer));
        failing.iter().any(|&deployer| deployer == unit.deployer() || may_be_renamed(deployer))
    }

    /// Whether the kustomization in `folder`, or anything that it lists, is faulty or could not be read.
    pub fn spoil_build(&mut self, folder: &str) -> bool {
        if let Some(&known) = self.spoilt.get(folder) {
            return known;
        }
        let (mut waiting, mut seen) = (vec![folder.to_owned()], FxHashSet::default());
        let mut is_spoilt = false;
        while let Some(path) = waiting.pop().filter(|_| !is_spoilt) {
            is_spoilt = self.cover(&path) || self.faulty.contains(&*path);
            if let Some(file) = self.kustomizations.get(&*path).filter(|_| seen.insert(path.clone())) {
                waiting.push(file.path.clone());
                waiting.extend(listed_by(file));
            }
        }
        self.spoilt.insert(folder.into(), is_spoilt);
        is_spoilt
    }
}

/// What makes a fault the same in two revisions: its file, its message and, if it costs a document, that text.
fn fingerprints(input: &Input) -> impl Iterator<Item = (&str, &str, &str)> {
    let mut documents = FxHashMap::default();
    input.faults.iter().map(move |fault: &Fault| {
        let file = input.source(fault.span);
        let ranges = documents.entry(fault.span.file).or_insert_with(|| iamgate_syntax::split(&file.text));
        let at = ranges.partition_point(|range| range.start <= fault.span.start as usize).saturating_sub(1);
        let lost = ranges.get(at).filter(|_| !matches!(fault.kind, FaultKind::Kustomization(_)));
        (&*file.path, &*fault.message, lost.map_or("", |range| &file.text[range.clone()]))
    })
}

/// The files and folders that a kustomization takes objects from.
fn listed_by(file: &SourceFile) -> Vec<String> {
    let mut listed = Vec::new();
    for root in iamgate_syntax::read(FileId(0), file, Dialect::Kustomize).into_iter().filter_map(|it| it.root)
    {
        for entry in root.entries() {
            if ["resources", "bases", "components"].iter().any(|key| entry.key.eq_ignore_ascii_case(key)) {
                let names = entry.value.items().iter().filter_map(Node::as_str);
                listed.extend(names.map(|name| path::join(path::parent(&file.path), name)));
            }
        }
    }
    listed
}
