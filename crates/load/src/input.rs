//! What would be applied, and what could not be read.

use std::collections::BTreeSet;
use std::sync::Arc;

use iamgate_model::{Cluster, ClusterId, UnitId};
use iamgate_syntax::{Entry, FileId, Node, SourceFile, Span, Str};
use iamgate_terraform::Root;
use iamgate_terraform::plan::Plan;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::attribution::Attribution;
use crate::deployer::{Deployer, DeployerId};
use crate::faults::{Fault, FaultKind};
use crate::gaps::{Gap, Stake, Unchecked};
use crate::layout::Layout;
use crate::provenance::Contribution;
use crate::scope::Reason;
use crate::unit::{Unit, UnitKind};

/// An object as it would be applied.
#[derive(Debug)]
pub struct Manifest {
    pub node: Node,
    pub unit: UnitId,
    pub context: Arc<Surroundings>,
    /// Its name in its own file, if an overlay changed it.
    pub original_name: Option<Str>,
    /// The Terraform resource that makes it, if one does.
    pub made_by: Option<Arc<iamgate_terraform::Resource>>,
    /// It has only what patches set on an object that is out of reach.
    pub is_fragment: bool,
}

/// A Workload Identity annotation in a remote chart's values that reaches no ServiceAccount.
#[derive(Debug)]
pub struct IdleAnnotation {
    pub entry: Entry,
    pub why: &'static str,
}

/// What the manifests of one file or build have in common.
#[derive(Debug)]
pub struct Surroundings {
    /// That of their unit, unless it is a Terraform root with providers for several.
    pub cluster: Option<ClusterId>,
    /// The folder that they count as lying in.
    pub folder: Arc<str>,
    /// The namespace of those that state none, and where that is said if it is in a file.
    pub namespace: Option<(Str, Option<Span>)>,
    pub project: Option<Str>,
}

#[derive(Debug, Default)]
pub struct Input {
    pub files: Vec<SourceFile>,
    /// Sorted by their naming.
    pub clusters: Vec<Cluster>,
    pub units: Vec<Unit>,
    pub deployers: Vec<Deployer>,
    /// Sorted by unit and folder.
    pub manifests: Vec<Manifest>,
    pub roots: Vec<(UnitId, Arc<Root>)>,
    pub plans: Vec<(UnitId, Arc<Plan>)>,
    pub faults: Vec<Fault>,
    pub gaps: Vec<Gap>,
    pub idle_annotations: Vec<IdleAnnotation>,
    /// What a reader of the result should know about how it was loaded.
    pub notices: Vec<String>,
    /// The input is final and is all there is.
    pub is_complete: bool,
    pub(crate) passed_over: Vec<(FileId, Reason)>,
    /// The files that a unit which bears on Google Cloud cannot be built or applied without.
    pub vital: FxHashSet<FileId>,
    /// The files that had a part in some unit.
    pub used: FxHashSet<FileId>,
    /// Where the values are written that an overlay copies to another field.
    pub copied: FxHashSet<Span>,
    /// The objects come from a cluster, so nothing will fill in a placeholder.
    pub live: bool,
    /// Text that a program printed, which must not be edited, and the template that it came from.
    pub(crate) rendered: FxHashMap<FileId, Option<Attribution>>,
}

impl Input {
    /// Objects as a cluster has them, each with its text. They are final, and none is passed over.
    pub fn of_live_objects(
        objects: impl IntoIterator<Item = (SourceFile, Node)>,
        layout: &dyn Layout,
    ) -> Self {
        let is_chosen = |cluster: &Cluster| cluster.name.as_deref() == layout.chosen_cluster();
        let clusters = Vec::from_iter(layout.clusters().into_iter().find(is_chosen));
        let defaults = layout.defaults("", layout.chosen_cluster());
        let cluster = (!clusters.is_empty()).then_some(ClusterId(0));
        let context = Arc::new(Surroundings {
            cluster,
            folder: "".into(),
            namespace: defaults.namespace.map(|name| (name.into(), None)),
            project: defaults.project.map(Into::into),
        });
        let manifest = |node| Manifest {
            node,
            unit: UnitId(0),
            context: context.clone(),
            original_name: None,
            made_by: None,
            is_fragment: false,
        };
        let (files, manifests): (_, Vec<_>) =
            objects.into_iter().map(|(file, node)| (file, manifest(node))).unzip();
        let unit = Unit {
            kind: UnitKind::Stream,
            path: String::new(),
            cluster,
            deployed_by: None,
            deployer_id: None,
            value_files: Vec::new(),
            remote_chart: None,
            orderer: None,
            resources: manifests.len(),
            release: None,
            bears: true,
            is_strict: true,
        };
        Self { files, clusters, units: vec![unit], manifests, live: true, ..Self::default() }
    }

    pub fn cluster_of(&self, unit: &Unit) -> Option<&Cluster> {
        Some(&self.clusters[unit.cluster?.0 as usize])
    }

    /// The name of the cluster that `unit` goes to.
    pub fn cluster_name(&self, unit: &Unit) -> Option<&str> {
        self.cluster_of(unit)?.name.as_deref()
    }

    pub fn source(&self, span: Span) -> &SourceFile {
        &self.files[span.file.0 as usize]
    }

    pub fn unit(&self, id: UnitId) -> &Unit {
        &self.units[id.0 as usize]
    }

    pub fn deployer(&self, id: DeployerId) -> &Deployer {
        &self.deployers[id.0 as usize]
    }

    /// The deployer of `unit`, then that of the deployer, and so on.
    pub fn deployers_of(&self, unit: &Unit) -> impl Iterator<Item = (DeployerId, &Deployer)> {
        std::iter::successors(unit.deployer_id, |&id| self.deployer(id).parent)
            .map(|id| (id, self.deployer(id)))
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
            file: self.path_of(fault.span).into(),
            reason: fault.message.clone(),
        };
        let gaps = self.gaps.iter().filter(|gap| gap.stake == Stake::Bears).map(Gap::unchecked);
        let faults = self
            .faults
            .iter()
            .filter(|fault| fault.stake == Stake::Bears && fault.kind != FaultKind::Unset)
            .map(unread);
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

    /// The path of that file.
    pub fn path_of(&self, span: Span) -> &str {
        &self.files[self.origin_of(span.file).0 as usize].path
    }

    pub fn is_rendered(&self, file: FileId) -> bool {
        self.rendered.contains_key(&file)
    }

    /// For text that Helm printed, the values that it is made of, the most telling first. A value that a chart has
    /// printed too, as a parameter of an Application is, is traced further.
    pub fn sources(&self, span: Span) -> Vec<Contribution> {
        let Some(Some(attribution)) = self.rendered.get(&span.file) else { return Vec::new() };
        let further = |near: Contribution| match self.sources(near.span).first() {
            Some(far) if far.is_whole => Contribution { span: far.span, ..near },
            _ => Contribution { span: self.origin(near.span), ..near },
        };
        attribution.sources(span, &self.files).into_iter().map(further).collect()
    }

    /// The value that is all of the text at `span`, or else its [origin](Self::origin).
    pub fn whole_source(&self, span: Span) -> Span {
        self.sources(span).first().filter(|it| it.is_whole).map_or_else(|| self.origin(span), |it| it.span)
    }

    /// The place that a user would edit: for rendered text, its template's line.
    pub fn origin(&self, span: Span) -> Span {
        self.rendered
            .get(&span.file)
            .and_then(Option::as_ref)
            .map_or(span, |attribution| attribution.place(span, &self.files))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct PassedOver {
    pub file: String,
    pub reason: &'static str,
}
