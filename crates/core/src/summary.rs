//! What a run found, and what it did and did not check.

use std::collections::{BTreeMap, BTreeSet};

use iamgate_catalog::{Version, releases};
use iamgate_load::{Gap, Layout, PassedOver, Stake, Unchecked};
use iamgate_model::LinkState;
use iamgate_semantic::release::{Installers, Release};
use iamgate_syntax::words;
use serde::Serialize;

use crate::examination::Examination;
use crate::finding::Severity;
use crate::triage::Triage;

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
    /// With [`Request::new_only`](crate::Request::new_only), the findings that the base has too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_base: Option<usize>,
    /// With [`Request::list_releases`](crate::Request::list_releases), the releases whose schemas accept every object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted_by: Option<Vec<Version>>,
    /// The release of the catalog that was used.
    pub kcc_version: Version,
    /// The release that the settings or an installer gave.
    pub installed_version: Option<Version>,
    /// The names of all the clusters, also when only one was checked.
    pub clusters: Vec<String>,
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

pub(crate) fn summarise(cx: &Examination<'_, '_>, triage: &Triage, passed_over: &[PassedOver]) -> Summary {
    let request = cx.request;
    let objects = || cx.objects.iter().filter(|object| cx.covers(cx.input.unit(object.unit)));
    let of_crds = objects().filter_map(|object| request.crds.unchecked(object.kind)).cloned();
    let in_base = cx.change.iter().flat_map(|change| change.base.gaps_beside(cx.input));
    let without_finding: BTreeSet<Unchecked> = of_crds.chain(in_base).collect();
    let gaps: Vec<&Gap> = cx.gaps().filter(|gap| is_covered(cx, gap)).collect();
    let unchecked: BTreeSet<Unchecked> =
        gaps.iter().map(|gap| gap.unchecked()).chain(without_finding.clone()).collect();

    let accepting = request.list_releases.then(|| iamgate_semantic::accepting_all(cx));
    let accepted = accepting.as_ref().map(|releases| match releases.is_empty() {
        true => "no Config Connector release in the catalog accepts all of these objects".into(),
        false => format!("these objects are accepted by Config Connector {releases}"),
    });
    let (release, mut notices) = release_in_use(cx);
    notices.extend(request.upgrade_to.and_then(|target| Release::select(Some(target)).notice()));
    notices.extend(accepted.into_iter().chain(cx.input.notices.iter().cloned()));

    let count = |severity| triage.findings.iter().filter(|finding| finding.severity == severity).count();
    Summary {
        resources: cx.input.units.iter().filter(|unit| cx.covers(unit)).map(|unit| unit.resources).sum(),
        errors: count(Severity::Error),
        warnings: count(Severity::Warning),
        notes: count(Severity::Note),
        suppressed: triage.suppressed,
        baselined: triage.baselined,
        in_base: request.new_only.then_some(triage.in_base),
        accepted_by: accepting.map(|set| releases().iter().copied().filter(|&it| set.contains(it)).collect()),
        kcc_version: release.version,
        installed_version: release.installed,
        clusters: cx.cluster_names(),
        identities: identities(cx),
        unchecked: unchecked.into_iter().collect(),
        unchecked_units: subjects(gaps)
            + BTreeSet::from_iter(without_finding.iter().map(|gap| &gap.file)).len(),
        unchecked_without_finding: without_finding.into_iter().collect(),
        unrelated: subjects(cx.input.gaps.iter().filter(|gap| gap.stake == Stake::None)),
        without_schema: objects()
            .filter(|it| !it.is_config_connector() && it.schema.is_none() && it.is_written())
            .count(),
        passed_over: passed_over.chunk_by(|a, b| a.file == b.file).count(),
        notices,
    }
}

/// Whether `gap` may be in the cluster that was chosen.
fn is_covered(cx: &Examination<'_, '_>, gap: &Gap) -> bool {
    if let Some(object) = gap.object {
        return cx.covers(cx.unit_of(object));
    }
    let listed = cx.request.clusters_at(&gap.path);
    listed.is_empty()
        || listed.into_iter().any(|at| cx.request.covers(Some(&cx.request.settings.clusters[at].name)))
}

/// The release to name in the summary, and what there is to say about it and about those of other clusters.
fn release_in_use(cx: &Examination<'_, '_>) -> (Release, Vec<String>) {
    let mut by_release = BTreeMap::<_, (Release, BTreeSet<&str>)>::new();
    for of_unit in cx.objects.chunk_by(|a, b| a.unit == b.unit) {
        let (unit, release) = (cx.input.unit(of_unit[0].unit), *of_unit[0].release);
        if cx.covers(unit) && of_unit.iter().any(|object| object.is_config_connector()) {
            let (_, clusters) = by_release.entry(release.installed).or_insert((release, BTreeSet::new()));
            clusters.extend(cx.input.cluster_name(unit));
        }
    }
    let usual = cx.kinds.release;
    let named = match by_release.values().next_back() {
        Some((release, _)) if !by_release.contains_key(&usual.installed) => *release,
        _ => usual,
    };
    let is_from_installer =
        named == usual && usual.installed.is_some() && cx.request.settings.kcc_version.is_none();
    let installer = is_from_installer.then(|| Installers::find(cx.input).anywhere()).flatten();
    let mut notices = Vec::from_iter(
        installer.map(|(version, file)| format!("Config Connector {version} is taken from {file}")),
    );
    notices.extend(named.notice());
    for (release, clusters) in by_release.values().filter(|(release, _)| *release != named) {
        notices.push(format!(
            "Config Connector {} is used for {}",
            release.running(),
            words::list(clusters, "and")
        ));
        notices.extend(release.notice());
    }
    (named, notices)
}

fn subjects<'g>(gaps: impl IntoIterator<Item = &'g Gap>) -> usize {
    BTreeSet::from_iter(gaps.into_iter().map(|gap| &gap.subject)).len()
}

fn identities(cx: &Examination<'_, '_>) -> Identities {
    let mut identities = Identities::default();
    for (account, link) in cx.links.iter(&cx.graph) {
        if cx.asks_for_account(account) && cx.covers(cx.unit_of(account.resource)) {
            *match link.state {
                LinkState::Holds => &mut identities.holds,
                LinkState::Broken => &mut identities.broken,
                LinkState::Unconfirmed => &mut identities.unconfirmed,
            } += 1;
        }
    }
    identities
}
