//! Works out the order to give a deployer.
//!
//! An order makes the deployer wait, and waiting for something that cannot become healthy hangs an
//! application that worked. So only what is certain to settle is ever put before anything else.

mod links;
mod rounds;
mod waves;

use iamgate_model::{ResourceId, UnitId};
pub(crate) use links::{Link, Links, Strength};

use super::argo;
use crate::Orderer;
use crate::context::Context;

#[derive(Default)]
pub(crate) struct Plan {
    /// The annotations to set: the object, the key and the value.
    pub annotations: Vec<(ResourceId, &'static str, String)>,
    /// Every object, after those that it needs, and otherwise in the order of the input.
    pub sequence: Vec<ResourceId>,
    /// For each object, when it is applied: something to sort by, and its name.
    pub stages: Vec<((u8, i64), String)>,
    /// What could not be put in order: the object, and why.
    pub unmet: Vec<(ResourceId, String)>,
}

/// The deployer of `unit`. With no sign of one, only the order of the documents is safe to change.
pub(crate) fn orderer(cx: &Context<'_>, unit: UnitId) -> Orderer {
    cx.order.stated(unit).unwrap_or(match unit {
        _ if cx.order.uses_argo(unit) => Orderer::ArgoCd,
        _ if cx.order.uses_depends_on(unit) => Orderer::ConfigSync,
        _ => Orderer::Kubectl,
    })
}

impl Plan {
    pub fn new(cx: &Context<'_>, links: &Links) -> Self {
        let mut plan = Self {
            sequence: links.sequence.clone(),
            stages: vec![Default::default(); cx.objects.len()],
            ..Self::default()
        };
        for members in cx.objects.chunk_by(|a, b| a.unit == b.unit) {
            match orderer(cx, members[0].unit) {
                Orderer::ArgoCd => waves::assign(cx, links, members, &mut plan),
                Orderer::ConfigSync | Orderer::Kpt => rounds::assign(cx, links, members, &mut plan),
                Orderer::Flux | Orderer::Kubectl => {
                    let mut steps = vec![0; members.len()];
                    let at = |id: ResourceId| id.index() - members[0].id.index();
                    for id in links.sequence_of(members) {
                        steps[at(id)] =
                            links.of(id).iter().map(|link| steps[at(link.to)] + 1).max().unwrap_or(0);
                        plan.stages[id.index()] = ((0, steps[at(id)]), format!("step {}", steps[at(id)] + 1));
                    }
                }
            }
        }
        plan
    }

    /// Says so if pruning may delete the account before `link`'s key.
    fn check_pruning(&mut self, cx: &Context<'_>, links: &Links, link: &Link) {
        let (key, account) = (cx.object(link.from), cx.object(link.to));
        let later = self.stages[key.id.index()].0 > self.stages[account.id.index()].0;
        let why = match [key, account].map(|object| argo::has_option(object, "PruneLast=true")) {
            [true, _] => "the key has `PruneLast=true`".into(),
            [false, last] if last || later => return,
            _ if argo::is_placed(key) || argo::is_placed(account) => {
                "the waves that are set leave no safe place after the account".into()
            }
            _ => format!(
                "the account cannot go first: {}",
                links.unsettled(account.id).unwrap_or("something that it needs has a wave of its own")
            ),
        };
        self.unmet.push((key.id, format!("a prune may delete {account} before {key}, which leaves the key valid if the account is abandoned: {why}")));
    }
}
