//! In a walked folder, a fault that does not bear on Google Cloud is at most a note, unless it stops
//! a unit that does from being built or applied.

use iamgate_model::{KubernetesAccount, ResourceId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::examination::Examination;
use crate::finding::{Family, Finding, Severity};
use iamgate_load::{Unit, UnitKind, bearing};
use iamgate_semantic::Object;

pub(crate) fn lower_unrelated(cx: &Examination<'_, '_>, findings: &mut [Finding]) {
    let mut judge = Judge { cx, known: FxHashMap::default(), referents: None };
    for finding in findings.iter_mut().filter(|it| it.severity > Severity::Note && !it.location.in_base) {
        if !judge.counts(finding) {
            finding.severity = Severity::Note;
        }
    }
}

struct Judge<'c, 'a> {
    cx: &'c Examination<'c, 'a>,
    known: FxHashMap<ResourceId, bool>,
    /// What Config Connector's objects refer to, such as Secrets.
    referents: Option<FxHashSet<ResourceId>>,
}

impl Judge<'_, '_> {
    fn counts(&mut self, finding: &Finding) -> bool {
        if let Some(bears) = finding.basis.bears {
            return bears || self.cx.was_vital(finding.basis.span);
        }
        let Some(unit) = finding.basis.unit.map(|unit| self.cx.input.unit(unit)) else { return true };
        let Some(object) = finding.object else { return unit.is_strict || unit.bears };
        let related = finding.related.iter().filter_map(|related| related.object);
        unit.is_strict
            || (unit.bears && stops(finding, unit))
            || [object].into_iter().chain(related).any(|id| self.bears(id))
    }

    fn bears(&mut self, id: ResourceId) -> bool {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        // Terraform's other resources are Google's.
        let Some(object) = self.cx.as_object(id) else { return true };
        let bears = is_ours(object) || self.names_identity(object) || self.is_reached(object);
        self.known.insert(id, bears);
        bears
    }

    /// An object of a kind that nothing here knows may never reach a cluster, unless a deployer takes it there.
    fn names_identity(&self, object: &Object<'_>) -> bool {
        let is_applied = !object.group.contains('.')
            || iamgate_semantic::pod_template(object).is_some()
            || !self.cx.input.unit(object.unit).is_loose();
        is_applied && bearing::node_bears(object.node)
    }

    /// Whether the graph leads to `object` from something of Google Cloud's.
    fn is_reached(&mut self, object: &Object<'_>) -> bool {
        let (cx, graph) = (self.cx, &self.cx.graph);
        let has_identity = |account: &KubernetesAccount| {
            cx.asks_for_account(account) || graph.grants_to(account).next().is_some()
        };
        if let Some(account) = graph.kubernetes_account(object.id) {
            return has_identity(account);
        }
        if let Some(workload) = graph.workload(object.id) {
            let account = workload.account.and_then(|account| graph.kubernetes_account(account));
            // One with no name is a pattern, from which an operator makes the real ones.
            return object.name.is_stated()
                && (account.is_some_and(has_identity) || workload.secrets.iter().any(|it| it.key.is_some()));
        }
        let referents = || cx.references.all().iter().filter_map(|reference| reference.target).collect();
        self.referents.get_or_insert_with(referents).contains(&object.id)
    }
}

/// Whether it is of a Google kind, or of one whose CRD the user has given in order to have it checked.
fn is_ours(object: &Object<'_>) -> bool {
    object.facts.is_some() || bearing::bears(object.group.as_bytes())
}

/// Whether the fault keeps the rest of `unit` from being applied too.
fn stops(finding: &Finding, unit: &Unit) -> bool {
    let is_refusal =
        matches!(finding.family, Family::Syntax | Family::Schema | Family::Annotation | Family::Order);
    // Only kustomize and kpt refuse an object that is there twice.
    let is_tolerated =
        finding.rule == "duplicate-object" && !matches!(unit.kind, UnitKind::Kustomization | UnitKind::Kpt);
    finding.severity == Severity::Error && is_refusal && !is_tolerated && !unit.is_loose()
}
