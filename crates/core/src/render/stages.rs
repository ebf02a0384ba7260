//! The order that `render` would give, and the reasons for it.

use iamgate_load::{Host, Orderer, Resource, Source};
use iamgate_model::ResourceId;
use iamgate_semantic::schedule::{self, Links, Plan, Strength};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Unmet;
use crate::examination::{Examination, examine};
use crate::finding::Location;
use crate::request::Request;
use iamgate_semantic::Object;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct UnitOrder {
    pub unit: String,
    /// What tells it from other units with the same path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deployer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    pub orderer: Orderer,
    pub stages: Vec<Stage>,
    pub unmet: Vec<Unmet>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Stage {
    /// Such as "wave -1" or "round 2".
    pub name: String,
    pub objects: Vec<Staged>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Staged {
    pub resource: Resource,
    pub location: Location,
    pub needs: Vec<Reason>,
    /// Why nothing is made to wait for it.
    pub unsettled: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reason {
    pub resource: Resource,
    /// What that resource is to this one.
    pub why: &'static str,
}

/// # Errors
/// If the cluster that was chosen does not exist.
pub fn stages(sources: Vec<Source>, request: &Request, host: &dyn Host) -> Result<Vec<UnitOrder>, String> {
    examine(&iamgate_load::load(sources, request, host), request, |cx| {
        request.ensure_cluster_exists(&cx.cluster_names())?;
        let links = Links::new(cx);
        let plan = Plan::new(cx, &links);
        // A group is shown as its last member, since all of them for every object would be quadratic.
        let last_member = |group| {
            let members = links.of(group).iter().map(|link| link.to);
            Some((group, members.max_by_key(|member| plan.turns[member.index()])?))
        };
        let last_members = links.groups().filter_map(last_member).collect();
        let units = cx.objects.chunk_by(|a, b| a.unit == b.unit);
        let shown = units.filter(|members| members[0].is_written() && cx.covers(cx.unit_of(members[0].id)));
        Ok(shown.map(|members| unit_order(cx, &links, &plan, &last_members, members)).collect())
    })
}

fn unit_order(
    cx: &Examination<'_, '_>,
    links: &Links,
    plan: &Plan,
    last_members: &FxHashMap<ResourceId, ResourceId>,
    members: &[Object<'_>],
) -> UnitOrder {
    let (unit, turn) = (members[0].unit, |id: ResourceId| plan.turns[id.index()]);
    let staged = |object: &&Object<'_>| {
        let (mut needs, mut shown) = (Vec::new(), FxHashSet::default());
        for link in links.of(object.id) {
            let to = last_members.get(&link.to).copied().unwrap_or(link.to);
            if (link.strength != Strength::Possible || turn(to) < turn(object.id)) && shown.insert(to) {
                needs.push(Reason { resource: cx.resource(to), why: link.why });
            }
        }
        Staged {
            resource: cx.resource(object.id),
            location: cx.locate(object.name.span),
            needs,
            unsettled: links.unsettled(object.id).map(String::from),
        }
    };
    let mut sorted: Vec<&Object<'_>> = members.iter().collect();
    sorted.sort_by_key(|object| turn(object.id));
    let stages = sorted.chunk_by(|a, b| turn(a.id) == turn(b.id)).map(|objects| Stage {
        name: turn(objects[0].id).to_string(),
        objects: objects.iter().map(staged).collect(),
    });
    let unmet = plan.unmet[plan.unmet.partition_point(|(id, _)| *id < members[0].id)..]
        .iter()
        .map(|(id, message)| (cx.object(*id), message))
        .take_while(|(object, _)| object.unit == unit);
    UnitOrder {
        unit: cx.input.unit(unit).path.clone(),
        deployer: cx.input.unit(unit).deployer().map(String::from),
        cluster: cx.input.cluster_name(cx.input.unit(unit)).map(String::from),
        orderer: schedule::orderer(cx, unit),
        stages: stages.collect(),
        unmet: unmet
            .map(|(object, message)| Unmet {
                message: message.clone(),
                location: cx.locate(object.name.span),
            })
            .collect(),
    }
}
