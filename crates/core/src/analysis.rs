//! The facade.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use iamgate_catalog::Version;
use iamgate_syntax::SourceFile;
use serde::Serialize;

use crate::context::Context;
use crate::inventory::{Inventory, Kinds};
use crate::load::{self, Source};
use crate::object::Object;
use crate::release::Release;
use crate::{Finding, Location, Settings, Severity, mask, rules};

#[derive(Debug)]
#[non_exhaustive]
pub struct Analysis {
    /// In the order of their files and lines.
    pub findings: Vec<Finding>,
    pub summary: Summary,
    /// What was not a manifest.
    pub passed_over: Vec<PassedOver>,
    files: Vec<SourceFile>,
    masked: Vec<OnceLock<Option<String>>>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Summary {
    pub resources: usize,
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
    pub suppressed: usize,
    /// The release of the catalog that was used.
    pub kcc_version: Version,
    pub unchecked: Vec<Unchecked>,
    /// Resources of other kinds, of which only the metadata and the part in an identity were checked.
    pub without_schema: usize,
    /// Files that are not manifests, or that hold something that is not.
    pub passed_over: usize,
    /// What a reader of the result should know about how it was reached.
    pub notices: Vec<String>,
}

/// Something that may hold manifests and could not be checked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Unchecked {
    pub file: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct PassedOver {
    pub file: String,
    pub reason: &'static str,
}

/// Checks `sources` together. The result does not depend on their order.
pub fn check(sources: Vec<Source>, settings: &Settings) -> Analysis {
    let mut input = load::load(sources, settings);
    let release = Release::select(settings.kcc_version);
    let kinds = Kinds::new(&settings.crds.catalog, release.version);
    let objects = Object::all(&input, &kinds, settings);
    let inventory = Inventory::new(&input, &objects, &kinds, settings, release);
    let findings = rules::run(&Context::new(&inventory));

    let mut unchecked: BTreeSet<Unchecked> = input.unchecked.iter().cloned().collect();
    unchecked.extend(objects.iter().filter_map(|object| settings.crds.unchecked.get(object.kind)).cloned());
    let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    let summary = Summary {
        resources: objects.len(),
        errors: count(Severity::Error),
        warnings: count(Severity::Warning),
        notes: count(Severity::Note),
        suppressed: 0,
        kcc_version: release.version,
        unchecked: unchecked.into_iter().collect(),
        without_schema: objects
            .iter()
            .filter(|object| !object.is_config_connector() && object.schema.is_none())
            .count(),
        passed_over: input.passed_over.chunk_by(|a, b| a.file == b.file).count(),
        notices: release.notice().into_iter().collect(),
    };
    let (files, passed_over) = (std::mem::take(&mut input.files), std::mem::take(&mut input.passed_over));
    Analysis {
        findings,
        summary,
        passed_over,
        masked: files.iter().map(|_| OnceLock::new()).collect(),
        files,
    }
}

impl Analysis {
    /// The text of the file that `location` is in, with secrets masked byte for byte.
    pub fn text(&self, location: &Location) -> &str {
        let index = location.span.file.0 as usize;
        let Some(file) = self.files.get(index) else { return "" };
        self.masked[index].get_or_init(|| mask::masked(file)).as_deref().unwrap_or(&file.text)
    }

    /// Whether any finding is at least as severe as `threshold`.
    pub fn reaches(&self, threshold: Severity) -> bool {
        self.findings.iter().any(|finding| finding.severity >= threshold)
    }
}
