//! The facade.

use std::collections::BTreeSet;
use std::sync::Arc;

use iamgate_catalog::Version;
use iamgate_syntax::SourceFile;
use serde::Serialize;

use crate::change::Diff;
use crate::context::Context;
use crate::inventory::{Inventory, Kinds};
use crate::load::{self, Gap, Input, Source, Stake};
use crate::mask::Masks;
use crate::object::Object;
use crate::release::{self, Release};
use crate::triage::{self, Key, Triage};
use crate::{Base, Finding, Host, LinkState, Location, Settings, Severity, Unit, parallel, rules};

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
    input: Input,
    pub(crate) masks: Masks,
    base: Option<Arc<Base>>,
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
    /// Findings that the baseline holds.
    pub baselined: usize,
    /// With [`Settings::new_only`], the findings that the base has too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_base: Option<usize>,
    /// With [`Settings::list_releases`], the releases whose schemas accept every object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted_by: Option<Vec<Version>>,
    /// The release of the catalog that was used.
    pub kcc_version: Version,
    /// The release that the settings or an installer gave.
    pub installed_version: Option<Version>,
    pub identities: Identities,
    /// What bears on Google Cloud and was not checked, though its finding may be suppressed.
    pub unchecked: Vec<Unchecked>,
    /// How many units and modules those are.
    pub unchecked_units: usize,
    /// Those of `unchecked` that no finding stands for: gaps in the base, and constraints of a CRD.
    #[serde(skip)]
    pub unchecked_without_finding: Vec<Unchecked>,
    /// Units and modules that could not be checked, and have nothing of Google Cloud's.
    pub unrelated: usize,
    /// Resources of other kinds, of which only the metadata and the part in an identity were checked.
    pub without_schema: usize,
    /// Files that are not manifests, or that hold something that is not.
    pub passed_over: usize,
    /// What a reader of the result should know about how it was reached.
    pub notices: Vec<String>,
}

/// The Kubernetes accounts that ask for a Google account, by whether the input lets them act as it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Identities {
    pub holds: usize,
    pub broken: usize,
    pub unconfirmed: usize,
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
    check_with(sources, settings, &())
}

/// Like [`check`], with a host to ask for more files and for rendered charts.
pub fn check_with(sources: Vec<Source>, settings: &Settings, host: &dyn Host) -> Analysis {
    let input = load::load(sources, settings, host);
    host.progress("checking");
    analyse(input, settings, |_| ()).0
}

