//! The facade.

use std::sync::Arc;

use iamgate_load::{Host, Input, PassedOver, Source, Unchecked, UnitKind};
use serde::Serialize;

use crate::baseline::{Baseline, Key};
use crate::examination::{Examination, examine};
use crate::finding::{Finding, Location, Severity};
use crate::mask::Masks;
use crate::request::{Base, Request};
use crate::settings::Settings;
use crate::summary::{Summary, summarise};
use crate::triage::{self, Triage};

#[derive(Debug)]
#[non_exhaustive]
pub struct Analysis {
    /// In the order of their files and lines.
    pub findings: Vec<Finding>,
    pub summary: Summary,
    pub units: Vec<Unit>,
    /// What was not a manifest.
    pub passed_over: Vec<PassedOver>,
    /// What a baseline would hold.
    pub(crate) keys: Vec<Key>,
    /// Its objects are no longer needed, but a host that is about to exit can save freeing them.
    pub(crate) input: Input,
    pub(crate) masks: Masks,
    base: Option<Arc<Base>>,
}

/// What is applied together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unit {
    pub kind: UnitKind,
    pub path: String,
    /// The Argo CD Application, Flux Kustomization or HelmRelease that deploys it.
    pub deployed_by: Option<String>,
    pub cluster: Option<String>,
    pub resources: usize,
    /// Each deployer on the way to it, the outermost first and with the place that it comes from.
    #[serde(skip)]
    pub deployers: Vec<String>,
    #[serde(skip)]
    pub value_files: Vec<String>,
    /// The name of its chart, if only the values of that are known.
    #[serde(skip)]
    pub remote_chart: Option<String>,
}

/// Checks `sources` together. The result does not depend on their order.
pub fn check(sources: Vec<Source>, settings: &Settings) -> Analysis {
    check_with(sources, &settings.clone().into(), &())
}

/// Like [`check`], with the options of one run, and a host to ask for more files and for rendered charts.
pub fn check_with(sources: Vec<Source>, request: &Request, host: &dyn Host) -> Analysis {
    let input = iamgate_load::load(sources, request, host);
    host.progress("checking");
    analyse(input, request, |_| ()).0
}

/// Checks `input`, and lets `also` see what the rules saw.
pub(crate) fn analyse<T>(
    input: Input,
    request: &Request,
    also: impl FnOnce(&Examination<'_, '_>) -> T,
) -> (Analysis, T) {
    let (masks, passed_over) = (Masks::new(&input.files), input.passed_over());
    let (Triage { findings, keys, .. }, summary, more) = examine(&input, request, |cx| {
        let triage = triage::run(cx, &masks);
        let summary = summarise(cx, &triage, &passed_over);
        (triage, summary, also(cx))
    });
    let unit = |unit: &iamgate_load::Unit| Unit {
        kind: unit.kind,
        path: unit.path.clone(),
        deployed_by: unit.deployed_by.clone(),
        cluster: input.cluster_name(unit).map(String::from),
        resources: unit.resources,
        deployers: deployers_of(&input, unit),
        value_files: unit.value_files.clone(),
        remote_chart: unit.remote_chart.clone(),
    };
    let units = input.units.iter().map(unit).filter(|unit| request.covers(unit.cluster.as_deref())).collect();
    (Analysis { findings, summary, units, passed_over, keys, input, masks, base: request.base.clone() }, more)
}

fn deployers_of(input: &Input, unit: &iamgate_load::Unit) -> Vec<String> {
    let label = |(_, deployer): (_, &iamgate_load::Deployer)| match (deployer.parent, &*deployer.root) {
        (Some(_), _) => deployer.name.clone(),
        (None, "") => format!("{} in {}", deployer.name, deployer.file),
        (None, root) => format!("{} in {} ({})", deployer.name, deployer.file, root.trim_end()),
    };
    let mut all = Vec::from_iter(input.deployers_of(unit).map(label));
    all.reverse();
    all
}

impl Baseline {
    /// Accepts every finding of `analysis`.
    pub fn of(analysis: &Analysis) -> Self {
        Self::from_keys(analysis.keys.iter().cloned())
    }
}

impl Analysis {
    /// The text of the file that `location` is in, with secrets masked byte for byte.
    pub fn text(&self, location: &Location) -> &str {
        if let Some(base) = self.base.as_ref().filter(|_| location.in_base) {
            return base.snapshot.text(location.span);
        }
        let id = location.span.file;
        self.input.files.get(id.0 as usize).map_or("", |file| self.masks.text(id, file))
    }

    /// Changes the path of each file that a report names.
    pub fn rename_files(&mut self, rename: impl Fn(&str) -> String) {
        for finding in &mut self.findings {
            let related = finding.related.iter_mut().map(|it| &mut it.location);
            let edits = finding.fix.iter_mut().flat_map(|it| &mut it.edits).map(|it| &mut it.location);
            related.chain(edits).chain([&mut finding.location]).for_each(|it| it.file = rename(&it.file));
        }
        let unchecked = self.summary.unchecked.iter_mut().chain(&mut self.summary.unchecked_without_finding);
        unchecked.for_each(|it| it.file = rename(&it.file));
    }

    /// What bears on Google Cloud and could not be read.
    pub fn gaps(&self) -> Vec<Unchecked> {
        self.input.gaps()
    }

    /// Whether any finding is at least as severe as `threshold`.
    pub fn reaches(&self, threshold: Severity) -> bool {
        self.findings.iter().any(|finding| finding.severity >= threshold)
    }
}
