//! The order that `render` would give, and the reasons for it.

use serde::Serialize;

use super::Unmet;
use crate::analysis::examine;
use crate::context::Context;
use crate::object::Object;
use crate::order::plan::{self, Links, Plan, Strength};
use crate::{Host, Location, Orderer, Resource, Settings, Source, load};

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct UnitOrder {
    pub unit: String,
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

pub fn stages(sources: Vec<Source>, settings: &Settings, host: &dyn Host) -> Vec<UnitOrder> {
    examine(&load::load(sources, settings, host), settings, |cx| {
        let links = Links::new(cx);
        let plan = Plan::new(cx, &links);
        cx.objects
            .chunk_by(|a, b| a.unit == b.unit)
            .filter(|members| members[0].terraform.is_none())
            .map(|members| unit_order(cx, &links, &plan, members))
            .collect()
    })
}

fn unit_order(cx: &Context<'_>, links: &Links, plan: &Plan, members: &[Object<'_>]) -> UnitOrder {
    let (unit, stage) = (members[0].unit, |object: &Object<'_>| &plan.stages[object.id.index()]);
    let staged = |object: &&Object<'_>| {
        let counted = links
            .of(object.id)
            .iter()
            .filter(|link| link.strength != Strength::Possible || stage(cx.object(link.to)) < stage(object));
        Staged {
            resource: object.resource(),
            location: cx.locate(object.name.span),
            needs: counted
                .map(|link| Reason { resource: cx.object(link.to).resource(), why: link.why })
                .collect(),
            unsettled: links.unsettled(object.id).map(String::from),
        }
    };
    let mut sorted: Vec<&Object<'_>> = members.iter().collect();
    sorted.sort_by_key(|object| stage(object));
    let stages = sorted.chunk_by(|a, b| stage(a) == stage(b)).map(|objects| Stage {
        name: stage(objects[0]).1.clone(),
        objects: objects.iter().map(staged).collect(),
    });
    let unmet = plan
        .unmet
        .iter()
        .map(|(id, message)| (cx.object(*id), message))
        .filter(|(object, _)| object.unit == unit);
    UnitOrder {
        unit: cx.input.unit(unit).path.clone(),
        orderer: plan::orderer(cx, unit),
        stages: stages.collect(),
        unmet: unmet
            .map(|(object, message)| Unmet {
                message: message.clone(),
                location: cx.locate(object.name.span),
            })
            .collect(),
    }
}
