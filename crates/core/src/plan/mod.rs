//! What merging a change does.

mod access;
mod consequences;

pub use access::{Access, Impersonation};
pub use consequences::Consequence;
use iamgate_load::{Host, Resource, Source, Unchecked, UnitKind};
use iamgate_semantic::change::{Removal, Update, fields};
use iamgate_semantic::{Object, Revision};
use serde::Serialize;

use crate::context::Comparison;
use crate::examination::{Examination, examine};
use crate::finding::Location;
use crate::request::Request;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Plan {
    /// What could not be read in either revision, and so may be missing from the plan.
    pub unchecked: Vec<Unchecked>,
    /// The name of the earlier revision.
    pub base: String,
    /// The names of all the clusters, also when only one is shown.
    pub clusters: Vec<String>,
    /// Sorted by action. Terraform's resources are not among them, though its access is below.
    pub changes: Vec<ObjectChange>,
    pub unchanged: usize,
    pub access_gained: Vec<Access>,
    pub access_lost: Vec<Access>,
    pub impersonation_gained: Vec<Impersonation>,
    pub impersonation_lost: Vec<Impersonation>,
    /// What follows through other principals, custom roles and federation. The dangerous comes first.
    pub consequences_gained: Vec<Consequence>,
    pub consequences_lost: Vec<Consequence>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ObjectChange {
    pub action: Action,
    pub resource: Resource,
    /// The kustomization, chart or package that it is in.
    pub unit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// The paths that differ. Their values are never given.
    pub fields: Vec<String>,
    pub detail: Option<String>,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    Create,
    Update,
    /// The deployer deletes the object and creates it again.
    Replace,
    /// The cluster refuses the update.
    Refuse,
    Delete,
    /// It leaves the files, and what it stands for stays.
    Abandon,
}

/// Compares `sources` with [`Request::base`], if there is one.
pub fn plan(sources: Vec<Source>, request: &Request, host: &dyn Host) -> Option<Plan> {
    examine(&iamgate_load::load(sources, request, host), request, |cx| {
        let comparison @ Comparison { diff, base, .. } = cx.change?;
        let is_listed = |revision: &Revision<'_>, object: &Object<'_>| {
            object.is_written()
                && !object.stands_for_unseen_pods()
                && request.covers(revision.places.cluster_name(object.id))
        };
        let created = cx.objects.iter().filter(|new| diff.is_created(new.id) && is_listed(cx, new));
        let updates = diff.updates.iter().filter(|update| is_listed(cx, update.new));
        let removals = diff.removals.iter().filter(|removal| is_listed(&diff.before, removal.old));
        let mut changes: Vec<ObjectChange> = created
            .map(|new| change(cx, new, Action::Create, cx.locate(new.name.span)))
            .chain(updates.map(|update| updated(cx, update)))
            .chain(removals.map(|removal| removed(comparison, removal)))
            .collect();
        changes.sort_by_key(|change| change.action);

        let is_unchanged = |&old: &_| {
            request.covers(diff.before.places.cluster_name(old))
                && !diff.before.as_object(old).is_some_and(Object::stands_for_unseen_pods)
                && diff.new_of(old).is_some_and(|new| diff.update(new).is_none())
        };
        let [access_gained, access_lost] = access::roles(cx, comparison);
        let [impersonation_gained, impersonation_lost] = access::impersonations(cx, comparison);
        let mut unchecked = cx.input.gaps();
        unchecked.extend(base.gaps_beside(cx.input));
        let (after, before) = (cx.network(), diff.before.network());
        let (in_present, in_base) = (|span| cx.locate(span), |span| base.locate(span));
        let sides = (
            consequences::Side::new(&after, &in_present, request),
            consequences::Side::new(&before, &in_base, request),
        );
        let [(consequences_gained, has_gains), (consequences_lost, has_losses)] =
            [sides.0.beyond(&sides.1), sides.1.beyond(&sides.0)];
        let is_whole = has_gains && has_losses;
        unchecked.extend((!is_whole).then(|| {
            Unchecked::new(".", "so much access changes that not all of its consequences were worked out")
        }));
        unchecked.sort();
        unchecked.dedup();
        Some(Plan {
            base: base.name.clone(),
            clusters: cx.cluster_names(),
            changes,
            unchanged: diff.before.places.ids().filter(is_unchanged).count(),
            access_gained,
            access_lost,
            impersonation_gained,
            impersonation_lost,
            consequences_gained,
            consequences_lost,
            unchecked,
        })
    })
}

fn change(cx: &Revision<'_>, object: &Object<'_>, action: Action, location: Location) -> ObjectChange {
    let unit = Some(cx.input.unit(object.unit))
        .filter(|unit| !matches!(unit.kind, UnitKind::Files | UnitKind::Stream));
    let unit = unit.map(|unit| unit.path.clone());
    let cluster = cx.places.cluster_name(object.id).map(String::from);
    ObjectChange {
        action,
        resource: cx.resource(object.id),
        unit,
        cluster,
        fields: Vec::new(),
        detail: None,
        location,
    }
}

fn updated(cx: &Examination<'_, '_>, update: &Update<'_>) -> ObjectChange {
    let action = match update {
        _ if update.recreates => Action::Replace,
        _ if update.is_refused() => Action::Refuse,
        _ => Action::Update,
    };
    let names = update.obstacles().iter().map(|breach| &*breach.name).collect::<Vec<_>>().join(" and ");
    let is_regrant = update.new.is("IAMPolicyMember")
        && fields::differ(update.old.node.get("spec"), update.new.node.get("spec"));
    let detail = match action {
        Action::Refuse => Some(format!("{names} cannot change")),
        Action::Update if !names.is_empty() => Some(format!("the change to {names} is likely to fail")),
        Action::Update if is_regrant => Some("the earlier grant stays".into()),
        _ => None,
    };
    let fields = fields::changed(update.old.node, update.new.node);
    ObjectChange { fields, detail, ..change(cx, update.new, action, cx.locate(update.new.name.span)) }
}

fn removed(Comparison { diff, base, .. }: Comparison<'_, '_>, removal: &Removal<'_>) -> ObjectChange {
    let old = removal.old;
    let (action, detail) = match &removal.kept_by {
        Some(why) => (Action::Abandon, Some(why.clone())),
        None if old.is("IAMPolicy") => {
            (Action::Delete, Some("its target is left with an empty policy".into()))
        }
        None if old.holds_data() => (Action::Delete, Some("with the data that it holds".into())),
        None => (Action::Delete, None),
    };
    ObjectChange { detail, ..change(&diff.before, old, action, base.locate(old.name.span)) }
}