/// Checks `input`, and lets `also` see what the rules saw.
pub(crate) fn analyse<T>(
    mut input: Input,
    settings: &Settings,
    also: impl FnOnce(&Context<'_>) -> T,
) -> (Analysis, T) {
    let masks = Masks::new(&input.files);
    let passed_over = input.passed_over();
    let (Triage { findings, keys, .. }, summary, more) = examine(&input, settings, |cx| {
        let triage = triage::run(cx, &masks);
        let summary = summarise(cx, &triage, &passed_over);
        (triage, summary, also(cx))
    });
    (
        Analysis {
            findings,
            summary,
            units: std::mem::take(&mut input.units),
            passed_over,
            keys,
            input,
            masks,
            base: settings.base.clone(),
        },
        more,
    )
}

pub(crate) fn examine<T>(input: &Input, settings: &Settings, look: impl FnOnce(&Context<'_>) -> T) -> T {
    let survey = |input| {
        let release = Release::select(settings.kcc_version.or_else(|| Some(release::installed(input)?.0)));
        (input, release, Kinds::new(&settings.crds.catalog, release.version))
    };
    let base = settings.base.as_deref();
    let revisions: Vec<_> = [input].into_iter().chain(base.map(|base| &base.input)).map(survey).collect();
    let objects: Vec<_> = revisions.iter().map(|(input, _, kinds)| Object::all(input, kinds)).collect();
    let inventories: Vec<_> = (revisions.iter().zip(&objects))
        .map(|((input, release, kinds), objects)| Inventory::new(input, objects, kinds, settings, *release))
        .collect();
    let mut cx = Context::new(&inventories[0]);
    cx.change = base.map(|base| Box::new(Diff::new(base, Context::new(&inventories[1]), &cx)));
    look(&cx)
}

fn summarise(cx: &Context<'_>, triage: &Triage, passed_over: &[PassedOver]) -> Summary {
    let of_crds = cx.objects.iter().filter_map(|object| cx.settings.crds.unchecked.get(object.kind)).cloned();
    let others: BTreeSet<Unchecked> =
        of_crds.chain(cx.change.iter().flat_map(|diff| diff.gaps(cx))).collect();
    let accepting = cx.settings.list_releases.then(|| crate::schema::accepting_all(cx));
    let accepted = accepting.as_ref().map(|releases| match releases.is_empty() {
        true => "no Config Connector release in the catalog accepts all of these objects".into(),
        false => format!("these objects are accepted by Config Connector {releases}"),
    });
    let upgrade = cx.settings.upgrade_to.and_then(|target| Release::select(Some(target)).notice());
    let count = |severity| triage.findings.iter().filter(|finding| finding.severity == severity).count();
    let installer = cx
        .release
        .installed
        .filter(|_| cx.settings.kcc_version.is_none())
        .and_then(|_| release::installed(cx.input));
    let installer =
        installer.map(|(version, file)| format!("Config Connector {version} is taken from {file}"));
    Summary {
        resources: cx.input.units.iter().map(|unit| unit.resources).sum(),
        errors: count(Severity::Error),
        warnings: count(Severity::Warning),
        notes: count(Severity::Note),
        suppressed: triage.suppressed,
        baselined: triage.baselined,
        in_base: cx.settings.new_only.then_some(triage.in_base),
        accepted_by: accepting
            .map(|set| crate::releases().iter().copied().filter(|&it| set.contains(it)).collect()),
        kcc_version: cx.release.version,
        installed_version: cx.release.installed,
        identities: identities(cx),
        unchecked: Vec::from_iter(BTreeSet::from_iter(
            cx.gaps().map(Gap::unchecked).chain(others.iter().cloned()),
        )),
        unchecked_units: subjects(cx.gaps()) + BTreeSet::from_iter(others.iter().map(|gap| &gap.file)).len(),
        unchecked_without_finding: others.into_iter().collect(),
        unrelated: subjects(cx.input.gaps.iter().filter(|gap| gap.stake == Stake::None)),
        without_schema: cx
            .objects
            .iter()
            .filter(|object| {
                !object.is_config_connector() && object.schema.is_none() && object.terraform.is_none()
            })
            .count(),
        passed_over: passed_over.chunk_by(|a, b| a.file == b.file).count(),
        notices: [installer, cx.release.notice(), upgrade, accepted].into_iter().flatten().collect(),
    }
}

fn subjects<'g>(gaps: impl Iterator<Item = &'g Gap>) -> usize {
    BTreeSet::from_iter(gaps.map(|gap| &gap.subject)).len()
}

fn identities(cx: &Context<'_>) -> Identities {
    let states = parallel::gather(&cx.graph.kubernetes_accounts, |account, states| {
        states.extend(cx.asks_for_account(account).then(|| rules::link_state(cx, account)));
    });
    let count = |state| states.iter().filter(|&&other| other == state).count();
    Identities {
        holds: count(LinkState::Holds),
        broken: count(LinkState::Broken),
        unconfirmed: count(LinkState::Unconfirmed),
    }
}

impl Analysis {
    pub(crate) fn file(&self, id: iamgate_syntax::FileId) -> &SourceFile {
        &self.input.files[id.0 as usize]
    }

    /// The text of the file that `location` is in, with secrets masked byte for byte.
    pub fn text(&self, location: &Location) -> &str {
        if let Some(base) = self.base.as_ref().filter(|_| location.in_base) {
            return base.text(location.span);
        }
        let id = location.span.file;
        self.input.files.get(id.0 as usize).map_or("", |file| self.masks.text(id, file))
    }

    /// Whether any finding is at least as severe as `threshold`.
    pub fn reaches(&self, threshold: Severity) -> bool {
        self.findings.iter().any(|finding| finding.severity >= threshold)
    }
}
