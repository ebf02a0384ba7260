//! What should come before what, within a unit, and which objects are certain to settle.
//!
//! Many objects may need each of many others, as all that is in a project may need every API that is
//! enabled there. Those others form a *group*, which has an id after those of the objects. Each object
//! links to the group and the group to each member, which keeps the number of links linear.

use iamgate_model::ResourceId;

use super::needs;
use crate::object::Object;
use crate::order::topology::Topology;
use crate::revision::Revision;

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub from: ResourceId,
    /// An object, or a group if the link is only `Possible`.
    pub to: ResourceId,
    pub strength: Strength,
    /// What `to` is to `from`.
    pub why: &'static str,
}

/// Where links form a circle, the weakest give way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// It may be needed.
    Possible,
    /// Deployers put a Namespace first by themselves.
    Namespace,
    /// Nothing waits for it, but Google refuses the object without it.
    Implied,
    /// The object waits for it.
    Hard,
    /// The user's own `depends-on`.
    Stated,
    /// From a group to one of its members.
    Member,
}

pub struct Links {
    /// Without circles, and sorted by `from`.
    all: Vec<Link>,
    /// Where the links of each object and group start in `all`, and where the last ones end.
    starts: Vec<usize>,
    objects: usize,
    /// Every object and group, after those that it links to, and otherwise in the order of the input.
    pub sequence: Vec<ResourceId>,
    /// Why each may not become healthy with what the unit holds.
    unsettled: Vec<Option<String>>,
}

impl Links {
    pub fn new(cx: &Revision<'_>) -> Self {
        let (mut all, mut unsettled) = needs::find(cx);
        let size = unsettled.len();
        all.sort_by_key(|link| (link.from, link.to, std::cmp::Reverse(link.strength)));
        all.dedup_by_key(|link| (link.from, link.to));

        let mut sequence = Vec::with_capacity(size);
        let mut component = vec![ResourceId(0); size];
        let mut yielding =
            [Strength::Possible, Strength::Namespace, Strength::Implied, Strength::Hard, Strength::Stated]
                .into_iter();
        loop {
            sequence.clear();
            let mut has_circle = false;
            Topology::new(size, all.iter().map(|link| (link.from, link.to))).components(|members| {
                members.iter().for_each(|member| component[member.index()] = members[0]);
                has_circle |= members.len() > 1;
                sequence.extend(members);
            });
            let Some(weakest) = yielding.next().filter(|_| has_circle) else { break };
            let gives_way = |link: &mut Link| {
                link.strength == weakest && component[link.from.index()] == component[link.to.index()]
            };
            for link in all.extract_if(.., gives_way).filter(|_| weakest >= Strength::Implied) {
                unsettled[link.from.index()]
                    .get_or_insert_with(|| format!("it and {} need each other", cx.object(link.to)));
            }
        }

        let mut starts = vec![0; size + 1];
        all.iter().for_each(|link| starts[link.from.index() + 1] += 1);
        (0..size).for_each(|at| starts[at + 1] += starts[at]);
        let mut links = Self { all, starts, objects: cx.objects.len(), sequence, unsettled };
        links.spread_unsettled(cx);
        links
    }

    /// What needs an object that may not settle may not settle either.
    fn spread_unsettled(&mut self, cx: &Revision<'_>) {
        for &id in &self.sequence {
            if self.unsettled(id).is_some() || cx.objects.get(id.index()).is_some_and(is_inert) {
                continue;
            }
            let Some(link) = self.of(id).iter().find(|link| self.unsettled(link.to).is_some()) else {
                continue;
            };
            self.unsettled[id.index()] = match cx.objects.get(link.to.index()) {
                Some(needed) => Some(format!("it needs {needed}, which may not become healthy")),
                None => self.unsettled[link.to.index()].clone(),
            };
        }
    }

    pub fn of(&self, id: ResourceId) -> &[Link] {
        &self.all[self.starts[id.index()]..self.starts[id.index() + 1]]
    }

    pub fn unsettled(&self, id: ResourceId) -> Option<&str> {
        self.unsettled[id.index()].as_deref()
    }

    pub fn is_group(&self, id: ResourceId) -> bool {
        id.index() >= self.objects
    }

    /// The groups' ids.
    pub fn groups(&self) -> impl Iterator<Item = ResourceId> {
        (self.objects as u32..self.sequence.len() as u32).map(ResourceId)
    }
}

/// Whether an object is done as soon as it is applied.
pub(super) fn is_inert(object: &Object<'_>) -> bool {
    matches!(
        (object.group, object.kind),
        ("", "Namespace" | "ServiceAccount" | "Secret" | "ConfigMap" | "ResourceQuota" | "LimitRange")
            | ("rbac.authorization.k8s.io", _)
            | ("networking.k8s.io", "NetworkPolicy")
    )
}
